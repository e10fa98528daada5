"""The built-in engine as a simulator."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from qmlbench.backends import gram, native
from qmlbench.backends.noise.model import UniformNoise
from qmlbench.backends.outcomes import marginal
from qmlbench.backends.simulator import Block, Simulator
from qmlbench.circuits.compiling import in_elementary_gates
from qmlbench.circuits.measurements import OverlapTest, swap_test
from qmlbench.circuits.template import Template


class NativeSimulator(Simulator):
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

    def densities(self, template: Template, angles: np.ndarray) -> np.ndarray:
        assert self.noise
        return native.densities(template, self.noise.channels(template), angles)

    def effects(self, template: Template, angles: np.ndarray, values: np.ndarray) -> np.ndarray:
        assert self.noise
        return native.effects(template, self.noise.channels(template), angles, values)

    def factorised(self, template: Template, test: OverlapTest, factor: int) -> Block | None:
        """Also a SWAP test, unless routing or folding mixes its own gates with the encodings'.

        Its noisy gates are the same for every pair, so their effect is one bilinear form in the
        two states' Pauli coefficients.
        """
        if test != "swap" or factor > 1 or not isinstance(self.noise, UniformNoise):
            return super().factorised(template, test, factor)
        n, misreading = template.num_qubits, self.noise.confusion(1)[0]
        prepare = partial(self.densities, in_elementary_gates(template))
        compare = in_elementary_gates(swap_test(n))

        def block(left: np.ndarray, right: np.ndarray, values: np.ndarray) -> np.ndarray:
            effect = self.effects(compare, np.empty((1, 0)), np.repeat(values @ misreading, 4**n))
            form = effect.reshape(4, 4**n, 4**n)[:2].sum(axis=0)  # the control starts as (I + Z)/2
            return gram.traces(
                lambda rows: prepare(rows) @ form, left, prepare, right, num_qubits=n
            )

        return block
