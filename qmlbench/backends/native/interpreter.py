"""Runs a program forwards for states, and backwards for gradients.

The four lanes hold four (row, block) units. No lane ever sees another, so a row's result does not
depend on its batch or on the threads. `scale` is the product of the cosines that triples owe.
"""

from typing import Any

import numpy as np
from numba import types

from qmlbench.backends.native.lanes import (
    Lanes,
    Pointer,
    address,
    aligned,
    array,
    differ,
    entry,
    every,
    gather,
    if_above,
    load,
    scatter,
    shifted,
    store,
    trailing_zeros,
    unpack,
)
from qmlbench.backends.native.passes import (
    double,
    halve,
    rotate,
    shear,
    unrotate,
    unshear,
)
from qmlbench.backends.native.program import DOUBLING, PASS, STAGE, TERM
from qmlbench.backends.native.seeds import Four, reap, sow
from qmlbench.core.jit import inner

_STATES, _GIVEN, _FOUND = array(complex, 2), array(float, 2, readonly=True), array(float, 2)


@inner
def _start(stage: Any, unit: int, width: int) -> int:
    """The first float of a unit's block, among states of `width` amplitudes."""
    index = stage.origin
    for bit in range(stage.coset_bits):
        index ^= stage.cosets[bit] * (unit >> bit & 1)
    return 2 * ((unit >> stage.coset_bits) * width + index)


@inner
def _fetch(stage: Any, states: Pointer, starts: Four, block: Pointer) -> None:
    (a, b, c, d), steps = starts, stage.steps
    p = 0
    for j in range(stage.size):
        real, imaginary = gather(states, a ^ p, b ^ p, c ^ p, d ^ p)
        store(block, 8 * j, real)
        store(block, 8 * j + 4, imaginary)
        p ^= 2 * steps[trailing_zeros(j + 1)]


@inner
def _put_back(stage: Any, states: Pointer, starts: Four, block: Pointer, scale: Lanes) -> None:
    (a, b, c, d), steps = starts, stage.steps
    p = 0
    for j in range(stage.size):
        real, imaginary = scale * load(block, 8 * j), scale * load(block, 8 * j + 4)
        scatter(states, real, imaginary, a ^ p, b ^ p, c ^ p, d ^ p)
        p ^= 2 * steps[trailing_zeros(j + 1)]


@inner
def _tangents(op: Any, table: Pointer, sign: float) -> tuple[tuple, Lanes]:
    """A triple's three tangents times `sign`, and the product of its cosines."""
    a, b, c = 8 * op.seeds[0], 8 * op.seeds[1], 8 * op.seeds[2]
    ca, cb, cc = load(table, a), load(table, b), load(table, c)
    sa, sb, sc = sign * load(table, a + 4), sign * load(table, b + 4), sign * load(table, c + 4)
    return (sa / ca, sb / cb, sc / cc), ca * cb * cc


@inner
def _settle(block: Pointer, size: int, scale: Lanes) -> Lanes:
    """Pay the cosines early in lanes that near overflow, and return what is still owed."""
    due = if_above(scale, 1e-30, every(1.0), scale)
    if not differ(due, every(1.0)):
        return scale
    for j in range(2 * size):
        store(block, 4 * j, due * load(block, 4 * j))
    return scale / due


@inner
def _forward(
    stage: Any, passes: np.ndarray, doublings: np.ndarray, table: Pointer, block: Pointer
) -> Lanes:
    scale = every(1.0)
    for i in range(stage.first_pass, stage.last_pass):
        op = passes[i]
        if op.is_triple:
            tangents, cosines = _tangents(op, table, 1.0)
            shear(op, block, tangents)
            scale = _settle(block, stage.size, scale * cosines)
        else:
            for step in range(op.first_doubling, op.last_doubling):
                double(doublings[step], table)
            rotate(op, table, block)
    return scale


@inner
def _backward(
    stage: Any,
    passes: np.ndarray,
    doublings: np.ndarray,
    table: Pointer,
    block: Pointer,
    coblock: Pointer,
    sums: Pointer,
) -> Lanes:
    scale = every(1.0)
    for seed in range(stage.seeds):
        store(sums, 4 * seed, every(0.0))
    for i in range(stage.last_pass - 1, max(stage.first_pass, stage.first_trained) - 1, -1):
        op, weight = passes[i], scale * scale
        if op.is_triple:
            tangents, cosines = _tangents(op, table, -1.0)
            da, db, dc = unshear(op, block, coblock, tangents)
            store(sums, 4 * op.seeds[0], weight * da)
            store(sums, 4 * op.seeds[1], weight * db)
            store(sums, 4 * op.seeds[2], weight * dc)
            _settle(block, stage.size, scale * cosines)
            scale = _settle(coblock, stage.size, scale * cosines)
        else:
            for step in range(op.first_doubling, op.last_doubling):
                double(doublings[step], table)
            unrotate(op, table, block, coblock, sums, weight)
            for step in range(op.last_doubling - 1, op.first_doubling - 1, -1):
                halve(doublings[step], sums)
    return scale


