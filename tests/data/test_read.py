import bz2
import gzip
import lzma
import re

import numpy as np
import pandas as pd
import pytest
from data.said import read_file, refusal, said
from hypothesis import assume, example, given
from hypothesis import strategies as st
from scipy import io, sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

MATRIX, LABELS = [[1.5, 0, -2], [0, 0, 0], [0.25, 4, 0]], [1, -1, 1]
LIBSVM = "+1 1:1.5 3:-2\n-1\n+1 1:.25 2:4\n"
CSV = "a,b,c,y\n1.5,0,-2,1\n0,0,0,-1\n0.25,4,0,1\n"


def read(folder, name, content, **options):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_file(folder / name, **options)


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def assert_clean(dataset):
    assert dense(dataset.matrix).tolist() == MATRIX
    assert dataset.labels.tolist() == LABELS


LIBSVM_FORMS = {
    "plain": LIBSVM,
    "data.gz": gzip.compress(LIBSVM.encode()),
    "data.BZ2": bz2.compress(LIBSVM.encode()),
    "data.xz": lzma.compress(LIBSVM.encode()),
    "windows": "\ufeff" + LIBSVM.replace("\n", " \r\n"),
    "from zero": "1 0:1.5 2:-2\n-1\n1 0:.25 1:4",
    "remarks": "# title\n\n1 qid:3 1:1.5 3:-2 # 9:9\n-1 qid:3\n\n1\t1:25e-2\t2:4\n",
}


@pytest.mark.parametrize("name", LIBSVM_FORMS)
def test_forms_of_libsvm(tmp_path, name):
    assert_clean(read(tmp_path, name, LIBSVM_FORMS[name]))


TABLE_FORMS = {
    "plain.csv": CSV,
    "upper.CSV": CSV.upper(),
    "tabs.tsv": CSV.replace(",", "\t"),
    "european.csv": "\ufeff" + CSV.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    "titled.csv": "Measurements,,,\n,,,\n" + CSV.replace("\n", "\n\n") + ",,,\n",
    "hinted.csv": "sep=;\n" + CSV.replace(",", ";"),
    "indexed.csv": ",a,b,c,y\n0,1.5,0,-2,1\n1,0,0,0,-1\n2,0.25,4,0,1\n",
    "late index.csv": "a,b,c,ID,y\n1.5,0,-2,7,1\n0,0,0,8,-1\n0.25,4,0,9,1\n",
    "quoted.csv": '"a","b","c, d","y"\n"1.5",0,-2,1\n0, 0, 0, -1\n0.25,4,0,"1"',
    "trailing.csv": CSV.replace("\n", ",\n"),
    "packed.csv.gz": gzip.compress(CSV.encode()),
}


@pytest.mark.parametrize("name", TABLE_FORMS)
def test_forms_of_tables(tmp_path, name):
    assert_clean(read(tmp_path, name, TABLE_FORMS[name], target="y"))


