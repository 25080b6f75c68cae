# Synthetic towers.

SCENES = f"{RESULTS}/scenes"

# A tall tower takes about ten times as long.
TOWERS_PER_THREAD = {"train": 10_000, "validation": 10_000, "test": 10_000, "tall": 1_000}


rule simulate_towers:
    """Simulate one split of towers with PyBullet."""
    output:
        out=f"{SCENES}/{{split,train|validation|test|tall}}.parquet",
    log:
        f"{LOGS}/simulate_towers/{{split}}.log",
    benchmark:
        f"{BENCHMARKS}/simulate_towers/{{split}}.tsv"
    threads: lambda wildcards: 1 + getattr(settings.scenes, wildcards.split) // TOWERS_PER_THREAD[wildcards.split]
    resources:
        mem_mb=lambda wildcards, threads: 400 * (1 + threads),
    params:
        **job(
            "intuphys.towers.world.generation:write_split",
            count=lambda wildcards: getattr(settings.scenes, wildcards.split),
            seed=lambda wildcards: 0 if wildcards.split in ("test", "tall") else settings.seed,
        ),
    shell:
        JOB


rule check_labels:
    """Simulate test towers again, with PyBullet's default settings."""
    input:
        scenes=f"{SCENES}/test.parquet",
    output:
        out=f"{RESULTS}/predictions/checks/labels.parquet",
    log:
        f"{LOGS}/check_labels.log",
    benchmark:
        f"{BENCHMARKS}/check_labels.tsv"
    threads: 1
    resources:
        mem_mb=500,
    params:
        **job("intuphys.towers.world.label_check:write_second_opinions", most=settings.scenes.checked),
    shell:
        JOB


rule tabulate_label_agreement:
    """Compare the labels with statics and with the plain run."""
    input:
        checks=f"{RESULTS}/predictions/checks/labels.parquet",
    output:
        out=f"{RESULTS}/tables/label_agreement.csv",
    log:
        f"{LOGS}/tabulate_label_agreement.log",
    benchmark:
        f"{BENCHMARKS}/tabulate_label_agreement.tsv"
    threads: 1
    resources:
        mem_mb=300,
    params:
        **job("intuphys.towers.world.label_check:write_agreement"),
    shell:
        JOB


REPORTED += [rules.tabulate_label_agreement.output.out]
