# Where the code is found, and the plan that the config asks for.

import shlex
import sys

sys.path.insert(0, str(ROOT / "workflow"))
if (ROOT / "src").is_dir():  # a checkout runs its own library, in conda environments too
    sys.path.insert(0, str(ROOT / "src"))
    shell.prefix(f"set -euo pipefail; export PYTHONPATH={shlex.quote(sys.path[0])}; ")

from pipeline.plan import Plan
from shuffled_sgd.errors import InputError

try:
    plan = Plan(config, logger)
except InputError as error:
    sys.exit(f"Error in the configuration: {error}")


wildcard_constraints:
    run="paper|demo",
    dataset="[^/]+",
    file="[^/]+",
    loss="[a-z_]+",
