from dataclasses import replace

import pandas as pd
import pytest

from intuphys.stats.intervals import wilson
from intuphys.towers.scoring import claims, paper


@pytest.fixture
def printed():
    """The paper's own figures, with stand-ins for the few that it gives only in words."""
    first = pd.DataFrame(paper.TABLE_1, index=["label", "synthetic", "real", "sd"]).T.infer_objects()
    held_out = pd.DataFrame(
        {
            "model": name if heights == paper.ALL_HEIGHTS else name + heights,
            **dict.fromkeys(["label", "base", "paper"], name),
            "n_blocks": n_blocks,
            "held_out": str(n_blocks) not in heights,
            "synthetic": share,
            "synthetic_low": wilson(share, paper.SYNTHETIC_TOWERS // 3)[0],
        }
        for (name, heights), (synthetic, _, _) in paper.TABLE_3.items()
        for n_blocks, share in zip((2, 3, 4), synthetic, strict=True)
    )
    low, high = zip(*(wilson(share, paper.SYNTHETIC_TOWERS) for share in first["synthetic"]), strict=True)
    masks = pd.DataFrame(paper.TABLE_2, index=["iou", "log_likelihood"]).T
    gap = {"gap": -0.018, "gap_low": -0.07, "gap_high": 0.035}
    return claims.Scores(
        synthetic=first.assign(accuracy=first["synthetic"], low=low, high=high),
        real=first.assign(accuracy=first["real"], n=493, saturated=0.9, says_fall=0.4, fell=243 / 493),
        masks=masks.join([(masks - 0.005).add_suffix("_low"), (masks + 0.005).add_suffix("_high")]),
        comparison=pd.DataFrame({"r_votes": [0.45, 0.41], "r_votes_low": 0.42, **gap}, ["physnet", "truth"]),
        held_out=held_out,
        subjects=pd.DataFrame({"accuracy": [0.7, 0.8], "physnet": 0.892, "towers": 100}),
    )


def unreproduced(scores):
    return {claim.claim: claim for claim in claims.mark_claims(scores) if claim.verdict != "reproduced"}


def test_the_papers_own_figures_pass_every_rule(printed):
    assert not unreproduced(printed)


@pytest.mark.parametrize(
    ("table", "row", "values", "claim", "holds"),
    [
        ("synthetic", "feature_knn", {"accuracy": 0.83}, "beat the baselines", False),
        ("synthetic", "feature_knn", {"high": 0.83}, "beat the baselines", None),
        ("synthetic", "googlenet_scratch", {"accuracy": 0.80}, "Pretraining", False),
        ("real", "googlenet_scratch", {"accuracy": 0.69}, "Pretraining", False),
        ("real", "googlenet_scratch", {"accuracy": 0.663}, "Pretraining", None),
        ("synthetic", "googlenet_scratch", {"accuracy": 0.85}, "Pretraining", None),  # it helps on both
        ("synthetic", "resnet34", {"accuracy": 0.90}, "Joint training", False),
        ("synthetic", "resnet34", {"accuracy": 0.891, "high": 0.895}, "Joint training", None),
        ("masks", "mask_t0", {"iou": 0.80}, "predicts masks best", False),
        ("masks", "deepmask", {"log_likelihood": -0.1}, "predicts masks best", False),
        ("masks", "mask_t0", {"iou": 0.753, "iou_high": 0.758}, "predicts masks best", None),
        ("held_out", 5, {"synthetic": 0.70}, "Held-out", False),
        ("held_out", 5, {"synthetic_low": 0.65}, "Held-out", None),
        ("held_out", 2, {"synthetic": 0.55}, "Held-out", None),  # one of the four pairs cannot be judged
        ("real", "physnet", {"saturated": 0.5}, "saturate", False),
        ("real", "physnet", {"says_fall": 0.5}, "saturate", False),
        ("real", "physnet", {"says_fall": 0.46}, "saturate", None),
        ("real", "physnet", {"says_fall": 0.0, "accuracy": 0.507}, "saturate", None),  # one answer to all
        ("comparison", "physnet", {"r_votes": 0.40}, "agrees with people", False),
        ("comparison", "physnet", {"r_votes": 0.42, "r_votes_low": 0.34}, "agrees with people", None),
        ("comparison", "physnet", {"gap_high": -0.01}, "comparable", False),
        ("comparison", "physnet", {"gap": -0.15, "gap_low": -0.31, "gap_high": 0.01}, "comparable", False),
        ("comparison", "physnet", {"gap": 0.19, "gap_low": 0.14, "gap_high": 0.24}, "comparable", False),
        ("comparison", "physnet", {"gap": -0.08, "gap_low": -0.2, "gap_high": 0.04}, "comparable", None),
        ("subjects", 0, {"accuracy": 0.95}, "every subject", False),
        ("subjects", 0, {"physnet": 0.65}, "every subject", False),  # that study's towers were harder
        ("subjects", 0, {"accuracy": 0.88}, "every subject", None),
    ],
)
def test_a_result_against_a_claim_or_within_chance_does_not_pass(printed, table, row, values, claim, holds):
    getattr(printed, table).loc[row, list(values)] = list(values.values())
    (marked,) = unreproduced(printed).values()
    assert claim in marked.claim and marked.holds is holds


def test_a_held_out_network_that_falls_to_chance_has_lost_much(printed):
    shares = printed.held_out["held_out"].map({True: 0.51, False: 0.605})
    fallen = replace(printed, held_out=printed.held_out.assign(synthetic=shares, synthetic_low=shares))
    assert claims.held_out_heights_lose_little(fallen)[0] is False


def test_networks_at_chance_reproduce_no_likeness(printed):
    untrained = replace(
        printed,
        synthetic=printed.synthetic.assign(accuracy=0.5),
        held_out=printed.held_out.assign(synthetic=0.5),
    )
    assert claims.held_out_heights_lose_little(untrained)[0] is None
    assert claims.pretraining_helps_only_on_photos(untrained)[0] is None


def test_a_win_over_absent_rivals_is_no_win(printed):
    thinned = replace(
        printed,
        synthetic=printed.synthetic.drop("resnet34"),
        masks=printed.masks.drop("mask_t0"),
        held_out=printed.held_out.query("base == 'googlenet'"),
    )
    marked = unreproduced(thinned)
    assert [claim.split()[0] for claim in marked] == ["The", "Joint", "PhysNet", "Held-out"]
    assert all(claim.holds is None and claims.MISSING in claim.evidence for claim in marked.values())


def test_networks_with_unequal_training_are_not_compared(printed):
    marked = claims.mark_claims(replace(printed, equally_trained=False))
    untestable = [claim.claim.split()[0] for claim in marked if claim.verdict == "untestable"]
    assert untestable == ["Pretraining", "Joint", "PhysNet", "Held-out"]


@pytest.mark.parametrize(
    ("table", "row", "values", "cause"),
    [
        ("synthetic", "googlenet_scratch", {"accuracy": 0.80}, "catch up"),
        ("synthetic", "googlenet", {"accuracy": 0.84}, "learning rates"),
        ("real", "googlenet_scratch", {"accuracy": 0.69}, "what pretraining would have"),
        ("masks", "mask_t0", {"iou": 0.80}, "nothing moves"),
        ("masks", "deepmask", {"iou": 0.80}, "sizes of its mask networks"),
        ("real", "physnet", {"saturated": 0.5}, "overconfidence"),
        ("real", "physnet", {"says_fall": 0.5}, "err in the same way"),
        ("comparison", "physnet", {"gap": 0.19}, "in the model's favour"),
        ("comparison", "physnet", {"gap": -0.19}, "does not carry over"),
    ],
)
def test_a_cause_fits_the_way_in_which_the_claim_failed(printed, table, row, values, cause):
    getattr(printed, table).loc[row, list(values)] = list(values.values())
    (marked,) = unreproduced(printed).values()
    (brief,) = unreproduced(replace(printed, examples=500)).values()
    assert cause in marked.cause and "saw only" not in marked.cause
    assert "saw only 500 images" in brief.cause
