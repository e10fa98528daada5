"""Which rows, columns and labels of a user's table are used, and what is refused."""

import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from qmlbench.core.errors import InputError
from qmlbench.datasets import prepare, split


def csv(rows=80, seed=0, **columns):
    given = {"a": np.random.default_rng(seed).normal(size=rows), "y": ["no", "yes"], **columns}
    given["y"] = given.pop("y")
    frame = pd.DataFrame({name: np.resize(values, rows) for name, values in given.items()})
    return frame.to_csv(index=False, lineterminator="\n")


SHUFFLED = np.random.default_rng(1).permutation(80)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("k", np.arange(80), "identifiers"),
        ("k", SHUFFLED + 1000, "identifiers"),
        ("PatientID", SHUFFLED // 2 * 37, "identifiers"),
        ("k", [f"P{n}" for n in SHUFFLED], "identifiers"),
        ("k", [3.5], "constant"),
        ("k", ["x"], "constant"),
        ("k", ["NA"], "empty"),
        ("k", ["31/01/2024", "01/02/2024"], "dates"),
        ("Date Egg", 39397 + SHUFFLED // 4, "dates"),
        ("VisitDate", 45000.25 + SHUFFLED, "dates"),
        ("timestamp", 1_700_000_000 + 977 * SHUFFLED, "dates"),
        ("k", [f"seen again near nest {n}" if n < 9 else "" for n in SHUFFLED], "free text"),
    ],
)
def test_unfit_columns_are_left_out_and_listed(load_text, name, values, reason):
    data = load_text(csv(**{name: values}))
    assert data.columns == ("a",)
    assert f"Columns left out as {reason}: {name!r}." in data.notes


@pytest.mark.parametrize(
    ("values", "columns"),
    [
        (np.arange(80) ** 2, ["k"]),  # a table sorted by a real measurement
        (np.arange(1, 32), ["k"]),
        (["0", "1", "2", "3+"], ["k=0", "k=1", "k=2", "k=3+"]),
        (["None", "Mild"], ["k=None"]),
        (["x", "", ""], ["k=x"]),
        (["did not finish high school", "has a college degree"], ["k=has a college degree"]),
    ],
)
def test_real_features_stay(load_text, values, columns):
    assert load_text(csv(k=values)).columns == ("a", *columns)


def test_numbers_that_are_no_dates_stay(load_text):
    columns = {"salary": [39397, 45000], "sales_to_date": [39397, 45000], "date": [1999, 2024]}
    assert load_text(csv(**columns)).columns == ("a", *columns)


@pytest.mark.parametrize("name", ["t.parquet", "t.npy"])
def test_embeddings_are_spread_and_typed_dates_left_out(tmp_path, load, name):
    x, y = np.random.default_rng(0).normal(size=(80, 3)), np.arange(80) % 2
    when = np.datetime64("2024-01-31", "ns") + SHUFFLED // 2 * np.timedelta64(1, "D")
    pd.DataFrame({"x": list(x), "when": when, "y": y}).to_parquet(tmp_path / "t.parquet")
    fields = [("x", "f8", 3), ("when", "M8[ns]"), ("y", "i8")]
    np.save(tmp_path / "t.npy", np.rec.fromarrays([x, when, y], fields))
    data = load("file", path=tmp_path / name)
    assert data.columns == ("x[0]", "x[1]", "x[2]")
    np.testing.assert_array_equal(data.X, x)
    assert "Columns left out as dates: 'when'." in data.notes


def test_settings_override_each_choice(load_text):
    text = csv(id=np.arange(80), zone=[10, 2, 3], depth=[-999, 1, 2.5], gene=["AA", "Aa", "aa"])
    settings = {"keep": "ID", "drop": 0, "categorical": ["zone"], "missing": -999}
    data = load_text(text, match_case=True, **settings)
    zones, genes = ["zone=2", "zone=3", "zone=10"], ["gene=AA", "gene=Aa", "gene=aa"]
    assert data.columns == ("id", *zones, "depth", *genes)
    np.testing.assert_array_equal(data.X[0], [0, 0, 0, 1, np.nan, 1, 0, 0])


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["b", "b", "a", "a"], ("a", "b")),
        (["10", "2"], ("2", "10")),
        (["+1", "-1"], ("-1", "+1")),
        (["+", "-"], ("+", "-")),
        (["1.0e+00", "-1.0e+00"], ("-1", "1")),
        (["none", "some", "y"], ("none", "some", "y")),
        (['<script>"$(x)"', "../a,b"], ("../a,b", '<script>"$(x)"')),
        (["1" * 20, "1" * 19 + "0"], ("1" * 19 + "0", "1" * 20)),
    ],
)
def test_labels_are_kept_as_given(load_text, labels, classes):
    assert load_text(csv(y=labels), label="y").classes == classes


