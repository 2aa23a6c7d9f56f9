"""New rows are read as the training rows were, or refused; nothing leaks or is overwritten."""

import doctest
import io
import json
import pickle
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli.commands import FILE, A, Y, run
from click.testing import CliRunner
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from PIL import Image
from pytest import approx

import shuffled_sgd as ss
from shuffled_sgd.orders import permutation
from shuffled_sgd.tools.cli.main import main
from shuffled_sgd.tools.models import saving

CASES = Path(__file__).parents[1] / "data/cases"
RELEASED = Path(__file__).parents[1] / "released"


@pytest.fixture(autouse=True)
def _no_figure(monkeypatch):
    """Drawing the curve takes most of a small run's time."""
    monkeypatch.setattr(saving, "training_curve", lambda *_: None)
    monkeypatch.setattr(saving, "save_figure", lambda *_: None)


def train(file, options="", status=0):
    done = run("train", str(file), "--force", *shlex.split(options), status=status)
    return done.stderr if status else json.loads(Path("trained/run.json").read_text())


def predict(file, *options):
    text = run("predict", "trained", str(file), *options).stdout
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


def refused(file, *options):
    return run("predict", "trained", str(file), *options, status=1).stderr


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


@pytest.mark.parametrize(
    ("name", "options", "key", "expected"),
    [
        ("sections", "--target section --loss softmax", "classes", ["1.1", "1.10", "1.2"]),
        ("padded-labels", "--target region --loss softmax", "classes", ["01", "02", "10"]),
        ("rooms", "--target rooms --loss softmax", "classes", ["3+", "1", "2"]),
        ("padded-codes", "--target y --loss squared", "columns", ["code=001", "code=01"]),
        ("na-both-ways", "--target y --loss squared", "columns", ["front", "alley=NA"]),
        ("seats", "--target price --loss squared", "columns", ["row", "aisle"]),
    ],
)
def test_a_case_that_is_read(name, options, key, expected):
    found = train(CASES / f"{name}.csv", options)[key]
    assert set(expected) <= set(found)
    if key == "classes":
        labels = pd.read_csv(CASES / f"{name}.csv", dtype=str).iloc[:, 1].tolist()
        assert predict(CASES / f"{name}.csv").prediction.tolist() == labels
        assert ss.load_model("trained").predict(CASES / f"{name}.csv").tolist() == labels


def test_a_patients_number_is_no_feature_unless_it_is_kept():
    assert train(CASES / "patients.csv", "--target ill")["columns"] == ["noise"]
    assert "PatientId" in train(CASES / "patients.csv", "--target ill --keep PatientId")["columns"]


@pytest.mark.parametrize(
    ("name", "cause", "cure"),
    [
        ("dots", "line 2.*'1.200'.*--decimal", "--decimal ,"),
        ("quotes", "line 4.*swallows the next 7 lines", None),
        ("unknown", "line 5, column 'visits'.*--na unknown", "--na unknown"),
    ],
)
def test_a_case_that_is_refused_and_the_option_that_settles_it(name, cause, cure):
    assert re.search(cause, train(CASES / f"{name}.csv", "--target y", status=1))
    if cure:
        assert train(CASES / f"{name}.csv", f"--target y --loss squared {cure}")["d"] <= 2


