"""What must not be made again, deleted or accepted: raw files, old stores, and --touch."""

import json
import os
import shutil
import signal
import subprocess
import time

import pytest
import yaml
from project import LIBSVM, Project, allow_ctrl_c, copy_of_the_code
from server import serving

from shuffled_sgd.tidy import read_csv

TARGETS = ("table2", "results/paper/provenance.csv")
RAW, STORE = "resources/tiny/tiny", "results/data/tiny.h5"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    code, folder = copy_of_the_code(tmp_path_factory.mktemp("code")), tmp_path_factory.mktemp("run")
    (folder / "mine").write_text(LIBSVM)
    with serving() as server:
        server.files["tiny"] = LIBSVM.encode()
        sources = {"tiny": {"file": f"{server.url}/tiny"}, "mine": {"file": "mine"}}
        config = {"datasets": ["tiny", "mine"], "permutations": 3, "sources": sources}
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        project = Project(code, folder, server)
        project.run(*TARGETS)
        yield project


@pytest.fixture
def project(finished, tmp_path):
    shutil.copytree(finished.folder, tmp_path / "copy")
    return Project(finished.code, tmp_path / "copy", finished.server)


def test_touch_accepts_new_code_and_provenance_says_so(project):
    before = project.read("paper/table2.csv")
    with project.edited("errors.py"):
        project.run(*TARGETS, "--touch", "--dry-run")
        assert "preprocess" in project.planned(*TARGETS)[0]
        project.run(*TARGETS, "--touch")
        assert project.planned(*TARGETS)[0] == {"write_provenance"}
        project.run(*TARGETS)
        assert project.planned(*TARGETS)[0] == set()
    assert project.read("paper/table2.csv") == before
    rows = read_csv(project.folder / TARGETS[1]).query("kind == 'accepted by --touch'")
    (touch,) = json.loads(project.read(".receipts/touches.json"))
    assert STORE in touch["files"]
    assert rows.value.item().startswith(f"{len(touch['files'])} files")


def test_touch_accepts_no_damage_and_no_changed_setting(project):
    with (project.folder / STORE).open("ab") as store:
        store.write(b"0")
    with project.edited("errors.py"):
        text = project.run("table2", "--touch", "--config", "permutations=2")
        assert f"{STORE} is not accepted" in text
        text = project.run("table2", "--dry-run", "--config", "permutations=2")
    assert f"{STORE} is made again: it was damaged" in text
    assert "constants/mine.csv is made again: it was made with other values of: perm" in text
    assert "mine.h5 is made again" not in text


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGKILL])
def test_a_file_put_by_hand_survives_an_interrupted_download(project, interrupt):
    (raw := project.folder / RAW).unlink()
    project.server.faults.append("stall")
    asked = len(project.server.ranges)
    options = {"cwd": project.folder, "process_group": 0, "preexec_fn": allow_ctrl_c}
    with subprocess.Popen(project.command(RAW), **options) as run:
        while run.poll() is None and len(project.server.ranges) == asked:
            time.sleep(0.01)
        raw.write_text(LIBSVM * 2)
        os.killpg(run.pid, interrupt)
    project.run(RAW, STORE, "--nolock")
    assert (raw.read_text(), len(project.server.ranges)) == (LIBSVM * 2, asked + 1)


def test_only_a_download_that_is_asked_for_and_succeeds_replaces_a_file_put_by_hand(project):
    (raw := project.folder / RAW).write_text(by_hand := LIBSVM * 2)
    assert "fetch" not in project.planned("table2", "--forceall")[0]
    project.run("table2", "--delete-all-output")
    assert not (project.folder / STORE).exists()
    assert "offline" in project.run(RAW, "--force", "--config", "offline=true", fails=True)
    assert raw.read_text() == by_hand

    project.run(RAW, "--forcerun", RAW)
    assert raw.read_text() == LIBSVM
    project.run("table2", "--delete-all-output")
    assert raw.exists()


def test_a_download_is_not_repeated_for_snakemakes_own_reasons(project):
    triggers = ("--rerun-triggers", "mtime", "params", "code", "input")
    assert "fetch" not in project.planned("table2", *triggers, "--config", "mirror=elsewhere")[0]
    assert "fetch" in project.planned("table2", "--forcerun", "fetch")[0]


def test_a_store_of_the_last_release_is_made_again_unless_its_raw_file_is_gone(project):
    place = project.folder / "results/.receipts/data/tiny.h5.json"
    receipt = json.loads(place.read_text())
    options = {"name": "tiny", "entry": receipt["recipe"]["entry"]}
    receipt["recipe"] = {"function": "data.ingest.ingest", "options": options, "code": "0"}
    place.write_text(json.dumps(receipt))
    rules, _ = project.planned("table2")
    assert ("preprocess" in rules, "fetch" in rules) == (True, False)

    shutil.rmtree(project.folder / "resources")
    assert f"{STORE} is used unchecked" in project.run("table2", "--dry-run")
    assert project.planned("table2", "--config", "seed=1")[0].isdisjoint({"preprocess", "fetch"})
    assert "fetch" in project.planned("table2", "--config", "sources={tiny: {n: 30}}")[0]
    project.run("table2", "--delete-all-output")
    assert (project.folder / STORE).exists()


@pytest.mark.parametrize("also_gone", [[], ["results/data/mine.h5"]])
def test_a_job_that_snakemake_drops_is_noticed(project, also_gone):
    for path in also_gone:
        (project.folder / path).unlink()
    config = ("--config", "datasets=[tiny]", "sources={mine: {file: elsewhere}}")
    text = project.run("results/constants/mine.csv", *config, fails=True)
    assert "cannot be checked or made again: elsewhere is missing" in text
