import json
import re
import resource
import shlex
import shutil
import warnings
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli.commands import FILE, PLAIN, RNG, A, Y, run
from literal import example
from pytest import approx
from scipy.special import expit, softmax
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import shuffled_sgd as ss
from shuffled_sgd.definitions.schemes import SCHEMES
from shuffled_sgd.definitions.step_rules import STEP_RULES


def test_train_saves_weights_in_the_units_of_the_file():
    arguments = ["train", FILE, "--target=y", "--loss=squared", "--scale=standardise"]
    run(*arguments, "--step=guaranteed")
    weights = pd.read_csv("trained/weights.csv", index_col="feature").weight
    curve = pd.read_csv("trained/curve.csv")
    assert curve.objective[30] == approx(np.mean((A @ weights.loc[1:] + weights[0] - Y) ** 2) / 2)
    assert saved()["step"] == ss.analyze(A, scale="standardise", intercept=True).step_guaranteed
    assert "--force" in run(*arguments, status=1).stderr


@pytest.mark.parametrize(
    ("load", "kind", "loss"),
    [
        (load_breast_cancer, ss.ShuffledSGDClassifier, "logistic"),
        (load_iris, ss.ShuffledSGDClassifier, "softmax"),
        (partial(load_diabetes, scaled=False), ss.ShuffledSGDRegressor, "squared"),
    ],
)
def test_with_no_option_the_model_is_the_estimators(load, kind, loss):
    X, y = load(return_X_y=True, as_frame=True)
    y = y.map(dict(enumerate("abc"))) if loss == "softmax" else y
    X.assign(y=y).to_csv("data.csv", index=False)
    assert not run("train", "data.csv", "--target=y", "--seed=3").stderr
    model, record = kind(random_state=3).fit(X, y), saved()
    weights = pd.read_csv("trained/weights.csv")[record["model"]].to_numpy()
    assert weights == approx(np.r_[model.intercept_, model.coef_.T.ravel()], rel=1e-9)
    assert (record["loss"], record["gap"]) == (loss, approx(model.dual_gap_))
    assert record["gap"] <= 1e-3 * (record["lower_bound"] + record["gap"])
    assert ss.load_model("trained").predict(X).tolist() == approx(model.predict(X).tolist())


@pytest.mark.parametrize("step", [0.01, "guaranteed", "sampled", "best-bound"])
def test_with_another_step_the_model_is_the_estimators_if_three_options_agree(step):
    alike = {"step": step, "ridge": 0.1, "epochs": 7, "average": "epochs"}
    run("train", FILE, "--target=y", *(f"--{name}={value}" for name, value in alike.items()))
    model = ss.ShuffledSGDClassifier(**alike).fit(A, Y)
    assert ss.load_model("trained").predict_proba(A) == approx(model.predict_proba(A), rel=1e-9)


@pytest.mark.parametrize("options", [[], ["--holdout=0.2"], ["--epochs=2"]])
def test_a_row_that_outweighs_the_others_is_named_by_its_place_in_the_file(options):
    table = pd.DataFrame(np.r_[A, A], columns=[*"abc"]).assign(y=[np.nan, *Y[1:], *Y])
    table.loc[43, [*"abc"]] *= 1000
    table.to_csv("typo.csv", index=False)
    assert (
        "row 44 outweighs"
        in run("train", "typo.csv", "--target=y", "--keep=a,b,c", *options).stderr
    )


def test_the_loss_that_is_printed_is_for_the_labels_as_given():
    np.savez("far.npz", A=A, y=np.r_[1e30, A[1:, 0]])
    assert "training loss, 4e+28," in run("train", "far.npz", "--loss=huber").stdout


def test_labels_of_one_value_choose_no_loss():
    np.savez("same.npz", A=A, y=np.ones(25))
    assert "every label is the same" in run("train", "same.npz", status=1).stderr


def test_few_whole_numbers_need_a_loss():
    np.savez("stars.npz", A=A, y=np.arange(25) % 5)
    assert re.search("--loss softmax.*--loss squared", run("train", "stars.npz", status=1).stderr)


@pytest.mark.parametrize("labels", [Y, A[:, 0], np.arange(25) % 5])
def test_analyze_advises_the_default_fit(labels):
    pd.DataFrame(A, columns=list("abc")).assign(y=labels).to_csv(FILE, index=False)
    advice = run("analyze", FILE, "--target=y", "--drop=a", "--permutations=1").stdout
    run(*shlex.split(re.search("`shuffled-sgd (train .*?)`", advice)[1]))
    kind = ss.ShuffledSGDClassifier if labels is Y else ss.ShuffledSGDRegressor
    model = kind().fit(A[:, 1:], labels)
    weights = pd.read_csv("trained/weights.csv").weight_average.to_numpy()
    assert weights == approx(np.r_[model.intercept_, model.coef_.ravel()])


