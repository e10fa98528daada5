"""The inner loops: each takes one sweep over a block, whose lanes are independent.

A table entry is a vector of cosines and one of sines. Its derivative is the vector of `sums` of the
same number.
"""

from typing import Any

from qmlbench.backends.native.lanes import (
    LANES,
    Lanes,
    Pointer,
    every,
    load,
    store,
    trailing_zeros,
)
from qmlbench.core.jit import inner


@inner
def look_up(table: Pointer, entry: int) -> tuple[Lanes, Lanes]:
    return load(table, 2 * LANES * entry), load(table, 2 * LANES * entry + LANES)


@inner
def enter(table: Pointer, entry: int, cosine: Lanes, sine: Lanes) -> None:
    store(table, 2 * LANES * entry, cosine)
    store(table, 2 * LANES * entry + LANES, sine)


@inner
def double(step: Any, table: Pointer) -> None:
    """Fill the table in place, from the top so that nothing is overwritten before it is read."""
    out, half, low, low_mask = step.out, step.half, step.low, step.low_mask
    high, high_mask = step.high, step.high_mask
    for j in range(half - 1, -1, -1):
        fc, fs = look_up(table, low + (j & low_mask))
        gc, gs = look_up(table, high + (j & high_mask))
        cc, sc = fc * gc, fs * gc
        enter(table, out + j, cc - fs * gs, sc + fc * gs)
        enter(table, out + half + j, cc + fs * gs, sc - fc * gs)


@inner
def halve(step: Any, sums: Pointer) -> None:
    """The transpose of `double`, for derivatives in the angles."""
    out, half, low, low_mask = step.out, step.half, step.low, step.low_mask
    high, high_mask = step.high, step.high_mask
    low_total = high_total = every(0.0)
    for j in range(half):
        plus, minus = load(sums, LANES * (out + j)), load(sums, LANES * (out + half + j))
        f, g = LANES * (low + (j & low_mask)), LANES * (high + (j & high_mask))
        # A period of one is summed in a register: through memory, each sum waits for the last.
        if low_mask:
            low_total = load(sums, f) if j > low_mask else every(0.0)
        if high_mask:
            high_total = load(sums, g) if j > high_mask else every(0.0)
        low_total, high_total = low_total + (plus + minus), high_total + (plus - minus)
        store(sums, f, low_total)
        store(sums, g, high_total)


@inner
def rotate(op: Any, table: Pointer, state: Pointer) -> None:
    """Rotate each pair by its angle in the table."""
    steps, direction, first, mask = op.steps, op.directions[0], op.table, op.table_mask
    v = 0
    for j in range(op.count):
        cosine, sine = look_up(table, first + (j & mask))
        u, w = load(state, v), load(state, v ^ direction)
        store(state, v, cosine * u + sine * w)
        store(state, v ^ direction, cosine * w - sine * u)
        v ^= steps[trailing_zeros(j + 1)]


@inner
def unrotate(
    op: Any, table: Pointer, state: Pointer, costate: Pointer, sums: Pointer, weight: Lanes
) -> None:
    """Undo `rotate` on both vectors, and put the derivative in each angle in `sums`."""
    steps, direction, first, mask = op.steps, op.directions[0], op.table, op.table_mask
    v, total = 0, every(0.0)
    for j in range(op.count):
        entry = first + (j & mask)
        cosine, sine = look_up(table, entry)
        u, w = load(state, v), load(state, v ^ direction)
        p, q = load(costate, v), load(costate, v ^ direction)
        if mask:
            total = load(sums, LANES * entry) if j > mask else every(0.0)
        total = total + weight * (p * w - q * u)
        store(sums, LANES * entry, total)
        store(state, v, cosine * u - sine * w)
        store(state, v ^ direction, cosine * w + sine * u)
        store(costate, v, cosine * p - sine * q)
        store(costate, v ^ direction, cosine * q + sine * p)
        v ^= steps[trailing_zeros(j + 1)]


@inner
def _corners(v: int, a: int, b: int, c: int) -> tuple:
    return v, v ^ a, v ^ b, v ^ a ^ b, v ^ c, v ^ a ^ c, v ^ b ^ c, v ^ a ^ b ^ c


@inner
def _load_cube(state: Pointer, corners: tuple) -> tuple:
    v0, v1, v2, v3, v4, v5, v6, v7 = corners
    x0, x1, x2, x3 = load(state, v0), load(state, v1), load(state, v2), load(state, v3)
    return x0, x1, x2, x3, load(state, v4), load(state, v5), load(state, v6), load(state, v7)


@inner
def _store_sheared(state: Pointer, corners: tuple, cube: tuple, tangents: tuple) -> None:
    (x0, x1, x2, x3, x4, x5, x6, x7), (a, b, c) = cube, tangents
    x0, x1, x2, x3 = x0 + a * x1, x1 - a * x0, x2 + a * x3, x3 - a * x2
    x4, x5, x6, x7 = x4 + a * x5, x5 - a * x4, x6 + a * x7, x7 - a * x6
    x0, x2, x1, x3 = x0 + b * x2, x2 - b * x0, x1 + b * x3, x3 - b * x1
    x4, x6, x5, x7 = x4 + b * x6, x6 - b * x4, x5 + b * x7, x7 - b * x5
    v0, v1, v2, v3, v4, v5, v6, v7 = corners
    store(state, v0, x0 + c * x4)
    store(state, v4, x4 - c * x0)
    store(state, v1, x1 + c * x5)
    store(state, v5, x5 - c * x1)
    store(state, v2, x2 + c * x6)
    store(state, v6, x6 - c * x2)
    store(state, v3, x3 + c * x7)
    store(state, v7, x7 - c * x3)


@inner
def shear(op: Any, state: Pointer, tangents: tuple) -> None:
    """Three rotations by their tangents: one multiply-add a float. The caller owes the cosines."""
    steps, a, b, c = op.steps, op.directions[0], op.directions[1], op.directions[2]
    v = 0
    for j in range(op.count):
        corners = _corners(v, a, b, c)
        _store_sheared(state, corners, _load_cube(state, corners), tangents)
        v ^= steps[trailing_zeros(j + 1)]


@inner
def unshear(op: Any, state: Pointer, costate: Pointer, tangents: tuple) -> tuple:
    """`shear` both vectors, and return the derivatives in the three angles."""
    steps, a, b, c = op.steps, op.directions[0], op.directions[1], op.directions[2]
    v = 0
    da = db = dc = every(0.0)
    for j in range(op.count):
        corners = _corners(v, a, b, c)
        x0, x1, x2, x3, x4, x5, x6, x7 = cube = _load_cube(state, corners)
        y0, y1, y2, y3, y4, y5, y6, y7 = _load_cube(costate, corners)
        da = da + (y0 * x1 - y1 * x0 + y2 * x3 - y3 * x2 + y4 * x5 - y5 * x4 + y6 * x7 - y7 * x6)
        db = db + (y0 * x2 + y1 * x3 - y2 * x0 - y3 * x1 + y4 * x6 + y5 * x7 - y6 * x4 - y7 * x5)
        dc = dc + (y0 * x4 + y1 * x5 + y2 * x6 + y3 * x7 - y4 * x0 - y5 * x1 - y6 * x2 - y7 * x3)
        _store_sheared(state, corners, cube, tangents)
        _store_sheared(costate, corners, _load_cube(costate, corners), tangents)
        v ^= steps[trailing_zeros(j + 1)]
    return da, db, dc
