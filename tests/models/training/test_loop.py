import numpy as np
import pytest

from qmlbench.core.errors import InputError
from qmlbench.core.ledger import Batch, Ledger
from qmlbench.models.training.loop import TrainingDiverged, train
from qmlbench.models.training.settings import Training

POINTS = np.random.default_rng(0).normal([1.0, -2.0], 0.3, size=(50, 2))


def distance_to_points(weights, rows, draw):
    offsets = weights - POINTS[rows]
    return float((offsets**2).sum(axis=1).mean()), lambda: 2 * offsets.mean(axis=0)


def fit(objective=distance_to_points, seed=0, **settings):
    return train(objective, lambda rng: rng.normal(size=2), 50, Training(**settings), seed)


@pytest.mark.parametrize(
    "settings",
    [{}, {"optimizer": "spsa"}, {"optimizer": "lbfgs"}, {"gradient": "spsa"}, {"batch_size": None}],
)
def test_every_optimiser_finds_the_mean(settings):
    assert fit(steps=400, **settings).weights == pytest.approx(POINTS.mean(axis=0), abs=0.06)


def test_adam_follows_the_published_update():
    weights, mean, square = fit(steps=0).weights, 0.0, 0.0
    for step in range(1, 21):
        gradient = 2 * (weights - POINTS.mean(axis=0))
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        weights = weights - 0.05 * mean / (1 - 0.9**step) / (
            np.sqrt(square / (1 - 0.999**step)) + 1e-8
        )
    assert fit(steps=20, batch_size=None).weights == pytest.approx(weights, abs=1e-12)


def test_training_stops_at_the_first_step_where_two_windows_agree():
    trained = fit(steps=5000, window=50, batch_size=4)
    (curve,) = trained.curves

    def agree(end):
        earlier, later = curve[end - 100 : end - 50], curve[end - 50 : end]
        return abs(earlier.mean() - later.mean()) <= later.std() / (2 * np.sqrt(50))

    assert [end for end in range(100, len(curve) + 1) if agree(end)] == [len(curve)]
    assert trained.remarks() == []


@pytest.mark.parametrize("optimizer", ["adam", "spsa", "lbfgs"])
def test_the_step_limit_is_kept_and_reported(optimizer):
    calls = []

    def counted(weights, rows, draw):
        calls.append(draw)
        return distance_to_points(weights, rows, draw)

    trained = fit(counted, steps=2, restarts=3, optimizer=optimizer)
    one = Ledger({Batch(1, None): 1})
    bound = Training(steps=2, restarts=3, optimizer=optimizer).bound(one, Ledger())
    assert len(set(calls)) == len(calls) == bound.circuits
    assert trained.remarks() == ["step_limit"]


def test_batches_hold_distinct_rows_drawn_evenly():
    batches = []

    def recording(weights, rows, draw):
        batches.append(rows.copy())
        return distance_to_points(weights, rows, draw)

    fit(recording, steps=2000, batch_size=10, window=None)
    assert {len(set(rows)) for rows in batches} == {10}
    assert np.bincount(np.concatenate(batches)) == pytest.approx(400, abs=75)


def test_restarts_keep_the_deeper_well():
    def wells(weights, rows, draw):
        x = weights[0]
        return (x * x - 1) ** 2 + 0.3 * x, lambda: np.array([4 * x * (x * x - 1) + 0.3, 0.0])

    trained = fit(wells, restarts=8, learning_rate=0.02)
    assert max(curve[-1] for curve in trained.curves) > 0
    assert trained.weights[0] == pytest.approx(-1.036, abs=0.01)


def test_the_seed_alone_decides_the_result():
    assert np.array_equal(fit(seed=3).weights, fit(seed=3).weights)
    assert not np.array_equal(fit(seed=3).weights, fit(seed=4).weights)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_divergence_raises():
    with pytest.raises(TrainingDiverged, match="learning_rate"):
        fit(optimizer="spsa", learning_rate=1e200)


def test_long_curves_are_thinned_by_averaging():
    trained = fit(steps=1000, window=None, restarts=2)
    table = trained.loss_table()
    assert table["restart"] == [0] * 100 + [1] * 100
    assert table["step"][:3] == [0, 10, 20]
    assert table["loss"][1] == pytest.approx(trained.curves[0][10:20].mean())


def test_lbfgs_refuses_random_directions():
    with pytest.raises(InputError, match="true gradients"):
        Training.parse({"optimizer": "lbfgs", "gradient": "spsa"})
