"""The folder that `train` saves: weights.csv and run.json, of this release and of earlier ones.

Both are plain text, so loading a model runs no code.
"""

import hashlib
import io
import json
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shuffled_sgd.datasets.libsvm import EXACT_FLOATS
from shuffled_sgd.definitions.choices import SCALES, named
from shuffled_sgd.definitions.losses import loss_named
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.label_coding import Coding
from shuffled_sgd.inputs.preparation import Preparation
from shuffled_sgd.messages import Note, spelled
from shuffled_sgd.readers.formats import FORMATS, checked_options
from shuffled_sgd.readers.schema import Column, Schema
from shuffled_sgd.tidy import unguard
from shuffled_sgd.tools.models.model import OTHERS, Model

# The first two releases stamped no version.
FORMAT_VERSION = 2
# The keys of run.json that decide a prediction, or what is said of it.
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
    """run.json: `record`, the keys that describe the model of this `weights_table`, a checksum."""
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
        _require(isinstance(record, dict), "run.json holds no keys and values")
        if (version := record.get("format_version")) in (None, 1, FORMAT_VERSION):
            return _model(record, (folder / "weights.csv").read_text(encoding="utf-8-sig"))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).strip()
        if isinstance(error, json.JSONDecodeError):
            cause = f"run.json is not valid JSON at line {error.lineno}"
        raise InputError(f"{folder}: is damaged, or was not saved by `train` ({cause})") from None
    raise InputError(f"{folder}: has format version {version!r}; upgrade shuffled-sgd")


def _model(record: dict[str, Any], text: str) -> tuple[Model, list[Note]]:
    loss, scale, notes = loss_named(record["loss"]), record["scale"], []
    if scale is not None:
        named("scale", scale, SCALES)
    if record["status"] == "diverged":
        notes.append(Note("The run that saved this model diverged: its predictions are useless."))
    if not record.keys() & {"format_version", "encoding", "classes", "columns"}:
        # The first release wrote none of these keys.
        record = record | {"encoding": {}, "columns": None, "model": "weight", "classes": None}
        if loss.classification or record["positive"] is not None:
            record |= {"classes": ["-1", "1"], "positive": "1"}
        signs = ", and predicts 1 for the positive class and -1 for any other"
        fact = "This model was saved without the names of its columns. So it matches them by"
        notes.append(Note(f"{fact} position{signs if record['classes'] else ''}."))
    classes, is_softmax = tuple(record["classes"] or ()), loss.labels == "multiclass"
    coding = Coding(classes, record["positive"], record.get("multilabel", False))
    _require(all(isinstance(name, str) for name in coding.classes), "classes must be text")
    _require(coding.positive in (None, "1", *coding.classes), "positive is not among classes")
    _require(bool(coding.classes) >= loss.classification, "classes is empty")
    _require(coding.positive or not classes or is_softmax, "positive is empty")
    outputs = _output_names(coding) if is_softmax else []
    table = _read_weights(text, outputs)
    rows, intercept = table.iloc[:: len(outputs) or 1], bool(record["intercept"])
    features = rows.feature.to_numpy(np.int64)
    if record.get("format_version") == FORMAT_VERSION:
        unchanged = _checksum(table, record) == record["checksum"]
        _require(unchanged, "weights.csv or run.json has changed")
        schema = Schema.from_json(record["schema"])
    else:
        unchanged = "format_version" not in record or _checksum(table) == record["weights_checksum"]
        _require(unchanged, "weights.csv has changed")
        schema = _earlier_schema(record, int(features[-1]))
        if record["columns"] and (not record["encoding"].get("categories") or rows.offset.any()):
            _require(len(features) == schema.width + intercept, "weights.csv lacks some features")
    width = schema.width
    _require(features[-1] <= width and (features[0] == 0) == intercept, "the two files disagree")
    offset, divisor = rows.offset.to_numpy(), rows.divisor.to_numpy()
    places = np.where(features == 0, width, features - 1)
    preparation = Preparation(width, places, offset, divisor, scale, not offset.any(), intercept)
    _require(record["model"] in ("weight", "weight_average"), "model names no column of weights")
    weights = table[record["model"]].to_numpy().reshape(len(rows), -1)
    return Model(loss, coding, preparation, weights, schema), notes


def _read_weights(text: str, outputs: list[str]) -> pd.DataFrame:
    """The numbers of weights.csv, sorted by feature, and then by class as in `outputs`."""
    _require(text.endswith("\n"), "weights.csv is cut short")
    kinds = dict.fromkeys(_NUMBERS, float) | ({"class": str} if outputs else {})
    options = {"usecols": list(kinds), "dtype": kinds, "keep_default_na": False, **EXACT_FLOATS}
    table = pd.read_csv(io.StringIO(text), **options)
    numbers, features = table[_NUMBERS].to_numpy(), table.feature
    _require(len(table) and np.isfinite(numbers).all(), "a weight is missing or not finite")
    _require((table.divisor > 0).all(), "a divisor is not positive")
    _require(features.isin(features.round().clip(0, 1e15)).all(), "a feature's number is wrong")
    places = {_one_line(name): k for k, name in enumerate(outputs)}
    table["class"] = table["class"].map(unguard).map(places) if outputs else 0
    table = table.sort_values(["feature", "class"])
    expected = np.tile(np.arange(len(outputs) or 1), features.nunique())
    _require(np.array_equal(table["class"], expected), "weights.csv lacks or repeats a row")
    return table


def _earlier_schema(record: dict[str, Any], last_feature: int) -> Schema:
    """From the key `encoding` of format version 1, and of the release before it."""
    old, names = record["encoding"], record["columns"]
    named("format", format := old.get("format", "libsvm"), FORMATS)
    options = {"missing": "refuse"} | checked_options(old.get("options", {}))
    _require(old.get("index_base", 1) in (0, 1), "index_base is neither 0 nor 1")
    _require(old.get("decimal") in (None, ".", ","), "decimal is no decimal mark")
    width = record.get("d") or len(names or ()) or old.get("width")
    kept = {key: old[key] for key in ("decimal", "index_base", "transposed") if key in old}
    schema = Schema(format, options, int(width or last_feature), **kept)
    schema = replace(schema, strict=False, width_is_known=bool(width))
    if "features" not in old:
        _require("categories" not in old, "'features' is missing")
        target = options.get("target", "")
        dropped = {part.strip() for text in options.get("drop", ()) for part in text.split(",")}
        label = Column(target) if target.isdecimal() else None
        return replace(schema, target=label, dropped=(*dropped - {target},))

    def column(name: str) -> Column:
        if name in old["categories"]:
            return Column(name, tuple(old["categories"][name]))
        mean = old["means"][name] if options["missing"] == "mean" else 0.0
        _require(np.isfinite(mean), "a mean is not finite")
        return Column(name, mean=mean, unit=None, grouped=True)

    schema = replace(schema, dropped=tuple(old["dropped"]), identifiers=tuple(old["index"]))
    label = Column(old["target"]) if old["target"] else None
    schema = replace(schema, columns=tuple(map(column, old["features"])), target=label)
    _require(list(schema.feature_names) == names, "encoding and columns disagree")
    every = {*old["features"], *schema.spare}
    _require(all(isinstance(name, str) for name in every), "a column's name is not text")
    # Whether there was a header was not recorded, unless a name shows it.
    return replace(schema, header=every != {str(k + 1) for k in range(len(every))} or None)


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


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)
