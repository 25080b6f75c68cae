# The published run, sized for two CPU cores.
preset: standard
shapestacks: all

scenes:
  train: 12000
  validation: 1200
  test: 3000
  tall: 400
  checked: 3000

networks:
  # The paper's models all see the same 25,600 images, so that they can be compared.
  shared: {image_size: 112, steps: 1600, learning_rates: [0.00025], curve_points: 8, validation_towers: 360}
  models:
    pixel_logreg: {steps: 800, learning_rates: [0.001, 0.005]}
    feature_logreg: {image_size: 107, steps: 800, learning_rates: [0.01]}
    googlenet: {image_size: 107} # Inception-v3 would crop 112 px to this
    googlenet_scratch: {learning_rates: [0.001]}
    physnet: {steps: 1600, learning_rates: [0.0005], curve_points: 8}
    physnet_23: {steps: 1600}
    physnet_24: {steps: 1600}
    physnet_long: {like: physnet, steps: 6400} # what more training adds
  feature_knn: {image_size: 107, towers: 12000}
  baseline_towers: 3000
  occlusion_maps: 4

# The published run did not keep these networks' weights. Give [] to test them there too, after training.
skip_outside:
  [pixel_logreg, feature_logreg, feature_knn, resnet34, googlenet, googlenet_scratch, googlenet_23, googlenet_24,
   deepmask, physnet, physnet_23, physnet_24, physnet_long]

derender:
  steps: 11000
  batch_size: 12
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
