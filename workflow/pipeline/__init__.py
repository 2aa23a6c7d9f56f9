"""Plain Python for the rules and scripts: the checked config, and what a result depends on."""

import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]

if (ROOT / "src").is_dir():  # a checkout runs its own library, in conda environments too
    sys.path.insert(0, str(ROOT / "src"))
