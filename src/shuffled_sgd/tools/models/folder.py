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
from shuffled_sgd.definitions.losses import loss_named
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.label_coding import Coding
from shuffled_sgd.inputs.preparation import Preparation
from shuffled_sgd.readers.formats import FORMATS, checked_options
from shuffled_sgd.tools.models.model import OTHERS, Model

# The first two releases stamped no version.
FORMAT_VERSION = 1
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
        table["name"] = np.array(["intercept", *names])[features]
    if outputs > 1:
        table["class"] = np.resize(_output_names(coding), len(features))
    return pd.DataFrame(table).sort_values("feature", kind="stable")


def model_record(preparation: Preparation, coding: Coding, table: pd.DataFrame) -> dict[str, Any]:
    """The keys of run.json that describe the model of this `weights_table`."""
    return {
        "format_version": FORMAT_VERSION,
        "d": preparation.width,
        "classes": coding.classes or None,
        "positive": coding.positive,
        "multilabel": coding.sets,
        "scaling": preparation.description,
        "weights_checksum": _checksum(table),
    }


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
        warnings.warn(note, stacklevel=2)
    return model


def read_folder(folder: Path) -> tuple[Model, list[str]]:
    """The model, and what its user should know of it."""
    for name in ("run.json", "weights.csv"):
        if not (folder / name).is_file():
            raise InputError(f"{folder}: has no {name}; give a folder that `train` saved")
    try:
        record = json.loads((folder / "run.json").read_text(encoding="utf-8-sig"))
        _require(isinstance(record, dict), "run.json holds no keys and values")
        version = record.get("format_version", FORMAT_VERSION)
        if version == FORMAT_VERSION:
            return _model(record, (folder / "weights.csv").read_text(encoding="utf-8-sig"))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).strip()
        if isinstance(error, json.JSONDecodeError):
            cause = f"run.json is not valid JSON at line {error.lineno}"
        raise InputError(f"{folder}: is damaged, or was not saved by `train` ({cause})") from None
    raise InputError(f"{folder}: has format version {version!r}; upgrade shuffled-sgd")


def _model(record: dict[str, Any], text: str) -> tuple[Model, list[str]]:
    loss, scale, notes = loss_named(record["loss"]), record["scale"], []
    if scale is not None:
        named("scale", scale, SCALES)
    if record["status"] == "diverged":
        notes.append("The run that saved this model diverged, so its predictions are useless.")
    if not record.keys() & {"format_version", "encoding", "classes", "columns"}:
        record = record | _first_release(loss.classification or record["positive"] is not None)
        signs = ", and predicts 1 for the positive class and -1 for any other"
        notes.append(
            "This model was saved without the names of its columns. So it matches them by"
            f" position{signs if record['classes'] else ''}."
        )
    coding = Coding(
        tuple(record["classes"] or ()), record["positive"], record.get("multilabel", False)
    )
    _require(all(isinstance(name, str) for name in coding.classes), "classes must be text")
    _require(coding.positive in (None, "1", *coding.classes), "positive is not among classes")
    _require(bool(coding.classes) >= loss.classification, "classes is empty")
    _require(
        bool(coding.positive) or not coding.classes or loss.labels == "multiclass",
        "positive is empty",
    )
    outputs = _output_names(coding) if loss.labels == "multiclass" else []
    table = _read_weights(text, outputs)
    if "format_version" in record:
        _require(_checksum(table) == record["weights_checksum"], "weights.csv has changed")

    encoding, columns = record["encoding"], record["columns"]
    _check_encoding(encoding, columns)
    rows = table.iloc[:: len(outputs) or 1]
    features, intercept = rows.feature.to_numpy(np.int64), bool(record["intercept"])
    stated = record.get("d") or len(columns or ()) or encoding.get("width")
    width = int(stated or features[-1])
    _require(features[-1] <= width and (features[0] == 0) == intercept, "the two files disagree")
    if columns and (not encoding.get("categories") or rows.offset.any()):  # the data was dense
        _require(len(features) == width + intercept, "weights.csv lacks some features")
    offset, divisor = rows.offset.to_numpy(), rows.divisor.to_numpy()
    places = np.where(features == 0, width, features - 1)
    preparation = Preparation(width, places, offset, divisor, scale, not offset.any(), intercept)
    _require(record["model"] in ("weight", "weight_average"), "model names no column of weights")
    weights = table[record["model"]].to_numpy().reshape(len(rows), -1)
    return Model(loss, coding, preparation, weights, encoding, bool(stated)), notes


def _first_release(classification: bool) -> dict[str, Any]:
    """The keys that the first release did not write."""
    signs = {"classes": ["-1", "1"], "positive": "1"} if classification else {"classes": None}
    return {"encoding": {}, "columns": None, "model": "weight", **signs}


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
    # An apostrophe keeps a class like -1 from being a formula in a spreadsheet.
    places = {name.lstrip("'"): k for k, name in enumerate(outputs)}
    table["class"] = table["class"].str.lstrip("'").map(places) if outputs else 0
    table = table.sort_values(["feature", "class"])
    expected = np.tile(np.arange(len(outputs) or 1), features.nunique())
    _require(np.array_equal(table["class"], expected), "weights.csv lacks or repeats a row")
    return table


def _check_encoding(encoding: dict[str, Any], columns: list[str] | None) -> None:
    named("format", encoding.get("format", "libsvm"), FORMATS)
    options = checked_options(encoding.get("options", {}))
    _require(encoding.get("index_base", 1) in (0, 1), "index_base is neither 0 nor 1")
    _require(encoding.get("decimal") in (None, ".", ","), "decimal is no decimal mark")
    if "features" not in encoding:
        _require("categories" not in encoding, "'features' is missing")
        return
    features, categories = encoding["features"], encoding["categories"]
    names = features + encoding["dropped"] + encoding["index"] + [encoding["target"] or ""]
    _require(all(isinstance(name, str) for name in names), "a column's name is not text")
    numeric = [name for name in features if name not in categories]
    one_hot = [f"{n}=" + each for n in features for each in categories.get(n, ())]
    _require(numeric + one_hot == columns, "encoding and columns disagree")
    if options.get("missing") == "mean":
        _require(np.isfinite([encoding["means"][n] for n in numeric]).all(), "a mean is not finite")


def _output_names(coding: Coding) -> list[str]:
    return list(coding.classes if coding.positive is None else (OTHERS, coding.positive))


def _checksum(table: pd.DataFrame) -> str:
    """Of the numbers and not the text, so that line endings and the order of rows may change."""
    return hashlib.sha256((table[_NUMBERS].to_numpy("<f8") + 0.0).tobytes()).hexdigest()


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)
