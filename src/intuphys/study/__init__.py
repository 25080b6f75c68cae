"""The two papers' experiments, served to a browser."""
