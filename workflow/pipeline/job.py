"""What every script does around its work: the log, the receipts, and a clear line on bad input."""

import atexit
import gc
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import TracebackType
from typing import Any

from pipeline import receipts
from shuffled_sgd import errors
from shuffled_sgd.messages import as_key


@contextmanager
def job(snakemake: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Yield the job's inputs, outputs and params. What the block prints goes to the log."""
    gc.freeze()
    gc.enable()
    with Path(snakemake.log[0]).open("w", encoding="utf-8") as log, redirect_stdout(log):
        receipt = receipts.draft(receipts.recipe_of(snakemake.params), snakemake.input)
        yield snakemake.input, snakemake.output, snakemake.params
        receipts.sign(receipt, snakemake.output)


def _report(_kind: type, error: BaseException, _trace: TracebackType | None) -> None:
    """Write an error to the terminal and the log. Only a bug gets a traceback."""
    if isinstance(error, KeyboardInterrupt):
        return
    snakemake = sys.modules["__main__"].snakemake
    subject = snakemake.wildcards.get("dataset", snakemake.rule)
    text = "".join(traceback.format_exception(error))
    if isinstance(error, errors.EXPECTED):
        text = f"Error: {subject}: {errors.message(error, as_key)}\n"
    sys.stderr.write(text)
    with Path(snakemake.log[0]).open("a", encoding="utf-8") as log:
        log.write(text)


# A script imports this module before the library, so both lines cover the library's imports.
sys.excepthook = _report
gc.disable()  # or a short job spends a fifth of its time looking for garbage among new modules
atexit.register(gc.freeze)  # and looks once more at exit
