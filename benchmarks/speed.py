"""The library against its peers, side by side on one thread. Each part prints one table.

python -m benchmarks.speed DATA COPIES [PART ...]

The parts are the functions in HEADINGS.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits

import shuffled_sgd as ss
from benchmarks import auto_step, certificate, commands, methods, peers
from benchmarks import datasets as named
from benchmarks.datasets import Datasets, two_classes
from benchmarks.timing import Rows, digits, ms, print_table, race
from shuffled_sgd.orders import permutation
from shuffled_sgd.paper.experiments.gaussian import batch_sweep, divisors, gaussian
from shuffled_sgd.readers.read import read_file
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.sweep import sweep

ORDERS, FEW_ORDERS, BOUND_EPOCHS = 100, 10, 30
SPARSE_EPOCHS, DENSE_EPOCHS, FEW_EPOCHS = 100, 20, 5  # fewer where the peer would take long


def _times(first: float, second: float, ratio: float) -> tuple[str, ...]:
    return ms(first), ms(second), digits(ratio)


def _faster(ours: float, peer: float) -> tuple[str, ...]:
    return _times(ours, peer, peer / ours)


def _dearer(ours: float, base: float) -> tuple[str, ...]:
    return _times(ours, base, ours / base)


def products(data: Datasets) -> Rows:
    sparse_sets = named.A9A, named.NEWS_UNIT, named.NEWS_TFIDF, named.RCV1
    for name, A, _ in data.each(*sparse_sets, named.A9A_STANDARDISED, named.MNIST_STANDARDISED):
        (ours, _), (peer, _) = race(
            partial(ss.sample_constants, A, ORDERS), partial(peers.products, A, ORDERS)
        )
        yield name, *_dearer(ours / ORDERS, peer / ORDERS)


def triangle(data: Datasets) -> Rows:
    for name, A, _ in data.each(named.A9A, named.RCV1, named.MNIST):
        work = partial(ss.sample_constants, A, FEW_ORDERS, constants=["l_triangle"])
        (ours, _), (peer, _) = race(
            work, partial(peers.products, A.astype(float), FEW_ORDERS), clock=time.process_time
        )
        yield name, *_dearer(ours / FEW_ORDERS, peer / FEW_ORDERS)


def constants(data: Datasets) -> Rows:
    for name, A, _ in data.each(named.NEWS_UNIT):
        peer = partial(peers.explicit_l_hat, peers.dense_gram(A))
        yield "L̂: the explicit matrix and ARPACK", name, *_l_hat_against(peer, A)
    for name, A, _ in data.each(named.A9A, named.RCV1, named.MNIST):
        peer = partial(peers.sparse_l_hat if sparse.issparse(A) else peers.dense_l_hat, A)
        yield "L̂: a matrix-free operator and ARPACK", name, *_l_hat_against(peer, A)
    A = gaussian(1000, 500, 0)
    (ours, frame), (peer, values) = race(
        partial(batch_sweep, A, ORDERS, 0),
        lambda: [peers.svd_l_tilde(A, permutation(1000, 0, 0), b) for b in divisors(1000)],
    )
    np.testing.assert_allclose(frame.l_tilde[frame.order == 0], values, rtol=1e-6)
    yield "Figure 2's L̃: a loop of SVDs", "Gaussian, 1000 × 500", *_faster(ours / ORDERS, peer)


def _l_hat_against(peer: Callable[[np.ndarray], float], A: Any) -> tuple[str, ...]:
    (ours, frame), (theirs, value) = race(
        partial(ss.sample_constants, A, ORDERS), partial(peer, permutation(A.shape[0], 0, 0))
    )
    np.testing.assert_allclose(frame.l_hat[0], value, rtol=1e-6)
    return _faster(ours / ORDERS, theirs)


def sgd(data: Datasets) -> Rows:
    for name, A, labels in data.each(named.A9A, named.NEWS_TFIDF, named.RCV1, named.MNIST):
        yield "Logistic", name, *_sgd_against(A, two_classes(labels), "logistic", _epochs(A))
    for name, A, labels in data.each(named.MNIST):
        yield (
            "Softmax, or one against the rest",
            name,
            *_sgd_against(A, labels, "softmax", FEW_EPOCHS),
        )
    for name, A, labels in data.each(named.A9A, named.RCV1):
        yield "A sweep of 16 steps, or 16 fits", name, *_sweep_against(A, two_classes(labels))


def _epochs(A: Any) -> int:
    return SPARSE_EPOCHS if sparse.issparse(A) else DENSE_EPOCHS


def _step(A: Any) -> float:
    return 0.04 / ss.l_max(A)


def _sgd_against(A: Any, y: np.ndarray, loss: str, epochs: int) -> tuple[str, ...]:
    (ours, _), (peer, _) = race(
        partial(ss.sgd, A, y, loss, _step(A), epochs),
        partial(peers.fit, A.astype(float), y, _step(A), epochs),
    )
    return _faster(ours / epochs, peer / epochs)


def _sweep_against(A: Any, y: np.ndarray) -> tuple[str, ...]:
    steps, epochs = np.geomspace(1e-3, 1, 16) / ss.l_max(A), 10
    (ours, _), (peer, _) = race(
        lambda: sweep(Problem.of(A, y, "logistic"), Plan.of(len(y), epochs), steps),
        lambda: [peers.fit(A, y, step, epochs) for step in steps],
    )
    return _faster(ours / epochs, peer / epochs)


def options(data: Datasets) -> Rows:
    for name, A, labels in data.each(named.RCV1, named.MNIST):
        epochs = _epochs(A) // 2
        run = partial(ss.sgd, A, two_classes(labels), "logistic", _step(A), epochs)
        for option, base, changed in (
            ('`average="steps"`, both with ridge', {"ridge": 1e-4}, {"average": "steps"}),
            ('`scheme="balanced"`', {}, {"scheme": "balanced"}),
        ):
            (ours, _), (plain, _) = race(partial(run, **base, **changed), partial(run, **base))
            yield option, name, *_dearer(ours / epochs, plain / epochs)


def bound(data: Datasets) -> Rows:
    for name, A, labels in data.each(named.A9A, named.RCV1):
        arguments = A, two_classes(labels), "logistic"
        work = partial(ss.loss_bound, *arguments, epochs=BOUND_EPOCHS)
        found = work()
        (ours, _), (run, _) = race(
            work,
            partial(ss.sgd, *arguments, found.step, BOUND_EPOCHS, average=found.average),
            clock=time.process_time,
        )
        yield name, *_dearer(ours, run)


def reading(_: Datasets) -> Rows:
    with TemporaryDirectory() as folder:
        path, rng = Path(folder) / "table.csv", np.random.default_rng(0)
        table = np.c_[rng.standard_normal((105_000, 50)), rng.integers(2, size=105_000)]
        header = ",".join([*(f"x{j}" for j in range(50)), "label"])
        np.savetxt(path, table, ["%.6f"] * 50 + ["%d"], ",", header=header, comments="")
        (ours, dataset), (peer, frame) = race(
            partial(read_file, path, target="label"), partial(pd.read_csv, path)
        )
        np.testing.assert_allclose(dataset.matrix, frame.drop(columns="label"), rtol=1e-12)
        yield f"A generated CSV of {path.stat().st_size / 1e6:.0f} MB", *_dearer(ours, peer)


def threads(data: Datasets) -> Rows:
    for name, A, _ in data.each(named.RCV1, named.MNIST, named.CIFAR):
        work = partial(ss.sample_constants, A, ORDERS)
        (two, together), (one, alone) = race(partial(work, threads=2), work)
        np.testing.assert_array_equal(alone, together)
        yield name, *_faster(two / ORDERS, one / ORDERS)


HEADINGS = {
    products: (["Data"], ["L̂ of an order (ms)", "Aᵀ(Ax) (ms)", "Products"]),
    triangle: (["Data"], ["L△ of an order (ms)", "Aᵀ(Ax) (ms)", "Products"]),
    constants: (["Work and peer", "Data"], ["Ours (ms)", "Peer (ms)", "Times as fast"]),
    sgd: (["An epoch", "Data"], ["Ours (ms)", "`SGDClassifier` (ms)", "Times as fast"]),
    options: (["Option", "Data"], ["With (ms)", "Without (ms)", "Times as long"]),
    bound: (["Data"], ["`loss_bound` (ms)", "The run (ms)", "Times as long"]),
    reading: (["File"], ["Ours (ms)", "`pandas.read_csv` (ms)", "Times as long"]),
    threads: (["Data"], ["Two threads (ms)", "One (ms)", "Times as fast"]),
}
HEADINGS |= methods.HEADINGS | certificate.HEADINGS | auto_step.HEADINGS | commands.HEADINGS

if __name__ == "__main__":
    parts = {part.__name__: part for part in HEADINGS}
    chosen = [parts[name] for name in sys.argv[3:] or parts]
    present = Datasets(Path(sys.argv[1]), Path(sys.argv[2]))
    with threadpool_limits(1):
        for part in chosen:
            print_table(*HEADINGS[part], part(present))
