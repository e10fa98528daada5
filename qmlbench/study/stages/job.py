"""One job of a plan: its log, its stage and its exit status."""

import atexit
import gc
import logging
import os
from pathlib import Path

from qmlbench.core.errors import RunStopped, UserError
from qmlbench.study.plan import Plan
from qmlbench.study.stages import stage_module

# A job spreads over its threads by forking. With one thread in each library, every sum is taken
# in the same order on any number of cores, and no two thread pools compete.
THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    *("NUMBA_NUM_THREADS", "RAYON_NUM_THREADS", "QISKIT_NUM_PROCS"),
)


def prepare_process() -> None:
    """Call this before any numerical library is imported."""
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    atexit.register(gc.freeze)  # and nothing needs collecting at exit


def run_job(plan_path: str, output: str, threads: str, log_path: str) -> int:
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.WARNING)
    terminal.addFilter(logging.Filter("qmlbench"))
    handlers: list[logging.Handler] = [
        logging.FileHandler(log_path, "w", encoding="utf-8"),
        terminal,
    ]
    logging.basicConfig(format="%(message)s", handlers=handlers)
    logging.captureWarnings(True)
    log = logging.getLogger("qmlbench")
    log.setLevel(logging.INFO)

    plan = Plan.load(Path(plan_path))
    job = plan.by_output[output]
    try:
        stage_module(job.stage).run(plan, job, int(threads))
    except (UserError, OSError, MemoryError) as error:
        log.info("Stopped:", exc_info=not isinstance(error, RunStopped))
        advice = "" if isinstance(error, UserError) else ". Finished work is kept: run again."
        log.error("Error in %s: %s%s", job.title, str(error) or "out of memory", advice)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
