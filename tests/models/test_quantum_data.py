"""Learners that hold only copies: their circuits, their shortcuts and what they cannot do."""

import itertools

import numpy as np
import pytest
from qiskit.quantum_info import SparsePauliOp

from qmlbench import InputError, Meter
from qmlbench.backends import open_backend
from qmlbench.circuits.measurements import swap_test
from qmlbench.circuits.template import Gate, fixed
from qmlbench.datasets import DATASETS
from qmlbench.models.base import Run
from qmlbench.models.quantum_data.pauli_copies import Experiment, PauliCopies
from qmlbench.tasks import TASKS

SIMULATORS = ["native", "aer", "braket_local"]
EVERY = np.array([list(itertools.product(range(3), repeat=2))])
NOISE = {"readout": [0.02, 0.15], "amplitude_damping": 0.03, "two_qubit": 0.05}


def experiment(backend, letters, copies, mean=0.9):
    letters, ids = np.array([letters]), np.ones(1, np.uint64)
    return Experiment(open_backend(backend), letters, np.array([mean]), ids, copies)


def means(tally):
    counts, sums = tally(EVERY)
    return (sums / np.maximum(counts, 1))[0], counts[0]


@pytest.mark.parametrize("execution", ["shortcuts", "literal"])
@pytest.mark.parametrize("hidden", range(9))
def test_only_the_hidden_string_has_an_expectation(execution, hidden):
    mean, backend = (-1) ** hidden * 0.9, {"kind": "native", "execution": execution}
    copies = experiment(backend, EVERY[0, hidden], 4500, mean)
    single, counts = means(copies.singly(None))
    np.testing.assert_allclose(single, mean * np.eye(9)[hidden], atol=0.18)
    np.testing.assert_allclose(counts, 500, atol=90)
    assert counts.sum() == 4500
    np.testing.assert_allclose(means(copies.in_pairs())[0], 0.81 * np.eye(9)[hidden], atol=0.085)
    single, counts = means(copies.singly(EVERY[:, hidden]))
    assert (single[hidden], counts[hidden]) == pytest.approx((mean, 4500), abs=0.03)


@pytest.mark.parametrize("hidden", [1, 5, 8])
def test_under_noise_the_shortcut_has_the_distribution_and_bill_of_the_circuits(hidden):
    found, bills = [], []
    for execution in ("shortcuts", "literal"):
        backend = {"kind": "native", "execution": execution, "noise": NOISE}
        copies = experiment(backend, EVERY[0, hidden], 20_000)
        with Meter() as meter:
            tallies = copies.singly(None), copies.in_pairs(), copies.singly(EVERY[:, 8])
            found.append(np.array([means(tally) for tally in tallies]))
        bills.append(meter.ledger.batches)
    deviations = np.sqrt(2 / np.maximum(found[0][:, 1], 1))
    assert (abs(found[0][:, 0] - found[1][:, 0]) < 4 * deviations).all()
    assert bills[0] == bills[1]


def test_readout_noise_shrinks_the_signals_as_predicted():
    copies = experiment({"kind": "native", "noise": {"readout": 0.05}}, [0, 1], 200_000)
    assert means(copies.singly(None))[0][1] == pytest.approx(0.9 * 0.9**2, abs=0.02)
    assert means(copies.in_pairs())[0][1] == pytest.approx(0.81 * 0.9**3, abs=0.01)  # YY: two bits


@pytest.mark.parametrize("backend", SIMULATORS[1:])
@pytest.mark.parametrize("execution", ["shortcuts", "literal"])
def test_every_simulator_measures_the_same(backend, execution):
    def measured(kind):
        copies = experiment({"kind": kind, "execution": execution, "noise": NOISE}, [1, 2], 30)
        return [*copies.singly(None)(EVERY), *copies.in_pairs()(EVERY)]

    np.testing.assert_array_equal(measured(backend), measured("native"))


def test_copies_are_measured_once_and_before_the_candidates_are_known():
    def handle(revealed_first=False):
        return PauliCopies(experiment("native", [0, 0], 4), EVERY, revealed_first=revealed_first)

    for first in ("candidates", "measure_singly", "measure_in_pairs"):
        getattr(copies := handle(), first)()
        with pytest.raises(InputError, match="copies are gone"):
            copies.measure_singly()
    copies = handle(revealed_first=True)
    assert copies.measure_singly(copies.candidates()[:, 0])(EVERY)[0][0, 0] == 4


@pytest.mark.parametrize("backend", SIMULATORS)
def test_the_swap_test_of_a_fully_mixed_qubit_with_itself_is_one_half(backend):
    halves = [g for q in (1, 2) for g in (Gate("h", (q,)), Gate("cx", (q, q + 2)))]
    circuit = fixed(5, halves).then(swap_test(1))
    z = open_backend(backend).expectations(circuit, np.empty((1, 0)), ["ZIIII"])
    assert z.item() == pytest.approx(0.5)


@pytest.mark.parametrize("chain", ["ising", "dimerised"])
def test_ground_states_have_the_least_energy(chain):
    data = DATASETS.parse({"kind": "ground_states", "chain": chain}).load(0, 16)
    assert (data.y == (data.truth > 1)).all() and abs(data.truth - 1).min() > 0.1
    for state, g in zip(data.X[:4], data.truth, strict=False):
        terms = [(p, [q, q + 1], g if q % 2 else 1) for p in ("XX", "YY", "ZZ") for q in range(3)]
        if chain == "ising":
            terms = [("ZZ", [q, q + 1], -1) for q in range(3)] + [("X", [q], -g) for q in range(4)]
        H = SparsePauliOp.from_sparse_list(terms, 4).to_matrix()
        assert state @ H @ state == pytest.approx(np.linalg.eigvalsh(H)[0], abs=1e-4)


@pytest.mark.parametrize("backend", SIMULATORS)
def test_copies_of_ground_states_give_estimates_and_no_amplitudes(backend):
    data = DATASETS.parse({"kind": "ground_states", "features": 3}).load(0, 16)
    run, rows = Run("ground_states", 3, 2, 3, 10**6, 0, backend), np.arange(3)
    copies, X = TASKS[data.task](data).inputs(run, rows, "none")(rows), data.X[rows]
    np.testing.assert_allclose(copies.swap_tests(), (X @ X.T) ** 2, atol=0.005)
    np.testing.assert_allclose(copies[:1].swap_tests(copies), (X[:1] @ X.T) ** 2, atol=0.005)
    paulis = ("XII", "ZZI", "IYY")
    exact = np.transpose([(X @ SparsePauliOp(p).to_matrix().real * X).sum(axis=1) for p in paulis])
    np.testing.assert_allclose(copies.expectations(paulis), exact, atol=0.005)
    np.testing.assert_allclose(copies.shadows(paulis, 64), exact, atol=0.02)
    with pytest.raises(InputError, match="no amplitudes to read"):
        np.asarray(copies)
