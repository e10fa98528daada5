from itertools import combinations

import numpy as np
import pytest

from qmlbench.backends import BackendSpec, backend_spec, open_backend
from qmlbench.backends.backend import Backend
from qmlbench.backends.device import Counts
from qmlbench.backends.mitigation import extrapolation_weights
from qmlbench.core.errors import InputError
from qmlbench.core.ledger import Meter
from tests.backends.references import NO_ANGLES, SIMULATORS, case, fidelities, gates, ry_layer

NOISE = {"one_qubit": 0.0005, "two_qubit": 0.002, "readout": [0.03, 0.08]}
METHODS = ["readout", "rescale", "zne"]


def mitigated(mitigation, kind="native", execution="shortcuts", **noise):
    settings = {"noise": noise or NOISE, "mitigation": mitigation, "execution": execution}
    return open_backend({"kind": kind, **settings})


class CountsOnly:
    """As a QPU: counts and nothing else, three circuits a task, a tenth of the shots lost."""

    def __init__(self):
        self._inside = open_backend({"kind": "native", "noise": NOISE}).device
        self.circuits = self.shots = 0

    def chunk_rows(self, template, shots):
        return 3

    def run(self, template, angles, *, qubits, shots, draws):
        self.circuits += len(angles)
        self.shots += len(angles) * shots
        compiled, _ = self._inside.noise.compile(template)
        found = self._inside.run(
            compiled, angles, qubits=qubits, shots=shots * 9 // 10, draws=draws
        )
        return [Counts(outcomes.astype(np.uint64), counts) for outcomes, counts in found]


class Paid(BackendSpec):
    paid = True
    kind: str = "paid"

    def open(self):
        return CountsOnly()


@pytest.mark.parametrize("kind", SIMULATORS)
def test_readout_correction_is_exact_for_readout_noise(kind):
    backend = mitigated("readout", kind, readout=[0.05, 0.2])
    template, angles, states = case(2, rows=2)
    clean = open_backend("native")
    for method, extra in [
        ("frequencies", {"qubits": [1, 0]}),
        ("expectations", {"paulis": ["XI", "ZY"]}),
    ]:
        found, expected = (getattr(b, method)(template, angles, **extra) for b in (backend, clean))
        assert np.allclose(found, expected)
    for test in ("fidelity", "swap"):
        assert np.allclose(
            backend.overlaps(template, angles, test=test), fidelities(states, states)
        )


def test_a_fit_pays_for_one_calibration():
    backend = mitigated({"readout": True, "calibration_shots": 300})
    for _ in range(2):  # each meter pays, though the second finds the result at hand
        with Meter() as meter:
            for step in range(5):
                backend.frequencies(gates(1, "h 0"), NO_ANGLES, shots=10, draws=[step])
        assert (meter.ledger.circuits, meter.ledger.shots) == (5 + 2, 50 + 600)


def test_a_corrected_kernels_shortcut_draws_the_literal_shots():
    angles = np.random.default_rng(0).uniform(0, 3, (12, 2))
    short, literal = (
        mitigated("readout", execution=execution).overlaps(
            ry_layer(2), angles, shots=50, left_ids=range(12)
        )
        for execution in ("shortcuts", "literal")
    )
    assert np.allclose(short, literal)


def test_a_qubit_that_reads_at_random_cannot_be_corrected():
    with pytest.raises(InputError, match="qubit 0 reads the same"):
        mitigated("readout", readout=0.5).frequencies(gates(1), NO_ANGLES)


@pytest.mark.parametrize("test", ["fidelity", "swap"])
def test_rescaling_undoes_depolarising_of_the_whole_state(test):
    # On two qubits, two-qubit depolarising is global, which is the model that rescaling inverts.
    template, angles, states = case(2)
    exact = fidelities(states, states)
    plain, backend = (mitigated(how, two_qubit=0.02) for how in (None, "rescale"))
    tolerance = (
        1e-9
        if test == "fidelity"
        else abs(plain.overlaps(template, angles, test=test) - exact).max() / 2
    )
    assert np.allclose(backend.overlaps(template, angles, test=test), exact, 0, tolerance)
    block = backend.overlaps(template, angles[:1], angles[1:], test=test)
    assert np.allclose(block, exact[:1, 1:], 0, tolerance)


