"""The manual's study runs as it is printed, and a faulty one is refused before any job."""

import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from pipeline.own_modules import with_own_modules

from pipeline.budgets import Budgets
from pipeline.settings import Settings
from shuffled_sgd.errors import InputError
from shuffled_sgd.tidy import read_csv

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/studies.md").read_text(encoding="utf-8")
DEFAULTS = yaml.safe_load((ROOT / "config.yaml").read_text(encoding="utf-8"))


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def planned(config):
    settings = Settings(DEFAULTS | config)
    return [name for name, study in settings.studies.items() if settings.study_datasets(study)]


def run_in(folder, *more, study="stratified"):
    """The rules that the manual's command runs."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    line = blocks("sh")[1].replace("stratified", study) if study else blocks("sh")[0]
    command = ["bash", "-ec", " ".join([line.strip(), *more])]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert not done.returncode, done.stderr
    return set(re.findall(r"^ *(?:local)?rule (\w+):", done.stdout + done.stderr, re.MULTILINE))


@pytest.mark.slow
def test_the_manuals_named_table(tmp_path):
    (tmp_path / "tables.yaml").write_text(blocks("yaml")[0])
    run_in(tmp_path, study=None)
    assert len(list(tmp_path.glob("results/tables/batches.*"))) == 6
    table = read_csv(tmp_path / "results/tables/batches.csv")
    assert table.constant.tolist() == ["l_hat", "l_triangle"] * 2
    assert table.batch_size.tolist() == [1, 1, 64, 64]

    (tmp_path / "tables.yaml").write_text(blocks("yaml")[0].replace("[1, 64]", "[1]"))
    assert run_in(tmp_path, study=None) == {"write_named_table", "tables"}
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
def test_from_an_idea_to_a_figure(tmp_path):
    run = partial(run_in, tmp_path)
    (tmp_path / "orders.py").write_text("from mine.schemes import stratified")
    (code := tmp_path / "mine/schemes.py").parent.mkdir()
    code.write_text(blocks("python")[0])
    (tmp_path / "study.yaml").write_text(blocks("yaml")[1])
    assert run() == {"preprocess", "run_study", "draw_study"}
    results = tmp_path / "results/studies"
    assert {path.suffix for path in results.glob("stratified.*")} == {".csv", ".md", ".pdf", ".png"}
    ends = read_csv(results / "stratified.csv").query("epoch == 50 and step == 0.05")
    ends = ends.set_index("scheme")
    assert ends.runs.tolist() == [20] * 4
    assert ends.drift["orders.py:stratified"] < ends.drift.rr
    assert 0 < ends.gap_mean.balanced < ends.gap_mean.rr < 0.1
    assert all(column in PAGE for column in ends)

    assert not run("--dry-run")
    code.write_text(code.read_text().replace("argsort()", "argsort()[::-1]"))
    os.utime(code, (0, 0))
    assert run("--dry-run") == {"run_study", "draw_study"}


@pytest.mark.slow
def test_the_manuals_schedules_and_methods(tmp_path):
    (code := tmp_path / "methods.py").write_text(blocks("python")[1])
    (tmp_path / "study.yaml").write_text(blocks("yaml")[2])
    both = "{decay,methods}"  # which the shell expands
    run_in(tmp_path, study=both)
    decay = read_csv(tmp_path / "results/studies/decay.csv").query("epoch == 50")
    assert decay.schedule.tolist() == ["constant", "linear", "cosine", "constant"]
    assert decay.gap_mean.iloc[2] < decay.gap_mean.iloc[0] / 3
    methods = read_csv(tmp_path / "results/studies/methods.csv").query("epoch == 10")
    assert (methods.gradients / methods.n).tolist() == [10, 10, 30]
    assert methods.step.nunique() == 3

    code.write_text(code.read_text().replace("0.9", "0.8"))
    assert not run_in(tmp_path, "--dry-run", study="decay")
    assert run_in(tmp_path, "--dry-run", study=both) == {"run_study", "draw_study"}


def test_the_modules_that_a_scheme_imports_are_found(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path / "lib")])
    files = {
        "a/one.py": "import numpy, shuffled_sgd\ndef f():\n    import beside, far.inner",
        "a/beside.py": "not Python",
        "a/unused.py": "",
        "lib/far/__init__.py": "",
        "lib/far/inner.py": "from . import deep",
        "lib/far/deep.py": "from .inner import x",
        "b/two.py": "import beside",
        "b/beside.py": "",
    }
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    assert {*with_own_modules(["a/one.py"])} == {*files} - {
        "a/unused.py",
        "b/two.py",
        "b/beside.py",
    }
    with pytest.raises(InputError, match=r"only one of .*beside\.py and"):
        with_own_modules(["a/one.py", "b/two.py"])


def test_a_method_in_python_gets_time_to_match():
    def minutes(methods):
        settings = Settings(
            DEFAULTS | {"studies": {"x": {"datasets": ["a9a"], "methods": methods}}}
        )
        job = SimpleNamespace(dataset="a9a", study="x", batch_size="1")
        return Budgets(settings).study.runtime(job, attempt=1)

    assert minutes(["sgd"]) < 15
    assert minutes([f"{__file__}:f"]) > 58 * 50 / 60  # 58 runs of 50 epochs, at a second each


def test_datasets_narrows_the_studies():
    config = yaml.safe_load(blocks("yaml")[-1])
    del config["studies"]["methods"]
    assert planned(config) == ["decay"]
    assert planned(config | {"datasets": ["a1a"]}) == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"schemes": ["flipflip"]}, "studies: x: schemes: .*'flipflip'"),
        ({"schemes": ["buffer:many"]}, "written like buffer:1000"),
        ({"schemes": ["absent.py:f"]}, "no file absent.py"),
        ({"schemes": []}, "schemes"),
        ({"steps": ["tunde"]}, "did you mean 'tuned'"),
        ({"schedules": ["cosin"]}, "did you mean 'cosine'"),
        ({"methods": ["adam"]}, "neither sgd nor FILE.py"),
        ({"methods": [f"{__file__}:f"], "average": "steps"}, "no average over the steps"),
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
