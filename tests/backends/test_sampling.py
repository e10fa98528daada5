import numpy as np
import pytest
from scipy import stats

from qmlbench.backends import sampling

IDS = np.arange(100_000, dtype=np.uint64)  # consecutive ids are the hardest case for a hash


@pytest.mark.parametrize(
    ("shots", "p"),
    [
        (1, 0.3),
        (10, 0.5),
        (20, 0.5),
        (100, 0.099),
        (100, 0.101),
        (1024, 0.97),
        (10**9, 0.25),
        (10**9, 4e-9),
    ],
)
def test_counts_are_binomial(shots, p):
    counts = sampling.multinomial(np.tile([p, 1 - p], (len(IDS), 1)), shots, IDS)[:, 0]
    law = stats.binom(shots, p)
    edges = np.unique([-1, *law.ppf(np.linspace(0.001, 0.999, 40)), shots])
    expected = np.diff(law.cdf(edges)) * len(IDS)
    assert stats.chisquare(np.histogram(counts, edges + 0.5)[0], expected).pvalue > 1e-3
    assert abs(np.corrcoef(counts[1:], counts[:-1])[0, 1]) < 0.015


def test_counts_have_the_multinomial_mean_and_covariance():
    p = np.array([0.3, 0, 0.05, 0.15, 0, 0, 0.4, 0.1])
    counts = sampling.multinomial(np.tile(p, (len(IDS), 1)), 200, IDS)
    assert (counts.sum(axis=1) == 200).all() and not counts[:, p == 0].any()
    assert np.allclose(counts.mean(axis=0), 200 * p, atol=0.1)
    assert np.allclose(np.cov(counts.T), 200 * (np.diag(p) - np.outer(p, p)), atol=0.7)


@pytest.mark.parametrize("shots", [20, 40, 99, 1024])
def test_the_last_bits_of_a_probability_change_no_draw(shots):
    exact = np.tile([0.25, 0.25, 0.5, 0], (5000, 1))
    rounded = exact + np.random.default_rng(0).normal(0, 1e-15, exact.shape)
    found = sampling.multinomial(rounded, shots, IDS[:5000])
    assert (found == sampling.multinomial(exact, shots, IDS[:5000])).all()


def test_kernel_entries_are_independent_along_rows_columns_and_shot_counts():
    kernel, other = np.full((2, 300, 300), 0.3)
    sampling.sample_pairs(kernel, 0.0, 500, IDS[:300], IDS[:300], False)
    sampling.sample_pairs(other, 0.0, 501, IDS[:300], IDS[:300], False)
    assert kernel.var() == pytest.approx(0.21 / 500, rel=0.02)
    for shifted in (np.roll(kernel, 1, 0), np.roll(kernel, 1, 1), kernel.T, other):
        assert abs(np.corrcoef(kernel.ravel(), shifted.ravel())[0, 1]) < 0.02


def test_every_order_of_shots_is_equally_likely():
    drawn = sampling.shuffled(np.tile([0, 1, 2], 6000), np.full(6000, 3), 3, IDS[:6000])
    orders, counts = np.unique(drawn, axis=0, return_counts=True)
    assert len(orders) == 6 and stats.chisquare(counts).pvalue > 1e-3
