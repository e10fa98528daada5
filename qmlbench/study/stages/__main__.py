"""Runs one job of a plan: `python -m qmlbench.study.stages PLAN OUTPUT THREADS LOG`."""

import sys

from qmlbench.study.stages.forking import run_in_host

if __name__ == "__main__":
    if (status := run_in_host(sys.argv[1:])) is None:
        from qmlbench.study.stages.job import prepare_process, run_job

        prepare_process()
        status = run_job(*sys.argv[1:])
    sys.exit(status)
