"""Checking the config against its schema, with messages that name the key."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from shuffled_sgd.errors import InputError

_SCHEMA = Path(__file__).parents[1] / "schemas" / "config.schema.yaml"
_WORDS = {"true": True, "yes": True, "false": False, "no": False}


def validated(config: Mapping[str, Any]) -> dict[str, Any]:
    schema = yaml.safe_load(_SCHEMA.read_text(encoding="utf-8"))
    clean = _coerced(config, schema)
    error = best_match(Draft202012Validator(schema).iter_errors(clean))
    if error is None:
        return clean
    where = "".join(f"{key}: " for key in error.absolute_path if isinstance(key, str))
    if error.validator == "additionalProperties":
        known = error.schema["properties"]
        stray = next(key for key in error.instance if key not in known)
        raise InputError(where + unknown("key", stray, known))
    hint = "; put a word like yes or no in quotes" if isinstance(error.instance, bool) else ""
    raise InputError(where + error.message + hint)


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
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
