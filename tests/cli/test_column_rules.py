"""No guess about a column changes the model in silence. The files are made up, after real ones."""

import io
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli.commands import run
from PIL import Image
from pytest import approx

import shuffled_sgd as ss
from shuffled_sgd.readers.read import read_source
from shuffled_sgd.tools.models import saving

CASES = Path(__file__).parents[1] / "data/cases"


@pytest.fixture(autouse=True)
def _no_figure(monkeypatch):
    """Drawing the curve takes most of a small run's time."""
    monkeypatch.setattr(saving, "training_curve", lambda *_: None)
    monkeypatch.setattr(saving, "save_figure", lambda *_: None)


def train(file, options):
    run("train", str(file), "--force", *shlex.split(options))
    return json.loads(Path("trained/run.json").read_text())


def refusal(file, options):
    return run("train", str(file), "--force", *shlex.split(options), status=1).stderr


def predictions(file):
    text = run("predict", "trained", str(file)).stdout
    return pd.read_csv(io.StringIO(text)).prediction.tolist()


def saved(table, name="x.csv"):
    pd.DataFrame(table).to_csv(name, index=False)
    return name


@pytest.mark.parametrize(
    ("name", "target", "left_out"),
    [("emails", "ill", "email"), ("repeated_id", "ill", "PatientId")],
)
def test_a_column_that_names_its_rows_is_left_out(name, target, left_out):
    record = train(CASES / f"{name}.csv", f"--target {target} --holdout 0.2")
    assert (record["schema"]["identifiers"], record["d"]) == ([left_out], 1)
    assert not any("example.org" in path.read_text() for path in Path("trained").iterdir())


@pytest.mark.parametrize(
    ("name", "target", "r2"),
    [
        ("shops", "sales", 0.9),
        ("kg_glued", "price", 0.99),
        ("kg_space_some", "price", 0.9),
        ("money_label", "gross", 0.99),
        ("trailing_minus", "y", 0.99),
    ],
)
def test_a_case_whose_signal_is_found(name, target, r2):
    record = train(CASES / f"{name}.csv", f"--target {target} --holdout 0.2")
    assert record["held_out"]["r2"] > r2


@pytest.mark.parametrize(
    ("name", "target", "cause"),
    [
        ("invoice", "fraud", "column 'invoice_no'.*--drop invoice_no.*--keep invoice_no"),
        ("years", "yield", "column 'year'.*--drop year.*--keep year"),
        ("classes26", "class", "from 1 to 26.*--loss softmax.*--loss squared"),
        ("sentinel", "loan", "line 9, column 'income': 999999 .*--na 999999.*--keep income"),
        ("many_marks", "y", "line 7, column 'rating'.*--na -,NEW,soon,closed"),
    ],
)
def test_a_case_that_is_refused_and_each_option_that_settles_it(name, target, cause):
    file, options = CASES / f"{name}.csv", f"--target {target} --holdout 0.2 --epochs 2"
    message = refusal(file, options)
    assert re.search(cause, message)
    for answer in re.findall(r"pass (--[^;\n]+)", message):
        train(file, f"{options} {answer}")


def test_the_answers_give_the_right_models():
    years = train(CASES / "years.csv", "--target yield --holdout 0.2 --keep year")
    assert years["held_out"]["r2"] > 0.99
    test = shlex.quote(str(CASES / "sentinel_test.csv"))
    loans = train(CASES / "sentinel.csv", f"--target loan --na 999999 --test {test}")
    assert loans["held_out"]["accuracy"] >= 0.94


@pytest.mark.parametrize(
    ("name", "target", "cause"),
    [
        ("units_row", "oxygen", "line 2: 'm', 'degC', 'umol/kg' look like a row of units"),
        ("mac_roman", "y", "not UTF-8 text; name its encoding with --encoding,"),
    ],
)
def test_a_case_that_gets_no_guessed_advice(name, target, cause):
    message = refusal(CASES / f"{name}.csv", f"--target {target} --holdout 0.2")
    assert cause in message
    assert not re.search("--na|cp1252", message)


def test_the_pipeline_and_load_data_follow_the_same_rules():
    for read in (read_source, ss.load_data):
        with pytest.raises(ss.InputError, match=r"drop='year'.*keep='year'"):
            read(CASES / "years.csv", target="yield")
    assert read_source(CASES / "kg_glued.csv", target="price").matrix[0].tolist() == [1.89, 0.19]
    assert ss.load_data(CASES / "money_label.csv", target="gross")[1][0] == 19.2
    assert ss.load_data(CASES / "sentinel.csv", target="loan")[0].max() == 999999


