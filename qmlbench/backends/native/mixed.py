"""Noisy circuits, simulated on the real Pauli coefficients of four density matrices at a time.

A template here holds one-qubit gates, cx and cz. `channels` is (gates, 5), the noise after each
gate: depolarising of its qubits jointly, then amplitude and phase damping of each qubit.
"""

from typing import Any

import numpy as np

from qmlbench.backends.native.channels import LINK, OPERATION, STAGE, SWAPS, TURN, compile_noisy
from qmlbench.backends.native.lanes import (
    Pointer,
    address,
    aligned,
    array,
    entry,
    pack,
    shifted,
    store,
    unpack,
)
from qmlbench.backends.native.lanes import every_four as every
from qmlbench.backends.native.lanes import load_four as load
from qmlbench.backends.native.pure import checked, row_jobs
from qmlbench.backends.native.seeds import cosine_and_sine
from qmlbench.backends.outcomes import per_bit
from qmlbench.backends.threads import for_each
from qmlbench.circuits.template import Template
from qmlbench.core.jit import inner


def densities(template: Template, channels: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """(rows, 4**n): Tr[ρP] for each Pauli string P, counting I, Z, X, Y on each qubit."""
    return _simulate(template, channels, angles, np.ones(2**template.num_qubits))


def diagonals(template: Template, channels: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """(rows, 2**n): the probability of each outcome."""
    start = np.ones(2**template.num_qubits)
    return _walsh(_simulate(template, channels, angles, start, letters=2)).clip(0, 1)


def effects(
    template: Template, channels: np.ndarray, angles: np.ndarray, diagonal: np.ndarray
) -> np.ndarray:
    """(rows, 4**n): the observable diag(`diagonal`) carried backwards through the circuit.

    The dot product with a row of `densities` is its mean once the circuit has run on that state.
    """
    start = _walsh(np.reshape(diagonal, (1, 2**template.num_qubits)).astype(float))[0]
    return _simulate(template, channels, angles, start, backwards=True)


def _walsh(rows: np.ndarray) -> np.ndarray:
    """Between a diagonal and the coefficients of the strings of I and Z, divided by 2**n."""
    n = rows.shape[1].bit_length() - 1
    return per_bit(np.tile([[0.5, 0.5], [0.5, -0.5]], (n, 1, 1)), rows)


def _simulate(
    template: Template,
    channels: np.ndarray,
    angles: np.ndarray,
    start: np.ndarray,
    letters: int = 4,
    backwards: bool = False,
) -> np.ndarray:
    """From coefficients `start` on the strings of I and Z, to those of the first `letters`."""
    n, angles = template.num_qubits, checked(template, angles)
    code = compile_noisy(template, np.asarray(channels, float).tobytes(), backwards)
    start, result = np.array(start), np.empty((len(angles), letters**n))
    size = 64 * len(code[1]) + 4 * 4**n + 4**n // 8 + 16

    def work(rows: slice) -> None:
        _run(*code, SWAPS, angles[rows], start, result[rows], np.empty(size))

    cost = (len(code[1]) + 4) * (4**n // 8 + 10)
    for_each(work, row_jobs(len(angles), cost=cost, width=4**n))
    return result


@inner
def _place(index: int) -> int:
    """An index as an offset, with gaps that keep high qubits out of one cache set.

    The offsets of two indices with no bit in common add up to the offset of both.
    """
    return 4 * index + 8 * ((index >> 7) + (index >> 13) + (index >> 19))


@inner
def _build_turn(op: Any, links: np.ndarray, angles: Pointer, rows: tuple, matrix: Pointer) -> None:
    for cell in range(16):
        store(matrix, 4 * cell, every(cell % 5 == 0))
    a, b, c, d = rows
    for number in range(op.first_link, op.last_link):
        link = links[number]
        slot, m = link.slot, link.matrix
        if slot >= 0:
            angle = pack(angles[a + slot], angles[b + slot], angles[c + slot], angles[d + slot])
            cosine, sine = cosine_and_sine(angle)
            for j in range(0, 16, 4):
                u, w = load(matrix, 16 * link.source + j), load(matrix, 16 * link.target + j)
                store(matrix, 16 * link.source + j, cosine * u - sine * w)
                store(matrix, 16 * link.target + j, cosine * w + sine * u)
        for j in range(0, 16, 4):
            x0, x1 = load(matrix, j), load(matrix, j + 16)
            x2, x3 = load(matrix, j + 32), load(matrix, j + 48)
            for i in range(4):
                store(matrix, 16 * i + j, m[i, 0] * x0 + m[i, 1] * x1 + m[i, 2] * x2 + m[i, 3] * x3)


@inner
def _turn(op: Any, matrix: Pointer, state: Pointer) -> None:
    free, offsets = op.free, (0, _place(op.a), _place(2 * op.a), _place(3 * op.a))
    index = 0
    while True:
        at = shifted(state, _place(index))
        x0, x1 = load(at, 0), load(at, offsets[1])
        x2, x3 = load(at, offsets[2]), load(at, offsets[3])
        for i in range(4):
            m = shifted(matrix, 16 * i)
            total = load(m, 0) * x0 + load(m, 4) * x1 + load(m, 8) * x2 + load(m, 12) * x3
            store(at, offsets[i], total)
        index = (index - free) & free  # the next index within the mask
        if not index:
            break


@inner
def _couple(op: Any, swaps: np.ndarray, state: Pointer) -> None:
    free = op.free
    for i in range(swaps.shape[1]):
        p, q = swaps[op.kind - 1, i, 0], swaps[op.kind - 1, i, 1]
        factor = every(op.kept * swaps[op.kind - 1, i, 2])
        first = shifted(state, _place((p >> 2) * op.a + (p & 3) * op.b))
        second = shifted(state, _place((q >> 2) * op.a + (q & 3) * op.b))
        index = 0
        while True:
            at = _place(index)
            u, w = load(first, at), load(second, at)
            store(first, at, factor * w)
            store(second, at, factor * u)
            index = (index - free) & free
            if not index:
                break


@entry(
    *map(array, (STAGE, OPERATION, LINK)),
    array(int, 3),
    array(float, 2, readonly=True),
    array(float),
    array(float, 2),
    array(float),
)
def _run(
    stages: np.ndarray,
    operations: np.ndarray,
    links: np.ndarray,
    swaps: np.ndarray,
    angles: np.ndarray,
    start: np.ndarray,
    result: np.ndarray,
    workspace: np.ndarray,
) -> None:
    (rows, slots), size = angles.shape, start.size * start.size
    matrices = aligned(address(workspace))
    state = shifted(matrices, 64 * len(operations))
    diagonal = (size - 1) // 3
    wanted = size - 1 if result.shape[1] == size else diagonal
    for a in range(0, rows, 4):
        b, c, d = min(a + 1, rows - 1), min(a + 2, rows - 1), min(a + 3, rows - 1)
        for index in range(size):
            store(state, _place(index), every(0.0))
        index = 0
        for j in range(start.size):
            store(state, _place(index), every(start[j]))
            index = (index - diagonal) & diagonal
        for number in range(len(operations)):
            if operations[number].kind == TURN:
                starts = (a * slots, b * slots, c * slots, d * slots)
                matrix = shifted(matrices, 64 * number)
                _build_turn(operations[number], links, address(angles), starts, matrix)
        for k in range(len(stages)):
            stage = stages[k]
            while True:
                block = shifted(state, _place(index))
                for number in range(stage.first_operation, stage.last_operation):
                    if operations[number].kind == TURN:
                        _turn(operations[number], shifted(matrices, 64 * number), block)
                    else:
                        _couple(operations[number], swaps, block)
                index = (index - stage.others) & stage.others
                if not index:
                    break
        for j in range(result.shape[1]):
            values = unpack(load(state, _place(index)))
            result[a, j], result[b, j], result[c, j], result[d, j] = values
            index = (index - wanted) & wanted
