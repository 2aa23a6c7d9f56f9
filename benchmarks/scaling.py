"""The time and memory of what users call, at a usual number of rows and at ten times it.

python -m benchmarks.scaling
"""

import io
import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import savemat
from threadpoolctl import threadpool_limits

import shuffled_sgd as ss
from benchmarks.timing import print_table
from shuffled_sgd.tools.cli.main import main

ROWS, ORDERS, EPOCHS = 20_000, 5, 10


def dense(n: int, rng: np.random.Generator) -> np.ndarray:
    return rng.random((n, 100))


def flat(n: int, rng: np.random.Generator) -> sparse.csr_array:
    """A sparse matrix whose top eigenvalues are close, so that no order gets a warm start."""
    columns, starts = rng.integers(50_000, size=10 * n), 10 * np.arange(n + 1)
    return sparse.csr_array((rng.standard_normal(10 * n), columns, starts), (n, 50_000))


KINDS = {"Dense, 100 columns": dense, "Sparse, 10 of 50,000 columns, flat spectrum": flat}


def calls(make: Callable[..., Any], n: int, folder: Path) -> dict[str, Callable[[], Any]]:
    rng = np.random.default_rng(0)
    A = make(n, rng)
    scores = A @ rng.standard_normal(A.shape[1]) + rng.standard_normal(n)
    y, file = np.where(scores > np.median(scores), 1.0, -1.0), folder / f"{n}.mat"
    savemat(file, {"A": A, "y": y})
    train = ["train", str(file), "--target=y", "--loss=logistic", f"--epochs={EPOCHS}"]
    train += ["--force", f"--output={folder / 'trained'}"]
    return {
        "`analyze`": partial(ss.analyze, A, y, "logistic", permutations=ORDERS, epochs=EPOCHS),
        "`loss_bound`": partial(ss.loss_bound, A, y, "logistic", epochs=EPOCHS),
        "`shuffled-sgd train`": partial(main, train, standalone_mode=False),
    }


def measure(call: Callable[[], Any]) -> tuple[str, str]:
    """Seconds, and the most megabytes that the call held."""
    with redirect_stdout(io.StringIO()):
        start = time.perf_counter()
        call()
        seconds = time.perf_counter() - start
        tracemalloc.start()
        call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{seconds:.2f}", f"{peak / 1e6:.0f}"


def rows(folder: Path) -> Iterator[tuple[str, ...]]:
    for kind, make in KINDS.items():
        usual, tenfold = (calls(make, n, folder) for n in (ROWS, 10 * ROWS))
        for name, call in usual.items():
            with redirect_stdout(io.StringIO()):
                call()  # it may have to compile
            seconds, memory = zip(measure(call), measure(tenfold[name]), strict=True)
            yield name, kind, *seconds, *memory


if __name__ == "__main__":
    numbers = [f"{ROWS:,} rows (s)", f"{10 * ROWS:,} (s)", f"{ROWS:,} (MB)", f"{10 * ROWS:,} (MB)"]
    with threadpool_limits(1), TemporaryDirectory() as scratch:
        print_table(["Call", "Generated data"], numbers, rows(Path(scratch)))
