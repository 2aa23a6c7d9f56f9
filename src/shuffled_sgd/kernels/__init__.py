"""The compiled loops. They trust their arguments, which the public functions check."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def on_first_compilation(notify: Callable[[], object]) -> Iterator[None]:
    """Call `notify` once if a kernel must be compiled. Loading one from the cache does not count.

    As a decorator, this imports numba only when the function is called.
    """
    from numba.core import event

    class Listener(event.Listener):
        notified = False

        def on_start(self, _: Any) -> None:
            if not self.notified:
                self.notified = True
                notify()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
