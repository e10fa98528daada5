stage = study.stage("circuits")


rule circuits:
    """Run and store the training kernels and features."""
    input:
        stage.target,


rule run_circuits:
    input:
        stage.inputs,
    output:
        "results/circuits/{job}.txt",
    log:
        "results/logs/circuits/{job}.log",
    priority: stage.priority
    threads: stage.threads
    resources:
        mem_mb=stage.mem_mb,
        runtime=stage.runtime,
    params:
        title=stage.title,
    message:
        "circuits: {params.title}"
    shell:
        JOB


# Paid work is submitted from the head node.
use rule run_circuits as run_paid_circuits with:
    output:
        "results/circuits/paid/{job}.txt",


localrules:
    run_paid_circuits,
