"""Runs a program forwards for states, and backwards for gradients.

Each lane holds one block of one row. No lane ever sees another, so a row's result does not
depend on its batch or on the threads. `scale` is the product of the cosines that triples owe.
"""

from typing import Any

import numpy as np
from numba import types

from qmlbench.backends.native.lanes import (
    LANES,
    Lanes,
    Pointer,
    address,
    aligned,
    array,
    capped,
    differ,
    entry,
    every,
    every_four,
    gather,
    load,
    load_four,
    scatter,
    shifted,
    store,
    total,
    trailing_zeros,
)
from qmlbench.backends.native.passes import (
    double,
    enter,
    halve,
    look_up,
    rotate,
    shear,
    unrotate,
    unshear,
)
from qmlbench.backends.native.program import DOUBLING, PASS, STAGE, TERM
from qmlbench.backends.native.seeds import reap, sow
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
def _fetch(stage: Any, states: Pointer, starts: Lanes, block: Pointer) -> None:
    steps, p = stage.steps, 0
    for j in range(stage.size):
        real, imaginary = gather(states, starts, p)
        enter(block, j, real, imaginary)
        p ^= 2 * steps[trailing_zeros(j + 1)]


@inner
def _put_back(stage: Any, states: Pointer, starts: Lanes, block: Pointer, scale: Lanes) -> None:
    steps, p = stage.steps, 0
    for j in range(stage.size):
        real, imaginary = look_up(block, j)
        scatter(states, starts, p, scale * real, scale * imaginary)
        p ^= 2 * steps[trailing_zeros(j + 1)]


@inner
def _tangents(op: Any, table: Pointer, sign: float) -> tuple[tuple, Lanes]:
    """A triple's three tangents times `sign`, and the product of its cosines."""
    ca, sa = look_up(table, op.seeds[0])
    cb, sb = look_up(table, op.seeds[1])
    cc, sc = look_up(table, op.seeds[2])
    return (sign * sa / ca, sign * sb / cb, sign * sc / cc), ca * cb * cc


@inner
def _settle(block: Pointer, size: int, scale: Lanes) -> Lanes:
    """Pay the cosines early in lanes that near overflow, and return what is still owed."""
    due = capped(scale, 1e-30, 1.0)
    if not differ(due, every(1.0)):
        return scale
    for j in range(2 * size):
        store(block, LANES * j, due * load(block, LANES * j))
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
        store(sums, LANES * seed, every(0.0))
    for i in range(stage.last_pass - 1, max(stage.first_pass, stage.first_trained) - 1, -1):
        op, weight = passes[i], scale * scale
        if op.is_triple:
            tangents, cosines = _tangents(op, table, -1.0)
            da, db, dc = unshear(op, block, coblock, tangents)
            store(sums, LANES * op.seeds[0], weight * da)
            store(sums, LANES * op.seeds[1], weight * db)
            store(sums, LANES * op.seeds[2], weight * dc)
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

    `angles` is (slots, rows). Forwards, `states` (rows, 2**n) must be 0 before stage 0. If `stop`
    is below `first` the stages are undone, on `costates` too, adding derivatives to `slopes`.
    """
    rows, width = states.shape
    backwards = stop < first
    for row in range(0, rows, LANES):
        for number in range(first, stop, -1 if backwards else 1):
            stage = stages[number]
            size, bits = stage.size, stage.coset_bits
            # The gaps keep equal indices of the two vectors out of one cache set.
            block = aligned(address(workspace))
            coblock = shifted(block, 2 * LANES * size + 264)
            table = shifted(coblock, 2 * LANES * size + 136)
            sums = shifted(table, 2 * LANES * (stage.seeds + size))
            known = shifted(sums, LANES * (stage.seeds + size))
            if row == 0 or abs(stop - first) > 1:
                for seed in range(stage.seeds):
                    store(known, LANES * seed, every(np.nan))
            last = (min(row + LANES, rows) << bits) - 1
            count = (last - (row << bits)) // LANES + 1
            for k in range(count * part // parts, count * (part + 1) // parts):
                unit = (row << bits) + LANES * k
                for lane in range(LANES):
                    block[lane] = _start(stage, min(unit + lane, last), width)
                starts = load(block, 0)
                sow(stage, terms, angles, unit, last, table, sums, known)
                if number or backwards:
                    _fetch(stage, address(states), starts, block)
                else:
                    for j in range(2 * size):
                        store(block, LANES * j, every(0.0))
                    store(block, 0, every(1.0))
                if backwards:
                    _fetch(stage, address(costates), starts, coblock)
                    scale = _backward(stage, passes, doublings, table, block, coblock, sums)
                    reap(stage, terms, slopes, unit, last, sums)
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
            squares = every_four(0.0)
            for j in range(i * floats, (i + 1) * floats, 4):
                squares = squares + load_four(source, j) * load_four(source, j)
            out[i] = total(squares)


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
                store(out, j, weight * load_four(source, j))
