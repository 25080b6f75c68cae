# The tower figures. Those that show the real photos go under results/external.

CURVE_MODELS = [name for name, model in TOWER_MODELS.items() if model.get("curve")]
GALLERY_MODELS = [
    name for name, model in TOWER_MODELS.items() if model.get("gallery") and model["group"] != "baseline"
]


rule draw_tower_examples:
    """Figures 1 and 2."""
    input:
        test_scenes=TOWER_TEST_SETS["synthetic"],
        dev_photos=DEV_PHOTOS,
        dev_labels=DEV_LABELS,
    output:
        synthetic=f"{RESULTS}/figures/tower_examples.png",
        real=f"{EXTERNAL_RESULTS}/figures/tower_photos.png",
        recording=f"{RESULTS}/figures/tower_recording.png",
    log:
        f"{LOGS}/draw_tower_examples.log",
    benchmark:
        f"{BENCHMARKS}/draw_tower_examples.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.report.towers.pictures:draw_examples"),
    shell:
        JOB


rule draw_tower_occlusion:
    """Figure 5."""
    input:
        maps=OCCLUSION_MAPS,
        test_scenes=TOWER_TEST_SETS["synthetic"],
        dev_photos=DEV_PHOTOS,
    output:
        synthetic=f"{RESULTS}/figures/tower_occlusion.png",
        real=f"{EXTERNAL_RESULTS}/figures/tower_photo_occlusion.png",
    log:
        f"{LOGS}/draw_tower_occlusion.log",
    benchmark:
        f"{BENCHMARKS}/draw_tower_occlusion.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.report.towers.pictures:draw_occlusion"),
    shell:
        JOB


rule draw_tower_masks:
    """Figure 7, or for a model with held-out heights Figure 8."""
    input:
        gallery=f"{RESULTS}/galleries/{{model}}.parquet",
        test_scenes=TOWER_TEST_SETS["synthetic"],
    output:
        out=f"{RESULTS}/figures/tower_masks_{{model}}.png",
    log:
        f"{LOGS}/draw_tower_masks/{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/draw_tower_masks/{{model}}.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job(
            "intuphys.report.towers.pictures:draw_synthetic",
            heights=lambda wildcards: TOWER_MODELS[wildcards.model]["heights"],
        ),
    shell:
        JOB


rule draw_tower_photo_masks:
    """Figure 7, for real photos."""
    input:
        gallery=f"{RESULTS}/galleries/{{model}}.parquet",
        dev_photos=DEV_PHOTOS,
        dev_labels=DEV_LABELS,
    output:
        out=f"{EXTERNAL_RESULTS}/figures/tower_photo_masks_{{model}}.png",
    log:
        f"{LOGS}/draw_tower_photo_masks/{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/draw_tower_photo_masks/{{model}}.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.report.towers.pictures:draw_real"),
    shell:
        JOB


rule draw_tower_mistakes:
    """The dev photos on which the featured models are most surely wrong."""
    input:
        predictions=TOWER_PREDICTIONS,
        roster=f"{RESULTS}/tables/tower_models.csv",
        dev_photos=DEV_PHOTOS,
        dev_labels=DEV_LABELS,
    output:
        out=f"{EXTERNAL_RESULTS}/figures/tower_mistakes.png",
    log:
        f"{LOGS}/draw_tower_mistakes.log",
    benchmark:
        f"{BENCHMARKS}/draw_tower_mistakes.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.report.towers.pictures:draw_mistakes"),
    shell:
        JOB


rule draw_tower_accuracy:
    """Table 1 as a chart."""
    input:
        table=f"{RESULTS}/tables/tower_table1.csv",
        by_fitting=f"{RESULTS}/tables/tower_accuracy_by_fitting.csv",
    output:
        out=f"{RESULTS}/figures/tower_accuracy.png",
    log:
        f"{LOGS}/draw_tower_accuracy.log",
    benchmark:
        f"{BENCHMARKS}/draw_tower_accuracy.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.report.towers.scores:draw_accuracy"),
    shell:
        JOB


rule draw_tower_reliability:
    """The reliability diagram."""
    input:
        roster=f"{RESULTS}/tables/tower_models.csv",
        bins=f"{RESULTS}/tables/tower_reliability.csv",
    output:
        out=f"{RESULTS}/figures/tower_reliability.png",
    log:
        f"{LOGS}/draw_tower_reliability.log",
    benchmark:
        f"{BENCHMARKS}/draw_tower_reliability.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.report.towers.scores:draw_reliability"),
    shell:
        JOB


rule draw_tower_margins:
    """Accuracy against distance from tipping."""
    input:
        roster=f"{RESULTS}/tables/tower_models.csv",
        by_margin=f"{RESULTS}/tables/tower_accuracy_by_margin.csv",
    output:
        out=f"{RESULTS}/figures/tower_margins.png",
    log:
        f"{LOGS}/draw_tower_margins.log",
    benchmark:
        f"{BENCHMARKS}/draw_tower_margins.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.report.towers.scores:draw_margins"),
    shell:
        JOB


rule draw_tower_learning_curves:
    """Loss and accuracy during training."""
    input:
        curves=[f"{RESULTS}/curves/{model}.parquet" for model in CURVE_MODELS],
    output:
        out=f"{RESULTS}/figures/tower_learning_curves.png",
    log:
        f"{LOGS}/draw_tower_learning_curves.log",
    benchmark:
        f"{BENCHMARKS}/draw_tower_learning_curves.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job(
            "intuphys.report.towers.scores:draw_learning_curves",
            labels=[TOWER_MODELS[model]["label"] for model in CURVE_MODELS],
        ),
    shell:
        JOB


REPORTED += [
    *rules.draw_tower_examples.output,
    *(rules.draw_tower_occlusion.output if OCCLUSION_MAPS else []),
    *expand(rules.draw_tower_masks.output, model=GALLERY_MODELS),
    *expand(
        rules.draw_tower_photo_masks.output,
        model=[name for name in GALLERY_MODELS if not TOWER_MODELS[name].get("base")],
    ),
    *rules.draw_tower_mistakes.output,
    *rules.draw_tower_accuracy.output,
    *rules.draw_tower_reliability.output,
    *rules.draw_tower_margins.output,
    *(rules.draw_tower_learning_curves.output if CURVE_MODELS else []),
]
