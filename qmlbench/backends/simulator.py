"""What every simulator shares. A new one supplies the four methods that are missing."""

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from qmlbench.backends import gram, sampling
from qmlbench.backends.bases import squared_in_basis
from qmlbench.backends.device import Counts
from qmlbench.backends.mitigation import folded
from qmlbench.backends.noise.model import NoiseModel, noise_model
from qmlbench.backends.outcomes import marginal, per_bit
from qmlbench.backends.spec import SimulatorSpec
from qmlbench.backends.threads import thread_count
from qmlbench.circuits.measurements import OverlapTest
from qmlbench.circuits.template import Template
from qmlbench.core.seeds import Ids

CHUNK_NUMBERS = 2**22  # amplitudes and angles of the rows in hand

Block = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""Left and right angles, and a value for each outcome of a test -> its (L, R) exact means."""


class Simulator:
    """A `Device` that also gives exact results. With noise, it takes compiled templates."""

    def __init__(self, spec: SimulatorSpec) -> None:
        self.noise: NoiseModel | None = noise_model(spec.noise) if spec.noise else None

    def states(self, template: Template, angles: np.ndarray) -> np.ndarray:
        """(rows, slots) -> (rows, 2**n) amplitudes without noise, up to a phase per row."""
        raise NotImplementedError

    def noisy_probabilities(
        self, template: Template, angles: np.ndarray, qubits: Sequence[int]
    ) -> np.ndarray:
        """(rows, 2**k) before readout, with a row of `noise.channels` applied after each gate."""
        raise NotImplementedError

    def densities(self, template: Template, angles: np.ndarray) -> np.ndarray:
        """(rows, 4**n): each noisy state ρ as real coefficients."""
        raise NotImplementedError

    def effects(self, template: Template, angles: np.ndarray, values: np.ndarray) -> np.ndarray:
        """(rows, 4**n): the observable diag(`values`) carried backwards through the noisy circuit.

        The dot product of such an E with a row of `densities` is Tr[E ρ].
        """
        raise NotImplementedError

    def pure_probabilities(
        self, template: Template, angles: np.ndarray, qubits: Sequence[int]
    ) -> np.ndarray:
        return marginal(squared_in_basis(self.states(template, angles)), qubits)

    def probabilities(
        self, template: Template, angles: np.ndarray, qubits: Sequence[int]
    ) -> np.ndarray:
        """(rows, 2**k): the exact distribution of what is read from `qubits`."""
        if not self.noise:
            return self.pure_probabilities(template, angles, qubits)
        exact = self.noisy_probabilities(template, angles, qubits)
        return per_bit(self.noise.confusion(template.num_qubits)[list(qubits)], exact)

    def in_bases(
        self, template: Template, angles: np.ndarray, bases: Sequence[str]
    ) -> Iterator[np.ndarray]:
        """For each Pauli basis, (rows, 2**k) on its qubits that are not I. Simulates once."""
        states = self.states(template, angles)
        for basis in bases:
            measured = [qubit for qubit, letter in enumerate(basis) if letter != "I"]
            yield marginal(squared_in_basis(states, basis), measured)

    def fidelities(
        self, template: Template, left: np.ndarray, right: np.ndarray | None
    ) -> np.ndarray:
        """Every squared overlap, from one state a row."""
        n = template.num_qubits
        return gram.fidelities(lambda rows: self.states(template, rows), left, right, num_qubits=n)

    def factorised(self, template: Template, test: OverlapTest, factor: int) -> Block | None:
        """A way to a noisy block of overlap tests from L + R simulations in place of L R, if any.

        A fidelity test's mean is Tr[E_j ρ_i], where ρ_i is the noisy state and E_j the observable
        carried backwards through readout and the noisy inverse. `factor` folds both halves.
        """
        if not self.noise or test != "fidelity":
            return None
        half, n = folded(self.noise.compile(template)[0], factor), template.num_qubits
        undo, misreading = half.inverse(), self.noise.confusion(n).transpose(0, 2, 1)

        def block(left: np.ndarray, right: np.ndarray, values: np.ndarray) -> np.ndarray:
            before_readout = per_bit(misreading, values[None])[0]
            return gram.traces(
                lambda rows: self.densities(half, np.tile(rows, factor)),
                left,
                lambda rows: self.effects(undo, np.tile(rows, factor), before_readout),
                right,
                num_qubits=n,
            )

        return block

    def chunk_rows(self, template: Template, shots: int | None) -> int:
        amplitudes = (4 if self.noise else 2) ** template.num_qubits
        return max(1, CHUNK_NUMBERS // (amplitudes + template.num_slots + 64))

    def run(
        self,
        template: Template,
        angles: np.ndarray,
        *,
        qubits: Sequence[int],
        shots: int,
        draws: Ids,
    ) -> list[Counts]:
        outcomes, counts, starts = self.counts(template, angles, qubits, shots, draws)
        spans = pairwise([*starts.tolist(), len(counts)])
        return [Counts(outcomes[a:b], counts[a:b]) for a, b in spans]

    def counts(
        self, template: Template, angles: np.ndarray, qubits: Sequence[int], shots: int, draws: Ids
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The results of `run`, as `outcomes.joined` gives them."""
        # The libraries' own samplers have no seed, or one that depends on a circuit's place in
        # its batch, so shots are drawn here from each circuit's probabilities.
        table = sampling.multinomial(self.probabilities(template, angles, qubits), shots, draws)
        rows, outcomes = np.nonzero(table)
        counts = table[rows, outcomes].astype(np.int64)
        return outcomes, counts, np.searchsorted(rows, np.arange(len(table)))


def real_form(matrix: np.ndarray) -> np.ndarray:
    """A Hermitian matrix as a real vector, such that a dot product is the trace of a product."""
    return (matrix.real + matrix.imag).ravel()


def library_threads() -> int:
    """How many threads Aer and Braket may use: OMP_NUM_THREADS, or else as many as `native`."""
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    return max(int(limit), 1) if limit else thread_count()
