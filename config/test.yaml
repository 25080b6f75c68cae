# Runs every rule at the smallest size that works. Its numbers mean nothing.
preset: test
real_photos: dev

scenes:
  train: 48
  validation: 12
  test: 24
  tall: 4

tower_analysis:
  resamples: 200
  draws: 500
