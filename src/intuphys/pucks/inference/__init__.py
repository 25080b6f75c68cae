"""From noisy tracks to the laws of a world, with no knowledge of the starting state."""
