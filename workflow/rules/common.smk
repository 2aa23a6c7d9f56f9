# What all stages share: the settings, the names of outputs, and the lists of targets.

import shlex
import sys

sys.path.insert(0, str(ROOT / "workflow"))
if (ROOT / "src").is_dir():  # a checkout runs its own library, in conda environments too
    sys.path.insert(0, str(ROOT / "src"))
    shell.prefix(f"set -euo pipefail; export PYTHONPATH={shlex.quote(sys.path[0])}; ")

from pipeline import budgets
from pipeline.fetching import download
from pipeline.fingerprint import fingerprint
from pipeline.settings import Settings

try:
    settings = Settings(config)
except ValueError as error:
    sys.exit(f"Error in the configuration: {error}")

budget = budgets.Budgets(settings)
SEED, FIGURE2, BEYOND = settings["seed"], settings["figure2"], settings["beyond"]
NUMERICAL_SCRIPTS = (
    "preprocess",
    "constants_chunk",
    "gaussian_batches",
    "measure_orders",
    "run_step_rules",
    "run_theorems",
)
ENVIRONMENT = str(ROOT / "envs" / "shuffled-sgd.yaml")


wildcard_constraints:
    run="paper|demo",
    dataset="[^/]+",
    file="[^/]+",
    loss="[a-z_]+",


def code(*scripts):
    return fingerprint(*(ROOT / "scripts" / f"{name}.py" for name in scripts))


def figure(name, title):
    return _item(name, title, "png", ["pdf", "csv"])


def table(name, title):
    return _item(name, title, "html", ["csv", "md", "tex"])


def _item(name, title, shown, others):
    """The named outputs of a table or figure, of which the report shows one."""
    paths = {ending: f"results/{{run}}/{name}.{ending}" for ending in [shown, *others]}
    categories = {"beyond": "Beyond the paper", "claims": "Checks", "provenance": "Checks"}
    paths[shown] = report(
        paths[shown],
        caption=f"../report/{Path(name).name}.rst",
        category=categories.get(Path(name).parts[0], "The paper"),
        labels={"item": title, "run": "{run}"},
    )
    return paths


def each(pattern, datasets):
    """An input function: `pattern` for each dataset that `datasets(run)` lists."""
    return lambda wildcards: [pattern.format(dataset=name) for name in datasets(wildcards.run)]


def each_problem(pattern):
    return lambda wildcards: [
        pattern.format(dataset=name, loss=loss) for name, loss in settings.problems(wildcards.run)
    ]


def chunk_files(wildcards):
    name = wildcards.dataset
    return [f"results/chunks/{name}/seed{SEED}_{a}-{b}.csv" for a, b in settings.chunks(name)]


def label_options(wildcards):
    entry = settings.entry(wildcards.dataset)
    return {"loss": wildcards.get("loss", entry.get("loss")), "positive": entry.get("positive")}


def figure1_datasets(run):
    return settings.trained(run, settings["figure1"]["datasets"])


def convergence_datasets(run):
    return settings.trained(run, BEYOND["convergence"])


def constants_datasets(run):
    return settings.among(run, BEYOND["constants"])


def figure1_files(run):
    if figure1_datasets(run):
        return [f"results/{run}/figure1.csv"]
    logger.warning("Figure 1 is skipped: none of its datasets is among the chosen ones.")
    return []


def beyond_files(run):
    items = ["growth"]
    items += ["orders", "batches"] if constants_datasets(run) else []
    items += ["schemes", "steps"] if convergence_datasets(run) else []
    items += ["table1", "bounds"] if settings.problems(run) else []
    return [f"results/{run}/beyond/{item}.csv" for item in items]


def everything(run):
    items = ["table2", "figure2", "figure3", "claims", "provenance"]
    return [
        *(f"results/{run}/{item}.csv" for item in items),
        *figure1_files(run),
        *beyond_files(run),
    ]
