"""Converts the run.json of an earlier release to today's format when a model is loaded."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from shuffled_sgd.definitions.choices import named
from shuffled_sgd.definitions.losses import Loss
from shuffled_sgd.messages import Note
from shuffled_sgd.readers.formats import FORMATS, checked_options
from shuffled_sgd.readers.schema import ColumnSchema, Schema


def require(condition: object, fault: str) -> None:
    """`read_folder` reports the fault as damage to the folder."""
    if not condition:
        raise ValueError(fault)


def from_first_release(record: dict[str, Any], loss: Loss) -> tuple[dict[str, Any], Note]:
    """The record with the keys that the first release lacked, and what follows for the user."""
    record = record | {"encoding": {}, "columns": None, "model": "weight", "classes": None}
    fact = "This model was saved without the names of its columns. So it matches them by position"
    if loss.classification or record["positive"] is not None:
        record |= {"classes": ["-1", "1"], "positive": "1"}
        fact += ", and predicts 1 for the positive class and -1 for any other"
    return record, Note(f"{fact}.")


def schema_of_version_2(record: dict[str, Any]) -> Schema:
    """It had one more key, and no other units than % and currency signs."""
    fields = dict(record["schema"])
    del fields["strict"]
    return Schema.from_json(fields)


def schema_of_version_1(record: dict[str, Any], weights: pd.DataFrame) -> Schema:
    """From the key `encoding`, which the release before version 1 wrote too.

    `weights` has one row of weights.csv for each feature.
    """
    old = record["encoding"]
    format = old.get("format", "libsvm")
    named("format", format, FORMATS)
    options = {"missing": "refuse"} | checked_options(old.get("options", {}))
    require(old.get("index_base", 1) in (0, 1), "index_base is neither 0 nor 1")
    require(old.get("decimal") in (None, ".", ","), "decimal is no decimal mark")
    width = record.get("d") or len(record["columns"] or ()) or old.get("width")
    schema = Schema(
        format=format,
        options=options,
        width=int(width or weights.feature.iloc[-1]),
        decimal=options.get("decimal") or old.get("decimal"),
        index_base=old.get("index_base"),
        transposed=old.get("transposed", False),
        width_is_known=bool(width),
    )
    # Only a sparse matrix may lack the weights of some features.
    if record["columns"] and (not old.get("categories") or weights.offset.any()):
        is_whole = len(weights) == schema.width + bool(record["intercept"])
        require(is_whole, "weights.csv lacks some features")
    if "features" in old:
        schema = _with_table_columns(schema, old, record["columns"])
    else:
        require("categories" not in old, "'features' is missing")
        schema = _with_array_columns(schema)
    return replace(schema, optional_column=schema.target.name if schema.target else None)


def _with_array_columns(schema: Schema) -> Schema:
    options = schema.options
    target = options.get("target", "")
    dropped = {part.strip() for text in options.get("drop", ()) for part in text.split(",")}
    label = ColumnSchema(target) if target.isdecimal() else None
    return replace(schema, target=label, dropped=tuple(dropped - {target}))


def _with_table_columns(schema: Schema, old: dict[str, Any], feature_names: list[str]) -> Schema:
    def column(name: str) -> ColumnSchema:
        if name in old["categories"]:
            return ColumnSchema(name, tuple(old["categories"][name]))
        mean = old["means"][name] if schema.options["missing"] == "mean" else 0.0
        require(np.isfinite(mean), "a mean is not finite")
        return ColumnSchema(name, mean=mean, unit=None, grouped=True)

    schema = replace(
        schema,
        columns=tuple(map(column, old["features"])),
        target=ColumnSchema(old["target"]) if old["target"] else None,
        dropped=tuple(old["dropped"]),
        identifiers=tuple(old["index"]),
    )
    require(list(schema.feature_names) == feature_names, "encoding and columns disagree")
    names = {*old["features"], *schema.spare}
    require(all(isinstance(name, str) for name in names), "a column's name is not text")
    # The header was not recorded. There was one if the names are not just 1, 2, 3 and so on.
    are_numbers = names == {str(k + 1) for k in range(len(names))}
    return replace(schema, header=None if are_numbers else True)
