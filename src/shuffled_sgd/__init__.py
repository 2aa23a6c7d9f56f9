"""Data-dependent smoothness constants and provable step sizes for shuffled SGD.

`__init__.pyi` lists the public interface. The modules behind its names are internal.
"""

import lazy_loader

__version__ = "0.5.0"

# Each name is imported on first use. numba takes a second to load, and neither `--help` nor the
# Snakefile needs it.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
