"""What every tower model produces, and the files that hold it."""