def test_rows_without_a_label_are_left_out_and_the_rest_keep_their_numbers(load_text):
    data = load_text(csv(12, y=["a", "b", "?", "a", "b", ""]))
    assert data.row_numbers.tolist() == [0, 1, 3, 4, 6, 7, 9, 10]
    assert "Left out lines 4, 7, 10, 13: no label." in data.notes


def test_an_amount_with_fractions_needs_no_task(load_text):
    data = load_text(csv(y=["-", *np.arange(1, 80) / 4]))
    assert (data.task, data.classes) == ("regression", ())
    assert data.y.tolist() == [n / 4 for n in range(1, 80)]
    assert len(load_text(csv(y=[0.5, 1, 1.5])).classes) == 3


def test_many_whole_numbers_need_a_task(load_text):
    text = csv(y=3 * np.arange(80))
    with pytest.raises(InputError, match=r"80 different numbers\. Set `task: regression`"):
        load_text(text)
    data = load_text(text, task="regression")
    assert (data.task, data.classes, data.y[-1]) == ("regression", (), 237)
    assert len(load_text(csv(300, y=np.arange(30)), task="classification").classes) == 30


def test_a_number_that_reads_two_ways_needs_the_decimal_mark(load_text):
    text = "a;y\n" + "".join(f"{n},250;{n % 2}\n" for n in range(1, 13))
    with pytest.raises(InputError, match="line 2, 'a': '1,250' can be read two ways"):
        load_text(text)
    assert [load_text(text, decimal=mark).X[0, 0] for mark in ",."] == [1.25, 1250]


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_test_file_changes_nothing_that_is_trained(load_text, tmp_path, shuffle):
    seen = []
    for test in [csv(30, 1, k=["u", "v"]), csv(30, 1, k=["new", "v"], y=["yes"])]:
        (tmp_path / "test.csv").write_text(test)
        text = csv(k=["u", "v", "w"])
        data = load_text(text, test_path=tmp_path / "test.csv", shuffle_labels=shuffle)
        train, validation, test = split(data, 0, 2)
        assert test.tolist() == list(range(80, 110))
        X = prepare(data, train, "standard")(validation)
        seen.append([data.classes, data.columns, train, data.y[train], X])
    np.testing.assert_equal(*seen)
    assert data.X[80, 1:].tolist() == [0, 0, 0]


def test_a_test_files_columns_are_matched_by_name(load_text, tmp_path):
    path = tmp_path / "test.csv"
    path.write_text("Y;B;A\nyes;2;0,5\n")
    data = load_text(csv(b=[1, 2, 3]), label="y", test_path=path)
    assert (data.X[-1].tolist(), data.y[-1]) == ([0.5, 2], 1)
    for text, message in [
        ("y,a\nno,1\n", "no column 'b'"),
        ("y,a,b\nmaybe,1,1\n", "line 2.*none of"),
    ]:
        path.write_text(text)
        with pytest.raises(InputError, match=f"test.csv: .*{message}"):
            load_text(csv(b=[1, 2, 3]), label="y", test_path=path)


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (csv(y=["one"]), {}, "only 'one', so one class"),
        (csv(species=[1, 2]), {"label": "spcies"}, "no column 'spcies'. Did you mean 'species'"),
        (csv(), {"label": "yes"}, "no column 'yes'"),
        (csv(), {"drop": ["q"]}, "no column 'q'. Choose from: a, y"),
        (csv(), {"drop": ["a"]}, "no column is left"),
        (csv(), {"task": "regression"}, "line 2, 'y': 'no' is not a number"),
        (csv(y=[f"n{n}" for n in range(80)]), {}, "80 classes in 80 rows"),
        (csv() + "14.6 9,no\n", {}, "line 82, 'a': '14.6 9' is not a number"),
        (csv() + "inf,no\n", {}, "line 82, 'a': 'inf' is not a number"),
        (csv() + "1,5,no\n", {}, "line 82 has 3 fields where the table has 2"),
        (csv(b=[1, 2]) + "1,no\n", {}, "line 82 has 2 fields where the table has 3"),
        (csv() + '1,"no\n2,yes\n', {}, "line 82 has a quote"),
        (csv().replace("a,y", "y,y"), {"label": "y"}, "all named 'y'"),
        (csv().replace("a,y\n", ""), {"label": "y"}, "no header: give a position"),
        ("about 5,1,0\n" + "1.5,2,0\n2.5,3,1\n" * 9, {}, "line 1, 'column 0': 'about 5' is not"),
        ("", {}, "empty"),
        ("\0\n", {}, "empty"),
        ("\n,,\n", {}, "empty"),
        ("a,b,y\n", {}, "no rows"),
        ("x," * 5001 + "\n", {}, "5,001 columns, and the limit is 5,000"),
        ("x" * 300_000, {}, "250,000 characters"),
        (csv(), {"name": "table.xlsx"}, "cannot be read as a .xlsx file"),
        (csv(), {"name": "table.parquet"}, "cannot be read as a .parquet file"),
        (csv(), {"name": "table.xls"}, "Save it as"),
    ],
    ids=lambda value: (
        value if isinstance(value, str) and "\n" not in value and len(value) < 60 else ""
    ),
)
def test_a_refusal_names_the_file_and_the_cause(load_text, text, settings, message):
    with pytest.raises(InputError, match=rf"^table\.\w+: .*{message}"):
        load_text(text, **settings)


