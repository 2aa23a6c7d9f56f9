"""`job` for a script that draws. It starts a second sooner.

Seaborn imports scipy.stats and scipy.cluster if it can, for kernel density estimates and cluster
maps, and works without them. No figure of ours has either. The library cannot hide SciPy like this,
since a user's own plots in the same process may need it.
"""

import sys
from importlib import import_module

from pipeline.job import job

__all__ = ["job"]

if "scipy" not in sys.modules:
    sys.modules["scipy"] = None  # type: ignore[assignment]  # makes `import scipy` fail
    import_module("seaborn")
    del sys.modules["scipy"]
