from itertools import product

import numpy as np
import pytest
from qiskit.quantum_info import DensityMatrix, Kraus, Pauli

from qmlbench.backends import native
from qmlbench.backends.native import channels as compiler
from qmlbench.circuits.template import Gate, fixed
from tests.backends.native.circuits import ARITY, random_template

NAMES = [name for name in ARITY if ARITY[name] == 1] + ["cx", "cz"] * 4


def depolarising(p, width):
    paulis = [Pauli("".join(letters)).to_matrix() for letters in product("IXYZ", repeat=width)]
    return Kraus([np.sqrt(1 - p) * paulis[0], *(np.sqrt(p) / 2**width * m for m in paulis)])


def by_kraus_operators(template, channels, row):
    rho = DensityMatrix.from_label("0" * template.num_qubits)
    circuit = template.to_qiskit().assign_parameters(row)
    for gate, instruction, rates in zip(template.gates, circuit.data, channels, strict=True):
        qubits = list(gate.qubits)
        rho = rho.evolve(instruction.operation, qubits).evolve(
            depolarising(rates[0], len(qubits)), qubits
        )
        for qubit, (decay, dephasing) in zip(qubits, rates[1:].reshape(2, 2), strict=False):
            for rate, jump in [(decay, [[0, 1], [0, 0]]), (dephasing, [[0, 0], [0, 1]])]:
                operators = [np.diag([1, np.sqrt(1 - rate)]), np.sqrt(rate) * np.array(jump)]
                rho = rho.evolve(Kraus(operators), [qubit])
    return rho.reverse_qargs()


def noisy_case(rng, qubits, gates, rows):
    template = random_template(rng, qubits, gates, NAMES)
    channels = rng.uniform(0, 0.2, (gates, 5)) * (rng.random((gates, 5)) < 0.5)
    return template, channels, rng.normal(size=(rows, template.num_slots)) * 3


@pytest.fixture(params=[2, compiler.STAGE_QUBITS])
def stage_width(request, monkeypatch):
    monkeypatch.setattr(compiler, "STAGE_QUBITS", request.param)
    compiler.compile_noisy.cache_clear()


def test_densities_agree_with_kraus_operators(stage_width):
    rng = np.random.default_rng(0)
    for qubits, gates in [(1, 0), (1, 12), (2, 25), (3, 30), (3, 30), (4, 30), (4, 3)]:
        template, channels, angles = noisy_case(rng, qubits, gates, rows=6)
        rho = by_kraus_operators(template, channels, angles[-1])
        paulis = [Pauli("".join(letters)) for letters in product("IZXY", repeat=qubits)]
        expected = [rho.expectation_value(pauli).real for pauli in paulis]
        np.testing.assert_allclose(
            native.densities(template, channels, angles)[-1], expected, atol=1e-13
        )
        diagonal = native.diagonals(template, channels, angles)[-1]
        np.testing.assert_allclose(diagonal, rho.probabilities(), atol=1e-13)


@pytest.mark.parametrize("qubits", [1, 3, 7])
def test_effects_factorise_a_circuit_of_two_halves(qubits, stage_width):
    rng = np.random.default_rng(qubits)
    (first, noise, left), (second, more, right) = (noisy_case(rng, qubits, 50, 5) for _ in "12")
    values = rng.normal(size=2**qubits)
    whole = native.diagonals(first.then(second), np.vstack([noise, more]), np.hstack([left, right]))
    traces = native.densities(first, noise, left) * native.effects(second, more, right, values)
    np.testing.assert_allclose(traces.sum(axis=1), whole @ values, atol=1e-13)


def test_without_noise_a_wide_diagonal_is_the_pure_distribution():
    template, channels, angles = noisy_case(np.random.default_rng(2), 10, 80, rows=1)
    found = native.diagonals(template, 0 * channels, angles)
    np.testing.assert_allclose(found, native.probabilities(template, angles), atol=1e-13)


def test_depolarising_mixes_with_its_probability():
    channels = np.array([[0.2, 0, 0, 0, 0]])
    coefficients = native.densities(fixed(1, [Gate("x", (0,))]), channels, np.empty((1, 0)))
    np.testing.assert_allclose(coefficients, [[1, -0.8, 0, 0]], atol=1e-15)