def test_a_huge_file_is_refused_unread(load, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2 << 30)
    with pytest.raises(InputError, match="2,048 MiB, and the limit is 1,024 MiB"):
        load("file", path=tmp_path / "huge.csv")


@pytest.mark.parametrize("suffix", ["csv", "parquet", "npy"])
def test_a_long_table_is_sampled_evenly(load, tmp_path, suffix):
    frame = pd.DataFrame({"a": np.arange(50_000) / 2, "y": np.arange(50_000) // 25_000})
    path = tmp_path / f"long.{suffix}"
    frame.to_csv(tmp_path / "long.csv", index=False)
    frame.to_parquet(tmp_path / "long.parquet", row_group_size=7000)
    np.save(tmp_path / "long.npy", frame.to_numpy())
    data = load("file", 1, path=path, max_rows=1000)
    assert (data.X.ravel() == data.row_numbers / 2).all()
    assert np.abs(np.bincount(data.row_numbers // 10_000) - 200).max() < 50
    assert "a random 1,000 of 50,000 rows" in data.notes[0]

    tracemalloc.start()
    again = load("file", 1, path=path, max_rows=1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (again.X == data.X).all()
    assert peak < 2_000_000  # all rows would take over 10 MB


class TestPublicTables:
    """Files as their owners keep them. They are not ours to ship."""

    folder = Path(__file__).parents[3] / "shared/data/user-files"
    pytestmark = pytest.mark.skipif(not folder.is_dir(), reason="the public tables are absent")

    @pytest.mark.parametrize(
        ("name", "label", "counts", "features"),
        [
            ("winequality-red.csv", "quality", [10, 53, 681, 638, 199, 18], 11),
            ("penguins-raw.csv", "Species", [152, 68, 124], 14),
            ("Raisin_Dataset.csv", "Class", [450, 450], 7),
            ("kidney_disease.csv", "classification", [250, 150], 13),
            ("SomervilleHappinessSurvey2015.csv", 0, [66, 77], 6),
        ],
    )
    def test_classes_and_copies(self, load, name, label, counts, features):
        data = load("file", path=self.folder / name, label=label)
        assert (np.bincount(data.y).tolist(), data.features) == (counts, features)
        train, validation, test = (
            {x.tobytes() for x in data.X[part]} for part in split(data, 0, 0)
        )
        assert not (train & validation or train & test or validation & test)

    def test_decimal_commas(self, load):
        data = load("file", path=self.folder / "Raisin_Dataset.csv")
        assert data.X[:, 1].mean() == pytest.approx(430.92995)

    def test_a_damaged_line_is_named_and_the_mended_file_loads(self, load_text):
        text = (self.folder / "Algerian_forest_fires_dataset_UPDATE.csv").read_text()
        with pytest.raises(InputError, match="line 171"):
            load_text(text, label="Classes")
        data = load_text(text.replace("14.6 9,12.5,10.4,,", "14.6,9,12.5,10.4,"), label="Classes")
        assert (data.classes, np.bincount(data.y).tolist()) == (("fire", "not fire"), [138, 106])


def test_the_unnamed_index_of_a_sampled_data_frame_is_no_feature(load_text):
    index = np.random.default_rng(0).choice(1000, 80, replace=False)
    data = load_text(",a,y\n" + "".join(f"{i},{i % 7 / 2},{i // 500}\n" for i in index))
    assert data.columns == ("a",)


def test_a_last_row_of_averages_is_no_class(load_text):
    rows = "".join(f"p{i},{i / 8},{i % 2}\n" for i in range(40))
    data = load_text(f"name,a,y\n{rows}Average,2.4,0.5\n")
    assert (data.rows, data.classes) == (40, ("0", "1"))
