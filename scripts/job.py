"""What every script does around its work: the log, the receipts, and a clear line on bad input."""

import gc
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pipeline import receipts
from shuffled_sgd import errors

# A short job would spend a fifth of its time looking for garbage among the objects of its imports.
gc.disable()  # until `library` has loaded them


@contextmanager
def job(snakemake: Any) -> Iterator[dict[str, Any]]:
    """Yield the job's recipe. The log gets what is printed, and any error."""
    with Path(snakemake.log[0]).open("w", encoding="utf-8") as log, redirect_stdout(log):
        try:
            receipt = receipts.draft(snakemake.params.recipe, snakemake.input)
            yield snakemake.params.recipe
            receipts.sign(receipt, snakemake.output)
        except errors.EXPECTED as error:
            subject = snakemake.wildcards.get("dataset", snakemake.rule)
            print(message := f"Error: {subject}: {errors.message(error)}")
            print(message, file=sys.stderr)
            sys.exit(1)
        except KeyboardInterrupt:
            sys.exit(130)
        except Exception:
            traceback.print_exc(file=log)
            raise


def library(name: str) -> Any:
    module, _, attribute = name.rpartition(".")
    gc.disable()
    found = resolve_name(f"shuffled_sgd.{module}:{attribute}")
    gc.freeze()
    gc.enable()
    return found


def result(snakemake: Any) -> Any:
    """What the entry's function gives; or, if it has none, its only input."""
    recipe = snakemake.params.recipe
    inputs = {name: _read(paths) for name, paths in snakemake.input.items() if paths}
    if recipe["function"] is None:
        (only,) = inputs.values()
        return only
    threads = {"threads": snakemake.threads} if recipe["threaded"] else {}
    return library(recipe["function"])(**inputs, **recipe["options"], **threads)


def _read(paths: str | list[str]) -> Any:
    from shuffled_sgd.tidy import read_csv  # a download need not load pandas

    if isinstance(paths, str):
        return read_csv(paths) if paths.endswith(".csv") else Path(paths)
    return read_csv(*paths) if paths[0].endswith(".csv") else [Path(path) for path in paths]
