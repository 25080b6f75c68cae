# The published run. Its networks take minutes on a GPU, or about a day of one CPU core.
preset: standard
shapestacks: all

scenes:
  train: 36000
  validation: 1200
  test: 3000
  tall: 400
  checked: 3000

networks:
  # The paper's models all see the same 409,600 images, so that they can be compared.
  shared:
    image_size: 112
    steps: 3200
    batch_size: 128
    optimizer: muon
    learning_rates: [0.002]
    curve_points: 8
    validation_towers: 1200
  models:
    pixel_logreg: {batch_size: 128, optimizer: adamw, learning_rates: [0.001, 0.005]}
    feature_logreg: {image_size: 112, batch_size: 128, optimizer: adamw, learning_rates: [0.01]}
    googlenet: {image_size: 112}
    physnet: {steps: 3200, learning_rates: [0.002], curve_points: 8, eight_bit: true}
    physnet_23: {steps: 3200}
    physnet_24: {steps: 3200}
  feature_knn: {image_size: 107, towers: 12000}
  baseline_towers: 3000
  occlusion_maps: 4

derender:
  steps: 18000
  held_out_heights: []
  rollouts: 8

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
