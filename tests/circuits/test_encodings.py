"""Encodings against Qiskit's own simulator and against their definitions."""

import pickle
import subprocess
import sys
from functools import reduce

import numpy as np
import pytest
from qiskit import QuantumCircuit, qasm3, transpile
from qiskit.circuit import Parameter, ParameterVector
from qiskit.circuit.library import zz_feature_map
from qiskit.quantum_info import Statevector
from qiskit.transpiler import CouplingMap
from scipy.linalg import expm

from qmlbench.circuits.encodings import ENCODINGS, EncodingField, build_encoding
from qmlbench.core.errors import InputError
from qmlbench.core.spec import Spec

BUILT_IN = ["angle", "basis", "amplitude", "zz", "iqp", "reuploading", "heisenberg", "separable"]
X, Y, Z = np.array([[0, 1], [1, 0]]), np.array([[0, -1j], [1j, 0]]), np.diag([1, -1])


def states(given, rows):
    """Simulated by Qiskit from the template, with qubit 0 as the highest bit."""
    rows = np.array(rows, float)
    encoding = build_encoding(given, rows.shape[1])
    circuit = encoding.template.to_qiskit().reverse_bits()
    return np.array([Statevector(circuit.assign_parameters(a)) for a in encoding.angles(rows)])


def gram(given, rows):
    vectors = states(given, rows)
    return abs(vectors @ vectors.conj().T) ** 2


def assert_same_state(ours, expected):
    assert abs(np.vdot(ours, expected)) == pytest.approx(1, abs=1e-12)


def on(qubits, **paulis):
    return reduce(np.kron, [paulis.get(f"q{q}", np.eye(2)) for q in range(qubits)])


def random_rows(rows, features):
    return np.random.default_rng(features).uniform(-2, 2, (rows, features))


@pytest.mark.parametrize("axis", "xy")
def test_angle_kernel_is_a_product_of_cosines(axis):
    rows = random_rows(4, 3)
    expected = np.prod(np.cos((rows[:, None] - rows) / 2) ** 2, axis=2)
    np.testing.assert_allclose(gram({"kind": "angle", "axis": axis}, rows), expected, atol=1e-12)


def test_basis_writes_bits_highest_first():
    assert abs(states("basis", [[1, 0, 1, -3]])[0, 0b1010]) == pytest.approx(1)
    two_bits = {"kind": "basis", "bits": 2, "low": 0, "high": 4}
    assert abs(states(two_bits, [[2.5, 0.5, 99]])[0, 0b10_00_11]) == pytest.approx(1)


@pytest.mark.parametrize("entanglement", ["full", "linear", "circular"])
@pytest.mark.parametrize("features", [2, 4])
def test_zz_is_qiskits_map(entanglement, features):
    row = random_rows(1, features)
    theirs = zz_feature_map(features, entanglement=entanglement).assign_parameters(row[0])
    ours = states({"kind": "zz", "entanglement": entanglement}, row)[0]
    assert_same_state(ours, Statevector(theirs.reverse_bits()))


def test_iqp_matches_its_formula():
    a, b, c = row = random_rows(1, 3)[0]
    generator = a * on(3, q0=Z) + b * on(3, q1=Z) + c * on(3, q2=Z)
    generator += a * b * on(3, q0=Z, q1=Z) + a * c * on(3, q0=Z, q2=Z) + b * c * on(3, q1=Z, q2=Z)
    layer = expm(-0.5j * generator) @ reduce(np.kron, [(X + Z) / np.sqrt(2)] * 3)
    ours = states({"kind": "iqp", "repeats": 3}, [row])[0]
    assert_same_state(ours, np.linalg.matrix_power(layer, 3)[:, 0])


