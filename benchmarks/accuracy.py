"""The estimators on data as it is saved, against scikit-learn's usual pipelines, on one thread.

python -m benchmarks.accuracy DATA_FOLDER
"""

import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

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
from shuffled_sgd.readers.read import read_file

FOLDS = 5
MANY_ROWS = 10_000  # then only the first fold is run

TABLES = ["mirror/sonar_scale", "mirror/duke.bz2", "mirror/leu.bz2", "own/heart_scale", "own/w1a"]
TABLES += ["mirror/a9a", MNIST := "mirror/train-images-idx3-ubyte.gz"]
TEXTS = ["own/rcv1_subsets.bz2", "own/news20_multiclass.bz2"]

Case = tuple[str, Any, np.ndarray, Any]  # name, X, y, and the peer's scaler


def from_file(folder: Path, name: str) -> Case:
    dataset = read_file(folder / name)
    X, y = dataset.matrix, np.asarray(dataset.labels)
    if name in TEXTS:
        return Path(name).stem, X, y, Normalizer()
    if name == MNIST:  # to keep the benchmark short
        return f"mnist, first {MANY_ROWS:,}", X[:MANY_ROWS], y[:MANY_ROWS], StandardScaler()
    return Path(name).stem, X.toarray() if sparse.issparse(X) else X, y, StandardScaler()


def bundled(name: str) -> Case:
    return name, *getattr(datasets, f"load_{name}")(return_X_y=True), StandardScaler()


def classification(folder: Path) -> Iterator[Case]:
    yield from map(bundled, ["iris", "wine", "breast_cancer", "digits"])
    yield from (from_file(folder, name) for name in TABLES + TEXTS if (folder / name).exists())


def regression(folder: Path) -> Iterator[Case]:
    yield bundled("diabetes")
    if (folder / (name := "own/housing_scale")).exists():
        yield from_file(folder, name)


def held_out(model: Any, train: tuple[Any, Any], test: tuple[Any, Any]) -> dict[str, float]:
    with warnings.catch_warnings(record=True, action="always") as caught:
        start = time.process_time()
        model = clone(model).fit(*train)
        seconds, (X, y) = time.process_time() - start, test
    if is_classifier(model):
        loss = log_loss(y, model.predict_proba(X), labels=model.classes_)
    else:
        loss = mean_squared_error(y, model.predict(X))
    return {"score": model.score(X, y), "loss": loss, "seconds": seconds, "warnings": len(caught)}


def compare(cases: Iterator[Case], ours: Any, peer: Any) -> pd.DataFrame:
    rows = []
    for name, X, y, scaler in cases:
        with warnings.catch_warnings(action="ignore"):
            clone(ours).set_params(epochs=1).fit(X, y)  # compile first
        splitter = StratifiedKFold if is_classifier(ours) else KFold
        folds = list(splitter(FOLDS, shuffle=True, random_state=0).split(X, y))
        for train, test in folds[: 1 if len(y) >= MANY_ROWS else FOLDS]:
            parts = (X[train], y[train]), (X[test], y[test])
            for label, model in {"ours": ours, "peer": make_pipeline(scaler, peer)}.items():
                rows.append({"data": name, "model": label} | held_out(model, *parts))
                print(rows[-1], file=sys.stderr)
    table = pd.DataFrame(rows).pivot_table(index="data", columns="model", sort=False)
    table.loc["mean"] = table.mean()
    table.columns = [f"{measure}: {model}" for measure, model in table.columns]
    return table


def main(folder: Path) -> None:
    for table in (
        compare(classification(folder), ss.ShuffledSGDClassifier(), LogisticRegression()),
        compare(regression(folder), ss.ShuffledSGDRegressor(), Ridge()),
    ):
        print(table.to_markdown(floatfmt=".4f"), end="\n\n")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(Path(sys.argv[1]))
