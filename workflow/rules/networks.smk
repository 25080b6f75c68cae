# Train the networks of Lerer et al. (2016), and users' own.

from intuphys.gpus import device_name, training_cores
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
NETWORK = one_of("model", NETWORKS)
# A cluster grants these. On one machine, the default profile runs as many such jobs as there are GPUs, if any.
NETWORK_GPUS = int(device_name() != "cpu")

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


def architecture_code(network):
    name = network.architecture
    return name if ":" in name else f"intuphys.towers.nets.architectures.{name}"


def schedule_of(wildcards):
    schedule = NETWORKS[wildcards.model].model_dump(include=SCHEDULE_KEYS)
    return {**schedule, "learning_rate": float(wildcards.rate)}


def grid_of(suffix):
    return lambda wildcards: [
        f"{RESULTS}/grid/{wildcards.model}/{rate}.{suffix}"
        for rate in NETWORKS[wildcards.model].learning_rates
    ]


def training_threads(configured):
    return lambda wildcards: training_cores(
        configured, workflow.resource_settings.cores, on_cluster=workflow.non_local_exec
    )


def training_megabytes(wildcards, threads):
    model = NETWORKS[wildcards.model]
    return 1700 + 300 * threads + model.batch_size * model.image_size**2 // 700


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
    threads: training_threads(settings.networks.threads)
    resources:
        mem_mb=training_megabytes,
        gpu=NETWORK_GPUS,
    params:
        **job(
            "intuphys.towers.nets.grid:fit_network",
            also=lambda wildcards: [architecture_code(NETWORKS[wildcards.model])],
            design=lambda wildcards: NETWORKS[wildcards.model].model_dump(include=DESIGN_KEYS),
            schedule=schedule_of,
            heights=lambda wildcards: NETWORKS[wildcards.model].heights,
            validation_towers=lambda wildcards: NETWORKS[wildcards.model].validation_towers,
            seed=settings.seed,
            checkpoint=lambda wildcards: f"{RESULTS}/scratch/{wildcards.model}-{wildcards.rate}.ckpt",
        ),
    shell:
        JOB


rule compare_learning_rates:
    """Join the grid's learning curves, and mark the best on validation towers."""
    input:
        curves=grid_of("parquet"),
    output:
        curve=f"{RESULTS}/curves/{NETWORK}.parquet",
    log:
        f"{LOGS}/compare_learning_rates/{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/compare_learning_rates/{{model}}.tsv"
    threads: 1
    resources:
        mem_mb=300,
    params:
        **job("intuphys.towers.nets.rates:compare_rates"),
    shell:
        JOB


rule choose_learning_rate:
    """Keep the grid's best weights."""
    input:
        candidates=grid_of("safetensors"),
        curves=grid_of("parquet"),
    output:
        weights=f"{RESULTS}/weights/{NETWORK}.safetensors",
    log:
        f"{LOGS}/choose_learning_rate/{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/choose_learning_rate/{{model}}.tsv"
    threads: 1
    resources:
        mem_mb=lambda wildcards: 1500 if NETWORKS[wildcards.model].eight_bit else 300,
    params:
        **job(
            "intuphys.towers.nets.rates:choose_rate",
            eight_bit=lambda wildcards: NETWORKS[wildcards.model].eight_bit,
        ),
    shell:
        JOB
