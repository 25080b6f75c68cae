# The networks and baselines of Lerer et al. (2016).

import re
import shutil

from intuphys.workflow.tower_models import table_rows

# What every tower model is run on, by data set name.
TOWER_TEST_SETS = {
    "validation": f"{SCENES}/validation.parquet",
    "synthetic": f"{SCENES}/test.parquet",
    "tall": f"{SCENES}/tall.parquet",
    **PHOTO_SETS,
}
TOWER_MODELS.update(table_rows(settings.networks))

NETWORKS = settings.networks.models
NETWORK = "{model," + "|".join(map(re.escape, NETWORKS or ["none"])) + "}"
OCCLUSION_MAPS = [f"{RESULTS}/occlusion/physnet.parquet"] if "physnet" in NETWORKS else []
# Asking for a GPU where there is none would only make the jobs wait for each other.
NETWORK_GPUS = int(shutil.which("nvidia-smi") is not None)

DESIGN_KEYS = {"architecture", "trunk", "image_size", "mask_weight", "joint_weight", "skips"}
SCHEDULE_KEYS = {
    "steps",
    "batch_size",
    "optimizer",
    "weight_decay",
    "warmup_fraction",
    "max_gradient_norm",
    "curve_points",
}


def imagenet_weights(trunk):
    return f"{EXTERNAL}/trunks/{trunk}.safetensors"


def pretraining_of(wildcards):
    model = NETWORKS[wildcards.model]
    return {"imagenet": imagenet_weights(model.trunk)} if model.trunk and model.pretrained else {}


def architecture_of(wildcards):
    return [f"intuphys.towers.nets.architectures.{NETWORKS[wildcards.model].architecture}"]


def schedule_of(wildcards):
    schedule = NETWORKS[wildcards.model].model_dump(include=SCHEDULE_KEYS)
    return {**schedule, "learning_rate": float(wildcards.rate)}


def grid_of(suffix):
    return lambda wildcards: [
        f"{RESULTS}/grid/{wildcards.model}/{rate}.{suffix}"
        for rate in NETWORKS[wildcards.model].learning_rates
    ]


def training_megabytes(wildcards):
    model = NETWORKS[wildcards.model]
    return 2000 + model.batch_size * model.image_size**2 // 700


rule fetch_trunk:
    """Download a trunk's ImageNet weights and check them."""
    output:
        out=imagenet_weights("{trunk,(timm|torchvision)/[^/]+}"),
    log:
        f"{EXTERNAL}/logs/fetch_trunk/{{trunk}}.log",
    benchmark:
        f"{EXTERNAL}/benchmarks/fetch_trunk/{{trunk}}.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        **job(
            "intuphys.towers.nets.imagenet:fetch_trunk",
            pin=lambda wildcards: settings.networks.pins.get(wildcards.trunk),
        ),
    shell:
        JOB


rule train_network:
    """Train one model at one learning rate. A killed job goes on from its checkpoint."""
    input:
        unpack(pretraining_of),
        train_scenes=f"{SCENES}/train.parquet",
        validation_scenes=f"{SCENES}/validation.parquet",
    output:
        weights=f"{RESULTS}/grid/{NETWORK}/{{rate,[0-9.e+-]+}}.safetensors",
        curve=f"{RESULTS}/grid/{NETWORK}/{{rate,[0-9.e+-]+}}.parquet",
    log:
        f"{LOGS}/train_network/{{model}}/{{rate}}.log",
    benchmark:
        f"{BENCHMARKS}/train_network/{{model}}/{{rate}}.tsv"
    priority: 1
    threads: settings.networks.threads
    resources:
        mem_mb=training_megabytes,
        gpu=NETWORK_GPUS,
    params:
        **job(
            "intuphys.towers.nets.grid:fit_network",
            also=architecture_of,
            design=lambda wildcards: NETWORKS[wildcards.model].model_dump(include=DESIGN_KEYS),
            schedule=schedule_of,
            heights=lambda wildcards: NETWORKS[wildcards.model].heights,
            validation_towers=lambda wildcards: NETWORKS[wildcards.model].validation_towers,
            seed=settings.seed,
            checkpoint=lambda wildcards: f"{RESULTS}/scratch/{wildcards.model}-{wildcards.rate}.ckpt",
        ),
    shell:
        JOB


rule choose_learning_rate:
    """Keep the grid's best weights, judged on validation towers."""
    input:
        candidates=grid_of("safetensors"),
        curves=grid_of("parquet"),
    output:
        weights=f"{RESULTS}/weights/{NETWORK}.safetensors",
        curve=f"{RESULTS}/curves/{NETWORK}.parquet",
    log:
        f"{LOGS}/choose_learning_rate/{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/choose_learning_rate/{{model}}.tsv"
    threads: 1
    resources:
        mem_mb=300,
    params:
        **job("intuphys.towers.nets.grid:choose_rate"),
    shell:
        JOB


