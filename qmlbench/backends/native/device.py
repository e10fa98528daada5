"""The built-in engine as a simulator."""

from collections.abc import Sequence

import numpy as np

from qmlbench.backends import gram, native
from qmlbench.backends.outcomes import marginal, per_bit
from qmlbench.backends.simulator import Simulator
from qmlbench.circuits.template import Template


class NativeSimulator(Simulator):
    has_adjoint = True

    def states(self, template: Template, angles: np.ndarray) -> np.ndarray:
        return native.states(template, angles)

    def pure_probabilities(
        self, template: Template, angles: np.ndarray, qubits: Sequence[int]
    ) -> np.ndarray:
        return native.probabilities(template, angles, qubits)

    def noisy_probabilities(
        self, template: Template, angles: np.ndarray, qubits: Sequence[int]
    ) -> np.ndarray:
        assert self.noise
        return marginal(native.diagonals(template, self.noise.channels(template), angles), qubits)

    def noisy_fidelities(
        self, half: Template, left: np.ndarray, right: np.ndarray, values: np.ndarray
    ) -> np.ndarray:
        """(L, R) means of the outcomes' `values` (2**n,) after `half` and then its inverse.

        Entry (i, j) is Tr[E_j ρ_i], where ρ_i is the noisy state and E_j the observable carried
        backwards through readout and the noisy inverse: L + R simulations in place of L R.
        """
        assert self.noise
        n, undo = half.num_qubits, half.inverse()
        before_readout = per_bit(self.noise.confusion(n).transpose(0, 2, 1), values[None])[0]
        forwards, backwards = self.noise.channels(half), self.noise.channels(undo)
        return gram.traces(
            lambda rows: native.densities(half, forwards, rows),
            left,
            lambda rows: native.effects(undo, backwards, rows, before_readout),
            right,
            num_qubits=n,
        )
