stage = study.stage("report")


rule report:
    """Draw the figures and write the page."""
    input:
        stage.target,
        study.page,


rule write_report:
    input:
        stage.inputs,
    output:
        stage.outputs,
        study.page,
    log:
        "results/logs/report.log",
    priority: stage.priority
    threads: stage.threads
    resources:
        mem_mb=stage.mem_mb,
        runtime=stage.runtime,
    message:
        "report"
    shell:
        JOB
