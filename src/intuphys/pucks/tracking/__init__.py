"""From the pixels of a video to tracks and patches."""
