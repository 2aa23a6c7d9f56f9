"""shuffled-sgd predict"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from shuffled_sgd.cli.reading import reading_flags
from shuffled_sgd.cli.train import TRAINED_FILES
from shuffled_sgd.data.formats import OPTIONS
from shuffled_sgd.errors import InputError

# The model fixes these, since they decide what its features are.
_FIXED = ("no_target", "one_hot", "missing")


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="CSV",
    help="Save the predictions here, instead of printing them.",
)
@reading_flags([name for name in OPTIONS if name not in _FIXED])
@click.help_option("-h", "--help")
def predict(folder: Path, file: Path, output: Path | None, **options: Any) -> None:
    """Predict each row of FILE, with the model that train saved in FOLDER.

    FILE is read as the training file was, unless an option below says otherwise. Its columns are
    matched by name, and it needs no labels. A row that cannot be scored gets empty cells.
    """
    from shuffled_sgd.models.folder import read_folder
    from shuffled_sgd.tidy import write_csv

    inputs = [file, *(folder / name for name in TRAINED_FILES)]
    if output and output.resolve() in map(Path.resolve, inputs):
        raise InputError(f"--output would overwrite {output}: choose another name")
    model, model_notes = read_folder(folder)
    table, file_notes = model.prediction_table(file, **options)
    for note in (*model_notes, *file_notes):
        click.echo(note, err=True)
    if output:
        write_csv(table, output)
        click.echo(f"Saved the predictions for {len(table):,} rows in {output}.")
    else:
        with TemporaryDirectory() as scratch:
            write_csv(table, path := Path(scratch, "predictions.csv"))
            click.echo(path.read_bytes(), nl=False)
