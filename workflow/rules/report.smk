# The report, and its movies.

# A run that barely trains its networks shows the published figures beside its own.
PUBLISHED_TABLES = (
    sorted(map(str, Path("results/standard/tables").glob("[a-z]*.csv")))
    if settings.preset in ("quick", "test")
    else []
)


rule draw_tower_falls:
    """True falls above those that the de-renderer predicts."""
    input:
        sketches=f"{RESULTS}/posteriors/derender_sketches.parquet",
        test_scenes=TOWER_TEST_SETS["synthetic"],
        dev_photos=DEV_PHOTOS,
    output:
        movie=f"{RESULTS}/figures/tower_falls.mp4",
        still=f"{RESULTS}/figures/tower_falls.png",
    log:
        f"{LOGS}/draw_tower_falls.log",
    benchmark:
        f"{BENCHMARKS}/draw_tower_falls.tsv"
    threads: 1
    resources:
        mem_mb=800,
    params:
        **job("intuphys.report.movies:draw_falls"),
    shell:
        JOB


rule draw_puck_belief:
    """A puck scene, with the filter's belief as it plays."""
    input:
        stimuli=PUCK_STIMULI,
        truth=PUCK_TRUTH,
        trials=f"{RESULTS}/posteriors/filter_tracks.parquet",
    output:
        movie=f"{EXTERNAL_RESULTS}/figures/puck_belief.mp4",
        still=f"{EXTERNAL_RESULTS}/figures/puck_belief.png",
    log:
        f"{LOGS}/draw_puck_belief.log",
    benchmark:
        f"{BENCHMARKS}/draw_puck_belief.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job("intuphys.report.movies:draw_belief"),
    shell:
        JOB


REPORTED += [*rules.draw_tower_falls.output, *rules.draw_puck_belief.output]


rule draw_report:
    """Write every table and figure into one page."""
    input:
        files=list(REPORTED),
        published=PUBLISHED_TABLES,
        curves=rules.draw_tower_learning_curves.input.curves,
    output:
        out=f"{RESULTS}/report.html",
    log:
        f"{LOGS}/draw_report.log",
    benchmark:
        f"{BENCHMARKS}/draw_report.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        **job(
            "intuphys.report.page:write_report",
            runs=f"{RESULTS}/runs",
            config=settings.model_dump(mode="json"),
            also=["report/templates"],
        ),
    shell:
        JOB


REPORTED += rules.draw_report.output
