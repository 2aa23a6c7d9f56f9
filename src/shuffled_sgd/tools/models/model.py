"""A linear model, with all that turned the training file into its features."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.definitions.losses import Loss
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.inputs.dataframes import column_names, is_frame
from shuffled_sgd.inputs.label_coding import Coding
from shuffled_sgd.inputs.preparation import Preparation
from shuffled_sgd.inputs.scratch import row_blocks
from shuffled_sgd.readers.read import read_to_predict
from shuffled_sgd.words import number

OTHERS = "others"  # the label of every class but the positive one, where there are several


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `shuffled-sgd train` saved. Get one from `load_model`."""

    _loss: Loss
    _coding: Coding
    _preparation: Preparation
    _weights: np.ndarray  # a row for each column of the preparation, and a column for each output
    _encoding: dict[str, Any]  # the training file's `Dataset.encoding`
    _width_is_known: bool = True  # older folders omit a sparse matrix's last, empty columns

    def __repr__(self) -> str:
        return f"<Model: {self._loss.name} loss, {self._preparation.width:,} features>"

    @property
    def classes(self) -> list[Any]:
        """The labels that it predicts, in the order of `predict_proba`. Empty for regression."""
        return list(map(_as_label, class_names(self._coding)))

    def predict(self, rows: Any, **options: Any) -> np.ndarray:
        """The predicted label or number of each row.

        Parameters
        ----------
        rows : data frame, array, sparse matrix or path
            A frame's or a file's columns are matched by name, and the labels may be absent. An
            array holds the features in the training file's order.
        **options
            For a file that is saved otherwise than the training file, such as `separator=";"`.

        Returns
        -------
        ndarray of shape (n,)
            A row that cannot be scored gets NaN, or None where labels are text.
        """
        return self._predictions(self._outputs_with_warnings(rows, options))

    def predict_proba(self, rows: Any, **options: Any) -> np.ndarray:
        """The probability of each class, for the logistic and the softmax loss.

        Parameters
        ----------
        rows, **options
            As in `predict`.

        Returns
        -------
        ndarray of shape (n, len(classes))
            A row that cannot be scored gets NaN.
        """
        if not self._loss.likelihood:
            raise InputError(
                f"{self._loss.name} loss gives no probabilities: only logistic and softmax do"
            )
        return _probabilities(self._outputs_with_warnings(rows, options))

    # The rest serves the commands.

    def prediction_table(self, rows: Any, **options: Any) -> tuple[pd.DataFrame, list[str]]:
        """What `shuffled-sgd predict` writes, and the notes that it prints."""
        outputs, notes = self._read_outputs(rows, options)
        table = {"prediction": outputs[:, 0]}
        if self.classes:  # in a type that keeps whole numbers whole beside empty cells
            table["prediction"] = pd.Series(self._chosen_labels(outputs)).convert_dtypes()
        if self._loss.likelihood:
            names = [f"probability_{name}" for name in class_names(self._coding)]
            table |= dict(zip(names, _probabilities(outputs).T, strict=True))
        return pd.DataFrame(table), notes

    def outputs(self, matrix: Any) -> np.ndarray:
        """The linear function's values, n × 1 or n × classes, for rows of finite features."""
        weights = self._weights[:, 0] if self._weights.shape[1] == 1 else self._weights
        return self._preparation.predict(matrix, weights).reshape(matrix.shape[0], -1)

    def _predictions(self, outputs: np.ndarray) -> np.ndarray:
        if not self.classes:
            return outputs[:, 0]
        labels = self._chosen_labels(outputs)
        if any(isinstance(label, str) for label in self.classes):
            return labels
        return labels.astype(float) if np.isnan(outputs).any() else np.array(labels.tolist())

    def _chosen_labels(self, outputs: np.ndarray) -> np.ndarray:
        labels = np.array(self.classes, object)[chosen_classes(outputs)]
        labels[np.isnan(outputs[:, 0])] = None
        return labels

    def _outputs_with_warnings(self, rows: Any, options: dict[str, Any]) -> np.ndarray:
        outputs, notes = self._read_outputs(rows, options)
        for note in notes:
            if note.startswith("Warning: "):
                warnings.warn(note.removeprefix("Warning: "), stacklevel=3)
        return outputs

    def _read_outputs(self, rows: Any, options: dict[str, Any]) -> tuple[np.ndarray, list[str]]:
        """The outputs of every input row, NaN where it cannot be scored, and the reader's notes."""
        dataset = self._read(rows, options)
        matrix: Any = dataset.matrix
        kept = np.ones(dataset.shape[0], bool) if dataset.kept is None else dataset.kept
        finite, places = _finite_rows(matrix), np.flatnonzero(kept)
        outputs = np.full((len(kept), self._weights.shape[1]), np.nan)
        if finite.any():
            with np.errstate(over="ignore", invalid="ignore"):
                outputs[places[finite]] = self.outputs(matrix if finite.all() else matrix[finite])
        unscored, notes = ~np.isfinite(outputs).all(axis=1), [n.line() for n in dataset.notes]
        outputs[unscored] = np.nan
        if unscored.any():
            notes.append(
                f"Warning: {unscored.sum():,} of {len(kept):,} rows have no prediction, since a"
                f" value is missing or is not a finite number. The first is row"
                f" {unscored.argmax() + 1:,}."
            )
        return outputs, notes

    def _read(self, rows: Any, options: dict[str, Any]) -> Dataset:
        width, features = self._preparation.width, self._encoding.get("features", ())
        name = rows if isinstance(rows, str | Path) else "rows"
        if is_frame(rows) and not isinstance(rows, pd.DataFrame):  # polars or Arrow
            rows = pd.DataFrame({each: np.asarray(rows[each]) for each in column_names(rows)})
        elif not (isinstance(rows, str | Path | pd.DataFrame) or sparse.issparse(rows)):
            if (rows := checks.array("rows", rows)).ndim != 2:
                raise InputError(f"rows must have rows and columns; its shape is {rows.shape}")
            if rows.shape[1] == len(features):
                rows = pd.DataFrame(rows, columns=features)
            elif features:
                raise InputError(
                    f"rows: has {rows.shape[1]} columns, but the training table had"
                    f" {len(features)} features; a data frame is matched by name"
                )
        if isinstance(rows, str | Path | pd.DataFrame):
            dataset = read_to_predict(rows, self._encoding | {"width": width}, options)
        elif sparse.issparse(rows):
            dataset = Dataset(sparse.csr_array(rows))
        else:
            dataset = Dataset(checks.real_array("rows", rows))
        found = dataset.shape[1]
        if found > width and not self._width_is_known and sparse.issparse(dataset.matrix):
            return replace(dataset, matrix=dataset.matrix[:, :width])
        if found != width:
            cure = "; name the columns to leave out with --target or --drop" * (found > width)
            raise InputError(f"{name}: has {found} features, but the model takes {width}{cure}")
        return dataset


