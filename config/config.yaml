# The `quick` preset, and the base that the other presets overlay. See README.md in this folder.
preset: quick
seed: 0
real_photos: all

scenes:
  train: 2400
  validation: 120
  test: 300
  tall: 60

networks: {}

derender: {}

tower_analysis:
  resamples: 2000
  draws: 1000
  photo_sets: {}
  responses: {}

pucks: {}

puck_inference: {}
