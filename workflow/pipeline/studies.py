"""The entries of the studies: the user's own, Figure 1, and the comparison of schemes."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any

from pipeline.budgets import Budgets
from pipeline.datasets import PER_ORDER, STORE
from pipeline.records import Entry, Experiment, Item, Paths, Wildcards
from pipeline.schema import unknown
from pipeline.settings import Settings
from shuffled_sgd.definitions.studies import (
    FIXED_ORDERS,
    STUDY_STEP_RULES,
    own_scheme,
    study_scheme,
)
from shuffled_sgd.errors import InputError

Study = Mapping[str, Any]  # as under `studies` in the config

FIGURE = "report.study_figure.study"

_NAME = re.compile(r"\w[\w.-]{0,99}")
_DEFAULTS: Study = {
    "loss": None,
    "ridge": 0.0,
    "scale": None,
    "intercept": False,
    "rows": ["given"],
    "batch_sizes": [1],
    "schemes": ["rr"],
    "steps": ["tuned"],
    "average": None,
    "epochs": 50,
    "runs": 10,
}
_RUNS = "results/runs/{dataset}/studies/{study}/{rows}_b{batch_size}.csv"
_PASSES_TO_PREPARE = 2e4  # for the infimum, the constants and the sweeps


def problem_options(settings: Settings, dataset: str, loss: str | None = None) -> dict[str, Any]:
    """How a dataset's labels make a problem."""
    entry = settings.entry(dataset)
    return {"loss": loss or entry.get("loss"), "positive": entry.get("positive")}


def study_runs(
    settings: Settings,
    budget: Budgets,
    rule: str,
    path: str,
    study_of: Callable[[Wildcards], Study],
    built_in: bool,
) -> Experiment:
    """The runs of a study on one dataset, with one order of the rows and one batch size.

    A built-in study takes its sampled steps from Table 2's orders, and skips data without labels.
    """

    def whole(w: Wildcards) -> Study:
        return {**_DEFAULTS, "seed": settings["seed"], **study_of(w)}

    def options(w: Wildcards) -> dict[str, Any]:
        study = whole(w)
        problem = problem_options(settings, w.dataset, study["loss"])
        return {
            "problem": problem | {key: study[key] for key in ("ridge", "scale", "intercept")},
            "rows": getattr(w, "rows", "given"),
            "batch_size": int(getattr(w, "batch_size", 1)),
            "needs_labels": not built_in,
            "needs_infimum": built_in,
            "describe_orders": not built_in,
        } | {key: study[key] for key in ("schemes", "steps", "average", "epochs", "runs", "seed")}

    def passes(study: Study) -> float:
        cases = len(study["schemes"]) * len(study["steps"])
        return _PASSES_TO_PREPARE + 3 * cases * study["runs"] * study["epochs"]

    inputs: dict[str, Paths] = {"path": STORE, "scheme_files": lambda w: _files(whole(w))}
    return Experiment(
        rule=rule,
        function="experiments.stored.run_study",
        inputs=inputs | {"per_order": PER_ORDER} if built_in else inputs,
        outputs=[path],
        options=options,
        cost=lambda w: budget.training(w.dataset, passes(whole(w))),
    )


def own_studies(settings: Settings, budget: Budgets) -> Iterator[Entry]:
    studies = {name: {**_DEFAULTS, **study} for name, study in settings["studies"].items()}
    for name, study in studies.items():
        try:
            _check(name, study)
        except InputError as error:
            raise InputError(f"studies: {name}: {error}") from None

    def study_of(w: Wildcards) -> Study:
        if w.study not in studies:
            raise SystemExit(f"Error: {unknown('study', w.study, studies)}")
        return studies[w.study]

    def datasets(study: Study) -> list[str]:
        narrowed = settings["datasets"] != ["all"]
        return settings.chosen("paper", study["datasets"]) if narrowed else study["datasets"]

    def runs(w: Wildcards) -> list[str]:
        study = study_of(w)
        if not datasets(study):
            raise SystemExit(f"Error: `datasets` leaves out every dataset of the study {w.study}")
        return [
            _RUNS.format(dataset=dataset, study=w.study, rows=rows, batch_size=b)
            for dataset, rows, b in product(datasets(study), study["rows"], study["batch_sizes"])
        ]

    yield study_runs(settings, budget, "run_study", _RUNS, study_of, built_in=False)
    yield Item(
        rule="draw_study",
        stem="results/studies/{study}",
        title="{study}",
        category="Studies",
        target="studies",
        cases=lambda run: [
            {"study": name} for name, study in studies.items() if run == "paper" and datasets(study)
        ],
        inputs={"per_epoch": runs},
        function="report.run_summaries.study_curves",
        figure=FIGURE,
        caption="""
            A study from the config: the mean and standard deviation of the gap over runs from
            zero. Its table also has L̂ and the drift of the last epoch's order.
        """,
    )


def _files(study: Study) -> list[str]:
    return sorted({own.file for own in map(own_scheme, study["schemes"]) if own})


def _check(name: str, study: Study) -> None:
    if not _NAME.fullmatch(name):
        raise InputError("a name has letters, digits, dots, dashes and underscores")
    for file in _files(study):
        if not Path(file).is_file():
            raise InputError(f"schemes: there is no file {file}")
    for scheme in study["schemes"]:
        try:
            study_scheme(scheme)
        except InputError as error:
            others = f"a study also takes {', '.join(FIXED_ORDERS)} and FILE.py:FUNCTION"
            raise InputError(f"schemes: {error}; {others}") from None
    for step in study["steps"]:
        if isinstance(step, str) and step not in STUDY_STEP_RULES:
            raise InputError(f"steps: {unknown('step rule', step, STUDY_STEP_RULES)}")
