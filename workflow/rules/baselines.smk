stage = study.stage("baselines")


rule baselines:
    """Tune, fit and score the classical models."""
    input:
        stage.target,


rule tune_baseline:
    input:
        stage.inputs,
    output:
        "results/baselines/{job}.zip",
    log:
        "results/logs/baselines/{job}.log",
    priority: stage.priority
    threads: stage.threads
    resources:
        mem_mb=stage.mem_mb,
        runtime=stage.runtime,
    params:
        title=stage.title,
    message:
        "baselines: {params.title}"
    shell:
        JOB


# Paid work is submitted from the head node.
use rule tune_baseline as tune_paid_baseline with:
    output:
        "results/baselines/paid/{job}.zip",


localrules:
    tune_paid_baseline,
