"""Image collections, one image to a row, read straight from their archives."""

import io
import math
import re
import struct
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import Image

from shuffled_sgd.data.dataset import Dataset, RowStream
from shuffled_sgd.data.text import DAMAGE, OPENERS
from shuffled_sgd.errors import InputError

_CIFAR_BATCHES, _CIFAR_PIXELS = 5, 3072


def read_idx(images: Path, labels: Path | None = None) -> Dataset:
    """MNIST's format, for unsigned bytes."""
    pixels = _idx_array(images)
    classes = _idx_array(labels).astype(np.float64) if labels else None
    if classes is not None and classes.shape != pixels.shape[:1]:
        raise InputError(f"{labels}: holds {classes.size} labels for {len(pixels)} images")
    return Dataset(pixels.reshape(len(pixels), -1), classes)


def _idx_array(path: Path) -> np.ndarray:
    with _reading(path), OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
        magic, rank = struct.unpack(">3sB", file.read(4))
        if magic != b"\0\0\x08":
            raise InputError(f"{path}: not an IDX file of unsigned bytes")
        shape = struct.unpack(f">{rank}I", file.read(4 * rank))
        values = np.frombuffer(file.read(), np.uint8)
    if not rank or not values.size or values.size != math.prod(shape):
        raise InputError(f"{path}: holds {values.size} values, but its header gives {shape}")
    return values.reshape(shape)


def read_cifar(path: Path) -> Dataset:
    """The training batches of CIFAR-10's binary archive, in the order of their numbers."""
    batches = {}
    with _reading(path), tarfile.open(path, "r|*") as archive:
        for member in archive:
            number = re.fullmatch(r"data_batch_([1-5])\.bin", PurePosixPath(member.name).name)
            if number and (file := archive.extractfile(member)):
                if member.size % (1 + _CIFAR_PIXELS):
                    raise InputError(f"{path}: {member.name} ends inside a record")
                records = np.frombuffer(file.read(), np.uint8)
                batches[int(number[1])] = records.reshape(-1, 1 + _CIFAR_PIXELS)
    if len(batches) != _CIFAR_BATCHES:
        raise InputError(f"{path}: expected data_batch_1.bin to data_batch_5.bin")
    ordered = [batches[number] for number in sorted(batches)]
    labels = np.concatenate([batch[:, 0] for batch in ordered]).astype(np.float64)
    return Dataset(np.concatenate([batch[:, 1:] for batch in ordered]), labels)


def read_tiff_zip(path: Path) -> RowStream:
    """The TIFFs of a zip, sorted by name. Hidden files and other members are passed over."""
    with _reading(path), zipfile.ZipFile(path) as archive:
        names = sorted(filter(_is_image, archive.namelist()))
        if not names:
            raise InputError(f"{path}: holds no TIFF images")
        first = _pixels(archive, names[0])

    def rows() -> Iterator[np.ndarray]:
        with _reading(path), zipfile.ZipFile(path) as archive:
            for name in names:
                image = _pixels(archive, name)
                if (image.shape, image.dtype) != (first.shape, first.dtype):
                    raise InputError(
                        f"{path}: {name} is {image.shape} {image.dtype},"
                        f" but {names[0]} is {first.shape} {first.dtype}"
                    )
                yield image.ravel()

    return RowStream((len(names), first.size), first.dtype, rows())


def _is_image(name: str) -> bool:
    member = PurePosixPath(name)
    hidden = member.name.startswith(".") or "__MACOSX" in member.parts
    return member.suffix.lower() in (".tif", ".tiff") and not hidden


def _pixels(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with (
        _reading(f"{archive.filename}, {name}"),
        Image.open(io.BytesIO(archive.read(name)), formats=["TIFF"]) as image,
    ):
        array = np.asarray(image)
    if array.dtype.kind != "u":
        raise InputError(f"{archive.filename}: {name} does not have 8- or 16-bit pixels")
    return array.astype(array.dtype.newbyteorder("="), copy=False)


@contextmanager
def _reading(where: str | Path) -> Iterator[None]:
    try:
        yield
    except (struct.error, tarfile.TarError, zipfile.BadZipFile, *DAMAGE) as error:
        raise InputError(f"{where}: cut short, damaged or of another format ({error})") from None
