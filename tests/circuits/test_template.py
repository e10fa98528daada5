import pickle
import subprocess
import sys

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Gate as QiskitGate
from qiskit.circuit import Parameter, ParameterVector, library
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.quantum_info import (
    Operator,
    SparsePauliOp,
    Statevector,
    random_clifford,
    random_unitary,
)

from qmlbench.circuits.template import FIXED_GATES, ROTATIONS, lower
from qmlbench.core.errors import InputError

x, y, w = ParameterVector("v", 3)
STANDARD = [g for g in get_standard_gate_name_mapping().values() if isinstance(g, QiskitGate)]
LARGER = {
    "unitary": library.UnitaryGate(random_unitary(8, seed=0)),
    "clifford": random_clifford(3, seed=0),
    "state": library.StatePreparation(np.arange(8) * np.exp(1j * np.arange(8)), normalize=True),
    "evolution": library.PauliEvolutionGate(SparsePauliOp(["XYZ", "YXZ"], [0.5, 2]), x),
    "annotated": library.RYGate(x).control(2, annotated=True),
    "open control": library.RXGate(x * y).control(1, ctrl_state=0, annotated=False),
    "mcx": library.MCXGate(4),
    "qft": library.QFTGate(3),
    "permutation": library.PermutationGate([2, 0, 1]),
    "diagonal": library.DiagonalGate(np.exp(1j * np.arange(4) ** 2)),
    "multiplexer": library.UCRYGate([0.1, 0.5, 0.9, 2.0]),
    "zz": library.zz_feature_map(3).to_gate(),
    "pauli map": library.pauli_feature_map(3, paulis=["Y", "XZ"]).to_gate(),
    "excitation": library.excitation_preserving(3, reps=1).to_gate(),
}
EXPRESSIONS = [
    *(x, -x, 2 - x, x / 3, 3 / x, x**2, 2**x, x**y, x - y, x * x, w * x + y, x - x),
    *((np.pi - x) * (np.pi - y), w / (x + y), w - x * y, (x + 1) ** (y * w), 2 ** (x + y)),
    *(x.sin() * y.cos(), (w * x).tan(), x.arcsin() + y.arccos() - w.arctan(), (x - 2) ** 2),
    *(x.exp() / y.log(), (x - y).abs(), (x - y).sign() * w, x.conjugate()),
    *((2 * w).subs({w: x + y}), (w * x).bind({w: 0.3}), (x.sin() * w + y) / 2 - x * (w - y)),
]


def rotations(*angles):
    circuit = QuantumCircuit(1)
    for angle in angles:
        circuit.ry(angle, 0)
    return circuit


def operator(template, angles):
    return Operator(template.to_qiskit().assign_parameters(angles))


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize(
    "operation", [*STANDARD, *LARGER.values()], ids=[*(g.name for g in STANDARD), *LARGER]
)
def test_any_gate_is_lowered_up_to_a_phase(operation):
    rng, circuit = np.random.default_rng(0), QuantumCircuit(operation.num_qubits + 1)
    circuit.append(operation, rng.permutation(circuit.num_qubits)[1:].tolist())
    template = lower(circuit)
    values = rng.normal(size=len(template.parameters))
    expected = Operator(
        circuit.assign_parameters(dict(zip(template.parameters, values, strict=True)))
    )
    angles = template.angles(values[None])[0]
    assert operator(template, angles).equiv(expected)
    assert operator(template.inverse(), angles).equiv(expected.adjoint())
    assert {gate.name for gate in template.gates} <= FIXED_GATES | ROTATIONS
    assert [gate.slot for gate in template.gates if gate.slot >= 0] == [*range(template.num_slots)]


def test_expressions_agree_with_qiskit_and_pull_back_right():
    rng, template = np.random.default_rng(0), lower(rotations(*EXPRESSIONS))
    values = rng.uniform(0.1, 0.9, (4, 3))
    bound = [rotations(*EXPRESSIONS).assign_parameters(row).data for row in values]
    slotted = [gate.slot >= 0 for gate in template.gates]
    expected = np.array([[float(step.params[0]) for step in data] for data in bound])[:, slotted]
    np.testing.assert_allclose(template.angles(values), expected, atol=1e-13)
    cotangent = rng.normal(size=expected.shape)
    changes = [template.angles(values + h) - template.angles(values - h) for h in 1e-6 * np.eye(3)]
    slopes = (np.array(changes) * cotangent).sum(axis=2).T / 2e-6
    np.testing.assert_allclose(template.pullback(values, cotangent), slopes, rtol=1e-6)


