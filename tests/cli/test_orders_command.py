import json
from pathlib import Path

import numpy as np
import pytest
from cli.commands import FILE, run
from literal import example
from pytest import approx

import shuffled_sgd as ss
from shuffled_sgd.tools.analysis import ordering

AS_SGD = "--no-intercept", "--scale=none"  # the defaults of `ss.sgd`, which is the oracle here


def test_two_centred_classes_sorted_by_label_need_a_buffer():
    """Without an intercept the classes mirror each other, and their order does no harm."""
    y = np.repeat([-1.0, 1.0], 500)
    np.savez("sorted.npz", A=np.random.default_rng(0).normal(size=(1000, 5)) + y[:, None] / 3, y=y)
    printed = run("orders", "sorted.npz", "--buffers=10,1000").stdout
    assert "get logistic loss" in printed
    assert "given order hurts" in printed and "holds 1,000 rows" in printed
    assert "needs no buffer" in run("orders", "sorted.npz", "--buffers=10", *AS_SGD).stdout


def test_units_and_offsets_change_no_verdict():
    rng = np.random.default_rng(0)
    A = rng.normal(size=(300, 3))
    y = A[:, 0] + rng.normal(size=300)
    A, y = A[np.argsort(y)], np.sort(y)
    np.savez("plain.npz", A=A, y=y)
    np.savez("shifted.npz", A=A * [1, 1e3, 1e-3] + 50, y=y + 1000)
    plain, _ = as_json("plain.npz", "--buffers=10,300")
    shifted, _ = as_json("shifted.npz", "--buffers=10,300")
    assert (shifted["loss"], shifted["given_order_hurts"]) == ("squared", True)
    assert shifted["f_start"] == approx(y.var() / 2)
    assert shifted["schemes"] == [approx(row) for row in plain["schemes"]]


def test_orders_tells_a_sorted_file_from_a_shuffled_one():
    A, y = example(0, 600, "logistic")
    A, by_label = np.c_[A + y[:, None] / 2, np.ones(600)], np.argsort(y)
    np.savez("shuffled.npz", A=A, y=y)
    np.savez("sorted.npz", A=A[by_label], y=y[by_label])
    options = ["--loss=logistic", "--epochs=2", "--buffers=10,600", *AS_SGD]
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
    return "sorted.npz", *AS_SGD, "--epochs=2"


def test_the_smallest_of_the_sufficient_buffers_is_named():
    found = json.loads(run("orders", *sorted_file(), "--buffers=400,2,200,300", "--json").stdout)
    sufficient = [row["scheme"] for row in found["schemes"] if row["as_good_as_rr"]]
    assert [name for name in sufficient if ":" in name] == [f"buffer:{k}00" for k in (2, 3, 4)]
    assert found["smallest_buffer"] == 200


def test_a_best_step_far_from_rrs_is_found_as_by_trying_all(monkeypatch):
    rng = np.random.default_rng(0)
    y = np.repeat([-1.0, 1.0], 100)
    np.savez("sorted.npz", A=rng.normal(size=(200, 20)) + y[:, None] / 4 + 3, y=y)
    arguments = "sorted.npz", "--loss=logistic", "--buffers=10,200", *AS_SGD
    found, rows = as_json(*arguments, "--threads=3")
    assert rows["ig"]["own_step"] < found["rr_step"] / 10
    monkeypatch.setattr(ordering, "_NEIGHBOURS", 1000)
    _, of_all_steps = as_json(*arguments, "--threads=1")
    for name in "ig", "so", "rr", "buffer:10", "buffer:200":
        assert rows[name] == approx(of_all_steps[name])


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


def as_json(*arguments):
    found = json.loads(run("orders", *arguments, "--json").stdout)
    return found, {row["scheme"]: row for row in found["schemes"]}


def test_shards_and_workers_need_a_smaller_buffer_than_the_file_alone():
    file = sorted_file()
    alone, _ = as_json(*file)
    found, rows = as_json(*file, "--blocks=5", "--workers=2", "--batch-size=2", "--plot=x.png")
    tried = {
        size: rows[f"blocks:5+buffer:{size}+workers:2"] for size in (1, 3, 10, 30, 50, 80, 100)
    }
    assert found["smallest_buffer"] == min(size for size in tried if tried[size]["as_good_as_rr"])
    assert found["smallest_buffer"] < alone["smallest_buffer"]

    A, y = np.load(file[0]).values()
    options = "logistic", found["rr_step"], 2, "blocks:5+buffer:3+workers:2", 2
    losses = [ss.sgd(A, y, *options, seed).objective[-1] for seed in range(found["runs"])]
    assert tried[3]["loss_at_rr_step"] == approx(np.mean(losses))