@pytest.mark.parametrize(("singles", "columns"), [(10, ["x", "a=u", "a=v"]), (11, ["x"])])
def test_text_names_its_rows_if_over_half_of_them_occur_once(singles, columns):
    text = [f"once{k}" for k in range(singles)] + ["u", "u"] + ["v"] * (18 - singles)
    file = saved({"a": text, "x": np.arange(20) / 3, "y": np.arange(20) % 2})
    assert train(file, "--target y")["columns"] == columns
    assert not any("once" in path.read_text() for path in Path("trained").iterdir())
    assert train(file, "--target y --keep a")["d"] == singles + 3


def test_a_value_that_occurs_once_is_not_stored_whichever_rows_are_held_out():
    text = [f"once{k}" for k in range(10)] + [f"twice{k // 2}" for k in range(10)] + ["u"] * 20
    file = saved({"a": text, "y": np.arange(40) % 2})
    for seed in range(3):
        assert "once" not in str(train(file, f"--target y --holdout 0.3 --seed {seed}"))


def test_unseen_categories_warn_even_if_training_had_rare_ones():
    train(saved({"a": [*"uuvvw"], "y": [0, 0, 1, 1, 1]}), "--target y")
    for cells, warns in ("uvz", False), ("uzz", True):
        printed = run("predict", "trained", saved({"a": [*cells]}, "new.csv")).stderr
        assert ("'z'" in printed, "Warning" in printed) == (True, warns)


def test_a_year_that_predicts_the_label_only_beside_another_feature_is_asked_about():
    rng = np.random.default_rng(0)
    year, noise = np.arange(1950, 2010), rng.normal(size=60)
    table = {"year": year, "x": year + 5 * noise, "y": noise}
    assert "--keep year" in refusal(saved(table), "--target y")
    np.save("x.npy", pd.DataFrame(table).to_numpy())
    assert re.search("column 1: .*--drop 1.*--keep 1", refusal("x.npy", "--target 3"))


def test_padded_labels_are_classes_even_if_the_zeros_come_late():
    record = train(CASES / "code_labels.csv", "--target code --holdout 0.2 --epochs 2")
    assert (record["loss"], "0177" in record["classes"]) == ("softmax", True)
    codes = [f"{code:03}" for code in range(170, 90, -1)]
    file = saved({"x": np.linspace(0, 1, 80), "y": codes})
    assert sorted(train(file, "--target y --epochs 2")["classes"]) == sorted(codes)
    assert train(file, "--target y --loss squared")["classes"] is None
    Path("x.svm").write_text("".join(f"{code} 1:{k}.5\n" for k, code in enumerate(codes)))
    assert train("x.svm", "--epochs 2")["loss"] == "softmax"


@pytest.mark.parametrize("form", ["{:02}", "{}"])
def test_numbered_sub_folders_are_classes(form):
    for k in range(25):
        (folder := Path("images", form.format(k))).mkdir(parents=True)
        Image.fromarray(np.uint8([[k, 9]])).save(folder / "a.png")
    assert len(train("images", "--epochs 2")["classes"]) == 25


@pytest.mark.parametrize(
    ("labels", "asks"),
    [
        (np.arange(90) % 30, True),
        (np.arange(90) % 30 + 18, False),  # ages
        (np.arange(90) % 30 * 2, False),
        (np.arange(90), False),
        ([f"{k % 4 + 1}.5 kg" for k in range(90)], True),
        (["1.1", "1.10", "1.2"] * 30, True),
    ],
)
def test_labels_that_may_be_classes_or_quantities_need_a_loss(labels, asks):
    file = saved({"x": np.linspace(0, 1, 90), "y": labels})
    if asks:
        assert re.search("--loss softmax.*--loss squared", refusal(file, "--target y"))
    assert train(file, "--target y --loss squared" if asks else "--target y")["loss"] == "squared"


def test_rows_with_a_money_label_are_held_out_as_for_any_number():
    values = np.arange(60) % 40 + 0.5
    losses = []
    for labels in (values, [f"${value}M" for value in values]):
        file = saved({"x": np.sqrt(values), "y": labels})
        losses.append(train(file, "--target y --holdout 0.2")["held_out"]["loss"])
    assert losses[0] == losses[1]


def test_a_wild_label_is_refused_unless_the_loss_is_robust():
    x = np.linspace(0, 1, 30)
    file = saved({"x": x, "y": np.r_[x[:-1], 9999]})
    assert re.search("line 31, column 'y'.*--na 9999.*--keep y", refusal(file, "--target y"))
    train(file, "--target y --loss huber")


