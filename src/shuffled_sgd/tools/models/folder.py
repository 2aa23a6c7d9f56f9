"""The folder that `train` saves: weights.csv and run.json, of this release and of earlier ones.

Both are plain text, so loading a model runs no code.
"""

import hashlib
import io
import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shuffled_sgd.datasets.libsvm import EXACT_FLOATS
from shuffled_sgd.definitions.choices import SCALES, named
from shuffled_sgd.definitions.losses import Loss, loss_named
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.label_coding import Coding
from shuffled_sgd.inputs.preparation import Preparation
from shuffled_sgd.messages import Note, spelled
from shuffled_sgd.readers.schema import Schema
from shuffled_sgd.tidy import unguard
from shuffled_sgd.tools.models.migration import (
    from_first_release,
    require,
    schema_of_version_1,
    schema_of_version_2,
)
from shuffled_sgd.tools.models.model import OTHERS, Model

# The first two releases stamped no version.
FORMAT_VERSION = 3
# The keys of run.json that the checksum covers: all that decide a prediction or a warning.
_SEALED = ["loss", "scale", "intercept", "model", "d", "classes", "positive", "multilabel"]
_SEALED += ["schema", "status"]
_NUMBERS = ["feature", "weight", "weight_average", "offset", "divisor"]


def weights_table(
    preparation: Preparation,
    coding: Coding,
    last: np.ndarray,
    average: np.ndarray,
    names: tuple[str, ...] | None,
) -> pd.DataFrame:
    """weights.csv. Features count from 1, and an intercept is 0. Each class has rows of its own."""
    outputs = last[0].size
    features = np.repeat((preparation.columns + 1) % (preparation.width + 1), outputs)
    table = {
        "feature": features,
        "weight": last.ravel(),
        "weight_average": average.ravel(),
        "offset": np.repeat(preparation.offset, outputs),
        "divisor": np.repeat(preparation.divisor, outputs),
    }
    if names:
        table["name"] = np.array(["intercept", *map(_one_line, names)])[features]
    if outputs > 1:
        table["class"] = np.resize([*map(_one_line, _output_names(coding))], len(features))
    return pd.DataFrame(table).sort_values("feature", kind="stable")


def sealed_record(record: dict[str, Any], model: Model, table: pd.DataFrame) -> dict[str, Any]:
    """run.json: `record` with the keys that describe the model, and a checksum of both files."""
    record = record | {
        "format_version": FORMAT_VERSION,
        "d": model._preparation.width,
        "classes": model._coding.classes or None,
        "positive": model._coding.positive,
        "multilabel": model._coding.sets,
        "schema": model._schema.to_json(),
    }
    return record | {"checksum": _checksum(table, record)}


def load_model(folder: str | Path) -> Model:
    """The model that `shuffled-sgd train` saved, by this release or an earlier one.

    Parameters
    ----------
    folder : str or Path
        The folder with weights.csv and run.json.

    Returns
    -------
    Model
        Its `predict` and `predict_proba` take a data frame, an array or a file's path.
    """
    model, notes = read_folder(Path(folder))
    for note in notes:
        warnings.warn(spelled(note.parts), stacklevel=2)
    return model


def read_folder(folder: Path) -> tuple[Model, list[Note]]:
    """The model, and what its user should know of it."""
    for name in ("run.json", "weights.csv"):
        if not (folder / name).is_file():
            raise InputError(f"{folder}: has no {name}; give a folder that `train` saved")
    try:
        record = json.loads((folder / "run.json").read_text(encoding="utf-8-sig"))
        require(isinstance(record, dict), "run.json holds no keys and values")
        if (version := record.get("format_version")) in (None, 1, 2, FORMAT_VERSION):
            return _model(record, (folder / "weights.csv").read_text(encoding="utf-8-sig"))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).strip()
        if isinstance(error, json.JSONDecodeError):
            cause = f"run.json is not valid JSON at line {error.lineno}"
        raise InputError(f"{folder}: is damaged, or was not saved by `train` ({cause})") from None
    raise InputError(f"{folder}: has format version {version!r}; upgrade shuffled-sgd")


