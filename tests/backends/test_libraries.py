"""What is particular to Aer and to Braket."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from braket.devices import LocalSimulator
from braket.ir.openqasm import Program
from qiskit.quantum_info import random_unitary
from qiskit_aer.noise import (
    NoiseModel,
    ReadoutError,
    amplitude_damping_error,
    coherent_unitary_error,
    depolarizing_error,
    thermal_relaxation_error,
)

from qmlbench.backends import backend_spec, open_backend
from qmlbench.backends.aer.circuits import AER
from qmlbench.backends.fusion import fused
from qmlbench.backends.merging import merged
from qmlbench.backends.mitigation import folded
from qmlbench.backends.qasm import programs
from qmlbench.circuits.encodings import build_encoding
from qmlbench.core.errors import InputError
from tests.backends.references import NO_ANGLES, case, fidelities, gates

LEAST = ["h", "x", "y", "z", "s", "t", "rx", "ry", "rz", "cnot"]
ALL = [*LEAST, "si", "ti", "cz", "swap", "cswap", "xx", "yy", "zz", "barrier"]


@pytest.mark.parametrize("supported", [LEAST, ALL])
def test_openqasm_gives_the_same_state_on_brakets_own_front_end(supported):
    template, angles, states = case(rows=1)
    (text,) = programs(folded(template, 3), np.tile(angles, 3), [], supported, keep_folds=True)
    statements = text.splitlines()[3:]
    assert {line.split()[0].split("(")[0] for line in statements} <= set(supported)
    assert text.count("barrier") >= 2 * ("barrier" in supported)
    source = "\n".join(
        ["OPENQASM 3.0;", "qubit[3] q;", *statements, "#pragma braket result state_vector"]
    )
    (state,) = LocalSimulator().run(Program(source=source), shots=0).result().values
    assert abs(np.vdot(state, states[0].data)) == pytest.approx(1, abs=1e-12)


def test_openqasm_measures_idle_qubits_too():
    (text,) = programs(gates(3, "x 2"), NO_ANGLES, [2, 0], LEAST)
    result = LocalSimulator().run(Program(source=text), shots=2).result()
    assert dict(zip(result.measured_qubits, result.measurements[0], strict=True)) == {2: 1, 0: 0}


@pytest.mark.parametrize("kind", ["aer", "braket_local"])
@pytest.mark.parametrize("name", ["zz", "reuploading", "heisenberg", "separable", "amplitude"])
def test_merged_encodings_give_natives_kernel(kind, name):
    encoding = build_encoding(name, 3)
    X = np.vstack([np.random.default_rng(0).normal(size=(3, 3)), [np.pi, 0, 0]])
    job = encoding.template, encoding.angles(X)
    assert len(merged(encoding.template).gates) <= len(encoding.template.gates)
    assert np.allclose(
        open_backend(kind).overlaps(*job), open_backend("native").overlaps(*job), 0, 1e-12
    )


@pytest.mark.parametrize("kind", ["aer", "braket_local"])
@pytest.mark.parametrize("width", [1, 2, 4, 14, 15])
@pytest.mark.parametrize("seed", range(3))
def test_fused_circuits_give_qiskits_states(kind, width, seed):
    template, angles, states = case(width, rows=2, seed=seed)
    there_and_back = template.then(template.inverse())
    device = open_backend(kind).device
    for found, state in zip(device.states(template, angles), states, strict=True):
        assert abs(np.vdot(found, state.data)) == pytest.approx(1, abs=1e-12)
    zeros = device.states(there_and_back, np.hstack([angles, angles[::-1]]))[:, 0]
    assert np.allclose(abs(zeros) ** 2, fidelities(states, states)[0, 1], 0, 1e-12)


@pytest.mark.parametrize("kind", ["aer", "braket_local"])
def test_a_rows_result_is_the_same_to_the_bit_in_any_batch(kind):
    template, angles, _ = case(4, rows=5)
    run = partial(open_backend({"kind": kind, "noise": {"two_qubit": 0.01}}).frequencies, template)
    assert np.array_equal(run(angles), np.vstack([run(angles[:1]), run(angles[1:])]))


def test_a_wide_zz_map_reaches_aer_as_a_few_diagonals():
    encoding = build_encoding("zz", 14)
    job = encoding.template, encoding.angles(np.random.default_rng(0).normal(0, 0.1, (2, 14)))
    assert len(fused(encoding.template, AER, None)) < len(encoding.template.gates) / 4
    aer, native = (open_backend(kind).frequencies(*job) for kind in ("aer", "native"))
    assert np.allclose(aer, native, 1e-9, 1e-15)


@pytest.mark.parametrize("kind", ["aer", "braket_local"])
@pytest.mark.parametrize("execution", ["shortcuts", "literal"])
def test_fused_noisy_circuits_give_natives_kernel(kind, execution):
    template, angles, _ = case(4, rows=2)
    noise = {
        "one_qubit": 0.002,
        "two_qubit": 0.01,
        "amplitude_damping": 0.01,
        "phase_damping": 0.02,
    }
    found, expected = (
        open_backend({"kind": name, "noise": noise, "execution": execution}).overlaps(
            template, angles
        )
        for name in (kind, "native")
    )
    assert np.allclose(found, expected, 0, 1e-12)


@pytest.mark.parametrize(
    "basis", [["rz", "sx", "cx"], ["rz", "sx", "x", "ecr"], ["u1", "u2", "u3", "cx"], ["r", "cz"]]
)
def test_a_users_noise_model_is_fused_as_aer_itself_applies_it(basis):
    model, (*singles, pair) = NoiseModel(basis_gates=basis), basis
    model.add_all_qubit_quantum_error(thermal_relaxation_error(50, 70, 0.2), singles)
    model.add_all_qubit_quantum_error(
        amplitude_damping_error(0.02).tensor(depolarizing_error(0.01, 1)), pair
    )
    model.add_quantum_error(coherent_unitary_error(random_unitary(2, 0)), singles[-1], [1], False)
    for qubits in ([0, 1], [2, 0], [3, 2]):
        model.add_quantum_error(coherent_unitary_error(random_unitary(4, 0)), pair, qubits, False)
    model.add_readout_error(ReadoutError([[0.9, 0.1], [0.3, 0.7]]), [1])
    template, angles, _ = case(4, rows=2)
    settings = {"kind": "aer", "noise_model": model}
    ours = open_backend(settings)
    aers = open_backend({**settings, "execution": "literal", "options": {"fusion_enable": False}})
    assert np.allclose(ours.overlaps(template, angles), aers.overlaps(template, angles), 0, 1e-10)
    found, expected = (side.frequencies(template, angles, qubits=[3, 1]) for side in (ours, aers))
    assert np.allclose(found, expected, 0, 1e-10)


@pytest.mark.parametrize("threads", ["1", "3"])
def test_aer_gives_the_same_on_any_number_of_threads(threads, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    template, angles, states = case(5, rows=11)
    assert np.allclose(
        open_backend("aer").overlaps(template, angles), fidelities(states, states), 0, 1e-12
    )
    found = open_backend("aer").frequencies(template, angles)
    assert np.allclose(found, [state.probabilities() for state in states], 0, 1e-12)
    template, angles, _ = case(3, rows=11)
    noise = {"two_qubit": 0.01, "amplitude_damping": 0.01}
    aer, native = (open_backend({"kind": kind, "noise": noise}) for kind in ("aer", "native"))
    assert np.allclose(aer.overlaps(template, angles), native.overlaps(template, angles), 0, 1e-9)
    assert np.allclose(
        aer.frequencies(template, angles), native.frequencies(template, angles), 0, 1e-9
    )


def test_forked_workers_do_not_hang_after_the_libraries_have_used_threads():
    code = (
        "from qmlbench.backends import open_backend\n"
        "from qmlbench.core.parallel import spread\n"
        "from tests.backends.references import case\n"
        "for kind, width in [('aer', 15), ('braket_local', 11)]:\n"
        "    job = case(width, rows=2)[:2]\n"
        "    work = lambda _: open_backend(kind).overlaps(*job)[0, 1]\n"
        "    assert [work(0)] * 2 == list(spread(work, [0, 1], 2))\n"
    )
    threads = {"OMP_NUM_THREADS": "2", "NUMBA_NUM_THREADS": "2"}
    root = Path(__file__).parents[2]
    subprocess.run(
        [sys.executable, "-c", code], cwd=root, env=os.environ | threads, timeout=300, check=True
    )


def test_a_method_that_cannot_run_the_circuit_says_so():
    backend = open_backend({"kind": "aer", "options": {"method": "stabilizer"}})
    with pytest.raises(InputError, match="Aer could not run"):
        backend.frequencies(*case()[:2])


@pytest.mark.parametrize("method", ["automatic", "matrix_product_state", "density_matrix"])
def test_aers_methods_agree(method):
    template, angles, states = case()
    backend = open_backend({"kind": "aer", "options": {"method": method}})
    assert np.allclose(backend.overlaps(template, angles), fidelities(states, states), 0, 1e-9)
    assert np.allclose(backend.frequencies(template, angles)[0], states[0].probabilities(), 0, 1e-9)


@pytest.mark.parametrize("options", [{}, {"enable_truncation": True}, {"fusion_threshold": 1}])
def test_aer_can_run_a_circuit_again(options):
    backend = open_backend({"kind": "aer", "options": options})
    template, angles, states = case()
    for rows in (4, 1, 3):
        found = backend.frequencies(template, angles[:rows])
        assert np.allclose(found, [state.probabilities() for state in states[:rows]], 0, 1e-12)
        flipped = backend.frequencies(gates(4, "x 0", "cx 0 1"), np.empty((rows, 0)), qubits=[1])
        assert np.allclose(flipped, [0, 1])


def test_aers_options_reach_it():
    template, angles, states = case()
    single = open_backend({"kind": "aer", "options": {"precision": "single"}})
    assert 1e-10 < abs(single.overlaps(template, angles) - fidelities(states, states)).max() < 1e-5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"options": {"precison": "single"}}, "Did you mean 'precision'"),
        ({"options": {"method": "magic"}}, "Aer refuses"),
        ({"options": {"seed_simulator": 1}}, "study's `seed`"),
        ({"options": {"method": "statevector"}, "noise": {"one_qubit": 0.1}}, "density_matrix"),
        ({"noise_model": "missing.py:model"}, "no file"),
        ({"noise_model": 3}, "NoiseModel"),
    ],
)
def test_unusable_aer_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        backend_spec({"kind": "aer", **settings})


def test_a_users_noise_model_acts_on_its_own_gates_and_qubits():
    model = NoiseModel(basis_gates=["rz", "sx", "cx"])
    model.add_quantum_error(depolarizing_error(0.2, 1), "sx", [0])
    model.add_readout_error(ReadoutError([[0.9, 0.1], [0.3, 0.7]]), [1])
    backend = open_backend({"kind": "aer", "options": {"noise_model": model}})
    found = backend.expectations(gates(3, "h 0", "h 2"), NO_ANGLES, ["XII", "IZI", "IIX"])
    assert backend.noisy and np.allclose(found, [[0.8**2, 0.8, 1]])  # an h takes one sx


def test_a_users_noise_model_comes_from_a_file_and_must_touch_a_gate(tmp_path):
    (tmp_path / "noise.py").write_text(
        "from qiskit_aer.noise import NoiseModel, depolarizing_error\n"
        "def model():\n"
        "    model = NoiseModel()\n"
        "    model.add_all_qubit_quantum_error(depolarizing_error(0.2, 2), 'cx')\n"
        "    return model\n"
    )
    backend = open_backend({"kind": "aer", "noise_model": f"{tmp_path}/noise.py:model"})
    ours = open_backend({"kind": "native", "noise": {"two_qubit": 0.2}})
    encoding = build_encoding("zz", 2)
    job = encoding.template, encoding.angles(np.array([[0.1, 0.7], [0.9, 0.4]]))
    assert np.allclose(backend.overlaps(*job), ours.overlaps(*job), 0, 1e-9)
    with pytest.raises(InputError, match="touches no gate"):
        backend.frequencies(gates(2, "h 0"), NO_ANGLES)
