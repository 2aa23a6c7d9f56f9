"""Every experiment, table and figure: one entry each. records.py says what the fields mean."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from pipeline.budgets import Budgets
from pipeline.datasets import PER_ORDER, STORE
from pipeline.fingerprint import numerical_code
from pipeline.records import Entry, Experiment, Item, Paths
from pipeline.settings import Settings
from pipeline.studies import FIGURE, own_studies, problem_options, study_runs

PAPER, BEYOND, CHECKS = "The paper", "Beyond the paper", "Checks"


def entries(settings: Settings, budget: Budgets) -> Iterator[Entry]:
    sections = _constants, _gaussian, _figure1, _orders, _schemes, _theorems, own_studies, _checks
    for section in sections:
        for entry in section(settings, budget):
            drawn = isinstance(entry, Item) and entry.figure
            yield _at_width(entry, settings["figure_width"]) if drawn else entry


def _at_width(item: Any, width: float) -> Item:
    return replace(item, figure_options={**item.figure_options, "width": width})


def _each(pattern: str, datasets: Callable[[str], Sequence[str]]) -> Paths:
    """`pattern` for each dataset that `datasets(run)` lists."""
    return lambda w: [pattern.format(dataset=name) for name in datasets(w.run)]


def _values(settings: Settings, section: str, *keys: str) -> dict[str, Any]:
    """Some settings of a section of the config, and the seed."""
    return {key: settings[section][key] for key in keys} | {"seed": settings["seed"]}


def _constants(settings: Settings, _: Budgets) -> Iterator[Entry]:
    per_order = {"per_order": _each(PER_ORDER, settings.datasets)}
    yield Item(
        rule="write_table2",
        stem="results/{run}/table2",
        title="Table 2",
        category=PAPER,
        target="table2",
        inputs=per_order,
        function="report.summaries.ratios",
        options={"published": settings.published, "copies": settings.copies},
        table="report.columns.TABLE2",
        caption="""
            L_max over the mean of L̂ across random orders, with b = 1 and L_i = 1. The ratio is
            sampled, and its standard error is given. The last two columns are its logarithms to
            the bases n and min(n, d).
        """,
    )
    yield Item(
        rule="draw_figure3",
        stem="results/{run}/figure3",
        title="Figure 3",
        category=PAPER,
        target="figure3",
        inputs=per_order,
        function="report.summaries.histograms",
        options={"copies": settings.copies},
        figure="report.constants_figures.figure3",
        caption="""
            The density of L_max / L̂ over random orders, with b = 1 and L_i = 1. The dashed
            line is the mean of these ratios, which lies a little above Table 2's L_max over the
            mean of L̂.
        """,
    )


def _gaussian(settings: Settings, budget: Budgets) -> Iterator[Entry]:
    figure2, beyond = settings["figure2"], settings["beyond"]
    batches, square = "results/gaussian/batches_n{n}.csv", "results/gaussian/square.csv"
    yield Experiment(
        rule="gaussian_batches",
        function="experiments.gaussian.gaussian_batches",
        outputs=[batches],
        options=lambda w: {"n": int(w.n)} | _values(settings, "figure2", "d", "permutations"),
        cost=lambda w: budget.gaussian(int(w.n), figure2["d"], figure2["permutations"]),
    )
    yield Item(
        rule="draw_figure2",
        stem="results/{run}/figure2",
        title="Figure 2",
        category=PAPER,
        target="figure2",
        inputs={"per_order": lambda _: [batches.format(n=n) for n in figure2["n"]]},
        function="report.summaries.batch_ratios",
        figure="report.constants_figures.figure2",
        caption="""
            L_max / L̃ on standard Gaussian data, for each batch size b that divides n: the mean
            and standard deviation over random orders. The exponent of b is given by a log-log
            fit, and by the value at b = n.
        """,
    )
    sizes = sorted(beyond["gaussian_n"])
    yield Experiment(
        rule="gaussian_square",
        function="experiments.gaussian.square_growth",
        outputs=[square],
        options={"sizes": sizes} | _values(settings, "beyond", "permutations"),
        cost=lambda _: budget.gaussian(sizes[-1], sizes[-1], beyond["permutations"]),
    )
    yield Item(
        rule="draw_growth",
        stem="results/{run}/beyond/growth",
        title="Growth with n",
        category=BEYOND,
        target="beyond",
        inputs={"per_order": square},
        function="report.summaries.square_ratios",
        figure="report.constants_figures.growth",
        caption="""
            L_max / L̂ on n × n standard Gaussian data, which Section 4 of the paper says grows
            like n.
        """,
    )


def _figure1_datasets(settings: Settings, run: str) -> list[str]:
    return settings.chosen_or_own(run, settings["figure1"]["datasets"])


def _figure1(settings: Settings, budget: Budgets) -> Iterator[Entry]:
    runs = "results/runs/{dataset}/step_rules.csv"
    study = {"steps": ["prior", "theorem", "paper"]} | _values(
        settings, "figure1", "epochs", "runs"
    )
    yield study_runs(settings, budget, "run_step_rules", runs, lambda _: study, built_in=True)
    yield Item(
        rule="draw_figure1",
        stem="results/{run}/figure1",
        title="Figure 1",
        category=PAPER,
        target="figure1",
        inputs={"per_epoch": _each(runs, lambda run: _figure1_datasets(settings, run))},
        function="report.run_summaries.curves",
        options={"keys": ["dataset", "loss", "step_rule", "step"]},
        figure=FIGURE,
        caption="""
            Random reshuffling with b = 1 from zero: the mean and standard deviation of the last
            iterate's gap over the runs. The steps are the earlier theory's cap, the cap of
            Theorem 2, and the step of the paper's own figure, √2 above that. The last two use
            the sampled mean of L̂. At such small steps the spread can be thinner than the line.
        """,
    )


def _orders(settings: Settings, budget: Budgets) -> Iterator[Entry]:
    def datasets(run: str) -> list[str]:
        return settings.chosen(run, settings["beyond"]["constants"])

    ranges, batches = "results/orders/{dataset}/range.csv", "results/orders/{dataset}/batches.csv"
    yield Experiment(
        rule="measure_orders",
        function="experiments.orders.measure_orders",
        inputs={"path": STORE, "per_order": PER_ORDER},
        outputs=[ranges, batches],
        options=_values(settings, "beyond", "permutations"),
        cost=lambda w: budget.training(w.dataset),
    )
    yield Item(
        rule="write_orders",
        stem="results/{run}/beyond/orders",
        title="Range over orders",
        category=BEYOND,
        target="beyond",
        inputs={"rows": _each(ranges, datasets)},
        table="report.columns.ORDERS",
        figure="report.constants_figures.orders",
        caption="""
            L̂ with b = 1 and L_i = 1. Its maximum over all orders, which the theorems need,
            lies between the worst order found and the certificate. The mean is sampled, and the
            closed form is an estimate.
        """,
    )
    yield Item(
        rule="draw_batches",
        stem="results/{run}/beyond/batches",
        title="Batch size",
        category=BEYOND,
        target="beyond",
        inputs={"rows": _each(batches, datasets)},
        figure="report.constants_figures.batches",
        caption="""
            L̂ and L̃ against the batch size, with L_i = 1: the mean and standard deviation over
            random orders, and the certificate, which no order exceeds.
        """,
    )


def _schemes(settings: Settings, budget: Budgets) -> Iterator[Entry]:
    def datasets(run: str) -> list[str]:
        return settings.chosen_or_own(run, settings["beyond"]["convergence"])

    schemes, steps = "results/runs/{dataset}/schemes.csv", "results/runs/{dataset}/steps.csv"
    study = _values(settings, "beyond", "epochs", "runs") | {
        "schemes": ["rr", "so", "iid", "ig_given", "ig_best", "ig_worst"],
        "steps": ["cap", "tuned"],
    }
    yield study_runs(settings, budget, "run_schemes", schemes, lambda _: study, built_in=True)
    yield Item(
        rule="draw_schemes",
        stem="results/{run}/beyond/schemes",
        title="Schemes",
        category=BEYOND,
        target="beyond",
        inputs={"per_epoch": _each(schemes, datasets)},
        function="report.run_summaries.curves",
        options={"keys": ["dataset", "loss", "step_rule", "scheme", "step"]},
        figure=FIGURE,
        caption="""
            The last iterate's gap for each scheme, with b = 1. In the first panel of a pair
            each scheme has the largest step that its theorem allows; sampling with replacement
            has no theorem and borrows RR's. In the second all have the step with RR's lowest
            loss in a sweep. "Best" and "worst" refer to L̂, not to the gap.
        """,
    )
    yield Experiment(
        rule="run_steps",
        function="experiments.stored.run_steps",
        inputs={"path": STORE, "per_order": PER_ORDER},
        outputs=[steps],
        options=lambda w: (
            {"problem": problem_options(settings, w.dataset)}
            | _values(settings, "beyond", "epochs")
        ),
        cost=lambda w: budget.training(w.dataset),
    )
    yield Item(
        rule="draw_steps",
        stem="results/{run}/beyond/steps",
        title="Step sizes",
        category=BEYOND,
        target="beyond",
        inputs={"rows": _each(steps, datasets)},
        figure="report.run_figures.steps",
        caption="""
            The last iterate's gap after one run of random reshuffling at each constant step,
            with b = 1. The dashed line is at the first step above the best that ends no lower
            than it began, if the sweep reaches one. On separable data a larger step keeps
            helping, so none is the best. The step with the lowest bound has that bound for an
            average of the iterates. A gap that has vanished is drawn at 1e-16.
        """,
    )


def _theorems(settings: Settings, budget: Budgets) -> Iterator[Entry]:
    def each_problem(pattern: str) -> Paths:
        return lambda w: [
            pattern.format(dataset=name, loss=loss)
            for name in settings.datasets(w.run)
            for loss, names in settings["beyond"]["bounds"].items()
            if name in names
        ]

    bounds = "results/runs/{dataset}/bounds_{loss}.csv"
    complexities = "results/runs/{dataset}/complexities_{loss}.csv"
    values = _values(settings, "beyond", "batch_size", "epsilon", "epochs", "runs")
    yield Experiment(
        rule="run_theorems",
        function="experiments.stored.run_theorems",
        inputs={"path": STORE},
        outputs=[bounds, complexities],
        options=lambda w: {"problem": problem_options(settings, w.dataset, w.loss)} | values,
        cost=lambda w: budget.training(w.dataset),
    )
    yield Item(
        rule="write_table1",
        stem="results/{run}/beyond/table1",
        title="Table 1 in numbers",
        category=BEYOND,
        target="beyond",
        inputs={"rows": each_problem(complexities)},
        table="report.columns.TABLE1",
        caption="""
            Gradient evaluations that each result needs for a gap of ε, with b = 1 and without
            constant factors. Theorems 1, 2 and 3 use the certificate, and Theorem 6 the order
            of the file.
        """,
    )
    yield Item(
        rule="draw_bounds",
        stem="results/{run}/beyond/bounds",
        title="Bounds and gaps",
        category=BEYOND,
        target="beyond",
        inputs={"per_epoch": each_problem(bounds)},
        function="report.run_summaries.bound_curves",
        figure="report.run_figures.bounds",
        caption="""
            Random reshuffling with b = 1: the proved bound on the expected gap of the average,
            and the mean and standard deviation of that gap over the runs, at the step that each
            theory chooses for the last epoch. "Any point" is our form of a theorem, which needs
            no minimiser. The table also has the paper's theorems as printed, for RR, SO and IG
            and two batch sizes.
        """,
    )
    yield Item(
        rule="write_guarantees",
        stem="results/{run}/beyond/guarantees",
        title="Steps, bounds and runs",
        category=BEYOND,
        target="beyond",
        inputs={"per_epoch": each_problem(bounds)},
        function="report.run_summaries.guarantees",
        table="report.columns.GUARANTEES",
        caption="""
            What each theory promises of f after the last epoch, and what runs at its step
            reach, beside runs at the step that a sweep finds. The rows "minimiser" are the
            theorems as published, and are absent where f has none.
        """,
    )


def _checks(settings: Settings, _: Budgets) -> Iterator[Entry]:
    yield Item(
        rule="write_claims",
        stem="results/{run}/claims",
        title="The paper's claims",
        category=CHECKS,
        inputs={
            "table2": "results/{run}/table2.csv",
            "figure2": "results/{run}/figure2.csv",
            "growth": "results/{run}/beyond/growth.csv",
            "figure1": lambda w: (
                [f"results/{w.run}/figure1.csv"] if _figure1_datasets(settings, w.run) else []
            ),
        },
        function="report.claims.claims",
        options={"published": settings.published},
        table="report.columns.CLAIMS",
        caption="""
            The numbers that the paper's text states, beside those of this run. The last column
            says how they were compared, or on what.
        """,
    )
    yield Item(
        rule="write_provenance",
        stem="results/{run}/provenance",
        title="Provenance",
        category=CHECKS,
        inputs={"stores": _each(STORE, settings.datasets)},
        function="experiments.provenance.provenance",
        options=lambda _: {"settings": settings.protocol(), "code": numerical_code()},
        table="report.columns.PROVENANCE",
        caption="""
            The versions of the software, the settings, and the shape and SHA-256 of each
            dataset's files.
        """,
    )