def test_a_table_without_a_header_or_a_target(tmp_path):
    body = CSV.partition("\n")[2]
    assert_clean(read(tmp_path, "x.csv", body, target="4"))
    assert read(tmp_path, "x.csv", body, no_target=True).shape == (3, 4)
    with refusal(r"--target.*--no-target"):
        read(tmp_path, "x.csv", CSV)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("x", "", "empty"),
        ("x", "# nothing\n", "empty"),
        ("x", "<html>", "HTML page"),
        ("x", "1 1:1\n1 1:nan\n", "line 2.*not a finite"),
        ("x", "1 1:1e999\n", "line 1.*overflows"),
        ("x", "inf 1:1\n", "line 1.*not finite"),
        ("x", "1 1:1\n1 3:1 2:1\n", "line 2.*sorted"),
        ("x", "1 2:1 2:1\n", "line 1.*repeated"),
        ("x", "1 1:1,5\n", "line 1.*point"),
        ("x", f"1 {10**20}:1\n", "line 1.*10\\^15"),
        ("x", CSV, "csv"),
        ("x", "3 3 2\n" + LIBSVM + "1 1:1\n", "line 1: announces 3 rows.*has 4"),
        ("x", f"1 1:1 #{'.' * 999}\n" * 2000 + "1 1.0:1\n", "line 2001.*whole number"),
        ("x.bz2", bz2.compress(LIBSVM.encode())[:-9], "cut short"),
        ("x.csv", "<!doctype html>", "HTML page"),
        ("x.csv", CSV + "1,,2,1\n", "line 5, column 'b'.*empty"),
        ("x.csv", CSV + "1,2,3,\n", "line 5, column 'y'.*empty"),
        ("x.csv", CSV + "1,NaN,2,1\n", "line 5, column 'b'.*--missing"),
        ("x.csv", CSV + "1,2,-inf,1\n", "line 5, column 'c'.*finite"),
        ("x.csv", CSV + "one,2,3,1\n", "line 5, column 'a'.*'one'"),
        ("x.csv", CSV + "1,2,3\n", "line 5: 3 cells"),
        ("x.csv", CSV + "1,2,3,1,5\n", "line 5: 5 cells"),
        ("x.csv", CSV + '"1,234",2,3,1\n', "line 5.*comma"),
        ("x.csv", CSV.replace("y", "z"), "no column 'y'"),
        ("x.csv", CSV.encode("utf-16"), "UTF-8"),
        ("x.csv", "400,410,y2\n" + "0.5,0.25,a\n0.1,0.75,b\n" * 3, "line 1.*header or data"),
        ("x.csv", "id,a,y\n1,2,1\n2,3,0\nSumme,5,1\n", "line 4.*summary"),
        ("x.csv", "id,a,y\nu,2,1\nv,3,0\nTotal,5,1\nSD,1,1\n", "line 4.*summary"),
        ("x.csv", "a;y\n1,200;1\n950;0\n", "line 2.*thousands"),
        ("x.csv", 'a,y\n1,"1,2"\n2,3\n', "line 2.*two labels"),
        ("x.csv", "y\n1,5\n2,25\n", "line 2.*two columns"),
        ("x.mtx", "%%MatrixMarket matrix coordinate integer general\n2 2 1\n2 2 2.9", "line 3"),
        ("x.json", "PK", "save the data as CSV"),
        ("x.npy", "text", "NumPy"),
        ("x.mat", "text", "MATLAB"),
        ("x.arff", "text", "ARFF"),
        ("x.xlsx", "text", "spreadsheet"),
        ("x.h5", "text", "HDF5"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line_that_names_it(tmp_path, name, content, cause):
    with refusal(cause) as error:
        read(
            tmp_path,
            name,
            content,
            **{"target": "y", "missing": "refuse"} if name.endswith("csv") else {},
        )
    assert str(error.value).startswith(str(tmp_path / name))
    assert "\n" not in str(error.value)


@given(st.text("01-+.e: ", min_size=1, max_size=8))
@example("1:1:1 1")
@example("1:1e")
@example("1e1:1")
def test_libsvm_entries_are_read_as_python_reads_them(tmp_path_factory, text):
    folder, content = tmp_path_factory.mktemp("entries"), f"1 0:7\n1 {text}\n"
    try:
        pairs = [token.split(":") for token in re.sub(": +", ":", text).split()]
        expected = {int(index): float(value) for index, value in pairs}
    except ValueError:
        with refusal("line 2"):
            read(folder, "x", content)
    else:
        assume(min(expected, default=0) >= 0 and sorted(expected) == [int(k) for k, _ in pairs])
        row = read(folder, "x", content).matrix[[1]]
        assert dict(zip(row.indices, row.data, strict=True)) == {
            k: v for k, v in expected.items() if v
        }


def test_a_libsvm_test_file_has_the_training_columns(tmp_path):
    from_one, from_zero = (read(tmp_path, "x", text) for text in ("1 1:1 3:1", "1 0:1 2:1"))
    assert dense(read(tmp_path, "x", "1 1:5", like=from_one).matrix).tolist() == [[5, 0, 0]]
    assert dense(read(tmp_path, "x", "1 1:5", like=from_zero).matrix).tolist() == [[0, 5, 0]]
    test = read(tmp_path, "x", "1 2:5 9:6", like=from_one)
    assert dense(test.matrix).tolist() == [[0, 5, 0]]
    assert "Left out 1 entries" in said(test)
    for text, like in ("1 0:4 2:5", from_one), ("1 1:4 3:5", from_zero):
        with refusal("indices count from [01], but the training file's from"):
            read(tmp_path, "x", text, like=like)


def test_saved_arrays(tmp_path):
    joined = np.c_[MATRIX, LABELS]
    np.save(tmp_path / "x.npy", joined)
    np.savez(tmp_path / "dense.npz", X=MATRIX, y=LABELS)
    sparse.save_npz(tmp_path / "sparse.npz", sparse.csc_matrix(joined))
    io.mmwrite(tmp_path / "sparse.mtx", sparse.coo_array(joined))
    io.mmwrite(tmp_path / "dense.mtx", joined)
    for path in tmp_path.iterdir():
        assert_clean(read_file(path, target=None if path.name == "dense.npz" else "4"))
    np.save(tmp_path / "x.npy", [[1, np.nan]])
    with refusal("row 1, column 2"):
        read_file(tmp_path / "x.npy")


@given(st.integers(0, 2**32), st.integers(1, 15), st.integers(2, 6))
def test_what_scikit_learn_and_pandas_write_comes_back(tmp_path_factory, seed, n, d):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("round")
    A = rng.standard_normal((n, d)) * 10.0 ** rng.integers(-20, 20, d) * (rng.random((n, d)) < 0.6)
    A[0, [0, -1]], y = 0.5, rng.standard_normal(n)
    dump_svmlight_file(A, y, str(folder / "x"), zero_based=bool(seed % 2))
    marks = {"sep": ";", "decimal": ","} if seed % 3 else {}
    pd.DataFrame(A).assign(y=y).to_csv(folder / "x.csv", index=bool(seed % 2), **marks)
    for dataset in (read_file(folder / "x"), read_file(folder / "x.csv", target="y")):
        np.testing.assert_allclose(dense(dataset.matrix), A, rtol=1e-15)
        np.testing.assert_allclose(dataset.labels, y, rtol=1e-15)


@pytest.mark.slow
def test_real_files_read_as_in_scikit_learn(real_data):
    paths = [path for path in (real_data / "own").iterdir() if "invalid" not in path.name]
    assert len(paths) >= 9
    for path in paths:
        ours = read_file(path)
        A, labels = load_svmlight_file(str(path), multilabel=True)
        assert (ours.matrix != A).nnz == 0
        sets = [sorted(map(float, filter(None, str(text).split(",")))) for text in ours.labels]
        assert sets == [sorted(each) for each in labels]
