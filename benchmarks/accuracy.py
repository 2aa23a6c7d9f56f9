"""The estimators against scikit-learn's on held-out rows, all at their defaults, on one thread.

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
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier, SGDRegressor
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.preprocessing import Normalizer, StandardScaler
from threadpoolctl import threadpool_limits

import shuffled_sgd as ss
from shuffled_sgd.readers.read import read_file

FOLDS = 5
MANY_ROWS = 10_000  # then only the first fold is run

CLASSIFIERS = {
    "ours": ss.ShuffledSGDClassifier(),
    "auto": ss.ShuffledSGDClassifier(step="auto"),
    "SGDClassifier": SGDClassifier(random_state=0),
    "LogisticRegression": LogisticRegression(),
}
REGRESSORS = {
    "ours": ss.ShuffledSGDRegressor(),
    "auto": ss.ShuffledSGDRegressor(step="auto"),
    "SGDRegressor": SGDRegressor(random_state=0),
    "Ridge": Ridge(),
}
TABLES = ["mirror/sonar_scale", "mirror/duke.bz2", "mirror/leu.bz2", "own/heart_scale", "own/w1a"]
TABLES += ["mirror/a9a", MNIST := "mirror/train-images-idx3-ubyte.gz"]
TEXTS = ["own/rcv1_subsets.bz2", "own/news20_multiclass.bz2"]

Case = tuple[str, Any, np.ndarray, Any]  # name, X, y, scaler


def from_file(folder: Path, name: str) -> Case:
    dataset = read_file(folder / name)
    X, y = dataset.matrix, np.asarray(dataset.labels)
    if name in TEXTS:
        return Path(name).stem, X, y, Normalizer()
    if name == MNIST:  # on all of it, SGDClassifier alone takes minutes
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
    if isinstance(model, ss.ShuffledSGDClassifier | ss.ShuffledSGDRegressor):  # compile first
        clone(model).set_params(epochs=1).fit(*train)
    start = time.process_time()
    model = clone(model).fit(*train)
    seconds, (X, y) = time.process_time() - start, test
    if not is_classifier(model):
        loss = mean_squared_error(y, model.predict(X))
    else:
        has_odds = hasattr(model, "predict_proba")
        loss = log_loss(y, model.predict_proba(X), labels=model.classes_) if has_odds else np.nan
    return {"score": model.score(X, y), "loss": loss, "seconds": seconds}


def compare(cases: Iterator[Case], models: dict[str, Any]) -> pd.DataFrame:
    rows = []
    for name, X, y, scaler in cases:
        splitter = StratifiedKFold if is_classifier(models["ours"]) else KFold
        folds = list(splitter(FOLDS, shuffle=True, random_state=0).split(X, y))
        for train, test in folds[: 1 if len(y) >= MANY_ROWS else FOLDS]:
            parts = (scaler.fit_transform(X[train]), y[train]), (scaler.transform(X[test]), y[test])
            for label, model in models.items():
                rows.append({"data": name, "model": label} | held_out(model, *parts))
                print(rows[-1], file=sys.stderr)
    table = pd.DataFrame(rows).pivot_table(index="data", columns="model", sort=False)
    table.loc["mean"] = table.mean()
    return table


def main(folder: Path) -> None:
    for cases, models in ((classification, CLASSIFIERS), (regression, REGRESSORS)):
        table = compare(cases(folder), models)
        table.columns = [f"{measure}: {model}" for measure, model in table.columns]
        print(table.to_markdown(floatfmt=".3f"), end="\n\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        main(Path(sys.argv[1]))
