"""Time and memory at ten times the rows and at ten times the columns.

python -m benchmarks.scaling
"""

import tracemalloc
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

import shuffled_sgd as ss
from benchmarks.speed import seconds

ORDERS = 20
# Too many rows for a Gram matrix, so that all three sizes take the same route.
SHAPES = {"dense": (20_000, 500), "sparse": (20_000, 20_000)}


def matrix(kind: str, n: int, d: int) -> Any:
    rng = np.random.default_rng(0)
    if kind == "dense":
        return rng.integers(0, 256, (n, d), np.uint8)
    A = sparse.random_array((n, d), density=0.003, format="csr", rng=rng)
    A.sort_indices()
    return A


def measure(A: Any) -> tuple[float, float]:
    """Milliseconds for each order, and the most megabytes held beside the matrix."""
    work = partial(ss.sample_constants, A, ORDERS)
    elapsed, _ = seconds(work)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return 1e3 * elapsed / ORDERS, peak / 1e6


if __name__ == "__main__":
    print("| Storage | n | d | Time for an order (ms) | Memory beside the matrix (MB) |")
    print("|---|--:|--:|--:|--:|")
    with threadpool_limits(1):
        for kind, (n, d) in SHAPES.items():
            for shape in ((n, d), (10 * n, d), (n, 10 * d)):
                time, memory = measure(matrix(kind, *shape))
                print(f"| {kind} | {shape[0]:,} | {shape[1]:,} | {time:.1f} | {memory:.1f} |")
