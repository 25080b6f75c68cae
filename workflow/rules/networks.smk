"""The networks and baselines of Lerer et al. (2016)."""

# What every tower model is run on, by data set name.
TOWER_TEST_SETS = {
    "validation": f"{SCENES}/validation.parquet",
    "synthetic": f"{SCENES}/test.parquet",
    "tall": f"{SCENES}/tall.parquet",
    **PHOTO_SETS,
}
