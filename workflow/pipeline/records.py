"""Results of which Snakemake has no record are made again. By itself it would trust them.

Every experiment takes the file `MARKER` as an input. It is written when .snakemake/ is new, and
when results/ comes from another folder. The results that exist by then are older: out of date.
"""

from pathlib import Path
from uuid import uuid4

MARKER = ".snakemake/records_began"


def update_marker(results: Path | None = None) -> None:
    """The marker holds a random name, and `results` a copy that shows whose records they have."""
    marker = Path(MARKER)
    copy = results / ".records" if results and results.is_dir() else None
    is_foreign = copy and copy.exists() and marker.exists() and _differ(copy, marker)
    if is_foreign or not marker.exists():
        marker.parent.mkdir(exist_ok=True)
        marker.write_text(f"{uuid4()}\n", encoding="ascii")
    if copy and (not copy.exists() or _differ(copy, marker)):
        copy.write_bytes(marker.read_bytes())


def _differ(first: Path, second: Path) -> bool:
    return first.read_bytes() != second.read_bytes()
