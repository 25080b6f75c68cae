"""The de-renderer, its held-out variants and its two controls."""

ALL_HEIGHTS = [2, 3, 4]
DERENDER_HEIGHTS = {"derender": ALL_HEIGHTS} | {
    "derender_" + "".join(map(str, heights)): heights for heights in settings.derender.held_out_heights
}
DERENDERER = "|".join(DERENDER_HEIGHTS)


def derender_architecture(wildcards):
    return "intuphys.towers.derender." + ("direct" if wildcards.model == "derender_direct" else "network")


rule train_derenderer:
    """Train the network that finds cubes, or its direct control. A killed job goes on from its checkpoint."""
    input:
        scenes=f"{SCENES}/train.parquet",
        validation_scenes=f"{SCENES}/validation.parquet",
    output:
        weights=f"{RESULTS}/weights/{{model,{DERENDERER}|derender_direct}}.safetensors",
        curve=f"{RESULTS}/curves/{{model,{DERENDERER}|derender_direct}}.parquet",
    log:
        f"{LOGS}/train_derenderer/{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/train_derenderer/{{model}}.tsv"
    threads: settings.derender.threads
    priority: 1
    resources:
        mem_mb=1500 + 600 * settings.derender.threads,
        gpu=NETWORK_GPUS,
    params:
        **job(
            "intuphys.towers.derender.training:train_network",
            also=lambda wildcards: [derender_architecture(wildcards)],
            architecture=derender_architecture,
            heights=lambda wildcards: DERENDER_HEIGHTS.get(wildcards.model, ALL_HEIGHTS),
            schedule=settings.derender.model_dump(include={"steps", "batch_size", "learning_rate"})
            | {"weight_decay": 0.03, "max_gradient_norm": 5},
            seed=settings.seed,
            checkpoint=lambda wildcards: f"{RESULTS}/scratch/{wildcards.model}.ckpt",
        ),
    shell:
        JOB
