"""Overlaps of every pair of rows from one simulation a row, within a memory budget.

The products are cut into tiles that depend on their shape alone, and each tile runs on one BLAS
thread. So the result is the same, to the bit, on any number of cores.
"""

from collections.abc import Callable
from functools import cache
from itertools import pairwise

import numpy as np
from threadpoolctl import ThreadpoolController

from qmlbench.backends.threads import for_each

Simulate = Callable[[np.ndarray], np.ndarray]

BUDGET = 2 * 2**30
"""Bytes of states or density matrices held at once. Past it, some rows are simulated again."""

_TILE = 512
_DEPTH = 512  # amplitudes of each row that one product takes
_JOBS = 16


def fidelities(
    states: Simulate,
    left: np.ndarray,
    right: np.ndarray | None = None,
    *,
    num_qubits: int,
    budget: int = BUDGET,
) -> np.ndarray:
    """|<a|b>|² for a in `states(left)` and b in `states(right)`: (len(left), len(right)).

    `states` maps rows of angles to (rows, 2**n) amplitudes. Without `right`, the pairs are those
    of `left`, and the result is exactly symmetric.
    """
    return _blocks(states, left, states, right, budget // (16 << num_qubits), squared=True)


def traces(
    densities: Simulate,
    left: np.ndarray,
    effects: Simulate,
    right: np.ndarray,
    *,
    num_qubits: int,
    budget: int = BUDGET,
) -> np.ndarray:
    """Tr[E ρ] for ρ in `densities(left)` and E in `effects(right)`: (len(left), len(right)).

    Both map rows of angles to (rows, 4**n) real coefficients whose dot product is the trace.
    """
    return _blocks(densities, left, effects, right, budget // (8 << 2 * num_qubits), squared=False)


def _blocks(
    first: Simulate,
    left: np.ndarray,
    second: Simulate,
    right: np.ndarray | None,
    capacity: int,
    squared: bool,
) -> np.ndarray:
    """Hold as many left rows as fit in `capacity`, and stream the right ones past them."""
    columns = left if right is None else right
    result = np.empty((len(left), len(columns)))
    for rows in _cut(0, len(left), max(1, capacity * 7 // 8)):
        held = first(left[rows])
        if right is None:
            _fill(held, held, result[rows, rows], None, squared)
        start = rows.stop if right is None else 0
        for passing in _cut(start, len(columns), max(1, capacity - len(held))):
            mirror = result[passing, rows] if right is None else None
            _fill(held, second(columns[passing]), result[rows, passing], mirror, squared)
        del held  # before the next block is made
    return result


def _cut(start: int, stop: int, most: int) -> list[slice]:
    """Nearly equal slices of at most `most`."""
    count = -((start - stop) // most)
    edges = [start + (stop - start) * i // max(count, 1) for i in range(count + 1)]
    return [slice(*pair) for pair in pairwise(edges)]


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _fill(
    a: np.ndarray, b: np.ndarray, out: np.ndarray, mirror: np.ndarray | None, squared: bool
) -> None:
    """Write the overlaps of the rows of `a` and `b` to `out`, and their transpose to `mirror`."""
    same, width = a is b, a.shape[1]
    mirror = out if same else mirror
    # Short rows give the threads tiles to share; long rows are shared along their length too.
    side = _TILE if width > _DEPTH else min(_TILE, max(128, -(-max(out.shape) // 2)))
    tiles = [
        (rows, columns)
        for rows in _cut(0, len(a), side)
        for columns in _cut(0, len(b), side)
        if not same or rows.start <= columns.start
    ]
    parts = _cut(0, width, max(_DEPTH, width * len(tiles) // _JOBS))

    def products(rows: slice, columns: slice, part: slice) -> list[np.ndarray]:
        return _products(a[rows, part], None if same and rows == columns else b[columns, part])

    def write(rows: slice, columns: slice, sums: list[np.ndarray]) -> None:
        out[rows, columns] = tile = _modulus_squared(*sums) if squared else sums[0]
        if mirror is not None and not (same and rows == columns):
            mirror[columns, rows] = tile.T

    with _blas().limit(limits=1):
        if len(parts) == 1:
            for_each(lambda tile: write(*tile, products(*tile, parts[0])), tiles)
            return
        found = for_each(lambda job: products(*job), [(*t, p) for t in tiles for p in parts])
    for number, tile in enumerate(tiles):
        sums: list[np.ndarray] = []
        for partial in found[number * len(parts) : (number + 1) * len(parts)]:
            _accumulate(sums, partial)
        write(*tile, sums)


def _products(a: np.ndarray, b: np.ndarray | None) -> list[np.ndarray]:
    """With a = R + iI and b = R' + iI': (R + I)(R' + I')ᵀ, R I'ᵀ and I R'ᵀ.

    These three real products hold what a complex one does, which costs four. Real rows need only
    the first, and without `b` the third is the transpose of the second.
    """
    if not np.iscomplexobj(a):
        return [a @ (a if b is None else b).T]
    sums: list[np.ndarray] = []
    for part in _cut(0, a.shape[1], _DEPTH):
        real, imaginary, is_real = ours = _planes(a[:, part])
        other_real, other_imaginary, other_is_real = ours if b is None else _planes(b[:, part])
        crossed = []
        if not (is_real and other_is_real):
            crossed = [real @ other_imaginary.T, *([] if b is None else [imaginary @ other_real.T])]
            real += imaginary
            if b is not None:
                other_real += other_imaginary
        _accumulate(sums, [real @ other_real.T, *crossed])
    return sums


def _planes(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """The real and imaginary parts, and whether the latter are no more than rounding errors."""
    imaginary = rows.imag.copy()
    return rows.real.copy(), imaginary, bool(np.vdot(imaginary, imaginary) < 1e-28)


def _accumulate(sums: list[np.ndarray], addends: list[np.ndarray]) -> None:
    for total, addend in zip(sums, addends, strict=False):
        total += addend
    sums += addends[len(sums) :]


def _modulus_squared(
    both: np.ndarray, crossed: np.ndarray | None = None, recrossed: np.ndarray | None = None
) -> np.ndarray:
    if crossed is None:
        both *= both
    else:
        recrossed = crossed.T.copy() if recrossed is None else recrossed
        both -= crossed + recrossed
        both *= both
        crossed -= recrossed
        crossed *= crossed
        both += crossed
    return np.minimum(both, 1.0, out=both)
