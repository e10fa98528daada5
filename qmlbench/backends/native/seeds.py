"""From the rows' angles to the cosines and sines of a stage's seeds, and back for derivatives.

A unit is the number of a row, then `coset_bits` more bits that pick one of its blocks.
"""

from math import factorial, pi
from typing import Any

import numpy as np

from qmlbench.backends.native.lanes import (
    Lanes,
    Pointer,
    address,
    bit_count,
    differ,
    every,
    if_above,
    load,
    nearest,
    pack,
    store,
    unpack,
)
from qmlbench.core.jit import inner

Four = tuple[int, int, int, int]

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
def _signs(units: Four, mask: int) -> Lanes:
    a, b, c, d = units
    odd = pack(
        bit_count(a & mask) & 1,
        bit_count(b & mask) & 1,
        bit_count(c & mask) & 1,
        bit_count(d & mask) & 1,
    )
    return 1.0 - 2.0 * odd


@inner
def sow(
    stage: Any,
    terms: np.ndarray,
    angles: np.ndarray,
    units: Four,
    table: Pointer,
    sums: Pointer,
    known: Pointer,
) -> None:
    """Put each seed's cosine and sine in the table, unless its angle is the one `known` there."""
    bits, slots, values = stage.coset_bits, angles.shape[1], address(angles)
    a, b = (units[0] >> bits) * slots, (units[1] >> bits) * slots
    c, d = (units[2] >> bits) * slots, (units[3] >> bits) * slots
    for seed in range(stage.seeds):
        store(sums, 4 * seed, every(0.0))
    for i in range(stage.first_term, stage.last_term):
        term = terms[i]
        angle, slot = every(term.factor), term.slot
        if slot >= 0:
            angle = angle * pack(
                values[a + slot], values[b + slot], values[c + slot], values[d + slot]
            )
        if term.mask:
            angle = angle * _signs(units, term.mask)
        store(sums, 4 * term.seed, load(sums, 4 * term.seed) + angle)
    for seed in range(stage.seeds):
        angle = load(sums, 4 * seed)
        if differ(angle, load(known, 4 * seed)):
            cosine, sine = cosine_and_sine(angle)
            store(table, 8 * seed, cosine)
            store(table, 8 * seed + 4, sine)
            store(known, 4 * seed, angle)


@inner
def reap(stage: Any, terms: np.ndarray, slopes: np.ndarray, units: Four, sums: Pointer) -> None:
    """Add the derivative in each seed to the slopes of its slots."""
    bits, slots, values = stage.coset_bits, slopes.shape[1], address(slopes)
    a, b = (units[0] >> bits) * slots, (units[1] >> bits) * slots
    c, d = (units[2] >> bits) * slots, (units[3] >> bits) * slots
    # Spare lanes repeat the last unit, and must not count twice.
    live = pack(1.0, units[1] > units[0], units[2] > units[1], units[3] > units[2])
    for i in range(stage.first_term, stage.last_term):
        term = terms[i]
        slot = term.slot
        if slot >= 0:
            slope = load(sums, 4 * term.seed) * live * term.factor
            if term.mask:
                slope = slope * _signs(units, term.mask)
            sa, sb, sc, sd = unpack(slope)
            values[a + slot] += sa
            values[b + slot] += sb
            values[c + slot] += sc
            values[d + slot] += sd
