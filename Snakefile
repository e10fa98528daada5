# Runs the default study, or the one given with --configfile.

import sys
from pathlib import Path

from qmlbench.study.workflow import Workflow

study = Workflow(workflow, default_study=Path(workflow.basedir, "config", "config.yaml"))
plan = study.plan
JOB = "{sys.executable:q} -P -m qmlbench.study.stages {plan.path:q} {output[0]:q} {threads} {log:q}"


wildcard_constraints:
    job="[^/]+",


rule all:
    input:
        study.page,
        plan.outputs("report"),


include: "workflow/rules/datasets.smk"
include: "workflow/rules/circuits.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/baselines.smk"
include: "workflow/rules/costs.smk"
include: "workflow/rules/report.smk"


onstart:
    study.start()


onsuccess:
    study.finish()