@pytest.mark.parametrize("expression", EXPRESSIONS, ids=str)
@pytest.mark.parametrize("columns", [[], [0], [1, 0], [0, 1, 2]], ids=str)
def test_a_binding_agrees_with_the_general_evaluator(expression, columns):
    rng, template = np.random.default_rng(0), lower(rotations(x, y, w, expression))
    values, free = rng.uniform(0.1, 0.9, (5, 3)), [i for i in range(3) if i not in columns]
    values[:, free] = weights = values[0, free]
    binding, rows = template.bind(columns, values[:, columns]), np.array([3, 0, 3])
    np.testing.assert_allclose(
        binding.angles(weights, rows), template.angles(values[rows]), atol=1e-13
    )
    cotangent = rng.normal(size=(3, template.num_slots))
    expected = template.pullback(values[rows], cotangent)[:, free].sum(axis=0)
    np.testing.assert_allclose(binding.pullback(weights, rows, cotangent), expected, atol=1e-12)
    assert [slot for slot in binding.trained if slot < 3] == free


def test_parameters_are_in_natural_order():
    names = [f"t{i}" for i in range(12)]
    template = lower(rotations(*map(Parameter, names)))
    assert list(template.parameters) == names
    np.testing.assert_array_equal(template.angles(np.eye(12)), np.eye(12))


def test_then_places_the_other_circuit_and_stacks_the_angles():
    first, second = library.zz_feature_map(2), library.efficient_su2(2, reps=1)
    joined = lower(first).then(lower(second), [2, 0])
    values = dict(zip(joined.parameters, np.arange(10) / 7, strict=True))
    expected = QuantumCircuit(3).compose(first, [0, 1]).compose(second, [2, 0])
    angles = joined.angles(np.array([list(values.values())]))[0]
    assert operator(joined, angles).equiv(Operator(expected.assign_parameters(values)))
    np.testing.assert_array_equal(angles[-8:], [values[p.name] for p in second.parameters])


def test_barriers_first_resets_and_final_measurements_are_dropped():
    circuit = QuantumCircuit(2)
    circuit.initialize([0.6, 0, 0, 0.8j])
    circuit.barrier()
    circuit.delay(10, 0)
    circuit.measure_all()
    assert Statevector(lower(circuit).to_qiskit()).equiv(Statevector([0.6, 0, 0, 0.8j]))


def test_a_gate_that_borrows_a_standard_name_keeps_its_own_meaning():
    impostor, circuit = QuantumCircuit(1, name="h"), QuantumCircuit(1)
    impostor.x(0)
    circuit.append(impostor.to_gate(), [0])
    assert [gate.name for gate in lower(circuit).gates] == ["x"]


def branch(circuit):
    with circuit.if_test((0, 1)):
        circuit.x(1)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda c: c.reset(0), "resets qubit 0"),
        (lambda c: (c.measure(0, 0), c.cx(1, 0)), "uses qubit 0 after measuring"),
        (branch, "control flow"),
        (lambda c: c.append(QiskitGate("oracle", 1, []), [0]), "'oracle' cannot be written"),
        (lambda c: c.rx(np.nan, 0), "real and finite"),
        (lambda c: c.rx(1j * x, 0), "real and finite"),
    ],
)
def test_what_cannot_run_is_refused(spoil, message):
    circuit = QuantumCircuit(2, 1)
    circuit.h(0)
    spoil(circuit)
    with pytest.raises(InputError, match=message):
        lower(circuit)


def test_bad_values_are_refused_with_their_row():
    template, data = lower(rotations(x.arcsin() * w)), np.array([[0.5], [2.0]])
    with pytest.raises(InputError, match="row 1"):
        template.angles(np.hstack([data, data]))
    with pytest.raises(InputError, match="row 1"):
        template.bind([0], data)
    with pytest.raises(InputError, match="2 parameters"):
        template.angles(data)


def test_a_template_pickled_elsewhere_hashes_as_its_equal_here():
    code = """
import pickle, sys
from qiskit.circuit.library import zz_feature_map
from qmlbench.circuits.template import lower
hash(template := lower(zz_feature_map(2)))
sys.stdout.buffer.write(pickle.dumps(template))
"""
    theirs = pickle.loads(subprocess.check_output([sys.executable, "-c", code]))
    assert theirs in {lower(library.zz_feature_map(2))}
