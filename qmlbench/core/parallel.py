"""Spreading work over a job's cores."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_inherited: Callable[[Any], Any]


def spread(
    work: Callable[[Item], Result], items: Sequence[Item], workers: int = 1
) -> Iterator[Result]:
    """Map in order. Workers are forked, so they import nothing and `work` may be a closure."""
    if min(workers, len(items)) <= 1:
        yield from map(work, items)
        return
    forking = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(min(workers, len(items)), forking, _adopt, (work,)) as pool:
        yield from pool.map(_call, items)


def _adopt(work: Callable[[Any], Any]) -> None:
    global _inherited
    _inherited = work
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _call(item: Any) -> Any:
    return _inherited(item)


def _exit_with_parent() -> None:
    """A killed job would otherwise leave its workers waiting for ever."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
