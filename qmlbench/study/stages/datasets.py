"""The `datasets` stage: generate or read a dataset, and store its rows."""

import logging
from pathlib import Path

from qmlbench.study.plan import Job, Plan
from qmlbench.study.stages.planned import check_files, planned_study


def run(plan: Plan, job: Job, threads: int) -> None:
    study, (name,) = planned_study(plan), job.datasets
    data = study.dataset(name).load(study.settings.seed, plan.datasets[name]["largest_train_size"])
    check_files(plan, study)
    if (planned := plan.datasets[name]["checksum"]) and data.checksum() != planned:
        logging.getLogger(__name__).warning(
            "The function of dataset %s gave other rows than when the study was planned, so every "
            "run may start afresh. If it draws random numbers, seed them from a parameter `seed`.",
            name,
        )
    data.save(Path(job.output))
