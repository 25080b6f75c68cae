import numpy as np
import pandas as pd
import pytest

from intuphys.sources.download import download, pinned_files
from intuphys.sources.shapestacks import RECORDS, ingest, parse_labels
from intuphys.storage import read_table
from intuphys.towers.photos import Photos
from intuphys.towers.scoring.shape_sets import score_shape_sets


def test_the_split_takes_the_first_of_each_group_and_all_are_pinned(tmp_path):
    records = download("shapestacks", tmp_path, [RECORDS]) / RECORDS
    labels = parse_labels(records, "all").astype({"id": int})
    for _, group in labels.groupby(["shapes", "fell"]):
        assert group.sort_values("id")["split"].tolist() == ["dev"] * 100 + ["test"] * 250
    pinned = {path.rsplit("/", 1)[1] for path in pinned_files("shapestacks")}
    assert pinned == {RECORDS, *(f"{picture}.jpg" for picture in labels["id"])}
    assert parse_labels(records, "dev")["split"].tolist() == ["dev"] * 400


def test_a_few_dev_pictures_are_stored_apart_from_their_labels(tmp_path):
    ingest("few", tmp_path / "pictures.parquet", tmp_path / "labels.parquet")
    pictures = Photos.read(tmp_path / "pictures.parquet")
    labels = read_table(tmp_path / "labels.parquet", "photo_labels")
    assert list(pictures) == labels["id"].tolist()
    assert labels.groupby(["split", "shapes", "fell"]).size().loc["dev"].tolist() == [5] * 4
    assert {picture.shape for picture in pictures.values()} == {(224, 224, 3)}


def test_a_refusal_is_a_miss_and_ninety_percent_on_the_wrong_side_is_a_sure_mistake():
    answers = pd.DataFrame(
        {"p_fall": [0.1, 0.9, 0.89, np.nan, 0.95], "fell": [True, False, False, True, True]}
    ).assign(model="mine", shapes="mixed", split="dev")
    row = score_shape_sets(answers).iloc[0]
    assert row[["n", "accuracy", "refused", "sure_and_wrong"]].tolist() == pytest.approx([5, 0.2, 0.2, 0.4])
