"""Each example's command runs as printed, and what its page says of the figure is true."""

import io
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import test_docs
from PIL import Image

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "docs/examples"
PAGES = sorted(EXAMPLES.glob("*/README.md"))
OUTPUTS = shutil.ignore_patterns("results", "resources", "logs", ".snakemake", "__pycache__")


def run_example(name, checkout, figure):
    """Run the page's command in a copy of its folder, and return the copy's results/."""
    for part in ("Snakefile", "config.yaml", "envs", "scripts", "src", "workflow"):
        (checkout / part).symlink_to(ROOT / part)
    folder = shutil.copytree(EXAMPLES / name, checkout / "docs/examples" / name, ignore=OUTPUTS)
    (command,) = test_docs.blocks(folder / "README.md", "sh")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(
        ["bash", "-ec", command], cwd=folder, env=os.environ | {"PATH": path}, check=True
    )
    with Image.open(folder / "results" / figure) as made:
        darkest, lightest = made.convert("L").getextrema()
    assert darkest < lightest
    return folder / "results"


@pytest.mark.slow
def test_own_order(tmp_path):
    results = run_example("own_order", tmp_path, figure="studies/order.png")
    curves = pd.read_csv(results / "studies/order.csv")
    curves = curves.replace({"scheme": {"orders.py:stratified": "stratified"}})
    gap = curves.pivot(index="epoch", columns="scheme", values="gap_mean")

    early = gap.loc[1:3]
    assert (early.max(axis=1) < 1.2 * early.min(axis=1)).all()
    late = gap.tail(15).mean()
    assert late.stratified / late.rr == pytest.approx(2 / 3, abs=0.07)
    assert late.idxmax() == "iid"

    of_order = curves.groupby("scheme")[["l_hat", "drift"]].mean()
    ratio = of_order.loc["stratified"] / of_order.loc["rr"]
    assert ratio.l_hat == pytest.approx(1, abs=0.01)
    assert ratio.drift == pytest.approx(0.6, abs=0.05)


@pytest.mark.slow
def test_own_optimiser(tmp_path):
    results = run_example("own_optimiser", tmp_path, figure="studies/optimiser.png")
    summary = pd.read_csv(results / "studies/optimiser_summary.csv", index_col="label")

    assert (summary.gradients == 30 * summary.n).all()
    epochs = {"SGD": 30, "momentum 0.9": 30, "SAGA": 30, "SVRG": 10, "SARAH": 10}
    assert summary.epoch.to_dict() == epochs

    gap = summary.gap_mean
    assert gap.SAGA < gap.SVRG < gap.drop(["SAGA", "SVRG"]).min() / 10
    assert abs(gap.SARAH - gap.SGD) < 2 * np.hypot(summary.gap_se.SARAH, summary.gap_se.SGD)

    curves = pd.read_csv(results / "studies/optimiser.csv", index_col=["method", "epoch"])
    assert curves.gap_mean["methods.py:sarah", 1] > curves.gap_mean["methods.py:sarah", 0]


@pytest.mark.slow
def test_own_rule(tmp_path):
    results = run_example("own_rule", tmp_path, figure="running_mean.png")
    percent = pd.read_csv(results / "running_mean.csv", index_col="orders").abs()

    assert list(percent.index) == list(range(1, 201))
    assert percent.loc[200].max() < 1e-9
    assert percent.loc[20:].max(axis=None) < 1
    assert percent.wine.max() < 4
    assert percent.breast_cancer.max() < 2


@pytest.mark.slow
def test_own_features(tmp_path):
    results = run_example("own_features", tmp_path, figure="steps.png")
    table = pd.read_csv(results / "steps.csv", index_col="batch_size")

    (printed,) = test_docs.blocks(EXAMPLES / "own_features/README.md", "text")
    shown = pd.read_csv(io.StringIO(printed), sep=r"\s+", index_col="batch_size")
    pd.testing.assert_frame_equal(table, shown, rtol=0.02, atol=0)

    assert (table.guaranteed / table.prior).between(2, 2.5).all()
    triangle_gain = table.triangle_guaranteed / table.guaranteed
    assert triangle_gain[1] == pytest.approx(1.4, abs=0.05)
    assert triangle_gain[1024] == pytest.approx(1, abs=0.005)
    assert table.divergence_step[1] / table.guaranteed[1] == pytest.approx(2000, rel=0.1)
    assert (table.divergence_step / table.two_over_l_tilde).between(1, 1.6).all()
    level = table.divergence_step.loc[4:]
    assert level.max() < 1.1 * level.min()


@pytest.mark.slow
def test_network(tmp_path):
    results = run_example("network", tmp_path, figure="jacobian.png")
    table = pd.read_csv(results / "jacobian.csv", index_col="epoch")

    growth = table.loc[30] / table.loc[0]
    assert growth.l_hat > 2
    assert growth.l_max > 4
    assert (table.l_max > 20 * table.l_hat).all()

    above_the_step = 2 / table.l_tilde > table.step
    assert above_the_step[0]
    assert not above_the_step.loc[10:].any()
    assert table.loss[30] / table.loss[10] == pytest.approx(0.5, abs=0.07)


def test_the_jacobian_gives_the_networks_own_gradients(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES / "network")
    script = runpy.run_path(EXAMPLES / "network/jacobian.py")
    A, y = script["A"], script["y"]
    x, gradient, _ = script["build"](A, y, np.random.default_rng(1))
    W, v = script["layers"](x)
    loss_derivatives = -y / (1 + np.exp(y * (np.tanh(A @ W) @ v)))

    by_chain_rule = loss_derivatives[:, None] * script["jacobian"](x)
    np.testing.assert_allclose(by_chain_rule, [gradient([i], x) for i in range(len(y))])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.parent.name)
def test_a_page_quotes_its_files_exactly_and_is_in_the_index(page):
    files = [
        path for pattern in ("*.py", "*.yaml", "Snakefile") for path in page.parent.glob(pattern)
    ]
    code = "".join(path.read_text(encoding="utf-8") for path in files)
    quotes = test_docs.blocks(page, "python") + test_docs.blocks(page, "yaml")
    assert quotes
    assert [quote for quote in quotes if quote not in code] == []
    assert f"({page.parent.name}/README.md)" in (EXAMPLES / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [EXAMPLES / "README.md", *PAGES], ids=lambda page: page.parent.name
)
def test_links(page):
    test_docs.test_links(page)
