"""What jobs leave for the last lines of a run: why a dataset failed, or was left out."""

import hashlib
import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from shuffled_sgd.atomic import atomic

_FOLDER = Path(".snakemake/remarks")

Kind = Literal["failed", "left out"]


def leave(snakemake: Any, kind: Kind, text: str) -> None:
    """Replace the job's remark of this kind. Only the jobs of a dataset leave any."""
    if dataset := snakemake.wildcards.get("dataset"):
        with suppress(OSError), atomic(_place(snakemake, kind)) as partial:
            partial.write_text(json.dumps([dataset, text]), encoding="utf-8")


def withdraw(snakemake: Any, kind: Kind) -> None:
    _place(snakemake, kind).unlink(missing_ok=True)


def clear() -> None:
    shutil.rmtree(_FOLDER, ignore_errors=True)


def collected(kind: Kind) -> dict[str, list[str]]:
    """The distinct remarks on each dataset."""
    found: dict[str, list[str]] = {}
    remarks = {tuple(json.loads(file.read_bytes())) for file in (_FOLDER / kind).glob("[!.]*")}
    for dataset, text in sorted(remarks):
        found.setdefault(dataset, []).append(text)
    return found


def _place(snakemake: Any, kind: Kind) -> Path:
    return _FOLDER / kind / hashlib.sha256(ascii(snakemake.log[0]).encode()).hexdigest()
