"""Why a quantum model learns or fails to. `K` is an exact (rows, rows) Gram matrix."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qmlbench.analysis import bounds
from qmlbench.core.errors import InputError

SAME_STATE = 1e-9  # squared distance in feature space
RBF_WIDTHS = (0.25, 1.0, 4.0, 16.0, 64.0)  # γ, in units of 1 / (features · variance)
SPECTRUM_ROWS = 256  # `kernel_diagnostics` decomposes no larger matrix


def concentration(K: ArrayLike) -> tuple[float, float]:
    """The mean and variance of the entries off the diagonal."""
    entries = _off_diagonal(K)
    return float(entries.mean()), float(entries.var())


def effective_rank(K: ArrayLike) -> float:
    """exp of the entropy of the normalised spectrum: 1 if all rows look alike, m if none do."""
    eigenvalues = np.linalg.eigvalsh(_gram(K))
    shares = eigenvalues[eigenvalues > 0] / eigenvalues[eigenvalues > 0].sum()
    return float(np.exp(-shares @ np.log(shares)))


def shots_to_resolve(K: ArrayLike, test: bounds.OverlapTest = "fidelity") -> float:
    """The shots at which an entry's shot variance equals the variance between entries."""
    entries = _off_diagonal(K)
    if np.ptp(entries) < 1e-14:
        return np.inf
    return float(bounds.shot_variance(entries, 1, test).mean() / entries.var())


def alignment(K: ArrayLike, y: ArrayLike, *, classification: bool = True) -> float:
    """The cosine between K and the labels' own kernel, which is yyᵀ for labels ±1.

    With k classes that kernel is 1 within a class and −1/(k − 1) across. Numbers are centred.
    """
    K, y = _gram(K), np.asarray(y)
    if classification:
        target = np.where(y[:, None] == y, 1.0, -1 / max(len(np.unique(y)) - 1, 1))
    else:
        target = np.outer(y - y.mean(), y - y.mean())
    size = np.linalg.norm(K) * np.linalg.norm(target)
    return float(np.vdot(K, target) / size) if size else 0.0


def geometric_difference(quantum: ArrayLike, classical: ArrayLike, ridge: float = 0.0) -> float:
    """g = √‖√K_Q K_C (K_C + λ)⁻² √K_Q‖ (Huang et al. 2021), for kernels of equal trace.

    Near 1, the classical kernel learns whatever the quantum one does. Only where g approaches
    √m can some labelling favour the quantum kernel.
    """
    eigenvalues, vectors = np.linalg.eigh(_gram(classical))
    eigenvalues = np.maximum(eigenvalues, 1e-10)
    # The matrix has the spectrum of this one, which needs no square root of K_Q.
    basis = vectors * (np.sqrt(eigenvalues) / (eigenvalues + ridge))
    return float(np.sqrt(max(np.linalg.eigvalsh(basis.T @ _gram(quantum) @ basis)[-1], 0)))


def nearest_classical_difference(K: ArrayLike, X: ArrayLike) -> float:
    """The least geometric difference from a linear or an RBF kernel on the (rows, features) X."""
    K, X = _gram(K), np.asarray(X, float)
    linear = X @ X.T
    distances = _squared_distances(linear) / (X.var(axis=0).sum() or 1.0)
    kernels = [linear, *(np.exp(-width * distances) for width in RBF_WIDTHS)]
    return min(geometric_difference(_unit_diagonal(K), _unit_diagonal(C)) for C in kernels)


def collisions(K: ArrayLike, y: ArrayLike) -> np.ndarray:
    """The (pairs, 2) positions of rows that have different labels and the same state."""
    y = np.asarray(y)
    return np.argwhere(np.triu(_same_state(K) & (y[:, None] != y)))


def error_floor(K: ArrayLike, y: ArrayLike) -> float:
    """The least error on these rows of any classifier that sees only their states."""
    return _floor(_same_state(K).argmax(axis=1), y)


