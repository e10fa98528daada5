"""The entry point of each stage: `run(plan, job, threads)`, which writes `job.output`."""

from importlib import import_module
from types import ModuleType


def stage_module(stage: str) -> ModuleType:
    module = "runs" if stage in ("circuits", "fit", "baselines") else stage
    return import_module(f"{__name__}.{module}")
