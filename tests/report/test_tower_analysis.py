"""From made-up predictions and scripted responses to tables, charts and the page."""

import shutil

import numpy as np
import pandas as pd
import pytest

from intuphys.errors import InputError
from intuphys.people.towers.accuracy import gap_to_people, write_comparisons
from intuphys.people.towers.studies import OwnStudy, join_trials, own_responses
from intuphys.report.page import render_page
from intuphys.report.towers.people import draw_people
from intuphys.report.towers.scores import draw_accuracy, draw_margins, draw_reliability
from intuphys.stats.intervals import Bootstrap
from intuphys.storage import read_table, write_table
from intuphys.towers.scoring.claims import write_tower_claims
from intuphys.towers.scoring.outcomes import read_outcomes, stack_truth
from intuphys.towers.scoring.paper_tables import write_paper_tables
from intuphys.towers.scoring.roster import ModelInfo
from intuphys.towers.scoring.tables import write_scores

N = 60
INDEX = np.arange(N)
HOSTILE = "<script>alert(1)</script> $x$"
MODELS = {
    "random": ModelInfo("Chance", "baseline", paper="random"),
    "mask_t0": ModelInfo("Mask at 0 s", "baseline", paper="mask_t0"),
    "mine": ModelInfo(HOSTILE, "classifier"),
    "physnet": ModelInfo("PhysNet", "mask", paper="physnet"),
    "physnet_23": ModelInfo("PhysNet, 2 and 3", "mask", heights=(2, 3), base="physnet"),
    "derender": ModelInfo("De-renderer", "derender"),
}


