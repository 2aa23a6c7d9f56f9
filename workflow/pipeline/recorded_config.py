"""The config file that lies beside a run's results, and that makes them again."""

from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from shuffled_sgd.errors import InputError
from shuffled_sgd.paper.catalogue import without_passwords

_KEY, FORMAT_VERSION = "recorded_format", 1


def as_text(keys: Mapping[str, Any], sources: Mapping[str, Any], data: str, code: str) -> str:
    """The file, with those `sources` that the keys name. `data` and `code` are hashes."""
    named = set(_texts(keys))
    used = {name: without_passwords(source) for name, source in sources.items() if name in named}
    config = {_KEY: FORMAT_VERSION, **keys, "sources": used}
    return (
        "# Give this file to --configfile to make the results beside it again.\n"
        f"# data: {data}\n"
        f"# code: {code}\n"
    ) + yaml.safe_dump(config, allow_unicode=True, sort_keys=False, default_flow_style=None)


def without_later_additions(merged: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The config, in which a recorded file replaces what Snakemake has merged with it.

    `given` is from the command line. Otherwise a key that a source has gained in the project's
    config.yaml since then would change the results.
    """
    config = {key: value for key, value in merged.items() if key != _KEY}
    if _KEY not in given:
        return config
    if given[_KEY] != FORMAT_VERSION:
        raise InputError(f"it has format version {given[_KEY]}; upgrade shuffled-sgd")
    for key, value in given.items():
        if isinstance(value, Mapping):
            config[key] = {**config[key], **value}
    recorded = given["datasets"]
    others = {name: entry for name, entry in config["sources"].items() if name not in recorded}
    config["sources"] = {**given["sources"], **others}
    return config


def _texts(value: object) -> Iterator[object]:
    """Every key and value in nested dictionaries and lists."""
    if isinstance(value, Mapping | list):
        for item in [*value, *value.values()] if isinstance(value, Mapping) else value:
            yield from _texts(item)
    else:
        yield value
