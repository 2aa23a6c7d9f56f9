"""The memory and time that a job declares, from the size of its dataset."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from math import ceil, isqrt
from pathlib import Path
from typing import Any

from pipeline.raw_files import own_path
from pipeline.settings import Settings
from pipeline.tables import ALL, Case
from shuffled_sgd import limits
from shuffled_sgd.definitions.step_rules import MEASURED, TUNING_RUNS
from shuffled_sgd.definitions.studies import TUNED, own_function
from shuffled_sgd.paper.integrity import members

_BASE_MB, _BASE_MINUTES = 700, 5  # the interpreter, its libraries, and compiling the kernels
_GRAM_THREADS = 4
_UNKNOWN_ENTRIES = 30_000_000
_PIXEL_BYTES = {"idx": 1, "cifar": 1, "tiff_zip": 2, "images": 2}
_PASSES_TO_PREPARE = 2e4  # over the rows: for the lowest loss, the constants and the sweeps
_STEPS_IN_A_SWEEP = 64  # 48, and more if the best is at an edge
_RUNS_PER_SWEEP = 4  # a compiled sweep takes about as long as so many single runs
_STABILITY_EPOCHS = 30_000  # of the trials and sweeps at all batch sizes
_PIXELS_PER_BYTE = 10  # of a compressed image, as in a JPEG


@dataclass(frozen=True)
class Cost:
    """What a job needs on top of starting. Connected jobs of a group go to a cluster as one."""

    bytes: float = 0
    seconds: float = 0
    group: str | None = None
    priority: int = 0
    threads: int = 1

    @property
    def mem_mb(self) -> int:
        return ceil(_BASE_MB + self.bytes / 1e6)

    @property
    def minutes(self) -> int:
        return ceil(_BASE_MINUTES + self.seconds / 60)


@dataclass(frozen=True)
class _Size:
    n: int
    d: int
    entries: int
    pixel_bytes: int | None  # None for anything but images

    @property
    def stored(self) -> int:
        """The bytes of the matrix. A sparse entry has a value and a column number."""
        return self.entries * (self.pixel_bytes or 12)

    @property
    def streamed(self) -> bool:
        """Whether the matrix is too large for memory, and is read from disk in blocks."""
        return bool(self.pixel_bytes) and self.stored > limits.DENSE_BYTES_IN_MEMORY

    @property
    def held(self) -> float:
        """Bytes in memory while the constants are computed."""
        gram = 24 * self.n**2 if self.n <= limits.GRAM_ROWS else 0
        if self.pixel_bytes:
            return gram + (10_000 * self.n if self.streamed else self.stored)
        return gram + 3 * self.stored + 60 * self.d

    @property
    def pass_seconds(self) -> float:
        """One pass over the rows, on a processor a few times slower than a recent one."""
        return self.entries * (1e-9 if self.pixel_bytes else 1e-8) + self.n * 2e-7

    def cost(self, bytes: float = 0, seconds: float = 0, threads: int = 1) -> Cost:
        """A small dataset's jobs take seconds each, so they are grouped. Large ones start first."""
        group = "small" if self.entries < 1_000_000 else None
        return Cost(bytes, seconds, group=group, priority=self.entries, threads=threads)


@dataclass(frozen=True)
class Budget:
    """A rule's directives, as functions of its wildcards. A job that is retried gets more."""

    cost: Callable[[Any], Cost]

    def mem_mb(self, wildcards: Any, attempt: int) -> int:
        return attempt * self.cost(wildcards).mem_mb

    def runtime(self, wildcards: Any, attempt: int) -> int:
        return attempt * self.cost(wildcards).minutes

    def threads(self, wildcards: Any) -> int:
        return self.cost(wildcards).threads

    def group(self, wildcards: Any) -> str | None:
        return self.cost(wildcards).group

    def priority(self, wildcards: Any) -> int:
        return self.cost(wildcards).priority


