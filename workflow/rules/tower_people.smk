# Tower models against people.

OWN_STUDIES = settings.tower_analysis.responses
OBSERVER_FITS = [
    f"{RESULTS}/posteriors/observers/{name}.parquet"
    for name in dict.fromkeys(settings.tower_analysis.observers)
]
PUBLISHED_RESPONSES = [f"{EXTERNAL}/tower_responses.parquet", f"{EXTERNAL}/doyle_responses.parquet"]
PUBLISHED_STIMULI = {"real": PHOTO_SETS["real"], "doyle": OUTSIDE_SETS["doyle"]}
# Where a user's study may have found its towers. A tower that is in two sets counts for the later.
OFFERED_STIMULI = {**TOWER_TEST_SETS, **OWN_STIMULI} if OWN_STUDIES else {}
SHOWN_STIMULI = {**PUBLISHED_STIMULI, **OFFERED_STIMULI}
OWN_PREDICTIONS = [path for name in OWN_STIMULI for path in predictions_on(name).values()]
OWN_TRUTH = f"{EXTERNAL_RESULTS}/stimulus_truth.parquet"
KNOWN_OUTCOMES = [TOWER_TRUTH, OWN_TRUTH] if OWN_SCENES or OWN_LABELS else [TOWER_TRUTH]


def percepts_of(datasets):
    return [f"{RESULTS}/percepts/{name}.parquet" for name in datasets]


use rule tabulate_tower_truth as tabulate_stimulus_truth with:
    input:
        scenes=list(OWN_SCENES.values()),
        labels=list(OWN_LABELS.values()),
    output:
        out=OWN_TRUTH,
    log:
        f"{LOGS}/tabulate_stimulus_truth.log",
    benchmark:
        f"{BENCHMARKS}/tabulate_stimulus_truth.tsv"
    params:
        **job(
            "intuphys.towers.scoring.outcomes:write_truth",
            scene_sets=list(OWN_SCENES),
            photo_sets=list(OWN_LABELS),
        ),


rule tabulate_tower_trials:
    """Find the towers of every study's responses, and join what those towers did."""
    input:
        published=PUBLISHED_RESPONSES,
        truth=KNOWN_OUTCOMES,
        files=[study.trials for study in OWN_STUDIES.values()],
        stimuli=list(OFFERED_STIMULI.values()),
    output:
        responses=f"{EXTERNAL_RESULTS}/tower_responses.parquet",
        trials=TOWER_TRIALS,
    log:
        f"{LOGS}/tabulate_tower_trials.log",
    benchmark:
        f"{BENCHMARKS}/tabulate_tower_trials.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        **job(
            "intuphys.people.towers.studies:write_trials",
            studies=[
                {"name": name, **study.model_dump(exclude={"trials"})} for name, study in OWN_STUDIES.items()
            ],
            datasets=list(OFFERED_STIMULI),
        ),
    shell:
        JOB


rule fit_tower_people:
    """Sample the hierarchical model of people's accuracy. Nothing about a single tower is kept."""
    input:
        trials=TOWER_TRIALS,
    output:
        effects=f"{RESULTS}/posteriors/tower_subject_effects.parquet",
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
            "intuphys.people.towers.hierarchy:write_fit",
            draws=settings.tower_analysis.draws,
            seed=settings.seed,
        ),
    shell:
        JOB


rule score_tower_people:
    """Set every model's accuracy beside that of each study."""
    input:
        predictions=TOWER_PREDICTIONS + OWN_PREDICTIONS,
        truth=KNOWN_OUTCOMES,
        responses=TOWER_TRIALS,
        model_answers=f"{EXTERNAL}/tower_model_answers.parquet",
        roster=f"{RESULTS}/tables/tower_models.csv",
        effects=str(rules.fit_tower_people.output.effects),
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
            "intuphys.people.towers.accuracy:write_comparisons",
            bootstrap=BOOTSTRAP,
        ),
    shell:
        JOB


rule perceive_towers:
    """Find the blocks of each stimulus, with the shipped de-renderer if it is a picture."""
    input:
        stimuli=lambda wildcards: {**SHOWN_STIMULI, **OWN_STIMULI}[wildcards.dataset],
    output:
        out=f"{RESULTS}/percepts/{{dataset}}.parquet",
    log:
        f"{LOGS}/perceive_towers/{{dataset}}.log",
    benchmark:
        f"{BENCHMARKS}/perceive_towers/{{dataset}}.tsv"
    threads: 1
    resources:
        mem_mb=1500,
    params:
        **job(
            "intuphys.people.towers.percepts:write_percepts",
            also=["towers/derender/shipped.safetensors"],
        ),
    shell:
        JOB


