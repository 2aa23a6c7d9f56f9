"""The last lines of a run: which datasets failed, why, and the command that does without them."""

import atexit
import json
import shlex
import shutil
import sys
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from textwrap import indent

from pipeline import remarks
from pipeline.settings import Settings


def print_at_exit(settings: Settings) -> None:
    """Snakemake prints some lines of its own after `onsuccess` and `onerror`."""
    if lines := list(_lines(settings)):
        atexit.register(print, "", *lines, sep="\n", file=sys.stderr)


def _lines(settings: Settings) -> Iterator[str]:
    for name, texts in remarks.collected("left out").items():
        yield f"{name} is left out of Figure 1 and the other runs of SGD: {texts[0]}"
    if not (failed := remarks.collected("failed")):
        return
    yield f"These datasets failed: {', '.join(failed)}."
    for name, texts in failed.items():
        yield from (indent(f"{name}: {text}", "  ") for text in texts)
    if failed.keys().isdisjoint(settings.datasets("paper")):
        return
    if datasets := _without(failed, settings):
        yield "To make the tables and figures from the other datasets, run:"
        yield f"  {shlex.join([*_program(), *with_datasets(sys.argv[1:], datasets)])}"
    else:
        yield "No other dataset is at hand. The target `demo` needs no downloads."


def _without(failed: Collection[str], settings: Settings) -> str | None:
    """A value of `datasets` for the chosen ones that are at hand and have not failed."""
    available = settings.available()
    chosen = settings.datasets("paper")
    rest = [name for name in chosen if name not in failed and settings.is_at_hand(name)]
    if not rest:
        return None
    # A file that cannot be read is at hand too, and a list may have asked for fewer.
    return "available" if {*rest} == {*available} else json.dumps(rest, ensure_ascii=False)


def with_datasets(arguments: Sequence[str], datasets: str) -> list[str]:
    """The arguments, with another `datasets`. Of several --config, Snakemake reads the last."""
    words = [
        part
        for word in arguments
        for part in (word.split("=", 1) if word.startswith("--config=") else [word])
    ]
    if not (flags := [k for k, word in enumerate(words) if word in ("--config", "-C")]):
        end = words.index("--") if "--" in words else len(words)
        return [*words[:end], "--config", f"datasets={datasets}", *words[end:]]
    start = flags[-1] + 1
    given = list(takewhile(lambda word: not word.startswith("-"), words[start:]))
    kept = [word for word in given if not word.startswith("datasets=")]
    return [*words[:start], f"datasets={datasets}", *kept, *words[start + len(given) :]]


def _program() -> list[str]:
    if (found := shutil.which("snakemake")) and Path(found).resolve() == Path(
        sys.argv[0]
    ).resolve():
        return ["snakemake"]
    return sys.orig_argv[: len(sys.orig_argv) - len(sys.argv) + 1]
