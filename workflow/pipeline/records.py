"""Results of which Snakemake has no record are made again. By itself it would trust them.

The file `MARKER` holds a random name for Snakemake's records. A rule copies it to results/.records,
which every experiment takes as an input. So a new name puts all results out of date.
"""

from pathlib import Path
from uuid import uuid4

MARKER = ".snakemake/records_name"


def update_marker(copy: Path | None) -> None:
    """Choose a new name if .snakemake/ is new, or if results/ has come from another folder.

    `copy` is results/.records, or None if that is in storage.
    """
    marker = Path(MARKER)
    name_in_results = copy.read_bytes() if copy and copy.exists() else None
    if marker.exists() and name_in_results in (None, marker.read_bytes()):
        return
    marker.parent.mkdir(exist_ok=True)
    name = f"{uuid4()}\n"
    if copy and copy.exists():
        # `--touch` runs no rule. Without this, the next run would find two names and start again.
        copy.write_text(name, encoding="ascii")
    marker.write_text(name, encoding="ascii")
