"""From a video's pixels to the path of each object."""
