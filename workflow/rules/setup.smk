# Where the code is found, and the rules that the config asks for.

import shlex
import shutil
import sys

sys.path.insert(0, str(ROOT / "workflow"))
if (ROOT / "src").is_dir():  # a checkout runs its own library, in conda environments too
    sys.path.insert(0, str(ROOT / "src"))
    shell.prefix(f"set -euo pipefail; export PYTHONPATH={shlex.quote(sys.path[0])}; ")

from pipeline.rules import Pipeline
from pipeline.settings import RAW
from shuffled_sgd.errors import InputError

ENVIRONMENT = str(ROOT / "envs" / "shuffled-sgd.yaml")

try:
    pipeline = Pipeline(config, workflow, logger)
except InputError as error:
    sys.exit(f"Error in the configuration: {error}")


onstart:
    # Given no account, the Slurm plugin asks sacct for one, and hangs if there is no such program.
    slurm = workflow.executor_plugin.name == "slurm"
    defaults = workflow.resource_settings.default_resources
    if slurm and not shutil.which("sacct") and "slurm_account" not in defaults:
        sys.exit("Error: Slurm's program sacct is not on the path; see docs/cluster.md")


wildcard_constraints:
    run="paper|demo",
    dataset="[^/]+",
    file="[^/]+",
    loss="[a-z_]+",
