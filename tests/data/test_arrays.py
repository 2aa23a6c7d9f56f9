"""Saved arrays, and images."""

import gzip
import struct
import tracemalloc

import numpy as np
import pytest
from PIL import Image
from scipy import io, sparse

from shuffled_sgd.data import arrays
from shuffled_sgd.data.read import read_file, read_source
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import scratch

A, Y = np.arange(12.0).reshape(4, 3) / 8, np.array([1.0, 0, 0, 1])


@pytest.mark.parametrize("name", ["x.npz", "x.mat"])
def test_an_archive_gives_the_matrix_whose_rows_match_the_target(tmp_path, name):
    path = tmp_path / name
    variables = {"test": A[:2], "train": A, "classes": Y, "weights": Y + 1, "size": 4}
    np.savez(path, **variables) if name == "x.npz" else io.savemat(path, variables)
    dataset = read_file(path, target="classes", drop=2)
    assert (dataset.matrix.tolist(), dataset.labels.tolist()) == (A[:, ::2].tolist(), Y.tolist())
    assert dataset.columns == ("1", "3")
    assert "'train'" in dataset.notes[1]
    with pytest.raises(InputError, match=r"found 2 .*--target"):
        read_file(path)


def test_a_sparse_matlab_matrix(tmp_path):
    io.savemat(tmp_path / "x.mat", {"X": sparse.csc_array(A), "Y": Y[:, None]})
    dataset = read_file(tmp_path / "x.mat")
    assert (dataset.matrix.toarray().tolist(), dataset.labels.tolist()) == (A.tolist(), Y.tolist())


@pytest.mark.parametrize(
    ("dtype", "order", "target"),
    [("f8", "C", None), ("f8", "C", 3), ("i4", "C", None), ("f4", "F", None), (">f8", "C", 1)],
)
def test_a_large_npy_file_stays_on_disk(tmp_path, monkeypatch, dtype, order, target):
    monkeypatch.setattr(arrays, "_MAPPED_BYTES", 2**20)
    monkeypatch.setattr(scratch, "_BLOCK_ENTRIES", 2**12)
    saved = np.random.default_rng(0).integers(0, 99, (2000, 500)).astype(dtype, order)
    np.save(tmp_path / "x.npy", saved)
    tracemalloc.start()
    dataset = read_file(tmp_path / "x.npy", target=target)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < saved.size / 2  # not even a mask of the matrix
    assert dataset.matrix.flags.c_contiguous
    assert (dataset.matrix == (np.delete(saved, target - 1, 1) if target else saved)).all()
    assert target is None or (dataset.labels == saved[:, target - 1]).all()


def test_only_a_column_that_is_used_must_be_finite(tmp_path):
    np.save(tmp_path / "x.npy", [[np.nan, 1, 2], [3, 4, np.inf]])
    assert read_file(tmp_path / "x.npy", drop="1,3").matrix.tolist() == [[1], [4]]
    with pytest.raises(InputError, match="row 2, column 3: inf"):
        read_file(tmp_path / "x.npy", drop=1, target=3)


def test_idx_images_find_their_labels(tmp_path):
    images = tmp_path / "t10k-images-idx3-ubyte.gz"
    images.write_bytes(gzip.compress(struct.pack(">4I", 0x803, 2, 1, 2) + bytes([1, 2, 3, 4])))
    assert read_file(images).labels is None
    labels = struct.pack(">2I", 0x801, 2) + bytes([7, 9])
    (tmp_path / "t10k-labels-idx1-ubyte.gz").write_bytes(gzip.compress(labels))
    dataset = read_file(images)
    assert (dataset.matrix.tolist(), dataset.labels.tolist()) == ([[1, 2], [3, 4]], [7, 9])
    (tmp_path / "other").write_bytes(labels[:-1] + bytes([8]))
    train = read_file(images, target=tmp_path / "other")
    assert train.labels.tolist() == [7, 8]
    assert read_file(images, like=train).labels.tolist() == [7, 9]


def test_a_folder_of_images(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (4, 2, 3, 3), np.uint8)
    names = ["cat/a.PNG", "cat/more/b.bmp", "dog/a.tif", "dog/palette.png"]
    for name, each in zip(names, pixels, strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        image = Image.fromarray(each)
        (image.quantize() if "palette" in name else image).save(tmp_path / name)
    for name in ("README.txt", "dog/._a.tif"):
        (tmp_path / name).write_text("no image")
    dataset = read_file(tmp_path)
    assert dataset.matrix.tolist() == pixels.reshape(4, -1).tolist()
    assert dataset.labels.tolist() == ["cat", "cat", "dog", "dog"]
    assert read_file(tmp_path / "dog").labels is None

    Image.fromarray(pixels[0, :, :, 0]).save(tmp_path / "dog/z.jpg")
    stream = read_source(tmp_path)  # no fault yet: the images are decoded in turn
    with pytest.raises(InputError, match=r"dog/z\.jpg is \(2, 3\) uint8, but cat/a\.PNG"):
        list(stream.rows)
    (tmp_path / "cat/a.PNG").write_bytes((tmp_path / "cat/a.PNG").read_bytes()[:50])
    with pytest.raises(InputError, match=r"cat/a\.PNG: cut short"):
        read_file(tmp_path)
    (tmp_path / "dog/z.jpg").rename(tmp_path / "a.jpg")
    with pytest.raises(InputError, match=r"a\.jpg is in no class"):
        read_file(tmp_path)