@pytest.mark.parametrize(
    ("layout", "advice"),
    [
        ("--blocks=1", "as well as RR without a buffer"),
        ("--blocks=100 --buffers=2", "Try smaller shards"),
        ("--blocks=200 --buffers=2,200 --workers=3", "holds 200 rows in each worker"),
        ("--blocks=100 --buffers=2 --workers=3", "Only 2 of the 3 workers"),
    ],
)
def test_the_advice_is_for_the_layout(layout, advice):
    assert advice in run("orders", *sorted_file(), *layout.split()).stdout


def test_workers_need_blocks():
    assert "needs --blocks" in run("orders", FILE, "--target=y", "--workers=2", status=2).stderr


def shuffles(n, epochs):
    return np.array([np.random.default_rng(k).permutation(n) for k in range(epochs)])


def test_recorded_orders_are_run_as_they_are():
    file, orders = sorted_file()[:-1], shuffles(200, 4)
    np.save("orders.npy", orders)
    found, rows = as_json(*file, "--recorded=orders.npy", "--plot=x.png")
    assert list(rows) == ["ig", "so", "rr", "recorded", "balanced"]
    assert (found["epochs"], found["recorded"]["as_good_as_rr"]) == (4, True)

    A, y = np.load(file[0]).values()
    own = ss.sgd(A, y, "logistic", found["rr_step"], 4, lambda epoch: orders[epoch]).objective
    rr = [ss.sgd(A, y, "logistic", found["rr_step"], 4, seed=k) for k in range(found["runs"])]
    assert rows["recorded"]["loss_at_rr_step"] == approx(own[-1])
    assert rows["recorded"]["l_hat"] == approx(ss.l_hat(A, orders[0]) / 4)
    assert found["recorded"]["excess"] == approx(np.mean([(own - r.objective)[3:] for r in rr]))


def test_one_lucky_last_epoch_does_not_clear_a_loader():
    np.save("orders.npy", [*[np.arange(200)] * 7, *shuffles(200, 1)])
    printed = run("orders", *sorted_file()[:-1], "--recorded=orders.npy").stdout
    assert "do worse than RR.\nOver the last 4 epochs" in printed
    assert "buffer" not in printed


ROWS = np.arange(25)


@pytest.mark.parametrize(
    "saved", [ROWS, [ROWS, ROWS], *(ROWS[None].astype(kind) for kind in ("u1", ">i4", "f4"))]
)
def test_a_recording_may_have_any_type_of_number_and_more_epochs_than_are_run(saved):
    np.save("orders.npy", np.asfortranarray(saved))
    _, rows = as_json(FILE, "--target=y", "--recorded=orders.npy", "--epochs=1")
    assert rows["recorded"]["loss_at_rr_step"] == rows["ig"]["loss_at_rr_step"]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ([ROWS[:23]], "epoch 0 drops 2 of the 25 rows (23, 24), but"),
        ([[*ROWS, *ROWS]], "epoch 0 repeats 25 of the 25 rows (0, 1, 2, 3, 4, ...)"),
        (
            [ROWS, [7, *ROWS[1:]]],
            "epoch 1 drops 1 of the 25 rows (0) and repeats 1 of the 25 rows (7)",
        ),
        ([ROWS + 1], "lists 25, but the data's 25 rows have the numbers 0 to 24"),
        ([ROWS - 1], "lists -1,"),
        ([[0.5, np.nan, *ROWS[2:]]], "lists 0.5, nan,"),
        (np.c_[ROWS, ROWS], "shape (25, 2), but needs (epochs, 25)"),
        (ROWS.reshape(1, 5, 5), "one flat list"),
        ([], "one flat list"),
        (ROWS.astype(str), "must hold row numbers"),
        (np.array([ROWS, ROWS[1:]], object), "all of the same length"),
        ([ROWS], "--epochs is 2, but orders.npy has orders for only 1"),
    ],
)
def test_a_faulty_recording_is_refused_with_its_fault(saved, cause):
    np.save("orders.npy", saved)
    result = run("orders", FILE, "--target=y", "--recorded=orders.npy", "--epochs=2", status=1)
    (line,) = result.stderr.splitlines()
    assert cause in line


@pytest.mark.parametrize("kept", [0, 5, 60, 200])
def test_a_cut_recording_is_refused(kept):
    np.save(path := Path("orders.npy"), ROWS)
    path.write_bytes(path.read_bytes()[:kept])
    result = run("orders", FILE, "--target=y", "--recorded=orders.npy", status=1)
    assert "orders.npy is not a complete .npy file" in result.stderr
