"""Formatted numbers, marks of missing values, and columns that only name their rows."""

import numpy as np
import pandas as pd
import pytest
from data.said import read_file, refusal, said
from hypothesis import given
from hypothesis import strategies as st

from shuffled_sgd.readers.cells import formatted_number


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
        (["$5", "€5"], {}, "line 3.*another unit"),
        (["10%", "20"], {}, "line 3.*percent sign"),
        (["$5", "-", "-", "-"], {}, "line 3.*--na -"),
        (["1", ".", ".", "2", "2"], {}, r"line 3.*--na \."),
        (["1", "NA", "-", "2"], {"na": "-"}, "line 3.*--na -,NA"),
        (["$5.50", "$6", "free"], {}, "line 4.*'free'"),
    ],
)
@pytest.mark.parametrize("one_hot", [False, True])
def test_doubtful_numbers_are_never_categories(read, cells, options, cause, one_hot):
    with refusal(cause) as error:
        read(column(*cells), one_hot=one_hot, missing="drop", **options)
    assert "--one-hot" not in str(error.value)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ("1 2 3+", None),
        ("A B C 1", None),
        ("true false maybe", None),
        ("A12 A7 A300 B5", None),
        ("01 02 03 X", None),
        ("4th 5th 6th 7th", None),
        ("2WD 4WD AWD", None),
        ("E2E3 E3E3 E3E4 E4E4", None),
        ("1.2.1 1.2.2 1.3.0", None),
        ("0 1 unknown", "'unknown' is text among numbers.*--na unknown"),
        ("1.5 2.5 3.5 unknown unknown unknown unknown", "'unknown' is text among numbers"),
        ("1 1 1 1 2 2 a b c", "'a', 'b', 'c' are text among numbers.*--na a,b,c"),
        ("1 2 3 1O", "'1O' has another unit"),
        ("1.5 2 <1", "'<1' is text among numbers"),
        ("3.2±0.1 4.5±0.2 1.5±0.1", "are text among numbers"),
        ("1.5kg 2kg 3kg 500g", "'500g' has another unit .* the unit 'kg'"),
        ("$900K $1.2M $2M $3.5M", "'.900K' has another unit"),
        ("5k 7k 8k 500", "'500' has another unit"),
    ],
)
def test_a_column_that_is_mostly_numbers_is_text_only_if_it_is_kept(read, cells, cause):
    text = column(*cells.split() * 2)
    if cause:
        with refusal(f"{cause}.*--keep a"):
            read(text)
    expected = tuple(f"a={cell}" for cell in sorted({*cells.split()}))
    assert read(text, keep="a" if cause else None).columns == expected


def test_another_column_shows_the_decimal_mark(read):
    dataset = read('a,b,y\n0.5,"1,200","$1,000"\n2,950,$30\n', labels="numbers")
    assert dataset.matrix.tolist() == [[0.5, 1200], [2, 950]]
    assert dataset.labels.tolist() == [1000, 30]


@pytest.mark.parametrize("labels", [["5%", "10%"], ["$5", "$20"], ["1,200", "3"]])
def test_formatted_labels_name_classes_outside_regression(read, labels):
    text = "a,y\n" + "".join(f'0.5,"{label}"\n' for label in labels)
    assert read(text, decimal=".").labels.tolist() == labels
    numbers = [formatted_number(label, ".") for label in labels]
    assert read(text, decimal=".", labels="numbers").labels.tolist() == numbers


def test_lakhs_and_dollars_of_a_country(read):
    assert read(column("1,00,000", "12,34,567.5")).matrix.tolist() == [[1e5], [1234567.5]]
    assert read(column("R$ 5,50", "R$ 7")).matrix.tolist() == [[5.5], [7]]


def test_percentages_above_plain_numbers_are_a_header(read):
    assert read("25%,50%,75%\n1.5,2,3\n2,3.5,4\n", target="3").columns == ("25%", "50%")
    assert read("25%,50%,1\n5%,2%,3\n2%,3%,4\n", target="3").shape == (3, 2)


