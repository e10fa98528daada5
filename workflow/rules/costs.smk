stage = study.stage("costs")


rule costs:
    """Price the runs and write the tables."""
    input:
        stage.target,
        study.tables,


rule account_costs:
    input:
        stage.inputs,
    output:
        stage.outputs,
        study.tables,
    log:
        "results/logs/costs.log",
    priority: stage.priority
    threads: stage.threads
    resources:
        mem_mb=stage.mem_mb,
        runtime=stage.runtime,
    message:
        "costs"
    shell:
        JOB
