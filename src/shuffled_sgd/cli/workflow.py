"""shuffled-sgd workflow"""

import os
import sys
from pathlib import Path

import click

_PACKAGE = Path(__file__).parents[1]
_SLURM = "profiles/slurm"


@click.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def workflow(arguments: tuple[str, ...]) -> None:
    """Run the paper's pipeline here. Takes Snakemake's arguments."""
    bundled = _PACKAGE / "bundled"
    root = bundled if bundled.is_dir() else _PACKAGE.parents[1]  # a wheel, or a checkout
    if not Path(_SLURM).exists():
        arguments = tuple(str(root / word) if word == _SLURM else word for word in arguments)
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(root / "Snakefile")]
    os.execv(sys.executable, [*command, *arguments])