@pytest.mark.parametrize(
    ("shape", "unit"),
    [
        ("{}kg", "kg"),
        ("{} kg", "kg"),
        ("CHF {}", "CHF"),
        ("Rs. {}", "Rs."),
        ("Rs.{}", "Rs."),
        ("${}M", "$ M"),
        ("{} °C", "°C"),
        ("{} m2", "m2"),
        ("{} km/h", "km/h"),
        ("{} €/m²", "€/m²"),
        ("{}/10", "/10"),
        ("pH {}", "pH"),
    ],
)
@pytest.mark.parametrize("mark", ".,")
def test_numbers_that_all_carry_the_same_text_have_a_unit(read, shape, unit, mark):
    values = [189, 0.5, -3.25, 12, 7.75]
    cells = [shape.format(str(value).replace(".", mark)) for value in values]
    dataset = read(column(*cells))
    assert (dataset.matrix.ravel().tolist(), dataset.schema.columns[0].unit) == (values, unit)
    assert read(column(cells[0]), like=dataset).matrix.tolist() == [[189]]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("Rs. 1200|Rs. 950|Rs. 70|15", [1200, 950, 70, 15]),
        ("1 day|2 days|30 days|0", [1, 2, 30, 0]),
        ("-$1.5M|$2M|$1,200.5M", [-1.5, 2, 1200.5]),
        ("1 kg|null kg|2 kg|6 kg|NA", [1, 3, 2, 6, 3]),
        ("466.11-|$5-|7", [-466.11, -5, 7]),
    ],
)
def test_more_forms_of_numbers_with_a_unit(read, cells, values):
    assert read(column(*cells.split("|"))).matrix.ravel().tolist() == values


@pytest.mark.parametrize("mark", ".,")
def test_a_number_with_a_unit_may_leave_the_decimal_mark_in_doubt(read, mark):
    text = column(f"1{mark}200 kg", "950 kg", "3 kg")
    with refusal("line 2.*decimals or thousands.*--decimal"):
        read(text)
    assert read(text, decimal=mark).matrix[0, 0] == 1.2


def test_numbers_with_a_unit_may_have_another_decimal_mark_than_the_table(read):
    train = read("a;y\n1.5 kg;0,5\n2.25 kg;1,5\n3 kg;2\n")
    assert train.matrix.ravel().tolist() == [1.5, 2.25, 3]
    with refusal("'1.200 kg' has a point that may mark decimals or thousands"):
        read("a;y\n1.200 kg;0,5\n", like=train)


def test_points_that_may_separate_thousands_are_refused_wherever_they_lie(read):
    for cells in (["1.200", "950"], ["7"] * 60 + ["1.200"], ["€1.200", "€950"]):
        with refusal("1.200' may mark decimals or thousands; pass --decimal"):
            read(column(*cells))
    assert read(column(*["1.200"] * 60, "0.950")).matrix.max() == 1.2


def test_a_test_file_takes_the_training_decimal_mark_where_it_shows_none(read):
    train = read(column("1.200,50", "3,25"))
    assert read(column("1.300", "950"), like=train).matrix.ravel().tolist() == [1300, 950]
    assert read(column("1.3", "950"), like=train).matrix.ravel().tolist() == [1.3, 950]


def test_na_can_be_a_label_or_fill_the_first_rows(read):
    text = "a,b,y\n" + "NA,1,NA\n" * 60 + "EU,2,EU\n" * 2
    dataset = read(text)
    assert (dataset.columns, dataset.labels[0]) == (("b", "a=EU", "a=NA"), "NA")
    assert "'NA' is a category of 'y'; if it marks a missing value, pass --na NA" in said(dataset)
    assert read(text, na="NA").labels.tolist() == ["EU", "EU"]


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


def test_counters_are_left_out_and_measurements_are_not(read, tmp_path):
    rng, count = np.random.default_rng(0), np.arange(100)
    frame = pd.DataFrame(
        {
            "up": count + 1,
            "shuffled": rng.permutation(count) + 5000,
            "thinned": np.delete(np.arange(103), [5, 50, 70]),
            "repeating": np.r_[1, 1, 2:100],
            "rising": np.cumsum(rng.integers(1, 9, 100)),
            "age": rng.integers(0, 90, 100),
            "grid": count / 2,
            "early": np.maximum(count - 90, 0) * (count % 2),
            "salary": rng.permutation(count) * 731,
            "y": rng.normal(size=100),
        }
    )
    np.save(tmp_path / "x.npy", frame.to_numpy())
    text = frame.to_csv(index=False)
    assert read(text).columns == ("age", "grid", "early", "salary")
    assert read(text, keep="up").columns[0] == "up"
    assert read(text, target=None, no_target=True).columns[:2] == ("rising", "age")
    assert read_file(tmp_path / "x.npy", target=10).columns == ("6", "7", "8", "9")
    assert read_file(tmp_path / "x.npy", target=10, keep=2).columns == ("2", "6", "7", "8", "9")


@pytest.mark.parametrize(
    ("name", "cells", "is_feature"),
    [
        ("PatientId", "901 17 52", False),
        ("member_id", "a b c", False),
        ("store_id", "901 17 17", True),
        ("id", "1.5 2.5 0.25", True),
        ("index", "3 3 1", True),
        ("acid", "901 17 52", True),
        ("heat index", "90 71 85", True),
    ],
)
def test_a_name_alone_drops_no_column(read, name, cells, is_feature):
    text = f"{name},x,y\n" + "".join(f"{cell},0.5,1\n" for cell in cells.split())
    assert (name in read(text).columns) == is_feature
