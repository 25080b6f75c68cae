# A job that was killed is simply run again.
rerun-incomplete: true
# Compare files by content, so that a checkout or `dvc pull` reruns nothing.
max-checksum-file-size: 4000000000
# One training job on the GPU at a time.
resources:
  gpu: 1
