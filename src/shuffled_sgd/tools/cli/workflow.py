"""`shuffled-sgd workflow`: run Snakemake on our Snakefile, from any folder."""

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
    # Outside a checkout, `--profile profiles/slurm` means the profile that comes with the package.
    if not Path(_SLURM).exists():
        arguments = tuple(str(root / word) if word == _SLURM else word for word in arguments)
    _ensure_writable_cache()
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(root / "Snakefile")]
    os.execv(sys.executable, [*command, *arguments])


def _ensure_writable_cache() -> None:
    """Snakemake needs a cache. If the home folder is read-only, use the working folder for it."""
    cache = platformdirs.user_cache_path("snakemake")
    try:
        cache.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache).close()
    except OSError:
        os.environ["XDG_CACHE_HOME"] = str(Path(".snakemake/cache").resolve())
