stage = study.stage("datasets")


rule datasets:
    """Generate or read the datasets."""
    input:
        stage.target,


rule make_dataset:
    input:
        stage.inputs,
    output:
        "results/datasets/{job}.npz",
    log:
        "results/logs/datasets/{job}.log",
    priority: stage.priority
    localrule: True
    threads: stage.threads
    resources:
        mem_mb=stage.mem_mb,
        runtime=stage.runtime,
    params:
        title=stage.title,
    message:
        "datasets: {params.title}"
    shell:
        JOB
