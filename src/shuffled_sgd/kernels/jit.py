"""How every kernel is compiled and cached."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import config, njit
from numba.core.caching import IndexDataCacheFile

from shuffled_sgd.errors import InputError

if config.DISABLE_JIT:  # type: ignore[attr-defined]
    raise InputError("shuffled-sgd runs only with numba's compiler: unset NUMBA_DISABLE_JIT")

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
OPTIONS: Any = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy", "nogil": True}
OPTIONS |= {"no_cfunc_wrapper": True}  # no kernel is passed around as a C function
# Inlined steps allocate nothing, so they need not count references to arrays, which is slow.
INLINE: Any = OPTIONS | {"forceinline": True, "_nrt": False}
# Only kernels call them. A wrapper for Python would take longer to compile than the step itself.
INLINE |= {"no_cpython_wrapper": True}

_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_SOURCES.append(Path(__file__).parents[1] / "definitions" / "losses.py")
_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:8]


class _FilePerSignature(IndexDataCacheFile):
    """A cache that names each file after its signature, so that processes need no lock.

    numba's own cache numbers its files. Two processes that compile different signatures at once
    can take the same number, and from then on one signature loads the other's code.
    """

    def save(self: Any, key: Any, data: Any) -> None:
        with suppress(OSError):  # on a full disk, the next process compiles again
            self._save_data(self._name(key), data)  # written whole, and then renamed

    def load(self: Any, key: Any) -> Any:
        with suppress(OSError):
            return self._load_data(self._name(key))

    def _name(self: Any, key: Any) -> str:
        identity = repr((self._version, self._source_stamp, key)).encode()
        return f"{self._index_name}.{hashlib.sha256(identity).hexdigest()[:16]}.nbc"


def kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile on first use, and keep the machine code on disk where that is possible."""
    # numba does not notice an edit to a function that a cached one calls from another file.
    # It names cache files after __qualname__, so with the digest any edit recompiles all kernels.
    function.__qualname__ += f"_{_DIGEST}"
    compiled: Any = njit(**OPTIONS | options)(function)
    with suppress(RuntimeError):  # no folder is writable
        compiled.enable_caching()
        compiled._cache._cache_file.__class__ = _FilePerSignature
    return compiled


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a small step into the kernels that call it."""
    return njit(**INLINE)(function)
