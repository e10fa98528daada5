"""Born machines and the classical generators, against closed forms and brute force."""

import itertools

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.quantum_info import Statevector
from scipy.optimize import approx_fprime
from scipy.stats import binom, chisquare

from qmlbench import MMD, BornMachine, InputError, Meter
from qmlbench.backends import open_backend
from qmlbench.circuits.born import ising, layered
from qmlbench.circuits.template import lower
from qmlbench.core.distributions import frequencies, mixture, sampling_floor, total_variation
from qmlbench.datasets import DATASETS
from qmlbench.models import MODELS
from qmlbench.models.base import Run
from qmlbench.models.generative import rbm
from qmlbench.models.generative.born import Born

SIMULATORS = ["native", "aer", "braket_local"]
CLASSICAL = ["histogram", "independent_bits", "chow_liu", "bernoulli_mixture", "rbm"]
PAIRS = np.array([[0, 0], [1, 1]])


def strings(n):
    return np.array(list(itertools.product([0, 1], repeat=n)))


def fitted(settings, bits, shots=None, rows=2000):
    model = MODELS.parse(settings)
    run = Run("generative", bits.shape[1], 0, len(bits), shots, 0)
    return model.predict(run, model.fit(run, bits[:, :0], bits, None), np.empty((rows, 0)))


@pytest.mark.parametrize("bits", [1, 2, 5])
@pytest.mark.parametrize("bandwidths", [None, [0], [0.1, 2, 30]])
def test_mmd_equals_the_quadratic_form_of_its_kernel_matrix(bits, bandwidths):
    p, q = np.random.default_rng(bits).dirichlet(np.ones(2**bits), 2)
    differing = (strings(bits)[:, None] != strings(bits)).sum(axis=2)
    widths = bandwidths or [0.25, bits / 4]
    K = np.mean([np.exp(-differing / (2 * w)) if w else differing == 0 for w in widths], axis=0)
    value, slopes = MMD(bits, bandwidths).with_gradient(p, q)
    assert value == pytest.approx((q - p) @ K @ (q - p))
    np.testing.assert_allclose(slopes, 2 * K @ (q - p), atol=1e-14)


def test_estimates_of_mmd_are_unbiased():
    mmd, (p, q) = MMD(2), np.random.default_rng(0).dirichlet(np.ones(4), 2)
    draws = [list(draw) for draw in itertools.product(range(4), repeat=2)]
    held_out = sum(p[d].prod() * mmd.held_out(q, strings(2)[d]) for d in draws)
    both = sum(
        q[a].prod() * p[b].prod() * mmd.between_samples(strings(2)[a], strings(2)[b])
        for a in draws
        for b in draws
    )
    assert (held_out, both) == pytest.approx((mmd(p, q), mmd(p, q)))


@pytest.mark.parametrize("samples", [1, 7, 200])
def test_the_floor_is_the_expected_distance_of_a_perfect_sample(samples):
    p, counts = np.array([0.5, 0.3, 0.19, 0.01, 0.0]), np.arange(samples + 1)[:, None]
    expected = (binom.pmf(counts, samples, p) * abs(counts / samples - p)).sum() / 2
    assert sampling_floor(p, samples) == pytest.approx(expected)
    assert sampling_floor([0, 1], samples) == 0


def two_qubit_circuit():
    circuit = QuantumCircuit(2)
    circuit.ry(2 * Parameter("θ"), 0)
    circuit.cx(0, 1)
    return circuit


@pytest.mark.parametrize("backend", SIMULATORS)
class TestKnownValues:
    def test_mmd_and_its_derivative(self, backend):
        template, run = lower(two_qubit_circuit()), Run("generative", 2, 0, 2, None, 0, backend)
        loss = Born(kernel="delta").objective(run, template, PAIRS)
        for theta in (0.1, 1.0, np.pi / 8):
            value, gradient = loss(template.angles([[theta]])[0], [0, 1], 0)
            assert value == pytest.approx(np.cos(2 * theta) ** 2 / 2)
        slope = template.pullback([[theta]], gradient()[None]).item()
        assert (value, slope) == pytest.approx((0.25, -1))

    def test_ising(self, backend):
        template, J = ising(2), 0.4
        q = open_backend(backend).frequencies(template, template.angles([[J, 0, 0, 0, 0]]))
        np.testing.assert_allclose(q[0], [np.cos(J) ** 2, 0, 0, np.sin(J) ** 2], atol=1e-12)


def test_the_ising_circuit_is_its_formula():
    weights = np.random.default_rng(0).normal(size=9)
    J, b, turns = weights.reshape(3, 3)
    z = 1 - 2 * strings(3)
    phases = np.exp(1j * ((z[:, [0, 0, 1]] * z[:, [1, 2, 2]]) @ J + z @ b))
    last = QuantumCircuit(3)
    for qubit, turn in enumerate(turns):
        last.ry(turn - np.pi / 2, 2 - qubit)
    found = open_backend("native").frequencies(ising(3), ising(3).angles([weights]))
    np.testing.assert_allclose(found[0], Statevector(phases / 8**0.5).evolve(last).probabilities())


def test_sampled_losses_and_gradients_average_to_the_exact_ones():
    weights = np.random.default_rng(0).normal(size=6)

    def measured(loss, draw):
        value, gradient = loss(weights, [0, 1], draw)
        return [value, *gradient()]

    runs = (Run("generative", 2, 0, 2, shots, 0) for shots in (None, 4))
    by_adjoint, sampled = (Born().objective(run, layered(2), PAIRS) for run in runs)
    exact = measured(by_adjoint, 0)
    found = np.array([measured(sampled, draw) for draw in range(2000)])
    assert (abs(found.mean(axis=0) - exact) < 4 * found.std(axis=0) / 2000**0.5).all()


