stage = study.stage("fit")


rule fit:
    """Tune, fit and score the quantum models."""
    input:
        stage.target,


rule fit_model:
    input:
        stage.inputs,
    output:
        "results/fit/{job}.zip",
    log:
        "results/logs/fit/{job}.log",
    priority: stage.priority
    threads: stage.threads
    resources:
        mem_mb=stage.mem_mb,
        runtime=stage.runtime,
    params:
        title=stage.title,
    message:
        "fit: {params.title}"
    shell:
        JOB


# Paid work is submitted from the head node.
use rule fit_model as fit_paid_model with:
    output:
        "results/fit/paid/{job}.zip",


localrules:
    fit_paid_model,
