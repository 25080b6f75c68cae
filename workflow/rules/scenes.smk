"""Synthetic towers."""

SCENES = f"{RESULTS}/scenes"


rule simulate_towers:
    """Simulate one split of towers with PyBullet."""
    output:
        out=f"{SCENES}/{{split,train|validation|test|tall}}.parquet",
    log:
        f"{LOGS}/simulate_towers/{{split}}.log",
    benchmark:
        f"{BENCHMARKS}/simulate_towers/{{split}}.tsv"
    threads: lambda wildcards: 1 + getattr(settings.scenes, wildcards.split) // 10_000
    resources:
        mem_mb=lambda wildcards, threads: 400 * (1 + threads),
    params:
        **job(
            "intuphys.towers.world.splits:write_split",
            count=lambda wildcards: getattr(settings.scenes, wildcards.split),
            seed=lambda wildcards: 0 if wildcards.split in ("test", "tall") else settings.seed,
        ),
    shell:
        JOB