@pytest.mark.parametrize("kind", SIMULATORS)
def test_extrapolation_has_its_closed_form(kind):
    backend = mitigated({"zne": [1, 3, 5]}, kind, one_qubit=0.1)
    expected = -(15 * 0.9 - 10 * 0.9**3 + 3 * 0.9**5) / 8
    assert backend.expectations(gates(1, "x 0"), NO_ANGLES, ["Z"]).item() == pytest.approx(expected)


@pytest.mark.parametrize("execution", ["shortcuts", "literal"])
@pytest.mark.parametrize("test", ["fidelity", "swap"])
def test_each_further_factor_brings_a_kernel_closer(execution, test):
    template, angles, states = case(2, rows=3)
    errors = []
    for factors in ([], [1, 3], [1, 3, 5]):
        backend = mitigated({"zne": factors}, "native", execution, two_qubit=0.001)
        errors.append(
            abs(backend.overlaps(template, angles, test=test) - fidelities(states, states)).max()
        )
    assert errors[0] > 5 * errors[1] > 25 * errors[2]


def test_lengthened_circuits_are_sampled_independently():
    found = mitigated("zne", one_qubit=0.1).expectations(
        gates(1, "h 0"), np.empty((2000, 0)), ["Z"], shots=100, draws=range(2000)
    )
    assert extrapolation_weights([1, 3]) == [1.5, -0.5]
    assert found.var() == pytest.approx((1.5**2 + 0.5**2) / 100, rel=0.1)


def work(backend, shots):
    """One of each kind of estimate, end to end."""
    template, angles, _ = case(2)
    ids = np.arange(4)
    found = [
        backend.frequencies(template, angles, shots=shots, draws=ids),
        backend.expectations(template, angles, ["XI", "ZZ"], shots=shots, draws=ids),
        backend.overlaps(template, angles, shots=shots, left_ids=ids),
        backend.overlaps(template, angles[:1], angles, shots=shots, left_ids=[9], right_ids=ids),
        backend.overlaps(template, angles[:2], test="swap", shots=shots, left_ids=ids[:2]),
    ]
    return np.concatenate([part.ravel() for part in found])


@pytest.mark.parametrize("methods", [list(c) for n in (1, 2, 3) for c in combinations(METHODS, n)])
def test_a_paid_device_gets_the_circuits_billed_and_no_more_than_the_bound(methods):
    backend = Backend(Paid(mitigation=methods))
    with Meter() as plain:
        work(Backend(Paid()), 100)
    with Meter() as meter:
        work(backend, 100)
    with Meter() as simulated:
        work(mitigated(methods), 100)
    spent, bound = meter.ledger, backend.spec.billed(plain.ledger)
    assert (spent.circuits, spent.shots) == (backend.device.circuits, backend.device.shots)
    for count in ("circuits", "shots", "two_qubit_gates"):
        assert getattr(spent, count) == getattr(simulated.ledger, count)
        assert getattr(plain.ledger, count) <= getattr(spent, count) <= getattr(bound, count)
    assert spent.circuits > plain.ledger.circuits
    assert (spent.circuits == bound.circuits) == ("rescale" not in methods)


def test_mitigation_recovers_the_truth_from_counts_alone():
    exact, shots = work(open_backend("native"), None), 10**7
    settings = {"readout": True, "zne": True, "rescale": True, "calibration_shots": shots}
    assert abs(work(Backend(Paid()), shots) - exact).max() > 0.1
    assert abs(work(Backend(Paid(mitigation=settings)), shots) - exact).max() < 0.015


def test_short_shots_still_fill_the_samples_and_exact_results_are_refused():
    backend = Backend(Paid())
    bits = backend.samples(gates(2, "x 0"), NO_ANGLES, shots=1000, draws=[0])
    assert bits.shape == (1, 1000, 2) and np.allclose(bits.mean(axis=1), [0.92, 0.03], atol=0.03)
    with pytest.raises(InputError, match="no exact results"):
        backend.frequencies(gates(1), NO_ANGLES)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mitigation": "readout"}, "no noise to mitigate"),
        ({"noise": NOISE, "mitigation": ["zen"]}, "Did you mean 'zne'"),
        ({"noise": NOISE, "mitigation": {"zne": [1, 2]}}, "odd factors"),
        ({"noise": NOISE, "mitigation": {"zne": [3, 3]}}, "different"),
    ],
)
def test_unusable_mitigation_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        backend_spec({"kind": "native", **settings})
