"""The options for tables, and a test file that is read as the training file was."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest
from data.said import read_file, refusal, said
from scipy import sparse

from shuffled_sgd.datasets.text_files import LONGEST_LINE
from shuffled_sgd.errors import InputError
from shuffled_sgd.readers.schema import Schema

PEOPLE = """id,name,age,town,kids,member,y
1,"Ann, Dr",30,Oslo,0,TRUE,a
2,Bob,,Rome,3+,FALSE,b
3,Cy,50, Oslo ,1,TRUE,c
4,Di,70,?,3+,FALSE,a
5,Ed,90,Bern,1,TRUE,?
"""
OPTIONS = {"target": "y", "drop": "name", "keep": "town,kids"}


@pytest.fixture
def read(tmp_path):
    def read(text, name="x.csv", **options):
        content = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
        return read_file(tmp_path / name, **options)

    return read


def test_means_and_categories_come_from_the_labelled_rows(read):
    dataset = read(PEOPLE, missing="mean", **OPTIONS)
    towns, kids = ("town=Oslo", "town=Rome"), ("kids=0", "kids=1", "kids=3+")
    assert dataset.columns == ("age", "member", *towns, *kids)
    assert dataset.matrix.tolist() == [
        [30, 1, 1, 0, 1, 0, 0],
        [50, 0, 0, 1, 0, 0, 1],
        [50, 1, 1, 0, 0, 1, 0],
        [70, 0, 0, 0, 0, 0, 1],
    ]
    assert dataset.labels.tolist() == list("abca")
    assert "Dropped 1 of 5 rows for missing values in 'y'." in said(dataset)
    assert Schema.from_json(json.loads(json.dumps(dataset.schema.to_json()))) == dataset.schema


def test_incomplete_rows_are_dropped_and_counted(read):
    dataset = read(PEOPLE + "NA,?,,,,,\n", missing="drop", **OPTIONS)
    assert dataset.matrix.tolist() == [[30, 1, 1, 1, 0], [50, 1, 1, 0, 1]]
    assert dataset.labels.tolist() == ["a", "c"]
    assert "Dropped 3 of 5 rows" in said(dataset)
    assert "Skipped the rows without any value: 1." in said(dataset)


def test_a_test_file_is_encoded_as_the_training_file(read):
    train = read(PEOPLE, missing="mean", **OPTIONS | {"target": 7})
    text = "y;kids;town;member;age\nb;1;Bern;;NA\nc;0;Rome;false;2,5\n"
    test = read(text, "held.out", like=train)
    assert test.columns == train.columns
    assert test.matrix.tolist() == [[50, 0.5, 0, 0, 0, 1, 0], [2.5, 0, 0, 1, 1, 0, 0]]
    assert test.labels.tolist() == ["b", "c"]
    assert "unseen in training: 'Bern'" in said(test)
    with pytest.raises(
        InputError, match=r"lacks the training file's columns 'age'; it has .*'years'"
    ):
        read(text.replace("age", "years"), like=train)
    with refusal("line 2, column 'age': 'old' is text"):
        read("y,kids,town,member,age\nb,1,Bern,1,old\n", like=train)


def test_categories_that_look_alike_stay_apart(read):
    dataset = read("a,y\nOslo,0\nRome,1\noslo,1\n", target="y", keep="a")
    assert dataset.columns == ("a=Oslo", "a=Rome", "a=oslo")
    assert "'Oslo', 'oslo' look alike" in said(dataset)


def test_an_accent_is_one_letter_however_it_is_stored(read):
    assert read("a,y\ncafe\u0301,0\ncaf\u00e9,1\n", target="y").columns == ("a=café",)


def test_stray_quotes_are_refused_and_a_cell_may_span_lines(read):
    for rows in ("ok\t3\t0\n", ""):
        with refusal("line 3: a quote here swallows"):
            read(
                f't\ta\ty\nok\t1\t0\n"Hi\t2\t1\n{rows}"Bye\t4\t1\nok\t5\t0\n', target="y", drop="t"
            )
    assert read('t,y\n"High St,\nLondon",1\n"Main St, Bath",0\n', target="y", keep="t").shape == (
        2,
        2,
    )


def test_a_training_category_is_no_summary_in_a_test_file(read):
    train = read("q,y\nGood,0\nAverage,1\nAverage,0\nGood,1\n", target="y")
    assert read("q,y\nGood,0\nAverage,1\n", like=train).matrix.tolist() == [[0, 1], [1, 0]]


def test_gaps_in_rows_without_a_label_are_not_filled(read):
    assert "mean" not in said(read("a,b,y\n1,2,0\n3,,\n", target="y", missing="mean"))


def test_many_categories_are_stored_sparse(read):
    frame = pd.DataFrame({"a": np.arange(80) / 7, "b": [f"k{k % 40}" for k in range(80)]})
    dataset = read(frame.to_csv(index=False), no_target=True, one_hot=True)
    expected = pd.get_dummies(frame, prefix_sep="=", dtype=float)
    assert sparse.issparse(dataset.matrix)
    assert dataset.columns == tuple(expected)
    assert (dataset.matrix.toarray() == expected.to_numpy()).all()


@pytest.mark.parametrize(
    ("text", "options", "matrix"),
    [
        ('"a, b",c,d,y\n1,2,3,0\n', {"drop": ["a, b", "D"]}, [[2]]),
        ("a,b,c,y\n1,2,3,0\n", {"drop": "a, 3"}, [[2]]),
        ("a,b,y\n1,2,0\n", {"drop": "b,y"}, [[1]]),
        ("a,a,y\n1,2,0\n", {"drop": "a (column 1)"}, [[2]]),
        ("id,a,y\n7,1,0\nx7,2,1\n", {"drop": "id"}, [[1], [2]]),
        ("a;y\n1,200;0\n", {"decimal": ","}, [[1.2]]),
        ("a:b:y\n1:2:0\n", {"separator": ":"}, [[1, 2]]),
        ("a\tb\ty\n1\t2\t0\n", {"separator": "tab"}, [[1, 2]]),
        ("a y\nu 1 0\nv 2 1\n", {}, [[1], [2]]),
        ("a y\n17 1 0\n4 2 1\n", {"header": True}, [[1], [2]]),
        ('a,y\n1,0\n , \n "2", "1"\n', {}, [[1], [2]]),
        ("a,y\r\r1,0\r2,1\r", {}, [[1], [2]]),
        ('a, "b,", y\n1,2,0\n3,4,"1"\n', {}, [[1, 2], [3, 4]]),
        ('"a\nb",y\n1,0,,,\n2,1\n3,1,,,,,,\n4,1\n', {}, [[1], [2], [3], [4]]),
        ("a;y\n" + "1;0\n" * 60 + "2,5;1\n", {}, [[1]] * 60 + [[2.5]]),
        ("p,x\ne,x\n", {"target": 1, "header": False, "one_hot": True}, [[1], [1]]),
    ],
)
@pytest.mark.parametrize("name", ["x.csv", "x.csv.gz"])
def test_options_and_awkward_layouts(read, name, text, options, matrix):
    assert read(text, name, **{"target": "y"} | options).matrix.tolist() == matrix


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (PEOPLE, {"drop": "kids", "one_hot": False}, "line 2.*--drop town.*--one-hot"),
        (
            PEOPLE,
            OPTIONS | {"missing": "refuse"},
            "line 3, column 'age'.*--missing.*'age', 'town', 'y'",
        ),
        (PEOPLE, {"drop": "nmae"}, "no column 'nmae'"),
        ("a,b,y\n1,2,0\n\n1,1\n3,4,1\n", {"missing": "mean"}, "line 4: 2 cells"),
        (
            'a,b,y\n1,"x\ny",0\n\n,,\n,z,1\n',
            {"drop": "b", "missing": "refuse"},
            "line 6, column 'a'",
        ),
        ("a,y\n1.5,0\nbad,1\nbad,1\n2,0\n", {"one_hot": True}, "line 3.*'bad' is text among"),
        ("a;b;y\n1,5;2.5;0\n", {"one_hot": True}, "line 2.*'2.5'.*--decimal"),
        ("a;y\n1,5;0.500\n", {}, "line 2.*'0.500'.*--decimal"),
        ("b,y\n,0\n,1\n", {}, "no column of features.*'b', with no values"),
        ("a,b,y\n1,,0\n,2,1\n", {"missing": "drop"}, "every row lacks"),
        ("a,y\n1,0\ninf,1\n", {"missing": "drop"}, "line 3.*not finite"),
        ("t,a,y\nu,1,0\nv,2,1\nTotal,3,1\n", {"drop": "t"}, "line 4.*summary"),
        ("t,a,y\nu,1,0\nv,2,1\nTotal,3,1\nMean,1.5,0.5\n", {"drop": "t"}, "line 4.*summary"),
        ("p,x\ne,x\n", {"target": 1, "one_hot": True}, "--header or --no-header"),
        ("a,y\n7,1,0\n4,2,1\n", {}, "line 1: the header has 2 cells.*--header"),
        ("a,y\nNA,NA\n", {}, "empty"),
        ("a,y\n" + "1,0\n" * 60 + "2,1,,5\n", {}, "line 62: 4 cells"),
        ("t,y\n" + "u,0\n" * 60 + '"v\nw",1,5\n', {}, "line 62: 3 cells"),
        ("a y\n" + "1 0\n" * 60 + "2  1 5\n", {}, "line 62: 3 cells"),
        ('a,y\n1,0\n2,"1\n', {}, "quote"),
        ("1 1:2 2:3\n0 1:1 2:5\n", {"target": 1}, "LIBSVM.*--target"),
        ("a,y\n1,0\n", {"separator": ";;"}, "one character"),
    ],
)
def test_a_refusal_names_its_cure(read, text, options, cause):
    with refusal(cause):
        read(text, **{"target": "y"} | options)


def test_a_long_column_that_changes_its_kind(read):
    """pandas infers a type for each stretch of rows."""
    n = 300_000
    dataset = read("a;b;y\n" + "1;0,5;0\n" * n + "x;true;1\nx;2;1\n", target="y", one_hot=True)
    assert dataset.columns == ("b", "a=1", "a=x")
    assert dataset.matrix.sum(axis=0).tolist() == [n / 2 + 3, n, 2]


def test_floats_come_back_to_the_last_bit(read):
    rng = np.random.default_rng(0)
    A = rng.standard_normal((500, 3)) * 10.0 ** rng.integers(-300, 300, (500, 3))
    for marks in ({}, {"sep": ";", "decimal": ","}):
        text = pd.DataFrame(A, columns=list("abc")).to_csv(index=False, **marks)
        assert (read(text, no_target=True).matrix == A).all()
    text = "".join(f"1 1:{a!r} 2:{b!r} 3:{c!r}\n" for a, b, c in A.tolist())
    assert (read(text, "x.svm").matrix.toarray() == A).all()


@pytest.mark.parametrize("name", ["x.csv.gz", "x.svm.gz", "x.mtx.gz"])
def test_a_line_past_the_limit_is_refused(read, name):
    with refusal(f"more than {LONGEST_LINE:,} characters"):
        read("1," * LONGEST_LINE, name)


def test_a_table_past_the_limit_of_columns_is_refused(read):
    with refusal("over 500,000 columns"):
        read("1," * 500_001, no_target=True)
