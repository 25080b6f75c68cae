# The filter observer, which infers the laws of a puck world from tracks or from pixels.


rule observe_puck_tracks:
    """Observe the stimuli as tracks: exact, noisy, short, with gaps and with other constants."""
    input:
        stimuli=PUCK_STIMULI,
        truth=PUCK_TRUTH,
    output:
        out=f"{RESULTS}/posteriors/filter_tracks.parquet",
    log:
        f"{LOGS}/observe_puck_tracks.log",
    benchmark:
        f"{BENCHMARKS}/observe_puck_tracks.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job(
            "intuphys.pucks.evaluation.trials:observe_stimuli",
            **settings.puck_inference.tracks.model_dump(),
            seed=settings.seed,
        ),
    shell:
        JOB


rule observe_puck_videos:
    """Track and observe the original videos, and degraded copies."""
    input:
        stimuli=PUCK_STIMULI,
        archive=f"{DOWNLOADS}/puck_videos.zip",
    output:
        out=f"{RESULTS}/posteriors/filter_videos.parquet",
        tracking=f"{RESULTS}/posteriors/filter_tracking.parquet",
    log:
        f"{LOGS}/observe_puck_videos.log",
    benchmark:
        f"{BENCHMARKS}/observe_puck_videos.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job(
            "intuphys.pucks.evaluation.videos:observe_videos", **settings.puck_inference.videos.model_dump()
        ),
    shell:
        JOB


rule observe_random_worlds:
    """Observe new worlds of the theory space."""
    output:
        out=f"{RESULTS}/posteriors/filter_random.parquet",
        truth=f"{RESULTS}/posteriors/filter_random_truth.parquet",
    log:
        f"{LOGS}/observe_random_worlds.log",
    benchmark:
        f"{BENCHMARKS}/observe_random_worlds.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job(
            "intuphys.pucks.evaluation.trials:observe_random_worlds",
            worlds=settings.puck_inference.random_worlds,
            seed=settings.seed,
        ),
    shell:
        JOB


rule score_puck_inference:
    """The filter observer's accuracy and the tracker's errors."""
    input:
        beliefs=[f"{RESULTS}/posteriors/filter_{source}.parquet" for source in ("tracks", "videos", "random")],
        truth=PUCK_TRUTH,
        answers=PUCK_ANSWERS,
        random_truth=f"{RESULTS}/posteriors/filter_random_truth.parquet",
        tracking=f"{RESULTS}/posteriors/filter_tracking.parquet",
    output:
        accuracy_out=f"{RESULTS}/tables/puck_inference.csv",
        tracking_out=f"{RESULTS}/tables/puck_tracking.csv",
    log:
        f"{LOGS}/score_puck_inference.log",
    benchmark:
        f"{BENCHMARKS}/score_puck_inference.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.pucks.evaluation.scoring:write_accuracy"),
    shell:
        JOB


rule draw_puck_inference:
    """Accuracy against noise and against seconds watched."""
    input:
        accuracy=f"{RESULTS}/tables/puck_inference.csv",
    output:
        out=f"{RESULTS}/figures/puck_inference_curves.png",
    log:
        f"{LOGS}/draw_puck_inference.log",
    benchmark:
        f"{BENCHMARKS}/draw_puck_inference.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.report.puck_inference.curves:draw"),
    shell:
        JOB


rule estimate_continuous_laws:
    """Estimate real-valued laws in worlds whose values are not the paper's."""
    output:
        out=f"{RESULTS}/posteriors/filter_continuous.parquet",
    log:
        f"{LOGS}/estimate_continuous_laws.log",
    benchmark:
        f"{BENCHMARKS}/estimate_continuous_laws.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job(
            "intuphys.pucks.evaluation.coverage:write_estimates",
            worlds=settings.puck_inference.continuous.worlds,
            draws=settings.puck_inference.continuous.draws,
            seed=settings.seed,
        ),
    shell:
        JOB


rule score_continuous_coverage:
    """How often the 90% intervals hold the truth. In `all` only with `continuous.reported`."""
    input:
        estimates=f"{RESULTS}/posteriors/filter_continuous.parquet",
    output:
        out=f"{RESULTS}/tables/puck_coverage.csv",
    log:
        f"{LOGS}/score_continuous_coverage.log",
    benchmark:
        f"{BENCHMARKS}/score_continuous_coverage.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.pucks.evaluation.scoring:write_coverage"),
    shell:
        JOB


REPORTED += [*rules.score_puck_inference.output, *rules.draw_puck_inference.output]
if settings.puck_inference.continuous.reported:
    REPORTED += rules.score_continuous_coverage.output
