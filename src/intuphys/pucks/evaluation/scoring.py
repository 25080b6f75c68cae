"""Tables of the filter observer's accuracy, tracking errors and interval coverage."""

from pathlib import Path

import pandas as pd

from intuphys.storage import read_table, write_csv

CONDITIONS = {
    "exact": "Exact trajectories, positions only",
    "noisy": "With 1 px of noise",
    "missing": "With 1 px of noise and 30% of positions missing",
    "constants_off": "With 1 px of noise, elasticity and force constants 20% off",
    "original_videos": "Original videos",
    "degraded_videos": "Original videos at half size, heavily compressed",
    "random": "New random worlds with 1 px of noise",
    "noise": "By noise",
    "seconds": "By seconds watched",
}
_QUESTION = ["scene", "property", "item"]
_TRIAL = ["condition", "level"]
_TIE = 1e-6
_SURE = 0.95


def grade(beliefs: pd.DataFrame, asked: pd.DataFrame) -> pd.DataFrame:
    """One row for each question asked in each trial. It is right if the truth alone is likeliest."""
    rows = beliefs.merge(asked, on=_QUESTION)
    is_truth = rows["answer"] == rows["truth"]
    rows = rows.assign(
        true=rows["probability"].where(is_truth, 0), rival=rows["probability"].mask(is_truth, 0)
    )
    graded = rows.groupby([*_TRIAL, *_QUESTION, "fit"], as_index=False)[["true", "rival"]].max()
    return graded.assign(
        right=graded["true"] > graded["rival"] + _TIE,
        confidence=graded[["true", "rival"]].max(axis=1),
        sure_and_wrong=graded["rival"] > _SURE,
    )


def summarise(graded: pd.DataFrame) -> pd.DataFrame:
    table = graded.groupby(_TRIAL).agg(
        scenes=("scene", "nunique"),
        n=("right", "size"),
        accuracy=("right", "mean"),
        confidence=("confidence", "mean"),
        sure_and_wrong=("sure_and_wrong", "sum"),
    )
    by_property = graded.pivot_table("right", _TRIAL, "property").reindex(
        columns=["mass", "friction", "pairwise", "global"]
    )
    scenes = graded.drop_duplicates([*_TRIAL, "scene"])
    fits = pd.crosstab([scenes[key] for key in _TRIAL], scenes["fit"])
    fits = fits.reindex(columns=["approximate", "none"], fill_value=0).rename(columns={"none": "no_fit"})
    return _labelled(pd.concat([table, by_property, fits], axis=1).reset_index())


def _labelled(table: pd.DataFrame) -> pd.DataFrame:
    table = table.sort_values("condition", key=lambda names: names.map(list(CONDITIONS).index), kind="stable")
    return table.assign(label=table["condition"].map(CONDITIONS))


def write_accuracy(
    beliefs: list[Path],
    truth: Path,
    answers: Path,
    random_truth: Path,
    tracking: Path,
    accuracy_out: Path,
    tracking_out: Path,
) -> None:
    """The stimuli are scored on the questions that people answered."""
    questions = read_table(answers, "puck_answers")[_QUESTION].drop_duplicates()
    asked = pd.concat(
        [read_table(truth, "puck_truth").merge(questions), read_table(random_truth, "puck_truth")]
    )
    trials = pd.concat(read_table(path, "puck_trials") for path in beliefs)
    write_csv(summarise(grade(trials, asked)), accuracy_out)
    errors = read_table(tracking, "puck_tracking").groupby("condition", as_index=False)
    summary = errors.agg(
        videos=("scene", "size"),
        rms_error_px=("rms_error_px", lambda values: (values**2).mean() ** 0.5),
        max_error_px=("max_error_px", "max"),
        found=("found", "mean"),
        patch_iou=("patch_iou", "mean"),
        right_patch=("right_patch", "mean"),
    )
    write_csv(_labelled(summary), tracking_out)


def write_coverage(estimates: Path, out: Path) -> None:
    rows = read_table(estimates, "puck_estimates")
    rows = rows.assign(
        covered=rows["truth"].between(rows["low"], rows["high"]),
        relative_error=(rows["estimate"] / rows["truth"] - 1).abs(),
        unanswered=rows["estimate"].isna(),
        said_to_fit=rows["fit"] == "fits",
    )
    table = (
        pd.concat([rows, rows.assign(property="all")])
        .groupby("property", sort=False, as_index=False)
        .agg(
            worlds=("world", "nunique"),
            n=("covered", "size"),
            coverage=("covered", "mean"),
            median_relative_error=("relative_error", "median"),
            unanswered=("unanswered", "mean"),
            said_to_fit=("said_to_fit", "mean"),
            r_hat=("r_hat", "max"),
            ess=("ess", "min"),
        )
    )
    write_csv(table, out)
