"""What theory guarantees about examples and shots. Counts are sufficient, not necessary."""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from qmlbench.core.errors import InputError

OverlapTest = Literal["fidelity", "swap"]


def finite_class_gap(rows: int, predictors: int = 1, delta: float = 0.05) -> float:
    """√(ln(2|H|/δ) / 2m): with probability 1 − δ, no predictor's risk is further from its mean
    loss on m independent rows. Losses lie in [0, 1], and the class is fixed beforehand."""
    _check(delta, rows=rows, predictors=predictors)
    return math.sqrt(math.log(2 * predictors / delta) / (2 * rows))


def examples_needed(epsilon: float, predictors: int = 1, delta: float = 0.05) -> int:
    """The rows that bring `finite_class_gap` down to ε."""
    _check(delta, epsilon=epsilon)
    return _round_up((finite_class_gap(1, predictors, delta) / epsilon) ** 2)


def gate_count_scale(rows: int, trained_gates: int, uses: int = 1) -> float:
    """√(T ln(eMT) / m) for T trained gates, each used M times (Caro et al. 2022).

    This is how the generalisation gap scales. Its constant is left out, so it is no bound.
    """
    _check(rows=rows, trained_gates=trained_gates, uses=uses)
    return math.sqrt(trained_gates * math.log(math.e * uses * trained_gates) / rows)


def gradient_shot_variance(shots: int) -> float:
    """The most that shots add to the variance of a parameter-shift gradient: 1 / 2S."""
    _check(shots=shots)
    return 1 / (2 * shots)


def gradient_shots(gradient: float, deviations: float = 3.0) -> int:
    """z² / 2g²: shots at each shift that put a gradient z standard deviations from zero."""
    _check(gradient=abs(gradient), deviations=deviations)
    return _round_up(deviations**2 / (2 * gradient**2))


def wrong_sign_chance(gradient: float, shots: int) -> float:
    """exp(−Sg²) bounds the chance that an estimated gradient is zero or has the wrong sign."""
    _check(shots=shots)
    return math.exp(-shots * gradient**2)


def gradient_sign_shots(gradient: float, delta: float = 0.05) -> int:
    """ln(1/δ) / g²: shots at each shift that bring `wrong_sign_chance` down to δ."""
    _check(delta, gradient=abs(gradient))
    return _round_up(math.log(1 / delta) / gradient**2)


def shot_variance(kernel: ArrayLike, shots: int, test: OverlapTest = "fidelity") -> np.ndarray:
    """The variance of an estimated entry k: k(1 − k)/S, or (1 − k²)/S for the SWAP test."""
    _check(shots=shots)
    k = np.clip(kernel, 0.0, 1.0)
    return {"fidelity": k * (1 - k), "swap": 1 - k**2}[test] / shots


def kernel_miss_chance(epsilon: float, shots: int, entries: int = 1) -> float:
    """2J exp(−Sε²/2) bounds the chance that any of J estimated entries is off by ε or more."""
    _check(epsilon=epsilon, shots=shots, entries=entries)
    return min(1.0, 2 * entries * math.exp(-shots * epsilon**2 / 2))


def kernel_shots(entries: int, epsilon: float, delta: float = 0.05) -> int:
    """2 ln(2J/δ) / ε²: shots for each entry that bring `kernel_miss_chance` down to δ."""
    _check(delta, entries=entries, epsilon=epsilon)
    return _round_up(2 * math.log(2 * entries / delta) / epsilon**2)


def _round_up(count: float) -> int:
    return math.ceil(count * (1 - 1e-14))  # a whole number must not grow by its rounding error


def _check(delta: float = 0.5, **positive: float) -> None:
    if not 0 < delta < 1:
        raise InputError(f"delta is a chance of failure, between 0 and 1, not {delta}.")
    for name, value in positive.items():
        if not value > 0:
            raise InputError(f"{name} must be above zero, not {value}.")
