"""Training by kernel–target alignment: its gradients, its effect and its bill."""

import numpy as np
import pytest

from qmlbench import FidelityKernel, KernelClassifier, Meter, ProjectedKernel, SwapKernel
from qmlbench.models import MODELS
from qmlbench.models.base import Run
from qmlbench.models.kernels.alignment import align_weights
from qmlbench.models.kernels.kinds import Alignment
from qmlbench.models.training import loop

TRAINABLE = {"kind": "reuploading", "trainable": True}
X = np.random.default_rng(0).uniform(-1.5, 1.5, (160, 2))
STRIPES = (np.sin(3 * X[:, 0]) > 0) * 1


def alignment_of(gram, y):
    centre = np.eye(len(y)) - 1 / len(y)
    ours, ideal = centre @ gram @ centre, centre @ (y[:, None] == y) @ centre
    return np.sum(ours * ideal) / np.sqrt(np.sum(ours**2) * np.sum(ideal**2))


@pytest.mark.parametrize("gradient", ["auto", "shift"])
@pytest.mark.parametrize(
    "kernel",
    [
        FidelityKernel(TRAINABLE),
        SwapKernel(TRAINABLE),
        ProjectedKernel(TRAINABLE, gamma=0.6),
        ProjectedKernel(TRAINABLE, gamma_factor=0.5, reduction=2),
    ],
    ids=["fidelity", "swap", "projected", "pairs"],
)
def test_gradient_matches_finite_differences(kernel, gradient, monkeypatch):
    rows, y, weights = X[:6], np.array([0, 1, 2, 0, 1, 1]), np.linspace(0.4, 1.8, 8)
    monkeypatch.setattr(loop, "train", lambda objective, *_: objective(weights, np.arange(6), 0))
    loss, differentiate = align_weights(kernel, rows, np.eye(3)[y], Alignment(gradient=gradient))

    def loss_at(point):
        return -alignment_of(kernel.set_params(weights=point)(rows), y)

    slopes = [(loss_at(weights + h) - loss_at(weights - h)) / 2e-6 for h in 1e-6 * np.eye(8)]
    assert loss == pytest.approx(loss_at(weights))
    np.testing.assert_allclose(differentiate(), slopes, atol=1e-7)


@pytest.mark.parametrize("shots", [None, 256])
@pytest.mark.parametrize("kind", [FidelityKernel, ProjectedKernel])
def test_alignment_finds_the_frequency_that_the_labels_need(kind, shots):
    kernel = kind({**TRAINABLE, "repeats": 1, "entangle": False}, shots=shots)
    plain = KernelClassifier(kernel).fit(X[:80], STRIPES[:80])
    aligned = KernelClassifier(kernel, align={"steps": 80, "batch_size": 12, "learning_rate": 0.1})
    aligned.fit(X[:80], STRIPES[:80])
    assert kernel.weights is None
    assert alignment_of(aligned.kernel_(X), STRIPES) > alignment_of(kernel(X), STRIPES) + 0.2
    if kind is FidelityKernel:  # a Gaussian on the features learns the stripes unaided
        assert aligned.score(X[80:], STRIPES[80:]) > plain.score(X[80:], STRIPES[80:]) + 0.2


@pytest.mark.parametrize("optimizer", ["adam", "spsa"])
@pytest.mark.parametrize("kind", ["fidelity_kernel", "swap_kernel", "projected_kernel"])
def test_every_alignment_circuit_is_billed_and_foreseen(kind, optimizer):
    align = {"steps": 3, "batch_size": 4, "restarts": 2, "optimizer": optimizer}
    model = MODELS.parse({"kind": kind, "encoding": TRAINABLE, "align": align})
    run = Run("classification", features=2, classes=2, train_size=10, shots=32, seed=0)
    assert not model.measured_by
    with Meter() as meter:
        fitted = model.fit(run, X[:10], STRIPES[:10], None)
    assert meter.ledger.batches == model.workload(run, 1).fit.batches
    batch, gates, gram = (3 * 4, 8, 30) if kind == "projected_kernel" else (6, 16, 45)
    per_step = batch * (2 if optimizer == "spsa" else 2 * gates + 1)
    assert meter.ledger.circuits == 2 * 3 * per_step + gram
    losses = model.records(run, fitted, X[:10], STRIPES[:10], diagnose=False)["losses"]
    assert len(losses["loss"]) == 6
