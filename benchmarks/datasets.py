"""The data of the benchmarks, by the names in their tables. Each is read when first needed."""

import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize, scale

from shuffled_sgd.datasets.images import read_idx
from shuffled_sgd.readers.read import read_file

A9A, A9A_STANDARDISED = "a9a", "a9a, standardised"
RCV1 = "rcv1_subsets"
NEWS_UNIT, NEWS_TFIDF = "news20_multiclass, unit rows", "news20_multiclass, tf-idf"
MNIST, MNIST_STANDARDISED = "MNIST", "10,000 MNIST images, standardised"
MNIST_UNIT = "MNIST / 255"
CIFAR = "CIFAR-10"
DUKE, HOUSING, SONAR = "duke", "housing_scale", "sonar"


class Datasets:
    def __init__(self, data: Path, copies: Path) -> None:
        self.folder = data
        a9a, news = data / "mirror/a9a", data / "own/news20_multiclass.bz2"
        mnist = data / "mirror/train-images-idx3-ubyte.gz"
        self._sources: dict[str, tuple[Path, Callable[[Any], Any]]] = {
            A9A: (a9a, _as_it_is),
            A9A_STANDARDISED: (a9a, lambda A: scale(A.toarray())),
            RCV1: (data / "own/rcv1_subsets.bz2", _as_it_is),
            NEWS_UNIT: (news, normalize),
            NEWS_TFIDF: (news, TfidfTransformer().fit_transform),
            MNIST: (mnist, _as_it_is),
            MNIST_STANDARDISED: (mnist, lambda A: scale(A[:10_000].astype(float))),
            MNIST_UNIT: (mnist, lambda A: A / 255),
            DUKE: (data / "mirror/duke.bz2", _as_it_is),
            HOUSING: (data / "own/housing_scale", _as_it_is),
            SONAR: (data / "mirror/sonar_scale", _as_it_is),
            CIFAR: (copies / "cifar10", _as_it_is),
        }
        for path in sorted({path for path, _ in self._sources.values() if not path.exists()}):
            print(f"{path} is absent, so its rows are left out", file=sys.stderr)

    def each(self, *names: str) -> Iterator[tuple[str, Any, np.ndarray]]:
        """The name, matrix and labels of those that are present."""
        for name in names:
            path, transform = self._sources[name]
            if path.exists():
                dataset = _read(path)
                A = transform(dataset.matrix)
                yield name, A, dataset.labels[: A.shape[0]]


def two_classes(labels: np.ndarray) -> np.ndarray:
    return np.where(labels > (labels.min() + labels.max()) / 2, 1.0, -1.0)


def _as_it_is(A: Any) -> Any:
    return A


@cache
def _read(path: Path) -> Any:
    if path.name.endswith("idx3-ubyte.gz"):
        return read_idx(path, path.with_name("train-labels-idx1-ubyte.gz"))
    return read_file(path)
