"""`predict` and `load_model`."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli.commands import FILE, PLAIN, A, Y, run
from PIL import Image
from pytest import approx
from scipy import sparse
from sklearn import metrics
from sklearn.datasets import load_svmlight_file

import shuffled_sgd as ss

RELEASED = Path(__file__).parents[1] / "released/trained"


def predicted(*arguments):
    text = run("predict", *map(str, arguments)).stdout
    return pd.read_csv(io.StringIO(text))


def record(folder="trained"):
    return json.loads(Path(folder, "run.json").read_text())


def awkward_table(classes):
    rng, n = np.random.default_rng(0), 120
    table = pd.DataFrame(rng.normal(5, 2, (n, 3)), columns=["intercept", "NA", "-log10p"])
    table["town"], table["paid"] = rng.choice(["Oslo", "=Rome", "3+"], n), rng.random(n) < 0.5
    signal = table["NA"] + 2 * (table.town == "Oslo") + rng.standard_normal(n)
    table["y"] = signal if classes is None else pd.qcut(signal, len(classes), classes).tolist()
    table.iloc[::11, 1], table.iloc[::13, 3] = np.nan, None
    return table.assign(record=rng.random(n))


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (["no", "yes"], "--loss=logistic --scale=standardise --intercept"),
        (["no", "yes"], "--loss=logistic --positive=no --average=steps"),
        ([-1, 2, 10], "--loss=softmax --scale=standardise --intercept"),
        (["a", "b", "c"], "--loss=softmax --positive=b --scale=unit-rows"),
        (None, "--scale=standardise --intercept"),
    ],
)
def test_predict_gives_the_scores_that_train_printed(classes, options):
    train, test = (table := awkward_table(classes))[:80], table[80:]
    train.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    shared = "train train.csv --target=y --drop=record --one-hot --missing=mean --test=test.csv"
    run(*shared.split(), "--step=0.02", *options.split())
    rows = test.drop(columns=["y", "record"]).iloc[:, ::-1].assign(remark="new")
    rows.to_csv("new.csv", index=False, sep=";", decimal=",")
    result, scores = predicted("trained", "new.csv"), record()["held_out"]
    model = ss.load_model("trained")
    if classes is None:
        assert metrics.r2_score(test.y, result.prediction) == approx(scores["r2"], rel=1e-13)
        assert model.predict(rows) == approx(result.prediction.to_numpy(), rel=1e-13)
        return
    true = test.y.where(test.y.isin(model.classes), "others").to_numpy()
    assert np.mean(result.prediction == true) == scores["accuracy"]
    chances = [result[f"probability_{label}"][k] for k, label in enumerate(true)]
    assert -np.log(chances).mean() == approx(scores["loss"], rel=1e-12)
    for same in (rows, test, "test.csv", test.iloc[:, :5].to_numpy()):
        assert model.predict(same).tolist() == result.prediction.tolist()
        assert model.predict_proba(same) == approx(result.iloc[:, 1:].to_numpy(), rel=1e-13)
    assert model.predict(rows[1:2]).tolist() == [result.prediction[1]]


def test_each_row_gets_one_and_those_that_cannot_be_scored_an_empty_one():
    run("train", FILE, "--target=y", "--loss=hinge", "--missing=refuse", "--step=0.1")
    lines = [",,,", "1,0,0,?", "NA,NA,NA,", "1,,1,1", "-1,0,0,x", "1,old,1,1", "inf,1,1,1", ",,,"]
    Path("new.csv").write_text("\n".join(["A title", "a,b,c,y", *lines, "", ""]))
    done = run("predict", "trained", "new.csv")
    sign = int(np.sign(pd.read_csv("trained/weights.csv").weight[0]))
    expected = ["prediction", '""', str(sign), '""', '""', str(-sign), '""', '""', '""']
    assert done.stdout.splitlines() == expected
    assert "6 of 8 rows have no prediction" in done.stderr
    assert "line 8, column 'b': 'old'" in done.stderr

    model, rows = ss.load_model("trained"), np.array([[np.nan, 0, 0], [1, 0, 0], [0, np.inf, 0]])
    for same in (rows, sparse.csr_array(rows), pd.DataFrame(rows, columns=list("abc"))):
        with pytest.warns(UserWarning, match="2 of 3 rows"):
            np.testing.assert_equal(model.predict(same), [np.nan, sign, np.nan])
    with pytest.warns(UserWarning, match="1 of 1 rows"):
        assert np.isnan(model.predict(rows[:1])).all()
    with pytest.raises(ss.InputError, match="no probabilities"):
        model.predict_proba(rows)


def test_labels_stay_text_in_a_spreadsheet():
    pd.DataFrame({"x": [-1, 1], "y": ["=1+1", "@b"]}).to_csv("x.csv", index=False)
    run("train", "x.csv", "--target=y", "--loss=logistic")
    run("predict", "trained", "x.csv", "--output=out.csv")
    assert pd.read_csv("out.csv").prediction.tolist() == ["'=1+1", "'@b"]
    assert ss.load_model("trained").predict("x.csv").tolist() == ["=1+1", "@b"]


def test_what_cannot_be_predicted_gets_one_line():
    run("train", FILE, "--target=y")
    Path("new.csv").write_text("a,B,d\n1,2,3\n")
    np.save("wide.npy", np.ones((2, 5)))
    for arguments, cause in [
        (["trained", "new.csv"], "lacks the training file's columns 'c'"),
        (["trained", "wide.npy"], "has 5 columns, but the model takes 3"),
        (["trained", "new.csv", "--output=./new.csv"], "would overwrite"),
        (["trained", FILE, "--output=trained/weights.csv"], "would overwrite"),
        ([".", FILE], "has no run.json"),
    ]:
        (line,) = run("predict", *arguments, status=1).stderr.splitlines()
        assert cause in line


@pytest.mark.parametrize("ending", ["csv", "npy"])
def test_columns_without_names_are_matched_by_position(ending):
    def save(name, matrix):
        np.save(name, matrix) if ending == "npy" else np.savetxt(name, matrix, delimiter=",")
        return name

    whole = np.c_[A[:, 0], Y, A[:, 1], 7 * A[:, 2], A[:, 2]]
    run("train", save(f"x.{ending}", whole), "--target=2", "--drop=4", "--step=0.1", *PLAIN)
    expected = A @ pd.read_csv("trained/weights.csv").weight
    unlabelled, undropped = np.delete(whole, 1, 1), np.delete(whole, 3, 1)
    for matrix, *options in [[whole], [A], [unlabelled, "--no-target"], [undropped, "--target=2"]]:
        result = predicted("trained", save(f"new.{ending}", matrix), *options)
        assert result.prediction.to_numpy() == approx(expected)
    for rows in (A, pd.DataFrame(A), A.tolist()):
        assert ss.load_model("trained").predict(rows) == approx(expected)


@pytest.mark.parametrize("place", range(5))
def test_the_label_column_is_found_wherever_a_dropped_column_stands(place):
    whole = np.c_[A[:, 0], Y, A[:, 1:]]
    np.save("x.npy", whole)
    run("train", "x.npy", "--target=2", "--step=0.1", *PLAIN)
    np.save("new.npy", np.insert(whole, place, 9.0, axis=1))
    result = predicted("trained", "new.npy", f"--drop={place + 1}")
    assert result.prediction.to_numpy() == approx(A @ pd.read_csv("trained/weights.csv").weight)


def test_percentages_are_classes_or_numbers_by_the_loss():
    Path("x.csv").write_text("a,y\n1,5%\n-1,10%\n")
    run("train", "x.csv", "--target=y", "--test=x.csv", "--loss=logistic", "--positive=5%")
    assert predicted("trained", "x.csv").prediction.tolist() == ["5%", "10%"]
    run("train", "x.csv", "--target=y", "--test=x.csv", "--force", "--step=measured", *PLAIN)
    assert predicted("trained", "x.csv").prediction.tolist() == approx([-0.025, 0.025], rel=0.2)


def test_which_nameless_column_is_absent_is_not_guessed():
    Path("x.csv").write_text("7,1.5,2,1\n3,0.5,4,0\n")
    Path("new.csv").write_text("7,1.5,2\n")
    run("train", "x.csv", "--target=4", "--drop=1")
    assert "--no-target if it lacks" in run("predict", "trained", "new.csv", status=1).stderr
    assert "Warning" not in run("predict", "trained", "x.csv").stderr


def test_a_declared_category_na_survives_a_csv_file():
    head = "@relation r\n@attribute a {NA,EU}\n@attribute b real\n@attribute y real\n@data\n"
    Path("x.arff").write_text(head + "NA,0,5\nEU,0,-5\n")
    run("train", "x.arff", "--target=y", "--keep=a", "--step=1", *PLAIN)
    Path("new.csv").write_text("a,b\nNA,0\nEU,0\nAsia,0\n")
    assert predicted("trained", "new.csv").prediction.tolist() == [5, -5, 0]


def test_a_polars_frame():
    polars = pytest.importorskip("polars")
    awkward_table(None).to_csv("x.csv", index=False)
    run("train", "x.csv", "--target=y", "--one-hot", "--missing=mean")
    model = ss.load_model("trained")
    assert model.predict(polars.read_csv("x.csv")) == approx(model.predict("x.csv"))


def test_images():
    for name, pixels in {"train/left/a": [9, 0], "train/right/a": [0, 9], "new/a": [1, 7]}.items():
        Path(name).parent.mkdir(parents=True)
        Image.fromarray(np.uint8([pixels])).save(f"{name}.png")
    run("train", "train", "--loss=logistic")
    assert predicted("trained", "new").prediction.tolist() == ["right"]


# Each release wrote its folders itself, from the files beside them.


def test_folders_of_release_dddf9ce_give_the_scores_that_it_recorded():
    table = predicted(RELEASED / "dddf9ce_table", RELEASED / "mixed.csv")
    y, scores = (
        pd.read_csv(RELEASED / "mixed.csv").y,
        record(RELEASED / "dddf9ce_table")["held_out"],
    )
    assert np.mean(table.prediction == y) == scores["accuracy"]
    assert metrics.log_loss(y, table.iloc[:, 1:]) == approx(scores["loss"])

    X, y = load_svmlight_file(str(RELEASED / "sparse.svm"))
    model, scores = ss.load_model(folder := RELEASED / "dddf9ce_libsvm"), record(folder)["held_out"]
    for rows in (RELEASED / "sparse.svm", X, X.toarray()):
        assert np.mean((model.predict(rows) - y) ** 2) / 2 == approx(scores["loss"])


def test_folders_of_release_f84ea4e_give_the_loss_that_it_recorded():
    folder, table = RELEASED / "f84ea4e_table", pd.read_csv(RELEASED / "numbers.csv")
    assert "--target" in run("predict", str(folder), f"{RELEASED}/numbers.csv", status=1).stderr
    result = predicted(folder, RELEASED / "numbers.csv", "--target=y")
    assert list(result) == ["prediction", "probability_-1", "probability_1"]
    final_loss = pd.read_csv(folder / "curve.csv").objective.iloc[-1]
    assert metrics.log_loss(table.y, result.iloc[:, 1:]) == approx(final_loss)
    with pytest.warns(UserWarning, match="by position, and predicts 1 .* and -1"):
        model = ss.load_model(folder)
    assert model.predict(table[["age", "dose"]]).tolist() == result.prediction.tolist()

    folder, (X, y) = RELEASED / "f84ea4e_libsvm", load_svmlight_file(str(RELEASED / "sparse.svm"))
    sparse.save_npz("wider.npz", sparse.hstack([X, sparse.csr_array((4, 2))], "csr"))
    final_loss = pd.read_csv(folder / "curve.csv").objective.iloc[-1]
    for file in (RELEASED / "sparse.svm", "wider.npz"):
        assert np.mean((predicted(folder, file).prediction - y) ** 2) / 2 == approx(final_loss)


def test_a_folder_of_format_version_1_gives_the_scores_that_it_recorded():
    table = predicted(RELEASED / "v1_table", RELEASED / "mixed.csv")
    y, scores = pd.read_csv(RELEASED / "mixed.csv").y, record(RELEASED / "v1_table")["held_out"]
    assert metrics.log_loss(y, table.iloc[:, 1:]) == approx(scores["loss"])


def without_last_lines(count):
    return lambda text: "".join(text.splitlines(keepends=True)[:-count])


@pytest.mark.parametrize("saved", ["dddf9ce_table", "v1_table"])
@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("run.json", lambda text: text[:-20]),
        ("run.json", lambda text: "[]"),
        ("run.json", lambda text: '{"loss": 0.25}'),
        ("run.json", lambda text: text.replace('"softmax"', '"os.system"')),
        ("run.json", lambda text: text.replace('"means"', '"other"')),
        ("run.json", lambda text: text.replace('"encoding"', '"other"')),
        ("run.json", lambda text: text.replace('"Oslo"', '"Riga"')),
        ("run.json", lambda text: text.replace('"intercept": true', '"intercept": false')),
        ("weights.csv", lambda text: ""),
        ("weights.csv", lambda text: text[:-9]),
        ("weights.csv", without_last_lines(1)),
        ("weights.csv", without_last_lines(3)),
        ("weights.csv", lambda text: text.replace(",1.0,", ",nan,")),
        ("weights.csv", lambda text: (RELEASED / "f84ea4e_table/weights.csv").read_text()),
    ],
)
def test_a_damaged_folder_is_refused(saved, name, damage):
    path = shutil.copytree(RELEASED / saved, Path("trained")) / name
    path.write_text(damage(path.read_text()))
    (line,) = run("predict", "trained", f"{RELEASED}/mixed.csv", status=1).stderr.splitlines()
    assert "trained: is damaged" in line


def test_weights_may_be_sorted_but_not_changed_and_a_newer_version_is_named():
    folder = shutil.copytree(RELEASED / "v1_table", Path("trained"))
    expected = predicted(folder, RELEASED / "mixed.csv")
    header, *rows = (folder / "weights.csv").read_text().splitlines()
    (folder / "weights.csv").write_bytes("\r\n".join([header, *rows[::-1], ""]).encode())
    assert predicted(folder, RELEASED / "mixed.csv").equals(expected)
    (folder / "weights.csv").write_text("\n".join([header, *rows, ""]).replace(",1.0,", ",2.0,"))
    with pytest.raises(ss.InputError, match="has changed"):
        ss.load_model(folder)
    (folder / "run.json").write_text(json.dumps(record() | {"format_version": 99}))
    with pytest.raises(ss.InputError, match="version 99; upgrade"):
        ss.load_model(folder)


def test_an_ending_of_another_format_is_refused():
    run("train", FILE, "--target=y")
    for name in ("x.xlsx", "x.PARQUET", "x.tsv", "x.json", "x.npy", "x.tsv.gz"):
        assert "as CSV" in run("predict", "trained", FILE, "--output", name, status=2).stderr
        assert not Path(name).exists()
    for name in ("x.CSV", "x.txt", "x", "x.xlsx.csv", "x.csv.gz"):
        run("predict", "trained", FILE, "--output", name)
        assert len(pd.read_csv(name)) == len(A)
