"""Overlaps of every pair of rows from one simulation a row, within a memory budget.

The products are cut into tiles that depend on their shape alone, and each tile runs on one BLAS
thread. So the result is the same, to the bit, on any number of cores.
"""

from collections.abc import Callable
from functools import cache
from itertools import pairwise

import numpy as np
from numba import types
from threadpoolctl import ThreadpoolController

from qmlbench.backends.threads import for_each
from qmlbench.core.jit import compiled
from qmlbench.core.ledger import unmetered

Simulate = Callable[[np.ndarray], np.ndarray]

BUDGET = 2 * 2**30
"""Bytes of states or density matrices held at once. Past it, some rows are simulated again."""

_TILE = 512
_DEPTH = 1024  # amplitudes of each row that one product takes
_JOBS = 8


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

    def contiguous(angles: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(states(angles), complex)

    return _blocks(contiguous, left, contiguous, right, budget // (16 << num_qubits))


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
    return _blocks(densities, left, effects, right, budget // (8 << 2 * num_qubits))


def _blocks(
    first: Simulate, left: np.ndarray, second: Simulate, right: np.ndarray | None, capacity: int
) -> np.ndarray:
    """Hold as many left rows as fit in `capacity`, and stream the right ones past them."""
    columns, mirrored = left if right is None else right, right is None
    result = np.empty((len(left), len(columns)))
    for rows in _cut(0, len(left), max(1, capacity * 7 // 8)):
        held = first(left[rows])
        if mirrored:
            _fill(result, held, rows.start, held, rows.start, mirrored)
        for passing in _cut(rows.stop * mirrored, len(columns), max(1, capacity - len(held))):
            _fill(result, held, rows.start, second(columns[passing]), passing.start, mirrored)
        del held  # before the next block is made
    return result


def _cut(start: int, stop: int, most: int) -> list[slice]:
    """Nearly equal slices of at most `most`."""
    count = -((start - stop) // most)
    edges = [start + (stop - start) * i // max(count, 1) for i in range(count + 1)]
    return [slice(*pair) for pair in pairwise(edges)]


@cache
def _blas() -> ThreadpoolController:
    with unmetered():
        return ThreadpoolController().select(user_api="blas")


def _fill(
    result: np.ndarray, a: np.ndarray, top: int, b: np.ndarray, start: int, mirrored: bool
) -> None:
    """Write the overlaps of the rows of `a` and `b` from (top, start), and perhaps their mirror."""
    same, width = mirrored and top == start, a.shape[1]
    # Short rows give the threads tiles to share; long rows are shared along their length too.
    side = _TILE if width > _DEPTH else min(_TILE, max(128, -(-max(len(a), len(b)) // 2)))
    tiles = [
        (rows, columns)
        for rows in _cut(0, len(a), side)
        for columns in _cut(0, len(b), side)
        if not same or rows.start <= columns.start
    ]
    tiles.sort(key=lambda tile: tile[0] == tile[1])  # the cheap ones last, to even the threads
    parts = _cut(0, width, max(_DEPTH, width * len(tiles) // _JOBS))

    def products(rows: slice, columns: slice, part: slice) -> list[np.ndarray]:
        return _products(a[rows], None if same and rows == columns else b[columns], part)

    def write(rows: slice, columns: slice, sums: list[np.ndarray]) -> None:
        if np.iscomplexobj(a):
            both, crossed, recrossed, *_ = *sums, sums[0][:0], sums[0][:0]
            _square(
                both, crossed, recrossed, result, top + rows.start, start + columns.start, mirrored
            )
        else:
            result[top:, start:][rows, columns] = sums[0]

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


def _products(a: np.ndarray, b: np.ndarray | None, columns: slice) -> list[np.ndarray]:
    """With a = R + iI and b = R' + iI' on these columns: (R + I)(R' + I')ᵀ, R I'ᵀ and I R'ᵀ.

    These three real products hold what a complex one does, which costs four. Real rows need only
    the first. Without `b` it is `a`, and the third is the transpose of the second.
    """
    if not np.iscomplexobj(a):
        return [a[:, columns] @ (a if b is None else b)[:, columns].T]
    sums: list[np.ndarray] = []
    for part in _cut(columns.start, columns.stop, _DEPTH):
        ours, is_real = _planes(a, part)
        theirs, too = (ours, is_real) if b is None else _planes(b, part)
        pairs = [(2, 2), (0, 1), (1, 0)][: 1 if is_real and too else 2 if b is None else 3]
        _accumulate(sums, [ours[i] @ theirs[j].T for i, j in pairs])
    return sums


def _planes(rows: np.ndarray, part: slice) -> tuple[np.ndarray, bool]:
    """R, I and R + I, and whether I is no more than rounding errors."""
    planes = np.empty((3, len(rows), part.stop - part.start))
    return planes, not _split(rows.view(float), part.start, planes)


def _accumulate(sums: list[np.ndarray], addends: list[np.ndarray]) -> None:
    for total, addend in zip(sums, addends, strict=False):
        total += addend
    sums += addends[len(sums) :]


_MATRIX = types.float64[:, ::1]


@compiled((_MATRIX.copy(readonly=True), types.int64, types.float64[:, :, ::1]))
def _split(rows: np.ndarray, start: int, planes: np.ndarray) -> int:
    large = 0
    for i in range(planes.shape[1]):
        row = rows[i, 2 * start :]
        for j in range(planes.shape[2]):
            real, imaginary = row[2 * j], row[2 * j + 1]
            planes[0, i, j], planes[1, i, j], planes[2, i, j] = real, imaginary, real + imaginary
            large += abs(imaginary) > 1e-15
    return large


@compiled((_MATRIX, _MATRIX, _MATRIX, _MATRIX, types.uint64, types.uint64, types.boolean))
def _square(
    both: np.ndarray,
    crossed: np.ndarray,
    recrossed: np.ndarray,
    result: np.ndarray,
    top: int,
    start: int,
    mirrored: bool,
) -> None:
    """Write the squared moduli of a tile's `_products`, of which those left out are empty."""
    rows, columns = both.shape
    for i in range(rows):
        for j in range(columns):
            p = q = 0.0
            if len(crossed):
                p, q = crossed[i, j], recrossed[i, j] if len(recrossed) else crossed[j, i]
            both[i, j] = min((both[i, j] - (p + q)) ** 2 + (p - q) ** 2, 1.0)
            result[top + np.uint64(i), start + np.uint64(j)] = both[i, j]
    for j in range(columns if mirrored and top != start else 0):
        for i in range(rows):
            result[start + np.uint64(j), top + np.uint64(i)] = both[i, j]
