"""Build report.html: one page that needs no other file."""

import base64
import json
import math
import platform
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from io import BytesIO, StringIO
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from PIL import Image

from intuphys.charts import SVG_KEY
from intuphys.report.headlines import headline_figures
from intuphys.report.towers.scores import without_fitting
from intuphys.spreadsheets import write_sheet
from intuphys.storage import read_table, replacing
from intuphys.towers.nets.rates import CURVE_KIND
from intuphys.towers.scoring.paper import SIMULATIONS

SECTIONS = ("towers.html", "derender.html", "pucks.html", "puck_inference.html")
LIBRARIES = ("intuphys", "snakemake", "torch", "pytorch-lightning", "pybullet", "numba", "pymc")

# A heading, a column or (value, low, high), and a format.
Column = tuple[str, str | tuple[str, str, str], str | int]


def write_report(
    files: list[Path],
    published: list[Path],
    curves: list[Path],
    runs: Path,
    config: dict[str, Any],
    out: Path,
) -> None:
    """`published` holds the published run's tables, and the folder `runs` this run's records."""
    records = [json.loads(path.read_bytes()) for path in sorted(runs.glob("[0-9]*.json"))]
    page = render_page(SECTIONS, files, config, published, records, curves)
    with replacing(out) as partial:
        partial.write_text(page, encoding="utf-8")


