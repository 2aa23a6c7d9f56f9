"""Formatted numbers, marks of missing values, and columns that only name their rows."""

import numpy as np
import pandas as pd
import pytest
from data.said import refusal, said
from hypothesis import given
from hypothesis import strategies as st

from shuffled_sgd.readers.cells import formatted_number
from shuffled_sgd.readers.read import read_file


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "x.csv").write_bytes(text.encode(options.get("encoding", "utf-8")))
        return read_file(tmp_path / "x.csv", **{"target": "y"} | options)

    return read


def column(*cells):
    return "a;y\n" + "".join(f"{cell};{k % 2}\n" for k, cell in enumerate(cells))


@given(st.integers(-(10**13), 10**13), st.sampled_from(["{}", "${}", "{} €", "£ {}", "{}%"]))
def test_what_python_formats_comes_back(cents, shape):
    text, value = shape.format(f"{cents / 100:,.2f}"), cents / (10_000 if "%" in shape else 100)
    assert formatted_number(text, ".") == value
    assert formatted_number(text.translate(str.maketrans(",.", ".,")), ",") == value
    assert formatted_number(text.replace(",", "\u202f").replace(".", ","), ",") == value


@pytest.mark.parametrize(
    "text", ["$", "%", "-", ".", "1,20", "0,200", "1$2", "$5%", "(3)", "--1", "1-2", "(-$3)", "$x"]
)
def test_other_text_is_no_number(text):
    assert formatted_number(text, ".") is None


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1,200", "3,000,000"], {}, [1200, 3e6]),
        (["1,200", "950"], {"decimal": "."}, [1200, 950]),
        (["1,200", "950"], {"decimal": ","}, [1.2, 950]),
        (["1.200", "3.000.000"], {"decimal": ","}, [1200, 3e6]),
        (["1 200", "1'300"], {}, [1200, 1300]),
        (["-$5", "($3.25)", "$-1", "−2", "7"], {}, [-5, -3.25, -1, -2, 7]),
        (["12,5 %", "0", "7%"], {}, [0.125, 0, 0.07]),
        (["1"] * 60 + ["1.200,5"], {}, [1] * 60 + [1200.5]),
        (["1", ".", "3"], {"na": ".", "missing": "mean"}, [1, 2, 3]),
        ([".", "$1", "$3"], {"na": ".", "missing": "mean"}, [2, 1, 3]),
        (["1", "-999.0", "none", "3"], {"na": "-999,None", "missing": "drop"}, [1, 3]),
    ],
)
def test_numbers_as_people_write_them(read, cells, options, values):
    assert read(column(*cells), **options).matrix.ravel().tolist() == values


@pytest.mark.parametrize(
    ("cells", "options", "cause"),
    [
        (["950", "1,200"], {}, "line 3.*'1,200'.*decimals or thousands.*--decimal"),
        (["0,5", "1.125"], {}, "line 3.*'1.125'.*decimals or thousands.*--decimal"),
        (["3.000.000", "5"], {}, "line 2.*--decimal"),
        (["$5", "€5"], {}, "line 3.*different units"),
        (["10%", "20"], {}, "line 3.*percent sign"),
        (["$5", "-", "-", "-"], {}, "line 3.*--na '-'"),
        (["1", ".", ".", "2", "2"], {}, r"line 3.*--na '\.'"),
        (["1", "NA", "-"], {"na": "-"}, "line 3.*--na 'NA'"),
        (["$5.50", "$6", "free"], {}, "line 4.*'free'"),
    ],
)
@pytest.mark.parametrize("one_hot", [False, True])
def test_doubtful_numbers_are_never_categories(read, cells, options, cause, one_hot):
    with refusal(cause) as error:
        read(column(*cells), one_hot=one_hot, missing="drop", **options)
    assert "--one-hot" not in str(error.value)


def test_numbers_with_a_few_words_are_categories_only_on_request(read):
    text = column("1", "2", "3+", "3+", "1")
    with refusal(r"'3\+' is text among numbers") as error:
        read(text)
    assert "--one-hot" not in str(error.value)
    dataset = read(text, one_hot=True)
    assert dataset.columns == ("a=1", "a=2", "a=3+")
    assert "mostly numbers" in said(dataset)


def test_another_column_shows_the_decimal_mark(read):
    dataset = read('a,b,y\n0.5,"1,200","$1,000"\n2,950,$30\n', regression=True)
    assert dataset.matrix.tolist() == [[0.5, 1200], [2, 950]]
    assert dataset.labels.tolist() == [1000, 30]


