"""Everything that the Snakefile asks of the package, so that the rules hold no logic."""

import os
import shutil
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from qmlbench.core.errors import RunStopped, UserError
from qmlbench.core.names import print_any_text
from qmlbench.study.layout import MAIN_TABLES, STATE, failure_note
from qmlbench.study.plan import Job
from qmlbench.study.plan_cache import plan_for
from qmlbench.study.reading import overlay, read_study_file
from qmlbench.study.stages.forking import start_host

STUDY_VARIABLE = "QMLBENCH_STUDY"  # how `qmlbench run` names the study, also to cluster jobs
STAGE_RULES = {
    "datasets": {"make_dataset"},
    "circuits": {"run_circuits", "run_paid_circuits"},
    "fit": {"fit_model", "fit_paid_model"},
    "baselines": {"tune_baseline", "tune_paid_baseline"},
    "costs": {"account_costs"},
    "report": {"write_report"},
}
CLUSTER_THREADS = 8
CLUSTER_MINUTES = 30  # a queued job gets a thread for each such span of work


class Workflow:
    """A planned study in a working folder, as Snakemake sees it."""

    def __init__(self, snakemake: Any, default_study: Path) -> None:
        self._snakemake = snakemake
        with _refusals():
            named = [os.environ[STUDY_VARIABLE]] if STUDY_VARIABLE in os.environ else []
            files = [*map(Path, [*named, *snakemake.overwrite_configfiles])] or [default_study]
            given: dict[str, Any] = {}
            for layer in [*map(read_study_file, files), dict(snakemake.config_settings.config)]:
                given = overlay(given, layer)
            self.plan = plan_for(given, files[0], spawned=not snakemake.is_main_process)
        self.report = self.plan.report
        self.tables = [str(self.report / "tables" / f"{name}.parquet") for name in MAIN_TABLES]
        self.page = str(self.report / "index.html")
        self._lock = FileLock(STATE / "folder.lock")  # unlike Snakemake's, it dies with us
        if snakemake.is_main_process:
            with suppress(Timeout):  # a dry run may look on; `start` stops a real one
                self._lock.acquire(blocking=False)
                self._discard_unusable_outputs()

    def stage(self, name: str) -> "Stage":
        return Stage(self, name)

    def threads(self, job: Job) -> int:
        """One for most jobs; more for a job that would otherwise finish long after the rest."""
        if job.paid or job.stage in ("datasets", "costs"):
            return 1
        if not self._snakemake.local_exec:
            return min(CLUSTER_THREADS, ceil(job.seconds / (60 * CLUSTER_MINUTES)))
        cores = self._snakemake._cores or 1
        if job.stage == "report":
            return cores
        return max(1, min(cores, int(2 * cores * job.seconds / self._model_seconds)))

    def start(self) -> None:
        """Called before the first job of a real run."""
        starting = self._about_to_run()
        with _refusals():
            if not self._lock.is_locked:
                raise RunStopped("another run is using this folder. Wait for it, or stop it.")
            if any(job.paid for job, _ in starting):
                from qmlbench.study.spending import accounts

                for account in accounts(self.plan):
                    if refusal := account.refusal():
                        raise RunStopped(refusal)
        for job, forced in starting:
            for folder in job.pieces if forced else ():
                shutil.rmtree(folder, ignore_errors=True)
        if self._snakemake.local_exec and sum(bool(job.model) for job, _ in starting) > 1:
            with suppress(OSError):  # without a socket, each job imports for itself
                start_host(self.plan.path)

    def finish(self) -> None:
        """Print the verdicts, and exit with status 3 if a model failed."""
        print_any_text()
        (stamp,) = self.plan.outputs("costs")
        if Path(stamp).exists():
            print(f"\n{Path(stamp).read_text('utf-8')}", end="")
            made = self.page if Path(self.page).exists() else self.report / "tables"
            print(f"Report: {Path(made).absolute()}", flush=True)
        notes = [note for job in self.plan.jobs if (note := failure_note(job.output)).exists()]
        for note in notes:
            print(f"Error: {note.read_text('utf-8')}", file=sys.stderr)
        if notes:
            print("Tracebacks are in results/logs. Run again to retry those runs.", file=sys.stderr)
            sys.exit(3)

    @cached_property
    def _model_seconds(self) -> float:
        return sum(job.seconds for job in self.plan.jobs if job.model)

    def pass_on_forcing(self, stage: str) -> None:
        """A stage's target has no output of its own, so forcing it forces the stage's jobs."""
        dag = self._snakemake.dag
        if dag is not None and self._snakemake.get_rule(stage) in dag.forcerules:
            dag.forcerules.update(map(self._snakemake.get_rule, STAGE_RULES[stage]))

    def _about_to_run(self) -> list[tuple[Job, bool]]:
        """This run's jobs, and whether the user forced each."""
        dag, planned = self._snakemake.dag, self.plan.by_output
        return [
            (planned[str(job.output[0])], job.rule in dag.forcerules)
            for job in dag.needrun_jobs()
            if job.output
        ]

    def _discard_unusable_outputs(self) -> None:
        """Remove outputs that were cut short or hold failed runs, so that their jobs run again."""
        archives = [
            Path(job.output) for job in self.plan.jobs if job.output[-4:] in (".zip", ".npz")
        ]
        unusable = [
            path
            for path in archives
            if path.exists() and (failure_note(path).exists() or not zipfile.is_zipfile(path))
        ]
        tables = (self.report / "tables").glob("*.parquet")
        if unusable or not all(_ends_with(table, b"PAR1") for table in tables):
            # Snakemake remakes a missing file only for a job that needs it, so these go first.
            unusable[:0] = map(Path, [*self.plan.outputs("report"), *self.plan.outputs("costs")])
        if Path(self.page).exists() and not _ends_with(Path(self.page), b"</html>"):
            unusable.append(Path(self.page))
        for path in unusable:
            path.unlink(missing_ok=True)
            failure_note(path).unlink(missing_ok=True)


