"""People's answers about puck worlds, and observers fitted to them."""
