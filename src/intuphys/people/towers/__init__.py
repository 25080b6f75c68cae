"""People and their judgements of towers."""