def _model(record: dict[str, Any], text: str) -> tuple[Model, list[Note]]:
    """From run.json's `record` and the `text` of weights.csv."""
    loss, scale, notes = loss_named(record["loss"]), record["scale"], []
    if scale is not None:
        named("scale", scale, SCALES)
    if record["status"] == "diverged":
        notes.append(Note("The run that saved this model diverged: its predictions are useless."))
    if not record.keys() & {"format_version", "encoding", "classes", "columns"}:
        record, note = from_first_release(record, loss)
        notes.append(note)

    coding = _coding(record, loss)
    outputs = _output_names(coding) if loss.labels == "multiclass" else []
    table = _read_weights(text, outputs)
    rows = table.iloc[:: len(outputs) or 1]  # one for each feature
    schema = _checked_schema(record, table, rows)

    features, intercept = rows.feature.to_numpy(np.int64), bool(record["intercept"])
    agree = features[-1] <= schema.width and (features[0] == 0) == intercept
    require(agree, "the two files disagree")
    preparation = Preparation(
        width=schema.width,
        columns=np.where(features == 0, schema.width, features - 1),
        offset=rows.offset.to_numpy(),
        divisor=rows.divisor.to_numpy(),
        scale=scale,
        is_sparse=not rows.offset.any(),
        intercept=intercept,
    )
    require(record["model"] in ("weight", "weight_average"), "model names no column of weights")
    weights = table[record["model"]].to_numpy().reshape(len(rows), -1)
    return Model(loss, coding, preparation, weights, schema), notes


def _coding(record: dict[str, Any], loss: Loss) -> Coding:
    classes, positive = tuple(record["classes"] or ()), record["positive"]
    require(all(isinstance(name, str) for name in classes), "classes must be text")
    require(positive in (None, "1", *classes), "positive is not among classes")
    require(classes or not loss.classification, "classes is empty")
    require(positive or not classes or loss.labels == "multiclass", "positive is empty")
    return Coding(classes, positive, sets=record.get("multilabel", False))


def _checked_schema(record: dict[str, Any], table: pd.DataFrame, rows: pd.DataFrame) -> Schema:
    """Today's schema from any version's record, once that version's checksum is verified."""
    version = record.get("format_version")
    if version in (None, 1):
        unchanged = version is None or _checksum(table) == record["weights_checksum"]
        require(unchanged, "weights.csv has changed")
        return schema_of_version_1(record, rows)
    require(_checksum(table, record) == record["checksum"], "weights.csv or run.json has changed")
    if version == 2:
        return schema_of_version_2(record)
    return Schema.from_json(record["schema"])


def _read_weights(text: str, outputs: list[str]) -> pd.DataFrame:
    """The numbers of weights.csv, sorted by feature, and then by class as in `outputs`."""
    require(text.endswith("\n"), "weights.csv is cut short")
    kinds = dict.fromkeys(_NUMBERS, float) | ({"class": str} if outputs else {})
    options = {"usecols": list(kinds), "dtype": kinds, "keep_default_na": False, **EXACT_FLOATS}
    table = pd.read_csv(io.StringIO(text), **options)
    numbers, features = table[_NUMBERS].to_numpy(), table.feature
    require(len(table) and np.isfinite(numbers).all(), "a weight is missing or not finite")
    require((table.divisor > 0).all(), "a divisor is not positive")
    require(features.isin(features.round().clip(0, 1e15)).all(), "a feature's number is wrong")
    places = {_one_line(name): k for k, name in enumerate(outputs)}
    table["class"] = table["class"].map(unguard).map(places) if outputs else 0
    table = table.sort_values(["feature", "class"])
    expected = np.tile(np.arange(len(outputs) or 1), features.nunique())
    require(np.array_equal(table["class"], expected), "weights.csv lacks or repeats a row")
    return table


def _one_line(name: str) -> str:
    """A carriage return would not survive a change of line endings."""
    return name.replace("\r", "\\r")


def _output_names(coding: Coding) -> list[str]:
    return list(coding.classes if coding.positive is None else (OTHERS, coding.positive))


def _checksum(table: pd.DataFrame, record: dict[str, Any] | None = None) -> str:
    """Of the values and not the text, so that line endings and the order of rows may change."""
    keys = json.dumps({key: record[key] for key in _SEALED}, sort_keys=True) if record else ""
    numbers = table[_NUMBERS].to_numpy("<f8") + 0.0
    return hashlib.sha256(numbers.tobytes() + keys.encode()).hexdigest()
