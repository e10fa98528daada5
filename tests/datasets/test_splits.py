import numpy as np
import pytest

from qmlbench.core.errors import InputError
from qmlbench.datasets import Data, split
from qmlbench.datasets.base import Table


def table(X, y, **settings):
    class Given(Table):
        def read(self, rng, largest_train_size):
            return Data(X, y, classes=tuple(map(str, range(y.max() + 1))))

    return Given(kind="given", **settings).load(0, 16)


@pytest.mark.parametrize("seed", range(20))
def test_every_part_and_every_prefix_is_stratified(seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 300, rng.integers(2, 7))
    y = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    data = table(rng.normal(size=(len(y), 2)), y)
    rows = split(data, seed, 1)
    assert (len(rows.test), len(rows.validation)) == (round(0.3 * len(y)), round(0.2 * len(y)))
    for part in rows:
        found = np.bincount(y[part], minlength=len(counts))
        assert np.abs(found - counts * len(part) / len(y)).max() <= 2
    seen = np.eye(len(counts))[y[rows.train]].cumsum(axis=0)
    share = seen[-1] / len(seen) * np.arange(1, len(seen) + 1)[:, None]
    assert (seen[len(counts) - 1] == 1).all()
    assert np.abs(seen - share).max() <= 2


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("repeated", [False, True])
def test_copies_never_straddle_a_split_even_with_other_labels(seed, repeated):
    rng = np.random.default_rng(seed)
    original = rng.integers(150, size=400)
    X = np.column_stack([original, np.where(original % 3, 0.0, np.nan)])
    rows = split(table(X, rng.integers(2, size=400), repeated_splits=repeated), seed, 0)
    train, validation, test = (set(original[part]) for part in rows)
    assert not (train & validation or train & test or validation & test)
    assert [len(part) for part in rows] == pytest.approx([200, 80, 120], abs=1)


def test_a_few_patterns_are_examples_and_not_copies():
    pattern = np.arange(400) % 4
    data = table(pattern[:, None].astype(float), pattern % 2)
    assert all(set(pattern[part]) == {0, 1, 2, 3} for part in split(data, 0, 0))
    assert "Only 4 rows are distinct" in data.notes[0]


def test_replicates_share_the_test_set_and_little_else(load):
    data = load("two_curves")
    first, second = split(data, 0, 0), split(data, 0, 1)
    assert (len(first.test), len(first.validation)) == (1000, 200)
    assert (first.test == second.test).all()
    assert len(set(first.train[:128]) & set(second.train[:128])) < 15
    assert (first.train == split(data, 0, 0).train).all()


def test_a_small_table_has_new_test_rows_in_each_replicate(load):
    data = load("iris")
    assert data.repeated_splits
    assert set(split(data, 0, 0).test) != set(split(data, 0, 1).test)
    assert not load("iris", repeated_splits=False).repeated_splits
    assert not load("breast_cancer").repeated_splits
    assert table(data.X.repeat(4, axis=0), data.y.repeat(4)).repeated_splits


def test_a_class_of_one_row_goes_to_training():
    y = np.array([0] * 50 + [1])
    rows = split(table(np.arange(51.0)[:, None], y, test_rows=0.7), 0, 0)
    assert 50 in rows.train[:2]


def test_regression_prefixes_span_the_labels(load):
    data = load("diabetes")
    train = split(data, 0, 0).train
    assert (data.y[train[:16]] > np.median(data.y[train])).sum() in (7, 8)


def test_validation_can_be_empty_but_training_cannot(load):
    assert len(split(load("wine", validation_rows=0), 0, 0).validation) == 0
    with pytest.raises(InputError, match="too few to train on"):
        load("wine", test_rows=150)


def test_shuffling_moves_only_the_labels(load):
    plain, shuffled = load("linearly_separable"), load("linearly_separable", shuffle_labels=True)
    assert shuffled.control == "negative"
    assert (plain.X == shuffled.X).all()
    assert shuffled.y[shuffled.test].sum() == 500
    assert (plain.y == shuffled.y).mean() == pytest.approx(0.5, abs=0.03)