class Stage:
    """A stage's outputs, and each job's input and resources as functions of its wildcards."""

    def __init__(self, workflow: Workflow, name: str) -> None:
        self._workflow, self._name = workflow, name
        self.outputs = workflow.plan.outputs(name)
        self._by_stem = {Path(file).stem: workflow.plan.by_output[file] for file in self.outputs}

    def target(self, wildcards: Any) -> list[str]:
        """The input of the stage's target. Only now does Snakemake say what is forced."""
        self._workflow.pass_on_forcing(self._name)
        return self.outputs

    def inputs(self, wildcards: Any) -> list[str]:
        return self._job(wildcards).inputs

    def title(self, wildcards: Any) -> str:
        return self._job(wildcards).title

    def threads(self, wildcards: Any) -> int:
        return self._workflow.threads(self._job(wildcards))

    def priority(self, wildcards: Any) -> int:
        """Longest first, and before them the jobs that others wait for."""
        job = self._job(wildcards)
        return min(int(job.seconds), 10**6) + 10**6 * (job.stage in ("datasets", "circuits"))

    def mem_mb(self, wildcards: Any, threads: int, attempt: int) -> int:
        return self._job(wildcards).memory_mb * threads * attempt

    def runtime(self, wildcards: Any, threads: int, attempt: int) -> int:
        """Minutes, with room for a poor guess. A retry gets more, and resumes from its pieces."""
        return (10 + ceil(4 * self._job(wildcards).seconds / 60 / threads)) * attempt

    def _job(self, wildcards: Any) -> Job:
        return self._by_stem[wildcards.get("job") or next(iter(self._by_stem))]


def _ends_with(path: Path, ending: bytes) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 16))
        return file.read().rstrip().endswith(ending)


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
