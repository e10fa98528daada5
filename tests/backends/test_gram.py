import os
import threading
import tracemalloc
import weakref

import numpy as np
import pytest

from qmlbench.backends import gram, threads
from qmlbench.backends.threads import for_each


def random_states(rows, qubits, imaginary=1.0):
    real, imag = np.random.default_rng(rows).normal(size=(2, rows, 2**qubits))
    states = real + 1j * imaginary * imag
    return states / np.linalg.norm(states, axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("rows", "qubits"), [(1, 1), (7, 3), (300, 4), (1100, 2), (20, 12), (600, 10)]
)
@pytest.mark.parametrize("held", [1, 9, 10**6])
def test_fidelities_in_any_blocks(rows, qubits, held):
    states = random_states(rows, qubits)
    budget = max(held, rows // 4) * 16 * 2**qubits
    expected, every = abs(states.conj() @ states.T) ** 2, np.arange(rows)
    square = gram.fidelities(states.__getitem__, every, num_qubits=qubits, budget=budget)
    np.testing.assert_allclose(square, expected, atol=1e-14)
    np.testing.assert_array_equal(square, square.T)
    assert 0 <= square.min() <= square.max() <= 1
    block = gram.fidelities(
        states.__getitem__, every[:5], every[::-1], num_qubits=qubits, budget=budget
    )
    np.testing.assert_allclose(block, expected[:5, ::-1], atol=1e-14)


@pytest.mark.parametrize("complex_from", [0, 700, 4096])
def test_rows_that_are_real_in_part(complex_from):
    states, every = random_states(6, 12), np.arange(6)
    states.imag[:, :complex_from] = states.imag[:3] = 0
    expected = abs(states.conj() @ states.T) ** 2
    square = gram.fidelities(states.__getitem__, every, num_qubits=12)
    block = gram.fidelities(states.__getitem__, every[:3], every, num_qubits=12)
    np.testing.assert_allclose(square, expected, atol=1e-14)
    np.testing.assert_allclose(block, expected[:3], atol=1e-14)


def test_traces_are_dot_products():
    a, b = np.random.default_rng(0).normal(size=(2, 11, 4**5))
    for budget in (3 * 8 * 4**5, gram.BUDGET):
        found = gram.traces(
            a.__getitem__, np.arange(11), b.__getitem__, np.arange(4), num_qubits=5, budget=budget
        )
        np.testing.assert_allclose(found, a @ b[:4].T, atol=1e-11)


def test_no_rows():
    states, none = random_states(3, 2), np.arange(0)
    assert gram.fidelities(states.__getitem__, none, num_qubits=2).shape == (0, 0)
    assert gram.fidelities(states.__getitem__, np.arange(3), none, num_qubits=2).shape == (3, 0)


def test_memory_stays_within_the_budget():
    states = random_states(64, 15)
    budget = states.nbytes // 4
    tracemalloc.start()
    gram.fidelities(states.__getitem__, np.arange(64), num_qubits=15, budget=budget)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * budget


@pytest.mark.parametrize(("rows", "qubits"), [(300, 8), (90, 13)])
def test_bits_do_not_depend_on_threads(rows, qubits, monkeypatch):
    states, found = random_states(rows, qubits), []
    for count in "13":
        monkeypatch.setenv("NUMBA_NUM_THREADS", count)
        found.append(gram.fidelities(states.__getitem__, np.arange(rows), num_qubits=qubits))
    np.testing.assert_array_equal(*found)


def test_a_busy_pool_keeps_no_array_alive(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    busy, block = threading.Event(), np.ones(2)
    threads._pool(os.getpid(), 1).submit(busy.wait, 60)
    alive = weakref.ref(block)
    for_each(block.__getitem__, range(2))
    del block
    freed = alive() is None
    busy.set()
    assert freed


def test_threads_keep_the_order_and_pass_errors_on(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")
    assert for_each(lambda a: sum(for_each(abs, range(a))), range(20)) == [
        a * (a - 1) // 2 for a in range(20)
    ]
    with pytest.raises(ZeroDivisionError):
        for_each(lambda job: 1 / job, range(-50, 50))