@pytest.mark.parametrize("backend", SIMULATORS)
@pytest.mark.parametrize("noise", [None, {"two_qubit": 0.04}])
def test_it_learns_from_samples_on_every_simulator(backend, noise):
    settings = {"backend": {"kind": backend, "noise": noise}, "shots": 500, "steps": 40}
    machine = BornMachine(two_qubit_circuit(), **settings).fit(PAIRS)
    assert machine.ledger.circuits == 40 * 3 + 1
    made = frequencies(machine.sample(4000))
    np.testing.assert_allclose(made[[0, 3]], 0.5, atol=0.08)
    assert made[1:3].sum() == pytest.approx(0.02 if noise else 0, abs=0.01)
    assert (machine.sample(50) != machine.sample(50)).any()


@pytest.mark.parametrize(
    "settings",
    [{}, {"ansatz": "ising", "layers": 2}, {"optimizer": "spsa"}, {"batch_size": 3, "restarts": 2}],
)
@pytest.mark.parametrize(("shots", "rows"), [(None, 50), (30, 100), (1000, 150), (1000, 1)])
def test_the_workload_is_what_gets_billed(settings, shots, rows):
    model = Born(steps=4, **settings)
    with Meter() as meter:
        prediction = fitted(model.model_dump(), strings(3), shots, rows)
    load = model.workload(Run("generative", 3, 0, 8, shots, 0), rows)
    assert meter.ledger.batches == (load.fit + load.predict).batches
    assert prediction.values.shape == (rows, 3)


@pytest.mark.parametrize(
    ("kind", "shots"),
    [*((kind, None) for kind in [*CLASSICAL, "born_machine"]), ("born_machine", 300)],
)
def test_samples_follow_the_distribution_that_is_scored(kind, shots):
    bits = DATASETS.parse({"kind": "bit_mixture", "features": 4}).load(0, 16).y[:30]
    prediction = fitted(kind, bits, shots, rows=20_000)
    assert prediction.distribution.sum() == pytest.approx(1)
    expected, seen = 20_000 * prediction.distribution, 20_000 * frequencies(prediction.values)
    assert chisquare(seen + 1, expected + 1).pvalue > 1e-3


@pytest.mark.parametrize(
    ("settings", "target"),
    [
        ("histogram", "planted_ising"),
        ({"kind": "bernoulli_mixture", "components": 3}, "bit_mixture"),
        ({"kind": "rbm", "hidden": 6}, "bit_mixture"),
        ({"kind": "born_machine", "ansatz": "ising"}, "planted_ising"),
        ({"kind": "born_machine", "layers": 6, "steps": 400}, "bit_mixture"),
        ("independent_bits", {"kind": "bit_mixture", "modes": 1}),
    ],
)
def test_a_model_finds_a_target_that_it_can_represent(settings, target):
    data = DATASETS.parse(target).load(0, 16)
    assert total_variation(fitted(settings, data.y).distribution, data.truth) < 0.06


def test_chow_liu_recovers_a_chain_in_any_order_of_bits():
    rng = np.random.default_rng(0)
    order, flips = rng.permutation(5), rng.random((20_000, 5)) < [0.5, 0.1, 0.2, 0.1, 0.2]
    chain = strings(5)[:, np.argsort(order)]
    truth = np.where(np.diff(chain), [0.1, 0.2, 0.1, 0.2], [0.9, 0.8, 0.9, 0.8]).prod(axis=1) / 2
    bits = (flips.cumsum(axis=1) % 2)[:, order]
    assert total_variation(fitted("chow_liu", bits).distribution, truth) < 0.015


def test_the_rbms_loss_is_its_negative_log_likelihood():
    rng = np.random.default_rng(0)
    visible, hidden = rbm._spins(strings(3)), rbm._spins(strings(2))
    weights, shares = rng.normal(size=12), rng.dirichlet(np.ones(8))
    marginal = np.exp(hidden @ weights.reshape(3, 4) @ visible.T).sum(axis=0)

    def loss(weights):
        return rbm._loss_and_gradient(weights, visible, shares, hidden, 0.0)

    assert loss(weights)[0] == pytest.approx(-shares @ np.log(marginal / marginal.sum()))
    slopes = approx_fprime(weights, lambda weights: loss(weights)[0])
    np.testing.assert_allclose(loss(weights)[1], slopes, atol=1e-6)


def test_a_mixture_lists_the_first_bit_highest():
    assert mixture(np.ones(1), np.array([[1.0, 0.0, 0.25]])).tolist() == [0] * 4 + [
        0.75,
        0.25,
        0,
        0,
    ]


@pytest.mark.parametrize("kind", CLASSICAL)
@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (40, 60)])
def test_classical_generators_take_any_rows_and_width(kind, shape):
    prediction = fitted(kind, np.ones(shape, np.uint8), rows=200)
    assert prediction.values.shape == (200, shape[1]) and prediction.values.mean() > 0.6


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: BornMachine().fit([[0, 2]]), "zeros and ones"),
        (lambda: BornMachine().sample(1), "call `fit`"),
        (lambda: BornMachine(steps=1).fit(PAIRS).sample(0), "at least 1"),
        (lambda: BornMachine(two_qubit_circuit()).fit([[0, 1, 1]]), "2 qubits for 3 bits"),
        (lambda: BornMachine(two_qubit_circuit(), layers=2), "remove `layers`"),
        (lambda: BornMachine(step=3), "Did you mean 'steps'"),
        (lambda: BornMachine(kernel="delta", bandwidths=1), "no bandwidth"),
        (lambda: BornMachine().fit(np.zeros((2, 40))), "limit is 26"),
        (lambda: MMD(3)(np.ones(4), np.ones(4)), "8 entries"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
