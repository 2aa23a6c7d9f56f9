"""What the rules and their scripts share: the checked config, budgets, receipts and code hash."""

import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]

if (ROOT / "src").is_dir():  # a checkout runs its own library, in conda environments too
    sys.path.insert(0, str(ROOT / "src"))
