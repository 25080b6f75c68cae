"""Which files from `dvc pull` stand for today's settings and code.

The store lacks most of what its files were made from, such as the networks' weights, so Snakemake cannot
judge them. Each is published with its recipe, and with a record that gives it to the rule `keep_pulled`,
which has no inputs. While the recipe holds, that rule stands in for the real one. Once it does not, the
real rule finds another's record, and runs.
"""

import json
from base64 import urlsafe_b64encode
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from intuphys.storage import file_digest
from intuphys.workflow.graph import Graph

PUBLISHED_PRESET = "standard"
KEEPING_RULE = "keep_pulled"
RECIPES = Path("store/recipes.json")
METADATA = Path(".snakemake/metadata")


def graph_of(snakefile: str, config: Mapping[str, Any]) -> Graph:
    """The graph that a Snakefile, which is being loaded with `config`, would have with nothing pulled."""
    with TemporaryDirectory() as folder:
        file = Path(folder, "config.json")
        file.write_text(json.dumps(config), encoding="utf-8")
        return Graph("--snakefile", snakefile, "--configfile", file)


def record_of(path: str) -> Path:
    """Where Snakemake notes which job made a file."""
    return METADATA / urlsafe_b64encode(path.encode()).decode()


def is_made_here(path: str) -> bool:
    record = record_of(path)
    return record.is_file() and json.loads(record.read_bytes()).get("rule") != KEEPING_RULE


def pulled_recipes() -> dict[str, dict[str, str]]:
    """The recipe of each published file that is here, unchanged, and was not made here."""
    published = json.loads(RECIPES.read_bytes()) if RECIPES.is_file() else {}
    return {
        path: entry["recipe"]
        for path, entry in published.items()
        if Path(path).is_file() and not is_made_here(path) and file_digest(Path(path)) == entry["sha256"]
    }


def still_valid(graph: Graph) -> list[str]:
    """The pulled files whose jobs need not run."""
    pulled = pulled_recipes()
    jobs = (job for job in graph.jobs if all(pulled.get(path) == graph.recipe(path) for path in job.outputs))
    return [path for job in jobs for path in job.outputs]
