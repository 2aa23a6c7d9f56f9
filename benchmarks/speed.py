"""The library against its peers, side by side on one thread.

python -m benchmarks.speed DATA_FOLDER [constants|batches|sgd|threads ...]
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

import shuffled_sgd as ss
from benchmarks import peers
from benchmarks.stand_ins import cell_images, text_matrix
from shuffled_sgd.data.images import read_idx
from shuffled_sgd.data.read import read_file
from shuffled_sgd.experiments.gaussian import batch_sweep, divisors, gaussian
from shuffled_sgd.orders import permutation
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.sweep import sweep

ORDERS, REPEATS = 100, 3
SWEEP_EPOCHS = 20  # fewer than ORDERS, or the peer would take very long
MAX_EXPLICIT_ROWS = 21_000  # two n × n matrices then take 7 GB

Data = dict[str, tuple[Any, np.ndarray]]


class Row(NamedTuple):
    work: str
    data: str
    ours: float
    peer: float
    target: float  # times faster; below 1, the inverse of a number of products

    def __str__(self) -> str:
        gain = self.peer / self.ours
        shown = f"{gain:.1f}× | {self.target:g}×"
        if self.target < 1:
            shown = f"{1 / gain:.1f} products | {1 / self.target:g}"
        verdict = "met" if gain >= self.target else "**missed**"
        times = f"{1e3 * self.ours:,.2f} | {1e3 * self.peer:,.2f}"
        return f"| {self.work} | {self.data} | {times} | {shown} | {verdict} |"


def seconds(work: Callable[[], Any], repeats: int = REPEATS) -> tuple[float, Any]:
    """The median time, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return median(times), result


def race(*works: Callable[[], Any]) -> list[tuple[float, Any]]:
    """`seconds` for each, taken in turns so that a busy spell of the machine hits all alike."""
    rounds = [[seconds(work, 1) for work in works] for _ in range(REPEATS)]
    return [(median(t for t, _ in runs), runs[0][1]) for runs in zip(*rounds, strict=True)]


def load(folder: Path) -> Data:
    """The stand-ins, and whichever real files `folder` has."""
    data = {}
    if folder.is_dir():
        a9a = read_file(folder / "mirror/a9a")
        news = read_file(folder / "own/news20_multiclass.bz2")
        mnist = read_idx(*sorted(folder.glob("mirror/train-*-ubyte.gz")))
        data["a9a"] = a9a.matrix, a9a.labels
        data["news20_multiclass"] = normalize(news.matrix), np.where(news.labels > 10, 1.0, -1.0)
        data["MNIST"] = mnist.matrix, np.where(mnist.labels > 4, 1.0, -1.0)
    else:
        print(f"{folder} is absent, so only the stand-ins run", file=sys.stderr)
    stand_ins = {name: text_matrix(name) for name in ("rcv1", "news20")}
    stand_ins["BBBC005"] = np.array([image.ravel() for image in cell_images(400)])
    for name, A in stand_ins.items():
        data[f"stand-in for {name}"] = A, np.random.default_rng(0).choice([-1.0, 1.0], A.shape[0])
    return data


def peer_seconds(l_hat: Callable[[np.ndarray], float], n: int, ours: np.ndarray) -> float:
    """The median over the first orders, on which both sides must agree."""
    runs = [seconds(partial(l_hat, permutation(n, 0, k)), 1) for k in range(REPEATS)]
    np.testing.assert_allclose(ours[:REPEATS], [value for _, value in runs], rtol=1e-6)
    return median(elapsed for elapsed, _ in runs)


def dense_gram(A: sparse.csr_array) -> np.ndarray:
    gram, transposed = np.empty((A.shape[0],) * 2), A.T.tocsr()
    for first in range(0, len(gram), 1000):
        gram[first : first + 1000] = (A[first : first + 1000] @ transposed).toarray()
    return gram


