"""What the Snakefile needs from Python: validated config, and jobs that know their own code."""
