# Snakemake owns the graph; DVC only versions what it made.
# `intuphys share` and `intuphys publish` write the outputs here. See docs/how-to/sharing.md.
stages:
  workflow:
    cmd: snakemake --cores all
    always_changed: true