def saved(name="run.json"):
    return json.loads(Path("trained", name).read_text())


def test_best_bound_saves_the_average_that_the_bound_is_about():
    A, y = example(0, 4000, "squared")
    np.savez("many.npz", A=A, y=(y := y + A[:, 0]))
    run("train", "many.npz", *PLAIN, "--step", "best-bound")
    bound, record = ss.loss_bound(A, y, "squared", epochs=30), saved()
    assert (record["average"], record["model"]) == ("steps", "weight_average")
    assert [record["step"], record["loss_bound"]] == approx([bound.step, bound.bound])
    expected = ss.sgd(A, y, "squared", bound.step, 30, average="steps").x_average
    assert pd.read_csv("trained/weights.csv").weight_average.to_numpy() == approx(expected)


@pytest.mark.parametrize(("rule", "scheme"), list(zip(cycle(STEP_RULES), [*SCHEMES, "rr"])))
def test_every_rule_and_scheme_trains(rule, scheme):
    scheme = re.sub("[A-Z]+", "4", scheme)
    run(
        "train",
        FILE,
        "--target=y",
        *PLAIN,
        "--ridge=0",
        "--epochs=2",
        "--step",
        rule,
        "--scheme",
        scheme,
    )
    with warnings.catch_warnings(action="ignore"):
        expected = ss.sgd(A, Y, "squared", saved()["step"] or rule, 2, scheme).x
    assert pd.read_csv("trained/weights.csv").weight.to_numpy() == approx(expected)


def test_a_run_that_ends_above_its_start_warns():
    assert "above its start" in run("train", FILE, "--target=y", "--loss=hinge", "--step=9").stderr


def ordinary_table():
    flowers = load_iris(as_frame=True).frame.sample(frac=1, random_state=0)
    flowers.columns = ["a", "b", "c", "d", "kind"]
    flowers["kind"] = flowers.kind.map({0: "setosa", 1: "versicolor", 2: "virginica"})
    flowers["soil"], flowers["record"] = np.resize(["clay", "sand"], 150), 1000 + flowers.index
    flowers.iloc[::17, 1] = np.nan
    return flowers


TABLE_OPTIONS = ["--target=kind", "--drop=record", "--one-hot", "--missing=mean"]


def test_an_ordinary_table_goes_to_a_held_out_accuracy_in_one_command():
    ordinary_table().to_csv("flowers.csv", index=False)
    assert (
        "On 30 held-out rows" in run("train", "flowers.csv", *TABLE_OPTIONS, "--holdout=0.2").stdout
    )
    assert saved()["held_out"]["accuracy"] >= 0.9


def test_what_is_saved_reproduces_the_test_scores():
    train, test = (table := ordinary_table())[:100], table[100:]
    train.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    run("train", "train.csv", *TABLE_OPTIONS, "--test=test.csv")
    record, weights = saved(), pd.read_csv("trained/weights.csv")
    assert record["classes"] == ["setosa", "versicolor", "virginica"]

    features = pd.get_dummies(test.fillna({"b": train.b.mean()}), prefix_sep="=", columns=["soil"])
    features["intercept"] = 1
    z = np.transpose(
        [
            (features[own.name].to_numpy(float) - own.offset.to_numpy())
            @ (own[record["model"]] / own.divisor)
            for _, own in weights.groupby("class")
        ]
    )
    accuracy = np.mean(np.array(record["classes"])[z.argmax(axis=1)] == test.kind)
    expected = {"rows": 50, "loss": log_loss(test.kind, softmax(z, axis=1)), "accuracy": accuracy}
    assert {key: record["held_out"][key] for key in expected} == approx(expected)


def test_held_out_rows_are_not_trained_on(tmp_path):
    """Each row has a feature of its own, so a held-out one is predicted as zero."""
    (tmp_path / "own").write_text("".join(f"{k % 2} {k + 1}:1\n" for k in range(20)))
    run("train", "own", "--loss=logistic", "--holdout=0.25", "--step=1", "--no-intercept")
    assert (saved()["held_out"]["loss"], saved()["positive"]) == (approx(np.log(2)), "1")
    assert np.count_nonzero(pd.read_csv("trained/weights.csv").weight) == 15


def test_on_a_full_disk_the_old_run_stays_whole(tmp_path):
    np.save("wide.npy", RNG.random((5, 5000)))
    run("train", FILE, "--target=y")
    before = {path: path.read_bytes() for path in Path("trained").iterdir()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
    try:
        for folder in ("trained", "new"):
            failed = run("train", "wide.npy", "--target=1", "--force", "--output", folder, status=1)
            assert "File too large" in failed.stderr
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path: path.read_bytes() for path in Path("trained").iterdir()} == before
    assert not Path("new").exists()


