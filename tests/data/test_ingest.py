import gzip
import hashlib
import struct
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from scipy import sparse

from benchmarks.stand_ins import write_cifar, write_tiffs
from shuffled_sgd import limits
from shuffled_sgd.datasets import store
from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.errors import InputError
from shuffled_sgd.paper.catalogue import load_catalogue
from shuffled_sgd.paper.experiments import per_order
from shuffled_sgd.paper.experiments.chunks import first_orders
from shuffled_sgd.paper.ingest import ingest
from shuffled_sgd.readers.read import read_source
from shuffled_sgd.tidy import read_csv

RELEASED = Path(__file__).parents[1] / "released"
RNG = np.random.default_rng(0)


def stored(path, *more, read=None, **entry):
    """What comes back from the store after these files went in."""
    destination = path.with_name("stored.h5")
    names = dict(zip(("file", "labels_file"), map(str, (path, *more)), strict=False))
    try:
        ingest("example", names | entry, [path, *more], destination, read)
    except ValueError:
        assert not list(path.parent.glob("*stored.h5"))
        raise
    return store.load(destination)


def stored_own(path, sha256=None, **options):
    return stored(path, read=lambda: read_source(path, **options), sha256=sha256)


def idx(array):
    return gzip.compress(
        struct.pack(f">3sB{array.ndim}I", b"\0\0\x08", array.ndim, *array.shape) + array.tobytes()
    )


def test_idx(tmp_path):
    pixels, digits = RNG.integers(0, 256, (5, 3, 4), np.uint8), np.arange(5, dtype=np.uint8)
    (images := tmp_path / "images.gz").write_bytes(idx(pixels)[:-12])
    (labels := tmp_path / "labels.gz").write_bytes(idx(digits))
    with pytest.raises(ValueError, match="cut short"):
        stored(images, labels, format="idx")
    images.write_bytes(idx(pixels[:4]))
    with pytest.raises(ValueError, match="5 labels for 4 images"):
        stored(images, labels, format="idx")
    images.write_bytes(idx(pixels))
    dataset = stored(images, labels, format="idx", n=5, d=12)
    np.testing.assert_array_equal(dataset.matrix, pixels.reshape(5, 12), strict=True)
    np.testing.assert_array_equal(dataset.labels, digits)


def test_cifar_takes_the_training_batches_in_order(tmp_path):
    batches = RNG.integers(0, 256, (5, 3, 3072), np.uint8)
    write_cifar(path := tmp_path / "cifar.tar.gz", batches[:4])
    with pytest.raises(ValueError, match="data_batch_5"):
        stored(path, format="cifar")
    write_cifar(path, batches)
    dataset = stored(path, format="cifar")
    np.testing.assert_array_equal(dataset.matrix, batches.reshape(15, -1), strict=True)
    assert dataset.labels.tolist() == [0, 1, 2] * 5


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_tiffs_are_sorted_and_strays_passed_over(tmp_path, dtype):
    images = RNG.integers(0, np.iinfo(dtype).max, (300, 20, 30), dtype)  # more than one chunk
    members = [(f"x/{k:03}.{'TIF' if k % 2 else 'tif'}", image) for k, image in enumerate(images)]
    write_tiffs(path := tmp_path / "x.zip", [*members, ("z.tif", images[0].T)], "x/.htaccess")
    with pytest.raises(ValueError, match=r"z\.tif is 20×30 grey"):
        stored(path, format="tiff_zip")
    write_tiffs(path, members[::-1], "__MACOSX/x/._000.tif")
    matrix = stored(path, format="tiff_zip").matrix
    np.testing.assert_array_equal(matrix, images.reshape(300, -1), strict=True)


@pytest.mark.parametrize(("folder", "dtype"), [("BBBC005", np.uint8), ("BBBC010", np.uint16)])
def test_real_images_give_the_same_constants_streamed(
    real_data, tmp_path, monkeypatch, folder, dtype
):
    images = sorted((real_data / "images" / folder).iterdir())
    with zipfile.ZipFile(path := tmp_path / "images.zip", "w") as archive:
        for image in images:
            archive.write(image, image.name)
    pixels = np.array([np.asarray(Image.open(image)).ravel() for image in images], dtype)
    np.testing.assert_array_equal(
        stored(path, format="tiff_zip", d=361920).matrix, pixels, strict=True
    )
    whole = per_order.measure(folder, tmp_path / "stored.h5", range(5), 0)
    monkeypatch.setattr(limits, "DENSE_BYTES_IN_MEMORY", 0)
    streamed = per_order.measure(folder, tmp_path / "stored.h5", range(5), 0)
    np.testing.assert_allclose(streamed.l_hat, whole.l_hat, rtol=1e-6)


def test_the_shape_and_the_checksum_are_checked_and_recorded(tmp_path):
    (path := tmp_path / "data").write_text("1,2 1:1 98:2\n3 5:1\n")
    for wrong in ({"n": 3}, {"d": 97}, {"d": 200}):
        with pytest.raises(ValueError, match="has 2 rows and 98 columns"):
            stored(path, **wrong)
    with pytest.raises(ValueError, match="wrong checksum"):
        stored(path, sha256="0" * 64)
    dataset = stored(path, n=2, d=100)
    assert (dataset.shape, dataset.labels.tolist()) == ((2, 100), ["1,2", "3"])
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    assert store.describe(tmp_path / "stored.h5")["sha256"] == {"data": digest}


def test_mnist_gives_the_published_ratio(real_data, tmp_path):
    paths = sorted(real_data.glob("mirror/train-*"))
    ingest("mnist", load_catalogue()["paper"]["mnist"], paths, tmp_path / "mnist.h5")
    frame = per_order.measure("mnist", tmp_path / "mnist.h5", range(10), 0)
    assert round(frame.l_max[0] / frame.l_hat.mean(), 1) == 19.1


