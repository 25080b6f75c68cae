# snakemake --workflow-profile slurm. See docs/how-to/clusters.md.
executor: slurm
jobs: 50
latency-wait: 60
show-failed-logs: true

# This profile replaces the default one, so it repeats these.
rerun-incomplete: true
max-checksum-file-size: 4000000000
scheduler: greedy

# Each rule states its own cores and memory. Add `slurm_account` and `slurm_partition` if your site needs them.
default-resources:
  runtime: 240 # minutes

set-resources:
  train_network: {gpu: 1, runtime: 1440}
  train_derenderer: {gpu: 1, runtime: 1440}
  predict_with_network: {gpu: 1}
  predict_by_neighbours: {gpu: 1}
  occlude_images: {gpu: 1}
