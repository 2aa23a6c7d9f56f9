"""Do our schemes with shards, buffers and workers match real loaders? Rows are sorted by label.

python -m benchmarks.loaders DATA_FOLDER SCRATCH_FOLDER

It needs torch, webdataset and datasets. The scratch folder gets the shards and the recorded orders,
which a second call uses again.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from itertools import count, islice, repeat
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import pandas as pd
import torch
import webdataset as wds
from scipy import stats
from torch.utils.data import DataLoader

import shuffled_sgd as ss
from shuffled_sgd.orders import permutation
from shuffled_sgd.readers.read import read_file

SHARD, BUFFER, BATCH = 50, 50, 4  # rows
EPOCHS, SEEDS, STEP = 3, 100, 0.05

Shards = dict[str, range]  # each tar file with the numbers of its rows
# A loader takes the shards and a seed, and yields each epoch's dataset.
Loader = Callable[[Shards, int], Iterator[Any]]


def write_shards(n: int, folder: Path) -> Shards:
    starts = range(0, n, SHARD)
    shards = {str(folder / f"{k}.tar"): range(k, min(k + SHARD, n)) for k in starts}
    for path, rows in shards.items():
        with wds.TarWriter(path) as tar:
            for row in rows:
                tar.write({"__key__": str(row), "cls": 0})
    return shards


def row_number(sample: dict[str, Any]) -> dict[str, int]:
    return {"row": int(sample["__key__"])}


def webdataset_pipeline(shards: Shards, seed: int) -> Iterator[Any]:
    """The loader that the schemes model."""
    for epoch in count():
        yield wds.DataPipeline(
            wds.SimpleShardList(list(shards), seed=seed * EPOCHS + epoch),
            wds.split_by_worker,
            wds.tarfile_to_samples(),
            wds.shuffle(BUFFER, initial=BUFFER),
            wds.map(row_number),
        )


def webdataset_class(shards: Shards, seed: int) -> Iterator[Any]:
    dataset = wds.WebDataset(list(shards), shardshuffle=len(shards), seed=seed)
    return repeat(dataset.shuffle(BUFFER).map(row_number))


def hugging_face(shards: Shards, seed: int) -> Iterator[Any]:
    def rows(parts: list[range]) -> Iterator[dict[str, int]]:
        return ({"row": row} for part in parts for row in part)

    parts = {"parts": list(shards.values())}
    dataset = datasets.IterableDataset.from_generator(rows, gen_kwargs=parts)
    dataset = dataset.shuffle(seed=seed, buffer_size=BUFFER)
    for epoch in count():
        dataset.set_epoch(epoch)
        yield dataset


# The loaders that are tried with each number of workers.
CASES = {1: [webdataset_pipeline], 4: [webdataset_pipeline, webdataset_class, hugging_face]}


def order_of(dataset: Any, workers: int) -> np.ndarray:
    batches = DataLoader(dataset, BATCH, num_workers=workers)
    return np.concatenate([batch["row"] for batch in batches])


def recorded(loader: Loader, workers: int, shards: Shards, seed: int, folder: Path) -> np.ndarray:
    """A real loader's order in each epoch."""
    path = folder / f"{loader.__name__}_{workers}_{seed}.npy"
    if not path.exists():
        np.save(path, [order_of(each, workers) for each in islice(loader(shards, seed), EPOCHS)])
    return np.load(path)


def modelled(n: int, scheme: str, seed: int) -> list[list[int]]:
    """Our scheme's order in each epoch."""
    sampler, orders = ss.Sampler(n, scheme, seed, BATCH), []
    for epoch in range(EPOCHS):
        sampler.set_epoch(epoch)
        orders.append(list(sampler))
    return orders


