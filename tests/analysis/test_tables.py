from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from qmlbench.analysis.schemas import SCHEMAS, reference
from qmlbench.analysis.tables import read_metadata, read_table, read_tables, write_table
from qmlbench.core.errors import InputError


def test_a_table_comes_back_with_its_types_nulls_and_metadata(tmp_path):
    rows = [
        {"model": "a", "shots": None, "edge": [], "class_errors": np.array([0.5, 0.25])},
        {"model": "<b>", "shots": 128, "edge": ["C"], "class_errors": None},
    ]
    write_table(tmp_path, "scores", rows, {"study": {"name": "é"}})
    path = tmp_path / "scores.parquet"
    stored = pq.read_table(path)
    assert stored.schema.types == SCHEMAS["scores"].types
    assert stored["shots"].to_pylist() == [None, 128]
    assert stored["class_errors"].to_pylist() == [[0.5, 0.25], None]
    assert read_metadata(path) == {"format": 1, "study": {"name": "é"}}
    assert pd.read_parquet(path).model.tolist() == ["a", "<b>"]

    write_table(tmp_path, "scores", read_table(tmp_path, "scores"), {})
    assert pq.read_table(path).to_pylist() == stored.to_pylist()
    assert list(read_tables(tmp_path)["spend"].columns) == SCHEMAS["spend"].names


def test_a_mistyped_column_is_not_dropped_silently(tmp_path):
    with pytest.raises(KeyError, match="tset_error"):
        write_table(tmp_path, "scores", [{"tset_error": 0.1}], {})


def test_foreign_files_and_wrong_folders_are_refused(tmp_path):
    with pytest.raises(InputError, match="holds no scores"):
        read_tables(tmp_path)
    pd.DataFrame({"a": [1]}).to_parquet(tmp_path / "scores.parquet")
    with pytest.raises(InputError, match="format 1"):
        read_tables(tmp_path)


def test_the_docs_list_todays_columns():
    page = (Path(__file__).parents[2] / "docs/tables.md").read_text("utf-8")
    assert page.endswith(reference()), "run: python -m qmlbench.analysis.schemas docs/tables.md"
