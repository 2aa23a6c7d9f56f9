"""Failed downloads, and what must not be made again, deleted or accepted."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import yaml
from project import LIBSVM, ROOT, Project, allow_ctrl_c, copy_of_the_code
from server import serving

from shuffled_sgd import __version__
from shuffled_sgd.datasets import store
from shuffled_sgd.tidy import read_csv

pytestmark = pytest.mark.slow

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
    assert f"version,shuffled-sgd,{__version__}\n" in project.read("paper/provenance.csv").decode()
    (touch,) = json.loads(project.read(".receipts/touches.json"))
    assert STORE in touch["files"]
    assert rows.value.item().startswith(f"{len(touch['files'])} files")


def test_touch_accepts_no_damage_and_no_changed_setting(project):
    with (project.folder / STORE).open("ab") as file:
        file.write(b"0")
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
    del receipt["release"]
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


def test_the_last_lines_of_a_failed_run_lead_to_table_2(project):
    server = project.server
    server.files["slow"], server.pauses["slow"] = LIBSVM.encode() * 9, 0.02
    sources = {name: {"file": f"{server.url}/{name}"} for name in ("absent", "slow")}
    config = ("--config", "datasets=[absent,slow,tiny]", f"sources={json.dumps(sources)}")
    with project.edited("paper/download.py", b"WINDOW = 0.1\n"):
        text = project.run("table2", *config, "seed=1", fails=True)
    assert "Traceback" not in text
    last = text.partition("These datasets failed: absent, slow.")[2]
    assert re.search(
        r"(?s)absent: .*HTTP 404.*resources/absent.*slow: .*only.*resources/slow", last
    )
    assert (project.folder / "results/chunks/tiny/seed1_0-20.csv").exists()

    asked = len(server.ranges)
    subprocess.run(shlex.split(last.splitlines()[-1]), cwd=project.folder, check=True)
    table = read_csv(project.folder / "results/paper/table2.csv")
    assert (table.dataset.tolist(), table.seed.tolist()) == (["tiny"], [1])

    by_hand = Path(re.search(r"into the folder (.*), and run", last)[1]) / "absent"
    by_hand.write_text("<html>")
    os.utime(by_hand, (0, 0))  # as download tools leave it: older than the code
    text = project.run("results/data/absent.h5", *config, fails=True)
    assert "HTML page" in text.partition("These datasets failed")[2]
    assert len(server.ranges) == asked


def test_available_takes_a_store_that_other_code_made_and_downloads_nothing(project):
    shutil.rmtree(project.folder / "resources")
    with project.edited("datasets/libsvm.py"):
        assert "fetch" in project.planned("table2")[0]
        text = project.run("table2", "--dry-run", "--config", "datasets=available")
    assert f"{STORE} is used unchecked" in text
    assert "rule fetch" not in text
    assert "input: results/constants/mine.csv, results/constants/tiny.csv\n" in text


def test_the_readmes_command_reruns_one_file(project):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    arguments = re.search(r"snakemake (--cores 2 --force \S+)", readme)[1]
    before = project.read("paper/table2.csv")
    text = project.run(*arguments.replace("sonar", "tiny").split())
    assert re.findall(r"rule (\w+):", text) == ["constants"]
    assert project.read("paper/table2.csv") == before


@pytest.mark.parametrize("undone", [False, True], ids=["kept", "undone before the job ends"])
def test_a_job_that_ran_edited_code_leaves_no_result(project, undone):
    """The Snakefile edits the library once the run has been planned."""
    module = project.code / "src/shuffled_sgd/paper/report/summaries.py"
    undo = f"open(__file__, 'wb').write({module.read_bytes()!r})" if undone else "EDITED = True"
    edit = f"onstart:\n    with open({str(module)!r}, 'a') as file: file.write({undo!r})\n"
    with project.edited(module, b""), project.edited(project.code / "Snakefile", edit.encode()):
        text = project.run("--force", "results/paper/table2.csv", fails=True)
    assert "the code was edited during the run" in text
    assert not (project.folder / "results/paper/table2.csv").exists()


@pytest.mark.parametrize(
    ("body", "needs"),
    [
        ('shell: "touch {output}"', "a script in scripts/"),
        ('script: "scripts/table2.py"', 'the param code=code_hash("table2.py")'),
    ],
)
def test_a_rule_that_would_never_rerun_is_refused(project, body, needs):
    rule = f'rule mine:\n    output: "mine.txt"\n    {body}\n'
    with project.edited(project.code / "Snakefile", rule.encode()):
        assert f"the rule mine needs {needs}" in project.run("mine.txt", fails=True)


def test_a_damaged_file_that_no_rule_makes_is_refused(project):
    (project.folder / "Snakefile").write_text(
        f"module sgd:\n    snakefile: {str(project.code / 'Snakefile')!r}\n"
        f"    config: {yaml.safe_load((project.folder / 'config.yaml').read_text())}\n"
        "use rule write_table2 from sgd\n"
    )
    with (project.folder / "results/constants/tiny.csv").open("a") as file:
        file.write("\n")
    text = Project(project.folder, project.folder, None).run("results/paper/table2.csv", fails=True)
    assert "constants/tiny.csv was damaged or edited, and no rule here makes it" in text


def test_a_file_of_labels_is_followed(project):
    np.save(project.folder / "X.npy", np.eye(2))
    np.save(project.folder / "y.npy", [7, 9])
    arguments = ("results/data/x.h5", "--config", "sources={x: {file: X.npy, target: y.npy}}")
    project.run(*arguments)
    assert store.load(project.folder / arguments[0]).labels.tolist() == [7, 9]
    np.save(project.folder / "y.npy", [9, 7])
    os.utime(project.folder / "y.npy", (0, 0))
    assert "y.npy has changed" in project.run(*arguments, "--dry-run")
