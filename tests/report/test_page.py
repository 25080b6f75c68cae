import base64
import csv
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from jinja2 import ChoiceLoader, DictLoader, PackageLoader
from PIL import Image

from intuphys import charts
from intuphys.report import page
from intuphys.report.towers.pictures import surest_mistakes
from intuphys.report.towers.scores import without_fitting
from intuphys.storage import write_table

SECTION = """{% import "macros.html" as ui %}<section id="s"><h2>S</h2>
<p>Later{{ ui.see("photo") }}. Absent{{ ui.see("absent") }}.</p>
<h3>Folded</h3>
{% for name in ("absent", "chart", "photo") %}
{% call ui.figure(name, name, "Figure 7") %}Text.{% endcall %}{% endfor %}
<h3 class="open">Unfolded</h3>
{% call ui.data_table(table("t"), "T", [("Who", "who", "text"), ("Right", ("p", "a", "b"), "pct")]) %}
Text.{% endcall %}
</section>"""
NAMES = ["=1+1", 'Zoë, "<h3>"', '<serial kind="Figure" name="photo">']


def draw(path, content):
    figure, ((axes,),) = charts.new_figure(height=1, width=2)
    axes.imshow(content)
    axes.set_title("$a <b> --")
    charts.save_figure(figure, path)


@pytest.fixture
def render(tmp_path, monkeypatch):
    loader = ChoiceLoader([DictLoader({"s.html": SECTION}), PackageLoader("intuphys.report")])
    monkeypatch.setattr(page, "PackageLoader", lambda _: loader)
    draw(tmp_path / "chart.png", np.eye(2))
    draw(tmp_path / "photo.png", np.zeros((2, 2, 3)))
    table = pd.DataFrame({"who": NAMES, "p": [0.12345, 0.5, np.nan], "a": 0.1, "b": 0.6})
    table.to_csv(tmp_path / "t.csv", index=False)
    files = sorted(tmp_path.iterdir())
    return lambda more=(), **rest: page.render_page(["s.html"], [*files, *more], {"preset": "quick"}, **rest)


def embedded(html, kind):
    return [base64.b64decode(found) for found in re.findall(f'"data:{re.escape(kind)};base64,([^"]+)"', html)]


def test_figures_are_numbered_in_order_and_links_follow(render):
    html = render()
    assert re.findall(r"<b>((?:Figure|Table) \d+\. \w+)", html) == [
        "Figure 1. chart",
        "Figure 2. photo",
        "Table 1. T",
    ]
    assert 'Later (see <a href="#figure-photo">Figure 2</a>). Absent.' in html
    assert html.count("As Figure 7 of the paper") == 2
    assert re.findall(r'<details class="part"( open)?><summary><h3[^>]*>(\w+)', html)[:2] == [
        ("", "Folded"),
        (" open", "Unfolded"),
    ]


def test_a_saved_table_is_unrounded_and_its_text_stays_text(render):
    (saved,) = embedded(render(), "text/csv")
    assert list(csv.reader(saved.decode("utf-8-sig").splitlines())) == [
        ["Who", "Right", "Right, low", "Right, high"],
        ["'=1+1", "12.345", "10.0", "60.0"],
        [NAMES[1], "50.0", "10.0", "60.0"],
        [NAMES[2], "", "10.0", "60.0"],
    ]


def test_a_chart_but_no_photo_is_offered_as_svg_and_its_bytes_repeat(render, tmp_path):
    (svg,) = embedded(render(), "image/svg+xml")
    assert ElementTree.fromstring(svg).get("width") == "144pt"
    draw(tmp_path / "again.png", np.eye(2))
    assert (tmp_path / "again.png").read_bytes() == (tmp_path / "chart.png").read_bytes()
    assert Image.open(tmp_path / "again.png").size == (300, 150)


def test_every_start_is_listed_whichever_release_recorded_it(render):
    machine = {"platform": "Linux-6.1", "cpus": 2}
    old = {
        "started": "2026-01-04T11:16:46+00:00",
        "commit": "a" * 40,
        "uncommitted": ["x"],
        "machine": machine,
    }
    new = old | {"commit": None, "uncommitted": None, "machine": machine | {"processor": "Z80", "gpus": 2}}
    records = [
        old | {"outcome": "succeeded", "seconds": 600, "jobs": {"a": {}}},
        new | {"outcome": "unfinished"},
    ]
    assert embedded(render(records=records), "text/csv")[-1].decode().splitlines()[1:] == [
        '2026-01-04 11:16,"aaaaaaaaaa, edited","2 cores, Linux",succeeded,1.0,10.0',
        '2026-01-04 11:16,unknown,"2 cores of Z80, 2 GPUs, Linux",unfinished,,',
    ]


def test_each_network_is_listed_under_the_device_that_trained_it(render, tmp_path):
    devices = {"a": {"trained_on": "NVIDIA H100"}, "old": {}, "b": {"trained_on": "NVIDIA H100"}}
    for name, columns in devices.items():
        curve = pd.DataFrame({"step": [1, 2], **columns})
        write_table(curve, tmp_path / f"{name}.parquet", "learning_curve")
    html = render(curves=[tmp_path / f"{name}.parquet" for name in devices])
    assert "Trained on NVIDIA H100:</b> a, b." in html
    assert "Device not recorded:</b> old." in html


def test_a_quick_report_shows_the_published_figure_beside_its_own(render, tmp_path):
    for run, accuracy in (("own", 0.25), ("published", 0.75)):
        (tmp_path / run).mkdir()
        (tmp_path / run / "puck_inference.csv").write_text(
            f"condition,accuracy\noriginal_videos,{accuracy}\n"
        )
    html = render(list(tmp_path.glob("own/*")), published=list(tmp_path.glob("published/*")))
    (row,) = csv.DictReader(embedded(html, "text/csv")[0].decode("utf-8-sig").splitlines())
    assert (row["This run"], row["Published run"]) == ("25.0", "75.0")
    assert html.index("barely trained") < html.index("What was asked")


def test_a_fitted_model_meets_the_networks_with_its_unfitted_figures():
    columns = [f"{photos}{end}" for photos in ("real", "real_test") for end in ("", "_low", "_high")]
    table1 = pd.DataFrame({"model": ["net", "derender"], "synthetic": 0.9} | dict.fromkeys(columns, 0.9))
    by_fitting = pd.DataFrame(
        [
            ("net", "real_test", 30, "unfitted", 0.9),
            ("derender", "real_test", 30, "fitted", 0.6),
            ("derender", "real_dev", 10, "fitted", 0.8),
        ],
        columns=["model", "dataset", "n", "reported", "unfitted"],
    )
    net, derender = without_fitting(table1, by_fitting).to_dict("records")
    assert net == table1.iloc[0].to_dict()
    assert [derender[name] for name in ("synthetic", "real_test", "real")] == pytest.approx([0.9, 0.6, 0.65])
    assert derender["real_test_low"] < 0.6 < derender["real_test_high"] < 0.8


def test_the_surest_mistakes_are_dev_photos_that_were_answered_wrongly():
    dev = pd.DataFrame({"id": ["a", "b", "refused", "right"], "fell": [True, False, True, True]})
    answers = pd.DataFrame(
        {"id": [*dev["id"], "test"], "p_fall": [0.3, 0.9, np.nan, 0.8, 0], "dataset": "real"}
    )
    assert surest_mistakes(answers, dev)["id"].tolist() == ["b", "a"]
