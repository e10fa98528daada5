import pytest

from qmlbench.datasets import DATASETS


@pytest.fixture
def load():
    def load(kind, seed=0, largest_train_size=128, **settings):
        return DATASETS.parse({"kind": kind, **settings}).load(seed, largest_train_size)

    return load


@pytest.fixture
def load_text(tmp_path, load):
    """Load a table that is given as text, saved in the encoding `saved_as`."""

    def load_text(text, name="table.csv", saved_as="utf-8", **settings):
        (tmp_path / name).write_bytes(text.encode(saved_as))
        return load("file", path=tmp_path / name, **settings)

    return load_text
