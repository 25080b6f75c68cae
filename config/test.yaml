# Runs every rule at the smallest size that works. Its numbers mean nothing.
preset: test
real_photos: dev

scenes:
  train: 48
  validation: 12
  test: 24
  tall: 4

networks:
  shared: {image_size: 32, steps: 2, batch_size: 4, curve_points: 2}
  models:
    pixel_logreg: {batch_size: 4}
    feature_logreg: null
    resnet34: null
    googlenet: {trunk: timm/resnet18.a1_in1k, image_size: 32, learning_rates: [0.0001, 0.001]}
    googlenet_scratch: null
    googlenet_23: null
    googlenet_24: null
    deepmask: null
    physnet: {trunk: timm/resnet18.a1_in1k, steps: 2}
    physnet_23: {steps: 2}
    physnet_24: null
  feature_knn: {trunk: timm/resnet18.a1_in1k, image_size: 32, towers: 12}
  baseline_towers: 24
  occlusion_maps: 1

derender:
  steps: 3
  rollouts: 1

tower_analysis:
  resamples: 200
  draws: 400
  observers: [ipe]
  observer_draws: 300

pucks:
  ideal_steps: 40
  sba:
    paths: 6000
  gibbs:
    worlds: 1
  sampler_check:
    scenes: 1
    precision: 0.05
  ordinal_draws: 400
  resamples: 200

puck_inference:
  tracks:
    every: 20
    noises: [4]
    seconds: [0.5]
  videos:
    every: 30
  random_worlds: 5
  continuous:
    worlds: 3