@pytest.mark.parametrize(
    ("name", "target", "options", "expected"),
    [
        ("headerless.csv", "4", [], "line 1: this may be a header"),
        ("headerless.csv", "4", ["--header"], [55.5, 166.5]),
        ("percent.csv", "y", [], "line 2, column 'rate'.*percent sign"),
        ("points.csv", "y", [], "line 2, column 'a'.*--decimal"),
        ("points.csv", "y", ["--decimal=,"], [2.25, 3.375]),
        ("first-row.csv", "3", [], [0, 5, 7]),
        ("title.csv", "4", [], 3),
        ("from-one.svm", None, [], "count from 0, but the training file's from 1"),
        ("plans.csv", "y", [], [10.5, 20.5]),
    ],
)
def test_a_pair_of_cases(name, target, options, expected):
    exact = "--loss squared --ridge 1e-9 --epochs 1000"
    train(CASES / name, f"{exact} --target {target}" if target else exact)
    new = CASES / name.replace(".", "-new.")
    if isinstance(expected, str):
        assert re.search(expected, refused(new, *options))
    elif isinstance(expected, int):
        assert len(predict(new).prediction.astype(float)) == expected
    else:
        assert predict(new, *options).prediction.astype(float).tolist() == approx(
            expected, abs=0.02
        )


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        ("+1 1.0 2 2", ["1", "2"]),
        ("1 1.0 3+ 3+", ["1", "3+"]),
        ("007 007 8 8", ["007", "8"]),
        ("10% 10% 5% 5%", ["10%", "5%"]),
        (f"{2**53} {2**53} {2**53 + 1} {2**53 + 1}", [str(2**53), str(2**53 + 1)]),
    ],
)
def test_labels_come_back_as_they_were_spelt(cells, classes):
    rows = [f"{k // 2},{cell}" for k, cell in enumerate(cells.split())]
    train(write("x.csv", "\n".join(["x,y", *rows])), "--target y")
    assert predict(write("new.csv", "x\n0\n1\n")).prediction.tolist() == classes
    assert list(map(str, ss.load_model("trained").predict("new.csv"))) == classes


def test_a_test_label_may_lose_its_zeros_but_not_be_misspelt():
    write("test.csv", "x,region\n0,1\n2,2\n")
    options = "--target region --loss softmax --test test.csv"
    assert train(CASES / "padded-labels.csv", options)["held_out"]["accuracy"] == 1
    write("x.csv", "x,y\n0,malignant\n1,benign\n1,normal\n")
    for label, status in ("malignent", 1), ("Malignant.", 1), ("cyst", 0):
        write("test.csv", f"x,y\n0,{label}\n")
        printed = train("x.csv", "--target y --positive malignant --test test.csv", status)
        assert not status or "is no label of the training file, which has 'malignant'" in printed


def mixed_table(n=60):
    rng = np.random.default_rng(0)
    days = pd.to_datetime(["2021-03-01", "2021-04-01", "2021-05-01"])
    table = pd.DataFrame({"dose": rng.normal(900, 400, n).round(2), "day": rng.choice(days, n)})
    table["code"] = rng.choice(["01", "02", "A3", "NA", "Køge"], n)
    table["paid"] = rng.random(n) < 0.5
    table["y"] = table.dose / 100 + table.day.dt.month + 3 * table.paid + table.code.map(len)
    table.loc[::7, "dose"] = np.nan
    return table


WAYS = {
    "plain.csv": lambda t, name: t.to_csv(name, index=False),
    "european.csv": lambda t, name: t.to_csv(name, sep=";", decimal=",", date_format="%d.%m.%Y"),
    "american.tsv": lambda t, name: t.to_csv(name, sep="\t", date_format="%m/%d/%Y", na_rep="NA"),
    "grouped.csv": lambda t, name: t.to_csv(name, float_format="{:,.2f}".format, quoting=1),
    "upper.csv": lambda t, name: write(name, t.iloc[:, ::-1].to_csv().upper()),
    "windows.csv": lambda t, name: t.to_csv(name, encoding="utf-8-sig", lineterminator="\r\n"),
    "sheet.xlsx": lambda t, name: t.to_excel(name),
    "numbered.xlsx": lambda t, name: t.replace({"code": {"01": 1, "02": 2}}).to_excel(name),
}


@pytest.mark.parametrize("first", ["plain.csv", "european.csv", "sheet.xlsx"])
def test_a_table_saved_in_another_way_gets_the_same_predictions(first):
    pytest.importorskip("openpyxl")
    for name, save in WAYS.items():
        save(mixed_table(), name)
    train(first, "--target y")
    model = ss.load_model("trained")
    expected = model.predict(first)
    assert np.corrcoef(expected, mixed_table().y)[0, 1] > 0.8
    for rows in (*WAYS, mixed_table()):
        assert model.predict(rows) == approx(expected, rel=1e-12), rows


def test_a_category_that_the_training_files_encoding_garbles_is_refused():
    mixed_table().to_csv("x.csv", encoding="cp1252")
    mixed_table().to_csv("new.csv")
    train("x.csv", "--target y --encoding cp1252")
    assert re.search("column 'code'.*cp1252.*--encoding", refused("new.csv"))
    assert predict("new.csv", "--encoding=utf-8").equals(predict("x.csv"))