def test_a_wild_value_in_an_array_is_refused():
    A = np.random.default_rng(0).random((30, 3))
    A[6, 1] = -999
    np.save("x.npy", A)
    assert re.search("row 7, column 2: -999 .*--keep 2", refusal("x.npy", "--target 3"))
    train("x.npy", "--target 3 --keep 2")


def test_na_is_not_advised_where_it_would_hit_a_class_or_an_ordinary_number():
    x = np.linspace(0, 1, 30)
    table = {"a": [*x[1:], "no"], "b": [0, *(x[1:] + 500)], "c": np.arange(30) % 2}
    message = refusal(saved(table | {"y": ["yes", "no"] * 15}), "--target y")
    assert re.search("'no' is text among.*\n.*0 is over 100 times", message)
    assert "--na" not in message


@pytest.mark.parametrize("seed", range(12))
def test_one_refusal_lists_everything_with_options_that_work_together(seed):
    rng, n = np.random.default_rng(seed), 120
    y = np.arange(n) * 4 // n

    def numbers_with(*odd, form="{}"):
        cells = np.array([form.format(round(x, 2)) for x in rng.normal(50, 5, n)], object)
        cells[rng.choice(n, 4 * len(odd), replace=False)] = odd * 4
        return cells

    faulty = {
        "words": numbers_with("soon", "not known", "NA"),
        "wild, twice": numbers_with("999999", "-1e12", "-"),
        "weight": numbers_with("99999 kg", "heavy", form="{} kg"),
        "mixed": numbers_with("500 g", form="{} kg"),
        "year": [*range(1900, 2019), "unknown"],
        "few, odd": rng.choice(["1", "2", "3", "2 or 3"], n),
    }
    names = [name for name in faulty if rng.random() < 0.7] or ["words"]
    table = {"gaps": numbers_with("?", "null"), "region": rng.choice(["NA", "EU", "#N/A"], n)}
    file = saved(table | {name: faulty[name] for name in names} | {"y": y})
    options = "--target y --epochs 2" + " --holdout 0.2" * (seed % 2)
    message = refusal(file, options)
    for name in [*names, "y"]:
        assert f"column {name!r}" in message
    record = train(file, f"{options} {message.partition('each, pass')[2]}")
    means = {column["name"]: column["mean"] for column in record["schema"]["columns"]}
    for name in {"gaps", "words", "wild, twice", "weight"} & {"gaps", *names}:
        assert means[name] == approx(50, abs=3)
    assert "region=#N/A" not in record["columns"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ((CASES / "one_new.csv").read_text(), [2, np.nan, 4]),
        ("x\r\n\r\n1\r\n \r\n\r\n2\r\n\r\n\r\n", [np.nan, 2, np.nan, np.nan, 4]),
        ('\nx\n1\n""\n', [2, np.nan]),
        ("A title\n\nX\n1\n\n2\n", [2, np.nan, 4]),
        ("x,\n1,\n,\n2,\n", [2, np.nan, 4]),
        ("x,note\n1,a\n\n2,b\n", [2, 4]),
    ],
)
def test_an_empty_line_is_a_row_only_in_a_table_of_one_column(text, expected):
    train(CASES / "one.csv", "--target y")
    Path("new.csv").write_bytes(text.encode())
    assert predictions("new.csv") == approx(expected, abs=0.05, nan_ok=True)


def test_predict_fails_if_it_can_score_no_row():
    train(CASES / "base.csv", "--target y")
    done = run("predict", "trained", str(CASES / "all_bad.csv"), "--output=out.csv", status=1)
    assert re.search("no row can be scored.*\n.*line 2, column 'x': 'abc', 'def'", done.stderr)
    assert not Path("out.csv").exists()


def regression(form=str, n=60):
    """A table whose label is twice the number that `form` writes in the column w."""
    w = np.random.default_rng(0).uniform(-4, 9, n).round(2)
    return {"w": [form(each) for each in w], "y": 2 * w}


@pytest.mark.parametrize(
    "form",
    [
        "{} l/100km".format,
        "{} m/s2".format,
        "{} out of 10 stars".format,
        "{} per 1000".format,
        "{} (kg)".format,
        "{}‰".format,
        "~{}".format,
        '="{}"'.format,
        lambda w: f"{100 * w:.0f} g CO2/km",
        lambda w: f"AED {100 * w:.0f}",
        lambda w: f"{w} inch" if w < 1 else f"{w} inches",
        lambda w: str(w).replace("-", "–"),
        lambda w: "".join(chr(ord(each) + 0xFEE0) for each in str(w)),  # full-width
        lambda w: f"${w}M" if w > 0 else f"(${-w}M)",
    ],
)
def test_numbers_that_all_carry_the_same_text_are_numbers(form):
    table = regression(form)
    train(saved(table), "--target y")
    assert predictions("x.csv") == approx(table["y"], abs=0.1)