def class_names(coding: Coding) -> list[str]:
    """The classes that a model tells apart. Of two, the positive one comes last."""
    if (positive := coding.positive) is None:
        return list(coding.classes)
    rest = [name for name in coding.classes if name != positive]
    if len(rest) > 1 or coding.sets:
        return [OTHERS if positive != OTHERS else f"not {OTHERS}", positive]
    return [*(rest or ["-1"]), positive]  # labels of ±1 may have come with one sign alone


def chosen_classes(outputs: np.ndarray) -> np.ndarray:
    """For each row, the place of its predicted class in `class_names`."""
    return outputs.argmax(axis=1) if outputs.shape[1] > 1 else (outputs[:, 0] > 0).astype(int)


def _probabilities(outputs: np.ndarray) -> np.ndarray:
    # The logistic function of z is the softmax of 0 and z.
    logits = outputs if outputs.shape[1] > 1 else np.c_[np.zeros(len(outputs)), outputs]
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _as_label(name: str) -> str | float:
    value = number(name)
    return name if value is None else int(value) if value.is_integer() else value


def _finite_rows(matrix: Any) -> np.ndarray:
    finite = np.ones(matrix.shape[0], bool)
    if sparse.issparse(matrix):
        entries = np.flatnonzero(~np.isfinite(matrix.data))
        finite[np.searchsorted(matrix.indptr, entries, "right") - 1] = False
    else:
        for rows in row_blocks(matrix):
            finite[rows] = np.isfinite(matrix[rows]).all(axis=1)
    return finite
