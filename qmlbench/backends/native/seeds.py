"""From the rows' angles to the cosines and sines of a stage's seeds, and back for derivatives.

A unit is the number of a row, then `coset_bits` more bits that pick one of its blocks. The lanes
hold the units from `first`, and any to spare repeat the `last`. Angles and slopes are
(slots, rows).
"""

from math import factorial, pi
from typing import Any

import numpy as np

from qmlbench.backends.native.lanes import (
    LANES,
    Lanes,
    Pointer,
    address,
    bit_count,
    capped,
    differ,
    every,
    load,
    nearest,
    store,
    total,
)
from qmlbench.backends.native.passes import enter
from qmlbench.core.jit import inner

_SINE = tuple((-1) ** k / factorial(2 * k + 1) for k in range(11))
_COSINE = tuple((-1) ** k / factorial(2 * k) for k in range(11))
# π in three parts. The first two are short, so their multiples are exact.
_PI = (3.1415926534682512, 1.2154201012607932e-10, 4.044532497591901e-21)
_SIGNS = (-1.0) ** np.bitwise_count(np.arange(LANES)[:, None] & np.arange(LANES))
_WHOLE_ROWS, _ONE_ROW, _OTHER = range(3)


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
    rest = capped(rest, 1.6, 0.0)
    cosine, sine = _series(_COSINE, rest * rest), _series(_SINE, rest * rest)
    odd = turns - 2.0 * nearest(turns * 0.5)
    sign = 1.0 - 2.0 * odd * odd
    # Never exactly 0, because a triple divides by it.
    return sign * cosine + 1e-30, sign * sine * rest


@inner
def _layout(stage: Any, first: int, last: int) -> int:
    """What the lanes hold. The first two layouts need no loop over them."""
    if stage.coset_bits == 0 and first + LANES - 1 <= last:
        return _WHOLE_ROWS
    return _ONE_ROW if 1 << stage.coset_bits >= LANES else _OTHER


@inner
def _factor(term: Any, unit: int) -> float:
    return -term.factor if bit_count(unit & term.mask) & 1 else term.factor


@inner
def _factors(term: Any, first: int) -> Lanes:
    return _factor(term, first) * load(address(_SIGNS), LANES * (term.mask & LANES - 1))


@inner
def sow(
    stage: Any,
    terms: np.ndarray,
    angles: np.ndarray,
    first: int,
    last: int,
    table: Pointer,
    sums: Pointer,
    known: Pointer,
) -> None:
    """Put each seed's cosine and sine in the table, unless its angle is the one `known` there."""
    bits, rows, values = stage.coset_bits, angles.shape[1], address(angles)
    for seed in range(stage.seeds):
        store(sums, LANES * seed, every(0.0))
    layout = _layout(stage, first, last)
    for i in range(stage.first_term, stage.last_term):
        term = terms[i]
        at, seed = term.slot * rows, LANES * term.seed
        if layout == _WHOLE_ROWS:
            angle = load(values, at + first) if at >= 0 else every(1.0)
            store(sums, seed, load(sums, seed) + term.factor * angle)
        elif layout == _ONE_ROW:
            value = values[at + (first >> bits)] if at >= 0 else 1.0
            store(sums, seed, load(sums, seed) + _factors(term, first) * value)
        else:
            for lane in range(LANES):
                unit = min(first + lane, last)
                value = values[at + (unit >> bits)] if at >= 0 else 1.0
                sums[seed + lane] += _factor(term, unit) * value
    for seed in range(stage.seeds):
        angle = load(sums, LANES * seed)
        if differ(angle, load(known, LANES * seed)):
            cosine, sine = cosine_and_sine(angle)
            enter(table, seed, cosine, sine)
            store(known, LANES * seed, angle)


@inner
def reap(
    stage: Any, terms: np.ndarray, slopes: np.ndarray, first: int, last: int, sums: Pointer
) -> None:
    """Add the derivative in each seed to the slopes of its slots."""
    bits, rows, values = stage.coset_bits, slopes.shape[1], address(slopes)
    layout = _layout(stage, first, last)
    for i in range(stage.first_term, stage.last_term):
        term = terms[i]
        at, seed = term.slot * rows, LANES * term.seed
        if at < 0:
            continue
        if layout == _WHOLE_ROWS:
            store(values, at + first, load(values, at + first) + term.factor * load(sums, seed))
        elif layout == _ONE_ROW:
            values[at + (first >> bits)] += total(_factors(term, first) * load(sums, seed))
        else:
            for unit in range(first, min(first + LANES, last + 1)):
                values[at + (unit >> bits)] += _factor(term, unit) * sums[seed + unit - first]