rule fit_tower_observer:
    """Fit a model of people to each two of the published studies, and to all three."""
    input:
        published=PUBLISHED_RESPONSES,
        percepts=percepts_of(PUBLISHED_STIMULI),
    output:
        out=f"{RESULTS}/posteriors/observers/{{observer}}.parquet",
    log:
        f"{LOGS}/fit_tower_observer/{{observer}}.log",
    benchmark:
        f"{BENCHMARKS}/fit_tower_observer/{{observer}}.tsv"
    threads: 1
    resources:
        mem_mb=1500,
    params:
        **job(
            "intuphys.people.towers.human_fit:write_observer",
            datasets=list(PUBLISHED_STIMULI),
            draws=settings.tower_analysis.observer_draws,
            seed=settings.seed,
        ),
    shell:
        JOB


rule score_tower_human_fit:
    """Correlate every model and observer with each study's votes."""
    input:
        responses=str(rules.tabulate_tower_trials.output.responses),
        predictions=[*TOWER_PREDICTIONS, *predictions_on("doyle").values(), *OWN_PREDICTIONS],
        model_answers=f"{EXTERNAL}/tower_model_answers.parquet",
        roster=f"{RESULTS}/tables/tower_models.csv",
        fits=OBSERVER_FITS,
        percepts=percepts_of(SHOWN_STIMULI),
    output:
        human_fit=f"{RESULTS}/tables/tower_human_fit.csv",
        differences=f"{RESULTS}/tables/tower_human_fit_differences.csv",
        parameters=f"{RESULTS}/tables/tower_observers.csv",
        votes=f"{EXTERNAL_RESULTS}/tower_votes.parquet",
    log:
        f"{LOGS}/score_tower_human_fit.log",
    benchmark:
        f"{BENCHMARKS}/score_tower_human_fit.tsv"
    threads: 1
    resources:
        mem_mb=2000,
    params:
        **job(
            "intuphys.people.towers.human_fit:write_human_fit",
            datasets=list(SHOWN_STIMULI),
            bootstrap=BOOTSTRAP,
        ),
    shell:
        JOB


rule tabulate_stimulus_predictions:
    """List what every model and observer predicts for a user's own stimuli."""
    input:
        predictions=OWN_PREDICTIONS,
        fits=OBSERVER_FITS,
        percepts=percepts_of(OWN_STIMULI),
    output:
        out=f"{RESULTS}/tables/tower_stimulus_predictions.csv",
    log:
        f"{LOGS}/tabulate_stimulus_predictions.log",
    benchmark:
        f"{BENCHMARKS}/tabulate_stimulus_predictions.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        **job(
            "intuphys.people.towers.human_fit:write_stimulus_predictions",
            datasets=list(OWN_STIMULI),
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


rule draw_tower_human_fit:
    """Chart each model's correlation with each study."""
    input:
        table=str(rules.score_tower_human_fit.output.human_fit),
    output:
        out=f"{RESULTS}/figures/tower_human_fit.png",
    log:
        f"{LOGS}/draw_tower_human_fit.log",
    benchmark:
        f"{BENCHMARKS}/draw_tower_human_fit.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.report.towers.people:draw_human_fit"),
    shell:
        JOB


rule draw_tower_votes:
    """Plot the votes on each tower against predictions. It shows outside data."""
    input:
        roster=f"{RESULTS}/tables/tower_models.csv",
        table=str(rules.score_tower_human_fit.output.human_fit),
        votes=str(rules.score_tower_human_fit.output.votes),
    output:
        out=f"{EXTERNAL_RESULTS}/figures/tower_votes.png",
    log:
        f"{LOGS}/draw_tower_votes.log",
    benchmark:
        f"{BENCHMARKS}/draw_tower_votes.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.report.towers.people:draw_votes"),
    shell:
        JOB


rule draw_tower_disagreements:
    """Show the dev photos on which models and people differ most."""
    input:
        table=str(rules.score_tower_human_fit.output.human_fit),
        votes=str(rules.score_tower_human_fit.output.votes),
        dev_photos=DEV_PHOTOS,
    output:
        out=f"{EXTERNAL_RESULTS}/figures/tower_disagreements.png",
    log:
        f"{LOGS}/draw_tower_disagreements.log",
    benchmark:
        f"{BENCHMARKS}/draw_tower_disagreements.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.report.towers.people:draw_disagreements"),
    shell:
        JOB


REPORTED += [
    *rules.score_tower_people.output,
    *rules.score_tower_human_fit.output,
    *rules.draw_tower_people.output,
    *rules.draw_tower_human_fit.output,
    *rules.draw_tower_votes.output,
    *rules.draw_tower_disagreements.output,
    *(rules.tabulate_stimulus_predictions.output if OWN_STIMULI else []),
]
