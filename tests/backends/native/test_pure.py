import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import efficient_su2, real_amplitudes, zz_feature_map
from qiskit.quantum_info import Statevector

from qmlbench.backends import native
from qmlbench.backends.native import program, pure
from qmlbench.backends.native.lanes import LANES
from qmlbench.circuits.template import Gate, fixed, lower
from tests.backends.native.circuits import assert_same_states, qiskit_states, random_template


@pytest.fixture(params=["whole", "blocks", "shared blocks"])
def layout(request, monkeypatch):
    """Make small circuits take the paths of wide ones."""
    if request.param != "whole":
        monkeypatch.setattr(program, "WHOLE_QUBITS", 1)
        monkeypatch.setattr(program, "BLOCK_QUBITS", 3)
    if request.param == "shared blocks":
        monkeypatch.setattr(pure, "_SHARED_WIDTH", 2)
        monkeypatch.setattr(pure, "_PARTS", 3)
    program.compile_template.cache_clear()
    yield
    program.compile_template.cache_clear()


def random_case(seed):
    rng = np.random.default_rng(seed)
    template = random_template(rng, int(rng.integers(1, 8)), int(rng.integers(0, 70)))
    angles = rng.normal(size=(rng.integers(1, 7), template.num_slots)) * 4
    return rng, template, np.pi * angles.round() if seed % 5 == 0 else angles


def shift_rule(template, angles, qubits, cotangent):
    slopes = np.zeros_like(angles)
    for slot, shift in enumerate(np.eye(template.num_slots) * np.pi / 2):
        above, below = (native.probabilities(template, angles + s, qubits) for s in (shift, -shift))
        slopes[:, slot] = ((above - below) * cotangent).sum(axis=1) / 2
    return slopes


def test_random_circuits_agree_with_qiskit(layout):
    for seed in range(60):
        rng, template, angles = random_case(seed)
        expected = qiskit_states(template, angles)
        assert_same_states(native.states(template, angles), expected)
        n = template.num_qubits
        qubits = rng.permutation(n)[: rng.integers(1, n + 1)].tolist()
        in_qiskit = [n - 1 - qubit for qubit in reversed(qubits)]
        marginals = [Statevector(state).probabilities(in_qiskit) for state in expected]
        found = native.probabilities(template, angles, qubits)
        np.testing.assert_allclose(found, marginals, atol=1e-12)


def test_adjoint_agrees_with_the_shift_rule(layout):
    for seed in range(100, 140):
        rng, template, angles = random_case(seed)
        n = template.num_qubits
        qubits = rng.permutation(n)[: rng.integers(1, n + 1)].tolist()
        trained = np.flatnonzero(rng.random(template.num_slots) < rng.choice([0.1, 1])).tolist()
        probabilities, pullback = native.adjoint(template, angles, qubits, trained)
        for cotangent in rng.normal(size=(2, *probabilities.shape)):
            expected = shift_rule(template, angles, qubits, cotangent)
            np.testing.assert_allclose(
                pullback(cotangent)[:, trained], expected[:, trained], atol=1e-11
            )


@pytest.mark.parametrize("qubits", [11, 12, 14])
@pytest.mark.parametrize("build", [zz_feature_map, efficient_su2])
def test_wide_library_circuits(build, qubits):
    template = lower(build(qubits, reps=2, entanglement="sca"))
    angles = np.random.default_rng(0).normal(size=(2, template.num_slots))
    assert_same_states(native.states(template, angles), qiskit_states(template, angles))


@pytest.mark.parametrize("qubits", [8, 12, 18])
def test_a_lone_row_agrees_with_a_finite_difference(qubits):
    rng = np.random.default_rng(0)
    template = lower(efficient_su2(qubits, reps=2, entanglement="circular"))
    angles, move = rng.normal(size=(2, 1, template.num_slots))
    probabilities, pullback = native.adjoint(template, angles)
    cotangent = rng.normal(size=probabilities.shape)
    above, below = (native.probabilities(template, angles + h * move) for h in (1e-6, -1e-6))
    expected = ((above - below) * cotangent).sum() / 2e-6
    assert (pullback(cotangent) * move).sum() == pytest.approx(expected, rel=1e-6)


def test_states_past_the_memory_allowance_are_simulated_again(monkeypatch):
    monkeypatch.setattr(pure, "_JOB_NUMBERS", 1)
    _, template, angles = random_case(4)
    angles = np.tile(angles, (9, 1))
    cotangent = np.tile([1.0, -1.0], (len(angles), 1))
    kept = native.adjoint(template, angles, [0])[1](cotangent)
    monkeypatch.setattr(pure, "KEPT_BYTES", 0)
    assert kept.any()
    np.testing.assert_array_equal(native.adjoint(template, angles, [0])[1](cotangent), kept)


def test_qubit_zero_is_the_highest_bit():
    state = native.states(fixed(3, [Gate("x", (0,))]), np.empty((2, 0)))
    np.testing.assert_array_equal(state, np.eye(8)[[4, 4]])


