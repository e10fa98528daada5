"""Overlaps of every pair of rows from one simulation a row, within a memory budget."""

from collections.abc import Callable

import numpy as np

Simulate = Callable[[np.ndarray], np.ndarray]

BUDGET = 3 * 2**30
"""Bytes of states or density matrices held at once. Past it, some rows are simulated again."""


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
    other = None if right is None else (states, right)
    return _pairs((states, left), other, 2**num_qubits, budget, _fidelity_tile)


def traces(
    densities: Simulate,
    left: np.ndarray,
    effects: Simulate | None = None,
    right: np.ndarray | None = None,
    *,
    num_qubits: int,
    budget: int = BUDGET,
) -> np.ndarray:
    """Tr(AB) for A in `densities(left)` and B in `effects(right)`: (len(left), len(right)).

    Both map rows of angles to Hermitian matrices, (rows, 2**n, 2**n) or flat. `effects` defaults
    to `densities` and `right` to `left`.
    """
    other = (effects or densities, left if right is None else right)
    same = effects is None and right is None
    return _pairs((densities, left), None if same else other, 4**num_qubits, budget, _trace_tile)


def _pairs(
    left: tuple[Simulate, np.ndarray],
    right: tuple[Simulate, np.ndarray] | None,
    width: int,
    budget: int,
    tile: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> np.ndarray:
    (first, rows), (second, columns) = left, right or left
    result = np.empty((len(rows), len(columns)))
    step = max(1, budget // (3 * 16 * width))
    for i in range(0, len(rows), step):
        a = first(rows[i : i + step]).reshape(-1, width)
        for j in range(0 if right else i, len(columns), step):
            b = a if not right and i == j else second(columns[j : j + step]).reshape(-1, width)
            result[i : i + step, j : j + step] = tile(a, b)
    return result if right else np.triu(result) + np.triu(result, 1).T


def _fidelity_tile(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.abs(a.conj() @ b.T) ** 2


def _trace_tile(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a.conj() @ b.T).real
