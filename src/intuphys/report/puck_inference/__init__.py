"""Charts of the filter observer."""