def test_a_diverged_run_replaces_no_model():
    run("train", FILE, "--target=y")
    before = {path: path.read_bytes() for path in Path("trained").iterdir()}
    failed = run("train", FILE, "--target=y", "--loss=squared", "--step=1e3", "--force", status=1)
    assert "diverged" in failed.stderr
    assert {path: path.read_bytes() for path in Path("trained").iterdir()} == before


def test_the_model_of_a_run_that_diverged_in_an_earlier_release_is_flagged():
    shutil.copytree(Path(__file__).parents[1] / "released/trained/v1_table", "trained")
    Path("trained/run.json").write_text(json.dumps(saved() | {"status": "diverged"}))
    with pytest.warns(UserWarning, match="diverged"):
        ss.load_model("trained")


def test_the_scaling_comes_from_the_training_rows_alone():
    """Each row has a marker column, whose weight stays zero only if the row is held out."""
    np.savez("marked.npz", A=np.c_[A, np.eye(25)], y=Y)
    run("train", "marked.npz", "--holdout=0.2")
    weights = pd.read_csv("trained/weights.csv").weight_average.to_numpy()
    trained_on = weights[4:] != 0
    assert trained_on.sum() == 20
    alone = ss.ShuffledSGDClassifier().fit(np.c_[A, np.eye(25)][trained_on], Y[trained_on])
    assert weights[1:] == approx(alone.coef_[0])


@pytest.mark.parametrize(
    ("options", "column"),
    [
        (["--step=0.3"], "weight"),
        (["--step=0.3", "--average=epochs"], "weight_average"),
        (["--step=0.3", "--average=steps"], "weight_average"),
        (["--step=best-bound"], "weight_average"),
    ],
)
def test_the_held_out_loss_is_that_of_the_model_without_ridge(options, column):
    np.savez("train.npz", A=A[:15], y=A[:15, 0])
    np.savez("test.npz", A=A[15:], y=A[15:, 0])
    run("train", "train.npz", "--test=test.npz", *PLAIN, "--ridge=0.5", "--epochs=3", *options)
    x = pd.read_csv("trained/weights.csv")[column].to_numpy()
    assert saved()["model"] == column
    assert saved()["held_out"]["loss"] == approx(np.mean((A[15:] @ x - A[15:, 0]) ** 2) / 2)


def test_help_leads_with_the_rules_that_a_user_needs():
    text = "".join(run("train", "--help").stdout.split())
    assert text.index("'auto'adjusts") < text.index("best-bound")
    assert text.index("best-bound") < text.index("measured") < text.index("comparison:guaranteed")


def rare_class():
    rng = np.random.default_rng(1)
    x = rng.standard_normal(600)
    table = pd.DataFrame({"x": x, "y": np.where(x + rng.standard_normal(600) > 2, "yes", "no")})
    table[:400].to_csv("train.csv", index=False)
    table[400:].to_csv("test.csv", index=False)
    return table[:400], table[400:]


RARE = ["train.csv", "--target=y", "--loss=logistic", "--intercept", "--test=test.csv"]


def test_an_accuracy_comes_with_its_baseline_and_the_recalls():
    _, test = rare_class()
    printed = run("train", *RARE, "--step=0.01").stdout
    bias, slope = pd.read_csv("trained/weights.csv").weight
    z, yes = (bias + slope * test.x).to_numpy(), (test.y == "yes").to_numpy()
    recall = {"no": np.mean(z[~yes] <= 0), "yes": np.mean(z[yes] > 0)}
    scores = saved()["held_out"]
    assert scores["recall"] == approx(recall)
    assert scores["balanced_accuracy"] == approx(sum(recall.values()) / 2)
    assert scores["auc"] == approx(np.mean(z[yes][:, None] > z[~yes]))
    assert f"always answering 'no' has an accuracy of {np.mean(~yes):.4f}" in printed
    for value in (*recall.values(), scores["balanced_accuracy"], scores["auc"]):
        assert f"{value:.4f}" in printed


def test_balanced_classes_reach_scikit_learns_optimum_and_the_test_loss_stays_plain():
    train, test = rare_class()
    run("train", *RARE, "--class-weight=balanced", "--step=0.002", "--epochs=300")
    exact = LogisticRegression(C=1e9, class_weight="balanced").fit(train[["x"]], train.y)
    bias, slope = pd.read_csv("trained/weights.csv").weight
    assert [bias, slope] == approx([exact.intercept_[0], exact.coef_[0, 0]], rel=0.03)
    assert saved()["held_out"]["loss"] == approx(log_loss(test.y, expit(bias + slope * test.x)))
    failed = run(
        "train", FILE, "--target=y", *PLAIN, "--class-weight=balanced", "--force", status=1
    )
    assert "needs classes" in failed.stderr


