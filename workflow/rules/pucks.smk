# Puck worlds (Ullman et al. 2014): the stimuli, the observers and people's answers.

PUCK_STIMULI = f"{EXTERNAL}/puck_stimuli.parquet"
PUCK_TRUTH = f"{EXTERNAL}/puck_truth.parquet"
PUCK_ANSWERS = f"{EXTERNAL}/puck_answers.parquet"
PUCK_SHARES = f"{EXTERNAL_RESULTS}/puck_shares.parquet"
PUCK_FITTED = [f"{RESULTS}/posteriors/puck_fitted_{models}.parquet" for models in ("paper", "bounded")]
# Users' studies of the paper's scenes. The others showed the scenes that have their name.
PUCK_STUDIES = {
    name: path for name, path in settings.pucks.responses.items() if name not in settings.pucks.stimuli
}


rule ingest_puck_stimuli:
    """Store the 60 scenes, and apart from them the laws behind each."""
    input:
        archive=f"{DOWNLOADS}/puck_stimuli.zip",
    output:
        stimuli=PUCK_STIMULI,
        truth=PUCK_TRUTH,
    log:
        f"{EXTERNAL}/logs/ingest_puck_stimuli.log",
    benchmark:
        f"{EXTERNAL}/benchmarks/ingest_puck_stimuli.tsv"
    threads: 1
    resources:
        mem_mb=400,
    params:
        **job("intuphys.sources.puck_stimuli:ingest"),
    shell:
        JOB


rule ingest_puck_answers:
    """Tidy the shares of people's answers to the 527 questions."""
    input:
        archive=f"{DOWNLOADS}/puck_responses.zip",
    output:
        out=PUCK_ANSWERS,
    log:
        f"{EXTERNAL}/logs/ingest_puck_answers.log",
    benchmark:
        f"{EXTERNAL}/benchmarks/ingest_puck_answers.tsv"
    threads: 1
    resources:
        mem_mb=300,
    params:
        **job("intuphys.sources.puck_answers:ingest"),
    shell:
        JOB


rule ingest_puck_studies:
    """Gather the paper's answers, in both codings, and those of users' studies."""
    input:
        answers=PUCK_ANSWERS,
        stimuli=PUCK_STIMULI,
        responses=list(PUCK_STUDIES.values()),
    output:
        out=PUCK_SHARES,
    log:
        f"{LOGS}/ingest_puck_studies.log",
    benchmark:
        f"{BENCHMARKS}/ingest_puck_studies.tsv"
    threads: 1
    resources:
        mem_mb=400,
    params:
        **job("intuphys.people.pucks.studies:collect", names=list(PUCK_STUDIES)),
    shell:
        JOB


rule observe_ideally:
    """Score every theory on each scene and each world."""
    input:
        stimuli=PUCK_STIMULI,
    output:
        out=f"{RESULTS}/posteriors/ideal.parquet",
    log:
        f"{LOGS}/observe_ideally.log",
    benchmark:
        f"{BENCHMARKS}/observe_ideally.tsv"
    threads: 4
    resources:
        mem_mb=600,
    params:
        **job(
            "intuphys.pucks.observers.ideal:write_marginals",
            noise=settings.pucks.noise,
            steps=settings.pucks.ideal_steps,
        ),
    shell:
        JOB


rule observe_by_statistics:
    """Compare each scene's summary statistics with those of imagined paths."""
    input:
        stimuli=PUCK_STIMULI,
    output:
        out=f"{RESULTS}/posteriors/sba.parquet",
        curves=f"{RESULTS}/posteriors/sba_densities.parquet",
    log:
        f"{LOGS}/observe_by_statistics.log",
    benchmark:
        f"{BENCHMARKS}/observe_by_statistics.tsv"
    threads: 4
    resources:
        mem_mb=600,
    params:
        **job(
            "intuphys.pucks.observers.approximation:write_marginals",
            **settings.pucks.sba.model_dump(),
            seed=settings.seed,
        ),
    shell:
        JOB


