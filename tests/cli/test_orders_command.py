import json
from pathlib import Path

import numpy as np
from cli.commands import FILE, run
from literal import example
from pytest import approx

import shuffled_sgd as ss
from shuffled_sgd.analysis import ordering


def test_orders_tells_a_sorted_file_from_a_shuffled_one():
    A, y = example(0, 600, "logistic")
    A, by_label = np.c_[A + y[:, None] / 2, np.ones(600)], np.argsort(y)
    np.savez("shuffled.npz", A=A, y=y)
    np.savez("sorted.npz", A=A[by_label], y=y[by_label])
    options = ["--loss=logistic", "--epochs=2", "--buffers=10,600"]
    fine, bad = (run("orders", file, *options).stdout for file in ("shuffled.npz", "sorted.npz"))
    assert "given order ends no higher" in fine and "needs no buffer" in fine
    assert "given order hurts" in bad and "holds 600 rows" in bad

    found = json.loads(run("orders", "sorted.npz", *options, "--json", "--plot=x.pdf").stdout)
    rows = {row["scheme"]: row for row in found["schemes"]}
    assert list(rows) == ["ig", "so", "rr", "buffer:10", "buffer:600", "balanced"]
    assert (found["smallest_buffer"], found["given_order_hurts"]) == (600, True)
    assert rows["balanced"]["drift"] < rows["rr"]["drift"] < 12 < rows["ig"]["drift"]
    assert rows["ig"]["l_hat"] == approx(ss.l_hat(A[by_label]) / 4)
    for step, key in (
        (found["rr_step"], "loss_at_rr_step"),
        (rows["ig"]["own_step"], "loss_at_own_step"),
    ):
        given = ss.sgd(A[by_label], y[by_label], "logistic", step, 2, "ig")
        assert rows["ig"][key] == approx(given.objective[-1])
    assert Path("x.pdf").read_bytes().startswith(b"%PDF")


def sorted_file():
    A, y = example(0, 200, "logistic")
    A, by_label = np.c_[A + y[:, None] / 2, np.ones(200)], np.argsort(y)
    np.savez("sorted.npz", A=A[by_label], y=y[by_label])
    return "sorted.npz", "--loss=logistic", "--epochs=2"


def test_the_smallest_of_the_sufficient_buffers_is_named():
    found = json.loads(run("orders", *sorted_file(), "--buffers=400,2,200,300", "--json").stdout)
    sufficient = [row["scheme"] for row in found["schemes"] if row["as_good_as_rr"]]
    assert [name for name in sufficient if ":" in name] == [f"buffer:{k}00" for k in (2, 3, 4)]
    assert found["smallest_buffer"] == 200


def test_two_seeds_share_no_run(monkeypatch):
    seeds, sweep = [], ordering.sweep

    def noting_the_seed(problem, plan, steps):
        seeds[-1].add(plan.seed)
        return sweep(problem, plan, steps)

    monkeypatch.setattr(ordering, "sweep", noting_the_seed)
    for seed in "01":
        seeds.append(set())
        run("orders", FILE, "--target=y", "--epochs=1", "--buffers=5", "--seed", seed)
    assert len(seeds[0]) == len(seeds[1]) > 3
    assert not seeds[0] & seeds[1]
