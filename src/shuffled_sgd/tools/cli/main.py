"""The entry point."""

import atexit
import gc
from typing import Any

import click

from shuffled_sgd import __version__
from shuffled_sgd.errors import EXPECTED, message
from shuffled_sgd.kernels import on_first_compilation
from shuffled_sgd.tools.cli.analyze import analyze
from shuffled_sgd.tools.cli.compare_orders import orders
from shuffled_sgd.tools.cli.flags import as_flag
from shuffled_sgd.tools.cli.predict import predict
from shuffled_sgd.tools.cli.train import train
from shuffled_sgd.tools.cli.workflow import workflow

COMPILING = "Compiling for first use, which takes a few seconds. Later runs skip this."

# Around the commands' bodies alone, so that --help does not import numba.
for command in (analyze, orders, predict, train):
    assert command.callback
    announcing = on_first_compilation(lambda: click.echo(COMPILING, err=True))
    command.callback = announcing(command.callback)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click leaves quietly
        except EXPECTED as error:
            raise click.ClickException(message(error, as_flag)) from None


@click.group(cls=_Commands, commands=[analyze, orders, predict, train, workflow])
@click.help_option("-h", "--help")
@click.version_option(__version__)
def main() -> None:
    """Provable step sizes for shuffled SGD, from your data."""
    # Imports and compilation make many objects that live to the end. Searching them for garbage,
    # meanwhile and at exit, would take a quarter of a small command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