def test_heisenberg_matches_its_formula():
    settings, row = {"kind": "heisenberg", "repeats": 3, "time": 0.4}, random_rows(1, 2)[0]
    state = states(settings, [[0, 0]])[0]
    for j in [0, 1] * 3:
        coupling = sum(on(3, **{f"q{j}": P, f"q{j + 1}": P}) for P in (X, Y, Z))
        state = expm(-0.5j * row[j] * 0.4 * 2 / 3 * coupling) @ state
    assert_same_state(states(settings, [row])[0], state)


def test_separable_matches_its_formula():
    layer = expm(0.5j * 0.7 * Y) @ expm(0.5j * np.pi / 4 * X)
    ours = states({"kind": "separable", "repeats": 2}, [[0.7]])[0]
    assert_same_state(ours, (layer @ layer)[:, 0])


@pytest.mark.parametrize("features", [1, 2, 3, 5, 8, 13])
def test_amplitude_prepares_any_real_row(features):
    rows = random_rows(4, features)
    rows[0, 1:] = 0
    for ours, row in zip(states("amplitude", rows), rows, strict=True):
        expected = np.pad(row, (0, len(ours) - features)) / np.linalg.norm(row)
        np.testing.assert_allclose(ours, expected, atol=1e-12)


def test_amplitude_known_values():
    assert gram("amplitude", [[1, 2, 2], [2, 1, 2]])[0, 1] == pytest.approx(64 / 81)
    assert gram("amplitude", [[1, 2], [2, 4]])[0, 1] == pytest.approx(1)
    kept = gram({"kind": "amplitude", "keep_norm": True}, [[1, 2], [2, 4]])
    assert kept[0, 1] == pytest.approx(11**2 / (6 * 21))
    with pytest.raises(InputError, match="row 1 is all zeros"):
        states("amplitude", [[1, 0, 0], [0, 0, 0]])


def test_amplitude_padding_copies_and_gate_count():
    one = np.array([3, -1, 0.25, 0.25]) / np.sqrt(10.125)
    settings = {"kind": "amplitude", "pad": "uniform", "qubits": 2, "copies": 2}
    assert_same_state(states(settings, [[3, -1]])[0], np.kron(one, one))
    assert build_encoding("amplitude", 16).circuit.count_ops() == {"ry": 15, "cx": 11}


def test_discrete_log_known_values():
    settings = {"kind": "discrete_log", "p": 23, "g": 5, "length": 4}
    first = gram(settings, [[1], [5], [2], [10], [4]])[0]
    np.testing.assert_allclose(first, [1, 9 / 16, 1 / 4, 1 / 16, 0], atol=1e-12)
    assert not build_encoding(settings, 1).template.priced
    with pytest.raises(InputError, match=r"row 1 stands for 2\.5"):
        states(settings, [[1], [2.5]])


def test_discrete_log_takes_its_group_from_the_dataset():
    with pytest.raises(InputError, match="needs `p` and `g`"):
        build_encoding("discrete_log", 1)
    assert ENCODINGS.parse("discrete_log").with_facts({"p": 1019, "g": 2}).num_qubits(1) == 10


@pytest.mark.parametrize("kind", BUILT_IN)
def test_twin_is_a_product_state_that_still_depends_on_the_data(kind):
    twin, rows = {"kind": kind, "entangle": False}, [[0.3, -1.0, 0.8], [-0.9, 0.4, 0.1]]
    assert all(len(gate.qubits) == 1 for gate in build_encoding(twin, 3).template.gates)
    assert gram(twin, rows)[0, 1] < 0.99


@pytest.mark.parametrize("kind", BUILT_IN)
def test_settings_survive_a_dump_and_know_their_width(kind):
    class Holder(Spec):
        encoding: EncodingField

    holder = Holder.parse({"encoding": kind})
    assert Holder.parse(holder.model_dump(mode="json")) == holder
    encoding = build_encoding(kind, 5)
    assert encoding is build_encoding(holder.encoding, 5)
    assert holder.encoding.num_qubits(5) == encoding.template.num_qubits
    rows = random_rows(2, 5)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(encoding)).angles(rows), encoding.angles(rows)
    )