@pytest.mark.parametrize(
    ("trained", "new", "cause"),
    [
        ("10 20", "10%", "'10%' has another unit than the training rows"),
        ("$10 $20", "€10", "'€10' has another unit than the training rows"),
        ("1.5kg 2.5kg", "3lb", "'3lb' has another unit than the training rows"),
        ("$1.5M $2.5M", "1500000", "'1500000' has another unit than the training rows"),
        ("1.5 2.5", '"2,250"', "may mark decimals or thousands"),
        ("red blue", "1 2", "holds numbers, but training had 'blue', 'red'"),
        ("01 001 A1 B1", "1", "could be any of the training categories '001', '01'"),
        ("01/02/2020 02/01/2020", "2020-01-02", "day and month are in doubt"),
    ],
)
def test_a_cell_that_contradicts_training_is_refused_with_its_place(trained, new, cause):
    rows = [f"{cell},{k / 3}" for k, cell in enumerate(trained.split() * 2)]
    train(write("x.csv", "\n".join(["a,y", *rows])), "--target y --loss squared")
    rows = [f"{cell},0" for cell in new.split()]
    assert re.search(
        f"line 2, column 'a'.*{cause}", refused(write("new.csv", "\n".join(["a,y", *rows])))
    )


def test_a_header_that_comes_or_goes_is_refused():
    train(FILE, "--target y")
    assert "first row must name" in refused(write("new.csv", "0.5,0.5,0.5\n1,1,1\n"))
    train(CASES / "title.csv", "--target 4 --loss squared")
    for first in ("colour,a,b", ",0,1,2"):
        assert "header or data" in refused(write("new.csv", f"{first}\nred,1.5,2\n"))
    assert "title or a row with gaps" in refused(write("new.csv", "green,,\nred,1.5,2\n"))
    assert len(predict(write("new.csv", "red,1.5,\n"))) == 1


def test_a_category_that_pandas_took_for_a_gap_is_refused():
    train(CASES / "na-both-ways.csv", "--target y --loss squared")
    with pytest.raises(ss.InputError, match=r"row 1, column 'alley'.*keep_default_na"):
        ss.load_model("trained").predict(pd.read_csv(CASES / "na-both-ways.csv"))


@pytest.mark.parametrize(
    "pixels", [np.zeros((3, 2), "u1"), np.zeros((2, 3), "u2"), np.zeros((1, 2, 3), "u1")]
)
def test_images_of_another_shape_depth_or_mode_are_refused(pixels):
    images = {"x/a/1": np.eye(2, 3, dtype="u1"), "x/b/1": np.ones((2, 3), "u1"), "new/1": pixels}
    for name, image in images.items():
        Path(name).parent.mkdir(parents=True)
        Image.fromarray(image).save(f"{name}.png")
    train("x")
    assert "but training's 3×2 grey of 8 bits" in refused("new")


@pytest.mark.parametrize("options", ["", "--missing drop", "--positive no"])
def test_a_held_out_cell_changes_no_weight(options):
    table = mixed_table(40).assign(y=lambda t: np.where(t.y > t.y.median(), "yes", "no"))
    held = permutation(40, 0, 2**40)[:10]
    table.to_csv("x.csv")
    schema = train("x.csv", f"--target y --holdout 0.25 {options}")["schema"]
    weights = Path("trained/weights.csv").read_text()
    table.loc[held, "dose"], table.loc[held[:5], "code"], table.loc[held, "y"] = 1e6, "new", "no"
    table.loc[held[0], "dose"], table.loc[held[1], "y"] = np.nan, None
    table.to_csv("x.csv")
    assert train("x.csv", f"--target y --holdout 0.25 {options}")["schema"] == schema
    assert Path("trained/weights.csv").read_text() == weights


