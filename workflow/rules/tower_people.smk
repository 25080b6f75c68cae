# Tower models against people.


rule tabulate_tower_trials:
    """Join the published responses and users' own to the truth."""
    input:
        published=f"{EXTERNAL}/tower_responses.parquet",
        truth=TOWER_TRUTH,
        files=list(settings.tower_analysis.responses.values()),
    output:
        out=TOWER_TRIALS,
    log:
        f"{LOGS}/tabulate_tower_trials.log",
    benchmark:
        f"{BENCHMARKS}/tabulate_tower_trials.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job(
            "intuphys.people.tower_trials:write_trials",
            studies=list(settings.tower_analysis.responses),
        ),
    shell:
        JOB


rule fit_tower_people:
    """Sample the hierarchical model of people's accuracy."""
    input:
        trials=TOWER_TRIALS,
    output:
        out=f"{RESULTS}/posteriors/tower_people.parquet",
        population=f"{RESULTS}/posteriors/tower_population.parquet",
    log:
        f"{LOGS}/fit_tower_people.log",
    benchmark:
        f"{BENCHMARKS}/fit_tower_people.tsv"
    threads: 1
    resources:
        mem_mb=1500,
    params:
        **job(
            "intuphys.people.tower_hierarchy:write_fit",
            draws=settings.tower_analysis.draws,
            seed=settings.seed,
        ),
    shell:
        JOB


rule score_tower_people:
    """Compare every model with each study."""
    input:
        predictions=TOWER_PREDICTIONS,
        truth=TOWER_TRUTH,
        responses=TOWER_TRIALS,
        model_answers=f"{EXTERNAL}/tower_model_answers.parquet",
        roster=f"{RESULTS}/tables/tower_models.csv",
        posterior=str(rules.fit_tower_people.output.out),
        population=str(rules.fit_tower_people.output.population),
    output:
        comparison=f"{RESULTS}/tables/tower_people_comparison.csv",
        subjects=f"{RESULTS}/tables/tower_subjects.csv",
        roc=f"{RESULTS}/tables/tower_roc.csv",
        by_height=f"{RESULTS}/tables/tower_people_by_height.csv",
        fit=f"{RESULTS}/tables/tower_people_fit.csv",
    log:
        f"{LOGS}/score_tower_people.log",
    benchmark:
        f"{BENCHMARKS}/score_tower_people.tsv"
    threads: 1
    resources:
        mem_mb=2000,
    params:
        **job(
            "intuphys.people.tower_comparison:write_comparisons",
            bootstrap=BOOTSTRAP,
        ),
    shell:
        JOB


rule draw_tower_people:
    """Figure 6."""
    input:
        roster=f"{RESULTS}/tables/tower_models.csv",
        roc=f"{RESULTS}/tables/tower_roc.csv",
        by_height=f"{RESULTS}/tables/tower_people_by_height.csv",
        subjects=f"{RESULTS}/tables/tower_subjects.csv",
    output:
        out=f"{RESULTS}/figures/tower_people.png",
    log:
        f"{LOGS}/draw_tower_people.log",
    benchmark:
        f"{BENCHMARKS}/draw_tower_people.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.report.towers.people:draw_people"),
    shell:
        JOB


REPORTED += [*rules.score_tower_people.output, *rules.draw_tower_people.output]
