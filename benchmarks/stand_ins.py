"""Generated files with the format, shape and density of the paper's larger datasets.

They are for timing only: no number computed from them says anything about the real data.

    python -m benchmarks.stand_ins FOLDER [NAME ...]
"""

import bz2
import io
import sys
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage, sparse
from sklearn.preprocessing import normalize

from shuffled_sgd.atomic import atomic
from shuffled_sgd.paper.catalogue import files, load_catalogue


class Vocabulary(NamedTuple):
    """How the words of a text dataset are drawn."""

    zipf: float  # the exponent with which a word's frequency falls with its rank
    topical: float  # the share of a row's words that come from its topic; see TOPIC_SIZES


CATALOGUE = load_catalogue()["paper"]
TEXT = {
    "rcv1": Vocabulary(zipf=1.2, topical=0.55),
    "news20": Vocabulary(zipf=0.97, topical=0.84),
    "real-sim": Vocabulary(zipf=1.07, topical=0.62),
    "e2006train": Vocabulary(zipf=1.1, topical=0.84),
    "tmc2007": Vocabulary(zipf=1.2, topical=0.75),
}
STAND_INS = (*TEXT, "gisette", "cifar10", "bbbc005", "bbbc010")
HEIGHT, WIDTH = 520, 696
# A topic adds a singular value in proportion to its rows. These sizes give about the spectrum of
# real RCV1 text: σ_j²/σ₁² = 0.47, 0.25, 0.23, 0.19, and then a slow fall.
TOPIC_SIZES = np.r_[1, 0.6, 0.26, 0.26, 0.22 * (np.arange(5, 21) / 5) ** -0.8]


def text_matrix(name: str, rows: int | None = None) -> sparse.csr_array:
    """Documents as unit rows, with few or many words. Some words come from the row's topic."""
    entry, rng = CATALOGUE[name], np.random.default_rng(0)
    n, d = rows or entry["n"], entry["d"]
    zipf, topical = TEXT[name]
    ranks = np.cumsum(np.arange(10.0, d + 10) ** -zipf)
    column_of = rng.permutation(d)
    topic = rng.choice(len(TOPIC_SIZES), n, p=TOPIC_SIZES / TOPIC_SIZES.sum())
    lengths = rng.lognormal(0, 0.7, n)
    wanted = entry["entries"] / entry["n"] * n
    counts = sparse.csr_array((n, d))
    while counts.nnz < 0.99 * wanted:  # a repeated word adds no entry
        row = np.repeat(np.arange(n), rng.poisson(lengths / lengths.sum() * (wanted - counts.nnz)))
        rank = np.searchsorted(ranks, rng.random(len(row)) * ranks[-1])
        # A topic makes other words frequent, by shifting the ranks.
        shift = (rng.random(len(row)) < topical) * 900 * (1 + topic[row])
        counts += sparse.csr_array(
            (np.ones(len(row)), (row, column_of[(rank + shift) % d])), (n, d)
        )
    counts += sparse.csr_array(([1.0], ([0], [d - 1])), (n, d))  # the file shows its full width
    counts.data = np.ones(counts.nnz) if name in ("news20", "tmc2007") else np.log1p(counts.data)
    if name in ("rcv1", "real-sim"):
        counts.data *= np.log(1 + n / np.bincount(counts.indices)[counts.indices])
    parts = counts.data, counts.indices.astype(np.int32), counts.indptr.astype(np.int32)
    return sparse.csr_array(normalize(sparse.csr_array(parts, (n, d))))


def cell_images(count: int) -> Iterator[np.ndarray]:
    """1 to 100 cells or nuclei on a black ground, sharp to blurred, as in BBBC005."""
    rng = np.random.default_rng(0)
    y, x = np.ogrid[-48:48, -48:48]
    discs = [
        ndimage.gaussian_filter((x**2 + y**2 < radius**2) * 170.0, blur).astype(np.uint16)
        for radius in (15, 25)
        for blur in (1, 4, 8, 12)
    ]
    grain = (rng.random((2 * HEIGHT, WIDTH)) < 0.15).astype(np.uint16)
    for _ in range(count):
        canvas = np.zeros((HEIGHT + 96, WIDTH + 96), np.uint16)
        disc = discs[rng.integers(len(discs))]
        for top, left in rng.integers((HEIGHT, WIDTH), size=(rng.integers(1, 101), 2)):
            canvas[top : top + 96, left : left + 96] += disc
        image = canvas[48:-48, 48:-48] + grain[rng.integers(HEIGHT) :][:HEIGHT] + 1
        yield np.minimum(image, 250).astype(np.uint8)