def made_up_truth(real_photos):
    """Heights cycle through 2, 3 and 4; the first 24 photos are dev; every 4 was recorded as a 3."""
    towers = pd.DataFrame({"id": INDEX.astype(str), "n_blocks": 2 + INDEX % 3, "fell": INDEX // 3 % 2 == 0})
    scenes = towers.assign(margin=np.where(towers["fell"], -1, 1) * (INDEX + 0.5) / 200)
    photos = towers.assign(
        n_blocks_recorded=towers["n_blocks"].clip(upper=3),
        video=(INDEX // 12).astype(str),
        split=np.where(INDEX < 24, "dev", "test"),
    )
    real = photos if real_photos == "all" else photos[:24]
    return stack_truth(
        {"validation": scenes, "synthetic": scenes, "real": real, "kitchen": towers[["id", "fell"]]}
    )


def made_up_predictions(model, truth):
    right, wrong = np.where(truth["fell"], 0.9, 0.1), np.where(truth["fell"], 0.1, 0.9)
    number = truth["id"].astype(int)
    p_fall = {
        "random": 0.5,
        "mask_t0": np.nan,
        "mine": np.where(truth["split"] == "test", right, wrong),
        "physnet": np.where(truth["split"] == "test", wrong, right),
        "physnet_23": np.where(truth["n_blocks"].fillna(0) == 4, wrong, right),
        "derender": np.where(number % 10 == 0, np.nan, right),
    }[model]
    has_masks = truth["margin"].notna() & (model not in ("random", "mine"))
    moved = -np.inf if model == "mask_t0" else -0.3
    table = truth[["dataset", "id"]].assign(
        model=model,
        p_fall=p_fall,
        mask_iou=pd.Series(np.where(truth["fell"], 0.4, 1.0)).where(has_masks),
        mask_log_likelihood=pd.Series(np.where(truth["fell"], moved, -0.1)).where(has_masks),
    )
    return table


def scripted_responses(truth):
    """Two subjects are right about towers 0 to 44, and a participant about 30 synthetic ones."""
    photos = made_up_truth("all").query("dataset == 'real'")
    answers = photos[["dataset", "id"]].assign(
        response=1.0 * (photos["fell"] == (INDEX < 45)), study="lerer2016"
    )
    known = truth.query("dataset == 'synthetic'")
    stored = known.assign(participant="=secret", stimulus=known["id"], response=1.0 * known["fell"])
    return pd.concat(
        [
            answers.assign(subject="1"),
            answers.assign(subject="2"),
            own_responses(OwnStudy("lab"), stored[:30], known),
        ]
    )


def analyse(folder, models, real_photos):
    """Call the jobs as the rules do, and return the result files by stem."""

    def stored(table, kind, name=None):
        write_table(table, folder / f"{name or kind}.parquet", kind)
        return folder / f"{name or kind}.parquet"

    def csv(*names):
        return [folder / f"{name if name == 'fall_accuracy' else 'tower_' + name}.csv" for name in names]

    truth = made_up_truth(real_photos)
    trials = join_trials(scripted_responses(truth), truth)
    # With a flat prior on eases up to 10, a new subject agrees with two scripted ones 17 times in 18.
    values = {"level": 0, "lean": 0, "ease_sd": 100, "skill_sd": 0, "bias_sd": 0, "skill": 0, "bias": 0}
    subjects = trials.assign(source=trials["dataset"].str.split("_").str[0])[["study", "source", "subject"]]
    effects = pd.concat(
        subjects.drop_duplicates(None if name in ("skill", "bias") else "study").assign(parameter=name)
        for name in values
    ).assign(draws=lambda rows: [np.full(200, values[name]) for name in rows["parameter"]])
    recorded = made_up_predictions("random", truth).query("dataset == 'real'").assign(model="VLM")
    predictions = [stored(made_up_predictions(model, truth), "tower_predictions", model) for model in models]
    inputs = predictions, stored(truth, "tower_truth"), stored(trials, "tower_trials")
    bootstrap = Bootstrap(100)

    scores = csv(
        "models",
        "fall_accuracy",
        *(f"accuracy_by_{key}" for key in ("height", "margin", "fitting")),
        "reliability",
        "mask_scores",
    )
    write_scores(*inputs, {name: MODELS[name] for name in models}, bootstrap, *scores)
    write_comparisons(
        predictions,
        [inputs[1]],
        inputs[2],
        stored(recorded, "tower_model_answers"),
        *csv("models"),
        stored(effects, "tower_subject_effects"),
        stored(pd.DataFrame({"study": ["lab"]}), "tower_people_population"),
        bootstrap,
        *csv("people_comparison", "subjects", "roc", "people_by_height", "people_fit"),
    )
    write_paper_tables(
        *csv("models", "fall_accuracy", "accuracy_by_height", "mask_scores", "table1", "table2", "table3")
    )
    write_tower_claims(
        *csv("models", "fall_accuracy", "table2", "table3", "people_comparison", "subjects", "claims")
    )
    draw_accuracy(*csv("table1", "accuracy_by_fitting"), folder / "tower_accuracy.png")
    draw_people(*csv("models", "roc", "people_by_height", "subjects"), folder / "tower_people.png")
    draw_reliability(*csv("models", "reliability"), folder / "tower_reliability.png")
    draw_margins(*csv("models", "accuracy_by_margin"), folder / "tower_margins.png")
    config = {
        "preset": "quick",
        "real_photos": real_photos,
        "derender": {"held_out_heights": []},
        "tower_analysis": {"photo_sets": {"kitchen": "."}},
    }
    page = render_page(["towers.html"], sorted(folder.iterdir()), config)
    (folder / "report.html").write_text(page, encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return analyse(tmp_path_factory.mktemp("run"), MODELS, "all")


def table(run, name, *index):
    return pd.read_csv(run / f"{name}.csv").set_index(list(index)).sort_index()


def test_fall_accuracy_has_every_model_that_predicts_falls_and_people(run):
    assert (run / "fall_accuracy.csv").read_text().startswith("model,dataset,n,accuracy,")
    scores = table(run, "fall_accuracy", "model", "dataset")[["n", "accuracy"]]
    expected = {
        ("random", "real"): [60, 0.5],
        ("physnet", "real"): [60, 0.4],
        ("physnet", "real_test"): [36, 0],
        ("physnet", "real_dev"): [24, 1],
        ("derender", "synthetic"): [60, 0.9],
        ("derender", "kitchen"): [60, 0.9],
        ("people", "real"): [120, 0.75],
        ("people_lab", "synthetic"): [30, 1],
    }
    assert {key: scores.loc[key].tolist() for key in expected} == expected
    assert "mask_t0" not in scores.index


def test_the_test_photos_play_no_part_in_choosing_a_network(run):
    assert table(run, "tower_table1", "model").query("chosen").index.tolist() == ["physnet"]


def test_the_papers_figures_stand_in_the_next_column(run):
    first, second = table(run, "tower_table1", "model"), table(run, "tower_table2", "model")
    assert first.loc["physnet", "synthetic":"paper_synthetic"].tolist() == [1, 0.892]
    assert first.loc["physnet", "real":"paper_real"].tolist() == [0.4, 0.667]
    assert second.loc["physnet", "iou":"paper_iou"].tolist() == [0.7, 0.754]


def test_mask_scores_for_all_falling_and_refused_towers(run):
    second = table(run, "tower_table2", "model")
    assert second.loc["physnet", ["log_likelihood", "falling_iou", "falling_n"]].tolist() == [-0.2, 0.4, 30]
    assert second.loc["mask_t0", ["iou", "log_likelihood"]].tolist() == [0.7, -np.inf]
    # Of the six refused towers, four fall.
    assert second.loc["derender", "iou"] == pytest.approx((26 * 0.4 + 28) / 60, abs=1e-5)


def test_table_3_groups_by_true_and_by_recorded_height(run):
    variant = table(run, "tower_table3", "model", "n_blocks").loc["physnet_23"]
    assert variant["held_out"].tolist() == [False, False, True]
    assert variant["synthetic"].tolist() == variant["real"].tolist() == [1, 1, 0]
    assert variant["real_recorded"].tolist() == pytest.approx([1, 0.5, np.nan], nan_ok=True)
    assert variant["paper_synthetic"].tolist() == [0.944, 0.877, 0.755]


def test_models_meet_people_on_the_towers_that_people_saw(run):
    rows = table(run, "tower_people_comparison", "study", "dataset", "model")
    assert rows.loc[("lerer2016", "real", "truth"), "gap"] == pytest.approx(5 / 18, abs=0.005)
    assert rows.loc[("lerer2016", "real", "VLM"), "gap"] == pytest.approx(-4 / 18, abs=0.005)
    assert rows.loc[("lerer2016", "real_dev", "physnet"), ["towers", "r_votes"]].tolist() == [24, 1]
    assert rows.loc[("lab", "synthetic", "physnet"), "towers"] == 30


def test_the_gap_interval_covers_the_true_gap():
    rng = np.random.default_rng(0)
    covered = []
    for seed in range(200):
        # Uniform chances, of which twenty responses each give the exact posterior; the true gap is 0.1.
        chance = rng.random(80)
        seen = rng.binomial(20, chance)
        draws = rng.beta(1 + seen, 21 - seen, (400, 80))
        low, high = gap_to_people(1.0 * (chance > 0.4), draws, pd.Series(range(80)), seed)
        covered.append(low < 0.1 < high)
    assert 0.9 <= np.mean(covered) < 1


def test_predictions_for_another_test_set_are_refused(run, tmp_path):
    others = read_table(run / "physnet.parquet", "tower_predictions").replace({"id": {"0": "other"}})
    write_table(others, tmp_path / "short", "tower_predictions")
    with pytest.raises(InputError, match="towers that are not in the test sets of this run"):
        read_outcomes([tmp_path / "short"], run / "tower_truth.parquet")


def test_what_participants_typed_reaches_no_result(run):
    assert not [path for path in run.iterdir() if b"secret" in path.read_bytes()]


@pytest.mark.parametrize("models", [["random"], ["physnet_23", "mine"]])
def test_the_page_builds_from_few_models_and_the_dev_photos(tmp_path, models):
    page = (analyse(tmp_path, models, "dev") / "report.html").read_text()
    assert "Only the dev photos were scored" in page
    assert set(table(tmp_path, "tower_claims", "verdict").index) == {"untestable"}
    assert not {"real", "real_test"} & set(table(tmp_path, "fall_accuracy", "dataset").index)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_stands_alone_and_fits_wide_and_narrow_screens(run):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((run / "report.html").as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4
        assert "By video" not in page.inner_text("body")
        page.click("#unfold")
        text = page.inner_text("body")
        assert "By video" in text
        assert HOSTILE in text
        assert "barely trained" in text
        assert "predicts the fall in 91.7%" in text
        assert "nan" not in text.lower().split()
        for width in (1400, 360):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.evaluate("document.querySelector('#figure-tower_table1 .scroll').scrollLeft = 300")
        assert page.locator("#figure-tower_table1 td").first.bounding_box()["x"] >= 0
        page.set_viewport_size({"width": 680, "height": 960})  # A4 within its margins
        page.emulate_media(media="print")
        assert page.evaluate("document.documentElement.scrollWidth") <= 680
