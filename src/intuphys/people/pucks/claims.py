"""The claims of Ullman et al. (2014), each with its rule. All use the published coding of red."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.people.pucks.studies import PUBLISHED
from intuphys.pucks.theory import ANSWERS
from intuphys.stats.claims import Claim, write_claims

STATED_ACCURACY = 0.53
TOLERANCE = 0.03
MIN_ASYMMETRY = 0.05
MIN_SBA_WEIGHT = 0.95
NAMES = {"ideal": "IO", "sba": "SBA", "combined": "IO&SBA"}
SUBJECTS = {"mass": "mass", "friction": "friction", "pairwise": "pairwise forces", "global": "global forces"}
OUR_STATISTICS = "The paper describes only two of SBA's statistics, so the definitions are ours."
SECOND_HAND = (
    "The surviving shares are a later group's tabulation, which may count other answers than the paper did. "
    "Single people's answers are lost, so this cannot be checked."
)


def matches(claim: str, stated: Sequence[float], found: Sequence[float]) -> Claim:
    holds = bool((abs(np.subtract(found, stated)) <= TOLERANCE).all())
    rule = f"Every figure is within {100 * TOLERANCE:.0f} points of the paper's."
    return Claim(claim, rule, holds, f"Found {' / '.join(f'{value:.1%}' for value in found)}.", SECOND_HAND)


def _matrix(
    table: pd.DataFrame, name: str, model: str | None = "people", column: str = "share"
) -> pd.DataFrame:
    rows = table[table["property"] == name]
    rows = rows if model is None else rows[rows["model"] == model]
    return rows.pivot(index="truth", columns="answer", values=column)[list(ANSWERS[name])]


def people_claims(accuracy: pd.DataFrame, confusions: pd.DataFrame, ordinal: pd.DataFrame) -> Iterator[Claim]:
    right = accuracy.set_index("property")["accuracy"]
    yield matches(
        f"People answer {STATED_ACCURACY:.0%} of the questions correctly.", [STATED_ACCURACY], [right["all"]]
    )
    yield matches(
        "A light puck is called light, medium and heavy 47, 37 and 16% of the time.",
        [0.47, 0.37, 0.16],
        list(_matrix(confusions, "mass").loc["light"]),
    )
    yield matches(
        "The ordinal regression puts those shares at 52, 33 and 15%.",
        [0.52, 0.33, 0.15],
        list(_matrix(ordinal, "mass", None).loc["light"]),
    )
    friction = _matrix(confusions, "friction")
    gaps = {
        (a, b): abs(friction.loc[a] - friction.loc[b]).sum() / 2
        for a, b in combinations(ANSWERS["friction"], 2)
    }
    yield Claim(
        "Weak friction and none are the hardest to tell apart.",
        "Of the three pairs of true levels, theirs has the least total variation between the answers.",
        min(gaps, key=gaps.__getitem__) == ("smooth", "weak"),
        "; ".join(f"{a} and {b}: {gap:.2f}" for (a, b), gap in gaps.items()).capitalize() + ".",
        SECOND_HAND,
    )
    pairwise, counts = _matrix(confusions, "pairwise"), _matrix(confusions, "pairwise", column="n")
    false_alarms = np.average(pairwise["attract"].drop("attract"), weights=counts["attract"].drop("attract"))
    yield matches("Attraction is detected 82% of the time.", [0.82], [pairwise["attract"]["attract"]])
    yield matches("Where there is no attraction, 88% do not report it.", [0.88], [1 - false_alarms])
    yield matches(
        "No force is mistaken for repulsion 32% and for attraction 15% of the time.",
        [0.32, 0.15],
        [pairwise["repel"]["none"], pairwise["attract"]["none"]],
    )
    yield matches("The global force is identified 70% of the time.", [0.70], [right["global"]])
    yield Claim(
        "People improve from 52% on their first two videos to 54% on their last two.",
        "Needs each person's answers in order.",
        None,
        "Only the shares of answers for each scene survive.",
    )


def _matrix_errors(confusions: pd.DataFrame, name: str, models: Iterable[str]) -> dict[str, float]:
    people = _matrix(confusions, name)
    return {
        model: np.sqrt(((_matrix(confusions, name, model) - people) ** 2).to_numpy().mean())
        for model in models
    }


def _listed(errors: Mapping[str, float]) -> str:
    return ", ".join(f"{error:.4f} for {NAMES[model]}" for model, error in errors.items())


def _closer(confusions: pd.DataFrame, name: str, winner: str, loser: str) -> Claim:
    errors = _matrix_errors(confusions, name, (winner, loser))
    return Claim(
        f"{NAMES[winner]} is closer to people than {NAMES[loser]} on {SUBJECTS[name]}.",
        "Its confusion matrix has the lower RMSE from people's.",
        bool(errors[winner] < errors[loser]),
        f"RMSE {_listed(errors)}.",
        f"{OUR_STATISTICS} Other statistics could reverse the order.",
    )


def combination_is_closest(confusions: pd.DataFrame, fit: pd.DataFrame, name: str) -> Claim:
    matrices = _matrix_errors(confusions, name, NAMES)
    held_out = dict(fit[fit["property"] == name].set_index("model")["rmse"][list(NAMES)])
    wins = [each["combined"] < min(each["ideal"], each["sba"]) for each in (matrices, held_out)]
    return Claim(
        f"The combination is closest to people on {SUBJECTS[name]}.",
        "It has a lower RMSE than IO and SBA, both in its confusion matrix and in worlds left out.",
        all(wins),
        f"Confusion matrices: {_listed(matrices)}. Worlds left out: {_listed(held_out)}.",
        "Adding the second observer gains less than it costs to fit a second scale to only nine worlds."
        if wins[0]
        else "The scales are fitted to each scene's answers, not to the matrix, which averages over scenes. "
        "Where IO and SBA agree, their sum can be surer than people are.",
    )


def model_claims(confusions: pd.DataFrame, scales: pd.DataFrame, fit: pd.DataFrame) -> Iterator[Claim]:
    yield _closer(confusions, "mass", "sba", "ideal")
    yield _closer(confusions, "friction", "sba", "ideal")
    weight = scales.set_index("property")["sba_weight"]["mass"]
    yield Claim(
        "For mass, the combination puts all its weight on SBA.",
        f"SBA's weight is at least {MIN_SBA_WEIGHT}.",
        bool(weight >= MIN_SBA_WEIGHT),
        f"Its weight is {weight:.2f}.",
        "The error hardly changes with IO's scale, so the data pin this weight only loosely. "
        "The weight's definition is also ours.",
    )
    unforced = {model: _matrix(confusions, "pairwise", model).loc["none"] for model in ("sba", "ideal")}
    leads = {model: shares["repel"] - shares["attract"] for model, shares in unforced.items()}
    yield Claim(
        "SBA, but not IO, mistakes no force for repulsion more often than for attraction.",
        f"Repulsion leads by at least {100 * MIN_ASYMMETRY:.0f} points for SBA and by less for IO.",
        bool(leads["sba"] >= MIN_ASYMMETRY > leads["ideal"]),
        f"It leads by {100 * leads['sba']:.1f} points for SBA and {100 * leads['ideal']:.1f} for IO.",
        OUR_STATISTICS,
    )
    yield _closer(confusions, "global", "ideal", "sba")
    absent = {model: _matrix(confusions, "global", model)["none"]["none"] for model in ("sba", "people")}
    yield Claim(
        "SBA is poor at detecting that there is no global force.",
        "Where there is none, SBA says so less than half of the time.",
        bool(absent["sba"] < 0.5),
        f"SBA says so {absent['sba']:.1%} of the time, and people {absent['people']:.1%}.",
        OUR_STATISTICS,
    )
    yield from (combination_is_closest(confusions, fit, name) for name in ANSWERS)


def _published(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, dtype={"study": str})
    return table[table["study"] == PUBLISHED]


def write_verdicts(
    accuracy: Path, confusions: Path, ordinal: Path, scales: Path, fit: Path, out: Path
) -> None:
    about_people = people_claims(_published(accuracy), _published(confusions), _published(ordinal))
    about_models = model_claims(_published(confusions), _published(scales), _published(fit))
    claims = [replace(claim, figure=f"puck_people_{PUBLISHED}") for claim in about_people]
    write_claims(claims + [replace(claim, figure="puck_models") for claim in about_models], out)
