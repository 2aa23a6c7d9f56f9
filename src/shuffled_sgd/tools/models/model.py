"""A linear model, with the schema and the scaling that turn a file's rows into its features."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from shuffled_sgd.definitions.losses import Loss
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.inputs.dataframes import column_names, is_frame
from shuffled_sgd.inputs.label_coding import Coding
from shuffled_sgd.inputs.preparation import Preparation
from shuffled_sgd.messages import Note, spelled
from shuffled_sgd.readers.read import read_like
from shuffled_sgd.readers.schema import Schema
from shuffled_sgd.words import class_name, listing, number

OTHERS = "others"  # the label of every class but the positive one, where there are several


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `shuffled-sgd train` saved. Get one from `load_model`."""

    _loss: Loss
    _coding: Coding
    _preparation: Preparation
    _weights: np.ndarray  # a row for each column of the preparation, and a column for each output
    _schema: Schema

    def __repr__(self) -> str:
        return f"<Model: {self._loss.name} loss, {self._preparation.width:,} features>"

    @property
    def classes(self) -> list[Any]:
        """The labels that it predicts, in the order of `predict_proba`. Empty for regression."""
        names = class_names(self._coding)
        labels = {name: _as_label(name) for name in (*names, *self._coding.classes)}
        # If one label is text, such as 3+ or 007, so are all.
        is_text = any(isinstance(labels[name], str) for name in self._coding.classes)
        return names if is_text else [labels[name] for name in names]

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
        outputs = self._outputs_with_warnings(rows, options)
        if not self.classes:
            return outputs[:, 0]
        labels = _chosen_labels(outputs, self.classes)
        # `labels` holds Python objects. Text stays so, as do whole numbers too large for a float.
        if any(isinstance(label, str) or abs(label) > 2**53 for label in self.classes):
            return labels
        if np.isnan(outputs).any():
            return labels.astype(float)  # None becomes NaN
        return np.array(labels.tolist())  # NumPy chooses the dtype, so whole numbers stay whole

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

    # The methods below serve the commands, and are not part of the public interface.

    def prediction_table(self, rows: Any, **options: Any) -> tuple[pd.DataFrame, list[Note]]:
        """What `shuffled-sgd predict` writes, and its notes. It fails if no row is scored."""
        outputs, copied, notes = self._read_outputs(rows, options)
        if np.isnan(outputs[:, 0]).all():
            causes = (part for note in notes for part in ("\n", *note.parts))
            raise InputError(f"{rows}: no row can be scored.", *causes)
        names = class_names(self._coding)
        table = {"prediction": outputs[:, 0]}
        if names:
            table["prediction"] = _chosen_labels(outputs, names)
        if self._loss.likelihood:
            columns = [f"probability_{name}" for name in names]
            table |= dict(zip(columns, _probabilities(outputs).T, strict=True))
        copied = copied.rename(columns=lambda name: f"input_{name}" if name in table else name)
        return pd.concat([copied, pd.DataFrame(table)], axis=1), notes

    def outputs(self, matrix: Any) -> np.ndarray:
        """The linear function's values, n × 1 or n × classes, for rows of finite features."""
        weights = self._weights[:, 0] if self._weights.shape[1] == 1 else self._weights
        return self._preparation.predict(matrix, weights).reshape(matrix.shape[0], -1)

    def _outputs_with_warnings(self, rows: Any, options: dict[str, Any]) -> np.ndarray:
        outputs, _, notes = self._read_outputs(rows, options)
        for note in notes:
            if note.is_warning:
                warnings.warn(spelled(note.parts), stacklevel=3)
        return outputs

    def _read_outputs(
        self, rows: Any, options: dict[str, Any]
    ) -> tuple[np.ndarray, pd.DataFrame, list[Note]]:
        """Every row's outputs, NaN where it cannot be scored; the copied columns; and the notes."""
        dataset, copied = read_like(self._schema, self._as_source(rows), "unread", **options)
        matrix: Any = dataset.matrix
        places = np.flatnonzero(dataset.kept)
        outputs = np.full((len(dataset.kept), self._weights.shape[1]), np.nan)
        with np.errstate(over="ignore", invalid="ignore"):
            finite = np.isfinite(matrix.sum(axis=1))
            if finite.any():
                outputs[places[finite]] = self.outputs(matrix if finite.all() else matrix[finite])
        unscored = ~np.isfinite(outputs).all(axis=1)
        notes = list(dataset.notes)
        outputs[unscored] = np.nan
        if unscored.any():
            count = f"{unscored.sum():,} of {len(outputs):,} rows have no prediction"
            cause = "since they lack a value or a finite number, or hold totals"
            first = f"The first is row {unscored.argmax() + 1:,}."
            notes.append(Note(f"{count}, {cause}. {first}", is_warning=True))
        return outputs, copied, notes

    def _as_source(self, rows: Any) -> Any:
        """A path, a pandas frame, or a matrix of numbers."""
        if isinstance(rows, str | Path | pd.DataFrame):
            return rows
        if sparse.issparse(rows):
            return sparse.csr_array(rows, dtype=float)
        if is_frame(rows):  # polars or Arrow
            return pd.DataFrame({each: np.asarray(rows[each]) for each in column_names(rows)})
        if (rows := checks.array("rows", rows)).ndim != 2:
            raise InputError(f"rows must have rows and columns; its shape is {rows.shape}")
        if not (names := [column.name for column in self._schema.columns]):
            return checks.real_array("rows", rows)
        if rows.shape[1] != len(names):
            fault = f"has {rows.shape[1]} columns, but the model takes {listing(names)}"
            raise InputError(f"rows: {fault}, {len(names)} in all; a data frame is matched by name")
        return pd.DataFrame(rows, columns=names)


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


def _chosen_labels(outputs: np.ndarray, classes: list[Any]) -> np.ndarray:
    labels = np.array(classes, object)[chosen_classes(outputs)]
    labels[np.isnan(outputs[:, 0])] = None
    return labels


def _as_label(name: str) -> str | float:
    """The class as a number, unless that would lose its spelling, as for 007 or 1.10."""
    if re.fullmatch(r"-?[1-9][0-9]*|0", name):
        return int(name)
    value = number(name)
    return value if value is not None and class_name(value) == name else name
