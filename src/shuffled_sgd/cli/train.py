"""shuffled-sgd train"""

import json
from pathlib import Path
from typing import Any

import click

from shuffled_sgd.atomic import atomic
from shuffled_sgd.cli.options import COUNT, about, choice, description, problem_options
from shuffled_sgd.cli.reading import read
from shuffled_sgd.errors import InputError

_RULES = ("guaranteed", "prior", "sampled", "paper", "measured")


def _step(_context: object, _option: object, text: str) -> str | float:
    try:
        return text.lower() if text.lower() in _RULES else float(text)
    except ValueError:
        raise click.BadParameter(f"give a number, or one of {', '.join(_RULES)}") from None


@click.command(context_settings={"show_default": True})
@problem_options
@click.option(
    "--step", default="guaranteed", callback=_step, help=f"{', '.join(_RULES)} or a number."
)
@click.option("--epochs", type=COUNT, default=30)
@click.option("--scheme", type=choice("rr", "so", "ig", "iid"), default="rr")
@click.option("--batch-size", type=int, default=1)
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="trained",
    help="The folder for the weights, the curve and its plot.",
)
@click.option("--force", is_flag=True, help="Overwrite an earlier run's files.")
def train(file: Path, step: str | float, output: Path, force: bool, **options: Any) -> None:
    """Run shuffled SGD on FILE, from zero."""
    from shuffled_sgd.analysis import training
    from shuffled_sgd.report.run_figures import training_curve
    from shuffled_sgd.report.style import save_figure
    from shuffled_sgd.tidy import write_csv

    paths = {name: output / name for name in ("weights.csv", "curve.csv", "curve.png", "run.json")}
    if not force and (taken := [path for path in paths.values() if path.exists()]):
        raise InputError(f"{taken[0]} exists: choose another --output, or pass --force")
    dataset = read(file, options)
    with about(file):
        click.echo("\n".join(description(file, dataset, options)))
        run = training.train(dataset.matrix, dataset.labels, step, **options)

    rule = step if isinstance(step, str) else "given"
    record = {
        "file": str(file),
        **options,
        "step_rule": rule,
        "step": run.step,
        "status": run.status,
    }
    save_figure(training_curve(run.curve, file.name), paths["curve.png"])
    write_csv(run.weights, paths["weights.csv"])
    write_csv(run.curve, paths["curve.csv"])
    with atomic(paths["run.json"]) as partial:
        partial.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")

    first, last = run.curve.objective.iloc[[0, -1]]
    if run.status == "diverged":
        raise InputError(
            f"the run diverged in epoch {len(run.curve)} at the step {run.step:.4g};"
            f" {output} has the epochs before. Take a smaller step"
        )
    if options["scheme"] == "iid":
        click.echo("No theorem covers sampling with replacement, whatever the step.")
    click.echo(f"Step {run.step:.4g} ({rule}): f went from {first:.6g} to {last:.6g}.")
    click.echo(f"Saved {', '.join(paths)} in {output}.")