def test_a_model_stores_no_names_no_rare_categories_and_no_folder():
    n = np.arange(200)
    table = pd.DataFrame({"no": n + 1, "name": [f"Secret {k}x" for k in n], "age": n % 37 / 2})
    table["ticket"] = [f"Rare/{k}" if k < 60 else f"T{k // 2}" for k in n]
    table.assign(y=n % 2).to_csv(path := Path("x.csv").absolute(), index=False)
    printed = run("train", str(path), "--target=y", f"--test={path}").stdout
    assert "Left out 'no', 'name'" in printed
    assert "Left out 60 values of 'ticket'" in printed
    assert "Warning" not in printed
    stored = Path("trained/run.json").read_text() + Path("trained/weights.csv").read_text()
    assert not re.search(f"Secret|Rare|{re.escape(str(path.parent))}", stored)
    assert train(path, "--target y --keep ticket")["d"] == 131
    np.save("A.npy", A), np.save("y.npy", Y)
    assert str(path.parent) not in str(train("A.npy", f"--target {path.parent}/y.npy"))


def test_no_output_replaces_a_file_unasked_or_an_input_at_all():
    train(FILE, "--target y")
    write("old.csv", "precious")
    assert "--force" in refused(FILE, "--output=old.csv")
    assert Path("old.csv").read_text() == "precious"
    run("predict", "trained", FILE, "--output=old.csv", "--force")
    assert len(pd.read_csv("old.csv")) == len(A)
    before = Path(shutil.copy(FILE, "curve.csv")).read_text()
    Path("link.csv").symlink_to("curve.csv")
    assert "the input" in refused("link.csv", "--output=curve.csv", "--force")
    assert "the input" in train("curve.csv", "--target y --output .", status=1)
    assert Path("curve.csv").read_text() == before


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"positive": "yes"', '"positive": "no"'),
        ('"model": "weight_average"', '"model": "weight"'),
        ('"loss": "logistic"', '"loss": "hinge"'),
        ('"scale": "median"', '"scale": "unit-rows"'),
        ('"mean": 0.', '"mean": 1.'),
        ('"unit": ""', '"unit": "kg"'),
        ('"format_version": 3', '"format_version": 2'),
        ('"format_version": 3', '"format_version": 1'),
    ],
)
def test_an_edit_to_run_json_is_refused(old, new):
    pd.DataFrame({"a": A[:, 0], "y": np.where(Y > 0, "yes", "no")}).to_csv("x.csv")
    train("x.csv", "--target y --average late")
    text = Path("trained/run.json").read_text()
    assert old in text
    write("trained/run.json", text.replace(old, new))
    assert "is damaged" in refused("x.csv")


_TEXTS = st.lists(st.text("'a=-1.0,\" \nNé#", min_size=1, max_size=4), min_size=3, max_size=3)


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(_TEXTS, _TEXTS)
@example(["'a", "a", "''a"], ["=x", "'=x", "NA"])
@example(["-1", "'-1", "=a"], ["a\nb", "-", "1"])
def test_whatever_train_saves_loads_and_predicts_as_before(monkeypatch, labels, categories):
    models, save = [], saving.save
    with monkeypatch.context() as patch:
        patch.setattr(saving, "save", lambda *a: models.append(a[1]) or save(*a))
        table = pd.DataFrame({"x": A[:9, 0], "c": categories * 3, "y": np.repeat(labels, 3)})
        table.to_csv("x.csv", index=False)
        options = "--target=y", "--keep=c,y", "--loss=softmax", "--epochs=3", "--force"
        done = CliRunner().invoke(main, ["train", "x.csv", *options], catch_exceptions=False)
    if done.exit_code:
        assert labels not in (["'a", "a", "''a"], ["-1", "'-1", "=a"]), done.stderr
        return
    for model in (loaded := ss.load_model("trained")), pickle.loads(pickle.dumps(loaded)):
        assert model.classes == models[0].classes
        np.testing.assert_array_equal(
            model.predict_proba("x.csv"), models[0].predict_proba("x.csv")
        )


def test_copy_puts_the_inputs_own_text_first():
    train(FILE, "--target y")
    write("new.csv", "a,=n,b,c,id,prediction\n1,-5,1,1,007,x\n,,,,,\n2,=1+1,0,0,1.10,y\n")
    table = predict("new.csv", "--copy=ID,2", "--copy=prediction")
    assert list(table)[:4] == ["id", "'=n", "input_prediction", "prediction"]
    assert table.iloc[:, :2].to_numpy().tolist() == [["007", "-5"], ["", ""], ["1.10", "'=1+1"]]
    assert "no column 'di'" in refused("new.csv", "--copy=di")
    np.save("new.npy", A)
    assert predict("new.npy", "--copy=2")["2"].astype(float).tolist() == A[:, 1].tolist()


