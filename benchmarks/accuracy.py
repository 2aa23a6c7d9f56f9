"""The default fit on data as it is saved, against scikit-learn's usual pipelines, on one thread.

python -m benchmarks.accuracy DATA_FOLDER [TABLES_FOLDER]

TABLES_FOLDER holds the CSV files of `benchmarks.tables`, and is DATA_FOLDER/tables by default.
"""

import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import datasets
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from threadpoolctl import threadpool_limits

import shuffled_sgd as ss
from benchmarks.tables import FOLDS, compare_on_tables
from shuffled_sgd.readers.read import read_file

MANY_ROWS = 10_000  # from so many rows on, only the first fold is run

MNIST = "mirror/train-images-idx3-ubyte.gz"
TEXTS = ["own/rcv1_subsets.bz2", "own/news20_multiclass.bz2"]
CLASSIFICATION_FILES = [
    "mirror/sonar_scale",
    "mirror/duke.bz2",
    "mirror/leu.bz2",
    "own/heart_scale",
    "own/w1a",
    "mirror/a9a",
    MNIST,
    *TEXTS,
]


class Case(NamedTuple):
    name: str
    X: Any
    y: np.ndarray
    scaler: Any  # the peer's


def from_files(folder: Path, names: list[str]) -> Iterator[Case]:
    for name in names:
        path = folder / name
        if not path.exists():
            print(f"{path} is absent, so its row is left out", file=sys.stderr)
            continue
        dataset = read_file(path)
        X, y = dataset.matrix, np.asarray(dataset.labels)
        if name in TEXTS:
            yield Case(path.stem, X, y, Normalizer())
        elif name == MNIST:  # a part of it, to keep the benchmark short
            title = f"mnist, first {MANY_ROWS:,}"
            yield Case(title, X[:MANY_ROWS], y[:MANY_ROWS], StandardScaler())
        else:
            yield Case(path.stem, X.toarray() if sparse.issparse(X) else X, y, StandardScaler())


def bundled(name: str) -> Case:
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    return Case(name, X, y, StandardScaler())


def classification(folder: Path) -> Iterator[Case]:
    yield from map(bundled, ["iris", "wine", "breast_cancer", "digits"])
    yield from from_files(folder, CLASSIFICATION_FILES)


def regression(folder: Path) -> Iterator[Case]:
    yield bundled("diabetes")
    yield from from_files(folder, ["own/housing_scale"])


def held_out(model: Any, case: Case, training: np.ndarray, test: np.ndarray) -> dict[str, float]:
    X, y = case.X[training], case.y[training]
    with warnings.catch_warnings(record=True, action="always") as caught:
        start = time.process_time()
        model = clone(model).fit(X, y)
        seconds = time.process_time() - start
    X, y = case.X[test], case.y[test]
    if is_classifier(model):
        loss = log_loss(y, model.predict_proba(X), labels=model.classes_)
    else:
        loss = mean_squared_error(y, model.predict(X))
    return {"score": model.score(X, y), "loss": loss, "seconds": seconds, "warnings": len(caught)}


def compare(cases: Iterator[Case], ours: Any, peer: Any) -> pd.DataFrame:
    rows = []
    for case in cases:
        with warnings.catch_warnings(action="ignore"):
            clone(ours).fit(case.X, case.y)  # so that no timed fit compiles
        splitter = StratifiedKFold if is_classifier(ours) else KFold
        folds = list(splitter(FOLDS, shuffle=True, random_state=0).split(case.X, case.y))
        for training, test in folds[: 1 if len(case.y) >= MANY_ROWS else FOLDS]:
            for label, model in {"ours": ours, "peer": make_pipeline(case.scaler, peer)}.items():
                result = held_out(model, case, training, test)
                rows.append({"data": case.name, "model": label, **result})
                print(rows[-1], file=sys.stderr)
    table = pd.DataFrame(rows).pivot_table(index="data", columns="model", sort=False)
    table.loc["mean"] = table.mean()
    table.columns = [f"{measure}: {model}" for measure, model in table.columns]
    return table


def main(folder: Path, tables_folder: Path | None = None) -> None:
    for table in (
        compare(classification(folder), ss.ShuffledSGDClassifier(), LogisticRegression()),
        compare(regression(folder), ss.ShuffledSGDRegressor(), Ridge()),
        compare_on_tables(tables_folder or folder / "tables"),
    ):
        if not table.empty:
            print(table.to_markdown(floatfmt=".4f"), end="\n\n")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*map(Path, sys.argv[1:]))
