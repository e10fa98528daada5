"""One table, saved in the ways that people and programs save it, must always read the same."""

import re
import unicodedata

import numpy as np
import openpyxl
import pandas as pd
import pytest

from qmlbench.core.errors import InputError
from qmlbench.datasets.tables.cells import as_number

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "length": np.where(np.arange(40) == 7, np.nan, RNG.normal(size=40).round(2)),
        "mass": RNG.uniform(500, 9000, 40).round(1),
        "site": ["north", "south"] * 20,
        "tree": ["chêne", "chêne", "red oak", "red oak"] * 10,
    }
)
TEXT = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, *ROWS = TEXT.splitlines(keepends=True)
BODY = "".join(ROWS)
X = np.column_stack([FRAME.length, FRAME.mass, FRAME.site == "south"])

FORMS = {
    "plain": TEXT,
    "windows line ends": TEXT.replace("\n", "\r\n"),
    "old mac line ends": TEXT.replace("\n", "\r"),
    "no last line end": TEXT.rstrip(),
    "tabs": TEXT.replace(",", "\t"),
    "bars": TEXT.replace(",", "|"),
    "spaces": FRAME.to_csv(index=False, sep=" ", na_rep="NA"),
    "decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "thousands commas": FRAME.to_csv(index=False, float_format="{:,.2f}".format),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "whole rows quoted": re.sub("(.+)", r'"\1"', TEXT),
    "stray spaces": TEXT.replace(",", " , ").replace("\n", "\u00a0\n"),
    "capital header": HEADER.upper() + BODY,
    "mixed case": TEXT.replace("red oak", "Red Oak", 3).replace("north", "NORTH", 2),
    "loose accents": unicodedata.normalize("NFD", TEXT),
    "title": "Survey of trees,,,\n\n" + TEXT,
    "export details": "sep=,\nExported,2024-01-31\nRows,40\n" + TEXT,
    "group names": "size,,where,\n" + TEXT,
    "units": HEADER + "m,kg,,\n" + BODY,
    "dashes": HEADER + "-,-,-,-\n" + BODY,
    "full-width letters": TEXT.replace("south", "ｓｏｕｔｈ", 1),
    "empty rows": HEADER + "\n,,,\n  \n".join(ROWS) + ",,,\n",
    "second title and header": TEXT.replace(ROWS[20], f"Second valley,,,\n{HEADER}{ROWS[20]}"),
    "totals": TEXT + "Total,190000,,\n",
    "trailing separators": TEXT.replace("\n", ",,\n"),
    "pandas index": FRAME.to_csv(),
    "other missing mark": FRAME.to_csv(index=False, na_rep="#DIV/0!"),
}


def assert_is_the_table(data):
    np.testing.assert_array_equal(data.X, X)
    assert [data.classes[code] for code in data.y] == FRAME.tree.tolist()


@pytest.mark.parametrize("label", ["tree", -1])
@pytest.mark.parametrize("form", FORMS)
def test_text_forms(load_text, form, label):
    assert_is_the_table(load_text(FORMS[form], label=label))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_usual_encodings_need_no_setting(load_text, encoding):
    assert_is_the_table(load_text(TEXT, "TABLE.CSV", saved_as=encoding))


def test_another_encoding_can_be_named(load_text):
    with pytest.raises(InputError, match=r"table.csv: .*`encoding`"):
        load_text(TEXT, saved_as="cp850", encoding="utf-8")
    assert_is_the_table(load_text(TEXT, saved_as="cp850", encoding="cp850"))


@pytest.mark.parametrize("header", [None, False])
@pytest.mark.parametrize("label", [3, -1, "-1"])
def test_no_header(load_text, header, label):
    assert_is_the_table(load_text(BODY, header=header, label=label))


@pytest.mark.parametrize("header", ["0,1,2,3\n", "400,410,420,kind\n"])
def test_a_header_of_numbers_is_a_header(load_text, header):
    assert_is_the_table(load_text(header + BODY))