rule predict_with_network:
    """Run one trained model on every test set."""
    input:
        weights=f"{RESULTS}/weights/{{model}}.safetensors",
        test_sets=list(TOWER_TEST_SETS.values()),
        dev_photos=DEV_PHOTOS,
    output:
        out=f"{RESULTS}/predictions/{NETWORK}.parquet",
        gallery=f"{RESULTS}/galleries/{NETWORK}.parquet",
    log:
        f"{LOGS}/predict_with_network/{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/predict_with_network/{{model}}.tsv"
    threads: 1
    resources:
        mem_mb=2000,
        gpu=NETWORK_GPUS,
    params:
        **job("intuphys.towers.nets.evaluation:predict", also=architecture_of, datasets=list(TOWER_TEST_SETS)),
    shell:
        JOB


rule occlude_images:
    """Slide a grey patch over a few images, and record how the prediction changes."""
    input:
        weights=f"{RESULTS}/weights/{{model}}.safetensors",
        test_scenes=f"{SCENES}/test.parquet",
        dev_photos=DEV_PHOTOS,
    output:
        out=f"{RESULTS}/occlusion/{NETWORK}.parquet",
    log:
        f"{LOGS}/occlude_images/{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/occlude_images/{{model}}.tsv"
    threads: 1
    resources:
        mem_mb=1500,
        gpu=NETWORK_GPUS,
    params:
        **job(
            "intuphys.towers.scoring.occlusion:write_occlusion_maps",
            also=architecture_of,
            count=settings.networks.occlusion_maps,
        ),
    shell:
        JOB


def baseline(module, **values):
    return job(f"intuphys.towers.baselines.{module}:predict", datasets=list(TOWER_TEST_SETS), **values)


rule predict_by_chance:
    """Guess at random."""
    input:
        test_sets=list(TOWER_TEST_SETS.values()),
    output:
        out=f"{RESULTS}/predictions/random.parquet",
    log:
        f"{LOGS}/predict_by_chance.log",
    benchmark:
        f"{BENCHMARKS}/predict_by_chance.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **baseline("chance", seed=settings.seed),
    shell:
        JOB


rule predict_by_centroids:
    """Threshold the sideways offset of colour centroids."""
    input:
        train_scenes=f"{SCENES}/train.parquet",
        test_sets=list(TOWER_TEST_SETS.values()),
    output:
        out=f"{RESULTS}/predictions/centroid_rule.parquet",
    log:
        f"{LOGS}/predict_by_centroids.log",
    benchmark:
        f"{BENCHMARKS}/predict_by_centroids.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **baseline("centroid_rule", towers=settings.networks.baseline_towers),
    shell:
        JOB


rule predict_initial_mask:
    """Give the true first mask as the last."""
    input:
        test_sets=list(TOWER_TEST_SETS.values()),
    output:
        out=f"{RESULTS}/predictions/mask_t0.parquet",
    log:
        f"{LOGS}/predict_initial_mask.log",
    benchmark:
        f"{BENCHMARKS}/predict_initial_mask.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **baseline("initial_mask"),
    shell:
        JOB


rule predict_class_shares:
    """Give every pixel the classes' shares of the training masks."""
    input:
        train_scenes=f"{SCENES}/train.parquet",
        test_sets=list(TOWER_TEST_SETS.values()),
    output:
        out=f"{RESULTS}/predictions/class_constant.parquet",
    log:
        f"{LOGS}/predict_class_shares.log",
    benchmark:
        f"{BENCHMARKS}/predict_class_shares.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **baseline("class_constant", towers=settings.networks.baseline_towers),
    shell:
        JOB


if (neighbours := settings.networks.feature_knn) is not None:

    rule predict_by_neighbours:
        """Vote among the ten training towers with the nearest pretrained features."""
        input:
            imagenet=imagenet_weights(neighbours.trunk),
            train_scenes=f"{SCENES}/train.parquet",
            test_sets=list(TOWER_TEST_SETS.values()),
        output:
            out=f"{RESULTS}/predictions/feature_knn.parquet",
        log:
            f"{LOGS}/predict_by_neighbours.log",
        benchmark:
            f"{BENCHMARKS}/predict_by_neighbours.tsv"
        threads: 1
        resources:
            mem_mb=1500 + neighbours.towers // 50,
            gpu=NETWORK_GPUS,
        params:
            **baseline("neighbours", **neighbours.model_dump()),
        shell:
            JOB