@pytest.mark.parametrize("form", ["{} May 2020", "{}May20", "{}/5/10", "{}/10/2020", "{}h 30m"])
def test_a_cell_with_a_second_number_has_no_unit(form):
    table = regression() | {"when": [form.format(k % 12 + 1) for k in range(60)]}
    assert len(train(saved(table), "--target y")["columns"]) == 1 + 12


def test_labels_that_name_their_rows_are_not_stored_unasked():
    file = saved(regression() | {"y": [f"p{k}@example.org" for k in range(60)]})
    assert "most labels occur once" in refusal(file, "--target y")
    assert len(train(file, "--target y --loss softmax")["classes"]) == 60


@pytest.mark.parametrize("word", ["Total", "Total sales", "Gesamt", None])
@pytest.mark.parametrize("form", ["{:.2f}", "${:,.2f}", "{:.2f} kg"])
def test_a_row_of_totals_is_refused_in_training_and_gets_no_prediction(word, form):
    w, z = np.random.default_rng(0).uniform(1, 90, (2, 30))
    table = pd.DataFrame({"w": w, "z": z, "y": w + z})
    table.loc[30] = table.sum()
    table["w"] = table.w.map(form.format)
    table.insert(1, "shop", [*"ab" * 15, word])
    assert "line 32: the row looks like a summary" in refusal(saved(table), "--target y")

    train(saved(table[:30], "clean.csv"), "--target y")
    result = run("predict", "trained", "x.csv", "--copy", "shop")
    assert "line 32: the row looks like a summary" in result.stderr
    found = pd.read_csv(io.StringIO(result.stdout), skip_blank_lines=False).prediction.tolist()
    assert found == approx([*predictions("clean.csv"), np.nan], nan_ok=True)


def test_a_large_last_row_that_is_no_sum_is_data():
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (30, 3)), columns=["w", "z", "y"])
    table.loc[30] = 1.01 * table.sum()
    assert len(ss.load_data(saved(table), target="y")[1]) == 31


def test_a_fault_below_a_subtotal_is_named_by_its_own_line():
    train(saved(regression("{}kg".format)), "--target y")
    Path("new.csv").write_text("shop,w\na,1kg\nSubtotal,1kg\nb,2kg\nc,heavy\n")
    result = run("predict", "trained", "new.csv")
    assert "line 5, column 'w': 'heavy'" in result.stderr
    assert [line == '""' for line in result.stdout.splitlines()[1:]] == [False, True, False, True]


def test_the_company_total_is_data_but_subtotals_are_not():
    firms = [f"firm {letter}" for letter in "abcdefghijklmnopqrst"]
    firms[7] = "Total"
    train(saved({"firm": firms} | regression(n=20)), "--target y")
    assert not np.isnan(predictions("x.csv")).any()
    firms[7] = firms[12] = "Subtotal"
    assert "line 9: the row" in refusal(saved({"firm": firms} | regression(n=20)), "--target y")


@pytest.mark.parametrize("first", [["a", "b"] * 5, np.arange(10) / 4])
@pytest.mark.parametrize("index", [False, True])
def test_a_header_that_is_repeated_in_joined_files_is_refused(first, index):
    part = pd.DataFrame({"c": first, "y": ["yes", "no"] * 5}).to_csv(index=index)
    Path("x.csv").write_text(part + part)
    assert "line 12: the row repeats the header" in refusal("x.csv", "--target y --header")


def test_keeping_a_year_does_not_make_categories_of_it_once_it_holds_a_word():
    file = saved({"year": ["unknown", *range(1951, 2010)], "y": np.arange(60) / 4})
    message = refusal(file, "--target y --keep year")
    assert "--na unknown" in message
    assert "--keep" not in message
    assert train(file, "--target y --keep year --na unknown")["columns"] == ["year"]


def test_infinity_is_asked_about_with_the_rest():
    table = regression() | {"ratio": [np.inf, -np.inf, *np.linspace(1, 2, 58)]}
    table["w"][5] = "unknown"
    options = refusal(saved(table), "--target y").split("first choice of each, pass")[1]
    assert train("x.csv", f"--target y {options}")["columns"] == ["w", "ratio"]
