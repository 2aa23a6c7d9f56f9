"""Checking the config against its schema, with messages that name the key."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, FormatChecker
from jsonschema.exceptions import best_match

from shuffled_sgd.definitions.choices import AVERAGES, SCALES, SCHEDULES
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.definitions.studies import ROWS, SETTINGS
from shuffled_sgd.errors import InputError
from shuffled_sgd.paper.catalogue import ARCHIVE_FORMATS
from shuffled_sgd.paper.report.wording import SYMBOLS
from shuffled_sgd.readers.formats import FORMATS, OPTIONS

_SCHEMAS = Path(__file__).parents[1] / "schemas"
_WORDS = {"true": True, "yes": True, "false": False, "no": False}
# The experiments measure gaps, and the reference optimum is for losses with one output.
_ONE_OUTPUT = [name for name, loss in LOSSES.items() if loss.labels != "multiclass"]
# What a schema means by `!list NAME`.
_LISTS = {
    "losses": _ONE_OUTPUT,
    "smooth_losses": [name for name in _ONE_OUTPUT if LOSSES[name].smooth],
    "all_losses": list(LOSSES),
    "scales": list(SCALES),
    "constants": list(SYMBOLS),
    "averages": list(AVERAGES),
    "rows": list(ROWS),
    "settings": list(SETTINGS),
    "schedules": list(SCHEDULES),
    "formats": [*FORMATS, *ARCHIVE_FORMATS],
}
_OPTION_TYPES: dict[str, dict[str, Any]] = {
    "text": {"type": "string"},
    "columns": {"type": "array", "items": {"type": "string"}},
    "flag": {"type": "boolean"},
    "switch": {"type": "boolean"},
}


class _Loader(yaml.SafeLoader):
    pass


_Loader.add_constructor("!list", lambda _, node: _LISTS[node.value])


def validated(config: Mapping[str, Any], catalogue: Iterable[str]) -> dict[str, Any]:
    """The config with its values in their proper types, or an InputError that names the key."""
    _check_names(config)
    schema = _schema()
    clean = _coerced(config, schema)
    datasets = [*catalogue, *(clean["sources"] if isinstance(clean["sources"], dict) else ())]
    # A schema writes `format: dataset` for text that must be the name of a dataset.
    formats = FormatChecker(())
    formats.checks("dataset")(lambda name: not isinstance(name, str) or name in datasets)
    error = best_match(Draft202012Validator(schema, format_checker=formats).iter_errors(clean))
    if error is not None:
        keys = "".join(f"{key}: " for key in error.absolute_path if isinstance(key, str))
        raise InputError(keys + _explained(error, datasets))
    return clean


def _explained(error: Any, datasets: Iterable[str]) -> str:
    """jsonschema's error in our words, with a guess at what a misspelt name should be."""
    if error.validator == "additionalProperties":
        known = error.schema["properties"]
        stray = next(key for key in error.instance if key not in known)
        return unknown("key", stray, known)
    if error.validator == "format":
        return unknown("dataset", error.instance, datasets)
    if error.validator == "enum" and isinstance(error.instance, str):
        kind = "key" if "propertyNames" in error.schema_path else "value"
        return unknown(kind, error.instance, map(str, error.validator_value))
    if error.validator_value == "string" and isinstance(error.instance, float):
        return f"YAML has read a name as the number {error.instance}; put the name in quotes"
    hint = "; put a word like yes or no in quotes" if isinstance(error.instance, bool) else ""
    return error.message + hint


def _check_names(config: Mapping[str, Any]) -> None:
    """YAML reads 2024_01 as 202401, 010 as 8 and `no` as false. The spelling is lost by now."""
    for key in ("sources", "studies", "tables"):
        for name in config[key] if isinstance(config.get(key), Mapping) else ():
            if not isinstance(name, str):
                raise InputError(f"{key}: YAML has read a name as {name}; put the name in quotes")


def _schema() -> dict[str, Any]:
    """Both schema files as one, with the readers' options among the keys of a source."""
    schema = _schema_file("config")
    schema["properties"] |= _schema_file("experiments")["properties"]
    source = schema["properties"]["sources"]["additionalProperties"]["properties"]
    for name, option in OPTIONS.items():
        choices = {"enum": list(option.choices)}
        source.setdefault(name, choices if option.choices else _OPTION_TYPES[option.kind])
    return schema


def _schema_file(name: str) -> dict[str, Any]:
    return yaml.load((_SCHEMAS / f"{name}.schema.yaml").read_text(encoding="utf-8"), _Loader)


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """A message on a name that is not among the `known` ones."""
    known = list(known)
    close = get_close_matches(name.lower(), known, 1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"
    return f"unknown {kind} {name!r}; {hint}"


def _coerced(value: Any, schema: Mapping[str, Any]) -> Any:
    """The value in the type that the schema asks for, where it can be read as one.

    --config passes most values as text, and YAML reads a name like 2024 as a number. A single value
    stands for a list of one.
    """
    kinds = schema.get("type", "")
    if value is None:
        return {} if kinds == "object" and "properties" not in schema else None
    if kinds == "object" and isinstance(value, Mapping):
        known, other = schema.get("properties", {}), schema["additionalProperties"] or {}
        return {str(key): _coerced(item, known.get(key, other)) for key, item in value.items()}
    if kinds == "array":
        items = value if isinstance(value, list) else [value]
        return [_coerced(item, schema["items"]) for item in items]
    if isinstance(value, Mapping | list | bool):
        return value
    if kinds == "string" and isinstance(value, float):  # 1.10 has become 1.1, another name
        return value
    text = str(value)
    if "null" in kinds and text.lower() in ("null", "none", ""):
        return None
    if "boolean" in kinds:
        return _WORDS.get(text.lower(), value)
    if "integer" in kinds or "number" in kinds:
        with suppress(ValueError):
            if math.isfinite(number := float(text)):
                return int(number) if "integer" in kinds and number.is_integer() else number
        return text
    if "enum" in schema:
        return text.lower()
    return text if "string" in kinds else value
