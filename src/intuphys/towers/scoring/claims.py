"""The tower paper's claims. Each rule is set so that the figures which the paper prints pass it."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from intuphys.stats.claims import Claim, write_claims
from intuphys.towers.scoring import paper
from intuphys.towers.scoring.outcomes import real_dataset
from intuphys.towers.scoring.roster import read_roster

SAME_WITHIN = 0.02
SMALL_LOSS = 0.10
NEARLY_ALWAYS = 0.80
WORTH_LOSING = 0.60
MISSING = "This run lacks a model that the rule needs."
UNEQUAL = "The networks of this run saw different numbers of training images, so they cannot be compared."

Finding = tuple[bool | None, str]


@dataclass(frozen=True)
class Scores:
    """Result tables. All but `held_out` and `subjects` are indexed by the models' keys in the paper."""

    synthetic: pd.DataFrame
    real: pd.DataFrame
    masks: pd.DataFrame
    comparison: pd.DataFrame
    held_out: pd.DataFrame
    subjects: pd.DataFrame
    equally_trained: bool = True


def networks_beat_baselines(scores: Scores) -> Finding:
    networks, baselines = (
        scores.synthetic.filter(keys, axis=0) for keys in (paper.NETWORKS, paper.BASELINES)
    )
    if networks.empty or baselines.empty:
        return None, MISSING
    worst, best = networks.loc[networks["low"].idxmin()], baselines.loc[baselines["high"].idxmax()]
    return worst.low > best.high, (
        f"Weakest network: {worst.label}, {worst.accuracy:.1%} (from {worst.low:.1%}). "
        f"Strongest baseline: {best.label}, {best.accuracy:.1%} (up to {best.high:.1%})."
    )


def pretraining_helps_only_on_photos(scores: Scores) -> Finding:
    if not {"googlenet", "googlenet_scratch"} <= set(scores.synthetic.index):
        return None, MISSING
    synthetic, real = (
        table.accuracy["googlenet"] - table.accuracy["googlenet_scratch"]
        for table in (scores.synthetic, scores.real)
    )
    sd = scores.real.sd["googlenet"]
    return abs(synthetic) <= SAME_WITHIN and real > sd, (
        f"Pretraining changes accuracy by {100 * synthetic:+.1f} points on synthetic towers and by "
        f"{100 * real:+.1f} on photos (standard deviation {100 * sd:.1f})."
    )


def joint_training_is_best(scores: Scores) -> Finding:
    others = scores.synthetic.filter([key for key in paper.NETWORKS if key != "physnet"], axis=0)
    if "physnet" not in scores.synthetic.index or others.index.difference(["deepmask"]).empty:
        return None, MISSING
    ours, rival = scores.synthetic.accuracy["physnet"], others.loc[others["accuracy"].idxmax()]
    return (
        ours > rival.accuracy,
        f"PhysNet {ours:.1%}; best other network: {rival.label}, {rival.accuracy:.1%}.",
    )


def physnet_masks_are_best(scores: Scores) -> Finding:
    if "physnet" not in scores.masks.index or len(scores.masks) < 2:
        return None, MISSING
    ours = scores.masks.loc["physnet"]
    rivals = scores.masks.drop("physnet")[["iou", "log_likelihood"]].max()
    return ours.iou > rivals.iou and ours.log_likelihood > rivals.log_likelihood, (
        f"IoU {ours.iou:.1%} against at best {rivals.iou:.1%}; "
        f"log likelihood {ours.log_likelihood:.3f} against at best {rivals.log_likelihood:.3f}."
    )


def held_out_heights_lose_little(scores: Scores) -> Finding:
    table = scores.held_out[scores.held_out["paper"].isin(paper.NETWORKS)]
    full = table[table["model"] == table["base"]]
    pairs = table[table["held_out"]].merge(full, on=["base", "n_blocks"], suffixes=("", "_full"))
    if pairs.empty:
        return None, MISSING
    pairs = pairs[pairs["synthetic_full"] >= WORTH_LOSING]
    if pairs.empty:
        return None, "The networks trained on all heights are too near chance to have anything to lose."
    losses = pairs["synthetic_full"] - pairs["synthetic"]
    worst = pairs.loc[losses.idxmax()]
    return losses.max() <= SMALL_LOSS, (
        f"Largest loss of {len(pairs)}: {worst.label} on towers of {worst.n_blocks}, "
        f"{worst.synthetic:.1%} against {worst.synthetic_full:.1%}."
    )