def test_a_workbook_with_notes_first_and_the_table_offset(load, tmp_path):
    path = tmp_path / "trees.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"about": ["tree", "a survey"]}).to_excel(book, sheet_name="Notes")
        FRAME.to_excel(book, sheet_name="Trees", index=False, startrow=2, startcol=1)
    assert_is_the_table(load("file", path=path, label=3))
    with pytest.raises(InputError, match="Did you mean 'Trees'"):
        load("file", path=path, sheet="tree")


def test_a_workbooks_own_numbers_ignore_the_decimal_mark_of_its_text(load, tmp_path):
    book = openpyxl.Workbook()
    for row in [["a", "b", "y"], *([1.234 + i, f"{i},5", i % 2] for i in range(12))]:
        book.active.append(row)
    book.save(tmp_path / "mixed.xlsx")
    assert load("file", path=tmp_path / "mixed.xlsx").X[0].tolist() == [1.234, 0.5]


def test_parquet_with_an_index_and_categories(load, tmp_path):
    frame = FRAME.astype({"site": "category"}).set_axis(RNG.permutation(40) * 7)
    frame.to_parquet(tmp_path / "trees.parquet", row_group_size=16)
    assert_is_the_table(load("file", path=tmp_path / "trees.parquet"))


def test_numpy_files(load, tmp_path):
    labels = FRAME.tree.to_numpy(str)
    np.savez_compressed(tmp_path / "pair.npz", X=X, y=labels)
    np.save(tmp_path / "records.npy", np.rec.fromarrays([*X.T, labels]))
    np.save(tmp_path / "plain.npy", np.column_stack([labels == "red oak", X]))
    assert_is_the_table(load("file", path=tmp_path / "pair.npz"))
    assert_is_the_table(load("file", path=tmp_path / "records.npy", label="f3"))
    plain = load("file", path=tmp_path / "plain.npy", label=0)
    np.testing.assert_array_equal(plain.X, X)
    assert plain.classes == ("0", "1")


def test_a_pickle_is_never_opened(load, tmp_path):
    np.savez(tmp_path / "objects.npz", X=X.astype(object), y=np.arange(40) % 2)
    with pytest.raises(InputError, match="Object arrays cannot be loaded"):
        load("file", path=tmp_path / "objects.npz")


def test_a_function_may_return_pandas_objects(load, tmp_path):
    (tmp_path / "trees.csv").write_text(TEXT, encoding="utf-8")
    (tmp_path / "mine.py").write_text(
        "import pandas as pd\n"
        "def trees(path):\n"
        "    frame = pd.read_csv(path).convert_dtypes()\n"
        "    return frame.drop(columns='tree'), frame.tree\n"
    )
    arguments = {"path": str(tmp_path / "trees.csv")}
    assert_is_the_table(load("python", function=f"{tmp_path}/mine.py:trees", arguments=arguments))
    with pytest.raises(InputError, match=r"mine.py:trees: .*TypeError.*path"):
        load("python", function=f"{tmp_path}/mine.py:trees")


def test_a_function_is_seeded_by_the_study(load, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import numpy as np\n"
        "def images(seed):\n"
        "    return np.random.default_rng(seed).normal(size=(30, 2, 2)), [True, False] * 15\n"
    )
    first, again, other = (
        load("python", s, function=f"{tmp_path}/mine.py:images") for s in (1, 1, 2)
    )
    assert (first.features, first.classes) == (4, ("False", "True"))
    assert (first.X == again.X).all()
    assert (first.X != other.X).all()


@pytest.mark.parametrize(
    ("text", "mark", "number"),
    [
        ("1,234.5", ".", 1234.5),
        ("1.234,5", ",", 1234.5),
        ("1 234,5", ",", 1234.5),
        ("1'234.5", ".", 1234.5),
        ("1,5E-3", ",", 0.0015),
        ("−2.5", ".", -2.5),
        ("(2.5)", ".", -2.5),
        ("2.5-", ".", -2.5),
        ("-$3", ".", -3),
        ("12,5 %", ",", 0.125),
        ("５．１", ".", 5.1),
        *(
            (text, ".", None)
            for text in ["14.6 9", "1,23", "0,123", "1_0", "(2", "$", "1e999", "3+"]
        ),
    ],
)
def test_numbers_as_people_write_them(text, mark, number):
    assert as_number(text, mark) == number
