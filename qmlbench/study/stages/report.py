"""The `report` stage: figures and the page, from the tables alone."""

from pathlib import Path

from filelock import FileLock

from qmlbench.report import write_report
from qmlbench.study.layout import STATE
from qmlbench.study.plan import Job, Plan


def run(plan: Plan, job: Job, threads: int) -> None:
    with FileLock(STATE / "report.lock"):
        write_report(plan.report, workers=threads)
        Path(job.output).touch()
