# The papers' own sizes, for a GPU.
preset: paper

scenes:
  train: 167712 # with the validation towers, the paper's 180,000 simulations
  validation: 12288
  test: 30000
  tall: 3000

derender:
  steps: 100000
  batch_size: 64
  threads: 16
  rollouts: 32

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
