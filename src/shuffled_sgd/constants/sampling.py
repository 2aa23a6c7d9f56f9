"""The constants of many orders."""

import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from time import monotonic
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from tqdm import tqdm

from shuffled_sgd.constants.smoothness import CONSTANTS, Smoothness
from shuffled_sgd.definitions.choices import named
from shuffled_sgd.definitions.schemes import Theorems, scheme_named
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.orders import EpochOrders, SchemeLike
from shuffled_sgd.progress import with_progress

Orders = list[np.ndarray]
Values = list[tuple[float, ...]]

PAPERS_CONSTANTS = "l_hat", "l_tilde"
_TIMED_SECONDS = 2  # the first orders are timed for so long
_LONG_WAIT = 10  # a forecast above so many seconds is printed


def sample_constants(
    A: Any,
    permutations: int = 1000,
    batch_size: int = 1,
    weights: ArrayLike | None = None,
    seed: int = 0,
    *,
    constants: Sequence[str] = PAPERS_CONSTANTS,
    scheme: SchemeLike = "rr",
    first: int = 0,
    threads: int = 1,
    progress: bool = False,
) -> pd.DataFrame:
    """The constants of the orders that a scheme gives in the epochs first, first + 1, ….

    Parameters
    ----------
    A, batch_size, weights
        As in `l_hat`.
    permutations : int
        The number of orders.
    seed : int
        With the epoch and n, it decides each random order, as it does in `sgd`.
    constants : sequence of str
        Any of "l_hat", "l_tilde" and "l_triangle".
    scheme : str or callable
        The name of a scheme, or a function from the epoch, counted from 0, to its order. Its
        epochs must visit each row once, in an order that does not depend on a run.
    first : int
        The first epoch.
    threads : int
        The number of threads, which changes no digit of the result.
    progress : bool
        Show a bar on a terminal.

    Returns
    -------
    pandas.DataFrame
        A column for each constant, and a row for each order, indexed by its epoch.
    """
    permutations = checks.count("permutations", permutations)
    first, scheme = checks.whole_number("first", first, 0), scheme_named(scheme)
    smoothness = Smoothness.of(A, weights, orders=1 if scheme.repeats else permutations)
    return sample(
        smoothness,
        epochs=range(first, first + permutations),
        batch_size=batch_size,
        seed=seed,
        constants=np.ravel(constants).tolist(),
        scheme=scheme,
        threads=threads,
        progress=progress,
    )


def sample(
    smoothness: Smoothness,
    epochs: range,
    batch_size: int,
    seed: int,
    constants: Sequence[str] = PAPERS_CONSTANTS,
    scheme: SchemeLike = "rr",
    threads: int = 1,
    progress: bool = False,
) -> pd.DataFrame:
    """`sample_constants` for a matrix that is already set up."""
    b = checks.batch_size(batch_size, smoothness.n)
    threads = checks.whole_number("threads", threads, 1)
    # An empty list gets the message for an unknown name.
    methods = [named("each constant", name, CONSTANTS) for name in constants or [""]]
    source = EpochOrders(smoothness.n, scheme, seed, batch_size=b)
    if Theorems.ANY_ORDERS not in source.scheme.theorems:
        raise InputError(f"{source.scheme.name!r} has no L̂ or L̃: an epoch must visit each row once")
    if source.scheme.adaptive:
        raise InputError(f"the orders of {source.scheme.name!r} exist only within a run of SGD")

    def measure(orders: Orders) -> Values:
        columns = [method(smoothness, orders, b) for method in methods]
        return list(zip(*columns, strict=True))

    distinct = epochs[:1] if source.scheme.repeats else epochs
    # The orders are drawn one by one on this thread: a user's function may not be thread-safe.
    orders = map(source.order_for, distinct)
    groups = _in_groups(orders, smoothness.scaled.orders_at_once)
    if threads > 1:
        results = _on_threads(smoothness, measure, groups, threads)
    else:
        results = map(measure, groups)
    values: Iterator[Any] = chain.from_iterable(results)
    if progress:
        values = _with_forecast(values, len(distinct))
    rows = list(with_progress(values, "orders", len(distinct), progress))
    if source.scheme.repeats:
        rows *= len(epochs)
    return pd.DataFrame(rows, pd.Index(epochs, name="order"), list(constants))


def _in_groups(orders: Iterator[np.ndarray], size: int) -> Iterator[Orders]:
    while group := list(islice(orders, size)):
        yield group


def _with_forecast(values: Iterator[Any], total: int) -> Iterator[Any]:
    """Pass the values on. If they come slowly, print a forecast once, even without a progress bar.

    Nearly orthogonal rows, as from thousands of categories, give close eigenvalues, and Lanczos
    then takes twenty times its usual steps.
    """
    yield next(values)  # untimed, since it may compile
    start = monotonic()
    for done, value in enumerate(values, 1):
        yield value
        elapsed = monotonic() - start
        if elapsed > _TIMED_SECONDS and (left := elapsed * (total - 1 - done) / done) > _LONG_WAIT:
            wait = f"Sampling {total:,} orders needs about {left:,.0f} s more."
            tqdm.write(f"{wait} Fewer permutations change no proved value.", sys.stderr)
            break
    yield from values


def _on_threads(
    smoothness: Smoothness,
    measure: Callable[[Orders], Values],
    groups: Iterator[Orders],
    threads: int,
) -> Iterator[Values]:
    """`map(measure, groups)` on several threads, with only a few groups in memory at a time."""
    pool, pending = ThreadPoolExecutor(threads), deque[Future[Values]]()
    try:
        first, *others = next(groups)
        with smoothness.scaled.using_threads(pool):
            head = measure([first])  # the first order computes what all share, such as Γ
        yield head
        for group in chain([others], groups):
            pending.append(pool.submit(measure, group))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    finally:
        pool.shutdown(cancel_futures=True)
