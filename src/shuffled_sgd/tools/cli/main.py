"""The entry point of the command `shuffled-sgd`."""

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

# Tell the user when numba starts to compile. Only the commands' bodies are wrapped, so that --help
# does not import numba.
for command in (analyze, orders, predict, train):
    assert command.callback
    announcing = on_first_compilation(lambda: click.echo(COMPILING, err=True))
    command.callback = announcing(command.callback)


class _Commands(click.Group):
    """Shows an expected error as one line, without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # as after `| head`; click then exits without a message
        except EXPECTED as error:
            raise click.ClickException(message(error, as_flag)) from None


@click.group(cls=_Commands, commands=[analyze, orders, predict, train, workflow])
@click.help_option("-h", "--help")
@click.version_option(__version__)
def main() -> None:
    """Provable step sizes for shuffled SGD, from your data."""
    # Imports and compilation make many objects that live until the exit. The garbage collector
    # would spend a quarter of a small command's time on them, so it runs seldom, and not at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
