# The published run, sized for two CPU cores.
preset: standard

scenes:
  train: 30000
  validation: 1200
  test: 3000
  tall: 600