@pytest.mark.parametrize("labels", [["5%", "10%"], ["$5", "$20"], ["1,200", "3"]])
def test_formatted_labels_name_classes_outside_regression(read, labels):
    text = "a,y\n" + "".join(f'0.5,"{label}"\n' for label in labels)
    assert read(text, decimal=".").labels.tolist() == labels
    numbers = [formatted_number(label, ".") for label in labels]
    assert read(text, decimal=".", regression=True).labels.tolist() == numbers


def test_lakhs_and_dollars_of_a_country(read):
    assert read(column("1,00,000", "12,34,567.5")).matrix.tolist() == [[1e5], [1234567.5]]
    assert read(column("R$ 5,50", "R$ 7")).matrix.tolist() == [[5.5], [7]]


def test_percentages_above_plain_numbers_are_a_header(read):
    assert read("25%,50%,75%\n1.5,2,3\n2,3.5,4\n", target="3").columns == ("25%", "50%")
    assert read("25%,50%,1\n5%,2%,3\n2%,3%,4\n", target="3").shape == (3, 2)


@pytest.mark.parametrize("shape", ["{} kg", "CHF {}"])
def test_one_hot_is_not_advised_for_numbers_with_a_unit(read, shape):
    with refusal(r"remove '(kg|CHF)'") as error:
        read(column(*(shape.format(k / 2) for k in range(12))))
    assert "--one-hot" not in str(error.value)
    with refusal("--one-hot"):
        read(column(shape.format(36), shape.format(60)))


def test_one_error_names_the_options_for_both_text_and_gaps(read):
    table = "colour,size,y\nred,1.5,0\nblue,{},1\nred,2.5,1\n"
    with refusal(r"--one-hot.*--missing"):
        read(table.format(""), target="y")
    for cell, options in ("2", {}), ("", {"missing": "mean"}):
        with refusal("--one-hot") as error:
            read(table.format(cell), target="y", **options)
        assert "--missing" not in str(error.value)


def test_points_that_may_separate_thousands_get_a_warning(read):
    assert "--decimal" in said(read(column("1.200", "950")))
    assert "--decimal" not in said(read(column("1.200", "0.950")))


def test_a_test_file_takes_the_training_decimal_mark_where_it_shows_none(read):
    train = read(column("1.200,50", "3,25"))
    assert read(column("1.300", "950"), like=train).matrix.ravel().tolist() == [1300, 950]
    assert read(column("1.3", "950"), like=train).matrix.ravel().tolist() == [1.3, 950]


def test_na_can_be_a_label_or_fill_the_first_rows(read):
    text = "a,b,y\n" + "NA,1,NA\n" * 60 + "EU,2,EU\n"
    dataset = read(text, na=[], one_hot=True)
    assert (dataset.columns, dataset.labels[0]) == (("b", "a=EU", "a=NA"), "NA")
    assert "'NA' in 'a', 'y'" in said(read(text, one_hot=True, missing="drop"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_encodings(read, encoding):
    dataset = read("größe;y\n5 €;0\n7 €;1\n", encoding=encoding)
    assert (dataset.columns, dataset.matrix.tolist()) == (("größe",), [[5], [7]])


@pytest.mark.parametrize("encoding", ["cp9999", "hex"])
def test_an_unknown_encoding(encoding):
    with refusal("unknown encoding"):
        read_file(__file__, encoding=encoding)


@pytest.mark.parametrize("times", [2, 3, 4])
def test_a_table_that_pandas_saved_again_and_again(tmp_path, times):
    frame = pd.DataFrame({"a": [1.5, 2.5], "y": [0, 1]})
    for _ in range(times):
        frame.to_csv(tmp_path / "x.csv")
        frame = pd.read_csv(tmp_path / "x.csv")
    assert read_file(tmp_path / "x.csv", target="y").columns == ("a",)


def test_counters_get_a_warning_and_measurements_none(read, tmp_path):
    rng, count = np.random.default_rng(0), np.arange(100)
    frame = pd.DataFrame(
        {
            "up": count + 1,
            "shuffled": rng.permutation(count) + 5000,
            "thinned": np.delete(np.arange(103), [5, 50, 70]),
            "age": rng.integers(0, 90, 100),
            "grid": count / 2,
            "early": np.minimum(count, 50),
            "salary": rng.permutation(count) * 731,
            "y": count,
        }
    )
    np.save(tmp_path / "x.npy", frame.to_numpy())
    for dataset in (read(frame.to_csv(index=False)), read_file(tmp_path / "x.npy", target=8)):
        warned = [note.split("'")[1] for note in dataset.notes if "counts the rows" in note]
        assert warned == list(dataset.columns[:3])


def test_text_that_nearly_names_its_rows_gets_a_warning(read):
    for kinds, warned in ((90, True), (30, False)):
        notes = read(column(*(f"k{k % kinds}" for k in range(100))), one_hot=True).notes
        assert any("identifier" in note for note in notes) == warned