def write(name: str, path: Path) -> None:
    n, d = CATALOGUE[name]["n"], CATALOGUE[name]["d"]
    rng = np.random.default_rng(0)
    if name == "bbbc005":
        names = (f"BBBC005_v1_images/SIMCEPImages_{k:05}.TIF" for k in range(n))
        write_tiffs(path, zip(names, cell_images(n), strict=True), "BBBC005_v1_images/.htaccess")
    elif name == "bbbc010":
        lit = (
            image * np.uint16(4) + rng.integers(90, 110, image.shape, np.uint16) + 2000 * (k % 2)
            for k, image in enumerate(cell_images(n))
        )
        write_tiffs(path, ((f"{k:03}.tif", x) for k, x in enumerate(lit)), "__MACOSX/._000.tif")
    elif name == "cifar10":
        write_cifar(path, (_photographs(rng, n // 5, d) for _ in range(5)))
    elif name == "gisette":
        ink = rng.random((n, d)) < rng.beta(0.5, 3.3, d) * rng.uniform(0.5, 1.5, (n, 1))
        values = np.where(ink, rng.integers(-999, 1000, (n, d)) / 1000, -1.0)
        write_libsvm(path, sparse.csr_array(values), map(str, rng.choice([-1, 1], n)))
    else:
        labels = {
            "e2006train": (f"{t:.6f}" for t in rng.normal(-3.5, 0.5, n)),
            "tmc2007": (",".join(map(str, np.unique(rng.integers(1, 23, 2)))) for _ in range(n)),
        }.get(name, map(str, rng.choice([-1, 1], n)))
        write_libsvm(path, text_matrix(name), labels)


def _photographs(rng: np.random.Generator, n: int, d: int) -> np.ndarray:
    """Mid-grey on average, with a spectrum that falls like a power, as natural images have."""
    patterns = rng.standard_normal((100, d)) / np.arange(1, 101)[:, None] ** 0.7
    return np.clip(120 + 33 * rng.standard_normal((n, 100)) @ patterns, 0, 255).astype(np.uint8)


def write_libsvm(path: Path, matrix: sparse.csr_array, labels: Iterable[str]) -> None:
    with bz2.open(path, "wt") as file:
        for label, first, last in zip(labels, matrix.indptr[:-1], matrix.indptr[1:], strict=True):
            columns, values = matrix.indices[first:last] + 1, matrix.data[first:last]
            entries = map("{}:{:.8g}".format, columns.tolist(), values.tolist())
            print(label, " ".join(entries), file=file)


def write_tiffs(path: Path, images: Iterable[tuple[str, np.ndarray]], stray: str) -> None:
    """`stray` names a member that is no image, as the real archives have."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(stray, "not an image")
        for name, pixels in images:
            tiff = io.BytesIO()
            Image.fromarray(pixels).save(tiff, "TIFF", compression="packbits")
            archive.writestr(name, tiff.getvalue())


def write_cifar(path: Path, batches: Iterable[np.ndarray]) -> None:
    members = {
        f"data_batch_{number}.bin": np.insert(pixels, 0, np.arange(len(pixels)) % 10, axis=1)
        for number, pixels in enumerate(batches, 1)
    }
    members["test_batch.bin"] = members["data_batch_1.bin"]
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        for name, records in reversed(members.items()):  # the real archive is not sorted either
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}")
            member.size = records.size
            archive.addfile(member, io.BytesIO(records.tobytes()))


def generate(folder: Path, names: Iterable[str] = STAND_INS) -> None:
    """Write the missing ones into `folder`, under their upstream file names."""
    for name in names:
        path = folder / files(CATALOGUE[name])[0].name
        if not path.exists():
            with atomic(path) as partial:
                write(name, partial)
            print(f"stand-in for {name}: {path.stat().st_size / 1e6:.0f} MB", flush=True)


if __name__ == "__main__":
    generate(Path(sys.argv[1]), sys.argv[2:] or STAND_INS)
