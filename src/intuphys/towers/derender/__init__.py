"""See the blocks, fit them in 3-D, then simulate them."""
