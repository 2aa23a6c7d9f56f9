"""The entries as Snakemake needs them: the directives of each rule, the files of each target."""

import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from pipeline.budgets import Budgets
from pipeline.datasets import dataset_entries
from pipeline.entries import entries
from pipeline.fingerprint import fingerprint, home
from pipeline.records import Entry, Item
from pipeline.settings import Settings

_SCRIPTS = Path(__file__).parents[2] / "scripts"


class Rule:
    """The directives of an entry's rule, as functions of Snakemake's wildcards."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry

    def input(self, wildcards: Any) -> dict[str, str | list[str]]:
        return self.entry.inputs_of(_plain(wildcards))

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

    def params(self, wildcards: Any) -> dict[str, Any]:
        scripts = [_SCRIPTS / f"{name}.py" for name in ("job", self.entry.script)]
        code = fingerprint([*scripts, *map(home, filter(None, self.entry.library.values()))])
        return self.entry.params_of(_plain(wildcards)) | {"code": code}

    def group(self, wildcards: Any) -> str | None:
        return self.entry.cost(_plain(wildcards)).group

    def threads(self, wildcards: Any) -> int:
        return self.entry.cost(_plain(wildcards)).threads

    def mem_mb(self, wildcards: Any, attempt: int) -> int:
        return attempt * self.entry.cost(_plain(wildcards)).mem_mb

    def runtime(self, wildcards: Any, attempt: int) -> int:
        return attempt * self.entry.cost(_plain(wildcards)).minutes


class Plan:
    def __init__(self, config: Mapping[str, Any], logger: logging.Logger) -> None:
        self.settings, self._logger = Settings(config), logger
        budget = Budgets(self.settings)
        every = [*dataset_entries(self.settings, budget), *entries(self.settings, budget)]
        self.rules = [Rule(entry) for entry in every]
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
            self._logger.warning(f"{item.title} is skipped: none of its datasets is chosen.")
        return [path.format(**case) for case in cases for path in item.paths]


def _plain(wildcards: Any) -> SimpleNamespace:
    return SimpleNamespace(**dict(wildcards.items()))
