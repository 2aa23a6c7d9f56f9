"""shuffled-sgd analyze"""

import json
from pathlib import Path
from typing import Any

import click

from shuffled_sgd.cli.options import COUNT, about, description, problem_options
from shuffled_sgd.cli.reading import read


def _sizes(_context: object, _option: object, given: tuple[str, ...]) -> list[int]:
    try:
        return list(dict.fromkeys(int(size) for text in given for size in text.split(",")))
    except ValueError:
        raise click.BadParameter("give whole numbers, such as 32 or 1,8,64") from None


def _picture(_context: object, _option: object, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise click.BadParameter("the name must end in .png, .pdf or .svg")
    return path


@click.command(context_settings={"show_default": True})
@problem_options
@click.option(
    "--batch-size",
    "sizes",
    metavar="B[,B...]",
    multiple=True,
    default=["1"],
    callback=_sizes,
    help="One or several.",
)
@click.option("--tune", is_flag=True, help="Also measure the best step, by a sweep.")
@click.option("--epochs", type=COUNT, default=30, help="Of each run in the sweep.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_picture,
    help="Save a plot.",
)
def analyze(file: Path, sizes: list[int], as_json: bool, plot: Path | None, **options: Any) -> None:
    """Find the smoothness constants and the step sizes of FILE."""
    from shuffled_sgd.analysis import summary

    dataset = read(file, options)
    with about(file):
        lines = description(file, dataset, options)
        results = [
            summary.analyze(dataset.matrix, dataset.labels, batch_size=b, progress=True, **options)
            for b in sizes
        ]
    if plot:
        from shuffled_sgd.report.analysis_figure import draw
        from shuffled_sgd.report.style import save_figure

        save_figure(draw([(r.to_dict(), r.samples, r.tuning) for r in results], file.name), plot)
    if as_json:
        each = [result.to_dict() for result in results]
        whole = {"file": str(file), "notes": lines[1:], **each[0], "batches": each}
        click.echo(json.dumps(whole, indent=2, allow_nan=False))
    else:
        click.echo("\n\n".join(["\n".join(lines), *map(str, results)]))
