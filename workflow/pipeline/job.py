"""What our scripts do around their work: keep a log, and turn bad input into one clear line."""

import atexit
import gc
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from pipeline.code_hash import library_was_edited
from pipeline.last_lines import Remark
from shuffled_sgd import errors
from shuffled_sgd.messages import as_key

# A short job spends a fifth of its time collecting garbage while it imports and while it exits.
gc.disable()
atexit.register(gc.freeze)


@contextmanager
def job(snakemake: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Yield the job's inputs, outputs and params. What the block prints goes to the log."""
    gc.freeze()
    gc.enable()
    with Path(snakemake.log[0]).open("w", encoding="utf-8") as log, redirect_stdout(log):
        try:
            yield snakemake.input, snakemake.output, snakemake.params
        except errors.EXPECTED as error:
            line = f"Error: {_subject(snakemake)}: {_explain(snakemake, error)}"
            print(line)
            sys.exit(line)
        except Exception:
            traceback.print_exc(file=log)
            raise
    # Snakemake would record the hash of code that did not run.
    if snakemake.params.get("code") and library_was_edited():
        sys.exit("Error: the code was edited during the run; run the command again")


@contextmanager
def left_out_if_unfit(snakemake: Any) -> Iterator[None]:
    """A dataset with too many classes gets empty tables, so that it holds back no other."""
    try:
        yield
    except errors.UnfitLabelsError as error:
        print(cause := errors.message(error, as_key))
        Remark("left out", snakemake.wildcards.dataset, cause).leave()
        for path in snakemake.output:
            Path(path).write_text("dataset\n", encoding="utf-8")


def _subject(snakemake: Any) -> str:
    return _dataset(snakemake) or snakemake.rule


def _dataset(snakemake: Any) -> str | None:
    return snakemake.wildcards.get("dataset") or snakemake.params.get("dataset")


def _explain(snakemake: Any, error: Exception) -> str:
    """The cause of an error. It is also left for the run's last lines."""
    cause = errors.message(error, as_key)
    if isinstance(error, errors.DamagedFileError):
        Remark("damaged", str(error.path), cause).leave()
        return f"{cause}. To make it again, add --forcerun with its path to your command."
    if dataset := _dataset(snakemake):
        Remark("failed", dataset, cause).leave()
    return cause
