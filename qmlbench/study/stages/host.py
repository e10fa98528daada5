"""Forks a local run's jobs, so that each library is imported once and not by every job.

The host itself runs no job and no user's code, so no job leaves anything behind for another.
"""

import gc
import json
import multiprocessing
import os
import select
import socket
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

from qmlbench.study.plan import Plan
from qmlbench.study.stages.job import prepare_process, run_job

_CIRCUITS = (
    "qmlbench.circuits.encodings.encoding",
    "qmlbench.circuits.lowering",
    "qmlbench.circuits.tape",
    "qmlbench.backends.backend",
    "qmlbench.backends.native.device",
    "qmlbench.backends.native.pure",
)
_LEARNING = ("qmlbench.study.stages.runs", "sklearn.svm", "sklearn.neighbors")


def serve(listener: socket.socket) -> None:
    """Until the run that holds the other end of standard input has gone."""
    forking = multiprocessing.get_context("fork")
    while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
        with listener.accept()[0] as connection, connection.makefile() as lines:
            if request := lines.readline():
                arguments = json.loads(request)
                forking.Process(target=_work, args=(listener, connection, arguments)).start()


def _import_for(plan: Plan) -> None:
    """What most of the plan's jobs would import."""
    from qmlbench.datasets import DATASETS
    from qmlbench.models import MODELS

    kinds = [DATASETS.homes[settings["kind"]] for settings in plan.resolved["datasets"].values()]
    kinds += [MODELS.homes[settings["kind"]] for settings in plan.resolved["models"].values()]
    is_quantum = plan.outputs("circuits") or plan.outputs("fit")
    for name in (*kinds, *_LEARNING, *(_CIRCUITS if is_quantum else ())):
        resolve_name(name)
    gc.freeze()  # so that a fork's collections do not copy every page


def _work(listener: socket.socket, connection: socket.socket, arguments: list[str]) -> None:
    def exit_with_caller() -> None:
        connection.recv(1)
        os._exit(1)

    listener.close()
    threading.Thread(target=exit_with_caller, daemon=True).start()
    try:
        status = run_job(*arguments)
    except Exception:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    connection.sendall(bytes([status]))


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        prepare_process()
        _import_for(Plan.load(Path(sys.argv[1])))
        serve(socket.socket(fileno=int(sys.argv[2])))