def test_an_analysis_can_be_pickled():
    found = ss.analyze(A, Y, permutations=2, scheme="buffer:5")
    assert str(pickle.loads(pickle.dumps(found))) == str(found)


def test_the_example_of_the_manual():
    page = (Path(__file__).parents[2] / "docs/files.md").read_text(encoding="utf-8")
    (block,) = re.findall(r"```pycon\n(.*?)```", page, re.DOTALL)
    examples = doctest.DocTestParser().get_doctest(block, {}, "files", None, 0)
    assert tuple(doctest.DocTestRunner().run(examples)) == (0, 6)


def test_load_data_opens_a_table_and_the_pipelines_store():
    matrix, labels = ss.load_data(FILE, target="y", drop="b")
    assert (matrix.tolist(), labels.tolist()) == (A[:, ::2].tolist(), Y.tolist())
    assert ss.load_data(FILE, no_target=True)[1] is None
    assert ss.load_data(RELEASED / "v1_dense.h5")[0].shape == (2, 2)
    with pytest.raises(ss.InputError, match="`target`, or pass no_target=True"):
        ss.load_data(FILE)


def predictions_of(folder, new, *options):
    return pd.read_csv(io.StringIO(run("predict", str(folder), str(new), *options).stdout))


@pytest.mark.parametrize(
    ("name", "misread"),
    [
        ("13444f8_array", []),
        ("13444f8_headerless", []),
        ("13444f8_gaps", [1]),
        ("13444f8_table", [1]),
        ("a5090d3_table", []),
        ("v3_table", []),
    ],
)
def test_a_released_folder_predicts_what_its_release_did(name, misread):
    """Each release trained its folder, and wrote predictions.csv from the file beside it.

    13444f8 did not take `Basic` for the category `basic`. That row is now read as by any model.
    """
    folder = RELEASED / "trained" / name
    (new,) = folder.glob("new.*")
    found, recorded = predictions_of(folder, new), pd.read_csv(folder / "predictions.csv")
    pd.testing.assert_frame_equal(found.drop(misread), recorded.drop(misread), rtol=1e-14)
    if misread:
        write("mended.csv", new.read_text().replace("Basic", "basic"))
        assert found.equals(predictions_of(folder, "mended.csv"))


def test_a_released_model_refuses_libsvm_rows_with_another_index_base():
    """Release 13444f8 dropped the entry at index 0, and predicted from the others."""
    folder = RELEASED / "trained/13444f8_libsvm"
    assert "count from 0" in run("predict", str(folder), f"{folder}/new.svm", status=1).stderr
    write("new.svm", (folder / "new.svm").read_text().replace("0:5 ", ""))
    recorded = pd.read_csv(folder / "predictions.csv")
    pd.testing.assert_frame_equal(predictions_of(folder, "new.svm"), recorded, rtol=1e-14)


def test_a_model_of_an_array_reads_a_libsvm_file():
    np.savez("dense.npz", A=A, y=Y)
    run("train", "dense.npz")
    Path("new.svm").write_text("1 1:0.5 3:2\n")
    model = ss.load_model("trained")
    assert model.predict_proba("new.svm") == approx(model.predict_proba([[0.5, 0, 2]]))


@pytest.mark.parametrize(
    ("labels", "classes"), [("1.1 1.10 1.2", ["1.1", "1.10", "1.2"]), ("+1 1.0 1 -1", [-1, 1])]
)
def test_libsvm_labels_are_merged_as_a_tables_are(labels, classes):
    lines = (f"{label} 1:{k + 1}\n" for k, label in enumerate(labels.split()))
    Path("few.svm").write_text("".join(lines))
    run("train", "few.svm", "--loss=softmax")
    assert ss.load_model("trained").classes == classes


def test_load_data_names_the_columns_that_it_leaves_out():
    Path("named.csv").write_text("id,x,y\n7,1.5,0\n9,2.5,1\n")
    with pytest.warns(UserWarning, match="identifiers: 'id'"):
        assert ss.load_data("named.csv", target="y")[0].tolist() == [[1.5], [2.5]]


def test_load_data_takes_only_reading_options():
    with pytest.raises(ValueError, match="unknown option 'holdout'"):
        ss.load_data(FILE, target="y", holdout=0.2)
