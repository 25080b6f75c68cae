# Outside data, and users' own photos and stimuli.

import os
from pathlib import Path

from intuphys.images import find_images

# `--directory` moves the jobs, but a relative mirror beside the Snakefile is still meant.
if mirror := os.environ.get("INTUPHYS_MIRROR"):
    if not Path(mirror).is_dir() and Path(workflow.basedir, mirror).is_dir():
        os.environ["INTUPHYS_MIRROR"] = str(Path(workflow.basedir, mirror))

DOWNLOADS = f"{EXTERNAL}/downloads"
DEV_PHOTOS = f"{EXTERNAL}/tower_dev_photos.parquet"
DEV_LABELS = f"{EXTERNAL}/tower_dev_labels.parquet"
ALL_PHOTOS = f"{EXTERNAL}/tower_photos.parquet"
ALL_LABELS = f"{EXTERNAL}/tower_labels.parquet"
PHOTO_FOLDERS = dict(settings.tower_analysis.photo_sets)

# Test sets of photos by name: the pixels, for models, and the labels, for scoring.
PHOTO_SETS = {
    "real": ALL_PHOTOS if settings.real_photos == "all" else DEV_PHOTOS,
    **{name: f"{EXTERNAL_RESULTS}/photos/{name}.parquet" for name in PHOTO_FOLDERS},
}
PHOTO_LABELS = {
    "real": ALL_LABELS if settings.real_photos == "all" else DEV_LABELS,
    **{name: f"{EXTERNAL_RESULTS}/labels/{name}.parquet" for name in PHOTO_FOLDERS},
}
OUTSIDE_SETS["doyle"] = f"{EXTERNAL}/doyle_pictures.parquet"

# The stimuli of a user's studies: scene tables, and folders of pictures that may have labels.
OWN_SCENES, OWN_PICTURES, OWN_LABELS = {}, {}, {}
for name, path in settings.tower_analysis.stimuli.items():
    if not path.is_dir():
        OWN_SCENES[name] = path
        continue
    PHOTO_FOLDERS[name] = path
    OWN_PICTURES[name] = f"{EXTERNAL_RESULTS}/photos/{name}.parquet"
    if (path / "labels.csv").is_file():
        OWN_LABELS[name] = f"{EXTERNAL_RESULTS}/labels/{name}.parquet"
OWN_STIMULI = OWN_SCENES | OWN_PICTURES
FURTHER_SETS.update(OWN_STIMULI)


def pictures_of_set(wildcards):
    folder = PHOTO_FOLDERS[wildcards.name]
    if not folder.is_dir():
        raise WorkflowError(f"tower_analysis.photo_sets.{wildcards.name}: {folder} is not a folder")
    return find_images([folder])


rule fetch_dataset:
    """Download one data set and check it against its pinned checksums."""
    output:
        out=f"{DOWNLOADS}/{{dataset,tower_photos|tower_records|doyle|puck_stimuli|puck_videos|puck_responses}}.zip",
    log:
        f"{EXTERNAL}/logs/fetch_{{dataset}}.log",
    benchmark:
        f"{EXTERNAL}/benchmarks/fetch_{{dataset}}.tsv"
    threads: 1
    resources:
        mem_mb=300,
    params:
        **job(
            "intuphys.sources.archive:fetch_archive",
            also=lambda wildcards: [f"sources/registry/{wildcards.dataset}.txt"],
        ),
    shell:
        JOB


rule ingest_tower_photos:
    """Store the real photos' pixels and labels apart."""
    input:
        pictures=f"{DOWNLOADS}/tower_photos.zip",
        records=f"{DOWNLOADS}/tower_records.zip",
    output:
        photos=ALL_PHOTOS,
        labels=ALL_LABELS,
        dev_photos=DEV_PHOTOS,
        dev_labels=DEV_LABELS,
    log:
        f"{EXTERNAL}/logs/ingest_tower_photos.log",
    benchmark:
        f"{EXTERNAL}/benchmarks/ingest_tower_photos.tsv"
    threads: 1
    resources:
        mem_mb=400,
    params:
        **job("intuphys.sources.tower_photos:ingest"),
    shell:
        JOB


rule ingest_tower_studies:
    """Tidy both studies' responses and the vision-language models' answers."""
    input:
        records=f"{DOWNLOADS}/tower_records.zip",
    output:
        responses=f"{EXTERNAL}/tower_responses.parquet",
        model_answers=f"{EXTERNAL}/tower_model_answers.parquet",
    log:
        f"{EXTERNAL}/logs/ingest_tower_studies.log",
    benchmark:
        f"{EXTERNAL}/benchmarks/ingest_tower_studies.tsv"
    threads: 1
    resources:
        mem_mb=300,
    params:
        **job("intuphys.sources.tower_studies:ingest"),
    shell:
        JOB


rule ingest_doyle:
    """Store the doyle study's pictures and responses."""
    input:
        archive=f"{DOWNLOADS}/doyle.zip",
    output:
        pictures=OUTSIDE_SETS["doyle"],
        responses=f"{EXTERNAL}/doyle_responses.parquet",
    log:
        f"{EXTERNAL}/logs/ingest_doyle.log",
    benchmark:
        f"{EXTERNAL}/benchmarks/ingest_doyle.tsv"
    threads: 1
    resources:
        mem_mb=300,
    params:
        **job("intuphys.sources.doyle:ingest"),
    shell:
        JOB


rule ingest_photo_folder:
    """Store the pixels of a user's photos."""
    input:
        pictures=pictures_of_set,
    output:
        out=f"{EXTERNAL_RESULTS}/photos/{{name}}.parquet",
    log:
        f"{LOGS}/ingest_photo_folder/{{name}}.log",
    benchmark:
        f"{BENCHMARKS}/ingest_photo_folder/{{name}}.tsv"
    threads: 1
    resources:
        mem_mb=2000,
    params:
        **job(
            "intuphys.towers.photos:ingest_photos",
            folder=lambda wildcards: PHOTO_FOLDERS[wildcards.name],
        ),
    shell:
        JOB


rule ingest_photo_labels:
    """Check and store the labels of a user's photos. Correcting one reruns no model."""
    input:
        labels=lambda wildcards: PHOTO_FOLDERS[wildcards.name] / "labels.csv",
        pictures=pictures_of_set,
    output:
        out=f"{EXTERNAL_RESULTS}/labels/{{name}}.parquet",
    log:
        f"{LOGS}/ingest_photo_labels/{{name}}.log",
    benchmark:
        f"{BENCHMARKS}/ingest_photo_labels/{{name}}.tsv"
    threads: 1
    resources:
        mem_mb=300,
    params:
        **job("intuphys.towers.photos:ingest_labels"),
    shell:
        JOB
