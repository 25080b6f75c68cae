# Goes after a preset. Of the tower models, keeps the de-renderer, its controls and the untrained baselines.
networks:
  models:
    pixel_logreg: null
    feature_logreg: null
    resnet34: null
    googlenet: null
    googlenet_scratch: null
    googlenet_23: null
    googlenet_24: null
    deepmask: null
    physnet: null
    physnet_23: null
    physnet_24: null
  feature_knn: null

derender:
  held_out_heights: []
