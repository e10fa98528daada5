import numpy as np

from qmlbench.analysis.bootstrap import interval, resample
from qmlbench.analysis.curves import Curve
from qmlbench.analysis.targets import gains_needed
from tests.analysis.calibration import parity_rates, rates, small_table_rates


def test_the_verdict_rule_is_calibrated_with_ten_replicates():
    found = rates(100, replicates=10)
    assert found["called different"] <= 0.05
    assert found["covered"] >= 0.93
    assert found["after Holm"] >= 0.80


def test_repeated_splits_of_a_small_table_do_not_invent_a_difference():
    found = small_table_rates(40, replicates=10)
    assert found["called different"] <= 0.05
    assert found["error difference covered"] >= 0.90


def test_an_automatic_margin_settles_a_vast_ratio_and_invents_none():
    found = parity_rates(20, "auto", rows=170, val_rows=114)
    assert found["called different"] <= 0.05
    assert found["dearer found"] >= 0.60  # 3 standard errors below its rate in 200 studies


def curve_of(errors):
    unused = dict.fromkeys(["train_sizes", "shots", "failed", "train", "predict", "floors"])
    return Curve(
        "m", "classical", val=errors, test=errors, on_device=False, influence=np.empty(0), **unused
    )


def test_five_replicates_without_rows_cover_the_mean():
    errors = np.random.default_rng(0).normal(0.2, 0.02, (2000, 5))
    (sample,) = resample([curve_of(errors)], 999, np.random.default_rng(1))
    low, high = interval(sample.test)
    assert 0.93 <= np.mean((low <= 0.2) & (high >= 0.2)) <= 0.97


def test_guessing_rarely_counts_as_learning():
    """Twenty budgets each guess a fixed label for every row of a small shared pool."""
    rng, pool, rows, learned = np.random.default_rng(0), 140, 40, []
    for _ in range(300):
        wrong = rng.random((20, pool)) < 0.5
        picks = rng.permuted(np.tile(np.arange(pool), (5, 1)), axis=1)[:, :rows]
        curve = curve_of(wrong[:, picks].mean(axis=2))
        (needed,) = gains_needed([curve], "classification", 0.5, rows, pool)
        learned.append((0.5 - curve.val.mean(axis=1) > needed).any())
    assert np.mean(learned) <= 0.05


def test_unrelated_regression_predictions_rarely_count_as_learning():
    rng, rows, learned = np.random.default_rng(0), 50, []
    for _ in range(300):
        y = rng.normal(size=rows)
        guesses = 0.4 * rng.normal(size=(20, 1, rows))  # the scale at which luck helps most
        curve = curve_of(((guesses - y) ** 2).mean(axis=2) / y.var())
        constant = (y**2).mean() / y.var()
        (needed,) = gains_needed([curve], "regression", constant, rows, 200)
        learned.append((constant - curve.val.mean(axis=1) > needed).any())
    assert np.mean(learned) <= 0.05
