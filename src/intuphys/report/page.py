"""Build report.html: one page that needs no other file."""

import base64
import math
import platform
import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from PIL import Image

from intuphys.storage import replacing

SECTIONS = ("towers.html", "derender.html", "pucks.html", "puck_inference.html")
LIBRARIES = ("intuphys", "snakemake", "torch", "pytorch-lightning", "pybullet", "numba", "pymc")


def write_report(files: list[Path], config: dict[str, Any], out: Path) -> None:
    with replacing(out) as partial:
        partial.write_text(render_page(SECTIONS, files, config), encoding="utf-8")


def render_page(sections: Sequence[str], files: Sequence[Path], config: Mapping[str, Any]) -> str:
    """Render section templates, which reach the CSV and PNG `files` by their stems."""
    tables = {path.stem: path for path in files if path.suffix == ".csv"}
    figures = {path.stem: path for path in files if path.suffix == ".png"}
    environment = Environment(
        loader=PackageLoader("intuphys.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(cell=_cell, num=_number, pct=lambda share: f"{_cell(share, 'pct')}%")
    environment.filters["headings"] = _headings
    environment.tests["known"] = pd.notna
    environment.globals.update(
        table=cache(lambda name: pd.read_csv(tables[name], keep_default_na=False, na_values=[""])),
        has_table=tables.__contains__,
        has_figure=figures.__contains__,
        figure_uri=lambda name: _embedded(figures[name]),
        run={"preset": config.get("preset"), "real_photos": config.get("real_photos"), "config": config},
    )
    return environment.get_template("page.html").render(
        sections=[environment.get_template(name).module for name in sections],
        settings=yaml.safe_dump(dict(config), sort_keys=False, default_flow_style=None),
        versions={"Python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
    )


def _headings(section: object) -> list[tuple[str, Markup]]:
    found = re.findall(r'<section id="([^"]+)">\s*<h2>(.*?)</h2>', str(section))
    return [(anchor, Markup(title)) for anchor, title in found]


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


def _embedded(figure: Path) -> str:
    """A figure as a data URI. WebP makes the page several times smaller than PNG would."""
    content = BytesIO()
    with Image.open(figure) as image:
        image.convert("RGB").save(content, "WEBP", quality=92)
    return f"data:image/webp;base64,{base64.b64encode(content.getvalue()).decode()}"
