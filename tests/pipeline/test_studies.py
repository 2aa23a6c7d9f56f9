"""The manual's studies run as they are printed, and a faulty one is refused before any job."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from pipeline.budgets import Budgets
from pipeline.settings import Settings
from pipeline.studies import StudyConfig
from shuffled_sgd.errors import InputError
from shuffled_sgd.tidy import read_csv

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/studies.md").read_text(encoding="utf-8")
OWN = f"{__file__}:f"
DEFAULTS = yaml.safe_load((ROOT / "config.yaml").read_text(encoding="utf-8"))


def block(language, holding):
    """The one code block of the manual that holds this text."""
    blocks = re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
    (found,) = (each for each in blocks if holding in each)
    return found


def planned(config):
    settings = Settings(DEFAULTS | config)
    return [name for name, study in settings.studies.items() if settings.study_datasets(study)]


def run_in(folder, study, *more):
    """The rules that the manual's command runs for a study, or for the named tables."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    if study == "tables":
        line = block("sh", "tables.yaml")
    else:
        line = block("sh", "study.yaml").replace("baselines", study)
    command = ["bash", "-ec", " ".join([line.strip(), *more])]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert not done.returncode, done.stderr
    return set(re.findall(r"^ *(?:local)?rule (\w+):", done.stdout + done.stderr, re.MULTILINE))


@pytest.mark.slow
def test_the_manuals_named_table(tmp_path):
    (tmp_path / "tables.yaml").write_text(block("yaml", "tables:"))
    run_in(tmp_path, "tables")
    endings = {path.suffix for path in tmp_path.glob("results/tables/batches.*")}
    assert endings >= {".csv", ".md", ".tex", ".html", ".pdf", ".png"}
    table = read_csv(tmp_path / "results/tables/batches.csv")
    assert table.constant.tolist() == ["l_hat", "l_triangle"] * 2
    assert table.batch_size.tolist() == [1, 1, 64, 64]

    (tmp_path / "tables.yaml").write_text(block("yaml", "tables:").replace("[1, 64]", "[1]"))
    assert run_in(tmp_path, "tables") == {"record_table_settings", "write_named_table", "tables"}
    (earlier,) = tmp_path.glob("results/superseded/*/tables/batches.csv")
    assert read_csv(earlier).equals(table)


@pytest.mark.slow
def test_a_table_or_study_that_has_no_dataset_left_is_named(tmp_path):
    plan = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "-n", "tables", "studies"]
    config = ["--config", "datasets=[iris]", "tables={mine: {datasets: [wine]}}"]
    done = subprocess.run([*plan, *config], cwd=tmp_path, capture_output=True, text=True)
    for title in ("The table mine", "The study a9a_orders"):
        assert f"{title} is skipped" in done.stdout + done.stderr


@pytest.mark.slow
def test_the_manuals_baselines(tmp_path):
    (config := tmp_path / "study.yaml").write_text(block("yaml", "baselines:"))
    run_in(tmp_path, "baselines")
    results = tmp_path / "results/studies"
    curves, summary = (read_csv(results / f"baselines{end}.csv") for end in ("", "_summary"))
    documented = set(re.findall(r"\w+", " ".join(re.findall(r"^\| `.*?` \|", PAGE, re.M))))
    assert {*curves, *summary} <= documented
    assert summary.ridge.tolist() == [0.01] * 5 + [0.001] * 5
    assert (summary.gradients == 30 * summary.n).all()
    gaps = summary[summary.ridge == 0.01].set_index("label").gap_mean
    assert gaps["SAGA"] < gaps["SGD"] / 100

    for name in ("baselines.md", "baselines.tex", "baselines_summary.md", "baselines_summary.tex"):
        text = (results / name).read_text(encoding="utf-8")
        assert "ridge 0.01, 0.001; scaling standardise" in text
        assert "heavy ball" in text
        assert "config" not in text
    if shutil.which("pdflatex"):
        start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
        body = r"\input{results/studies/baselines}\input{results/studies/baselines_summary}"
        (tmp_path / "page.tex").write_text(start + body + r"\end{document}")
        subprocess.run(["pdflatex", "-halt-on-error", "page.tex"], cwd=tmp_path, check=True)

    config.write_text(config.read_text().replace("heavy ball", "Polyak") + "    curves: ridge\n")
    assert run_in(tmp_path, "baselines", "--dry-run") == {"record_study_settings", "draw_study"}