@entry(
    *map(array, (STAGE, PASS, DOUBLING, TERM)),
    _GIVEN,
    _STATES,
    _STATES,
    _FOUND,
    array(float),
    *[types.int64] * 4,
)
def run(
    stages: np.ndarray,
    passes: np.ndarray,
    doublings: np.ndarray,
    terms: np.ndarray,
    angles: np.ndarray,
    states: np.ndarray,
    costates: np.ndarray,
    slopes: np.ndarray,
    workspace: np.ndarray,
    first: int,
    stop: int,
    part: int,
    parts: int,
) -> None:
    """Run the stages from `first` up to `stop` on one part of the blocks of every row.

    Forwards, `states` (rows, 2**n) must be 0 before stage 0. If `stop` is below `first` the stages
    are undone, on `costates` too, and derivatives are added to `slopes` (rows, slots).
    """
    rows, width = states.shape
    backwards = stop < first
    for row in range(0, rows, 4):
        for number in range(first, stop, -1 if backwards else 1):
            stage = stages[number]
            size, bits = stage.size, stage.coset_bits
            # The gaps keep equal indices of the two vectors out of one cache set.
            block = aligned(address(workspace))
            coblock = shifted(block, 8 * size + 264)
            table = shifted(coblock, 8 * size + 136)
            sums = shifted(table, 8 * (stage.seeds + size))
            known = shifted(sums, 4 * (stage.seeds + size))
            if row == 0 or abs(stop - first) > 1:
                for seed in range(stage.seeds):
                    store(known, 4 * seed, every(np.nan))
            last = (min(row + 4, rows) << bits) - 1
            count = (last - (row << bits)) // 4 + 1
            for k in range(count * part // parts, count * (part + 1) // parts):
                u = (row << bits) + 4 * k
                units = (u, min(u + 1, last), min(u + 2, last), min(u + 3, last))
                starts = (
                    _start(stage, u, width),
                    _start(stage, units[1], width),
                    _start(stage, units[2], width),
                    _start(stage, units[3], width),
                )
                sow(stage, terms, angles, units, table, sums, known)
                if number or backwards:
                    _fetch(stage, address(states), starts, block)
                else:
                    for j in range(2 * size):
                        store(block, 4 * j, every(0.0))
                    store(block, 0, every(1.0))
                if backwards:
                    _fetch(stage, address(costates), starts, coblock)
                    scale = _backward(stage, passes, doublings, table, block, coblock, sums)
                    reap(stage, terms, slopes, units, sums)
                    if stage.first_trained >= stage.first_pass:
                        continue
                    _put_back(stage, address(costates), starts, coblock, scale)
                else:
                    scale = _forward(stage, passes, doublings, table, block)
                _put_back(stage, address(states), starts, block, scale)


@entry(_STATES, _FOUND)
def measure(states: np.ndarray, probabilities: np.ndarray) -> None:
    """Sum |amplitude|² over each run of amplitudes that shares its highest bits."""
    source, out = address(states), address(probabilities)
    floats = 2 * states.shape[1] // probabilities.shape[1]
    for i in range(probabilities.size):
        if floats == 2:
            out[i] = source[2 * i] * source[2 * i] + source[2 * i + 1] * source[2 * i + 1]
        else:
            total = every(0.0)
            for j in range(i * floats, (i + 1) * floats, 4):
                total = total + load(source, j) * load(source, j)
            a, b, c, d = unpack(total)
            out[i] = (a + b) + (c + d)


@entry(_STATES, _GIVEN, _STATES)
def weigh(states: np.ndarray, cotangent: np.ndarray, costates: np.ndarray) -> None:
    """The derivative of Σ cotangent · probabilities in the states: the transpose of `measure`."""
    source, weights, out = address(states), address(cotangent), address(costates)
    floats = 2 * states.shape[1] // cotangent.shape[1]
    for i in range(cotangent.size):
        weight = 2 * weights[i]
        if floats == 2:
            out[2 * i], out[2 * i + 1] = weight * source[2 * i], weight * source[2 * i + 1]
        else:
            for j in range(i * floats, (i + 1) * floats, 4):
                store(out, j, weight * load(source, j))
