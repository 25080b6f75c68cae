# The de-renderer, its held-out variants and its two controls.

from intuphys.workflow.tower_models import derender_rows

DERENDER_ROWS = derender_rows(settings.derender)
TOWER_MODELS.update(DERENDER_ROWS)
DERENDERER = "|".join(name for name, row in DERENDER_ROWS.items() if row["curve"] and row["masks"])


def derender_schedule(wildcards):
    chosen, is_direct = settings.derender, wildcards.model == "derender_direct"
    return {
        "steps": DERENDER_ROWS[wildcards.model]["examples"] // chosen.batch_size,
        "batch_size": chosen.batch_size,
        "learning_rate": chosen.direct_learning_rate if is_direct else chosen.learning_rate,
        "optimizer": "muon",
        "weight_decay": 0.03,
        "max_gradient_norm": 5,
    }


rule train_derenderer:
    """Train the network that finds blocks, or its direct control. A killed job goes on from its checkpoint."""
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
    priority: 1
    threads: training_threads(settings.derender.threads)
    resources:
        mem_mb=lambda wildcards, threads: 1500 + 600 * threads,
        gpu=NETWORK_GPUS,
    params:
        **job(
            "intuphys.towers.derender.training:train_network",
            direct=lambda wildcards: wildcards.model == "derender_direct",
            heights=lambda wildcards: DERENDER_ROWS[wildcards.model]["heights"],
            schedule=derender_schedule,
            seed=settings.seed,
            checkpoint=lambda wildcards: f"{RESULTS}/scratch/{wildcards.model}.ckpt",
        ),
    shell:
        JOB


rule calibrate_derenderer:
    """Fit two numbers to the dev photos' outcomes, and set the bar for a fit."""
    input:
        weights=f"{RESULTS}/weights/{{model}}.safetensors",
        dev_photos=DEV_PHOTOS,
        dev_labels=DEV_LABELS,
    output:
        out=f"{RESULTS}/posteriors/{{model,{DERENDERER}}}_calibration.json",
    log:
        f"{LOGS}/calibrate_derenderer/{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/calibrate_derenderer/{{model}}.tsv"
    threads: 1
    resources:
        mem_mb=1500,
    params:
        **job("intuphys.towers.derender.calibration:calibrate"),
    shell:
        JOB


rule sketch_derenderings:
    """Keep the fits of a few pictures, for figures."""
    input:
        weights=f"{RESULTS}/weights/derender.safetensors",
        calibration=f"{RESULTS}/posteriors/derender_calibration.json",
        test_scenes=f"{SCENES}/test.parquet",
        dev_photos=DEV_PHOTOS,
    output:
        out=f"{RESULTS}/posteriors/derender_sketches.parquet",
    log:
        f"{LOGS}/sketch_derenderings.log",
    benchmark:
        f"{BENCHMARKS}/sketch_derenderings.tsv"
    threads: 1
    resources:
        mem_mb=1500,
    params:
        **job("intuphys.towers.photo_answers:sketch_showcase"),
    shell:
        JOB


rule draw_derenderings:
    """Draw fitted blocks over their pictures, and the falls simulated from them."""
    input:
        sketches=f"{RESULTS}/posteriors/derender_sketches.parquet",
        test_scenes=f"{SCENES}/test.parquet",
        dev_photos=DEV_PHOTOS,
    output:
        synthetic=f"{RESULTS}/figures/derender_synthetic.png",
        photos=f"{EXTERNAL_RESULTS}/figures/derender_photos.png",
    log:
        f"{LOGS}/draw_derenderings.log",
    benchmark:
        f"{BENCHMARKS}/draw_derenderings.tsv"
    threads: 1
    resources:
        mem_mb=800,
    params:
        **job("intuphys.report.towers.derender:draw_derenderings"),
    shell:
        JOB


REPORTED += rules.draw_derenderings.output


def weights_to_ship(wildcards):
    if settings.preset in ("quick", "test"):
        raise WorkflowError(
            f"The {settings.preset} preset's de-renderer is undertrained and is not shipped. "
            "Add --configfile config/standard.yaml."
        )
    return f"{RESULTS}/weights/derender.safetensors"


rule ship_derenderer:
    """Outside `all`: replace the weights inside the package with this run's."""
    input:
        weights=weights_to_ship,
        calibration=f"{RESULTS}/posteriors/derender_calibration.json",
    output:
        receipt=f"{RESULTS}/shipped.json",
    log:
        f"{LOGS}/ship_derenderer.log",
    benchmark:
        f"{BENCHMARKS}/ship_derenderer.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        **job("intuphys.towers.derender.calibration:ship", preset=settings.preset, seed=settings.seed),
    shell:
        JOB
