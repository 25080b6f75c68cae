"""The figures that Lerer, Gross and Fergus (2016) print, by the `paper` key of a model."""

import numpy as np

BASELINES = ("random", "pixel_logreg", "feature_logreg", "feature_knn")
NETWORKS = ("resnet34", "googlenet", "googlenet_scratch", "deepmask", "physnet")
ALL_HEIGHTS = "2,3,4"
REAL_PHOTOS = 493
SYNTHETIC_TOWERS = 30_000
SIMULATIONS = 180_000

# Name; accuracy on synthetic towers and on the real photos; standard deviation of the latter.
TABLE_1 = {
    "random": ("Random", 0.500, 0.500, 0.022),
    "pixel_logreg": ("Pixel logistic regression", 0.501, 0.493, 0.022),
    "feature_logreg": ("GoogLeNet logistic regression", 0.655, 0.625, 0.022),
    "feature_knn": ("GoogLeNet nearest neighbours", 0.596, 0.509, 0.022),
    "resnet34": ("ResNet-34", 0.867, 0.671, 0.021),
    "googlenet": ("GoogLeNet", 0.868, 0.688, 0.021),
    "googlenet_scratch": ("GoogLeNet, no pretraining", 0.866, 0.653, 0.022),
    "deepmask": ("DeepMask", 0.826, 0.661, 0.021),
    "physnet": ("PhysNet", 0.892, 0.667, 0.021),
}

# Mask IoU and log likelihood per pixel at 4 s.
TABLE_2 = {
    "deepmask": (0.424, -0.299),
    "physnet": (0.754, -0.107),
    "pixel_logreg": (0.296, -0.562),
    "feature_logreg": (0.238, -0.492),
    "mask_t0": (0.720, -np.inf),
    "class_constant": (0.0, -0.490),
}

# By model and training heights, for towers of 2, 3 and 4: synthetic and real accuracy, log likelihood.
TABLE_3 = {
    ("googlenet", "2,3,4"): ((0.931, 0.863, 0.808), (0.696, 0.698, 0.699), (np.nan,) * 3),
    ("googlenet", "2,3"): ((0.935, 0.848, 0.751), (0.652, 0.669, 0.690), (np.nan,) * 3),
    ("googlenet", "2,4"): ((0.930, 0.821, 0.788), (0.696, 0.669, 0.707), (np.nan,) * 3),
    ("physnet", "2,3,4"): ((0.947, 0.890, 0.838), (0.661, 0.655, 0.732), (-0.035, -0.096, -0.190)),
    ("physnet", "2,3"): ((0.944, 0.877, 0.755), (0.600, 0.640, 0.701), (-0.042, -0.125, -0.362)),
    ("physnet", "2,4"): ((0.940, 0.862, 0.823), (0.557, 0.676, 0.699), (-0.040, -0.154, -0.268)),
}

# Correlation with the subjects' votes.
VOTE_CORRELATIONS = {
    ("physnet", "synthetic"): 0.69,
    ("physnet", "real"): 0.45,
    ("truth", "synthetic"): 0.60,
    ("truth", "real"): 0.41,
}
