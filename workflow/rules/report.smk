# The report.


rule draw_report:
    """Write every table and figure into one page."""
    input:
        files=list(REPORTED),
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
            config=settings.model_dump(mode="json"),
            also=["report/templates"],
        ),
    shell:
        JOB


REPORTED += rules.draw_report.output
