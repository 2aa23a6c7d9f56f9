"""shuffled-sgd predict"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from shuffled_sgd.datasets.text_files import OPENERS
from shuffled_sgd.readers.formats import FORMATS, IMAGE_ENDINGS, OPTIONS
from shuffled_sgd.tools.cli.flags import note_lines, reading_flag, together
from shuffled_sgd.tools.cli.options import check_outputs
from shuffled_sgd.tools.cli.train import TRAINED_FILES
from shuffled_sgd.words import counted

# The model fixes these, since they decide what its features are.
_FIXED = ("keep", "one_hot", "missing")
_NOT_CSV = {
    *(f".{ending}" for name, each in FORMATS.items() if name != "csv" for ending in each.endings),
    *IMAGE_ENDINGS,
    *(".json", ".jsonl", ".feather", ".pkl", ".pickle", ".pt", ".html", ".xml", ".pdf", ".svg"),
}


def _csv_name(_context: object, _option: object, path: Path | None) -> Path | None:
    """Refuses an ending that promises another format."""
    endings = [each for each in Path(str(path).lower()).suffixes if each not in OPENERS]
    if endings and endings[-1] in _NOT_CSV:
        raise click.BadParameter(f"predictions are saved as CSV: write .csv, not {endings[-1]}")
    return path


@click.command(short_help="Apply a trained model to a data file.")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="CSV",
    callback=_csv_name,
    help="Save the predictions in this CSV file, instead of printing them.",
)
@click.option("--force", is_flag=True, help="Overwrite the file of --output if it exists.")
@click.option(
    "--copy",
    metavar="COLUMNS",
    multiple=True,
    help="Put these columns of FILE, by name or number, before the predictions.",
)
@together(*(reading_flag(name) for name in OPTIONS if name not in _FIXED))
@click.help_option("-h", "--help")
def predict(folder: Path, file: Path, output: Path | None, force: bool, **options: Any) -> None:
    """Predict each row of FILE, with the model that train saved in FOLDER.

    FILE is read as the training file was, unless an option below says otherwise. Its columns are
    matched by name, and it needs no labels. A row that cannot be scored gets empty cells. If no
    row can be scored, the command fails.
    """
    from shuffled_sgd.tidy import write_csv
    from shuffled_sgd.tools.models.folder import read_folder

    inputs = file, options["target"], *(folder / name for name in TRAINED_FILES)
    check_outputs([output], inputs, force)
    model, model_notes = read_folder(folder)
    table, file_notes = model.prediction_table(file, **options)
    for note in note_lines([*model_notes, *file_notes]):
        click.echo(note, err=True)
    if output:
        write_csv(table, output)
        click.echo(f"Saved the predictions for {counted(len(table), 'row')} in {output}.")
    else:
        with TemporaryDirectory() as scratch:
            write_csv(table, path := Path(scratch, "predictions.csv"))
            click.echo(path.read_bytes(), nl=False)
