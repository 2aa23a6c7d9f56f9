"""The report says what its tables show, and nothing else."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from shuffled_sgd.paper.report.findings import RunTables, findings
from shuffled_sgd.tidy import read_csv

REFERENCE = Path(__file__).parents[2] / "results/reference"
PAPERS = ["a1a", "sonar", "rcv1"]


@pytest.fixture
def tables():
    stability = pd.DataFrame(
        [
            ("a1a", "rr", 1, 0.5, 8.0, 0.01, 0.0001),
            ("a1a", "rr", 9, 1.0, 2.0, 0.01, 0.5),
            ("a1a", "iid", 1, 99.0, 8.0, 0.01, 0.0001),
            ("sonar", "rr", 1, 0.3, 20.0, None, 0.01),
        ],
        columns=[
            "dataset",
            "scheme",
            "batch_size",
            "divergence_step",
            "l_tilde",
            "step_best",
            "cap_paper",
        ],
    )
    gains = {"step_ratio": [1.51, 3.96], "step_ratio_proved": [1.2, 1.21]}
    return RunTables(
        table2=read_csv(REFERENCE / "table2.csv")
        .query("dataset in @PAPERS")
        .assign(ratio=[4, 100]),
        claims=read_csv(REFERENCE / "claims.csv")
        .head(3)
        .assign(claim=["one", "two", "three"], verdict=["agrees", "differs", "not run"]),
        triangle=pd.DataFrame(gains | {"gain_triangle_proved": [3, 18.3]}),
        figure1=None,
        stability=stability.assign(n=[9, 9, 9, 5], n_dataset=9),
    )


@pytest.mark.parametrize(
    "sentence",
    [
        "It uses 2 of the paper's 3 datasets: a1a and sonar.",
        "checks 2 of the 3 claims that we list, and finds 1 agreeing, 0 close and 1 differing",
        "L_max is 4.0 to 100 times",
        "the paper's cap is therefore 2.0 to 10 times",
        "the divergence step is 30 to 5,000 times the paper's cap",
        "on a1a and 5 random rows of sonar.",
        "the best step of a sweep is 100 times that cap",
        "the divergence step is 1.0 to 3.0 times 2/L̃",
        "- 1.2 times the paper's, when both are *proved*",
        "- 1.5 to 4.0 times the paper's, when both are *sampled*",
        "These datasets of the paper: rcv1.",
        "The checks of these claims: three.",
    ],
)
def test_each_number_follows_the_tables(tables, sentence):
    assert sentence in findings(tables, PAPERS)


def test_what_was_not_run_gets_no_figure_and_no_claim(tables):
    text = findings(replace(tables, stability=None), PAPERS)
    for absent in ("figure1.png", "stability.png", "triangle.png", "times 2/L̃"):
        assert absent not in text
    assert "Figure 1, for which the run has no suitable dataset" in text


def test_other_data_is_called_so_and_its_name_stays_text(tables):
    own = replace(tables, table2=tables.table2.assign(dataset=["iris", "[a](b) *c*"]))
    text = findings(own, PAPERS)
    assert "This run's data is not the paper's" in text
    assert "[a](b)" not in text
    assert "is not the paper's" not in findings(tables, PAPERS)
