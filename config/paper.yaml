# The papers' own sizes, for a GPU.
preset: paper
shapestacks: all

scenes:
  train: 167712 # with the validation towers, the paper's 180,000 simulations
  validation: 12288
  test: 30000
  tall: 3000
  checked: 30000

networks:
  threads: 8
  shared:
    image_size: 224
    joint_weight: 0
    skips: false
    steps: 52000 # 20 passes over the training towers
    batch_size: 64
    learning_rates: [0.003, 0.01, 0.03]
    optimizer: sgd
    weight_decay: 0.0001
    warmup_fraction: 0.02
    max_gradient_norm: 10
    curve_points: 20
    validation_towers: 12288
  models:
    pixel_logreg: {batch_size: 64, optimizer: adamw, learning_rates: [0.0003, 0.001, 0.003]}
    feature_logreg:
      trunk: torchvision/googlenet
      image_size: 224
      batch_size: 64
      optimizer: adamw
      learning_rates: [0.001, 0.003, 0.01]
    googlenet: {trunk: torchvision/googlenet, image_size: 224}
    physnet: {steps: 52000, learning_rates: [0.003, 0.01, 0.03], curve_points: 20}
    physnet_23: {steps: 52000}
    physnet_24: {steps: 52000}
  feature_knn: {trunk: torchvision/googlenet, image_size: 224, towers: 167712}
  baseline_towers: 20000
  occlusion_maps: 6

derender:
  steps: 100000
  held_out_heights: [[2, 3], [2, 4]]
  held_out_steps: 100000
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
    precision: 0.02
  sampler_check:
    scenes: 20
    precision: 0.006
  resamples: 10000

puck_inference:
  videos:
    degrade_every: 1
  random_worlds: 1000
  continuous:
    reported: true
    worlds: 300
