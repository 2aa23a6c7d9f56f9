"""From the raw files to the constants of each order, on which the other entries build."""

from collections.abc import Iterator
from pathlib import Path

from pipeline.budgets import Budgets
from pipeline.records import Entry, Experiment, Preprocessing
from pipeline.settings import Settings
from shuffled_sgd.data.catalogue import files
from shuffled_sgd.errors import InputError

STORE = "results/data/{dataset}.h5"
PER_ORDER = "results/constants/{dataset}.csv"
_CHUNK = "{dataset}/seed{seed}_{first}-{stop}"


def dataset_entries(settings: Settings, budget: Budgets) -> Iterator[Entry]:
    yield Preprocessing(
        rule="preprocess",
        function="data.ingest.ingest",
        inputs={"paths": lambda w: settings.paths(w.dataset)},
        outputs=[STORE],
        options=lambda w: {"name": w.dataset, "entry": settings.entry(w.dataset)},
        cost=lambda w: budget.preprocessing(w.dataset),
        log="preprocess/{dataset}",
        trusted_without_receipt=lambda w: _is_only_copy(settings, w.dataset),
    )
    chunk = f"results/chunks/{_CHUNK}.csv"
    yield Experiment(
        rule="constants_chunk",
        function="experiments.per_order.measure",
        inputs={"path": STORE},
        outputs=[chunk],
        options=lambda w: {
            "name": w.dataset,
            "numbers": range(int(w.first), int(w.stop)),
            "seed": int(w.seed),
        },
        cost=lambda w: budget.constants(w.dataset, int(w.stop) - int(w.first)),
        threaded=True,
        log=f"constants_chunk/{_CHUNK}",
    )
    yield Experiment(
        rule="constants",
        function="experiments.per_order.first_orders",
        inputs={
            "chunks": lambda w: [
                chunk.format(dataset=w.dataset, seed=settings["seed"], first=first, stop=stop)
                for first, stop in settings.chunks(w.dataset)
            ]
        },
        outputs=[PER_ORDER],
        options=lambda w: {"permutations": settings.permutations(w.dataset)},
        cost=lambda w: budget.light(w.dataset),
    )


def _is_only_copy(settings: Settings, name: str) -> bool:
    """Whether a store without a receipt is all that is left of the catalogue's files."""
    if name in settings["sources"] or all(Path(path).exists() for path in settings.paths(name)):
        return False
    from shuffled_sgd.data.store import describe  # it loads NumPy

    try:
        seen = describe(Path(STORE.format(dataset=name)))["sha256"]
    except InputError:
        return False
    raw = files(settings.entry(name))
    return all(file.name in seen and file.sha256 in (None, seen[file.name]) for file in raw)
