# Run every tower model, ours or a user's, on every set of towers.

from intuphys.towers.models import BUILT_IN, NETWORK as NETWORK_FACTORY
from intuphys.workflow.tower_models import own_rows

TOWER_MODELS.update(own_rows(settings.models))
TRAIN_SCENES = {"train_scenes": f"{SCENES}/train.parquet"}
OCCLUSION_MAPS = [f"{RESULTS}/occlusion/physnet.parquet"] if "physnet" in NETWORKS else []


def recipe(factory, settings={}, files={}, also=(), mem_mb=1500, gpu=0):
    """How a job makes a model: `factory` is called with `settings` and `files`, and also reaches `also`."""
    call = {"factory": factory, "settings": settings, "files": list(files)}
    return {
        "call": call,
        "files": list(files.values()),
        "code": [factory, *also],
        "mem_mb": mem_mb,
        "gpu": gpu,
    }


def network_recipe(name, network):
    own = {"architecture": network.architecture} if ":" in network.architecture else {}
    weights = {"weights": f"{RESULTS}/weights/{name}.safetensors"}
    return recipe(NETWORK_FACTORY, own, weights, [architecture_code(network)], 2000, NETWORK_GPUS)


def derender_recipe(name):
    trained = name.removesuffix("_point")
    files = {"weights": f"{RESULTS}/weights/{trained}.safetensors"}
    if name == "derender_direct":
        files |= {"dev_photos": DEV_PHOTOS, "dev_labels": DEV_LABELS}
        return recipe("intuphys.towers.derender.direct:DirectPredictor", {}, files)
    files["calibration"] = f"{RESULTS}/posteriors/{trained}_calibration.json"
    chosen = {"rollouts": settings.derender.rollouts, "uncertain": name == trained}
    return recipe(BUILT_IN["derender"], chosen, files)


FITTING = {"towers": settings.networks.baseline_towers}
RECIPES = {
    "random": recipe(BUILT_IN["random"], {"seed": settings.seed}, mem_mb=600),
    "mask_t0": recipe(BUILT_IN["mask_t0"], mem_mb=600),
    "centroid_rule": recipe(BUILT_IN["centroid_rule"], FITTING, TRAIN_SCENES, mem_mb=600),
    "class_constant": recipe(BUILT_IN["class_constant"], FITTING, TRAIN_SCENES, mem_mb=600),
    **{name: network_recipe(name, network) for name, network in NETWORKS.items()},
    **{name: derender_recipe(name) for name in DERENDER_ROWS},
    **{
        name: recipe(own.factory, own.settings, own.files, mem_mb=own.mem_mb, gpu=NETWORK_GPUS)
        for name, own in settings.models.items()
        if own.factory
    },
}
if (neighbours := settings.networks.feature_knn) is not None:
    RECIPES["feature_knn"] = recipe(
        "intuphys.towers.baselines.neighbours:neighbours",
        neighbours.model_dump(),
        {"imagenet": imagenet_weights(neighbours.trunk), **TRAIN_SCENES},
        mem_mb=1500 + neighbours.towers // 50,
        gpu=NETWORK_GPUS,
    )

MODEL = one_of("model", RECIPES)
SUBMITTED_MODEL = one_of("model", TOWER_MODELS.keys() - RECIPES.keys())
# The paper's sets share one file of predictions, and so do the outside sets. Each further set has its own.
FOLDER = "{folder,(outside/|further/[^/]+/)?}"


def sets_of(wildcards):
    if wildcards.folder == "outside/":
        return OUTSIDE_SETS
    if wildcards.folder:
        name = wildcards.folder.split("/")[1]
        return {name: FURTHER_SETS[name]}
    # Nothing is chosen on the de-renderers' validation towers, and their rollouts are slow.
    skipped = "validation" if wildcards.model in DERENDER_ROWS else None
    return {name: path for name, path in TOWER_TEST_SETS.items() if name != skipped}


