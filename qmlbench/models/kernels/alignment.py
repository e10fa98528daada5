"""Training an encoding's weights to raise the centred kernel–target alignment of small batches."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from qmlbench.backends.gradients import Linearize, Pullback, gradient_ledgers, linearizer
from qmlbench.circuits.encodings import build_encoding
from qmlbench.circuits.measurements import commuting_bases, in_basis, overlap_circuit
from qmlbench.core.errors import InputError
from qmlbench.core.ledger import Ledger, unmetered
from qmlbench.core.seeds import derive_seed, draw_ids
from qmlbench.models.kernels.kernel import Kernel
from qmlbench.models.kernels.projected import ProjectedKernel, gaussian
from qmlbench.models.kernels.reductions import local_paulis

if TYPE_CHECKING:
    from qmlbench.circuits.expressions import Binding
    from qmlbench.circuits.template import Template
    from qmlbench.models.training.loop import Trained
    from qmlbench.models.training.settings import Training

_START_SPREAD = 0.1  # around weights of 1, which leave w·x the untrained encoding


class _Probe(NamedTuple):
    """A circuit that each step runs, and how its outcomes become the numbers wanted."""

    template: Template
    qubits: tuple[int, ...]
    trained: tuple[int, ...]
    readout: np.ndarray  # (2**measured qubits, numbers)


def align_weights(
    kernel: Kernel, X: np.ndarray, targets: np.ndarray, settings: Training
) -> Trained:
    """Train towards the ideal kernel T Tᵀ of the (rows, outputs) `targets`."""
    with unmetered():
        from qmlbench.models.training.loop import train

    template, binding = _binding(kernel, X)
    measure = _measurer(kernel, _probes(kernel, template, binding.trained), settings)
    if isinstance(kernel, ProjectedKernel):
        linearize = partial(_projected_gram, kernel, X.shape[1], measure)
    else:
        linearize = partial(_overlap_gram, measure)

    def objective(weights: np.ndarray, rows: np.ndarray, draw: int) -> tuple[float, Callable]:
        gram, to_angles = linearize(binding.angles(weights, rows), draw)
        value, slope = centred_alignment(gram, targets[rows])
        return -value, lambda: binding.pullback(weights, rows, to_angles(-slope))

    def start(rng: np.random.Generator) -> np.ndarray:
        given = 1.0 if kernel.weights is None else np.asarray(kernel.weights)
        return given + rng.normal(0, _START_SPREAD, binding.num_weights)

    with kernel.meter:
        return train(objective, start, len(X), settings, derive_seed(kernel.seed(), "align"))


def alignment_bound(kernel: Kernel, features: int, rows: int, settings: Training) -> Ledger:
    """The most that `align_weights` bills."""
    template, binding = _binding(kernel, np.ones((1, features)))
    batch = settings.batch_rows(rows)
    circuits = batch * (batch - 1) // 2 if kernel.test else batch
    loss = gradient = Ledger()
    for probe in _probes(kernel, template, binding.trained):
        sizes = {"measured": len(probe.qubits), "trained": len(probe.trained)}
        forward, shifted = gradient_ledgers(probe.template, circuits, **sizes, shots=kernel.shots)
        loss, gradient = loss + forward, gradient + shifted
    return settings.bound(loss, gradient)


def centred_alignment(gram: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    """The cosine between the centred matrices K and T Tᵀ, and its derivative by K."""
    targets = targets - targets.mean(axis=0)
    ideal = targets @ targets.T
    centred = gram - gram.mean(axis=0) - gram.mean(axis=1)[:, None] + gram.mean()
    size, ideal_size = np.linalg.norm(centred), np.linalg.norm(ideal)
    if size * ideal_size < 1e-12:  # one class in the batch, or one state
        return 0.0, np.zeros_like(gram)
    value = float(np.vdot(centred, ideal) / (size * ideal_size))
    return value, (ideal / ideal_size - value * centred / size) / size


def _binding(kernel: Kernel, X: np.ndarray) -> tuple[Template, Binding]:
    encoding = build_encoding(kernel.encoding, X.shape[1])
    if not encoding.num_weights:
        raise InputError(
            "`align` needs an encoding with weights: {kind: reuploading, trainable: true}, or a "
            "circuit of your own with parameters beside x[0], x[1], …"
        )
    columns = range(encoding.num_weights, len(encoding.template.parameters))
    return encoding.template, encoding.template.bind(columns, encoding.values(X))


def _probes(kernel: Kernel, template: Template, trained: tuple[int, ...]) -> list[_Probe]:
    qubits = tuple(range(template.num_qubits))
    if kernel.test:
        both = (*trained, *(slot + template.num_slots for slot in trained))
        circuit = overlap_circuit(template, kernel.test)
        if kernel.test == "swap":
            return [_Probe(circuit, (0,), both, np.array([[1.0], [-1.0]]))]
        return [_Probe(circuit, qubits, both, np.eye(2 ** len(qubits), 1))]

    assert isinstance(kernel, ProjectedKernel)
    paulis, probes = local_paulis(len(qubits), kernel.reduction), []
    masks = [int("".join("0" if letter == "I" else "1" for letter in p), 2) for p in paulis]
    for basis, members in commuting_bases(paulis).items():
        odd = np.bitwise_count(np.arange(2 ** len(qubits))[:, None] & masks) % 2
        readout = np.where(odd, -1.0, 1.0) * np.isin(np.arange(len(paulis)), members)
        probes.append(_Probe(in_basis(template, basis), qubits, trained, readout))
    return probes


def _measurer(kernel: Kernel, probes: list[_Probe], settings: Training) -> Linearize:
    """(angles, draw) -> the (rows, numbers) read from all probes, and the pullback to angles."""
    adjoint = settings.gradient == "auto"
    prepare = partial(linearizer, kernel.opened(), shots=kernel.shots, adjoint=adjoint)
    linearizers = [prepare(p.template, qubits=p.qubits, trained=p.trained) for p in probes]

    def measure(angles: np.ndarray, draw: int) -> tuple[np.ndarray, Pullback]:
        draws = draw_ids(draw, np.arange(len(probes))).tolist()
        runs = [
            (probe.readout, *linearize(angles, own))
            for probe, linearize, own in zip(probes, linearizers, draws, strict=True)
        ]
        return (
            np.sum([probabilities @ readout for readout, probabilities, _ in runs], axis=0),
            lambda slope: np.sum([back(slope @ readout.T) for readout, _, back in runs], axis=0),
        )

    return measure


def _overlap_gram(measure: Linearize, angles: np.ndarray, draw: int) -> tuple[np.ndarray, Pullback]:
    left, right = np.triu_indices(len(angles), 1)
    entries, to_pairs = measure(np.hstack([angles[left], angles[right]]), draw)
    gram = np.eye(len(angles))
    gram[left, right] = gram[right, left] = entries[:, 0]

    def to_angles(slope: np.ndarray) -> np.ndarray:
        of_left, of_right = np.hsplit(to_pairs(2 * slope[left, right, None]), 2)
        total = np.zeros_like(angles)
        np.add.at(total, left, of_left)
        np.add.at(total, right, of_right)
        return total

    return gram, to_angles


def _projected_gram(
    kernel: ProjectedKernel, width: int, measure: Linearize, angles: np.ndarray, draw: int
) -> tuple[np.ndarray, Pullback]:
    features, from_features = measure(angles, draw)
    metric = kernel.metric(features, width)
    gram = gaussian(features, features, metric)

    def to_angles(slope: np.ndarray) -> np.ndarray:
        pulls = slope * gram
        slope = -4 * metric * (pulls.sum(axis=1)[:, None] * features - pulls @ features)
        if kernel.adapts_gamma:
            # γ ∝ 1/variance makes the kernel blind to stretching the features about their mean.
            stretch = features - features.mean()
            slope -= np.vdot(slope, stretch) / (np.vdot(stretch, stretch) or 1.0) * stretch
        return from_features(slope)

    return gram, to_angles
