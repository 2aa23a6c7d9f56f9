"""The last lines of a run: what failed, why, and the command with which to go on."""

import atexit
import json
import re
import shlex
import shutil
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from textwrap import indent
from typing import Any, Literal, NamedTuple
from uuid import uuid4

from shuffled_sgd.atomic import atomic

_REMARKS = Path(".snakemake/remarks")


class Remark(NamedTuple):
    """What a job leaves for the last lines. The subject is a dataset, or a damaged file."""

    kind: Literal["failed", "left out", "damaged"]
    subject: str
    cause: str

    def leave(self) -> None:
        with suppress(OSError), atomic(_REMARKS / f"{uuid4()}.json") as partial:
            partial.write_text(json.dumps(self), encoding="utf-8")


def clear() -> None:
    shutil.rmtree(_REMARKS, ignore_errors=True)


def print_at_exit(settings: Any) -> None:
    """At exit, since Snakemake prints some lines of its own after `onsuccess` and `onerror`."""
    remarks = sorted({Remark(*json.loads(file.read_bytes())) for file in _REMARKS.glob("[!.]*")})
    lines = [
        *_left_out([remark for remark in remarks if remark.kind == "left out"]),
        *_failed([remark for remark in remarks if remark.kind == "failed"], settings),
        *_damaged([remark for remark in remarks if remark.kind == "damaged"], settings),
    ]
    if lines:
        atexit.register(print, "", *lines, sep="\n", file=sys.stderr)


def _left_out(remarks: Sequence[Remark]) -> Iterator[str]:
    for _, name, cause in remarks:
        yield f"{name} is left out of Figure 1 and the other runs of SGD: {cause}"


def _failed(remarks: Sequence[Remark], settings: Any) -> Iterator[str]:
    if not (failed := dict.fromkeys(remark.subject for remark in remarks)):
        return
    yield f"These datasets failed: {', '.join(failed)}."
    yield from (indent(f"{name}: {cause}", "  ") for _, name, cause in remarks)
    if failed.keys().isdisjoint(settings.datasets("paper")):
        return
    if datasets := _datasets_without(failed, settings):
        yield "To make the tables and figures from the other datasets, run:"
        yield f"  {_command(with_datasets(sys.argv[1:], datasets))}"
    else:
        yield "No other dataset is at hand. The target `demo` needs no downloads."


def _damaged(remarks: Sequence[Remark], settings: Any) -> Iterator[str]:
    if not (paths := list(dict.fromkeys(remark.subject for remark in remarks))):
        return
    yield from (f"{remark.cause}." for remark in remarks)
    yield "To make what is damaged again, run:"
    if any(path.endswith(f"data/{name}.h5") for path in paths for name in settings.raw.only_stored):
        # No rule makes a stored dataset whose raw files are gone, until it is deleted.
        yield f"  {shlex.join(['rm', *paths])} && {_command(sys.argv[1:])}"
    else:
        if settings.raw.in_storage:  # a job reads a local copy of the file that the workflow names
            paths = [re.sub(r"^.*/(?=results/)", "", path) for path in paths]
        yield f"  {_command(_with_option(sys.argv[1:], ['--forcerun', *paths]))}"


def _datasets_without(failed: Collection[str], settings: Any) -> str | None:
    """A value of `datasets` for the chosen ones that need no download and have not failed."""
    settings.raw.look()  # this run has downloaded some
    chosen = settings.datasets("paper")
    rest = [name for name in chosen if name not in failed and settings.is_at_hand(name)]
    if not rest:
        return None
    # `available` would also take a file that cannot be read, or one that the user did not choose.
    is_all = {*rest} == {*settings.available()}
    return "available" if is_all else json.dumps(rest, ensure_ascii=False)


def with_datasets(arguments: Sequence[str], datasets: str) -> list[str]:
    """The arguments, with another `datasets`. Of several --config, Snakemake reads the last."""
    words = [
        part
        for word in arguments
        for part in (word.split("=", 1) if word.startswith("--config=") else [word])
    ]
    if not (flags := [k for k, word in enumerate(words) if word in ("--config", "-C")]):
        return _with_option(words, ["--config", f"datasets={datasets}"])
    start = flags[-1] + 1
    given = list(takewhile(lambda word: not word.startswith("-"), words[start:]))
    kept = [word for word in given if not word.startswith("datasets=")]
    return [*words[:start], f"datasets={datasets}", *kept, *words[start + len(given) :]]


def _with_option(arguments: Sequence[str], option: Sequence[str]) -> list[str]:
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return [*arguments[:end], *option, *arguments[end:]]


def _command(arguments: Sequence[str]) -> str:
    """Snakemake with these arguments, started as this run was."""
    on_path = shutil.which("snakemake")
    if on_path and Path(on_path).resolve() == Path(sys.argv[0]).resolve():
        return shlex.join(["snakemake", *arguments])
    program = sys.orig_argv[: len(sys.orig_argv) - len(sys.argv) + 1]
    return shlex.join([*program, *arguments])
