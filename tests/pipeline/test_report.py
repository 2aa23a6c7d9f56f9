"""The HTML report of a single target, and Figure 1's caption."""

import base64
import re

import pandas as pd
import pytest
from project import ROOT, Project

from shuffled_sgd.paper.report.captions import settings_sentence
from shuffled_sgd.paper.report.paper_captions import copies_note, figure1_settings

CONFIG = "{seed: 3, figure2: {n: [12], d: 5, permutations: 4}}"


@pytest.mark.slow
def test_a_report_carries_a_figures_files_and_names_nothing_else(tmp_path):
    (tmp_path / "config.yaml").write_text(CONFIG)
    project = Project(ROOT, tmp_path, None)
    project.run("figure2")
    project.run("figure2", "--report", "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")

    for ending in ("csv", "pdf", "png", "tex"):
        assert base64.b64encode(project.read(f"paper/figure2.{ending}")).decode() in page, ending
    assert re.search(r"Settings: rows 12; columns 5; [^<]*random orders 4; seed 3\.", page)
    assert "experiments, recomputed: Figure 2." in page
    for absent in ("Beyond the paper", "your own settings", "Checks of the run", "The demo does"):
        assert absent not in page


def test_figure_1s_caption_states_each_datasets_settings():
    curves = pd.DataFrame({"dataset": ["x", "y"], "loss": ["logistic", "squared"], "runs": 20})
    settings = figure1_settings(
        curves,
        positive={"x": "cat", "y": None, "unlabelled": "dog"},
        permutations={"x": 1000, "y": 20, "unlabelled": 5},
        epochs=100,
        seed=7,
    )
    assert settings_sentence(settings) == (
        "Settings: loss logistic (x), squared (y); positive class cat (x); ridge 0; scaling none;"
        " intercept no; batch size 1; start zero; epochs 100; runs 20;"
        " random orders for the mean of L̂ 1000 (x), 20 (y); seed 7."
    )
    assert copies_note(curves.dataset, {"y": "a part.", "z": "all"}) == (
        "The data of y is a copy: a part."
    )
