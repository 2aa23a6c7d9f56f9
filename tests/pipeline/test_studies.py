"""The manual's study runs as it is printed, and a faulty one is refused before any job."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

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


def test_from_an_idea_to_a_figure(tmp_path):
    def run(*more):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        command = ["bash", "-ec", " ".join([blocks("sh")[0].strip(), *more])]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        assert not done.returncode, done.stderr
        return set(re.findall(r"^ *(?:local)?rule (\w+):", done.stdout + done.stderr, re.MULTILINE))

    (code := tmp_path / "orders.py").write_text(blocks("python")[0])
    (tmp_path / "study.yaml").write_text(blocks("yaml")[0])
    assert run() == {"preprocess", "run_study", "draw_study"}
    results = tmp_path / "results/studies"
    assert {path.suffix for path in results.glob("stratified.*")} == {".csv", ".pdf", ".png"}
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


def test_two_seeds_stand_side_by_side_and_datasets_narrows_the_studies():
    config = yaml.safe_load(blocks("yaml")[1])
    assert planned(config) == ["first", "second"]
    assert planned(config | {"datasets": ["a1a"]}) == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"schemes": ["flipflip"]}, "studies: x: schemes: .*'flipflip'"),
        ({"schemes": ["buffer:many"]}, "number of rows"),
        ({"schemes": ["absent.py:f"]}, "no file absent.py"),
        ({"schemes": []}, "schemes"),
        ({"steps": ["tunde"]}, "did you mean 'tuned'"),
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
