"""The small DVC store inside the repository, from which anyone can redraw the published run."""

import filecmp
import json
from pathlib import Path

import yaml

from intuphys.errors import InputError
from intuphys.storage import file_digest, table_kind
from intuphys.workflow.graph import Graph
from intuphys.workflow.programs import run
from intuphys.workflow.pulled import KEEPING_RULE, PUBLISHED_PRESET, RECIPES, is_made_here, record_of
from intuphys.workflow.sharing import DVC_LOCK, DVC_YAML, record, require_repository

STORE = Path("store")
LIMIT_BYTES = 45_000_000
PUBLISHED = Path("results", PUBLISHED_PRESET)
CONFIG = ("--configfile", f"config/{PUBLISHED_PRESET}.yaml")
EXTERNAL = Path("results/external")
# Frozen, so that `dvc repro` does not start the long run.
STAGE = {"cmd": f"snakemake --cores all {' '.join(CONFIG)}", "frozen": True}
# Stored beside what the redraw reads, so that these models can meet new towers without training.
CHECKPOINTS = ("weights/derender*.safetensors", "posteriors/derender*_calibration.json")
OUTSIDE_KINDS = {
    *("photos", "photo_labels", "tower_truth", "tower_responses", "tower_trials", "tower_model_answers"),
    *("tower_study_responses", "tower_people_posterior", "tower_votes"),
    *("puck_scenes", "puck_answers", "puck_shares"),
}


def published_files(graph: Graph) -> list[str]:
    """What the redraw starts from and the small checkpoints, with all other outputs of their jobs."""
    _, wanted = graph.redrawing()
    wanted += [path for path in graph.makers if any(map(Path(path).match, CHECKPOINTS))]
    return sorted({output for path in wanted for output in graph.makers[path].outputs})


def publish(vouch: bool = False) -> int:
    """Replace the store's contents with the `standard` run's own small files. Return their size.

    With `vouch`, the files are taken to be what today's code would make, whatever code made them.
    """
    require_repository()
    graph = Graph(*CONFIG)
    results = published_files(graph)
    if missing := [path for path in results if not Path(path).is_file()]:
        raise InputError(f"{missing[0]} is missing: run `{STAGE['cmd']}` first.")
    if not vouch and "Nothing to be done" not in run("snakemake", "--dry-run", *CONFIG, capture=True):
        raise InputError(
            f"The run is not up to date: run `{STAGE['cmd']}` first. If the code has changed in a way that "
            "alters no result, pass --vouch."
        )
    files = [*map(Path, results), *sorted(PUBLISHED.glob("runs/*.json"))]
    size = check_publishable(files)
    recipes = {path: {"sha256": file_digest(Path(path)), "recipe": graph.recipe(path)} for path in results}
    RECIPES.write_text(json.dumps(recipes, indent=1) + "\n", encoding="utf-8")
    if new := [path for path in results if is_made_here(path) or not record_of(path).is_file()]:
        for path in new:
            record_of(path).unlink(missing_ok=True)
        keeping = ["--touch", "--force", "--cores", "all", "--allowed-rules", KEEPING_RULE]
        run("snakemake", *new, *keeping, *CONFIG, capture=True)
    record("published", STAGE, [*files, *map(record_of, results)], "store")
    run("dvc", "push", "--remote", "store", "published")
    # Earlier commits keep the files that they need.
    wanted = stored_objects()
    for held in STORE.glob("files/md5/*/*"):
        if held not in wanted:
            held.unlink()
    run("git", "add", "--all", DVC_YAML, DVC_LOCK, STORE)
    return size


def stored_objects(root: Path = Path()) -> dict[Path, Path]:
    """Map each file that the store should hold to the result that it is a copy of."""
    lock = root / DVC_LOCK
    stages = yaml.safe_load(lock.read_bytes())["stages"] if lock.exists() else {}
    return {
        root / STORE / "files/md5" / out["md5"][:2] / out["md5"][2:]: Path(out["path"])
        for out in stages.get("published", {}).get("outs", [])
    }


def check_publishable(files: list[Path]) -> int:
    """Return the size of `files`, refusing outside data and more than the store may hold."""
    outside = [path for path in EXTERNAL.rglob("*") if path.is_file()]
    for path in files:
        if table_kind(path) in OUTSIDE_KINDS or any(
            filecmp.cmp(path, other, shallow=False) for other in outside
        ):
            raise InputError(f"{path} holds outside data, which must stay under {EXTERNAL}.")
    sizes = {path: path.stat().st_size for path in files}
    total = sum(sizes.values())
    if total > LIMIT_BYTES:
        largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:3]
        raise InputError(
            f"The store may hold {LIMIT_BYTES / 1e6:.0f} MB, and these files take {total / 1e6:.1f} MB. "
            f"The largest: {', '.join(f'{path} ({sizes[path] / 1e6:.1f} MB)' for path in largest)}."
        )
    return total
