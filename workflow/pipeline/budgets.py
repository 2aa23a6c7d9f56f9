"""The memory and time that a job asks a cluster for. The estimates are rough, and generous."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import Any, NamedTuple

from pipeline.settings import Settings
from pipeline.sizes import Size, size_of
from pipeline.tables import Case
from shuffled_sgd import limits
from shuffled_sgd.definitions.studies import own_function

_BASE_MB, _BASE_MINUTES = 700, 5  # the interpreter, its libraries, and compiling the kernels
_SMALL_ENTRIES = 1_000_000  # the jobs of a smaller dataset take seconds each
_PASSES_TO_PREPARE = 2e4  # for the lowest loss, the constants and the sweeps over steps
_RUNS_TO_TUNE = 200


class Cost(NamedTuple):
    """What a job needs on top of starting."""

    bytes: float
    seconds: float
    threads: int = 1


@dataclass(frozen=True)
class Budget:
    """A rule's directives, as functions of its wildcards. A job that is retried gets more."""

    cost: Callable[[Any], Cost]

    def mem_mb(self, wildcards: Any, attempt: int) -> int:
        return attempt * ceil(_BASE_MB + self.cost(wildcards).bytes / 1e6)

    def runtime(self, wildcards: Any, attempt: int) -> int:
        return attempt * ceil(_BASE_MINUTES + self.cost(wildcards).seconds / 60)

    def threads(self, wildcards: Any) -> int:
        return self.cost(wildcards).threads


class Budgets:
    """The budget of each kind of job."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.preprocess = Budget(lambda wildcards: _reading(self._size(wildcards)))
        self.chunk = Budget(self._chunk)
        self.join = Budget(lambda _: Cost(bytes=0, seconds=0))
        self.triangle = Budget(self._triangle)
        self.gaussian = Budget(self._gaussian)
        self.training = Budget(self._training)
        self.study = Budget(self._study)

    def group(self, wildcards: Any) -> str | None:
        """A small dataset's jobs go to a cluster as one.

        Not with a storage provider: Snakemake stores a group's outputs only at its end, and its
        later jobs then fail to find their inputs.
        """
        is_small = self._size(wildcards).entries < _SMALL_ENTRIES
        return "small" if is_small and not self._settings.raw.in_storage else None

    def priority(self, wildcards: Any) -> int:
        """A large dataset's jobs go first, so that none runs last and alone."""
        return self._size(wildcards).entries

    def _size(self, wildcards: Any) -> Size:
        return size_of(self._settings.entry(wildcards.dataset))

    def _chunk(self, wildcards: Any) -> Cost:
        size, orders = self._size(wildcards), int(wildcards.stop) - int(wildcards.first)
        if not Case.named(wildcards.case).is_table2s:
            return _any_constant(size, orders)
        if size.stays_on_disk and size.n <= min(limits.GRAM_ROWS_ON_DISK, 200 * orders):
            return _through_gram_matrix(size, orders)
        return Cost(size.working_bytes, (8 * orders + 200) * size.pass_seconds)

    def _triangle(self, wildcards: Any) -> Cost:
        orders = self._settings.permutations(wildcards.dataset) // 10
        return _any_constant(self._size(wildcards), orders)

    def _gaussian(self, wildcards: Any) -> Cost:
        figure2, beyond = self._settings["figure2"], self._settings["beyond"]
        if n := int(wildcards.get("n", 0)):
            d, orders = figure2["d"], figure2["permutations"]
        else:
            n = d = max(beyond["gaussian_n"])
            orders = beyond["permutations"]
        size = Size(n, d, n * d)
        return Cost(size.working_bytes, 200 * orders * size.pass_seconds)

    def _training(self, wildcards: Any) -> Cost:
        """One budget for all runs of SGD. The longest experiment draws 12 curves."""
        experiments = self._settings["figure1"], self._settings["beyond"]
        epochs = 12 * max(each["runs"] * each["epochs"] for each in experiments)
        return _runs(self._size(wildcards), epochs)

    def _study(self, wildcards: Any) -> Cost:
        study, size = self._settings.study(wildcards.study), self._size(wildcards)
        curves = len(study["schemes"]) * len(study["steps"]) * len(study["schedules"])
        epochs = curves * (study["runs"] + _RUNS_TO_TUNE) * (study["epochs"] or study["passes"])
        cost = _runs(size, len(study["methods"]) * epochs)
        # A user's method or model runs in Python, and takes up to two dense gradients a batch.
        in_python = [each for each in study["methods"] if study["problem"] or own_function(each)]
        python_epoch = 2 * size.n / int(wildcards.batch_size) * (5e-5 + size.d * 2e-8)
        return cost._replace(seconds=cost.seconds + len(in_python) * epochs * python_epoch)


def _reading(size: Size) -> Cost:
    if not size.bytes_per_pixel:
        return Cost(30 * size.entries, 5e-6 * size.entries)
    rows_at_once = min(size.n, 256) if size.stays_on_disk else size.n
    return Cost(3 * rows_at_once * size.d * size.bytes_per_pixel, 1.5e-7 * size.entries)


def _any_constant(size: Size, orders: int) -> Cost:
    """L△ takes more passes than L̂, its bound a Gram matrix, and a scaled copy may be dense."""
    if size.stays_on_disk and size.n <= limits.GRAM_ROWS_ON_DISK:
        cost = _through_gram_matrix(size, 60 * orders)
        return cost._replace(bytes=cost.bytes + 2 * limits.DENSE_BYTES_IN_MEMORY)
    copies = 16 * min(size.n * size.d, max(size.entries, 2**27))
    if size.stays_on_disk:
        copies = 2 * limits.DENSE_BYTES_IN_MEMORY
    gram = 24 * size.d**2 if size.d <= limits.GRAM_ROWS else 0
    return Cost(size.working_bytes + copies + gram, (60 * orders + 600) * size.pass_seconds)


def _through_gram_matrix(size: Size, orders: int) -> Cost:
    """Only this job gains from threads. The others do better side by side."""
    seconds = size.n * (size.entries * 5e-11 + size.n * orders * 1e-8)
    return Cost(size.working_bytes + 8 * size.n**2, seconds, threads=4)


def _runs(size: Size, epochs: float) -> Cost:
    """The reference solve factorises a dense copy, and a sweep keeps 16 iterates."""
    dense = min(size.n * size.d, limits.FACTORISED_ENTRIES)
    seconds = (_PASSES_TO_PREPARE + 3 * epochs) * size.pass_seconds
    return Cost(size.working_bytes + 48 * dense + 400 * size.d, seconds)
