"""What an entry of entries.py says. Each entry becomes one rule.

Functions of the library are named as text, such as "experiments.gaussian.square_growth", so that
the Snakefile imports no NumPy. A job runs again when the code that they import changes.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, ClassVar

from pipeline.budgets import Cost

Wildcards = Any  # the values of the {fields} in a job's paths, as attributes
# One path with {fields}, or a function that lists whole paths.
Paths = str | Callable[[Wildcards], Sequence[str]]
# Keyword arguments made of built-in types, or a function that gives them.
Options = Mapping[str, Any] | Callable[[Wildcards], Mapping[str, Any]]


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A job calls `function(**inputs, **options)`.

    An input of CSV files arrives as one frame, and any other as its path or list of paths.
    """

    script: ClassVar[str]

    rule: str
    function: str | None
    inputs: Mapping[str, Paths] = field(default_factory=dict)
    options: Options = field(default_factory=dict)
    cost: Callable[[Wildcards], Cost] = lambda _: Cost()
    threaded: bool = False  # `function` takes `threads`
    log: str | None = None  # by default, the first output's path under logs/
    # Whether an output that no receipt vouches for is to be kept.
    trusted_without_receipt: Callable[[Wildcards], bool] = lambda _: False

    @property
    def paths(self) -> list[str]:
        """What the job writes, with {fields}."""
        raise NotImplementedError

    @property
    def library(self) -> dict[str, str | None]:
        """What the script takes from the library, by its role."""
        return {"function": self.function}

    def recipe(self, wildcards: Wildcards) -> dict[str, Any]:
        """All that the script is told, besides its files."""
        options = self.options(wildcards) if callable(self.options) else self.options
        return {**self.library, "options": dict(options), "threaded": self.threaded}

    def log_path(self, ending: str) -> str:
        first = PurePosixPath(self.paths[0]).relative_to("results").with_suffix("")
        return f"logs/{self.log or first}.{ending}"

    def inputs_of(self, wildcards: Wildcards) -> dict[str, str | list[str]]:
        return {
            name: paths.format(**vars(wildcards)) if isinstance(paths, str) else [*paths(wildcards)]
            for name, paths in self.inputs.items()
        }


@dataclass(frozen=True, kw_only=True)
class Experiment(Entry):
    """A computation. `function` returns a frame for each output, which is saved as CSV.

    If the paths have the field {dataset}, so do the frames, as a column.
    """

    script = "experiment"

    outputs: Sequence[str]

    @property
    def paths(self) -> list[str]:
        return list(self.outputs)


@dataclass(frozen=True, kw_only=True)
class Preprocessing(Experiment):
    """From a dataset's raw files to the store."""

    script = "preprocess"


@dataclass(frozen=True, kw_only=True)
class Item(Entry):
    """A table, a figure or both, of the frame that `function` returns, or of the only input.

    An item that has inputs but no file in any of them is left out of its targets.
    """

    script = "item"

    stem: str  # its path without an ending
    title: str
    caption: str  # reStructuredText, for the report
    category: str
    target: str | None = None  # the named target that asks for it, besides `all` and `demo`
    function: str | None = None
    table: str | None = None  # a sequence of `Column`s
    figure: str | None = None  # called as figure(frame, **figure_options)
    figure_options: Mapping[str, Any] = field(default_factory=dict)
    # The values of the stem's fields that the run "paper" or "demo" asks for.
    cases: Callable[[str], Sequence[Mapping[str, str]]] = lambda run: [{"run": run}]

    @property
    def paths(self) -> list[str]:
        endings = ["csv"]
        endings += ["md", "tex", "html"] if self.table else []
        endings += ["pdf", "png"] if self.figure else []
        return [f"{self.stem}.{ending}" for ending in endings]

    @property
    def library(self) -> dict[str, str | None]:
        return {"function": self.function, "table": self.table, "figure": self.figure}

    def recipe(self, wildcards: Wildcards) -> dict[str, Any]:
        looks = {"figure_options": dict(self.figure_options), "caption": self.caption}
        return super().recipe(wildcards) | looks