rule observe_with_pymc:
    """Sample the hierarchy's posterior for each scene and each world."""
    input:
        stimuli=PUCK_STIMULI,
    output:
        out=f"{RESULTS}/posteriors/pymc.parquet",
    log:
        f"{LOGS}/observe_with_pymc.log",
    benchmark:
        f"{BENCHMARKS}/observe_with_pymc.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        **job(
            "intuphys.pucks.observers.hierarchical:write_marginals",
            noise=settings.pucks.noise,
            **settings.pucks.gibbs.model_dump(),
            seed=settings.seed,
        ),
    shell:
        JOB


rule check_puck_sampler:
    """Compare PyMC with enumeration on drawn scenes that leave doubt."""
    output:
        out=f"{RESULTS}/posteriors/pymc_check.parquet",
    log:
        f"{LOGS}/check_puck_sampler.log",
    benchmark:
        f"{BENCHMARKS}/check_puck_sampler.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        **job(
            "intuphys.pucks.observers.hierarchical:write_check",
            starts=settings.pucks.starts,
            **settings.pucks.sampler_check.model_dump(),
            seed=settings.seed,
        ),
    shell:
        JOB


rule fit_paper_observers:
    """Fit the scales of IO, SBA and their combination to people, without and with response biases."""
    input:
        shares=PUCK_SHARES,
        ideal=f"{RESULTS}/posteriors/ideal.parquet",
        sba=f"{RESULTS}/posteriors/sba.parquet",
    output:
        out=PUCK_FITTED[0],
        scales=f"{RESULTS}/posteriors/puck_scales.parquet",
        weights=f"{RESULTS}/posteriors/puck_paper_weights.parquet",
    log:
        f"{LOGS}/fit_paper_observers.log",
    benchmark:
        f"{BENCHMARKS}/fit_paper_observers.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.people.pucks.fitted_observers:write_paper_fits"),
    shell:
        JOB


rule fit_bounded_observer:
    """Choose and weigh the bounded observer's cues, leaving out one world at a time."""
    input:
        shares=PUCK_SHARES,
        stimuli=PUCK_STIMULI,
    output:
        out=PUCK_FITTED[1],
        weights=f"{RESULTS}/posteriors/puck_cue_weights.parquet",
    log:
        f"{LOGS}/fit_bounded_observer.log",
    benchmark:
        f"{BENCHMARKS}/fit_bounded_observer.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job(
            "intuphys.people.pucks.fitted_observers:write_bounded_fits",
            parameters=settings.pucks.bounded_parameters,
        ),
    shell:
        JOB


rule fit_ordinal_regressions:
    """Regress people's answers on the true mass and friction."""
    input:
        shares=PUCK_SHARES,
        truth=PUCK_TRUTH,
    output:
        out=f"{RESULTS}/posteriors/puck_ordinal.parquet",
    log:
        f"{LOGS}/fit_ordinal_regressions.log",
    benchmark:
        f"{BENCHMARKS}/fit_ordinal_regressions.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job(
            "intuphys.people.pucks.ordinal:write_draws",
            draws=settings.pucks.ordinal_draws,
            seed=settings.seed,
        ),
    shell:
        JOB


rule score_puck_accuracy:
    """How often people and observers are right."""
    input:
        shares=PUCK_SHARES,
        truth=PUCK_TRUTH,
        observers=[f"{RESULTS}/posteriors/{model}.parquet" for model in ("ideal", "pymc", "sba")],
    output:
        out=f"{RESULTS}/tables/puck_accuracy.csv",
    log:
        f"{LOGS}/score_puck_accuracy.log",
    benchmark:
        f"{BENCHMARKS}/score_puck_accuracy.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job(
            "intuphys.people.pucks.scores:write_accuracy",
            resamples=settings.pucks.resamples,
            seed=settings.seed,
        ),
    shell:
        JOB


rule score_human_fit:
    """How well each observer predicts people."""
    input:
        shares=PUCK_SHARES,
        truth=PUCK_TRUTH,
        fitted=PUCK_FITTED,
    output:
        out=f"{RESULTS}/tables/human_fit.csv",
        by_study=f"{RESULTS}/tables/human_fit_by_study.csv",
        gains=f"{RESULTS}/tables/human_fit_gains.csv",
        by_scene=f"{RESULTS}/tables/human_fit_by_scene.csv",
    log:
        f"{LOGS}/score_human_fit.log",
    benchmark:
        f"{BENCHMARKS}/score_human_fit.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job(
            "intuphys.people.pucks.scores:write_fit",
            resamples=settings.pucks.resamples,
            seed=settings.seed,
        ),
    shell:
        JOB


