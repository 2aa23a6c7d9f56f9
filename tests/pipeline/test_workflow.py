"""The real workflow on tiny data. It runs once, and each test works on a copy of the outcome."""

import bz2
import os
import re
import resource
import shutil
import signal
import subprocess
import time
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
import yaml
from oracles import dense_l_hat, dense_l_triangle
from project import LIBSVM, RNG, A, Project, Y, copy_of_the_code
from server import serving

from shuffled_sgd.orders import permutation
from shuffled_sgd.tidy import read_csv

pytestmark = pytest.mark.slow

ODD = "=café 5%_x"
SUMMARIES = {"write_table2", "draw_figure3", "table2", "figure3"}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    code = copy_of_the_code(tmp_path_factory.mktemp("code"))
    folder = tmp_path_factory.mktemp("a run")
    table = pd.DataFrame(A[::-1], columns=list("abcd")).assign(y=np.where(Y == 1, "no", "yes"))
    np.savez(folder / "classes.npz", X=A, y=np.arange(30) % 5)
    table.to_csv(folder / "my table.csv", sep=";", decimal=",")
    with serving() as server:
        server.files["tiny.bz2"] = bz2.compress(LIBSVM.encode())
        config = {
            "datasets": ["tiny", ODD, "classes"],
            "permutations": 12,
            "sources": {
                "tiny": {"file": f"{server.url}/tiny.bz2", "n": 30, "d": 4},
                ODD: {"file": "my table.csv", "target": "y"},
                "classes": {"file": "classes.npz"},
                "absent": {"file": f"{server.url}/absent"},
            },
            "figure1": {"epochs": 4, "runs": 2},
            "figure2": {"n": [12], "d": 5, "permutations": 3},
            "beyond": {
                "constants": ["tiny"],
                "stability": ["tiny"],
                "bounds": {"squared": ["tiny"]},
                "epochs": 4,
                "runs": 2,
                "permutations": 3,
                "gaussian_n": [8, 16],
            },
        }
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        project = Project(code, folder, server)
        project.printed = project.run()
        yield project


@pytest.fixture
def project(finished, tmp_path):
    shutil.copytree(finished.folder, tmp_path / "copy")
    return Project(finished.code, tmp_path / "copy", finished.server)


def test_the_outputs(finished):
    results = finished.folder / "results" / "paper"
    table2 = read_csv(results / "table2.csv")
    assert table2.dataset.tolist() == ["tiny", ODD, "classes"]
    for row, matrix in zip(table2.itertuples(), (A, A[::-1], A), strict=True):
        mean = np.mean([dense_l_hat(matrix, permutation(30, 0, k)) for k in range(12)])
        assert (row.n, row.d, row.permutations) == (30, 4, 12)
        assert row.ratio == pytest.approx((A**2).sum(axis=1).max() / mean, rel=1e-6)
    assert r"=café 5\%\_x" in (results / "table2.tex").read_text(encoding="utf-8")

    ends = read_csv(results / "figure1.csv").query("epoch == 4")
    assert ends.step_rule.tolist() == ["prior", "sampled", "paper"] * 2
    l_max, l_hat = table2.l_max[0] / 4, table2.l_hat[0] / 4  # Figure 1 takes Table 2's orders
    roots = np.sqrt([2 * l_max**2, 2 * l_hat * l_max, l_hat * l_max])
    assert ends.step[ends.dataset == "tiny"].tolist() == pytest.approx(list(1 / (30 * roots)))
    assert (np.diff(ends.gap_mean.to_numpy().reshape(2, 3)) < 0).all()
    assert read_csv(results / "figure2.csv").batch_size.tolist() == [1, 2, 3, 4, 6, 12]
    assert read_csv(results / "beyond/bounds.csv").holds.all()
    triangles = [dense_l_triangle(A, permutation(30, 0, k)) for k in range(100)]
    gains = read_csv(results / "beyond/triangle.csv").iloc[0]
    assert gains.gain_paper == pytest.approx(np.sqrt(l_max / l_hat))
    assert gains.gain_triangle == pytest.approx(4 * l_max / np.mean(triangles[:3]), rel=1e-6)
    runs = read_csv(results / "beyond/triangle_runs.csv").query("dataset == 'tiny' and epoch == 4")
    cap = 4 / (np.sqrt(2) * 30 * np.mean(triangles))
    *papers, proved, sampled = runs.step
    assert [*papers, sampled] == pytest.approx([*1 / (30 * roots), cap])
    assert proved < 4 / (np.sqrt(2) * 30 * max(triangles))
    (row,) = read_csv(results / "beyond/orders.csv").itertuples()
    assert row.best_found < row.mean_sampled < row.worst_found < row.certificate < row.l_max
    assert len(list(results.rglob("*.pdf"))) == len(list(results.rglob("*.png"))) == 12
    report = (results / "README.md").read_text(encoding="utf-8")
    assert "This run's data is not the paper's" in report
    links = re.findall(r"\]\(([^)]+)\)", report)
    assert "beyond/stability.png" in links
    assert [link for link in links if not (results / link).exists()] == []


def test_many_classes_cost_only_the_runs_of_that_dataset(finished):
    assert finished.printed.splitlines()[-1].startswith("classes is left out of Figure 1")
    assert "its labels have 5 values" in finished.printed.splitlines()[-1]
    for name in ("figure1", "beyond/schemes", "beyond/steps", "beyond/proved_gap"):
        assert {*read_csv(finished.folder / f"results/paper/{name}.csv").dataset} == {"tiny", ODD}