def predictions_on(dataset):
    """By model, the files that hold predictions of falls for one of OUTSIDE_SETS or FURTHER_SETS."""
    folder, skipped = (
        ("outside", settings.skip_outside) if dataset in OUTSIDE_SETS else (f"further/{dataset}", [])
    )
    models = [name for name, row in TOWER_MODELS.items() if row["falls"] and name not in skipped]
    return {name: f"{RESULTS}/predictions/{folder}/{name}.parquet" for name in models}


def every_set():
    return {**TOWER_TEST_SETS, "real": ALL_PHOTOS, **OUTSIDE_SETS, **FURTHER_SETS}


def of_recipe(key):
    return lambda wildcards: RECIPES[wildcards.model][key]


def model_job(function, **values):
    return job(function, also=of_recipe("code"), recipe=of_recipe("call"), **values)


rule predict:
    """Run one model on some sets of towers."""
    input:
        model_files=of_recipe("files"),
        test_sets=lambda wildcards: list(sets_of(wildcards).values()),
    output:
        out=f"{RESULTS}/predictions/{FOLDER}{MODEL}.parquet",
    log:
        f"{LOGS}/predict/{FOLDER}{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/predict/{FOLDER}{{model}}.tsv"
    threads: 1
    resources:
        # A cluster's job also holds two Snakemake processes.
        mem_mb=lambda wildcards: RECIPES[wildcards.model]["mem_mb"] + 1500 * workflow.non_local_exec,
        gpu=of_recipe("gpu"),
    params:
        **model_job(
            "intuphys.towers.scoring.evaluation:write_predictions",
            datasets=lambda wildcards: list(sets_of(wildcards)),
        ),
    shell:
        JOB


rule take_predictions:
    """Read a model's predictions from a spreadsheet."""
    input:
        file=lambda wildcards: settings.models[wildcards.model].predictions,
        known_sets=lambda wildcards: list(every_set().values()),
        test_sets=lambda wildcards: list(sets_of(wildcards).values()),
    output:
        out=f"{RESULTS}/predictions/{FOLDER}{SUBMITTED_MODEL}.parquet",
    log:
        f"{LOGS}/take_predictions/{FOLDER}{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/take_predictions/{FOLDER}{{model}}.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job(
            "intuphys.towers.predictions.submission:take_predictions",
            known=lambda wildcards: list(every_set()),
            wanted=lambda wildcards: list(sets_of(wildcards)),
        ),
    shell:
        JOB


rule keep_masks:
    """Keep a model's whole masks for a few towers, for figures."""
    input:
        model_files=of_recipe("files"),
        test_scenes=f"{SCENES}/test.parquet",
        dev_photos=DEV_PHOTOS,
    output:
        out=f"{RESULTS}/galleries/{MODEL}.parquet",
    log:
        f"{LOGS}/keep_masks/{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/keep_masks/{{model}}.tsv"
    threads: 1
    resources:
        mem_mb=of_recipe("mem_mb"),
        gpu=of_recipe("gpu"),
    params:
        **model_job("intuphys.towers.scoring.evaluation:write_mask_gallery"),
    shell:
        JOB


rule occlude_images:
    """Slide a grey patch over a few images, and record how the prediction changes."""
    input:
        model_files=of_recipe("files"),
        test_scenes=f"{SCENES}/test.parquet",
        dev_photos=DEV_PHOTOS,
    output:
        out=f"{RESULTS}/occlusion/{MODEL}.parquet",
    log:
        f"{LOGS}/occlude_images/{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/occlude_images/{{model}}.tsv"
    threads: 1
    resources:
        mem_mb=of_recipe("mem_mb"),
        gpu=of_recipe("gpu"),
    params:
        **model_job(
            "intuphys.towers.scoring.occlusion:write_occlusion_maps", count=settings.networks.occlusion_maps
        ),
    shell:
        JOB
