"""The figures that the README and the manual quote are those of the published tables."""

from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
PROPERTIES = ("mass", "friction", "pairwise", "global")


def table(name, *index):
    rows = pd.read_csv(ROOT / f"results/standard/tables/{name}.csv")
    return rows.set_index(list(index)) if index else rows


def percent(row, value="accuracy", prefix=""):
    return f"{row[value]:.1%} ({100 * row[prefix + 'low']:.1f} to {100 * row[prefix + 'high']:.1f})"


def cells(*values):
    return f"| {' | '.join(values)} |"


def mask_cells(model):
    masks = table("tower_table2", "model")
    if model not in masks.index:
        return "", ""
    row = masks.loc[model]
    return f"{100 * row['iou']:.1f}", f"{row['log_likelihood']:.3f}".replace("inf", "∞").replace("-", "−")  # noqa: RUF001


def readme():
    fitting = table("tower_accuracy_by_fitting", "model", "dataset")
    falls = table("fall_accuracy", "model", "dataset")["accuracy"]
    for model in ("derender", "physnet_long"):
        shares = *fitting.loc[(model, "real_test"), ["unfitted", "fitted"]], falls[model, "synthetic"]
        yield cells(*(f"{share:.1%}" for share in shares))
    yield cells("People", f"{falls['people', 'real_test']:.1%}")
    stacks = table("tower_shapestacks", "model", "split", "shapes")["accuracy"]
    yield f"It gets {stacks['derender', 'test', 'cuboids']:.1%} of"
    yield f"and {stacks['derender', 'test', 'mixed']:.1%} with cylinders"
    pucks = table("puck_accuracy", "model", "study", "property")["accuracy"]
    yield f"people answer {pucks['people', 'ullman2014', 'all']:.1%} of"
    videos = table("puck_inference", "condition").loc["original_videos"]
    yield f"{videos['accuracy']:.1%} of those on the {videos['scenes']} original videos"
    fits = table("human_fit", "model")["r"]
    for model in ("bounded", "combined_biased"):
        yield f"{fits[model].min():.2f} to {fits[model].max():.2f}"


def results():
    for model, row in table("tower_table1", "model").query("group not in ('derender', 'people')").iterrows():
        paper = f"{row['paper_synthetic']:.1%}, {row['paper_real']:.1%}" if row["paper_real"] > 0 else ""
        ours = f"{row['synthetic']:.1%}", percent(row, "real_test", "real_test_"), f"{row['real']:.1%}"
        yield cells(f"`{model}`", *ours, paper, *mask_cells(model))
    fitting = table("tower_accuracy_by_fitting", "model").query("dataset == 'real_test'")
    for model in ("derender", "derender_direct", "physnet_long", "physnet", "resnet34", "centroid_rule"):
        shares = fitting.loc[model, ["unfitted", "fitted", "thresholded"]]
        yield cells(f"`{model}`", *(f"{share:.1%}" for share in shares))
    for claim in table("tower_claims").itertuples():
        yield cells(claim.claim.rstrip("."), claim.verdict.capitalize(), claim.evidence)


def derender():
    falls = table("fall_accuracy", "model", "dataset")
    for model in ("derender", "derender_point", "derender_direct"):
        test = falls.loc[model, "real_test"]
        others = (f"{falls['accuracy'][model, name]:.1%}" for name in ("real_dev", "synthetic", "tall"))
        yield cells(
            f"`{model}`", percent(test), f"{test['calibration_error']:.3f}", *others, *mask_cells(model)
        )
    for row in table("tower_shapestacks").query("model == 'derender'").itertuples():
        shares = (f"{share:.1%}" for share in (row.accuracy, row.refused, row.sure_and_wrong))
        yield cells(f"{row.shapes}, {row.split}", str(row.n), *shares)


def people():
    fits = table("tower_human_fit", "model").dropna(subset="r")
    for model in ("glance", "ipe", "physnet"):
        studies = fits.loc[model].itertuples()
        yield cells(f"`{model}`", *(f"{row.r:.2f} ({row.r_low:.2f} to {row.r_high:.2f})" for row in studies))


def pucks():
    fits = table("human_fit", "model", "property")["r"]
    for model in ("ideal", "sba", "combined", "combined_biased", "bounded", "ceiling"):
        yield cells(f"`{model}`", *(f"{fits[model, name]:.2f}" for name in PROPERTIES))


@pytest.mark.parametrize("quotes", [readme, results, derender, people, pucks])
def test_a_page_quotes_the_published_tables(quotes):
    page = ROOT / ("README.md" if quotes is readme else f"docs/{quotes.__name__}.md")
    text = " ".join(page.read_text(encoding="utf-8").replace("**", "").split())
    assert [quote for quote in quotes() if " ".join(quote.split()) not in text] == []
