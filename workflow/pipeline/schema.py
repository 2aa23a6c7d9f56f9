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
    """The config in its proper types. Text of the format `dataset` must name one."""
    _check_names(config)
    schema = _schema()
    clean = _coerced(config, schema)
    datasets = [*catalogue, *(clean["sources"] if isinstance(clean["sources"], dict) else ())]
    formats = FormatChecker(())
    formats.checks("dataset")(lambda name: not isinstance(name, str) or name in datasets)
    error = best_match(Draft202012Validator(schema, format_checker=formats).iter_errors(clean))
    if error is None:
        return clean
    where = "".join(f"{key}: " for key in error.absolute_path if isinstance(key, str))
    if error.validator == "additionalProperties":
        known = error.schema["properties"]
        stray = next(key for key in error.instance if key not in known)
        raise InputError(where + unknown("key", stray, known))
    if error.validator == "format":
        raise InputError(where + unknown("dataset", error.instance, datasets))
    if error.validator == "enum" and isinstance(error.instance, str):
        kind = "key" if "propertyNames" in error.schema_path else "value"
        raise InputError(where + unknown(kind, error.instance, map(str, error.validator_value)))
    hint = "; put a word like yes or no in quotes" if isinstance(error.instance, bool) else ""
    raise InputError(where + error.message + hint)


def _check_names(config: Mapping[str, Any]) -> None:
    """YAML reads 2024_01 as 202401, 010 as 8 and `no` as false. The spelling is lost by now."""
    for key in ("sources", "studies", "tables"):
        for name in config[key] if isinstance(config.get(key), Mapping) else ():
            if not isinstance(name, str):
                raise InputError(f"{key}: YAML has read a name as {name}; put the name in quotes")


def _schema() -> dict[str, Any]:
    schema, experiments = (
        yaml.load((_SCHEMAS / f"{name}.schema.yaml").read_text(encoding="utf-8"), _Loader)
        for name in ("config", "experiments")
    )
    schema["properties"] |= experiments["properties"]
    source = schema["properties"]["sources"]["additionalProperties"]["properties"]
    for name, option in OPTIONS.items():
        choices = {"enum": list(option.choices)}
        source.setdefault(name, choices if option.choices else _OPTION_TYPES[option.kind])
    return schema


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    known = list(known)
    close = get_close_matches(name.lower(), known, 1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"
    return f"unknown {kind} {name!r}; {hint}"


def _coerced(value: Any, schema: Mapping[str, Any]) -> Any:
    """--config passes most values as text, and YAML reads a name like 2024 as a number."""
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
    return text.lower() if "enum" in schema else text if "string" in kinds else value
