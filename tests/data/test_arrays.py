"""Saved arrays, and images."""

import gzip
import struct
import tracemalloc
from zlib import compress, crc32

import numpy as np
import pytest
from data.said import read_file, refusal, said
from PIL import Image
from scipy import io, sparse

from shuffled_sgd.inputs import scratch
from shuffled_sgd.readers import arrays
from shuffled_sgd.readers.read import read_source

A, Y = np.arange(12.0).reshape(4, 3) / 8, np.array([1.0, 0, 0, 1])


@pytest.mark.parametrize("name", ["x.npz", "x.mat"])
def test_an_archive_gives_the_matrix_whose_rows_match_the_target(tmp_path, name):
    path = tmp_path / name
    variables = {"test": A[:2], "train": A, "classes": Y, "weights": Y + 1, "size": 4}
    np.savez(path, **variables) if name == "x.npz" else io.savemat(path, variables)
    dataset = read_file(path, target="classes", drop=2)
    assert (dataset.matrix.tolist(), dataset.labels.tolist()) == (A[:, ::2].tolist(), Y.tolist())
    assert dataset.columns == ("1", "3")
    assert "'train'" in said(dataset)
    with refusal(r"found 2 .*--target"):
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
    with refusal("row 2, column 3: inf"):
        read_file(tmp_path / "x.npy", drop=1, target=2)
    with refusal("row 2: the label is not a finite"):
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
    with refusal(r"dog/z\.jpg is 3×2 grey of 8 bits, but cat/a\.PNG"):
        list(stream.rows)
    (tmp_path / "cat/a.PNG").write_bytes((tmp_path / "cat/a.PNG").read_bytes()[:50])
    with refusal(r"cat/a\.PNG: cut short"):
        read_file(tmp_path)
    (tmp_path / "dog/z.jpg").rename(tmp_path / "a.jpg")
    with refusal(r"a\.jpg is in no class"):
        read_file(tmp_path)


def test_labels_in_a_file_of_their_own(tmp_path):
    for name, array in {"X": A, "y": Y, "other": 1 - Y, "short": Y[:2]}.items():
        np.save(tmp_path / name, array)
    train = read_file(tmp_path / "X.npy", target=tmp_path / "y.npy")
    assert (train.matrix.tolist(), train.labels.tolist()) == (A.tolist(), Y.tolist())
    assert read_file(tmp_path / "X.npy", like=train).labels is None
    test = read_file(tmp_path / "X.npy", like=train, target=tmp_path / "other.npy")
    assert test.labels.tolist() == (1 - Y).tolist()
    for name, cause in (("short.npy", "4 rows, but there are 2 labels"), ("absent.npy", "no file")):
        with refusal(cause):
            read_file(tmp_path / "X.npy", target=tmp_path / name)


@pytest.mark.parametrize("name", ["x.npz", "x.mat"])
def test_a_matrix_with_a_column_for_each_label(tmp_path, name):
    def read(like=None, **variables):
        path = tmp_path / name
        np.savez(path, **variables) if name == "x.npz" else io.savemat(path, variables)
        return read_file(path, like=like)

    train = read(X=A.T, y=Y, weights=Y[:, None])
    assert train.matrix.tolist() == A.tolist()
    assert "transposed" in said(train)
    assert read(X=A[:3], y=Y[:3]).matrix.tolist() == A[:3].tolist()  # a square one has rows
    assert read(train, X=A[:3].T, y=Y[:3]).matrix.tolist() == A[:3].tolist()


@pytest.mark.parametrize("sign", [1, -1])
def test_a_symmetric_matrix_market_array_must_be_whole(tmp_path, sign):
    matrix, path = A[:3] + sign * A[:3].T, tmp_path / "x.mtx"
    io.mmwrite(path, matrix, symmetry="symmetric" if sign > 0 else "skew-symmetric")
    assert read_file(path).matrix.tolist() == matrix.tolist()
    path.write_text("\n".join(path.read_text().splitlines()[:-1]))
    with refusal("cut short"):
        read_file(path)


def png_of_16_bits(colour_type, channels):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 16, colour_type, 0, 0, 0))
    pixels = chunk(b"IDAT", compress(b"\0" + b"\1\2" * channels))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


def colour_tiff_of_16_bits():
    tags = {256: 1, 257: 1, 258: 16, 262: 2, 273: 8, 277: 3, 279: 6}
    entries = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
    return b"II*\0\16\0\0\0" + b"\1\2" * 3 + struct.pack("<H", len(tags)) + entries + bytes(4)


@pytest.mark.parametrize(
    ("name", "content", "row"),
    [
        ("grey.png", png_of_16_bits(0, 1), [258]),
        ("grey.pgm", b"P5 2 1 65535 \1\2\xff\xff", [258, 65535]),
        ("12 bits.pnm", b"P5 2 1 4095 \1\2\x0f\xff", [258, 4095]),
        ("plain.pgm", b"P2 2 1 1000 7 999 ", [7, 999]),
        ("colour.pnm", b"P6 1 1 255 \1\2\3", [1, 2, 3]),
        ("bits.pbm", b"P1 2 1 0 1 ", [255, 0]),
        ("colour.png", png_of_16_bits(2, 3), None),
        ("alpha.png", png_of_16_bits(4, 2), None),
        ("colour.ppm", b"P6 1 1 65535 \1\2\3\4\5\6", None),
        ("colour.tif", colour_tiff_of_16_bits(), None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_pixels_are_read_as_stored_or_refused(tmp_path, name, content, row):
    (tmp_path / name).write_bytes(content)
    if row:
        assert read_file(tmp_path).matrix.tolist() == [row]
    else:
        with refusal("16 bits in each"):
            read_file(tmp_path)


def test_a_palette_with_alpha_gives_colours(tmp_path):
    image = Image.new("PA", (1, 1), (1, 200))
    image.putpalette([0, 0, 0, 10, 20, 30])
    image.save(tmp_path / "a.tif")
    assert read_file(tmp_path).matrix.tolist() == [[10, 20, 30, 200]]


def test_splits_are_not_classes(tmp_path):
    def folder(name, *paths):
        for path in paths:
            (tmp_path / name / path).mkdir(parents=True)
            Image.new("L", (1, 1)).save(tmp_path / name / path / "a.png")
        return tmp_path / name

    nested = folder("a", "test/cat", "test/dog", "train/cat", "train/dog")
    with refusal(r"splits.*pass the folder .*a/train$"):
        read_file(nested)
    assert read_file(nested, no_target=True).shape == (4, 1)
    for splits in ("Training", "Validation"), ("test", "val"):
        with refusal("are splits of the data"):
            read_file(folder(splits[0], *splits))
    assert read_file(folder("c", "train/old", "truck/old")).labels.tolist() == ["train", "truck"]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (np.arange(5), "has 4 rows, but there are 5 labels"),
        (np.array(list("abab"), object), r"y\.npy: holds Python objects.*astype\(str\)"),
    ],
)
def test_a_file_of_labels_that_does_not_fit(tmp_path, labels, cause):
    np.save(tmp_path / "x.npy", np.ones((4, 2)))
    np.save(tmp_path / "y.npy", labels)
    with refusal(cause):
        read_file(tmp_path / "x.npy", target=tmp_path / "y.npy")
