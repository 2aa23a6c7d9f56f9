"""What a run was made from: versions, settings and checksums."""

import platform
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd

from shuffled_sgd.datasets import store

_PACKAGES = ("snakemake", "numpy", "scipy", "numba", "pandas", "scikit-learn")


def provenance(
    stores: Sequence[Path], settings: Mapping[str, Any], release: str, code: str
) -> pd.DataFrame:
    """One row for each fact. `release` is our version, and `code` the hash of our source."""
    rows = [("version", "python", platform.python_version()), ("version", "shuffled-sgd", release)]
    for package in _PACKAGES:
        found = next(iter(metadata.distributions(name=package)), None)
        rows.append(("version", package, found.version if found else "not installed"))
    rows.append(("version", "SHA-256 of the numerical code", code))
    # Nested settings get dotted keys, such as figure1.epochs.
    flat = pd.json_normalize(dict(settings)).astype(object).iloc[0]
    rows += [("setting", str(key), str(value)) for key, value in flat.items()]
    for path in stores:
        name, facts = path.stem, store.describe(path)
        rows.append(("dataset", name, f"{facts['n']} x {facts['d']}, {facts['storage']}"))
        rows += [("SHA-256", f"{name}: {file}", digest) for file, digest in facts["sha256"].items()]
        rows += [("note", name, note) for note in facts["notes"]]
    return pd.DataFrame(rows, columns=["kind", "name", "value"])
