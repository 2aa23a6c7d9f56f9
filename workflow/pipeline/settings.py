"""The checked config, and which work it asks for."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml
from snakemake.utils import update_config

from pipeline import ROOT
from pipeline.raw_files import RawFiles, own_path
from pipeline.schema import unknown, validated
from pipeline.sources import checked_entry
from pipeline.studies import StudyConfig, study_configs
from pipeline.tables import Case, NamedTable
from shuffled_sgd.errors import InputError
from shuffled_sgd.paper.catalogue import Entry, File, files, is_address, load_catalogue

_FIRST_CHUNK = 20  # all the orders that the paper has of its large datasets


def with_defaults(config: Mapping[str, Any]) -> dict[str, Any]:
    merged = yaml.safe_load((ROOT / "config.yaml").read_text(encoding="utf-8"))
    update_config(merged, config)
    return merged


class Settings:
    """The config, once checked. A mistake in it raises an InputError that names the key."""

    raw: RawFiles  # data.smk sets it, once the paths are known

    def __init__(self, config: Mapping[str, Any]) -> None:
        catalogue = load_catalogue()
        self._config = validated(config, [*catalogue["paper"], *catalogue["demo"]])
        self.published = {
            name: entry.get("published_ratio") for name, entry in catalogue["paper"].items()
        }
        self._demo = list(catalogue["demo"])
        self.entries: dict[str, Entry] = catalogue["paper"] | catalogue["demo"]
        self._own = [name for name in self["sources"] if name not in self.entries]
        for name, changes in self["sources"].items():
            if name in self._demo:
                raise InputError(f"sources: {name!r} is a dataset of the demo; choose another name")
            self.entries[name] = checked_entry(name, self.entries.get(name), changes)
        self.copies = {name: e["copy"] for name, e in self.entries.items() if "copy" in e}
        self.only_available = self["datasets"] == ["available"]
        if self.only_available:
            self._config.update(offline=True, mirror=self._mirror_folder)
            self.check_mirror()
        self._check_datasets()
        self.studies = study_configs(self["studies"], self["seed"])
        self.tables = {
            name: NamedTable(name, given, self["seed"], self._rows)
            for name, given in self._config.get("tables", {}).items()
        }

    def __getitem__(self, key: str) -> Any:
        return self._config[key]

    def datasets(self, run: str) -> list[str]:
        """The datasets of the run "paper" or "demo"."""
        if run == "paper":
            return self._chosen
        return [name for name in self._chosen if name in self._demo] or self._demo

    @cached_property
    def _chosen(self) -> list[str]:
        if not self.only_available:
            return self._candidates
        if not (available := self.available()):
            raise SystemExit(
                "Error: datasets=available finds no dataset. Put raw files into resources/DATASET/,"
                " or name their folder with mirror=FOLDER."
                " The target `demo` needs neither the files nor this setting."
            )
        return available

    @property
    def _candidates(self) -> list[str]:
        is_list = self["datasets"] not in (["all"], ["available"])
        return self["datasets"] if is_list else [*self.published, *self._own]

    def available(self) -> list[str]:
        return [name for name in (*self.published, *self._own) if self.is_at_hand(name)]

    def is_at_hand(self, name: str) -> bool:
        """Whether the dataset needs no download."""
        lacking, mirror = self.raw.lacks(name), self._mirror_folder
        if not lacking or name in self.raw.only_stored:
            return True
        return bool(mirror) and all(
            Path(f"{mirror}/{f.name}").expanduser().is_file() for f in lacking
        )

    @property
    def _mirror_folder(self) -> str | None:
        return None if is_address(self["mirror"] or "") else self["mirror"]

    def check_mirror(self) -> None:
        if (folder := self._mirror_folder) and not Path(folder).expanduser().is_dir():
            raise InputError(f"mirror: there is no folder {folder}")

    def check_own_files(self, name: str) -> None:
        """Snakemake says nothing of a missing input if the job's output exists."""
        for file in self.files(name):
            if not file.remote and not Path(own_path(file)).exists():
                raise InputError(f"sources: {name}: there is no file {own_path(file)}")

    def chosen(self, run: str, names: Iterable[str]) -> list[str]:
        """Those of the named datasets that the run has."""
        return [name for name in dict.fromkeys(names) if name in self.datasets(run)]

    def chosen_or_own(self, run: str, names: Iterable[str]) -> list[str]:
        """For experiments that train: also the run's datasets of the user's that have labels."""
        own = [name for name in self._own if not self.entries[name].get("no_target")]
        return self.chosen(run, [*names, *own])

    def permutations(self, name: str) -> int:
        if name in self._demo:
            return min(self["permutations"], self["demo_permutations"])
        if self.entry(name).get("large"):
            return min(self["permutations"], self["large_permutations"])
        return self["permutations"]

    def chunks(self, name: str, wanted: int | None = None) -> list[tuple[int, int]]:
        """Whole chunks with fixed ends, so that asking for more orders keeps every finished one."""
        wanted, size = wanted or self.permutations(name), self._chunk_size(name)
        # On a built-in dataset, starting one more job would cost more than a chunk does.
        short = 0 if name in self._demo else min(_FIRST_CHUNK, size)
        ends = sorted({short, *range(0, wanted + size, size)})
        return [(first, stop) for first, stop in pairwise(ends) if first < wanted]

    def chunk_files(self, name: str, case: Case, wanted: int) -> list[str]:
        """The files that hold the first `wanted` orders of a named table's case.

        A case with Table 2's settings shares its whole chunks. For any other, the last chunk ends
        at `wanted`, since a table can have many cases.
        """
        if not case.fits(self._rows(name)):
            return []
        exact = pairwise([*range(0, wanted, self._chunk_size(name)), wanted])
        chunks = self.chunks(name, wanted) if case.is_table2s else exact
        return [f"results/chunks/{name}/{case.name}_{first}-{stop}.csv" for first, stop in chunks]

    def _chunk_size(self, name: str) -> int:
        return self["chunk_size"] * self.entry(name).get("chunk_scale", 1)

    def entry(self, name: str) -> Entry:
        if name not in self.entries:
            raise SystemExit(f"Error: {unknown('dataset', name, self.entries)}")
        return self.entries[name]

    def files(self, name: str) -> list[File]:
        return files(self.entry(name))

    def problem(self, name: str, loss: str | None = None) -> dict[str, Any]:
        """How a dataset's labels make a problem."""
        entry = self.entry(name)
        return {"loss": loss or entry.get("loss"), "positive": entry.get("positive")}

    def study(self, name: str) -> StudyConfig:
        if name not in self.studies:
            raise SystemExit(f"Error: {unknown('study', name, self.studies)}")
        return self.studies[name]

    def table(self, name: str) -> NamedTable:
        if name not in self.tables:
            fault = unknown("table", name, self.tables) if self.tables else "`tables` is empty"
            raise SystemExit(f"Error: {fault}")
        return self.tables[name]

    def study_datasets(self, study: StudyConfig | NamedTable) -> list[str]:
        """The datasets of a study or table that are run. A top-level list narrows them."""
        if self.only_available:
            return [name for name in study["datasets"] if self.is_at_hand(name)]
        narrowed = self["datasets"] != ["all"]
        return self.chosen("paper", study["datasets"]) if narrowed else study["datasets"]

    def protocol(self) -> dict[str, Any]:
        """The settings on which the tables of results/paper/ depend, apart from the data."""
        unrelated = ("datasets", "sources", "mirror", "offline", "studies", "tables")
        return {key: value for key, value in self._config.items() if key not in unrelated}

    def _rows(self, name: str) -> int | None:
        return self.entry(name).get("n")

    def _check_datasets(self) -> None:
        if not self._candidates:
            raise InputError("datasets: the list is empty")
        for name in self._candidates:
            if name not in self.entries:
                raise InputError(f"datasets: {unknown('dataset', name, self.entries)}")
            self.check_own_files(name)
