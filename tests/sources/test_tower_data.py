import numpy as np
import pandas as pd
import pytest

from intuphys.sources import tower_photos
from intuphys.sources.archive import fetch_archive
from intuphys.sources.download import download
from intuphys.sources.tower_studies import parse_model_answers, parse_responses
from intuphys.storage import read_table
from intuphys.towers.photos import Photos


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    return download("tower_records", tmp_path_factory.mktemp("records"))


@pytest.fixture(scope="module")
def labels(records):
    return tower_photos.parse_labels(records)


def responses_of(study, records, labels):
    responses = parse_responses(records).merge(labels, validate="many_to_one")
    return responses[responses["study"] == study]


def test_labels_match_the_papers_totals(labels):
    assert (len(labels), labels["fell"].sum(), labels["video"].nunique()) == (493, 243, 11)
    assert labels["n_blocks_recorded"].value_counts().to_dict() == {2: 115, 3: 139, 4: 239}
    assert labels["n_blocks"].value_counts().to_dict() == {2: 126, 3: 185, 4: 182}
    assert (labels["n_blocks"] != labels["n_blocks_recorded"]).sum() == 60
    assert labels["split"].value_counts().to_dict() == {"test": 340, "dev": 153}


def test_labels_agree_with_the_truth_in_the_other_two_files(records, labels):
    assert (np.load(records / "lerer_humans.npy")[:, 0] == labels["fell"]).all()
    second = pd.read_csv(records / "LERER_RESULTS_NEW.csv", dtype=str).query("Experiment == '3'")
    both = second.merge(labels, left_on="Image", right_on="id")
    assert len(both) == 93
    assert ((both["GT"] == "1") == both["fell"]).all()


def test_the_papers_subjects(records, labels):
    responses = responses_of("lerer2016", records, labels)
    assert sorted(responses["subject"].value_counts()) == [100] * 9 + [200]
    assert (responses["says_fall"] == responses["fell"]).mean() == pytest.approx(0.685, abs=5e-4)
    votes = responses.groupby("id")[["says_fall", "fell"]].mean()
    assert len(votes) == 451
    assert votes["says_fall"].corr(votes["fell"]) == pytest.approx(0.41, abs=5e-3)


def test_the_second_study(records, labels):
    responses = responses_of("schulze_buschoff2025", records, labels)
    assert (responses["subject"].nunique(), responses["id"].nunique()) == (107, 93)
    assert (responses["says_fall"] == responses["fell"]).mean() == pytest.approx(0.661, abs=5e-4)


def test_the_vision_language_models(records):
    answers = parse_model_answers(records)
    assert answers.groupby("model").size().tolist() == [93] * 5
    assert answers["p_fall"].isna().sum() == 1
    assert set(answers["p_fall"].dropna()) == {0, 1}


def test_ingest_keeps_pixels_apart_from_labels(tmp_path):
    archives = [tmp_path / f"{name}.zip" for name in ("tower_photos", "tower_records")]
    for archive in archives:
        fetch_archive(archive.stem, archive)
    photos, labels, dev_photos, dev_labels = (tmp_path / f"{n}.parquet" for n in range(4))
    tower_photos.ingest(*archives, photos, labels, dev_photos, dev_labels)

    assert list(read_table(photos, "photos")) == ["id", "png"]
    assert list(Photos.read(photos)) == read_table(labels, "photo_labels")["id"].tolist()
    direct, direct_labels = tower_photos.fetch_dev_photos()
    assert Photos.read(dev_photos).pngs == direct.pngs
    assert direct["1"].shape == (224, 224, 3)
    pd.testing.assert_frame_equal(read_table(dev_labels, "photo_labels"), direct_labels)
    assert set(direct_labels["video"]) == {"0", "3", "302", "306"}
