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

from pipeline import code_hash, receipts, remarks
from shuffled_sgd import errors
from shuffled_sgd.messages import as_key

_CHANGE_TIMES = code_hash.change_times()


@contextmanager
def job(snakemake: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Yield the job's inputs, outputs and params. What the block prints goes to the log."""
    gc.freeze()
    gc.enable()
    # This remark stays if the job is killed.
    remarks.leave(snakemake, "failed", f"{snakemake.rule} was killed; is memory or time short?")
    with Path(snakemake.log[0]).open("w", encoding="utf-8") as log, redirect_stdout(log):
        receipt = receipts.draft(receipts.recipe_of(snakemake.params), snakemake.input)
        yield snakemake.input, snakemake.output, snakemake.params
        remarks.withdraw(snakemake, "failed")
        _refuse_edits(snakemake, receipt)
        receipts.sign(receipt, snakemake.output)


@contextmanager
def left_out_if_unfit(snakemake: Any) -> Iterator[None]:
    """A dataset with too many classes gets empty tables, so that it holds back no other."""
    try:
        yield
    except errors.UnfitLabelsError as error:
        print(text := errors.message(error, as_key))
        remarks.leave(snakemake, "left out", text)
        for path in snakemake.output:
            Path(path).write_text("dataset\n", encoding="utf-8")


def _refuse_edits(snakemake: Any, receipt: receipts.Receipt) -> None:
    """If the edit were undone later, the receipt would pass off its result as up to date."""
    script, own = Path(sys.modules["__main__"].__file__ or "").name, snakemake.input.get("own_code")
    code = snakemake.params.get("code")
    if code and code_hash.was_edited(code, script, own or (), _CHANGE_TIMES):
        raise _EditedError("the code was edited during the run; run the command again")
    if receipts.draft(receipt["recipe"], snakemake.input) != receipt:
        raise _EditedError("an input was changed during the job; run the command again")


class _EditedError(errors.InputError):
    """No fault of the job's dataset."""


def _report(_kind: type, error: BaseException, _trace: TracebackType | None) -> None:
    """Write an error to the terminal and the log. Only a bug gets a traceback."""
    snakemake = sys.modules["__main__"].snakemake
    if isinstance(error, KeyboardInterrupt):
        remarks.withdraw(snakemake, "failed")
        return
    subject = snakemake.wildcards.get("dataset", snakemake.rule)
    text = "".join(traceback.format_exception(error))
    cause = f"{snakemake.rule} failed; see {snakemake.log[0]}"
    if isinstance(error, errors.EXPECTED):
        cause = errors.message(error, as_key)
        text = f"Error: {subject}: {cause}\n"
    sys.stderr.write(text)
    if not isinstance(error, _EditedError):
        remarks.leave(snakemake, "failed", cause)
    with Path(snakemake.log[0]).open("a", encoding="utf-8") as log:
        log.write(text)


# A script imports this module before the library, so both lines cover the library's imports.
sys.excepthook = _report
gc.disable()  # or a short job spends a fifth of its time looking for garbage among new modules
atexit.register(gc.freeze)  # and looks once more at exit