def test_many_half_turns_neither_overflow_nor_lose_precision():
    template = lower(real_amplitudes(6, reps=40))
    angles = np.pi + np.array([[0], [1e-9], [1e-3], [1]]) * np.ones(template.num_slots)
    assert_same_states(native.states(template, angles), qiskit_states(template, angles))
    cotangent = np.tile([1.0, 0.0], (4, 1))
    expected = shift_rule(template, angles, [2], cotangent)
    np.testing.assert_allclose(
        native.adjoint(template, angles, [2])[1](cotangent), expected, atol=1e-11
    )


def test_sines_and_cosines_of_any_size():
    circuit = QuantumCircuit(1)
    circuit.ry(ParameterVector("x", 1)[0], 0)
    rng = np.random.default_rng(0)
    angles = rng.normal(size=(4000, 1)) * 10.0 ** rng.integers(-8, 7, (4000, 1))
    expected = np.hstack([np.cos(angles / 2), np.sin(angles / 2)])
    np.testing.assert_allclose(native.states(lower(circuit), angles), expected, atol=1e-15, rtol=0)
    huge = native.states(lower(circuit), np.array([[1e12], [1e17], [-1e300]]))
    np.testing.assert_allclose(np.linalg.norm(huge, axis=1), 1, atol=1e-14)


def test_a_real_circuit_gives_real_states():
    rng = np.random.default_rng(1)
    for _ in range(10):
        template = random_template(rng, 4, 40, ["h", "x", "z", "cx", "cz", "cswap"])
        states = native.states(template, rng.normal(size=(3, template.num_slots)))
        assert abs(states.imag).max() < 1e-14


def test_bad_arguments_never_reach_the_unchecked_loops():
    _, template, angles = random_case(4)
    with pytest.raises(ValueError, match="shape"):
        native.states(template, angles[:, 1:])
    with pytest.raises(ValueError, match="distinct"):
        native.probabilities(template, angles, [0, 0])
    with pytest.raises(ValueError, match="distinct"):
        native.probabilities(template, angles, [template.num_qubits])
    with pytest.raises(ValueError, match="cotangent"):
        native.adjoint(template, angles, [0])[1](np.ones((1, 1)))
    with pytest.raises(ValueError, match="slot"):
        native.states(fixed(1, [Gate("ry", (0,), slot=0)]), np.empty((1, 0)))
    with pytest.raises(ValueError, match="does not fit"):
        native.densities(fixed(2, [Gate("cx", (0, 0))]), np.zeros((1, 5)), np.empty((1, 0)))


def test_no_rows_and_odd_arrays():
    _, template, angles = random_case(4)
    assert native.states(template, angles[:0]).shape == (0, 2**template.num_qubits)
    repeated = np.broadcast_to(angles[0], (3, template.num_slots))
    np.testing.assert_array_equal(
        native.states(template, repeated)[2], native.states(template, angles)[0]
    )


def wide_results(qubits, rows):
    template = lower(efficient_su2(qubits, reps=2))
    angles = np.random.default_rng(0).normal(size=(41, template.num_slots))[rows]
    probabilities, pullback = native.adjoint(template, angles, [1, 0])
    return np.hstack([native.states(template, angles), probabilities, pullback(probabilities)])


@pytest.mark.parametrize(("qubits", "rows"), [(9, 41), (13, 41), (18, 3)])
def test_bits_depend_on_neither_threads_nor_batch(qubits, rows, monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    alone = wide_results(qubits, slice(rows))
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")
    np.testing.assert_array_equal(wide_results(qubits, slice(rows)), alone)
    np.testing.assert_array_equal(wide_results(qubits, slice(1, 3)), alone[1:3])


def test_a_forked_worker_can_use_threads_after_its_parent_has(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    expected = wide_results(13, slice(41))
    with ProcessPoolExecutor(1, get_context("fork")) as pool:
        found = pool.submit(wide_results, 13, slice(41)).result(timeout=60)
    np.testing.assert_array_equal(found, expected)


def test_a_second_process_compiles_nothing(tmp_path):
    code = """
from numba.core.event import install_recorder
with install_recorder("numba:compile") as compilations:
    from qmlbench.backends.native import interpreter
print(len(compilations.buffer))
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    counts = [subprocess.check_output([sys.executable, "-c", code], env=environment) for _ in "12"]
    assert [int(count) > 0 for count in counts] == [True, False]


NARROW_CASES = [(3, 11), (8, 1), (12, 5)]


@pytest.mark.skipif(LANES == 4, reason="the other tests run with four lanes on this processor")
def test_a_processor_with_narrower_registers_agrees(tmp_path):
    code = (
        "import numpy as np, test_pure as t; assert t.LANES == 4; "
        "np.savez('found', *(t.wide_results(q, slice(r)) for q, r in t.NARROW_CASES))"
    )
    paths = os.pathsep.join(map(os.path.abspath, [Path(__file__).parent, *sys.path]))
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": paths}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=os.environ | generic, check=True)
    with np.load(tmp_path / "found.npz") as saved:
        for found, (qubits, rows) in zip(saved.values(), NARROW_CASES, strict=True):
            np.testing.assert_allclose(found, wide_results(qubits, slice(rows)), atol=1e-12)
