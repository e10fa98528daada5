"""Outcome probabilities of state vectors, measured in a Pauli basis."""

import numpy as np
from numba import njit, types

from qmlbench.core.jit import compiled

_BLOCK = 2**12  # numbers that stay in cache while all the qubits within them are turned
_states = types.Array(types.complex128, 2, "A", readonly=True)


def squared_in_basis(states: np.ndarray, basis: str = "") -> np.ndarray:
    """(rows, 2**n) amplitudes -> probabilities, with a letter of `basis` for each qubit."""
    bits = {
        letter: sum(1 << i for i, x in enumerate(basis[::-1]) if x == letter) for letter in "XY"
    }
    return _turn_and_square(states, bits["X"] | bits["Y"], bits["Y"])


@njit
def _butterflies(numbers: np.ndarray, gap: int) -> None:
    """An unnormalised H between the numbers that are `gap` apart."""
    step = np.uint64(gap)  # unsigned indices cannot wrap around, so the loop vectorises
    for first in range(0, len(numbers), 2 * gap):
        for i in range(np.uint64(first), np.uint64(first + gap)):
            a, b = numbers[i], numbers[i + step]
            numbers[i], numbers[i + step] = a + b, a - b


@compiled(types.float64[:, ::1](_states, types.int64, types.int64))
def _turn_and_square(states: np.ndarray, turned: int, phased: int) -> np.ndarray:
    """S† on the bits of `phased`, then H on those of `turned`."""
    rows, size = states.shape
    probabilities, state = np.empty((rows, size)), np.empty(size, np.complex128)
    numbers, phases = state.view(np.float64), np.array([1, -1j, -1, 1j])
    gaps = [2 << bit for bit in range(62) if turned >> bit & 1]
    quarters, done = np.zeros(size, np.uint8), 1  # how many phased bits each index has, mod 4
    while done < size:
        for i in range(done):
            quarters[done + i] = (quarters[i] + (phased & done > 0)) & 3
        done *= 2
    for row in range(rows):
        for i in range(size):
            state[i] = states[row, i] * phases[quarters[i]]
        for first in range(0, 2 * size, _BLOCK):
            for gap in gaps:
                if gap < _BLOCK:
                    _butterflies(numbers[first : first + _BLOCK], gap)
        for gap in gaps:
            if gap >= _BLOCK:
                _butterflies(numbers, gap)
        scale = 0.5 ** len(gaps)
        for i in range(size):
            probabilities[row, i] = scale * (state[i].real ** 2 + state[i].imag ** 2)
    return probabilities
