"""shuffled-sgd workflow"""

import os
import sys
import tempfile
from pathlib import Path

import click
import platformdirs

_PACKAGE = Path(__file__).parents[2]
_SLURM = "profiles/slurm"


@click.command(
    short_help="Run the paper's pipeline in this folder.",
    context_settings={"ignore_unknown_options": True},
    add_help_option=False,
)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def workflow(arguments: tuple[str, ...]) -> None:
    """Run the paper's pipeline here. Takes Snakemake's arguments."""
    bundled = _PACKAGE / "bundled"
    root = bundled if bundled.is_dir() else _PACKAGE.parents[1]  # a wheel, or a checkout
    if not Path(_SLURM).exists():
        arguments = tuple(str(root / word) if word == _SLURM else word for word in arguments)
    _find_a_cache()
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(root / "Snakefile")]
    os.execv(sys.executable, [*command, *arguments])


def _find_a_cache() -> None:
    """Snakemake does not start unless it can write to the user's cache, which the home holds."""
    cache = platformdirs.user_cache_path("snakemake")
    try:
        cache.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache).close()
    except OSError:
        os.environ["XDG_CACHE_HOME"] = str(Path(".snakemake/cache").resolve())