def constants(data: Data) -> Iterator[Row]:
    for name, (A, _) in data.items():
        total, frame = seconds(partial(ss.sample_constants, A, ORDERS))
        row = partial(Row, data=name, ours=total / ORDERS)
        against = partial(peer_seconds, n=A.shape[0], ours=frame.l_hat.to_numpy())
        if sparse.issparse(A):
            if A.shape[0] <= MAX_EXPLICIT_ROWS:
                peer = against(partial(peers.explicit_l_hat, dense_gram(A)))
                yield row("L̂, explicit matrix", peer=peer, target=100)
            yield row("L̂, matrix-free", peer=against(partial(peers.sparse_l_hat, A)), target=10)
        else:
            yield row("L̂, matrix-free", peer=against(partial(peers.dense_l_hat, A)), target=100)
        if not name.startswith("stand-in"):
            B, x = A.astype(float), np.ones(A.shape[1])
            floor, _ = seconds(lambda B=B, x=x: B.T @ (B @ x), 21)
            yield row("L̂, one product", peer=floor, target=1 / 8)


def batches(_: Data) -> Iterator[Row]:
    for n in (100, 500, 1000, 2000):
        A = gaussian(n, 500, 0)
        total, frame = seconds(partial(batch_sweep, A, ORDERS, 0))
        order = permutation(n, 0, 0)
        peer, values = seconds(
            lambda A=A, order=order: [peers.svd_l_tilde(A, order, b) for b in divisors(len(A))]
        )
        np.testing.assert_allclose(frame.l_tilde[frame.order == 0], values, rtol=1e-6)
        yield Row("L̃ sweep", f"Gaussian, n = {n}", total / ORDERS, peer, 5)


def sgd(data: Data) -> Iterator[Row]:
    for name, (A, y) in data.items():
        if "BBBC005" not in name:
            yield from _sgd_rows(name, A, y)


def _sgd_rows(name: str, A: Any, y: np.ndarray) -> Iterator[Row]:
    """`ss.sgd` also evaluates f and averages after every epoch; the peer does neither."""
    steps = np.geomspace(1e-3, 1, 16) / ss.l_max(A)
    fit = partial(peers.fit, A.astype(float), y)
    (whole, _), (bare, _), (peer, _) = race(
        partial(ss.sgd, A, y, "logistic", steps[8], ORDERS),
        partial(_bare_epochs, A, y, steps[8]),
        partial(fit, steps[8], ORDERS),
    )
    yield Row("SGD epoch in `ss.sgd`", name, whole / ORDERS, peer / ORDERS, 1.5)
    yield Row("SGD epoch alone", name, bare / ORDERS, peer / ORDERS, 1.5)
    ours, _ = seconds(lambda: sweep(Problem.of(A, y, "logistic"), steps, SWEEP_EPOCHS))
    peer = len(steps) * median(seconds(partial(fit, step, SWEEP_EPOCHS), 1)[0] for step in steps)
    yield Row("16 steps", name, ours / SWEEP_EPOCHS, peer / SWEEP_EPOCHS, 6)


def _bare_epochs(A: Any, y: np.ndarray, step: float) -> None:
    """The peer's own work: set-up, shuffles and updates."""
    problem, columns = Problem.of(A, y, "logistic").compacted()
    x = np.zeros(len(columns))
    for k in range(ORDERS):
        problem.epoch(permutation(len(y), 0, k), 1, np.array([step]), x)


def threads(data: Data) -> Iterator[Row]:
    for name, (A, _) in data.items():
        work = partial(ss.sample_constants, A, ORDERS)
        (one, alone), (two, together) = race(work, partial(work, threads=2))
        np.testing.assert_array_equal(alone, together)
        yield Row("2 threads", name, two / ORDERS, one / ORDERS, 1.7)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (constants, batches, sgd, threads)}
    loaded = load(Path(sys.argv[1]))
    print("| Work | Data | Ours (ms) | Peer (ms) | Result | Target | |")
    print("|---|---|--:|--:|--:|--:|---|")
    with threadpool_limits(1):
        for part in sys.argv[2:] or parts:
            for result in parts[part](loaded):
                print(result, flush=True)
