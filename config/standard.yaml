# The published run, sized for two CPU cores.
preset: standard

scenes:
  train: 12000
  validation: 1200
  test: 3000
  tall: 600

derender:
  steps: 18000
  rollouts: 16

tower_analysis:
  resamples: 10000
  draws: 2000

pucks:
  sba:
    paths: 600000
  gibbs:
    draws: 250
  sampler_check:
    scenes: 20
    draws: 4000
  resamples: 10000

puck_inference:
  videos:
    degrade_every: 1
  random_worlds: 1000
  continuous:
    reported: true
    worlds: 300