def test_parameters_take_columns_in_natural_order():
    circuit = QuantumCircuit(12)
    for qubit in range(12):
        circuit.ry(Parameter(f"t{qubit}"), qubit)
    assert abs(states(circuit, [np.pi * np.eye(12)[2]])[0, 1 << 9]) == pytest.approx(1)


def test_parameters_beside_x_are_weights():
    x, circuit = ParameterVector("x", 2), QuantumCircuit(2)
    circuit.ry(Parameter("z") * x[1], 0)
    circuit.ry(x[0] + Parameter("a"), 1)
    encoding = build_encoding(circuit, 2)
    np.testing.assert_allclose(encoding.angles([[3, 5]]), [[5, 4]])
    np.testing.assert_allclose(encoding.angles([[3, 5]], np.array([10, 2])), [[10, 13]])
    with pytest.raises(InputError, match=r"4 parameters .* 3 features"):
        build_encoding(circuit, 3)


def test_a_circuit_changed_in_place_is_built_again():
    circuit = QuantumCircuit(1)
    circuit.ry(Parameter("t"), 0)
    before = build_encoding(circuit, 1)
    assert build_encoding(circuit.copy(), 1) is before
    circuit.x(0)
    assert len(build_encoding(circuit, 1).template.gates) == 2


def test_qasm_file_is_read_again_when_edited(tmp_path):
    path, rows = tmp_path / "map.qasm", random_rows(3, 2)
    settings = {"kind": "qasm", "path": str(path)}
    for repeats in (1, 2):
        circuit = zz_feature_map(2, reps=repeats)
        circuit.measure_all()
        path.write_text(qasm3.dumps(circuit))
        expected = gram({"kind": "zz", "repeats": repeats}, rows)
        np.testing.assert_allclose(gram(settings, rows), expected, atol=1e-9)
    path.write_text("OPENQASM 3; qubit q; nonsense(")
    with pytest.raises(InputError, match="as OpenQASM 3"):
        build_encoding(settings, 2)


def test_python_function_with_options():
    function, rows = "qiskit.circuit.library:zz_feature_map", random_rows(3, 3)
    settings = {"kind": "python", "function": function, "options": {"reps": 3}}
    np.testing.assert_allclose(gram(settings, rows), gram({"kind": "zz", "repeats": 3}, rows))


def test_twin_of_a_users_circuit_keeps_its_columns(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(
        "from qiskit.circuit import ParameterVector, QuantumCircuit\n"
        "def nested():\n"
        "    t, inner, outer = ParameterVector('t', 2), QuantumCircuit(2), QuantumCircuit(2)\n"
        "    inner.rzz(t[0], 0, 1); inner.ry(t[1], 1)\n"
        "    outer.append(inner.to_gate(), [1, 0])\n"
        "    return outer\n"
        "def wrong(features): return features\n"
    )
    twin = {"kind": "python", "function": f"{path}:nested", "entangle": False}
    assert abs(states(twin, [[0.3, np.pi]])[0, 0b10]) == pytest.approx(1)
    with pytest.raises(InputError, match="must return a Qiskit QuantumCircuit, not int"):
        build_encoding({"kind": "python", "function": f"{path}:wrong"}, 2)


def test_absurd_width_is_refused_before_building():
    with pytest.raises(InputError, match="needs 100000 qubits"):
        build_encoding("zz", 100_000)


def test_settings_are_read_without_qiskit():
    code = (
        "import sys; from qmlbench.circuits.encodings import ENCODINGS\n"
        "[ENCODINGS[kind] for kind in ENCODINGS.homes]; sys.exit('qiskit' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_circuit_placed_on_other_qubits_is_refused():
    circuit = QuantumCircuit(2)
    circuit.ry(ParameterVector("x", 1)[0], 0)
    placed = transpile(circuit, coupling_map=CouplingMap.from_line(8), initial_layout=[5, 7])
    with pytest.raises(InputError, match="before transpiling"):
        build_encoding(placed, 1)