def compare(A: Any, y: np.ndarray, shards: Shards, folder: Path) -> pd.DataFrame:
    """Means and standard deviations over the seeds, and how well they match those of our scheme.

    z is the difference of the means in standard errors. p is from Kolmogorov and Smirnov's test.
    """
    near_optimum = ss.sgd(A, y, "logistic", step=0.01, epochs=100).x

    def measure(orders: Any) -> dict[str, float]:
        drifts = [ss.drift(A, y, "logistic", order, BATCH, near_optimum) for order in orders]
        run = ss.sgd(A, y, "logistic", STEP, EPOCHS, lambda epoch: orders[epoch], BATCH)
        return {"drift": np.mean(drifts), "loss": run.objective[-1]}

    def summary(runs: pd.DataFrame, model: pd.DataFrame) -> dict[str, str]:
        cells = {}
        for key, values in runs.items():
            z = (values.mean() - model[key].mean()) / np.hypot(values.sem(), model[key].sem())
            p = stats.ks_2samp(values, model[key]).pvalue
            cells[str(key)] = f"{values.mean():.3g} ± {values.std():.2g}"
            cells[f"{key}: z, p"] = "" if runs is model else f"{z:.1f}, {p:.2g}"
        return cells

    rows = {}
    for workers, loaders in CASES.items():
        scheme = f"blocks:{SHARD}+buffer:{BUFFER}+workers:{workers}"
        model = pd.DataFrame(measure(modelled(len(y), scheme, seed)) for seed in range(SEEDS))
        rows[scheme] = summary(model, model)
        for loader in loaders:
            orders = (recorded(loader, workers, shards, seed, folder) for seed in range(SEEDS))
            runs = pd.DataFrame(map(measure, orders))
            rows[f"{loader.__name__}, workers: {workers}"] = summary(runs, model)
    rr = pd.DataFrame(measure(modelled(len(y), "rr", seed)) for seed in range(SEEDS))
    return pd.DataFrame(rows | {"rr": summary(rr, rr)}).T


def turns_are_equal(n: int, shards: Shards, workers: int, seed: int) -> bool:
    """Given our order of the shards and no buffer, the real loader must give exactly our order."""
    paths = np.array(list(shards))[permutation(len(shards), seed, 0)].tolist()
    stages = wds.split_by_worker, wds.tarfile_to_samples(), wds.map(row_number)
    real = order_of(wds.DataPipeline(wds.SimpleShardList(paths), *stages), workers)
    return real.tolist() == modelled(n, f"blocks:{SHARD}+buffer:1+workers:{workers}", seed)[0]


def sampler_difference(A: Any, y: np.ndarray, scheme: str) -> float:
    """The largest difference between the weights of `sgd` and of PyTorch's SGD on our sampler."""
    sampler = ss.Sampler(len(y), scheme, 7, BATCH)
    rows = torch.utils.data.TensorDataset(torch.tensor(A.toarray()), torch.tensor(y))
    loader = DataLoader(rows, BATCH, sampler=sampler, num_workers=2)
    x = torch.zeros(A.shape[1], dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.SGD([x], STEP)
    for epoch in range(EPOCHS):
        sampler.set_epoch(epoch)
        for features, labels in loader:
            optimiser.zero_grad()
            (torch.nn.functional.softplus(-labels * (features @ x)).sum() / BATCH).backward()
            optimiser.step()
    ours = ss.sgd(A, y, "logistic", STEP, EPOCHS, scheme, BATCH, 7).x
    return np.abs(x.detach().numpy() - ours).max()


def main(data: Path, folder: Path) -> None:
    dataset = read_file(data / "mirror/a1a")
    by_label = np.argsort(dataset.labels, kind="stable")
    A, y = dataset.matrix[by_label].astype(float), np.asarray(dataset.labels, float)[by_label]
    folder.mkdir(parents=True, exist_ok=True)
    shards = write_shards(len(y), folder)
    print(compare(A, y, shards, folder).to_markdown(), end="\n\n")
    equal = [turns_are_equal(len(y), shards, w, seed) for w in (2, 3, 4, 7) for seed in range(3)]
    print(f"Without a buffer, {sum(equal)} of {len(equal)} orders are equal row for row.")
    for scheme in ("rr", "iid", f"blocks:{SHARD}+buffer:{BUFFER}+workers:4"):
        print(f"{scheme} in a DataLoader ends {sampler_difference(A, y, scheme):.1g} from sgd.")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "the run ended above|This DataLoader will create")
    main(Path(sys.argv[1]), Path(sys.argv[2]))
