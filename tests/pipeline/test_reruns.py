"""Table 2 on the real workflow: what is made again, what is kept, and what is refused."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml
from project import LIBSVM, ROOT, Project, allow_ctrl_c, copy_of_the_code
from server import serving

from shuffled_sgd.datasets import store
from shuffled_sgd.tidy import read_csv

pytestmark = pytest.mark.slow

RAW, STORE, CHUNK = (
    "resources/tiny/tiny",
    "results/data/tiny.h5",
    "results/chunks/tiny/seed0_0-20.csv",
)
OTHER = LIBSVM.replace(":0.", ":1.")  # of the same size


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
        project.run("table2")
        yield project


@pytest.fixture
def project(finished, tmp_path):
    shutil.copytree(finished.folder, tmp_path / "copy")
    return Project(finished.code, tmp_path / "copy", finished.server)


def contents(folder):
    return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("[!.]*") if f.is_file()}


def overwrite_in_secret(path, text):
    then = path.stat()
    path.write_text(text)
    os.utime(path, ns=(then.st_atime_ns, then.st_mtime_ns))


def run_the_last_line(project, printed):
    subprocess.run(printed.splitlines()[-1], shell=True, cwd=project.folder, check=True)


def test_tables_of_other_settings_are_set_aside_and_their_config_makes_them_again(project):
    paper, superseded = project.folder / "results/paper", project.folder / "results/superseded"
    before, narrow = contents(paper), ("table2", "--config", "datasets=[tiny]", "permutations=2")
    project.run(*narrow, "--dry-run")
    project.run("--force", "results/paper/config.yaml")
    assert (contents(paper), superseded.exists()) == (before, False)

    project.run(*narrow)
    (full,) = superseded.iterdir()
    assert contents(full / "paper") == before
    assert read_csv(paper / "table2.csv").dataset.tolist() == ["tiny"]

    config = yaml.safe_load((project.folder / "config.yaml").read_text())
    config["sources"]["mine"]["n"] = 7  # which the recorded file must not inherit
    (project.folder / "config.yaml").write_text(yaml.safe_dump(config))
    project.run("table2", "--configfile", full / "paper/config.yaml")
    assert contents(paper) == before
    project.run(
        "results/paper/config.yaml", "--configfile", full / "paper/config.yaml", *narrow[1:]
    )
    assert len(list(superseded.iterdir())) == 2


@pytest.mark.parametrize(("path", "name"), [("mine", "mine"), (RAW, "tiny")])
def test_a_source_of_the_same_size_and_date_is_read_again(project, path, name):
    overwrite_in_secret(project.folder / path, OTHER)
    rules, datasets = project.planned("table2")
    assert (rules >= {"preprocess", "record_settings"}, "fetch" in rules) == (True, False)
    assert datasets == {name}


def test_a_file_of_labels_is_followed(project):
    np.save(project.folder / "X.npy", np.eye(2))
    np.save(project.folder / "y.npy", [7, 9])
    arguments = ("results/data/x.h5", "--config", "sources={x: {file: X.npy, target: y.npy}}")
    project.run(*arguments)
    np.save(project.folder / "y.npy", [9, 7])
    os.utime(project.folder / "y.npy", (0, 0))
    project.run(*arguments)
    assert store.load(project.folder / arguments[0]).labels.tolist() == [9, 7]


def test_a_new_address_is_downloaded_once_and_the_earlier_file_stays(project):
    server, before = project.server, store.load(project.folder / STORE).matrix
    server.files["new/tiny"], asked = OTHER.encode(), len(server.ranges)
    moved = ("--config", f"sources={{tiny: {{file: '{server.url}/new/tiny'}}}}")
    project.run(STORE, *moved)
    assert (store.load(project.folder / STORE).matrix > before).all()
    assert (project.folder / RAW).read_text() == LIBSVM
    assert "fetch" not in project.planned(STORE, "--forceall", *moved)[0]
    project.run(STORE)
    assert (store.load(project.folder / STORE).matrix == before).all()
    assert len(server.ranges) == asked + 1


def test_so_is_one_for_a_file_that_an_earlier_release_downloaded(project):
    shutil.rmtree(project.folder / "resources/.origins")
    assert "fetch" not in project.planned(STORE)[0]
    moved = f"sources={{tiny: {{file: '{project.server.url}/new/tiny'}}}}"
    assert "fetch" in project.planned(STORE, "--config", moved)[0]


def test_a_password_stays_out_of_the_results(project):
    address = project.server.url.replace("//", "//me:secret@")
    text = project.run("table2", "--config", f"sources={{tiny: {{file: '{address}/tiny'}}}}")
    assert "rule fetch" not in text
    assert [
        name for name, c in contents(project.folder / "results").items() if b"secret" in c
    ] == []


def test_results_from_another_folder_are_made_again(project, tmp_path):
    (other := tmp_path / "other").mkdir()
    for name in ("config.yaml", "mine"):
        shutil.copy(project.folder / name, other)
    elsewhere = Project(project.code, other, project.server)
    elsewhere.run("table2", "--dry-run")
    for name in ("resources", "results"):
        shutil.copytree(project.folder / name, other / name)
    now = time.time()
    for path in [*other.glob("res*/**/*"), other / ".snakemake/records_name"]:
        os.utime(path, (now, now))
    assert "constants_chunk" in elsewhere.planned("table2")[0]


def test_touch_accepts_results_without_records(project):
    shutil.rmtree(project.folder / ".snakemake")
    assert "constants_chunk" in project.planned("table2")[0]
    project.run("table2", "--touch")
    assert project.planned("table2") == (set(), set())
    assert "constants_chunk" in project.planned("table2", "--config", "seed=1")[0]


def test_a_file_put_by_hand_while_its_download_waits_is_used(project):
    (raw := project.folder / RAW).unlink()
    edit = f"onstart:\n    Path({RAW!r}).write_text({OTHER!r})\n"
    with project.edited(project.code / "Snakefile", edit.encode()):
        project.run(RAW)
    assert raw.read_text() == OTHER


def test_a_failed_job_does_not_leave_its_earlier_results_in_use(project):
    overwrite_in_secret(project.folder / "mine", "<html>")
    project.run("results/constants/mine.csv", fails=True)
    assert "preprocess" in project.planned("results/constants/mine.csv")[0]


def test_no_command_deletes_a_raw_file_or_repeats_its_download(project):
    assert "fetch" not in project.planned("table2", "--forceall", "--config", "mirror=gone")[0]
    project.run("table2", "--delete-all-output")
    assert not (project.folder / STORE).exists()
    assert (project.folder / RAW).read_text() == LIBSVM


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGKILL])
def test_a_file_put_by_hand_survives_an_interrupted_download(project, interrupt):
    (raw := project.folder / RAW).unlink()
    project.server.faults.append("stall")
    asked = len(project.server.ranges)
    options = {"cwd": project.folder, "process_group": 0, "preexec_fn": allow_ctrl_c}
    with subprocess.Popen(project.command(RAW), **options) as run:
        while run.poll() is None and len(project.server.ranges) == asked:
            time.sleep(0.01)
        raw.write_text(OTHER)
        os.killpg(run.pid, interrupt)
    assert [path.read_text() for path in raw.parent.glob("tiny*")] == [OTHER]
    assert len(project.server.ranges) == asked + 1


def test_a_stored_dataset_whose_raw_files_are_gone_is_used(project):
    shutil.rmtree(project.folder / "resources")
    assert project.planned("table2") == (set(), set())
    shutil.rmtree(project.folder / ".snakemake")
    text = project.run("table2", "--dry-run", "--forceall", "--config", "datasets=available")
    assert f"{STORE} is used as it is" in text
    assert (f"output: {CHUNK}" in text, f"output: {STORE}" in text) == (True, False)
    for change in ("n: 29", f"file: '{project.server.url}/new/tiny'"):
        assert (
            "fetch" in project.planned("table2", "--config", f"sources={{tiny: {{{change}}}}}")[0]
        )


def test_so_is_one_of_an_earlier_release_unless_its_checksum_is_another(project):
    shutil.rmtree(project.folder / "resources")
    shutil.rmtree(project.folder / ".snakemake")
    with h5py.File(project.folder / STORE, "r+") as file:
        del file.attrs["entry"]
    assert project.planned("table2", "--config", "datasets=[tiny]")[0] == {
        "name_records",
        "constants_chunk",
        "constants",
        "record_settings",
        "write_table2",
        "table2",
    }
    pinned = f"sources={{tiny: {{sha256: {'a' * 64}}}}}"
    assert "fetch" in project.planned("table2", "--config", pinned)[0]


@pytest.mark.parametrize("path", [CHUNK, "results/constants/tiny.csv", STORE])
def test_a_cut_file_is_refused_with_the_command_that_makes_it_again(project, path):
    before, content = project.read("paper/table2.csv"), (project.folder / path).read_bytes()
    (project.folder / path).write_bytes(content[: content.rindex(b"\n", 0, -1) + 1])
    text = project.run("table2", fails=True)
    assert re.search(f"{path}: is .*damaged", text)
    assert "Traceback" not in text
    run_the_last_line(project, text)
    assert project.read("paper/table2.csv") == before


def test_a_source_that_is_missing_is_refused_although_its_results_exist(project):
    config = ("--config", "datasets=[tiny]", "sources={mine: {file: elsewhere}}")
    text = project.run("results/constants/mine.csv", *config, fails=True)
    assert "mine: there is no file elsewhere" in text


def test_a_download_from_a_mirror_folder_that_is_missing_is_refused(project):
    text = project.run("table2", "-n", "--config", "datasets=[a1a]", "mirror=typo", fails=True)
    assert "mirror: there is no folder typo" in text


def test_the_last_lines_of_a_failed_run_lead_to_table_2(project):
    server = project.server
    server.files["late"] = OTHER.encode()
    sources = {name: {"file": f"{server.url}/{name}"} for name in ("absent", "late")}
    config = ("--config", "datasets=[absent,late]", f"sources={json.dumps(sources)}")
    text = project.run("table2", *config, fails=True)
    assert "Traceback" not in text
    last = text.partition("These datasets failed: absent.")[2]
    assert re.search(r"(?s)absent: .*HTTP 404.*resources/absent", last)

    asked = len(server.ranges)
    run_the_last_line(project, last)
    assert read_csv(project.folder / "results/paper/table2.csv").dataset.tolist() == ["late"]

    by_hand = Path(re.search(r"into the folder (.*), and run", last)[1]) / "absent"
    by_hand.write_text("<html>")
    text = project.run("results/data/absent.h5", *config, fails=True)
    assert "HTML page" in text.partition("These datasets failed")[2]
    assert len(server.ranges) == asked


def test_the_readmes_command_reruns_one_file(project):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    arguments = re.search(r"snakemake (--cores 2 --force \S+)", readme)[1]
    text = project.run(*shlex.split(arguments.replace("sonar", "tiny")))
    assert re.findall(r"rule (\w+):", text) == ["constants"]


def test_a_job_that_ran_edited_code_leaves_no_result(project):
    """The Snakefile edits the library once the run has been planned."""
    module = project.code / "src/shuffled_sgd/paper/report/summaries.py"
    edit = f"onstart:\n    with open({str(module)!r}, 'a') as file: file.write('EDITED = True')\n"
    with project.edited(module, b""), project.edited(project.code / "Snakefile", edit.encode()):
        text = project.run("--force", "results/paper/table2.csv", fails=True)
    assert "the code was edited during the run" in text
    assert not (project.folder / "results/paper/table2.csv").exists()


def test_an_added_shell_rule_reruns_when_its_command_changes(project):
    rule = (
        'rule mine:\n    input: "results/paper/table2.csv"\n    output: "mine.txt"\n'
        '    shell: "head -n %d {input} > {output}"\n'
    )
    for lines in (1, 2):
        with project.edited(project.code / "Snakefile", (rule % lines).encode()):
            project.run("mine.txt")
        assert len((project.folder / "mine.txt").read_text().splitlines()) == lines


def test_snakemakes_own_listings_agree_with_the_plan(project):
    config = ("--config", "permutations=30")
    listed = project.run("table2", "--list-changes", "input", *config)
    assert ("results/constants/tiny.csv" in listed, CHUNK in listed) == (True, False)
    summary = project.run("table2", "--summary", *config)
    assert re.search(r"results/paper/table2.csv\t.*update pending", summary)
    assert re.search(rf"{STORE}\t.*no update", summary)


@pytest.mark.skipif(not shutil.which("rsync"), reason="the storage plugin fs needs rsync")
def test_with_a_storage_provider_and_no_shared_inputs(finished, tmp_path):
    (folder := tmp_path / "work").mkdir()
    for name in ("config.yaml", "mine"):
        shutil.copy(finished.folder / name, folder)
    project, bucket = Project(finished.code, folder, finished.server), tmp_path / "bucket"
    shared = ["persistence", "software-deployment", "sources", "source-cache"]
    storage = ["--default-storage-provider", "fs", "--default-storage-prefix", bucket]
    storage += ["--shared-fs-usage", *shared]
    project.run("table2", *storage)
    assert (bucket / "results/paper/table2.csv").read_bytes() == finished.read("paper/table2.csv")
    assert not (folder / "results").exists()
    # On a cluster, a job with a local input would run on the login node.
    plan = project.run("table2", "--dry-run", "--forceall", *storage)
    assert len(re.findall(r"input: .*records_name", plan)) == 1
    assert project.planned("table2", *storage) == (set(), set())
    assert "fetch" not in project.planned("table2", "--forceall", *storage)[0]
    (bucket / CHUNK).write_text("cut")
    run_the_last_line(
        project, project.run("table2", *storage, "--config", "permutations=2", fails=True)
    )
    assert read_csv(bucket / "results/paper/table2.csv").permutations.tolist() == [2, 2]
