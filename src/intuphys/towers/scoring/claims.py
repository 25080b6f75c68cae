"""The tower paper's claims. A claim is reproduced only by a result that chance or a gap cannot explain."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from intuphys.stats.claims import Claim, write_claims
from intuphys.stats.intervals import Z, wilson
from intuphys.towers.scoring import paper
from intuphys.towers.scoring.outcomes import real_dataset
from intuphys.towers.scoring.roster import read_roster

SAME_WITHIN = 0.02
SMALL_GAP = 0.10
LEAD_KEPT = 2 / 3
NEARLY_ALWAYS = 0.80
LEARNED = 0.60
MISSING = "This run lacks a model that the rule needs."
NEAR_CHANCE = "A network is too near chance for the comparison to mean anything."
TOO_CLOSE = "That is too close to call."
VARIED = "Each of our training pictures has a new camera, paint, light and background."
POOR_TRANSFER = "What PhysNet learned from our synthetic towers does not carry over well to the photos."
UNEQUAL = "The networks of this run saw different numbers of training images, so they cannot be compared."


class Finding(NamedTuple):
    holds: bool | None
    evidence: str
    cause: str = ""  # of the way in which the claim failed


@dataclass(frozen=True)
class Scores:
    """Result tables. All but `held_out` and `subjects` are indexed by the models' keys in the paper.

    `subjects` has each one's `accuracy` on synthetic towers, and that of `physnet` on their study's `towers`.
    """

    synthetic: pd.DataFrame
    real: pd.DataFrame
    masks: pd.DataFrame
    comparison: pd.DataFrame
    held_out: pd.DataFrame
    subjects: pd.DataFrame
    equally_trained: bool = True
    examples: int = paper.SIMULATIONS  # the fewest training images that one of the networks saw


def _finding(in_favour: bool, evidence: str, doubts: dict[str, bool], cause: str) -> Finding:
    """A result against a claim always counts. One in its favour counts only if no doubt applies."""
    if not in_favour:
        return Finding(False, evidence, cause)
    applying = [doubt for doubt, applies in doubts.items() if applies]
    return Finding(None, f"{evidence} {applying[0]}") if applying else Finding(True, evidence)


def networks_beat_baselines(scores: Scores) -> Finding:
    networks, baselines = (
        scores.synthetic.filter(keys, axis=0) for keys in (paper.NETWORKS, paper.BASELINES)
    )
    if networks.empty or baselines.empty:
        return Finding(None, MISSING)
    worst, best = networks.loc[networks["accuracy"].idxmin()], baselines.loc[baselines["accuracy"].idxmax()]
    return _finding(
        worst.accuracy > best.accuracy,
        f"Weakest network: {worst.label}, {worst.accuracy:.1%} (from {worst.low:.1%}). "
        f"Strongest baseline: {best.label}, {best.accuracy:.1%} (up to {best.high:.1%}).",
        {
            MISSING: len(networks) + len(baselines) < len(paper.TABLE_1),
            TOO_CLOSE: networks["low"].min() <= baselines["high"].max(),
        },
        "A network must learn its features, which takes longer than weighing ready-made ones.",
    )


def pretraining_helps_only_on_photos(scores: Scores) -> Finding:
    pair = ["googlenet", "googlenet_scratch"]
    if not {*pair} <= {*scores.synthetic.index} & {*scores.real.index}:
        return Finding(None, MISSING)
    synthetic, real = (np.subtract(*table.accuracy[pair]) for table in (scores.synthetic, scores.real))
    sd = np.hypot(*scores.real.sd[pair])
    if synthetic > SAME_WITHIN:
        cause = "A network that starts from random weights needs more training to catch up."
    elif synthetic < -SAME_WITHIN:
        cause = "The learning rates that were tried may suit the pretrained network less well."
    else:
        cause = (
            f"{VARIED} That may teach what pretraining would have. The photos are also few, so a gain of a "
            "few points can be missed."
        )
    return _finding(
        abs(synthetic) <= SAME_WITHIN and real > max(synthetic, 0),
        f"Pretraining changes accuracy by {100 * synthetic:+.1f} points on synthetic towers and by "
        f"{100 * real:+.1f} on photos (standard deviation {100 * sd:.1f}).",
        {
            NEAR_CHANCE: min(*scores.synthetic.accuracy[pair], scores.real.accuracy["googlenet"]) < LEARNED,
            TOO_CLOSE: real - max(synthetic, 0) <= sd,
        },
        cause,
    )


def joint_training_is_best(scores: Scores) -> Finding:
    others = scores.synthetic.filter([key for key in paper.NETWORKS if key != "physnet"], axis=0)
    if "physnet" not in scores.synthetic.index or others.empty:
        return Finding(None, MISSING)
    ours, rival = scores.synthetic.loc["physnet"], others.loc[others["accuracy"].idxmax()]
    return _finding(
        ours.accuracy > rival.accuracy,
        f"PhysNet {ours.accuracy:.1%}; best other network: {rival.label}, {rival.accuracy:.1%}.",
        {MISSING: len(others) + 1 < len(paper.NETWORKS), TOO_CLOSE: ours.low <= others["high"].max()},
        "Each network was trained with one seed, so a small gap can be luck. Unless joint_weight is 0, all "
        "of ours also learn how near each joint is to tipping, which may give them what masks give PhysNet.",
    )


def physnet_masks_are_best(scores: Scores) -> Finding:
    masks = scores.masks.filter(list(paper.TABLE_2), axis=0).select_dtypes("number")
    if "physnet" not in masks.index or len(masks) < 2:
        return Finding(None, MISSING)
    ours, rivals = masks.loc["physnet"], masks.drop("physnet").max()
    return _finding(
        ours.iou > rivals.iou and ours.log_likelihood > rivals.log_likelihood,
        f"IoU {ours.iou:.1%} against at best {rivals.iou:.1%}; "
        f"log likelihood {ours.log_likelihood:.3f} against at best {rivals.log_likelihood:.3f}.",
        {
            MISSING: len(masks) < len(paper.TABLE_2),
            TOO_CLOSE: not (
                ours.iou_low > rivals.iou_high and ours.log_likelihood_low > rivals.log_likelihood_high
            ),
        },
        "Where a falling block lands is uncertain, and IoU gives a hazy mask no credit. The guess that "
        "nothing moves is exact for every tower that stands."
        if masks["iou"].idxmax() == "mask_t0"
        else "The paper does not give the sizes of its mask networks, so ours differ from them.",
    )


def held_out_heights_lose_little(scores: Scores) -> Finding:
    table = scores.held_out[scores.held_out["paper"].isin(paper.NETWORKS)]
    full = table[table["model"] == table["base"]]
    pairs = table[table["held_out"]].merge(full, on=["base", "n_blocks"], suffixes=("", "_full"))
    if pairs.empty:
        return Finding(None, MISSING)
    learned = pairs[pairs["synthetic_full"] >= LEARNED]
    if learned.empty:
        return Finding(None, NEAR_CHANCE)
    reached = learned["synthetic_full"]
    least = np.maximum(reached - SMALL_GAP, 0.5 + LEAD_KEPT * (reached - 0.5))
    worst = learned.loc[(learned["synthetic"] - least).idxmin()]
    return _finding(
        (learned["synthetic"] >= least).all(),
        f"Worst of {len(learned)}: {worst.label} on towers of {worst.n_blocks}, "
        f"{worst.synthetic:.1%} (from {worst.synthetic_low:.1%}) against {worst.synthetic_full:.1%}.",
        {
            MISSING: len(pairs) < sum(heights != paper.ALL_HEIGHTS for _, heights in paper.TABLE_3),
            NEAR_CHANCE: len(learned) < len(pairs),
            TOO_CLOSE: (learned["synthetic_low"] < least).any(),
        },
        "A network may rely on cues that suit only the heights that it has seen.",
    )


def photos_saturate_and_skew_stable(scores: Scores) -> Finding:
    if "physnet" not in scores.real.index:
        return Finding(None, MISSING)
    ours = scores.real.loc["physnet"]
    skew = ours.fell - ours.says_fall
    causes = {
        f"The paper puts its saturation down to photos that look unlike its training pictures. {VARIED} That "
        "leaves less room for overconfidence.": ours.saturated < NEARLY_ALWAYS,
        "The paper puts its skew down to differences between its simulated blocks and the real ones. Our "
        "simulation is another, and need not err in the same way.": skew <= 0,
    }
    return _finding(
        ours.saturated >= NEARLY_ALWAYS and skew > 0,
        f"{ours.saturated:.1%} of predictions are saturated. "
        f"PhysNet expects {ours.says_fall:.1%} of the towers to fall, and {ours.fell:.1%} do.",
        # McNemar's test: without a skew, each error would go either way by a coin toss.
        {NEAR_CHANCE: ours.accuracy < LEARNED, TOO_CLOSE: skew <= Z * np.sqrt((1 - ours.accuracy) / ours.n)},
        " ".join(cause for cause, applies in causes.items() if applies),
    )


def agrees_with_people(scores: Scores) -> Finding:
    if "physnet" not in scores.comparison.index:
        return Finding(None, MISSING)
    ours, truth = scores.comparison.loc["physnet"], scores.comparison.r_votes["truth"]
    if pd.isna(ours.r_votes):
        return Finding(False, "PhysNet gives every photo the same probability.", POOR_TRANSFER)
    return _finding(
        ours.r_votes > truth,
        f"Correlation with the votes: PhysNet {ours.r_votes:.2f} (from {ours.r_votes_low:.2f}), "
        f"the truth {truth:.2f}.",
        {TOO_CLOSE: not ours.r_votes_low > truth},
        "PhysNet may use other cues than people do. Most photos also have only one to three votes, so both "
        "correlations are noisy.",
    )


def matches_people_on_photos(scores: Scores) -> Finding:
    if "physnet" not in scores.comparison.index:
        return Finding(None, MISSING)
    gap, low, high = scores.comparison.loc["physnet", ["gap", "gap_low", "gap_high"]]
    return _finding(
        abs(gap) <= SMALL_GAP and not high < 0,
        f"PhysNet minus people: {100 * gap:+.1f} points ({100 * low:+.1f} to {100 * high:+.1f}).",
        {"The interval is too wide to tell.": not -SMALL_GAP <= low <= high <= SMALL_GAP},
        f"The claim fails in the model's favour. {VARIED} That may carry over to photos better than the "
        "paper's training did."
        if gap > 0
        else POOR_TRANSFER,
    )


def beats_people_on_synthetic(scores: Scores) -> Finding:
    if scores.subjects.empty:
        return Finding(
            None, "The paper's responses to synthetic towers are lost, and the config names no others."
        )
    if "physnet" not in scores.synthetic.index:
        return Finding(None, MISSING)
    subjects = scores.subjects.dropna(subset="physnet")
    if subjects.empty:
        return Finding(
            None, "No study showed towers of this run's test set, so the two are not like for like."
        )
    best = subjects.loc[(subjects["physnet"] - subjects["accuracy"]).idxmin()]
    return _finding(
        best.physnet > best.accuracy,
        f"On {best.towers:.0f} towers: PhysNet {best.physnet:.1%}; best subject {best.accuracy:.1%}.",
        {
            TOO_CLOSE: any(
                wilson(row.physnet, row.towers)[0] <= row.accuracy for _, row in subjects.iterrows()
            )
        },
        "The participants and towers are not the paper's, and on few towers one person can lead by luck.",
    )


# Each claim, its rule in words and in code, and the table or figure that holds its evidence.
CLAIMS = (
    (
        "The networks beat the baselines.",
        "On synthetic towers, the intervals of the paper's networks all lie above those of its baselines.",
        networks_beat_baselines,
        "tower_table1",
    ),
    (
        "Pretraining helps only on real photos.",
        f"It changes synthetic accuracy by at most {100 * SAME_WITHIN:.0f} points. Its gain on photos "
        "exceeds that on synthetic towers by more than the standard deviation of the gain.",
        pretraining_helps_only_on_photos,
        "tower_table1",
    ),
    (
        "Joint training on masks predicts falls best.",
        "On synthetic towers, PhysNet's interval lies above those of all the paper's other networks.",
        joint_training_is_best,
        "tower_table1",
    ),
    (
        "PhysNet predicts masks best.",
        "On both IoU and log likelihood, its interval lies above those of DeepMask and all the paper's "
        "mask baselines.",
        physnet_masks_are_best,
        "tower_table2",
    ),
    (
        "Held-out heights lose little.",
        f"Leaving a height out of training costs at most {100 * SMALL_GAP:.0f} points of synthetic accuracy "
        f"on it, and keeps {LEAD_KEPT:.0%} of the lead over chance, even at the low end of the interval.",
        held_out_heights_lose_little,
        "tower_table3",
    ),
    (
        "Predictions on real photos saturate and skew stable.",
        f"At least {NEARLY_ALWAYS:.0%} of PhysNet's are within 0.05 of 0 or 1, and it expects fewer "
        "falls than occur, by McNemar's test at 5%.",
        photos_saturate_and_skew_stable,
        "tower_reliability",
    ),
    (
        "The model agrees with people more than the truth does.",
        "The interval of PhysNet's correlation with the ten subjects' votes lies above the truth's.",
        agrees_with_people,
        "tower_people",
    ),
    (
        "The model is comparable to people on real photos.",
        f"The interval of PhysNet minus the paper's subjects lies within {100 * SMALL_GAP:.0f} points of "
        "zero on both sides, and not wholly below it.",
        matches_people_on_photos,
        "tower_people",
    ),
    (
        "The model beats every subject on synthetic towers.",
        "On the towers of each study, PhysNet's interval lies above every subject's accuracy.",
        beats_people_on_synthetic,
        "tower_people",
    ),
)
COMPARE_NETWORKS = (
    pretraining_helps_only_on_photos,
    joint_training_is_best,
    physnet_masks_are_best,
    held_out_heights_lose_little,
)


def mark_claims(scores: Scores) -> list[Claim]:
    unfair = () if scores.equally_trained else COMPARE_NETWORKS
    short = (
        f" The networks also saw only {scores.examples:,} images, where the paper simulated "
        f"{paper.SIMULATIONS:,} towers."
    ) * (scores.examples < paper.SIMULATIONS)
    claims = []
    for claim, rule, test, figure in CLAIMS:
        holds, evidence, cause = Finding(None, UNEQUAL) if test in unfair else test(scores)
        claims.append(Claim(claim, rule, holds, evidence, cause + short, figure))
    return claims


def write_tower_claims(
    roster: Path, accuracy: Path, masks: Path, held_out: Path, comparison: Path, subjects: Path, out: Path
) -> None:
    everything = read_roster(roster)
    models = everything.query("paper != '' and not held_out")
    keys = dict(zip(models["model"], models["paper"], strict=True), truth="truth")

    def by_key(table: pd.DataFrame) -> pd.DataFrame:
        return table[table["model"].isin(keys)].set_index("model").rename(index=keys)

    falls, compared = pd.read_csv(accuracy), pd.read_csv(comparison)
    real = real_dataset(falls["dataset"])
    physnet = by_key(compared[compared["dataset"] == "synthetic"]).rename(columns={"accuracy": "physnet"})
    physnet = physnet[physnet.index == "physnet"]
    people = pd.read_csv(subjects).query("dataset == 'synthetic' and towers == 'all'")
    examples = everything.loc[everything["paper"].isin(paper.NETWORKS), "examples"]
    scores = Scores(
        synthetic=by_key(falls[falls["dataset"] == "synthetic"]),
        real=by_key(falls[falls["dataset"] == real]),
        masks=by_key(pd.read_csv(masks)),
        comparison=by_key(compared[(compared["study"] == "lerer2016") & (compared["dataset"] == real)]),
        held_out=pd.read_csv(held_out, dtype={"held_out": bool}),
        subjects=people[["study", "accuracy"]].merge(physnet[["study", "towers", "physnet"]], how="left"),
        equally_trained=examples.nunique() <= 1,
        examples=min(examples, default=paper.SIMULATIONS),
    )
    write_claims(mark_claims(scores), out)
