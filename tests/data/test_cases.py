"""Small made-up files, each with a fault that real files have, through the command line."""

import json
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from shuffled_sgd.tools.cli.main import main

CASES = Path(__file__).parent / "cases"
READ = [
    ("id-named.csv --target bought --loss logistic --drop 'Member ID'", 12, 3, 17.57725, "bought"),
    ("id-no-header.data --target 2 --loss logistic --drop 1", 12, 3, 17.57725, "no header"),
    ("second-target.csv --target y1 --drop y2", 12, 3, 70.309, "y1"),
    ("text-column.csv --target y --drop town", 12, 3, 70.309, "'y'"),
    ("text-column.csv --target y --keep town", 12, 15, 71.309, "'town' became 12 columns"),
    ("table.data --target 4", 12, 3, 70.309, "no header"),
    ("numbered-header.csv --target 4 --header", 12, 3, 70.309, "'4'"),
    ("numbered-header.csv --target 4 --no-header", 13, 3, 70.309, "'4'"),
    ("pandas-default-header.csv --target 4 --header", 12, 3, 70.309, "'3'"),
    ("true-false-no-header.csv --target 3 --loss logistic", 4, 2, 0.5, "no header"),
    ("r-write-table.csv --target y", 3, 2, 6.25, "Left out 'Unnamed: 0'"),
    ("semicolon-in-cell.csv --target y --loss logistic", 3, 2, 15.25, "x;z"),
    ("size-line.txt --positive 2 --loss logistic", 3, 3, 2.25, "line 1 for a header"),
    ("count-line.svm", 3, 2, 9, "line 1 for a header.*--no-header"),
    ("count-line.svm --no-header", 4, 2, 9, ""),
    ("space-after-colon.svm --loss logistic", 2, 3, 0.3125, ""),
    ("label-weight.svm --no-target", 3, 4, 21, ""),
    ("saved-twice.csv --target y", 3, 1, 6.25, "'Unnamed: 0.1', 'Unnamed: 0'"),
    ("thousands.csv --target y", 4, 2, 6002516, "'1,200.50' is 1200.5"),
    ("thousands-dots.csv --target y", 4, 2, 6002516, "'1.200,50' is 1200.5"),
    ("money-percent.csv --target y", 4, 2, 400.25, "'10%' is 0.1"),
    ("dash-missing.csv --target y --missing drop --na -", 4, 2, 64.09, "Dropped 2 of 6"),
    ("region-na.csv --target y --one-hot --missing drop --na ''", 5, 3, 10, "2 columns"),
    ("region-na.csv --target y", 5, 3, 10, "'NA' is a category of 'region'.*--na NA"),
    ("region-na.csv --target y --missing drop --na NA", 3, 2, 10, "Dropped 2"),
    (
        "row-counter.data --target 4 --loss logistic --keep 1 --scale standardise",
        12,
        3,
        1.64135,
        "",
    ),
    ("id-named.csv --target bought --loss logistic", 12, 3, 17.57725, "Left out 'Member ID'"),
    ("text-id.csv --target y", 30, 1, 81, "Left out 'customer'.*--keep"),
    ("cp1252.csv --target y --encoding cp1252", 3, 2, 9.25, ""),
    ("strings.arff --target class --drop note --keep leaf --loss logistic", 3, 3, 1.25, ""),
    ("sparse.arff --target class --loss logistic", 3, 2, 1.25, ""),
    ("classes-first.svm", 3, 4, 9, "line 1 for a header"),
]
REFUSED = [
    ("text-column.csv --target y --keep town --no-one-hot", "'town'.*--drop town.*--one-hot"),
    ("numbered-header.csv --target 4", "line 1.*--header or --no-header"),
    ("pandas-default-header.csv --target 4", "line 1.*--header or --no-header"),
    ("units-row.csv --target y", "line 2.*a row of units"),
    ("units-row.csv --target y --one-hot --missing mean", "line 2.*a row of units"),
    ("missing-space.svm --loss logistic", "line 1.*a space .* is missing"),
    ("no-banner.mtx", "first line.*%%MatrixMarket"),
    ("dash-missing.csv --target y --missing drop", "line 3.*'-' is text.*--na -"),
    ("dash-missing.csv --target y --missing drop --one-hot", "line 3.*--na -"),
    ("label-weight.svm --loss logistic", "label:weight.*--no-target"),
    ("cp1252.csv --target y", "not UTF-8.*--encoding"),
]


def analyze(arguments):
    name, *options = shlex.split(arguments)
    command = ["analyze", str(CASES / name), *options, "--json", "--permutations", "2"]
    return CliRunner().invoke(main, command, catch_exceptions=False)


@pytest.mark.parametrize(("arguments", "n", "d", "l_max", "note"), READ)
def test_the_right_values(arguments, n, d, l_max, note):
    result = json.loads(analyze(arguments).stdout)
    assert (result["n"], result["d"], result["l_max"]) == (n, d, pytest.approx(l_max, rel=1e-5))
    assert re.search(note, " ".join(result["notes"]))


@pytest.mark.parametrize(("arguments", "cause"), REFUSED)
def test_a_refusal_names_its_cause(arguments, cause):
    result = analyze(arguments)
    assert result.exit_code == 1
    assert re.search(cause, result.stderr)
