"""Rebuilds, inside a job, the parts of the study that the planner checked."""

from pathlib import Path

from qmlbench.core.errors import RunStopped
from qmlbench.core.hashing import file_digest
from qmlbench.study.plan import Plan
from qmlbench.study.schema import Study


def planned_study(plan: Plan) -> Study:
    return Study(plan.given, Path(plan.study_file))


def check_files(plan: Plan, study: Study) -> None:
    """Stop if a file read so far was edited since planning: its work would get the old hash."""
    for path in study.origin.files:
        if file_digest(path) != plan.files.get(str(path)):
            raise RunStopped(f"{path} changed while the study was running. Run it again.")