rule tabulate_puck_answers:
    """Confusion matrices and expected ratings."""
    input:
        shares=PUCK_SHARES,
        truth=PUCK_TRUTH,
        fitted=PUCK_FITTED,
    output:
        confusions=f"{RESULTS}/tables/puck_confusions.csv",
        ratings=f"{EXTERNAL_RESULTS}/tables/puck_ratings.csv",
    log:
        f"{LOGS}/tabulate_puck_answers.log",
    benchmark:
        f"{BENCHMARKS}/tabulate_puck_answers.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.people.pucks.scores:write_answers"),
    shell:
        JOB


rule tabulate_puck_parameters:
    """Fitted regressions, scales and cue weights, and the check of the sampler."""
    input:
        draws=f"{RESULTS}/posteriors/puck_ordinal.parquet",
        scales=f"{RESULTS}/posteriors/puck_scales.parquet",
        weights=f"{RESULTS}/posteriors/puck_cue_weights.parquet",
        check=f"{RESULTS}/posteriors/pymc_check.parquet",
    output:
        ordinal_out=f"{RESULTS}/tables/puck_ordinal.csv",
        scales_out=f"{RESULTS}/tables/puck_scales.csv",
        weights_out=f"{RESULTS}/tables/puck_cue_weights.csv",
        check_out=f"{RESULTS}/tables/puck_sampler_check.csv",
    log:
        f"{LOGS}/tabulate_puck_parameters.log",
    benchmark:
        f"{BENCHMARKS}/tabulate_puck_parameters.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.people.pucks.scores:write_parameters"),
    shell:
        JOB


rule tabulate_puck_observer_weights:
    """The weights with which every observer predicts new scenes."""
    input:
        paper=f"{RESULTS}/posteriors/puck_paper_weights.parquet",
        bounded=f"{RESULTS}/posteriors/puck_cue_weights.parquet",
    output:
        out=f"{RESULTS}/tables/puck_observer_weights.csv",
    log:
        f"{LOGS}/tabulate_puck_observer_weights.log",
    benchmark:
        f"{BENCHMARKS}/tabulate_puck_observer_weights.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.people.pucks.fitted_observers:write_observer_weights"),
    shell:
        JOB


rule predict_own_pucks:
    """Every observer's answers about a user's own scenes."""
    input:
        saved=lambda wildcards: sorted(settings.pucks.stimuli[wildcards.study].rglob("scenes.parquet")),
        weights=f"{RESULTS}/tables/puck_observer_weights.csv",
    output:
        out=f"{RESULTS}/tables/puck_predictions_{{study}}.csv",
    log:
        f"{LOGS}/predict_own_pucks/{{study}}.log",
    benchmark:
        f"{BENCHMARKS}/predict_own_pucks/{{study}}.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        **job(
            "intuphys.pucks.observers.prediction:write_predictions",
            folder=lambda wildcards: settings.pucks.stimuli[wildcards.study],
            settings={
                **settings.pucks.model_dump(include={"noise", "ideal_steps"}),
                **settings.pucks.sba.model_dump(),
                "seed": settings.seed,
            },
        ),
    shell:
        JOB


rule score_own_pucks:
    """Those answers against a study of the same scenes."""
    input:
        responses=lambda wildcards: settings.pucks.responses[wildcards.study],
        predictions=f"{RESULTS}/tables/puck_predictions_{{study}}.csv",
    output:
        out=f"{RESULTS}/tables/puck_fit_{{study}}.csv",
        differences=f"{RESULTS}/tables/puck_differences_{{study}}.csv",
        figure=f"{RESULTS}/figures/puck_fit_{{study}}.png",
    log:
        f"{LOGS}/score_own_pucks/{{study}}.log",
    benchmark:
        f"{BENCHMARKS}/score_own_pucks/{{study}}.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job(
            "intuphys.people.pucks.scores:write_comparison",
            resamples=settings.pucks.resamples,
            seed=settings.seed,
        ),
    shell:
        JOB


