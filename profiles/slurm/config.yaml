# snakemake --workflow-profile slurm. See docs/how-to/clusters.md.
executor: slurm
jobs: 50
latency-wait: 60
show-failed-logs: true

# This profile replaces the default one, so it repeats these.
rerun-incomplete: true
max-checksum-file-size: 4000000000
scheduler: greedy

# Add `slurm_account` and `slurm_partition` if your site needs them.
default-resources:
  runtime: 240 # minutes
  # Overrides a rule's `mem_mb`, which has no room for the two Snakemake processes that start a cluster job.
  mem_mb_per_cpu: 3000

# With `mem_mb_per_cpu: 0` a rule's own estimate applies, which for these grows with the config.
set-resources:
  train_network: {runtime: 1440, mem_mb_per_cpu: 0}
  train_derenderer: {runtime: 1440, mem_mb_per_cpu: 0}
  # Under `paper`, a de-renderer simulates a million falls on one core.
  predict: {runtime: "1440 if wildcards.model.startswith('derender') else 240", mem_mb_per_cpu: 0}
