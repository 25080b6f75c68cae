# Snakemake reads this by itself, because it lies beside the Snakefile.

# A job that was killed is simply run again.
rerun-incomplete: true
# Compare files by content, so that a checkout or `dvc pull` reruns nothing.
max-checksum-file-size: 4000000000
# The default scheduler starts a solver process for each choice of jobs.
scheduler: greedy
# One job on the GPU at a time.
resources:
  gpu: 1
