# Snakemake reads this by itself, because it lies beside the Snakefile.

# A job that was killed is simply run again.
rerun-incomplete: true
# Compare files by content, so that a checkout or `dvc pull` reruns nothing.
max-checksum-file-size: 4000000000
# The default scheduler starts a solver process for each choice of jobs.
scheduler: greedy

# One job on each GPU at a time. Keys and values that start with `?` are Python, by Snakemake's YTE templates.
__use_yte__: true
__definitions__:
  - from intuphys.gpus import count_gpus
?if count_gpus():
  resources:
    gpu: ?count_gpus()
