"""The `datasets` stage: generate or read a dataset, and store its rows."""

from pathlib import Path

from qmlbench.study.plan import Job, Plan
from qmlbench.study.stages.planned import check_files, planned_study


def run(plan: Plan, job: Job, threads: int) -> None:
    study, (name,) = planned_study(plan), job.datasets
    data = study.dataset(name).load(study.settings.seed, plan.datasets[name]["largest_train_size"])
    check_files(plan, study)
    data.save(Path(job.output))
