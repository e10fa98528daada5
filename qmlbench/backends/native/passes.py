"""The inner loops: each takes one sweep over a block, whose four lanes are independent.

A table entry is a cosine and a sine, 8 floats. Its derivative is the entry of `sums` of the same
number, 4 floats.
"""

from math import factorial, pi
from typing import Any

from qmlbench.backends.native.lanes import (
    Lanes,
    Pointer,
    every,
    if_above,
    inner,
    load,
    nearest,
    store,
    trailing_zeros,
)

_SINE = tuple((-1) ** k / factorial(2 * k + 1) for k in range(11))
_COSINE = tuple((-1) ** k / factorial(2 * k) for k in range(11))
# π in three parts. The first two are short, so their multiples are exact.
_PI = (3.1415926534682512, 1.2154201012607932e-10, 4.044532497591901e-21)


@inner
def _series(c: tuple, x: Lanes) -> Lanes:
    """A polynomial in Estrin's order, whose products do not wait for one another."""
    x2 = x * x
    x4 = x2 * x2
    middle = (c[3] + c[4] * x) + (c[5] + c[6] * x) * x2
    high = (c[7] + c[8] * x) + (c[9] + c[10] * x) * x2
    return c[0] + x * ((c[1] + c[2] * x) + (middle + high * x4) * x2)


@inner
def cosine_and_sine(angle: Lanes) -> tuple[Lanes, Lanes]:
    turns = nearest(angle * (1 / pi))
    rest = angle - turns * _PI[0] - turns * _PI[1] - turns * _PI[2]
    # Past 1e15 neighbouring floats are a radian apart, so any rotation is as right as another.
    rest = if_above(rest, 1.6, every(0.0), rest)
    cosine, sine = _series(_COSINE, rest * rest), _series(_SINE, rest * rest)
    sign = if_above(turns - 2.0 * nearest(turns * 0.5), 0.5, every(-1.0), every(1.0))
    # Never exactly 0, because a triple divides by it.
    return sign * cosine + 1e-30, sign * sine * rest


@inner
def double(step: Any, table: Pointer) -> None:
    """Fill the table in place, from the top so that nothing is overwritten before it is read."""
    out, half, low, low_mask = step.out, step.half, step.low, step.low_mask
    high, high_mask = step.high, step.high_mask
    for j in range(half - 1, -1, -1):
        f, g = 8 * (low + (j & low_mask)), 8 * (high + (j & high_mask))
        fc, fs, gc, gs = load(table, f), load(table, f + 4), load(table, g), load(table, g + 4)
        cc, sc = fc * gc, fs * gc
        plus, minus = 8 * (out + j), 8 * (out + half + j)
        store(table, plus, cc - fs * gs)
        store(table, plus + 4, sc + fc * gs)
        store(table, minus, cc + fs * gs)
        store(table, minus + 4, sc - fc * gs)


@inner
def halve(step: Any, sums: Pointer) -> None:
    """The transpose of `double`, for derivatives in the angles."""
    out, half, low, low_mask = step.out, step.half, step.low, step.low_mask
    high, high_mask = step.high, step.high_mask
    low_total = high_total = every(0.0)
    for j in range(half):
        plus, minus = load(sums, 4 * (out + j)), load(sums, 4 * (out + half + j))
        f, g = 4 * (low + (j & low_mask)), 4 * (high + (j & high_mask))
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
        entry = 8 * (first + (j & mask))
        cosine, sine = load(table, entry), load(table, entry + 4)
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
        cosine, sine = load(table, 8 * entry), load(table, 8 * entry + 4)
        u, w = load(state, v), load(state, v ^ direction)
        p, q = load(costate, v), load(costate, v ^ direction)
        if mask:
            total = load(sums, 4 * entry) if j > mask else every(0.0)
        total = total + weight * (p * w - q * u)
        store(sums, 4 * entry, total)
        store(state, v, cosine * u - sine * w)
        store(state, v ^ direction, cosine * w + sine * u)
        store(costate, v, cosine * p - sine * q)
        store(costate, v ^ direction, cosine * q + sine * p)
        v ^= steps[trailing_zeros(j + 1)]


@inner
def shear(op: Any, state: Pointer, ta: Lanes, tb: Lanes, tc: Lanes) -> None:
    """Three rotations by their tangents: one multiply-add a float. The caller owes the cosines."""
    steps, a, b, c = op.steps, op.directions[0], op.directions[1], op.directions[2]
    v = 0
    for j in range(op.count):
        v1, v2, v4 = v ^ a, v ^ b, v ^ c
        v3, v5, v6, v7 = v1 ^ b, v1 ^ c, v2 ^ c, v1 ^ b ^ c
        x0, x1, x2, x3 = load(state, v), load(state, v1), load(state, v2), load(state, v3)
        x4, x5, x6, x7 = load(state, v4), load(state, v5), load(state, v6), load(state, v7)
        x0, x1, x2, x3 = x0 + ta * x1, x1 - ta * x0, x2 + ta * x3, x3 - ta * x2
        x4, x5, x6, x7 = x4 + ta * x5, x5 - ta * x4, x6 + ta * x7, x7 - ta * x6
        x0, x2, x1, x3 = x0 + tb * x2, x2 - tb * x0, x1 + tb * x3, x3 - tb * x1
        x4, x6, x5, x7 = x4 + tb * x6, x6 - tb * x4, x5 + tb * x7, x7 - tb * x5
        store(state, v, x0 + tc * x4)
        store(state, v4, x4 - tc * x0)
        store(state, v1, x1 + tc * x5)
        store(state, v5, x5 - tc * x1)
        store(state, v2, x2 + tc * x6)
        store(state, v6, x6 - tc * x2)
        store(state, v3, x3 + tc * x7)
        store(state, v7, x7 - tc * x3)
        v ^= steps[trailing_zeros(j + 1)]


@inner
def shear_slopes(op: Any, state: Pointer, costate: Pointer) -> tuple[Lanes, Lanes, Lanes]:
    """The derivatives in the three angles of `shear`."""
    steps, a, b, c = op.steps, op.directions[0], op.directions[1], op.directions[2]
    v = 0
    da = db = dc = every(0.0)
    for j in range(op.count):
        v1, v2, v4 = v ^ a, v ^ b, v ^ c
        v3, v5, v6, v7 = v1 ^ b, v1 ^ c, v2 ^ c, v1 ^ b ^ c
        x0, x1, x2, x3 = load(state, v), load(state, v1), load(state, v2), load(state, v3)
        x4, x5, x6, x7 = load(state, v4), load(state, v5), load(state, v6), load(state, v7)
        y0, y1, y2, y3 = load(costate, v), load(costate, v1), load(costate, v2), load(costate, v3)
        y4, y5, y6, y7 = load(costate, v4), load(costate, v5), load(costate, v6), load(costate, v7)
        da = da + (y0 * x1 - y1 * x0 + y2 * x3 - y3 * x2 + y4 * x5 - y5 * x4 + y6 * x7 - y7 * x6)
        db = db + (y0 * x2 + y1 * x3 - y2 * x0 - y3 * x1 + y4 * x6 + y5 * x7 - y6 * x4 - y7 * x5)
        dc = dc + (y0 * x4 + y1 * x5 + y2 * x6 + y3 * x7 - y4 * x0 - y5 * x1 - y6 * x2 - y7 * x3)
        v ^= steps[trailing_zeros(j + 1)]
    return da, db, dc
