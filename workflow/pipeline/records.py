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
    copies = [copy] if copy and copy.exists() else []
    if marker.exists() and all(each.read_bytes() == marker.read_bytes() for each in copies):
        return
    marker.parent.mkdir(exist_ok=True)
    name = f"{uuid4()}\n"
    # The rule would renew the copy too. But `--touch` runs no rule, and the names must then agree.
    for path in [*copies, marker]:
        path.write_text(name, encoding="ascii")
