"""Spreadsheets, Parquet and ARFF."""

import re
import sys
from pathlib import Path

import pandas as pd
import pytest
from data.said import read_file, refusal, said
from scipy.io import arff

from shuffled_sgd.readers import table_files

FRAME = pd.DataFrame({"a": [0.1, None, 0.7], "b": ["u", "v", "u"], "y": ["no", "yes", "no"]})
HEAD = "% A remark\n@relation r\n@attribute a real\n@attribute b {u,v}\n@attribute y {no,yes}\n"


def assert_frame(path, **options):
    dataset = read_file(path, target="y", one_hot=True, missing="drop", **options)
    assert dataset.columns == ("a", "b=u")
    assert (dataset.matrix.tolist(), dataset.labels.tolist()) == ([[0.1, 1], [0.7, 1]], ["no"] * 2)
    return dataset


def test_excel(tmp_path):
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter(tmp_path / "x.xlsx", "openpyxl") as book:
        FRAME.to_excel(book, sheet_name="first", startrow=2, startcol=1)
        book.sheets["first"]["A1"] = "A title"
        FRAME.head(1).to_excel(book, sheet_name="second")
    assert "only the first sheet" in said(assert_frame(tmp_path / "x.xlsx"))
    with refusal("line 5, column 'a'"):
        read_file(tmp_path / "x.xlsx", target="y", missing="refuse")


def test_a_sheet_by_name_or_number(tmp_path):
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter(path := tmp_path / "x.xlsx") as book:
        pd.DataFrame({"version": [3]}).to_excel(book, sheet_name="About", index=False)
        FRAME.to_excel(book, sheet_name="Data")
    for sheet in ("data", 2):
        assert_frame(path, sheet=sheet)
    with refusal(r"no column 'y'.*--sheet.*'Data'"):
        assert_frame(path)
    with refusal("no sheet 'Date'; give one of 'About', 'Data'"):
        assert_frame(path, sheet="Date")


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_decimal_comma_leaves_the_numbers_of_a_sheet_alone(tmp_path, decimal):
    pytest.importorskip("openpyxl")
    pd.DataFrame({"a": [1.125, 0.5], "b": ["1,5", "2"]}).to_excel(tmp_path / "x.xlsx")
    dataset = read_file(tmp_path / "x.xlsx", no_target=True, decimal=decimal)
    assert dataset.matrix.tolist() == [[1.125, 1.5], [0.5, 2]]


def test_parquet(tmp_path):
    pytest.importorskip("pyarrow")
    as_text = FRAME.assign(a=["0.1", "NA", "0.7"])
    indexed = FRAME.astype({"b": "category"}).set_index("y")
    for frame in (FRAME, FRAME.convert_dtypes(), indexed, as_text):
        frame.to_parquet(tmp_path / "x.parquet")
        assert_frame(tmp_path / "x.parquet")


@pytest.mark.parametrize("kind", ["category", object])
def test_na_among_words_is_a_category_in_parquet(tmp_path, kind):
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame({"a": ["NA", "EU", None, "?"], "y": ["NA", "b", "b", "b"]})
    frame.astype(kind).to_parquet(tmp_path / "x.pq")
    options = {"target": "y", "missing": "drop", "keep": "a"}
    dataset = read_file(tmp_path / "x.pq", **options)
    assert (dataset.columns, dataset.labels.tolist()) == (("a=EU", "a=NA"), ["NA", "b"])
    assert read_file(tmp_path / "x.pq", na="NA,?", **options).columns == ("a=EU",)
    assert read_file(tmp_path / "x.pq", na="", **options).columns == ("a=?", "a=EU", "a=NA")


def test_a_parquet_column_of_lists_is_named(tmp_path):
    pytest.importorskip("pyarrow")
    FRAME.assign(vector=[None, [1, 2], [3, 4]]).to_parquet(tmp_path / "x.parquet")
    with refusal(r"column 'vector' holds lists.*--drop"):
        assert_frame(tmp_path / "x.parquet")
    assert_frame(tmp_path / "x.parquet", drop="vector")


def test_a_folder_of_parquet_parts(tmp_path):
    pytest.importorskip("pyarrow")
    (parts := tmp_path / "parts").mkdir()
    FRAME[:2].to_parquet(parts / "part.9.parquet")
    FRAME[2:].to_parquet(parts / "part.10.parquet")
    for name in ("_SUCCESS", "README.md", ".part.9.parquet"):
        (parts / name).write_text("no data")
    assert_frame(parts)
    FRAME.to_parquet(tmp_path / "by class", partition_cols=["y"])
    assert_frame(tmp_path / "by class")

    FRAME.assign(more=1).to_parquet(parts / "part.11.parquet")
    with refusal(r"part\.11.*differ in 'more'"):
        assert_frame(parts)
    (parts / "part.11.parquet").rename(parts / "test-00000.parquet")
    (parts / "part.10.parquet").rename(parts / "train-00000.parquet")
    with refusal(r"splits 'train-00000\.parquet', 'test-"):
        assert_frame(parts)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([1, 2], [0.5, 1e-3]),
        (pd.array([1, None], "Int64"), [0.5, 1e-3]),
        (pd.array([1, 2], "float32"), [0.1, 1e-3]),
        ([2**60 + 1, 2], [0.5, 1e-3]),
        ([None, None], [0.5, 1e-3]),
        ([None, None], ["u", "u"]),
        ([float("nan")] * 2, ["u", "u"]),
        ([1, 2], ["0.5", "NA"]),
        (pd.Categorical(["u", "u"]), ["v", "v"]),
    ],
)
def test_parquet_parts_whose_types_differ_read_as_one_csv_file_does(tmp_path, first, second):
    pytest.importorskip("pyarrow")
    (folder := tmp_path / "parts").mkdir()
    parts = [pd.DataFrame({"a": first, "y": [0.5, 1.5]})]
    parts += [pd.DataFrame({"a": second, "y": [2.5, 3.5]}, index=[7, 3])]
    for k, part in enumerate(parts):
        part.to_parquet(folder / f"{k}.parquet")
    pd.concat(part.astype(object) for part in parts).to_csv(tmp_path / "x.csv", index=False)
    joined, expected = (read_file(path, target="y") for path in (folder, tmp_path / "x.csv"))
    assert joined.columns == expected.columns
    assert joined.matrix == pytest.approx(expected.matrix, rel=1e-15)
    assert joined.labels.tolist() == [0.5, 1.5, 2.5, 3.5]


