"""One pool of threads for all numerical work that releases the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def thread_count() -> int:
    """NUMBA_NUM_THREADS, or else the cores that this process may use."""
    if limit := os.environ.get("NUMBA_NUM_THREADS"):
        return max(int(limit), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(threads)


def for_each(work: Callable[[T], R], jobs: Sequence[T]) -> list[R]:
    """`work` of every job, run in no fixed order. The calling thread takes its share."""
    if len(jobs) < 2 or not (spare := thread_count() - 1):
        return [work(job) for job in jobs]
    # A cancelled `drain` lingers in the pool's queue, so it must hold no arrays once we return.
    remaining = [(number, work, job) for number, job in enumerate(jobs)][::-1]
    results: dict[int, R] = {}

    def drain() -> None:
        try:
            while True:
                try:
                    number, function, job = remaining.pop()
                except IndexError:
                    return
                results[number] = function(job)
        finally:
            remaining.clear()  # After an error or Ctrl-C the other threads stop too.

    helpers = [_pool(os.getpid(), spare).submit(drain) for _ in range(min(spare, len(jobs) - 1))]
    try:
        drain()
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()
    return [results.pop(number) for number in range(len(jobs))]
