"""Put anyone's predictions beside ours, the paper's and people's."""

import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from intuphys.errors import InputError
from intuphys.people.towers.studies import as_responses, join_trials
from intuphys.progress import progress
from intuphys.sources.download import download
from intuphys.sources.tower_photos import parse_labels
from intuphys.sources.tower_studies import parse_responses
from intuphys.stats.intervals import Bootstrap, wilson
from intuphys.towers.photos import read_labels
from intuphys.towers.predictions.submission import Submission
from intuphys.towers.scoring import paper
from intuphys.towers.scoring.outcomes import stack_truth, with_real_splits
from intuphys.towers.scoring.tables import fall_accuracy, people_as_models
from intuphys.towers.world.scene import SceneTable

RUNS = (Path("results/paper"), Path("results/standard"), Path("results/quick"))
ACCURACY = "tables/fall_accuracy.csv"
SCENE_SETS = {"synthetic": "scenes/test.parquet", "tall": "scenes/tall.parquet"}
TEST_TOWER = re.compile(r"(?:test0-)?(\d{6})")
COLUMNS = [
    *("model", "dataset", "n", "accuracy", "low", "high", "video_low", "video_high"),
    *("refused", "auc", "calibration_error", "source", "label"),
]


def scoreboard(predictions: Path, labels: Path | None, results: Path | None) -> pd.DataFrame:
    """One row per model and data set, best first. `source` is yours, intuphys, paper or people."""
    submission = Submission(predictions)
    if results and not results.is_dir():
        raise InputError(f"{results} is not a folder. --results takes a run, such as results/standard.")
    people = pd.DataFrame(columns=["model", "dataset", "id", "label"])
    if labels:
        run = results or _first_run(ACCURACY)
        truth = stack_truth({labels.resolve().parent.name: read_labels(labels)})
        answers = submission.predictions(_ids(truth), f"is not in {labels}")
    else:
        are_photos = submission.are_paper_photos()
        run = results or _first_run(ACCURACY if all(are_photos) else SCENE_SETS["synthetic"])
        tables = {} if all(are_photos) else _scene_summaries(run, submission.names)
        if any(are_photos):
            with TemporaryDirectory() as folder:
                records = download("tower_records", Path(folder))
                tables["real"], responses = parse_labels(records), parse_responses(records)
        truth = stack_truth(tables)
        answers = submission.predictions(_ids(truth), _unknown_tower(run))
        if any(are_photos):
            people = people_as_models(join_trials(as_responses(responses), truth))

    outcomes = _outcomes(answers, truth)
    datasets = outcomes["dataset"].unique()
    scored = fall_accuracy(outcomes, people[:0], Bootstrap(), truth).assign(source="yours")
    others = [_people_rows(people, truth), _our_rows(run, scored), _paper_rows()]
    board = pd.concat([scored.assign(label=scored["model"]), *others]).reindex(columns=COLUMNS)
    ranked = board.sort_values("accuracy", ascending=False, kind="stable")
    ordered = pd.DataFrame({"dataset": datasets}).merge(ranked)
    return ordered[COLUMNS].astype({"n": "int64", "refused": "Int64"})


def _ids(truth: pd.DataFrame) -> dict[str, pd.Series]:
    return {str(dataset): rows["id"] for dataset, rows in truth.groupby("dataset")}


def _first_run(needed: str) -> Path | None:
    return next((run for run in RUNS if (run / needed).is_file()), None)


def _scene_summaries(run: Path | None, names: list[str]) -> dict[str, pd.DataFrame]:
    files = {name: run / file for name, file in SCENE_SETS.items() if run and (run / file).is_file()}
    if files:
        return {name: SceneTable.read(file).summary for name, file in files.items()}
    # The test towers are one fixed sequence, so without a run they are simulated as far as they are named.
    from intuphys.towers.world.generation import TowerSet

    numbers = [int(found[1]) for name in names if (found := TEST_TOWER.fullmatch(Path(name).stem))]
    count = min(max(numbers, default=0) + 1, paper.SYNTHETIC_TOWERS)
    scenes = progress(TowerSet("test", 0).scenes(count), "Simulating the test towers", count)
    return {"synthetic": SceneTable.of(scenes).summary}


def _unknown_tower(run: Path | None) -> str:
    return (
        f"is neither one of the paper's 493 photos nor a test tower of {run or 'any run under results/'}. "
        "For your own pictures, pass --labels; for another run's towers, --results."
    )


def _outcomes(answers: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """Score a model on the test photos, the dev photos or both, whichever it has rows for."""
    parts = []
    for (model, dataset), rows in answers.groupby(["model", "dataset"], sort=False):
        towers = truth[truth["dataset"] == dataset]
        towers = towers[towers["split"].isin(towers.loc[towers["id"].isin(rows["id"]), "split"])]
        if left_out := len(towers) - len(rows):
            _note(f"{model} lacks {left_out:,} of {len(towers):,} {dataset} towers: they count as misses.")
        parts.append(with_real_splits(towers.merge(rows, how="left").assign(model=model)))
    return pd.concat(parts)


def _people_rows(people: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    if people.empty:
        return pd.DataFrame()
    rows = fall_accuracy(people[:0], people, Bootstrap(), truth)
    return rows.merge(people[["model", "label"]].drop_duplicates()).assign(source="people")


def _our_rows(run: Path | None, scored: pd.DataFrame) -> pd.DataFrame:
    if run is None or not (run / ACCURACY).is_file():
        _note(f"Our models are left out: {(run or RUNS[1]) / ACCURACY} is missing. See --results.")
        return pd.DataFrame()
    _note(f"Our models' rows are from {run}.")
    rows = pd.read_csv(run / ACCURACY, dtype={"dataset": str}).query("group != 'people' and not held_out")
    return rows.merge(scored[["dataset", "n"]].drop_duplicates()).assign(source="intuphys")


def _paper_rows() -> pd.DataFrame:
    rows = [
        (key, dataset, n, accuracy, *wilson(accuracy, n), "paper", label + suffix)
        for key, (label, synthetic, real, _) in paper.TABLE_1.items()
        for dataset, n, accuracy, suffix in (
            ("real", paper.REAL_PHOTOS, real, ""),
            ("synthetic", paper.SYNTHETIC_TOWERS, synthetic, " (on the paper's own towers)"),
        )
    ]
    return pd.DataFrame(rows, columns=["model", "dataset", "n", "accuracy", "low", "high", "source", "label"])


def _note(text: str) -> None:
    print(text, file=sys.stderr)