@pytest.mark.slow
def test_the_manuals_scheme_method_and_model(tmp_path):
    (tmp_path / "orders.py").write_text("from mine.schemes import stratified")
    (scheme := tmp_path / "mine/schemes.py").parent.mkdir()
    scheme.write_text(block("python", "def stratified"))
    (tmp_path / "methods.py").write_text(block("python", "def clipped"))
    network = Path(shutil.copy(ROOT / "docs/examples/network/network.py", tmp_path))
    studies = {}
    for name in ("stratified", "clipping", "network"):
        studies |= yaml.safe_load(block("yaml", f"  {name}:"))["studies"]
    (tmp_path / "study.yaml").write_text(yaml.safe_dump({"studies": studies}))
    run_in(tmp_path, "{stratified,clipping,network}")  # which the shell expands
    results = tmp_path / "results/studies"

    curves = read_csv(results / "stratified.csv").query("step == 0.05")
    ends = curves.groupby("scheme").last()
    assert ends.runs.tolist() == [20] * 4
    assert ends.drift["orders.py:stratified"] < ends.drift.rr
    clipping = read_csv(results / "clipping_summary.csv")
    assert clipping.label.tolist() == ["SGD", "SVRG", "Ours"]
    assert clipping.epoch.tolist() == [6, 2, 6]
    losses = read_csv(results / "network_summary.csv")
    assert losses.gap_mean.isna().all()
    assert losses.f_mean.between(0, 0.1).all()

    scheme.write_text(scheme.read_text().replace("argsort()", "argsort()[::-1]"))
    os.utime(scheme, (0, 0))
    assert "run_study" in run_in(tmp_path, "stratified", "--dry-run")
    assert not run_in(tmp_path, "{clipping,network}", "--dry-run")
    network.write_text(network.read_text().replace("HIDDEN = 16", "HIDDEN = 4"))
    assert "run_study" in run_in(tmp_path, "network", "--dry-run")


@pytest.mark.slow
def test_a_study_may_end_in_summary_if_no_other_has_its_stem(tmp_path):
    plan = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "-n"]
    config = ["--config", "studies={x_summary: {datasets: [wine]}}"]
    targets = ["results/studies/x_summary.csv", "results/studies/x_summary_summary.csv"]
    planned = subprocess.check_output([*plan, *targets, *config], cwd=tmp_path, text=True)
    assert set(re.findall(r"study=(\w+)", planned)) == {"x_summary"}


def test_a_method_or_model_in_python_gets_time_to_match():
    def minutes(**keys):
        settings = Settings(DEFAULTS | {"studies": {"x": {"datasets": ["a9a"], **keys}}})
        job = SimpleNamespace(dataset="a9a", study="x", batch_size="1")
        return Budgets(settings).study.runtime(job, attempt=1)

    assert minutes() < 20
    least = 58 * 50 / 60  # 58 runs of 50 epochs, at a second each
    assert minutes(methods=[OWN], steps=["2*tuned"]) > least
    assert minutes(problem=OWN) > least


def test_datasets_narrows_the_studies():
    config = yaml.safe_load(block("yaml", "baselines:"))
    assert planned(config) == ["baselines"]
    assert planned(config | {"datasets": ["a1a"]}) == []