def test_parquet_parts_whose_types_cannot_be_joined(tmp_path):
    pytest.importorskip("pyarrow")
    for k, value in enumerate([1, pd.Timestamp("2020-01-01")]):
        pd.DataFrame({"a": [value], "y": [0.5]}).to_parquet(tmp_path / f"{k}.parquet")
    with refusal("column 'a' has the types int64 and timestamp"):
        read_file(tmp_path, target="y")


def test_a_missing_library_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.setitem(sys.modules, "fastparquet", None)
    (tmp_path / "x.parquet").write_text("PAR1")
    with refusal("pip install pyarrow"):
        read_file(tmp_path / "x.parquet", target="y")


@pytest.mark.parametrize(
    "text",
    [
        HEAD + "@data\n0.1,u,no\n?,v,yes\n0.3,?,no\n0.7,u,no\n",
        HEAD + "@data\n{0 0.1}\n{0 ?, 1 v}\n% A remark\n0.7, 'u', \"no\"\n",
        HEAD.replace(" ", "\t").replace("real", "INTEGER") + "@DATA\r\n0.1,u,no\r\n0.7,u,no",
        HEAD.replace("b {u,v}", "'b'{ u , 'v w'} % sic") + "@data\n0.1,u,no\n0.7,u,no\n",
        HEAD + "@data\n0.1\tu\tno\n0.3\t?\tno\n0.7 , u,'no' % it's a remark, too\n",
        HEAD.replace("u,v", "u,v w") + "@data\n0.1,u,no,\n?,v w,yes,\n0.7,u,no,\n",
    ],
)
def test_arff(tmp_path, text):
    (tmp_path / "x.arff").write_text(text)
    assert_frame(tmp_path / "x.arff")


def test_an_arff_row_may_end_in_a_remark(tmp_path):
    head = "@relation r\n@attribute a real\n@attribute y {yes,no}\n@data\n"
    (tmp_path / "x.arff").write_text(head + "1,yes % checked\n0.5,no\n")
    assert read_file(tmp_path / "x.arff", target="y").labels.tolist() == ["yes", "no"]


def test_no_pattern_repeats_a_group_possessively():
    """Python 3.11.2, which Debian 12 ships, matches such patterns wrongly. Later ones do not."""
    sources = Path(table_files.__file__).parents[1].rglob("*.py")
    lines = [line for path in sources for line in path.read_text(encoding="utf-8").splitlines()]
    assert not [line for line in lines if re.search(r"(?<!\\)\)[*+?]\+", line.partition("# ")[0])]


def test_arff_dates_and_a_declared_na(tmp_path):
    head = HEAD.replace("{u,v}", "{NA,é}") + "@attribute date date 'yyyy-MM'\n@data\n"
    (tmp_path / "x.arff").write_text(head + "1,NA,no,2020-01\n2,é,yes,2020-02\n", "latin-1")
    options = {"target": "y", "drop": "date", "keep": "b", "encoding": "latin-1"}
    assert read_file(tmp_path / "x.arff", **options).columns == ("a", "b=NA", "b=é")


@pytest.mark.parametrize(
    ("pattern", "cell"),
    [("yyyy", "2020"), ('"yyyyMMdd"', "20200101"), ("", "2020-01-01T00:00:00")],
)
def test_an_arff_date_is_a_category_however_it_is_written(tmp_path, pattern, cell):
    (tmp_path / "x.arff").write_text(f"@relation r\n@attribute d date {pattern}\n@data\n{cell}\n")
    dataset = read_file(tmp_path / "x.arff", no_target=True, keep="d")
    assert dataset.columns == ("d=2020-01-01 00:00:00",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEAD + "@data\n1,u,no\n5%,u\n", "line 8.*5%,u"),
        (HEAD + "@data\n1,u,maybe\n", "line 7.*maybe"),
        (HEAD + "@data\n", "empty"),
        (HEAD.replace("v}", "'v'," * 60) + "@data\n", "'b'.*list of categories"),
        (HEAD + "@data\n" + "{0 1}\n" * 4, "over 9 cells.*LIBSVM"),
    ],
    ids=lambda value: value[-12:],
)
def test_a_bad_arff_file(tmp_path, monkeypatch, text, cause):
    monkeypatch.setattr(table_files, "MOST_SPARSE_ARFF_CELLS", 9)
    (tmp_path / "x.arff").write_text(text)
    with refusal(cause):
        assert_frame(tmp_path / "x.arff")


def test_arff_agrees_with_scipy():
    if not (path := Path(arff.__file__).parent / "tests/data/iris.arff").exists():
        pytest.skip("this SciPy came without its test files")
    expected, dataset = pd.DataFrame(arff.loadarff(path)[0]), read_file(path, target="class")
    assert dataset.labels.tolist() == expected.pop("class").str.decode("ascii").tolist()
    assert (dataset.matrix == expected.to_numpy()).all()
