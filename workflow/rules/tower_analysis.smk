# Score the tower models against the truth. Only predictions are read.

TOWER_PREDICTIONS = [f"{RESULTS}/predictions/{model}.parquet" for model in TOWER_MODELS]
TOWER_TRUTH = f"{EXTERNAL_RESULTS}/tower_truth.parquet"
TOWER_TRIALS = f"{EXTERNAL_RESULTS}/tower_trials.parquet"
SCENE_SETS = {name: path for name, path in TOWER_TEST_SETS.items() if name not in PHOTO_SETS}
BOOTSTRAP = {"resamples": settings.tower_analysis.resamples, "seed": settings.seed}


rule tabulate_tower_truth:
    """Gather what happened to every scored tower."""
    input:
        scenes=list(SCENE_SETS.values()),
        labels=list(PHOTO_LABELS.values()),
    output:
        out=TOWER_TRUTH,
    log:
        f"{LOGS}/tabulate_tower_truth.log",
    benchmark:
        f"{BENCHMARKS}/tabulate_tower_truth.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job(
            "intuphys.towers.scoring.outcomes:write_truth",
            scene_sets=list(SCENE_SETS),
            photo_sets=list(PHOTO_LABELS),
        ),
    shell:
        JOB


rule score_tower_models:
    """Score every model's falls and masks."""
    input:
        predictions=TOWER_PREDICTIONS,
        truth=TOWER_TRUTH,
        responses=TOWER_TRIALS,
    output:
        roster=f"{RESULTS}/tables/tower_models.csv",
        accuracy=f"{RESULTS}/tables/fall_accuracy.csv",
        by_height=f"{RESULTS}/tables/tower_accuracy_by_height.csv",
        by_margin=f"{RESULTS}/tables/tower_accuracy_by_margin.csv",
        by_fitting=f"{RESULTS}/tables/tower_accuracy_by_fitting.csv",
        reliability=f"{RESULTS}/tables/tower_reliability.csv",
        masks=f"{RESULTS}/tables/tower_mask_scores.csv",
    log:
        f"{LOGS}/score_tower_models.log",
    benchmark:
        f"{BENCHMARKS}/score_tower_models.tsv"
    threads: 1
    resources:
        mem_mb=2000,
    params:
        **job(
            "intuphys.towers.scoring.tables:write_scores",
            models=TOWER_MODELS,
            bootstrap=BOOTSTRAP,
        ),
    shell:
        JOB


rule tabulate_tower_paper:
    """Lay the scores out as the paper's Tables 1 to 3."""
    input:
        roster=f"{RESULTS}/tables/tower_models.csv",
        accuracy=f"{RESULTS}/tables/fall_accuracy.csv",
        by_height=f"{RESULTS}/tables/tower_accuracy_by_height.csv",
        masks=f"{RESULTS}/tables/tower_mask_scores.csv",
    output:
        first=f"{RESULTS}/tables/tower_table1.csv",
        second=f"{RESULTS}/tables/tower_table2.csv",
        third=f"{RESULTS}/tables/tower_table3.csv",
    log:
        f"{LOGS}/tabulate_tower_paper.log",
    benchmark:
        f"{BENCHMARKS}/tabulate_tower_paper.tsv"
    threads: 1
    resources:
        mem_mb=300,
    params:
        **job("intuphys.towers.scoring.paper_tables:write_paper_tables"),
    shell:
        JOB


rule tabulate_tower_claims:
    """Mark each of the paper's claims."""
    input:
        roster=f"{RESULTS}/tables/tower_models.csv",
        accuracy=f"{RESULTS}/tables/fall_accuracy.csv",
        masks=f"{RESULTS}/tables/tower_table2.csv",
        held_out=f"{RESULTS}/tables/tower_table3.csv",
        comparison=f"{RESULTS}/tables/tower_people_comparison.csv",
        subjects=f"{RESULTS}/tables/tower_subjects.csv",
    output:
        out=f"{RESULTS}/tables/tower_claims.csv",
    log:
        f"{LOGS}/tabulate_tower_claims.log",
    benchmark:
        f"{BENCHMARKS}/tabulate_tower_claims.tsv"
    threads: 1
    resources:
        mem_mb=300,
    params:
        **job("intuphys.towers.scoring.claims:write_tower_claims"),
    shell:
        JOB


REPORTED += [
    *rules.score_tower_models.output,
    *rules.tabulate_tower_paper.output,
    *rules.tabulate_tower_claims.output,
]


include: "tower_people.smk"
include: "tower_figures.smk"