rule tabulate_puck_claims:
    """Mark each of the paper's claims."""
    input:
        accuracy=f"{RESULTS}/tables/puck_accuracy.csv",
        confusions=f"{RESULTS}/tables/puck_confusions.csv",
        ordinal=f"{RESULTS}/tables/puck_ordinal.csv",
        scales=f"{RESULTS}/tables/puck_scales.csv",
        fit=f"{RESULTS}/tables/human_fit_by_study.csv",
    output:
        out=f"{RESULTS}/tables/puck_claims.csv",
    log:
        f"{LOGS}/tabulate_puck_claims.log",
    benchmark:
        f"{BENCHMARKS}/tabulate_puck_claims.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.people.pucks.claims:write_verdicts"),
    shell:
        JOB


rule draw_puck_domain:
    """The paper's Figure 1: a scene as it unfolds."""
    input:
        stimuli=PUCK_STIMULI,
    output:
        out=f"{EXTERNAL_RESULTS}/figures/puck_domain.png",
    log:
        f"{LOGS}/draw_puck_domain.log",
    benchmark:
        f"{BENCHMARKS}/draw_puck_domain.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.report.pucks:draw_domain"),
    shell:
        JOB


rule draw_puck_observers:
    """The paper's Figure 3: the observers at work on one question."""
    input:
        stimuli=PUCK_STIMULI,
        truth=PUCK_TRUTH,
        shares=PUCK_SHARES,
        ideal=f"{RESULTS}/posteriors/ideal.parquet",
        curves=f"{RESULTS}/posteriors/sba_densities.parquet",
        fitted=PUCK_FITTED,
    output:
        out=f"{EXTERNAL_RESULTS}/figures/puck_observers.png",
    log:
        f"{LOGS}/draw_puck_observers.log",
    benchmark:
        f"{BENCHMARKS}/draw_puck_observers.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.report.pucks:draw_observers"),
    shell:
        JOB


rule draw_puck_people:
    """The paper's Figure 4, for one study."""
    input:
        draws=f"{RESULTS}/posteriors/puck_ordinal.parquet",
        ratings=f"{EXTERNAL_RESULTS}/tables/puck_ratings.csv",
        confusions=f"{RESULTS}/tables/puck_confusions.csv",
    output:
        out=f"{RESULTS}/figures/puck_people_{{study}}.png",
    log:
        f"{LOGS}/draw_puck_people/{{study}}.log",
    benchmark:
        f"{BENCHMARKS}/draw_puck_people/{{study}}.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.report.pucks:draw_people"),
    shell:
        JOB


rule draw_puck_models:
    """The paper's Figure 5: observers beside people."""
    input:
        confusions=f"{RESULTS}/tables/puck_confusions.csv",
        fit=f"{RESULTS}/tables/human_fit_by_study.csv",
    output:
        out=f"{RESULTS}/figures/puck_models.png",
    log:
        f"{LOGS}/draw_puck_models.log",
    benchmark:
        f"{BENCHMARKS}/draw_puck_models.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.report.pucks:draw_models"),
    shell:
        JOB


rule draw_human_fit:
    """Each observer's correlation with people, between the two references."""
    input:
        fit=f"{RESULTS}/tables/human_fit.csv",
    output:
        out=f"{RESULTS}/figures/puck_human_fit.png",
    log:
        f"{LOGS}/draw_human_fit.log",
    benchmark:
        f"{BENCHMARKS}/draw_human_fit.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.report.pucks:draw_human_fit"),
    shell:
        JOB


REPORTED += [
    *rules.score_puck_accuracy.output,
    *rules.score_human_fit.output,
    *rules.tabulate_puck_answers.output,
    *rules.tabulate_puck_parameters.output,
    *rules.tabulate_puck_observer_weights.output,
    *expand(rules.predict_own_pucks.output, study=list(settings.pucks.stimuli)),
    *expand(
        rules.score_own_pucks.output, study=sorted(settings.pucks.responses.keys() - PUCK_STUDIES.keys())
    ),
    *rules.tabulate_puck_claims.output,
    *rules.draw_puck_domain.output,
    *rules.draw_puck_observers.output,
    *expand(rules.draw_puck_people.output, study=["ullman2014", "ullman2014_corrected", *PUCK_STUDIES]),
    *rules.draw_puck_models.output,
    *rules.draw_human_fit.output,
]