def test_files_of_format_version_1_still_open():
    dense, csr = (store.load(RELEASED / f"v1_{name}.h5") for name in ("dense", "csr"))
    assert (dense.matrix.tolist(), dense.labels.tolist()) == ([[1, 0], [2, 3]], [0.5, -1])
    assert (csr.matrix.toarray().tolist(), csr.labels.tolist()) == ([[1, 0], [2, 3]], ["é", "1,2"])
    frame = first_orders(read_csv(RELEASED / "v1_orders.csv"), 3)
    again = per_order.measure("example", RELEASED / "v1_csr.h5", range(3), 0)
    np.testing.assert_allclose(again.l_hat, frame.l_hat, rtol=1e-6)
    assert set(frame) <= set(again)


def test_foreign_and_newer_files_are_refused(tmp_path):
    store.save(path := tmp_path / "x.h5", Dataset(sparse.csr_array([[1.0]])), {})
    with h5py.File(path, "a") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(ValueError, match="version 99"):
        store.load(path)
    h5py.File(path, "w").close()
    with pytest.raises(ValueError, match="not written by"):
        store.load(path)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_zeroed_bytes_anywhere_are_noticed(tmp_path, kind):
    matrix, labels = RNG.random((600, 9)), RNG.random(600)
    store.save(path := tmp_path / "x.h5", Dataset(kind(matrix), labels), {})
    whole, noticed = path.read_bytes(), 0
    for first in range(0, len(whole) - 4096, 1000):
        path.write_bytes(whole[:first] + bytes(4096) + whole[first + 4096 :])
        try:
            dataset = store.load(path)
        except InputError as error:
            noticed += str(error).startswith(str(path))
        else:  # only padding was hit
            np.testing.assert_array_equal(sparse.csr_array(dataset.matrix).toarray(), matrix)
            np.testing.assert_array_equal(dataset.labels, labels)
    assert noticed > 40


def test_damage_is_noticed_in_a_streamed_matrix(tmp_path):
    store.save(path := tmp_path / "x.h5", Dataset(RNG.random((256, 512))), {})
    with path.open("rb+") as file:
        file.seek(500_000)
        file.write(bytes(4096))
    with pytest.raises(InputError, match=r"x\.h5: is damaged"), store.open_matrix(path, 0) as A:
        A[:, :1]


@pytest.mark.parametrize("repacked", [False, True])
@pytest.mark.parametrize(
    ("shape", "dtype"), [((600, 1300), "u1"), ((9, 513), "u2"), ((257, 3), "f8")]
)
def test_a_streamed_matrix_reads_the_same_every_time(tmp_path, shape, dtype, repacked):
    matrix = RNG.integers(0, 256, shape).astype(dtype)
    store.save(path := tmp_path / "x.h5", Dataset(matrix), {})
    if repacked:
        with h5py.File(path, "r+") as file:
            del file["matrix"]
            file.create_dataset("matrix", data=matrix, shuffle=True, compression=1, fletcher32=True)
    with store.open_matrix(path, 0) as A:
        for first, last in [(0, 512), (0, 4096), (0, 512), (2, 1030), (shape[1] - 1, 4096)]:
            np.testing.assert_array_equal(A[:, first:last], matrix[:, first:last], strict=True)


def test_damage_is_noticed_after_other_columns_were_read(tmp_path):
    store.save(path := tmp_path / "x.h5", Dataset(RNG.random((256, 1024))), {})
    with path.open("rb+") as file:
        file.seek(1_500_000)
        file.write(bytes(4096))
    with store.open_matrix(path, 0) as A:
        A[:, :512]
        with pytest.raises(OSError, match="read"):
            A[:, :1024]


def test_a_store_opens_while_h5py_has_it_open():
    with h5py.File(RELEASED / "v1_dense.h5"):
        assert store.load(RELEASED / "v1_dense.h5").shape == (2, 2)


def test_a_folder_of_images_with_classes(tmp_path):
    images = RNG.integers(0, 256, (3, 4, 5), np.uint8)
    names, lines = ("cat/1.png", "cat/2.png", "dog/1.png"), ""
    for name, image in zip(names, images, strict=True):
        (path := tmp_path / "pets" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path)
        lines += f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {name}\n"
    dataset = stored_own(tmp_path / "pets", hashlib.sha256(lines.encode()).hexdigest())
    np.testing.assert_array_equal(dataset.matrix, images.reshape(3, 20), strict=True)
    assert dataset.labels.tolist() == ["cat", "cat", "dog"]


def test_a_table_takes_the_reading_options_and_warns_of_a_dominant_column(tmp_path):
    (path := tmp_path / "t.csv").write_text("time,a,b,y\n9000,1,2,0\n7000,3,,1\n8000,5,4,1\n")
    warning = stored_own(path, target="y", missing="mean").notes[-1].line()
    assert "'time' makes up" in warning
    assert "--" not in warning  # the pipeline has no flags
    dataset = stored_own(path, target="y", missing="mean", drop=["time"])
    assert dataset.matrix.tolist() == [[1, 2], [3, 3], [5, 4]]


@pytest.mark.parametrize(("index", "width"), [(7, 30438), (30439, 30439)])
def test_tmc2007_is_not_refused_for_its_width(tmp_path, index, width):
    (path := tmp_path / "data").write_text(f"1,2 1:1 {index}:2\n3 5:1\n")
    entry = load_catalogue()["paper"]["tmc2007"] | {"n": 2}
    assert stored(path, **entry).shape == (2, width)