def test_regression_gets_r2_and_arrays_their_own_test_labels():
    y = A @ [1, 2, 3] + Y
    for name, array in {"X": A[:15], "y": y[:15], "X2": A[10:], "y2": y[10:]}.items():
        np.save(name, array)
    arguments = ["train", "X.npy", "--target=y.npy", "--test=X2.npy", "--step=0.1", *PLAIN]
    assert "--test-target" in run(*arguments, status=1).stderr
    printed = run(*arguments, "--test-target=y2.npy").stdout
    errors = A[10:] @ pd.read_csv("trained/weights.csv").weight - y[10:]
    assert f"R² {1 - np.mean(errors**2) / y[10:].var():.4f}" in printed
    rmse, mae = np.sqrt(np.mean(errors**2)), np.mean(abs(errors))
    assert [saved()["held_out"][key] for key in ("rmse", "mae")] == approx([rmse, mae])
    assert f"RMSE {rmse:.5g}, MAE {mae:.5g}" in printed


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_a_score_that_one_label_leaves_undefined_is_null(loss):
    Path("test.csv").write_text("a,b,c,y\n1,2,3,1\n3,2,1,1\n")
    run("train", FILE, "--target=y", "--loss", loss, "--test=test.csv")
    assert saved()["held_out"]["r2" if loss == "squared" else "auc"] is None


def test_a_test_label_that_training_never_saw_is_not_silently_negative():
    cases = Path(__file__).parents[1] / "data/cases"
    arguments = ["train", f"{cases}/three-train.csv", "--target=kind", "--positive=cat"]
    arguments += ["--loss=logistic", "--test"]
    assert "'Cat' is no label" in run(*arguments, f"{cases}/three-test.csv", status=1).stderr
    assert not Path("trained").exists()
    Path("test.csv").write_text("x,kind\n0.1,cat\n0.5,owl\n")
    assert (
        "Warning: the training file lacks the test labels 'owl'"
        in run(*arguments, "test.csv").stdout
    )


def test_auto_saves_and_prints_a_gap_that_holds():
    printed = run("train", FILE, "--target=y", *PLAIN, "--epochs=30", "--ridge=0.1").stdout
    record, x = saved(), pd.read_csv("trained/weights.csv")[saved()["model"]].to_numpy()

    def loss(x):
        return np.mean((A @ x - Y) ** 2) / 2 + 0.05 * x @ x

    lowest = loss(np.linalg.solve(A.T @ A / 25 + 0.1 * np.eye(3), A.T @ Y / 25))
    assert 0.99 * lowest < record["lower_bound"] <= lowest
    assert record["gap"] == approx(loss(x) - record["lower_bound"], rel=1e-6)
    assert (record["step"], record["radius"], record["average"]) == (None, None, "late")
    shown = float(re.search(r"at most (\S+) above the lowest possible", printed)[1])
    assert record["gap"] <= shown < 1.1 * record["gap"]
    steps = ss.sgd(A, Y, "squared", "auto", 30, ridge=0.1).steps
    assert pd.read_csv("trained/curve.csv").step[1:].to_numpy() == approx(steps)
    assert ss.load_model("trained").predict(A) == approx(A @ x)


def test_without_ridge_the_bound_is_for_a_radius_and_tol_is_refused():
    arguments = ["train", FILE, "--target=y", *PLAIN, "--ridge=0", "--epochs=30"]
    assert "ridge" in run(*arguments, "--tol=0.1", status=1).stderr
    printed = run(*arguments).stdout
    shown = re.search(r"no weights shorter than (\S+) have a loss below (\S+)\.", printed).groups()
    for text, key in zip(shown, ("radius", "lower_bound"), strict=True):
        assert 0.999 * saved()[key] < float(text) <= saved()[key]
    assert "lowest possible" not in printed
    assert saved()["radius"] == approx(ss.sgd(A, Y, "squared", "auto", 30).radius)


def test_tol_stops_the_run_or_warns_that_it_did_not():
    arguments = ["train", FILE, "--target=y", "--step=auto", "--ridge=0.1", "--force"]
    assert not run(*arguments, "--tol=0.01", "--epochs=500").stderr
    record, curve = saved(), pd.read_csv("trained/curve.csv")
    assert record["epochs_run"] == len(curve) - 1 < 500
    assert record["gap"] <= 0.01 * curve.objective_average.iloc[-1]
    missed = run(*arguments, "--tol=1e-12", "--epochs=3")
    assert "above --tol 1e-12" in missed.stderr


def test_a_wide_gap_names_its_likely_cause():
    load_breast_cancer(as_frame=True).frame.to_csv("raw.csv", index=False)
    options = ["--target=target", "--scale=none", "--ridge=0.002", "--epochs=30"]
    assert re.search(
        r"Warning: .*likely cause.*not scaled.*--scale median",
        run("train", "raw.csv", *options).output,
    )
