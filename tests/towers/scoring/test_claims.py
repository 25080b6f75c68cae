from dataclasses import replace

import pandas as pd
import pytest

from intuphys.stats.intervals import wilson
from intuphys.towers.scoring import claims, paper


@pytest.fixture
def printed():
    """The paper's own figures, with stand-ins for the few that it gives only in words."""
    first = pd.DataFrame(paper.TABLE_1, index=["label", "synthetic", "real", "sd"]).T.infer_objects()
    low, high = zip(*(wilson(share, paper.SYNTHETIC_TOWERS) for share in first["synthetic"]), strict=True)
    held_out = pd.DataFrame(
        {
            "model": name if heights == paper.ALL_HEIGHTS else name + heights,
            **dict.fromkeys(["label", "base", "paper"], name),
            "n_blocks": n_blocks,
            "held_out": str(n_blocks) not in heights,
            "synthetic": share,
        }
        for (name, heights), (synthetic, _, _) in paper.TABLE_3.items()
        for n_blocks, share in zip((2, 3, 4), synthetic, strict=True)
    )
    return claims.Scores(
        synthetic=first.assign(accuracy=first["synthetic"], low=low, high=high),
        real=first.assign(accuracy=first["real"], saturated=0.9, says_fall=0.4, fell=243 / 493),
        masks=pd.DataFrame(paper.TABLE_2, index=["iou", "log_likelihood"]).T,
        comparison=pd.DataFrame(
            {"r_votes": [0.45, 0.41], "gap": -0.018, "gap_low": -0.06, "gap_high": 0.03}, ["physnet", "truth"]
        ),
        held_out=held_out,
        subjects=pd.DataFrame([{"dataset": "synthetic", "towers": "all", "accuracy": 0.8, "shared": True}]),
    )


def test_the_papers_own_figures_pass_every_rule(printed):
    assert {claim.verdict for claim in claims.mark_claims(printed)} == {"reproduced"}


@pytest.mark.parametrize(
    ("table", "row", "column", "value", "broken"),
    [
        ("synthetic", "feature_knn", "high", 0.83, "beat the baselines"),
        ("synthetic", "googlenet_scratch", "accuracy", 0.80, "Pretraining"),
        ("real", "googlenet_scratch", "accuracy", 0.68, "Pretraining"),
        ("synthetic", "resnet34", "accuracy", 0.90, "Joint training"),
        ("masks", "mask_t0", "iou", 0.80, "predicts masks best"),
        ("held_out", 5, "synthetic", 0.70, "Held-out"),
        ("real", "physnet", "saturated", 0.5, "saturate"),
        ("real", "physnet", "says_fall", 0.49, "saturate"),
        ("comparison", "physnet", "r_votes", 0.40, "agrees with people"),
        ("comparison", "physnet", "gap_high", -0.01, "comparable"),
        ("subjects", 0, "accuracy", 0.95, "every subject"),
    ],
)
def test_each_rule_can_fail_by_itself(printed, table, row, column, value, broken):
    getattr(printed, table).loc[row, column] = value
    (failed,) = (claim for claim in claims.mark_claims(printed) if claim.verdict != "reproduced")
    assert failed.verdict == "not reproduced"
    assert broken in failed.claim


def test_a_network_at_chance_does_not_reproduce_the_small_loss(printed):
    untrained = replace(printed, held_out=printed.held_out.assign(synthetic=0.5))
    assert claims.held_out_heights_lose_little(untrained)[0] is None


def test_networks_with_unequal_training_are_not_compared(printed):
    marked = claims.mark_claims(replace(printed, equally_trained=False))
    untestable = [claim.claim.split()[0] for claim in marked if claim.verdict == "untestable"]
    assert untestable == ["Pretraining", "Joint", "PhysNet", "Held-out"]
