# The `quick` preset, and the base that the other presets overlay. See docs/config.md.
preset: quick
seed: 0
real_photos: all
shapestacks: few
device: auto

scenes:
  train: 1200
  validation: 120
  test: 300
  tall: 40
  checked: 120

networks:
  threads: 1
  shared:
    architecture: classifier
    trunk: null
    pretrained: true
    image_size: 64
    heights: [2, 3, 4]
    mask_weight: 1.0
    joint_weight: 2.0
    skips: true
    steps: 24
    batch_size: 16
    learning_rates: [0.00025]
    optimizer: adamw
    weight_decay: 0.01
    warmup_fraction: 0.05
    max_gradient_norm: null
    curve_points: 3
    validation_towers: 48
    eight_bit: false
  models:
    pixel_logreg: {architecture: pixel_regression, learning_rates: [0.01], batch_size: 32}
    feature_logreg:
      architecture: feature_regression
      trunk: timm/inception_v3.tv_in1k
      image_size: 75
      learning_rates: [0.02]
      batch_size: 32
    resnet34: {trunk: timm/resnet34.tv_in1k}
    # Inception-v3 stands in for GoogLeNet, whose weights are not on Hugging Face.
    googlenet: {trunk: timm/inception_v3.tv_in1k, image_size: 75}
    googlenet_scratch: {like: googlenet, pretrained: false}
    googlenet_23: {like: googlenet, heights: [2, 3]}
    googlenet_24: {like: googlenet, heights: [2, 4]}
    deepmask: {architecture: deepmask, trunk: timm/resnet34.tv_in1k}
    physnet:
      architecture: physnet
      trunk: timm/resnet34.tv_in1k
      steps: 140
      learning_rates: [0.0007]
      curve_points: 5
    physnet_23: {like: physnet, heights: [2, 3], steps: 30}
    physnet_24: {like: physnet, heights: [2, 4], steps: 30}
  feature_knn: {trunk: timm/inception_v3.tv_in1k, image_size: 75, towers: 480}
  baseline_towers: 400
  occlusion_maps: 2
  pins:
    timm/resnet34.tv_in1k:
      revision: 1b7b21cca82ff974d341713f777bf740c2db38c4
      sha256: 0bb82595a564991a9d424708b33f5d843f5aaed7f6c0886ff10849ff97022235
    timm/resnet18.a1_in1k:
      revision: 491b427b45c94c7fb0e78b5474cc919aff584bbf
      sha256: 80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612
    timm/inception_v3.tv_in1k:
      revision: 393d84cc85c467d8fbc0dc81a65c04e87a32572c
      sha256: 9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb

derender:
  steps: 300
  batch_size: 8
  learning_rate: 0.005
  direct_learning_rate: 0.0015
  threads: 1
  held_out_heights: []
  held_out_steps: 200
  rollouts: 2

models: {}
skip_outside: []

tower_analysis:
  resamples: 2000
  draws: 500
  observers: [ipe, glance]
  observer_draws: 500
  photo_sets: {}
  stimuli: {}
  responses: {}

pucks:
  noise: 0.57735 # The authors' log likelihood of -1.5 times the squared error.
  ideal_steps: 400
  starts: uniform
  sba:
    paths: 300000
    bandwidth: 0.15
  gibbs:
    worlds: 10
    clip_steps: 5
    precision: 0.075
  sampler_check:
    scenes: 3
    steps: 10
    noise: 1500
    precision: 0.008
  bounded_parameters: 6
  ordinal_draws: 1000
  resamples: 2000
  responses: {}
  stimuli: {}

puck_inference:
  tracks:
    every: 1
    noises: [3, 6, 12]
    seconds: [0.125, 0.25, 0.5, 1, 2]
  videos:
    every: 1
    degrade_every: 5
  random_worlds: 200
  continuous:
    reported: false
    worlds: 100
    draws: 200