def photos_saturate_and_skew_stable(scores: Scores) -> Finding:
    if "physnet" not in scores.real.index:
        return None, MISSING
    ours = scores.real.loc["physnet"]
    return ours.saturated >= NEARLY_ALWAYS and ours.fell - ours.says_fall > ours.sd, (
        f"{ours.saturated:.1%} of predictions are saturated. "
        f"PhysNet expects {ours.says_fall:.1%} of the towers to fall, and {ours.fell:.1%} do."
    )


def agrees_with_people(scores: Scores) -> Finding:
    if "physnet" not in scores.comparison.index:
        return None, MISSING
    ours, truth = scores.comparison.r_votes[["physnet", "truth"]]
    if pd.isna(ours):
        return False, "PhysNet gives every photo the same probability."
    return ours > truth, f"Correlation with the votes: PhysNet {ours:.2f}, the truth {truth:.2f}."


def matches_people_on_photos(scores: Scores) -> Finding:
    if "physnet" not in scores.comparison.index:
        return None, MISSING
    gap, low, high = 100 * scores.comparison.loc["physnet", ["gap", "gap_low", "gap_high"]]
    return high >= 0, f"PhysNet minus people: {gap:+.1f} points ({low:+.1f} to {high:+.1f})."


def beats_people_on_synthetic(scores: Scores) -> Finding:
    subjects = scores.subjects[
        (scores.subjects["dataset"] == "synthetic") & (scores.subjects["towers"] == "all")
    ]
    if subjects.empty:
        return None, "The paper's responses to synthetic towers are lost, and the config names no others."
    if "physnet" not in scores.synthetic.index:
        return None, MISSING
    if not subjects["shared"].any():
        return None, "No study showed towers of this run's test set, so the two are not like for like."
    ours, best = scores.synthetic.accuracy["physnet"], subjects.loc[subjects["shared"], "accuracy"].max()
    return ours > best, f"PhysNet {ours:.1%}; best subject {best:.1%}."


CLAIMS = (
    (
        "The networks beat the baselines.",
        "On synthetic towers, the intervals of the paper's networks all lie above those of its baselines.",
        networks_beat_baselines,
    ),
    (
        "Pretraining helps only on real photos.",
        f"It changes synthetic accuracy by at most {100 * SAME_WITHIN:.0f} points, and lifts real "
        "accuracy by more than the binomial standard deviation.",
        pretraining_helps_only_on_photos,
    ),
    (
        "Joint training on masks predicts falls best.",
        "PhysNet has the highest synthetic accuracy of the paper's networks.",
        joint_training_is_best,
    ),
    (
        "PhysNet predicts masks best.",
        "It beats DeepMask and each of the paper's mask baselines on both IoU and log likelihood.",
        physnet_masks_are_best,
    ),
    (
        "Held-out heights lose little.",
        f"Wherever the fully trained network reaches {WORTH_LOSING:.0%} on a height, leaving that height out "
        f"of training costs at most {100 * SMALL_LOSS:.0f} points of synthetic accuracy.",
        held_out_heights_lose_little,
    ),
    (
        "Predictions on real photos saturate and skew stable.",
        f"At least {NEARLY_ALWAYS:.0%} of PhysNet's are within 0.05 of 0 or 1, and it expects fewer "
        "falls than occur by more than the binomial standard deviation.",
        photos_saturate_and_skew_stable,
    ),
    (
        "The model agrees with people more than the truth does.",
        "The ten subjects' votes on the photos correlate more with PhysNet than with the truth.",
        agrees_with_people,
    ),
    (
        "The model is comparable to people on real photos.",
        "The interval of PhysNet minus the paper's subjects does not lie below zero.",
        matches_people_on_photos,
    ),
    (
        "The model beats every subject on synthetic towers.",
        "PhysNet's synthetic accuracy is above the best subject's.",
        beats_people_on_synthetic,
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
    return [
        Claim(claim, rule, *((None, UNEQUAL) if test in unfair else test(scores)))
        for claim, rule, test in CLAIMS
    ]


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
    on_test_set = compared.loc[compared["dataset"] == "synthetic", "study"]
    scores = Scores(
        synthetic=by_key(falls[falls["dataset"] == "synthetic"]),
        real=by_key(falls[falls["dataset"] == real]),
        masks=by_key(pd.read_csv(masks)),
        comparison=by_key(compared[(compared["study"] == "lerer2016") & (compared["dataset"] == real)]),
        held_out=pd.read_csv(held_out, dtype={"held_out": bool}),
        subjects=pd.read_csv(subjects).assign(shared=lambda rows: rows["study"].isin(on_test_set)),
        equally_trained=everything.loc[everything["paper"].isin(paper.NETWORKS), "examples"].nunique() <= 1,
    )
    write_claims(mark_claims(scores), out)