def test_the_report(project):
    project.run("--report", "report.html")
    page = (project.folder / "report.html").read_text(encoding="utf-8")
    for part in ("Beyond the paper", "Table 2", "Provenance", "standard error"):
        assert part in page
    for script in ("table2.py", "figure1.py"):
        source = (project.code / "scripts" / script).read_text(encoding="utf-8")
        assert re.search(r"import ([A-Z\d]+|curves)\n", source)[1] in page


def test_a_second_run_does_nothing(project):
    assert "Nothing to be done" in project.run("--config", "offline=true", "mirror=elsewhere")


@pytest.mark.parametrize(
    "change",
    [["--forcerun", "results/data/tiny.h5"], ["--config", "sources={tiny: {format: libsvm}}"]],
)
def test_one_dataset_reruns_alone(project, change):
    rules, datasets = project.planned("table2", "figure2", "figure3", *change)
    assert rules >= {"preprocess", "constants_chunk", "constants", *SUMMARIES}
    assert "gaussian_batches" not in rules
    assert datasets == {"tiny"}


def test_more_orders_keep_the_finished_chunks_and_any_chunks_give_the_same(project):
    first = project.folder / "results/chunks/tiny/seed0_0-20.csv"
    written, before = (
        first.stat().st_mtime_ns,
        read_csv(project.folder / "results/constants/tiny.csv"),
    )
    project.run("results/constants/tiny.csv", "--config", "permutations=30")
    assert first.stat().st_mtime_ns == written
    more = read_csv(project.folder / "results/constants/tiny.csv")
    pd.testing.assert_frame_equal(more.head(12), before)
    project.run("results/constants/tiny.csv", "--config", "permutations=30", "chunk_size=15")
    other = read_csv(project.folder / "results/constants/tiny.csv")
    pd.testing.assert_frame_equal(more, other, rtol=1e-6)


def test_an_edit_to_a_reader_or_a_model_leaves_the_papers_formats_up_to_date(project):
    library = project.code / "src/shuffled_sgd"
    with ExitStack() as edits:
        for module in [*library.glob("readers/*.py"), *library.glob("tools/**/*.py")]:
            edits.enter_context(project.edited(module))
        rules, datasets = project.planned()
    assert datasets == {ODD, "classes"}
    assert not rules & {"preprocess", "draw_figure2", "write_orders", "write_table1"}


def test_an_edit_reruns_what_depends_on_it(project):
    with project.edited("paper/report/run_summaries.py"):
        rules, datasets = project.planned()
    assert "draw_figure1" in rules
    assert (datasets, rules & {"gaussian_batches", "record_settings"}) == (set(), set())
    with project.edited("solver/sgd.py"):
        rules, _ = project.planned()
    assert "run_figure1" in rules
    assert not rules & {"preprocess", "constants_chunk", "gaussian_batches"}
    with project.edited("constants/eigen.py"):
        rules, _ = project.planned()
    assert rules >= {"constants_chunk", "gaussian_batches", "write_table2"}
    assert not rules & {"fetch", "preprocess"}


def test_two_settings_that_swap_their_values(project):
    rules, _ = project.planned("--config", "figure1={epochs: 2, runs: 4}")
    assert "run_figure1" in rules
    rules, _ = project.planned("--config", "figure2={d: 3, permutations: 5}")
    assert ("gaussian_batches" in rules, "run_figure1" in rules) == (True, False)


def test_without_snakemakes_records_every_job_but_a_download_runs_again(project):
    every, datasets = project.planned("--forceall")
    shutil.rmtree(project.folder / ".snakemake")
    assert project.planned() == (every, datasets)
    assert ("gaussian_square" in every, "fetch" in every) == (True, False)


def test_a_bug_leaves_its_traceback_in_the_log(project):
    with project.edited("paper/report/summaries.py", b"ratios = int\n"):
        project.run("table2", fails=True)
    assert "Traceback" in (project.folder / "logs/paper/table2.log").read_text(encoding="utf-8")


def test_after_a_kill_the_next_run_gives_the_same_bytes(finished, project):
    stage = "constants_chunk/tiny/seed0_0-20.log"
    for made in ("results", "logs"):
        shutil.rmtree(project.folder / made)
    arguments = ("results/constants/tiny.csv",)
    with subprocess.Popen(project.command(*arguments), cwd=project.folder, process_group=0) as run:
        while run.poll() is None and not (project.folder / "logs" / stage).exists():
            time.sleep(0.005)
        os.killpg(run.pid, signal.SIGKILL)
    assert not (project.folder / arguments[0]).exists()
    project.run("--unlock")
    project.run(*arguments)
    assert project.read("constants/tiny.csv") == finished.read("constants/tiny.csv")


def test_after_a_full_disk_the_next_run_completes(project):
    np.save(project.folder / "big.npy", big := RNG.random((40, 5000)))
    arguments = ("results/constants/big.csv", "--config", "sources={big: {file: big.npy}}")

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (big.nbytes // 2,) * 2)

    text = project.run(*arguments, fails=True, preexec_fn=no_room)
    assert "File too large" in text
    assert "Traceback" not in text
    assert not list(project.folder.glob("results/data/*big*"))
    project.run(*arguments)
    first = read_csv(project.folder / arguments[0]).l_hat[0]
    assert first == pytest.approx(dense_l_hat(big, permutation(40, 0, 0)), rel=1e-6)


def test_a_mistake_in_the_config_and_a_skipped_figure(project):
    text = project.run("--config", "datasets=[a2a]", fails=True)
    assert "unknown dataset 'a2a'" in text
    assert "Traceback" not in text
    text = project.run("figure1", "--config", "datasets=[iris]")
    assert "Figure 1 is skipped" in text
