"""The workflow jobs that measure the filter observer."""
