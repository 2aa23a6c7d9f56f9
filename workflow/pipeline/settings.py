"""The checked config, and which work it asks for."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import astuple
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml
from snakemake.utils import update_config

from pipeline import ROOT, receipts
from pipeline.schema import unknown, validated
from pipeline.studies import Study
from pipeline.tables import Case, NamedTable
from shuffled_sgd.errors import InputError
from shuffled_sgd.paper.catalogue import (
    ARCHIVE_FORMATS,
    Entry,
    File,
    files,
    is_address,
    load_catalogue,
    overridden,
)
from shuffled_sgd.readers.formats import OPTIONS, format_of, is_labels_file, labels_file

# A name is part of paths, and of the wildcards that Snakemake hands to a cluster job.
_NAME = re.compile(r"""(?![. ])[^/\\{},'"\x00-\x1f]{1,100}(?<! )""")
# In a path, Snakemake reads these as a wildcard and as a variable.
_PLACEHOLDER = re.compile(r"\{.*\}|<[a-z][a-z0-9_]*>")
_PAPERS_FORMATS = ("builtin", "idx", *ARCHIVE_FORMATS)  # and LIBSVM without options
_WITH_LABELS_FILE = ("npy", "npz", "mat", "mtx", "idx")
_FIRST_CHUNK = 20  # all that the paper has of its large datasets


def with_defaults(config: Mapping[str, Any]) -> dict[str, Any]:
    merged = yaml.safe_load((ROOT / "config.yaml").read_text(encoding="utf-8"))
    update_config(merged, config)
    return merged


def own_path(file: File) -> str:
    return str(Path(file.places[0]).expanduser())


def _format(entry: Entry) -> str | None:
    """None if the reader is left to tell, or to refuse the file."""
    if "format" in entry:
        return entry["format"]
    file = files(entry)[0]
    if not file.remote and Path(own_path(file)).is_dir():
        return None
    try:
        return format_of(Path("/", file.name), entry.keys() & OPTIONS) or "libsvm"
    except InputError:
        return None


def _with_labels_file(entry: Entry) -> Entry:
    """A file of labels that the reader would open by itself becomes an input of the job."""
    format, file = _format(entry), files(entry)[0]
    if format == "idx":
        entry = entry | {"format": format}
    if "labels_file" in entry or entry.get("no_target") or format not in _WITH_LABELS_FILE:
        return entry
    if file.remote and "target" not in entry:
        return entry
    if labels := labels_file(Path(own_path(file)), format, entry.get("target")):
        return overridden(entry, {"target": None, "labels_file": str(labels)})
    return entry


class Settings:
    """Raises an InputError that names the faulty key."""

    prefix = ""  # of resources/ and results/, in a workflow that imports this one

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
            self._check_source(name, changes)
            self.entries[name] = _with_labels_file(overridden(self.entries.get(name, {}), changes))
            self._check_options(name)
        self.copies = {name: e["copy"] for name, e in self.entries.items() if "copy" in e}
        self.only_available = self["datasets"] == ["available"]
        if self.only_available:
            self._config.update(offline=True, mirror=self._mirror_folder)
        else:
            self._check_datasets()
        self.studies = {
            name: Study(name, given, self["seed"]) for name, given in self["studies"].items()
        }
        self.tables = {
            name: NamedTable(name, given, self["seed"], self._rows)
            for name, given in self._config.get("tables", {}).items()
        }

    def __getitem__(self, key: str) -> Any:
        return self._config[key]

    def datasets(self, run: str) -> list[str]:
        """The datasets of the run "paper" or "demo"."""
        chosen = self._chosen
        return chosen if run == "paper" else [n for n in chosen if n in self._demo] or self._demo

    @cached_property
    def _chosen(self) -> list[str]:
        if not self.only_available:
            return (
                [*self.published, *self._own] if self["datasets"] == ["all"] else self["datasets"]
            )
        if not (available := self.available()):
            raise SystemExit(
                "Error: datasets=available finds no dataset. Put raw files into resources/DATASET/,"
                " or name their folder with mirror=FOLDER."
                " The target `demo` needs neither the files nor this setting."
            )
        return available

    def available(self) -> list[str]:
        return [name for name in (*self.published, *self._own) if self.is_at_hand(name)]

    def is_at_hand(self, name: str) -> bool:
        """Whether the dataset needs no download."""
        if self.has_raw_files(name):
            return True
        store = f"{self.prefix}results/data/{name}.h5"
        raw = [self._raw_path(name, file) for file in self.files(name)]
        remote = all(file.remote for file in self.files(name))
        return remote and receipts.holds_dataset(store, self.entry(name), raw)

    def has_raw_files(self, name: str) -> bool:
        def has(file: File) -> bool:
            path, mirror = self._raw_path(name, file), self._mirror_folder
            if Path(path).exists() and not receipts.download_fault(path, file, self.entry(name)):
                return True
            return bool(file.remote and mirror and Path(mirror, file.name).expanduser().is_file())

        return all(map(has, self.files(name)))

    def _raw_path(self, name: str, file: File) -> str:
        return f"{self.prefix}resources/{name}/{file.name}" if file.remote else own_path(file)

    @property
    def _mirror_folder(self) -> str | None:
        return None if is_address(self["mirror"] or "") else self["mirror"]

    def chosen(self, run: str, names: Iterable[str]) -> list[str]:
        """Those of the named datasets that the run has."""
        return [name for name in dict.fromkeys(names) if name in self.datasets(run)]

    def chosen_or_own(self, run: str, names: Iterable[str]) -> list[str]:
        """For experiments that train: also the run's datasets of the user's that have labels."""
        own = [name for name in self._own if not self.entries[name].get("no_target")]
        return self.chosen(run, [*names, *own])

    def permutations(self, name: str) -> int:
        kind = "demo_" if name in self._demo else "large_" if self.entry(name).get("large") else ""
        return min(self["permutations"], self[f"{kind}permutations"])

    def chunks(self, name: str, wanted: int | None = None) -> list[tuple[int, int]]:
        """Whole chunks with fixed ends, so that asking for more orders keeps every finished one."""
        wanted = wanted or self.permutations(name)
        size = self["chunk_size"] * self.entry(name).get("chunk_scale", 1)
        # On a built-in dataset, starting one more job would cost more than a chunk does.
        short = 0 if _format(self.entry(name)) == "builtin" else min(_FIRST_CHUNK, size)
        ends = sorted({short, *range(0, wanted + size, size)})
        return [(first, stop) for first, stop in pairwise(ends) if first < wanted]

    def chunk_files(self, name: str, case: Case, wanted: int) -> list[str]:
        """Table 2's case has Table 2's chunks. Others are many, so they get no more than needed."""
        if not case.fits(self._rows(name)):
            return []
        size = self["chunk_size"] * self.entry(name).get("chunk_scale", 1)
        exact = pairwise([*range(0, wanted, size), wanted])
        chunks = self.chunks(name, wanted) if case.is_table2s else exact
        return [f"results/chunks/{name}/{case.name}_{first}-{stop}.csv" for first, stop in chunks]

    def entry(self, name: str) -> Entry:
        if name not in self.entries:
            raise SystemExit(f"Error: {unknown('dataset', name, self.entries)}")
        return self.entries[name]

    def files(self, name: str) -> list[File]:
        return files(self.entry(name))

    def has_own_format(self, name: str) -> bool:
        """Whether reading the dataset takes the code for users' files."""
        entry = self.entry(name)
        plain = entry.keys() & {*OPTIONS, "labels_file"} <= {"format"}
        return not (_format(entry) in _PAPERS_FORMATS or (_format(entry) == "libsvm" and plain))

    def download(self, name: str, file_name: str) -> tuple[Any, ...]:
        """A File's fields. A File in the params would import the library from another path."""
        return astuple(next(file for file in self.files(name) if file.name == file_name))

    def problem(self, name: str, loss: str | None = None) -> dict[str, Any]:
        """How a dataset's labels make a problem."""
        entry = self.entry(name)
        return {"loss": loss or entry.get("loss"), "positive": entry.get("positive")}

    def study(self, name: str) -> Study:
        if name not in self.studies:
            raise SystemExit(f"Error: {unknown('study', name, self.studies)}")
        return self.studies[name]

    def table(self, name: str) -> NamedTable:
        if name not in self.tables:
            fault = unknown("table", name, self.tables) if self.tables else "`tables` is empty"
            raise SystemExit(f"Error: {fault}")
        return self.tables[name]

    def study_problem(self, study: str, dataset: str) -> dict[str, Any]:
        return self.problem(dataset) | self.study(study).problem

    def study_datasets(self, study: Study | NamedTable) -> list[str]:
        """A study may use any dataset, unless `datasets` is a list."""
        if self.only_available:
            return [name for name in study["datasets"] if self.is_at_hand(name)]
        narrowed = self["datasets"] != ["all"]
        return self.chosen("paper", study["datasets"]) if narrowed else study["datasets"]

    def protocol(self) -> dict[str, Any]:
        """The settings on which results depend, apart from the data."""
        unrelated = ("datasets", "sources", "mirror", "offline", "tables")
        return {key: value for key, value in self._config.items() if key not in unrelated}

    def _rows(self, name: str) -> int | None:
        return self.entry(name).get("n")

    def _check_source(self, name: str, changes: Mapping[str, Any]) -> None:
        if not _NAME.fullmatch(name) or name in ("all", "available"):
            raise InputError(
                f"sources: {name!r} cannot be a name: it must not be 'all' or 'available', start"
                " with a dot, have spaces at its ends, or hold a slash, a brace, a comma or a quote"
            )
        if name in self._demo:
            raise InputError(f"sources: {name!r} is a dataset of the demo; choose another name")
        if name in self._own and "file" not in changes:
            raise InputError(f"sources: {name}: a new dataset needs the key 'file'")
        entry = {**self.entries.get(name, {}), **changes}
        if "labels_file" in changes and entry.get("format") != "idx":
            labels = files(entry)[1].name
            if not is_labels_file(labels) or "target" in entry:
                raise InputError(
                    f"sources: {name}: only the format idx has a labels_file, unless that is a .npy"
                    " file in place of `target`"
                )
        for file in files(changes):
            if file.remote and not re.fullmatch(r"[^{}]*[^.{}]", file.name):
                raise InputError(f"sources: {name}: {file.places[0]} must end in a file name")
        for text in (name, *(f.name if f.remote else f.places[0] for f in files(changes))):
            if found := _PLACEHOLDER.search(text):
                raise InputError(f"sources: {name}: Snakemake cannot have {found[0]} in a path")

    def _check_options(self, name: str) -> None:
        strays = sorted(self.entry(name).keys() & OPTIONS.keys() - {"format", "no_target"})
        if strays and not self.has_own_format(name):
            raise InputError(f"sources: {name}: the key {strays[0]} does not apply to its format")

    def _check_datasets(self) -> None:
        if not self.datasets("paper"):
            raise InputError("datasets: the list is empty")
        for name in self.datasets("paper"):
            if name not in self.entries:
                raise InputError(f"datasets: {unknown('dataset', name, self.entries)}")
            for file in self.files(name):
                if not file.remote and not Path(own_path(file)).exists():
                    raise InputError(f"sources: {name}: there is no file {own_path(file)}")
