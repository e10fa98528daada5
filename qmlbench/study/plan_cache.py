"""Keeps a plan for as long as the study, its input files and the code are unchanged.

Planning imports the models and reads the data. Finding a kept plan does neither.
"""

import json
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from qmlbench.core.files import write_atomically
from qmlbench.core.hashing import digest, file_digest
from qmlbench.study.layout import STATE
from qmlbench.study.plan import Plan

LIBRARIES = (
    *("qmlbench", "numpy", "scipy", "scikit-learn", "pandas", "numba"),
    *("qiskit", "qiskit-aer", "amazon-braket-sdk"),
)
_DATA_CODE = ("core", "circuits", "backends", "datasets")
_RUN_CODE = (*_DATA_CODE, "models", "tasks", "study", "analysis")
STAGE_CODE = {"data": _DATA_CODE, "runs": _RUN_CODE, "report": (*_RUN_CODE, "report")}
# The price table is in the code, and a new price must refit nothing.
_REPORT_ONLY = ("analysis/prices.py",)


def plan_for(given: dict[str, Any], study_file: Path, *, spawned: bool = False) -> Plan:
    """The plan of a study, or an `InputError` that says why it cannot run.

    A dataset function is called again to see whether its rows changed, but not by a `spawned`
    cluster job, which must agree with the run that queued it.
    """
    code = {stage: _code_digest(stage) for stage in STAGE_CODE}
    text = json.dumps(given, default=str)  # unlike in a digest, the order of models matters here
    path = STATE / "plans" / f"{digest(text, str(study_file.absolute()), code)[:24]}.json"
    with suppress(FileNotFoundError, ValueError):
        plan = Plan.load(path)
        opaque = any(dataset["checksum"] for dataset in plan.datasets.values())
        if not plan.changed_files() and (spawned or not opaque):
            return plan

    from qmlbench.study.planner import make_plan

    plan = make_plan(json.loads(text), study_file, code)
    with write_atomically(path) as file:
        file.write(json.dumps(asdict(plan)).encode())
    return Plan.load(path)


@cache
def versions() -> dict[str, str]:
    return {library: version(library) for library in LIBRARIES}


def _code_digest(stage: str) -> str:
    sources = {
        name: content
        for name, content in _sources().items()
        if name.split("/")[0] in STAGE_CODE[stage]
        and (stage == "report" or name not in _REPORT_ONLY)
    }
    return digest(sources, versions())


@cache
def _sources() -> dict[str, str]:
    package = Path(__file__).parents[1]
    return {
        path.relative_to(package).as_posix(): file_digest(path)
        for path in package.glob("*/**/*.*")
        if "__pycache__" not in path.parts and not path.name.startswith(".")
    }
