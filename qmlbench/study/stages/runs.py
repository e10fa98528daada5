"""The `circuits`, `fit` and `baselines` stages: one model's runs on some datasets."""

import logging
import multiprocessing
import sys
import time
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import TypeVar

from qmlbench.core.errors import RunStopped
from qmlbench.core.files import write_atomically
from qmlbench.core.parallel import spread
from qmlbench.datasets import Data
from qmlbench.study.contender import Contender, Subject
from qmlbench.study.layout import failure_note
from qmlbench.study.pieces import Piece
from qmlbench.study.plan import Job, Plan
from qmlbench.study.stages.planned import check_files, planned_study
from qmlbench.study.tuning import TunedRun, runs_of

PROGRESS_SECONDS = 15
PAID_WORKERS = 8  # they mostly sleep, and their runs wait in the device's queue together

log = logging.getLogger(__name__)
T = TypeVar("T")


def run(plan: Plan, job: Job, threads: int) -> None:
    study = planned_study(plan)
    contender = Contender(study, job.model, plan.code["runs"])
    check_files(plan, study)
    if job.stage != "circuits":
        _quieten_scikit_learn(trusted=not contender.model.users_code)

    runs = []
    for name in job.datasets:
        planned = plan.datasets[name]
        data = Data.load(Path(planned["output"]))
        runs += runs_of(contender, Subject(name, study.dataset(name), data, planned["key"]))
    if not contender.paid:
        _warm_up(runs[0], job.stage)
    each = _spread_paid if contender.paid else spread

    if job.stage == "circuits":
        measured = each(lambda i: runs[i].measure_all(), range(len(runs)), threads)
        list(_with_progress(measured, len(runs), job))
        with write_atomically(Path(job.output)) as file:
            file.write("".join(f"{folder}\n" for folder in job.pieces).encode())
        return

    # With too few runs to keep the workers busy, they share each run's trials instead.
    across, within = (threads, 1) if len(runs) >= 3 * threads else (1, threads)
    results = each(lambda i: runs[i].result(within), range(len(runs)), across)
    _gather(job, runs, _with_progress(results, len(runs), job))


def _spread_paid(work: Callable[[int], T], items: range, workers: int) -> Iterator[T]:
    """Like `spread`, but once a run has stopped no other starts buying."""
    stopped = multiprocessing.get_context("fork").Event()

    def unless_stopped(item: int) -> T:
        if stopped.is_set():
            raise RunStopped("another of its runs stopped.")
        try:
            return work(item)
        except BaseException:
            stopped.set()
            raise

    return spread(unless_stopped, items, max(workers, PAID_WORKERS))


def _quieten_scikit_learn(*, trusted: bool) -> None:
    """Its checks cost more than a small fit, and the planner has already checked our settings."""
    import sklearn
    from sklearn.exceptions import ConvergenceWarning

    sklearn.set_config(skip_parameter_validation=trusted, assume_finite=True)
    warnings.simplefilter("ignore", ConvergenceWarning)  # the scores table flags step limits


def _warm_up(tuned: TunedRun, stage: str) -> None:
    """Make the first calls, which import and compile, before any clock that is billed runs."""
    with suppress(Exception):  # the run itself will meet the same error
        tuned.rehearse(fit=stage != "circuits")


def _gather(job: Job, runs: list[TunedRun], results: Iterable[Piece]) -> None:
    """Bundle the job's pieces, each in a folder named for its dataset's position in the job."""
    failures = []
    with write_atomically(Path(job.output)) as file, zipfile.ZipFile(file, "w") as bundle:
        for number, (tuned, piece) in enumerate(zip(runs, results, strict=True)):
            piece.write(content := BytesIO())
            name = f"{job.datasets.index(tuned.subject.name)}/{number}.npz"
            bundle.writestr(name, content.getvalue())
            if piece.failed:
                failures.append(f"{job.model} on {tuned.subject.name}: {piece.facts['message']}")
        failure_note(job.output).unlink(missing_ok=True)
        if failures:
            note = f"{len(failures)} of {len(runs)} runs failed. The first was {failures[0]}"
            failure_note(job.output).write_text(note, "utf-8")
            log.warning(note)


def _with_progress(results: Iterable[T], total: int, job: Job) -> Iterator[T]:
    shown = time.monotonic()
    for done, result in enumerate(results, 1):
        if time.monotonic() - shown > PROGRESS_SECONDS and done < total:
            print(f"{job.stage}: {job.title}: {done} of {total} runs", file=sys.stderr)
            shown = time.monotonic()
        yield result
