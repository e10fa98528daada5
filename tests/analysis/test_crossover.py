import numpy as np
import pytest

from qmlbench.analysis.crossover import CASES, Lines, break_even, cross_envelopes, crossover

NAN = np.nan


@pytest.mark.parametrize(
    ("quantum", "classical", "expected"),
    [
        ((10000, 2), (100, 5), ("after", 3300, NAN)),
        ((10000, 6), (100, 5), ("never", NAN, NAN)),
        ((100, 5), (10000, 2), ("before", 3300, NAN)),
        ((1, 1), (2, 1), ("always", NAN, NAN)),
        ((1, 1), (1, 1), ("never", NAN, NAN)),
        ((1, 1), (1, 2), ("always", NAN, NAN)),
        # A second rival, too dear at first, takes over before the two lines would cross.
        ((10000, 2), [(100, 5), (2000, 1)], ("never", NAN, NAN)),
        ((100, 2), [(0, 4), (1100, 1)], ("after", 50, 1000)),
        # Neither budget is always cheaper, but one of them always is.
        ([(0, 3), (20, 1)], (15, 2), ("always", NAN, NAN)),
    ],
)
def test_crossover_of_lower_envelopes(quantum, classical, expected):
    np.testing.assert_equal(tuple(crossover(quantum, classical)), expected)


def test_the_range_found_agrees_with_evaluating_both_envelopes():
    rng, grid, seen = np.random.default_rng(0), np.geomspace(1e-4, 1e5, 400), set()
    for _ in range(300):
        quantum, classical = rng.random((2, 3, 2))
        ours, theirs = ((s[:, :1] + grid * s[:, 1:]).min(axis=0) for s in (quantum, classical))
        case, at, until = crossover(quantum, classical, near=grid[200])
        claimed = {
            "never": grid < 0,
            "always": grid > 0,
            "before": grid < at,
            "after": (grid > at) & ~(grid > until),
        }[case]
        cheaper = ours < theirs
        assert cheaper[claimed].all()
        assert claimed[200] == cheaper[200]
        if np.count_nonzero(np.diff(cheaper)) <= 1:
            assert (claimed == cheaper).all()
        seen.add(case)
    assert len(seen) == 4


@pytest.mark.parametrize(
    ("quantum", "classical", "case"),
    [
        ((9, 9, False), (1, 1, True), "never"),
        ((1, 1, False), (9, 9, True), "unknown"),
        ((9, 1, False), (1, 9, True), "unknown"),
        ((1, 1, True), (9, 9, False), "always"),
        ((9, 9, True), (1, 1, False), "unknown"),
        ((9, 9, False), (1, 1, False), "unknown"),
    ],
)
def test_a_bound_settles_the_case_in_one_direction_only(quantum, classical, case):
    sides = (Lines(*(np.array([[value]]) for value in side)) for side in (quantum, classical))
    assert CASES[cross_envelopes(*sides, near=1)[0][0]] == case


def test_break_even_lowers_only_the_qpus_share():
    assert break_even(1002, 2, 12, 12) == 100
    assert break_even(1002, 20, 12, 12) == np.inf
    assert np.isnan(break_even(5, 1, 100, 1))
