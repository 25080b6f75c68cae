"""The small DVC store inside the repository, from which anyone can redraw the published run."""

import filecmp
from pathlib import Path

import yaml

from intuphys.errors import InputError
from intuphys.storage import table_kind
from intuphys.workflow.programs import run
from intuphys.workflow.sharing import DVC_LOCK, DVC_YAML, record, require_repository

STORE = Path("store")
LIMIT_BYTES = 20_000_000
PUBLISHED = Path("results/standard")
EXTERNAL = Path("results/external")
# Frozen, so that `dvc repro` does not start the long run.
STAGE = {"cmd": "snakemake --cores all --configfile config/standard.yaml", "frozen": True}
# What the redraw reads, the de-renderer's checkpoint, and the records of the run.
PATTERNS = (
    *(f"scenes/{split}.parquet" for split in ("validation", "test", "tall")),
    *(
        f"{folder}/[!.]*.parquet"
        for folder in ("predictions", "posteriors", "galleries", "curves", "occlusion")
    ),
    "predictions/checks/[!.]*.parquet",
    "weights/derender.safetensors",
    "posteriors/derender_calibration.json",
    "runs/*.json",
)
OUTSIDE_KINDS = {
    *("photos", "photo_labels", "tower_truth", "tower_responses", "tower_trials", "tower_model_answers"),
    *("puck_scenes", "puck_answers", "puck_shares"),
}


def publish() -> int:
    """Replace the store's contents with the `standard` run's own small files. Return their size."""
    require_repository()
    files = sorted(path for pattern in PATTERNS for path in PUBLISHED.glob(pattern))
    if not files:
        raise InputError(f"There is nothing to publish in {PUBLISHED}: run `{STAGE['cmd']}` first.")
    size = check_publishable(files)
    record("published", STAGE, files, "store")
    run("dvc", "push", "--remote", "store", "published")
    # Earlier commits keep the files that they need.
    wanted = stored_objects()
    for path in STORE.glob("files/md5/*/*"):
        if path not in wanted:
            path.unlink()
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
