"""Each rule is complete, and docs/pipeline.md shows the workflow as it is."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch
from xml.etree import ElementTree

import pytest
from project import LIBSVM, ROOT
from snakemake.api import SnakemakeApi
from snakemake.settings.types import ResourceSettings

from pipeline.code_hash import code_hash
from shuffled_sgd.tidy import read_csv

PAGE = (ROOT / "docs/pipeline.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def workflow(tmp_path_factory):
    with SnakemakeApi() as api, patch.dict(os.environ):  # which the Snakefile adds to
        folder = tmp_path_factory.mktemp("empty")
        yield api.workflow(
            ResourceSettings(cores=1), snakefile=ROOT / "Snakefile", workdir=folder
        )._workflow


def snakemake(folder, *arguments):
    command = [sys.executable, "-m", "snakemake", "-c2", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return done.stdout + done.stderr


def test_each_rule_is_written_out_and_hashes_the_script_that_it_runs(workflow):
    for rule in workflow.rules:
        assert f"\nrule {rule.name}:\n" in Path(rule.snakefile).read_text(encoding="utf-8")
        assert rule.docstring, rule.name
        if rule.script:
            assert len(rule.output.keys()) == len(rule.output)
            script = Path(rule.script).name
            expected = None if script in ("fetch.py", "settings.py") else code_hash(script)
            assert rule.params.get("code") == expected, rule.name
    used = {Path(rule.script).name for rule in workflow.rules if rule.script}
    assert used == {path.name for path in (ROOT / "scripts").glob("*.py")}


def test_each_rule_takes_what_keeps_its_results_fresh(workflow):
    """A table or figure takes its settings. An experiment repeats what its dataset depends on."""
    for rule in workflow.rules:
        if not rule.script or rule.name == "fetch":
            continue
        inputs, params = set(rule.input.keys()), set(rule.params.keys())
        assert inputs & {"records", "settings"} or rule.name == "constants", rule.name
        assert "upstream" in params or "store" not in inputs, rule.name


def test_the_table_of_rules(workflow):
    def row(rule):
        paths = [Path(re.sub(r"\{(\w+),[^}]*\}", r"{\1}", str(path))) for path in rule.output]
        stems = [path.with_suffix("") for path in paths]
        shown = {
            f"{s}.*" if stems.count(s) > 1 else str(p): 0 for s, p in zip(stems, paths, strict=True)
        }
        return [Path(rule.snakefile).name, rule.name, Path(rule.script).name, *shown]

    lines = [line for line in PAGE.splitlines() if re.match(r"\| `\w+\.smk`", line)]
    assert [re.findall(r"`([^`]+)`", line) for line in lines] == [
        row(rule) for rule in workflow.rules if rule.script
    ]


@pytest.mark.slow
def test_the_picture_of_the_rule_graph(tmp_path):
    dot = snakemake(tmp_path, "-s", ROOT / "Snakefile", "--rulegraph")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', dot))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", dot)}
    groups = ElementTree.parse(ROOT / "docs/rulegraph.svg").findall(".//{*}g/{*}g")
    labels = {group.findtext("{*}title"): group.findtext("{*}text") for group in groups}
    drawn = {tuple(labels[end] for end in title.split("->")) for title in labels if "->" in title}
    assert ("fetch", "preprocess") in edges
    assert drawn == {edge for edge in edges if "all" not in edge}, "run `make rulegraph`"


@pytest.mark.slow
def test_the_manuals_workflow_imports_ours(tmp_path):
    snakefile, script = re.findall(r"^```python\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)[-2:]
    (tmp_path / "shuffled-sgd").symlink_to(ROOT)
    # Our constraint on `run` would keep this rule from matching.
    mine = 'rule mine:\n    output: touch("mine_{run}.txt")\n'
    handlers = "onstart: sgd.onstart()\nonerror: sgd.onerror()\n"
    (tmp_path / "Snakefile").write_text(f"{snakefile}\n{mine}{handlers}")
    (tmp_path / "plot_ratios.py").write_text(script)
    (tmp_path / "mine.svm").write_text(LIBSVM)
    (tmp_path / "config.yaml").write_text("a key of the importer's: 1")
    before = {path.name for path in tmp_path.iterdir()}

    snakemake(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} - before == {
        ".snakemake",
        "sgd",
        "ratios.png",
    }
    results = tmp_path / "sgd/results/paper"
    assert read_csv(results / "table2.csv").dataset.tolist() == ["iris", "mine"]
    assert not (results / "figure2.csv").exists()  # as our own default target would make
    assert re.search(rb"/MediaBox \[ 0 0 234 ", (results / "figure3.pdf").read_bytes())  # 3.25 in
    assert "Nothing to be done" in snakemake(tmp_path)
    assert "mine_x.txt" in snakemake(tmp_path, "--dry-run", "mine_x.txt")

    (tmp_path / "sgd/resources/a1a").mkdir(parents=True)
    (tmp_path / "sgd/resources/a1a/a1a").touch()
    (tmp_path / "Snakefile").write_text(snakefile.replace('["iris", "mine"]', '"available"'))
    plan = snakemake(tmp_path, "--dry-run")
    assert "constants/a1a.csv, sgd/results/constants/mine" in plan
    assert "sgd_fetch" not in plan


@pytest.mark.slow
@pytest.mark.parametrize(("page", "downloads"), [("configuration", True), ("datasets", False)])
def test_the_manuals_commands(tmp_path, page, downloads):
    text = (ROOT / f"docs/{page}.md").read_text(encoding="utf-8")
    (command,) = re.findall(r"^snakemake (.*)", text, re.MULTILINE)
    (tmp_path / "resources/a1a").mkdir(parents=True)
    (tmp_path / "resources/a1a/a1a").touch()
    plan = snakemake(tmp_path, "-s", ROOT / "Snakefile", "--dry-run", *shlex.split(command))
    assert ("rule write_table2" in plan, "rule fetch" in plan) == (True, downloads)