def render_page(
    sections: Sequence[str],
    files: Sequence[Path],
    config: Mapping[str, Any],
    published: Sequence[Path] = (),
    records: Sequence[Mapping[str, Any]] = (),
    curves: Sequence[Path] = (),
) -> str:
    """Render section templates, which reach the CSV, PNG and MP4 `files` by their stems."""
    tables, figures, movies = (
        {path.stem: path for path in files if path.suffix == suffix} for suffix in (".csv", ".png", ".mp4")
    )
    environment = Environment(
        loader=PackageLoader("intuphys.report"), autoescape=True, undefined=StrictUndefined
    )
    environment.filters.update(
        cell=_cell,
        num=_number,
        pct=lambda share: f"{_cell(share, 'pct')}%",
        csv_uri=_csv_uri,
        folded=_folded,
        headings=_headings,
        without_fitting=without_fitting,
    )
    environment.tests["known"] = pd.notna
    environment.globals.update(
        table=cache(lambda name: pd.read_csv(tables[name], keep_default_na=False, na_values=[""])),
        has_table=tables.__contains__,
        has_figure=figures.__contains__,
        has_movie=movies.__contains__,
        figure_uri=lambda name: _figure_uri(figures[name]),
        movie_uri=lambda name: _uri("video/mp4", movies[name].read_bytes()),
        paper_simulations=SIMULATIONS,
        run={"preset": config.get("preset"), "real_photos": config.get("real_photos"), "config": config},
    )
    page = environment.get_template("page.html").render(
        sections=[environment.get_template(name).module for name in sections],
        headlines=headline_figures(files),
        published=headline_figures(published),
        starts=_starts(records),
        trained=_training_devices(curves),
        settings=yaml.safe_dump(dict(config), sort_keys=False, default_flow_style=None),
        versions={"Python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
    )
    return _numbered(page)


def _starts(records: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """One row for each start of Snakemake. The one that draws the page has no outcome or time yet."""
    rows = [
        {
            "started": record["started"][:16].replace("T", " "),
            "commit": (record["commit"] or "unknown")[:10] + (", edited" if record["uncommitted"] else ""),
            "machine": _machine(record["machine"]),
            "outcome": record["outcome"],
            "jobs": len(record["jobs"]) if "jobs" in record else math.nan,
            "minutes": record.get("seconds", math.nan) / 60,
        }
        for record in records
    ]
    return pd.DataFrame(rows)


def _training_devices(curves: Sequence[Path]) -> dict[str, list[str]]:
    """The models that each device trained. A network can be trained apart from every recorded start."""
    models = defaultdict(list)
    for path in curves:
        curve = read_table(path, CURVE_KIND)
        for device in curve.reindex(columns=["trained_on"])["trained_on"].drop_duplicates():
            models["" if pd.isna(device) else device].append(path.stem)
    return dict(models)


def _machine(machine: Mapping[str, Any]) -> str:
    """Records of 0.1.0 name no processor and no GPUs."""
    cores = f"{machine['cpus']} cores" + (f" of {machine['processor']}" if machine.get("processor") else "")
    gpus = [f"{machine['gpus'] or 'no'} GPU{'s' * (machine['gpus'] > 1)}"] if "gpus" in machine else []
    return ", ".join([cores, *gpus, machine["platform"].partition("-")[0]])


# The next three functions edit rendered HTML. Users' text is escaped by then, so it matches no tag.


def _headings(section: object) -> list[tuple[str, Markup]]:
    found = re.findall(r'<section id="([^"]+)">\s*<h2>(.*?)</h2>', str(section))
    return [(anchor, Markup(title)) for anchor, title in found]


def _folded(section: object) -> Markup:
    """Fold what follows each <h3>. One with the class `open` starts unfolded."""

    def fold(part: re.Match[str]) -> str:
        state = " open" if 'class="open"' in part[2] else ""
        return f'<details class="part"{state}><summary>{part[1]}</summary>{part[3]}</details>\n'

    return Markup(re.sub(r"(<h3([^>]*)>.*?</h3>)(.*?)(?=<h3|</section>)", fold, str(section), flags=re.S))


def _numbered(page: str) -> str:
    """Number figures and tables in order, and fill in the links to them."""
    counts: Counter[str] = Counter()
    serials = {}

    def number(mark: re.Match[str]) -> str:
        counts[mark[1]] += 1
        serials[mark[2]] = f"{mark[1]} {counts[mark[1]]}"
        return serials[mark[2]]

    def link(mark: re.Match[str]) -> str:
        name = mark[1]
        return f' (see <a href="#figure-{name}">{serials[name]}</a>)' if name in serials else ""

    page = re.sub(r'<serial kind="(\w+)" name="([^"]*)">', number, page)
    return re.sub(r'<see name="([^"]*)">', link, page)


def _number(value: float, decimals: int = 2) -> str:
    if pd.isna(value):
        return "\N{EN DASH}"
    text = f"{value:z,.{decimals}f}" if math.isfinite(value) else str(value).replace("inf", "\N{INFINITY}")
    return text.replace("-", "\N{MINUS SIGN}")


def _cell(value: Any, style: str | int) -> str:
    if pd.isna(value):
        return "\N{EN DASH}"
    if style == "text":
        return str(value)
    if style == "pct":
        return _number(100 * value, 1)
    return _number(value, 0 if style == "int" else int(style))


def _uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _csv_uri(rows: pd.DataFrame, columns: Sequence[Column], group: str | None = None) -> str:
    """A table as the page shows it, unrounded, and with each end of an interval in a column of its own."""
    header, values = (["Group"], [rows[group]]) if group else ([], [])
    for heading, column, style in columns:
        for name, end in zip([column] if isinstance(column, str) else column, ("", ", low", ", high")):  # noqa: B905
            header.append(heading + end)
            values.append((100 * rows[name].astype(float)).round(6) if style == "pct" else rows[name])
    sheet = StringIO()
    write_sheet(sheet, header, zip(*values, strict=True))
    # Without the byte order mark, Excel takes UTF-8 for a local encoding.
    return _uri("text/csv", sheet.getvalue().encode("utf-8-sig"))


def _figure_uri(figure: Path) -> str:
    """A chart as its SVG, and any other figure as WebP, which is several times smaller than PNG."""
    content = BytesIO()
    with Image.open(figure) as image:
        if SVG_KEY in image.info:
            return _uri("image/svg+xml", image.info[SVG_KEY].encode())
        image.convert("RGB").save(content, "WEBP", quality=92)
    return _uri("image/webp", content.getvalue())
