"""The block-tower figures, one module each."""
