import numpy as np
import pytest
from sklearn.isotonic import isotonic_regression

from qmlbench.analysis.matching import STATUSES, Frontier, non_increasing, read_off


def read(train, predict, val, test, target, predictions=10, floor=(0, 0)):
    train, predict, val, test = (np.array(a, float)[:, None] for a in (train, predict, val, test))
    crossing = Frontier(train + predictions * predict, val, test).cross(target)
    reading = read_off(crossing, train, predict, predictions, floor)
    return STATUSES[reading.status[0]], reading.cost[0], reading.lower[0], reading.upper[0]


def test_both_costs_are_interpolated_in_the_logarithm():
    cost = pytest.approx(100 + 10 * 2)
    assert read([10, 1000], [1, 4], [0.3, 0.1], [0.3, 0.1], 0.2) == ("reached", cost, cost, cost)


def test_a_target_out_of_reach_is_bounded_by_the_dearest_budget_even_off_the_frontier():
    errors = [0.3, 0.2, 0.25]
    assert read([1, 2, 9], [0] * 3, errors, errors, 0.1) == ("not_reached", 9, 9, np.inf)


def test_a_first_budget_that_passes_is_bounded_below_by_the_floor():
    found = read([5, 9], [2, 2], [0.1, 0.05], [0.1, 0.05], 0.1, floor=(1, 0.5))
    assert found == ("at_most", 25, 6, 25)


def test_a_lucky_test_error_is_not_chosen():
    assert read([1, 2], [0, 0], [0.3, 0.4], [0.3, 0.0], 0.1)[0] == "not_reached"


def test_of_budgets_that_cost_the_same_only_the_best_counts():
    assert read([4, 4], [0, 0], [0.3, 0.1], [0.3, 0.1], 0.2)[:2] == ("at_most", 4)


def test_isotonic_fit_of_the_kept_entries_equals_scikit_learns():
    rng = np.random.default_rng(0)
    values, kept = rng.random((9, 200)), rng.random((9, 200)) < 0.7
    kept[0] = True
    for fit, column, mask in zip(non_increasing(values, kept).T, values.T, kept.T, strict=True):
        assert fit[mask] == pytest.approx(isotonic_regression(column[mask], increasing=False))


def one_at_a_time(train, predict, val, test, target, predictions):
    cost, kept = train + predictions * predict, []
    for budget in np.argsort(cost):
        if not kept or val[budget] <= val[kept[-1]]:
            kept.append(budget)
    errors = isotonic_regression(test[kept], increasing=False)
    if errors[0] <= target:
        return "at_most", cost[kept[0]]
    if errors[-1] > target:
        return "not_reached", cost.max()
    pair = np.argmax(errors <= target) - np.array([0, 1])
    logs = (np.interp(target, errors[pair], np.log(c[kept][pair])) for c in (train, predict))
    return "reached", np.exp(next(logs)) + predictions * np.exp(next(logs))


def test_many_draws_at_once_equal_the_rule_applied_to_each():
    rng = np.random.default_rng(1)
    train, predict, val, test = rng.random((4, 7, 300))
    reading = read_off(Frontier(train + 3 * predict, val, test).cross(0.4), train, predict, 3)
    assert set(reading.status) == {0, 1, 2}
    for d in range(300):
        status, cost = one_at_a_time(train[:, d], predict[:, d], val[:, d], test[:, d], 0.4, 3)
        assert (STATUSES[reading.status[d]], reading.cost[d]) == (status, pytest.approx(cost))
