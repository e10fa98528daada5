"""A study's plan: its jobs, their content-hashed outputs, and what they should cost."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from qmlbench.core.hashing import file_digest
from qmlbench.study.layout import report_folder


@dataclass(frozen=True)
class Job:
    stage: str
    output: str
    title: str
    inputs: list[str] = field(default_factory=list)
    model: str = ""
    datasets: list[str] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)  # the folders that it keeps finished work in
    seconds: float = 10.0  # a rough guess at its CPU time
    memory_mb: int = 1000  # for each of its threads
    paid: bool = False


@dataclass(frozen=True)
class Plan:
    study_file: str
    given: dict[str, Any]  # the study as the user wrote it
    resolved: dict[str, Any]
    files: dict[str, str]  # input files, and their digests when planned
    code: dict[str, str]
    jobs: list[Job]
    datasets: dict[str, dict[str, Any]]  # key, output and the row of the datasets table
    models: dict[str, dict[str, Any]]  # the row of the models table
    forecasts: list[dict[str, Any]]  # circuits, shots and dollars for each model
    path: str = ""

    @property
    def report(self) -> Path:
        return report_folder(self.resolved["name"])

    @cached_property
    def by_output(self) -> dict[str, Job]:
        return {job.output: job for job in self.jobs}

    def outputs(self, stage: str) -> list[str]:
        return [job.output for job in self.jobs if job.stage == stage]

    def changed_files(self) -> list[str]:
        return [
            name
            for name, planned in self.files.items()
            if not Path(name).is_file() or file_digest(Path(name)) != planned
        ]

    @classmethod
    def load(cls, path: Path) -> "Plan":
        saved = json.loads(path.read_bytes())
        return cls(**saved | {"jobs": [Job(**job) for job in saved["jobs"]], "path": str(path)})