class Budgets:
    """The budget of each kind of job."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        figure1, figure2, beyond = settings["figure1"], settings["figure2"], settings["beyond"]
        side = max(beyond["gaussian_n"])
        self.preprocess = Budget(lambda w: self._preprocess(w.dataset))
        self.chunk = Budget(lambda w: self._chunk(w.dataset, w.case, int(w.stop) - int(w.first)))
        self.join = Budget(lambda w: self._size(w.dataset).cost())
        self.gaussian_batches = Budget(
            lambda w: _gaussian(int(w.n), figure2["d"], figure2["permutations"])
        )
        self.gaussian_square = Budget(lambda _: _gaussian(side, side, beyond["permutations"]))
        self.training = Budget(lambda w: self._training(w.dataset))
        self.figure1 = Budget(lambda w: self._training(w.dataset, 3 * _epochs(figure1)))
        self.schemes = Budget(lambda w: self._training(w.dataset, 12 * _epochs(beyond)))
        self.stability = Budget(lambda w: self._training(w.dataset, _STABILITY_EPOCHS))
        self.triangle = Budget(lambda w: self._triangle(w.dataset))
        self.study = Budget(lambda w: self._study(w.dataset, w.study, int(w.batch_size)))

    def _preprocess(self, name: str) -> Cost:
        size = self._size(name)
        if not size.pixel_bytes:
            return size.cost(30 * size.entries, size.entries * 5e-6)
        block = min(size.n, 256) * size.d * size.pixel_bytes
        return size.cost(3 * (block if size.streamed else size.stored), size.entries * 1.5e-7)

    def _chunk(self, name: str, case_name: str, orders: int) -> Cost:
        """Only a streamed Gram matrix takes threads: other chunks do better side by side."""
        size, case = self._size(name), Case.named(case_name)
        if not case.is_table2s:  # its constant may be L△, which takes more passes than L̂
            seconds = (60 * orders + 200) * size.pass_seconds
            return size.cost(size.held + _bytes_for_a_named_table(size, case), seconds)
        if size.streamed and size.n <= min(limits.GRAM_ROWS_ON_DISK, 200 * orders):
            seconds = size.n * (size.entries * 5e-11 + size.n * orders * 1e-8)
            return size.cost(size.held + 8 * size.n**2, seconds, threads=_GRAM_THREADS)
        return size.cost(size.held, (8 * orders + 200) * size.pass_seconds)

    def _training(self, name: str, epochs: int = 0) -> Cost:
        """The reference solve factorises a dense copy, and a search of steps keeps 16 iterates."""
        size = self._size(name)
        dense = min(size.n * size.d, limits.FACTORISED_ENTRIES)
        seconds = (_PASSES_TO_PREPARE + 3 * epochs) * size.pass_seconds
        return size.cost(size.held + 48 * dense + 400 * size.d, seconds)

    def _triangle(self, name: str) -> Cost:
        """The bound for every order takes the Gram matrix of the rows or of the columns."""
        size = self._size(name)
        passes = 6 * self._settings.permutations(name) + 600
        if size.streamed and size.n <= limits.GRAM_ROWS_ON_DISK:
            seconds = size.n * size.entries * 5e-11 + passes * size.n**2 * 1e-9
            return size.cost(size.held + 8 * size.n**2, seconds, threads=_GRAM_THREADS)
        gram_of_columns = 24 * size.d**2 if size.d <= limits.GRAM_ROWS else 0
        copies = 0 if size.streamed else 3 * size.stored
        return size.cost(size.held + gram_of_columns + copies, passes * size.pass_seconds)

    def _study(self, dataset: str, name: str, batch_size: int) -> Cost:
        """Users' methods and models run in Python, and are tuned one step after another."""
        study, size = self._settings.study(name), self._size(dataset)
        schemes, rules = len(study["schemes"]), study.step_rules
        tunings = (TUNED in rules) + schemes * (MEASURED.name in rules)
        sweeps = TUNING_RUNS * tunings
        runs = schemes * len(study["steps"]) * study["runs"]
        epochs = len(study["schedules"]) * ceil(study["epochs"] or study["passes"])

        methods = study["methods"]
        in_python = [each for each in methods if study["problem"] or own_function(each)]
        compiled_epochs = len(methods) * epochs * (runs + _RUNS_PER_SWEEP * sweeps)
        python_epochs = len(in_python) * epochs * (runs + _STEPS_IN_A_SWEEP * sweeps)
        # Two gradients for each batch, as SVRG takes. Each is a dense vector.
        epoch_seconds = 2 * size.n / batch_size * (5e-5 + size.d * 2e-8) + 3 * size.pass_seconds
        cost = self._training(dataset, compiled_epochs)
        return replace(cost, seconds=cost.seconds + python_epochs * epoch_seconds)

    def _size(self, name: str) -> _Size:
        """From the catalogue, or else a guess from the size of the user's files."""
        entry = self._settings.entry(name)
        if "n" in entry and "d" in entry:
            entries = entry.get("entries", entry["n"] * entry["d"])
            return _Size(entry["n"], entry["d"], entries, _PIXEL_BYTES.get(entry.get("format", "")))
        file = self._settings.files(name)[0]
        local = Path(own_path(file))
        if not file.remote and local.is_dir():
            count, size = _contents(local)
            width = entry.get("d", entry.get("entries", _PIXELS_PER_BYTE * size) // count + 1)
            return _Size(count, width, count * width, _PIXEL_BYTES["images"])
        # A file of the user's seldom holds more than one entry for every two bytes.
        known = not file.remote and local.is_file()
        entries = entry.get("entries", local.stat().st_size // 2 if known else _UNKNOWN_ENTRIES)
        side = isqrt(entries) + 1
        return _Size(entry.get("n", side), entry.get("d", side), entries, None)


def _bytes_for_a_named_table(size: _Size, case: Case) -> float:
    """What a case needs beside the dataset: a Gram matrix, a subset of rows or a scaled copy."""
    if size.streamed:
        gram = 8 * size.n**2 if size.n <= limits.GRAM_ROWS_ON_DISK else 0
        subset = 0 if case.size == ALL else 2 * limits.DENSE_BYTES_IN_MEMORY
        return gram + subset
    if case.scale == "none":
        return 0
    dense_entries = min(size.n * size.d, 2**27) if case.scale == "standardise" else 0
    return 2 * 8 * max(size.entries, dense_entries)


def _epochs(experiment: Any) -> int:
    return experiment["runs"] * experiment["epochs"]


def _gaussian(n: int, d: int, orders: int) -> Cost:
    size = _Size(n, d, n * d, None)
    return replace(size.cost(size.held, 200 * orders * size.pass_seconds), group="gaussian")


@cache
def _contents(folder: Path) -> tuple[int, int]:
    """How many files a folder holds, at least one, and how many bytes."""
    files = [file for name in members(folder) if (file := folder / name).exists()]
    return len(files) or 1, sum(file.stat().st_size for file in files)