def test_the_budget_is_50_passes_unless_the_study_gives_epochs():
    def length(**keys):
        design = StudyConfig("x", {"datasets": ["a1a"], **keys}, seed=0).design
        return design["epochs"], design["passes"]

    assert [length(), length(epochs=7), length(passes=7)] == [(None, 50), (7, None), (None, 7)]


def test_a_number_as_a_step_takes_a_label_in_any_spelling():
    keys = {"datasets": "a1a", "steps": [1, 0.01], "labels": {"1e-2": "small", 1.0: "large"}}
    study = Settings(DEFAULTS | {"studies": {"x": keys}}).study("x")
    assert study.presentation["labels"] == {"0.01": "small", "1": "large"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"schemes": ["flipflip"]}, "studies: x: schemes: .*'flipflip'"),
        ({"schemes": ["buffer:many"]}, "written like buffer:1000"),
        ({"schemes": ["absent.py:f"]}, "no file absent.py"),
        ({"schemes": []}, "schemes"),
        ({"steps": ["tunde"]}, "did you mean 'tuned'"),
        ({"schedules": ["cosin"]}, "did you mean 'cosine'"),
        ({"methods": ["adam"]}, "methods: .*svrg, saga, not 'adam'.* FILE.py:FUNCTION"),
        ({"methods": ["momentum"]}, "written like momentum:0.9"),
        ({"methods": [OWN], "average": "steps"}, "no average over the steps"),
        ({"methods": ["saga"], "average": "steps"}, "no average over the steps"),
        ({"methods": ["svrg"], "passes": 2}, "an epoch of svrg takes 3 passes"),
        ({"epochs": 5, "passes": 5}, "either epochs or passes"),
        ({"passes": 0}, "passes"),
        ({"ridge": [0.1, -1]}, "ridge"),
        ({"ridge": [0.1, "1e-1"]}, "ridge: .*non-unique"),
        ({"steps": ["4*triangel"]}, "did you mean 'triangle'"),
        ({"steps": ["triangle*4"]}, r"written like 4\*triangle"),
        ({"steps": ["0*triangle"]}, "positive number"),
        ({"steps": ["2*auto"]}, "no multiple"),
        ({"curves": "methods"}, "curves: .*did you mean 'method'"),
        ({"labels": {"sdg": "Plain"}}, "labels: .*did you mean 'sgd'"),
        ({"labels": {"sgd": " "}}, "labels: sgd"),
        ({"schemes": ["rr", "so"], "labels": {"rr": "A", "so": "A"}}, "both be called 'A'"),
        ({"problem": "network"}, "written like network.py:build"),
        ({"problem": "absent.py:build"}, "no file absent.py"),
        ({"problem": OWN, "loss": "squared"}, "defines its own loss"),
        ({"problem": OWN, "steps": ["4*triangle"]}, "triangle needs the constants"),
        ({"problem": OWN, "steps": ["auto"]}, "auto needs the constants"),
        ({"problem": OWN, "schemes": ["ig_worst"]}, "ig_worst needs the constant"),
        ({"steps": [0]}, "steps"),
        ({"rows": ["sort"]}, "did you mean 'sorted'"),
        ({"datasets": ["a2a"]}, "unknown dataset"),
        ({"epoch": 3}, "did you mean 'epochs'"),
    ],
)
def test_a_mistake_is_named(change, message):
    with pytest.raises(InputError, match=message):
        planned({"studies": {"x": {"datasets": ["a1a"]} | change}})


def test_a_name_cannot_leave_its_folder():
    with pytest.raises(InputError, match="a name has"):
        planned({"studies": {"../x": {"datasets": ["a1a"]}}})


@pytest.mark.parametrize("name", ["x_summary", "X_Summary"])
def test_a_name_cannot_be_that_of_another_studys_summary(name):
    with pytest.raises(InputError, match=f"{name}: .*overwrite the summary of the study x"):
        planned({"studies": {name: {"datasets": ["a1a"]}, "x": {"datasets": ["a1a"]}}})
