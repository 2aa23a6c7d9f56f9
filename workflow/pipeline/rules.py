"""The entries as Snakemake needs them: the directives of each rule, the files of each target."""

import logging
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from pipeline import receipts
from pipeline.budgets import Budgets
from pipeline.datasets import dataset_entries
from pipeline.entries import entries
from pipeline.fingerprint import fingerprint, home
from pipeline.records import Entry, Item
from pipeline.settings import RAW, Settings
from shuffled_sgd.data.catalogue import File

_SCRIPTS = Path(__file__).parents[2] / "scripts"

Redo = Callable[[Sequence[str], str], None]  # takes the files to force, and the reason


class Download:
    """The directives of the rule `fetch`, as functions of Snakemake's wildcards."""

    def __init__(self, settings: Settings, redo: Redo) -> None:
        self._settings, self._redo = settings, redo

    def input(self, wildcards: Any) -> list[str]:
        path, entry = RAW.format(**vars(_plain(wildcards))), self._settings.entry(wildcards.dataset)
        if fault := receipts.download_fault(path, self.recipe(wildcards), entry):
            self._redo([path], f"{path} is fetched again: {fault}")
        return []

    def file(self, wildcards: Any) -> File:
        return self._settings.download(wildcards.dataset, wildcards.file)

    def recipe(self, wildcards: Any) -> dict[str, Any]:
        """A pinned file is the same from any address."""
        file = self.file(wildcards)
        return {"sha256": file.sha256} if file.sha256 else {"addresses": file.places}


class Rule:
    """The directives of an entry's rule, as functions of Snakemake's wildcards."""

    def __init__(self, entry: Entry, redo: Redo) -> None:
        self.entry, self._redo = entry, redo

    def input(self, wildcards: Any) -> dict[str, str | list[str]]:
        """Snakemake asks this of every job that a target needs, so it checks the receipts too."""
        fields = _plain(wildcards)
        named, recipe = self.entry.inputs_of(fields), self.recipe(wildcards)
        inputs = [
            p for paths in named.values() for p in ([paths] if isinstance(paths, str) else paths)
        ]
        outputs = [path.format(**vars(fields)) for path in self.entry.paths]
        for path in outputs:
            if not (fault := receipts.fault(path, recipe, inputs)):
                continue
            if not receipts.read(path) and self.entry.trusted_without_receipt(fields):
                self._redo([], f"{path} is used unchecked: it has no receipt, and no raw file")
            else:
                self._redo(outputs, f"{path} is made again: {fault}")
                break
        return named

    def output(self, report: Callable[..., Any]) -> dict[str, Any]:
        """An item's outputs go by their endings, and the report shows its page and its picture."""
        item = self.entry
        if not isinstance(item, Item):
            return {f"frame{k}": path for k, path in enumerate(item.paths)}
        paths = {path.rpartition(".")[2]: path for path in item.paths}
        titles = {"html": f"{item.title} (table)" if item.figure else item.title, "png": item.title}
        for ending in paths.keys() & titles:
            labels = {"item": titles[ending]} | ({"run": "{run}"} if "{run}" in item.stem else {})
            paths[ending] = report(
                paths[ending], "../report/item.rst", item.category, labels=labels
            )
        return paths

    def recipe(self, wildcards: Any) -> dict[str, Any]:
        return self.entry.recipe(_plain(wildcards)) | {"code": self.code()}

    def code(self) -> str:
        scripts = [_SCRIPTS / f"{name}.py" for name in ("job", self.entry.script)]
        return fingerprint([*scripts, *map(home, filter(None, self.entry.library.values()))])

    def group(self, wildcards: Any) -> str | None:
        return self.entry.cost(_plain(wildcards)).group

    def priority(self, wildcards: Any) -> int:
        return self.entry.cost(_plain(wildcards)).priority

    def threads(self, wildcards: Any) -> int:
        return self.entry.cost(_plain(wildcards)).threads

    def mem_mb(self, wildcards: Any, attempt: int) -> int:
        return attempt * self.entry.cost(_plain(wildcards)).mem_mb

    def runtime(self, wildcards: Any, attempt: int) -> int:
        return attempt * self.entry.cost(_plain(wildcards)).minutes


class Pipeline:
    """All that a config asks for. Raises an InputError that names a faulty key."""

    def __init__(self, config: Mapping[str, Any], workflow: Any, logger: logging.Logger) -> None:
        self.settings, self._workflow, self._logger = Settings(config), workflow, logger
        self._said: set[str] = set()
        budget = Budgets(self.settings)
        every = [*dataset_entries(self.settings, budget), *entries(self.settings, budget)]
        self.rules = [Rule(entry, self._redo) for entry in every]
        self.download = Download(self.settings, self._redo)
        self._items = [entry for entry in every if isinstance(entry, Item)]
        self.targets = list(dict.fromkeys(item.target for item in self._items if item.target))

    def files(self, run: str, target: str | None = None) -> Callable[[Any], list[str]]:
        """An input function for the items of a target, or for all."""
        items = [item for item in self._items if target in (None, item.target)]
        return lambda _: [path for item in items for path in self._wanted(item, run)]

    def _wanted(self, item: Item, run: str) -> list[str]:
        cases = [
            case
            for case in item.cases(run)
            if not item.inputs or any(item.inputs_of(SimpleNamespace(**case)).values())
        ]
        if item.cases(run) and not cases:
            self._say(f"{item.title} is skipped: none of its datasets is chosen")
            if Path(old := item.paths[0].format(run=run)).exists():
                self._say(f"{old} and its other formats are from an earlier run")
        return [path.format(**case) for case in cases for path in item.paths]

    def _redo(self, paths: Sequence[str], why: str) -> None:
        """As --forcerun does. A cluster's job has been told what to run already."""
        # --report runs no job, and would show the old files under the present config.
        reporting = any(word.partition("=")[0] == "--report" for word in sys.argv)
        if paths and reporting and self._workflow.executor_plugin is None:
            raise SystemExit(f"Error: run this command without --report first, in which {why}")
        if self._workflow.is_main_process:
            self._workflow.dag.forcefiles.update(paths)
            self._say(why)

    def _say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._logger.warning(f"{message}.")


def _plain(wildcards: Any) -> SimpleNamespace:
    return SimpleNamespace(**dict(wildcards.items()))
