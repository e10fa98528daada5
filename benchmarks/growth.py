"""The default study, and the same with ten times its replicates: CPU time over all processes, and
the peak memory of the largest. This topic takes several minutes."""

import os
import subprocess
import sys
from collections.abc import Iterator
from tempfile import TemporaryDirectory

from benchmarks.harness import GIB, Row


def measure() -> Iterator[Row]:
    seconds, memory = _usage(replicates=5)
    yield Row("The default study, CPU time", seconds)
    yield Row("The default study, memory", memory, unit="GiB")
    more_seconds, more_memory = _usage(replicates=50)
    yield Row("Ten times the runs, CPU time", more_seconds, target=10 * seconds)
    yield Row("Ten times the runs, memory", more_memory, target=10 * memory, unit="GiB")


def _usage(replicates: int) -> tuple[float, float]:
    command = [sys.executable, "-m", "qmlbench", "run", "--config", f"replicates={replicates}"]
    with TemporaryDirectory() as folder:
        silent = subprocess.DEVNULL
        process = subprocess.Popen(command, cwd=folder, stdout=silent, stderr=silent)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"the study with {replicates} replicates failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / GIB
