"""The body of the rule `fetch`."""

from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError

from pipeline.settings import Settings
from shuffled_sgd.data.catalogue import File
from shuffled_sgd.data.download import fetch
from shuffled_sgd.errors import EXPECTED


def download(source: dict[str, Any], path: str, log: str, settings: Settings) -> None:
    try:
        place = fetch(File(**source), Path(path), settings["mirror"], settings["offline"])
    except EXPECTED as error:
        Path(log).write_text(f"Error: {error}\n", encoding="utf-8")
        Path(path).with_name(".keep").touch()  # or Snakemake removes the folder that we name
        raise WorkflowError(str(error)) from None  # sys.exit here would hang Snakemake
    Path(log).write_text(f"Fetched from {place}\n", encoding="utf-8")
