"""People's and vision-language models' recorded answers about the real towers."""

from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.sources.archive import unpacked
from intuphys.sources.tower_photos import parse_labels
from intuphys.storage import write_table

VISION_LANGUAGE_MODELS = ("GPT-4V", "FUYU", "ADAPTER", "OTTER", "CLAUDE-3")


def parse_responses(records: Path) -> pd.DataFrame:
    """One row per answer to one of the 493 photos: study, dataset, subject, id, says_fall."""
    ids = parse_labels(records)["id"]
    studies = {
        "lerer2016": pd.DataFrame(np.load(records / "lerer_humans.npy")[:, 1:], index=ids),
        "schulze_buschoff2025": pd.read_csv(records / "tower_human_data.csv", index_col=0).set_index(
            _stability_questions(records).index
        ),
    }
    answers = pd.concat(
        grid.set_axis([str(n + 1) for n in range(grid.shape[1])], axis="columns")
        .melt(var_name="subject", value_name="says_fall", ignore_index=False)
        .reset_index()
        .assign(study=study, dataset="real")
        for study, grid in studies.items()
    ).dropna()
    answers = answers[answers["id"].isin(ids)].astype({"says_fall": bool})
    return answers[["study", "dataset", "subject", "id", "says_fall"]].reset_index(drop=True)


def parse_model_answers(records: Path) -> pd.DataFrame:
    """The five models' answers in the shape of predictions: model, dataset, id, p_fall."""
    answers = (
        _stability_questions(records)[list(VISION_LANGUAGE_MODELS)]
        .apply(pd.to_numeric, errors="coerce")
        .reset_index()
        .melt(id_vars="id", var_name="model", value_name="p_fall")
        .assign(dataset="real")
    )
    answers = answers[answers["id"].isin(parse_labels(records)["id"])]
    return answers[["model", "dataset", "id", "p_fall"]].reset_index(drop=True)


def ingest(records: Path, responses: Path, model_answers: Path) -> None:
    with unpacked(records) as folder:
        write_table(parse_responses(folder), responses, "tower_responses")
        write_table(parse_model_answers(folder), model_answers, "tower_model_answers")


def _stability_questions(records: Path) -> pd.DataFrame:
    questions = pd.read_csv(records / "LERER_RESULTS_NEW.csv", dtype=str)
    return questions[questions["Experiment"] == "3"].set_index("Image").rename_axis("id")
