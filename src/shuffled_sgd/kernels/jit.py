"""How every kernel is compiled and cached."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
OPTIONS: Any = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy", "nogil": True}
# For steps that allocate nothing. Counting references to their arrays would cost more than they do.
INLINE: Any = OPTIONS | {"forceinline": True, "_nrt": False}

_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:8]


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, and keep the machine code on disk where that is possible."""
    # numba misses edits to a function that a cached one calls from another file. It names cache
    # files after __qualname__, so this makes an edit to any kernel recompile them all.
    function.__qualname__ += f"_{_DIGEST}"
    try:
        return njit(cache=True, **OPTIONS)(function)
    except RuntimeError:  # no folder is writable
        return njit(**OPTIONS)(function)


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a small step into the kernels that call it."""
    return njit(**INLINE)(function)