def collision_diagnostics(
    K: ArrayLike, y: ArrayLike, X: ArrayLike | None = None
) -> dict[str, float]:
    """With X, also the part of the floor that comes from equal rows, whatever the encoding."""
    found = {"collisions": float(len(collisions(K, y))), "error_floor": error_floor(K, y)}
    if X is not None:
        found["data_floor"] = _floor(np.unique(X, axis=0, return_inverse=True)[1], y)
    return found


def kernel_diagnostics(
    K: ArrayLike,
    X: ArrayLike | None,
    y: ArrayLike,
    *,
    shots: int | None = None,
    test: bounds.OverlapTest | None = "fidelity",
    classification: bool = True,
    qubits: int | None = None,
) -> dict[str, float]:
    """Every kernel diagnostic by name.

    `test` is None where entries are not measured one by one, and `X` where the inputs are states.
    """
    K, first = _gram(K), slice(SPECTRUM_ROWS)
    found = {} if qubits is None else {"qubits": float(qubits)}
    if len(K) < 3:
        return found
    found["kernel_mean"], found["kernel_variance"] = concentration(K)
    found["effective_rank"] = effective_rank(K[first, first])
    found["alignment"] = alignment(K, y, classification=classification)
    if X is not None:
        rows = np.asarray(X)[first]
        found["geometric_difference"] = nearest_classical_difference(K[first, first], rows)
    if test:
        found["shots_to_resolve"] = shots_to_resolve(K, test)
        found["kernel_shots"] = bounds.kernel_shots(len(K) * (len(K) - 1) // 2, epsilon=0.05)
    if test and shots:
        found["shot_variance"] = float(bounds.shot_variance(_off_diagonal(K), shots, test).mean())
    return found | (collision_diagnostics(K, y, X) if classification else {})


def gradient_variance(gradients: ArrayLike) -> float:
    """The variance over random starts, averaged over weights, of (starts, weights) gradients."""
    return float(np.asarray(gradients).var(axis=0, ddof=1).mean())


def gradient_diagnostics(
    gradients: ArrayLike, *, qubits: int, trained_gates: int, uses: int = 1, rows: int
) -> dict[str, float]:
    """Every diagnostic of a trained circuit by name. Shots are for a gradient of typical size."""
    size = float(np.sqrt(np.mean(np.square(gradients))))
    flat = not size > 1e-14
    return {
        "qubits": qubits,
        "gradient_variance": gradient_variance(gradients),
        "gradient_shots": np.inf if flat else float(bounds.gradient_shots(size)),
        "gradient_sign_shots": np.inf if flat else float(bounds.gradient_sign_shots(size)),
        "generalisation_scale": bounds.gate_count_scale(rows, max(trained_gates, 1), max(uses, 1)),
    }


def as_records(found: Mapping[str, float]) -> dict[str, dict[str, Any]]:
    """Diagnostics as `Model.records` returns them."""
    return {"diagnostics": {"name": list(found), "value": [float(v) for v in found.values()]}}


def _gram(K: ArrayLike) -> np.ndarray:
    K = np.asarray(K, float)
    if K.ndim != 2 or K.shape[0] != K.shape[1] or not np.isfinite(K).all():
        raise InputError(f"a Gram matrix must be square and finite; this one has shape {K.shape}.")
    return (K + K.T) / 2  # noise makes it slightly asymmetric


def _off_diagonal(K: ArrayLike) -> np.ndarray:
    K = _gram(K)
    return K[~np.tri(len(K), dtype=bool)]


def _unit_diagonal(K: np.ndarray) -> np.ndarray:
    """Scaled so that the diagonal is 1 on average."""
    return K / (K.diagonal().mean() or 1.0)


def _squared_distances(K: np.ndarray) -> np.ndarray:
    return K.diagonal()[:, None] + K.diagonal() - 2 * K


def _same_state(K: ArrayLike) -> np.ndarray:
    return np.abs(_squared_distances(_gram(K))) < SAME_STATE


def _floor(groups: np.ndarray, y: ArrayLike) -> float:
    """The error of giving each group of rows its most common label."""
    classes = np.unique(y, return_inverse=True)[1]
    counts = np.zeros((len(groups), classes.max() + 1))
    np.add.at(counts, (groups, classes), 1)
    return float(1 - counts.max(axis=1).sum() / len(groups))
