"""Image collections, one image to a row, read straight from their archives or folders."""

import io
import math
import os
import re
import struct
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from PIL import Image

from shuffled_sgd.data.dataset import Dataset, RowStream
from shuffled_sgd.data.formats import Reading
from shuffled_sgd.data.text import DAMAGE, OPENERS
from shuffled_sgd.errors import InputError
from shuffled_sgd.progress import with_progress

_CIFAR_BATCHES, _CIFAR_PIXELS = 5, 3072
_TIFF = (".tif", ".tiff")
_ENDINGS = (*_TIFF, ".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".pbm", ".pgm", ".ppm")
_DECODERS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP")
_HIDDEN = re.compile(r"(^|/)(\.[^/]|__MACOSX/)")


def read_idx(images: Path, labels: Path | None = None) -> Dataset:
    """MNIST's format, for unsigned bytes."""
    pixels = _idx_array(images)
    classes = _idx_array(labels).astype(np.float64) if labels else None
    if classes is not None and classes.shape != pixels.shape[:1]:
        raise InputError(f"{labels}: holds {classes.size} labels for {len(pixels)} images")
    return Dataset(pixels.reshape(len(pixels), -1), classes)


def read_idx_pair(path: Path, how: Reading, like: dict[str, Any]) -> Dataset:
    """IDX images, with the labels in the file `how.target` or else in MNIST's twin of the name."""
    twin = path.with_name(path.name.replace("images", "labels").replace("idx3", "idx1"))
    target = None if like else how.target  # it names the training file's labels
    labels = Path(target) if target else twin
    if how.no_target or (not target and (twin == path or not twin.exists())):
        return read_idx(path)
    return replace(read_idx(path, labels), notes=(f"The labels are from {labels.name}.",))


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
        names = _images_among(archive.namelist(), _TIFF)

    def contents() -> Iterator[bytes]:
        with _reading(path), zipfile.ZipFile(path) as archive:
            yield from map(archive.read, names)

    return _stream(path, names, contents())


def read_folder(folder: Path) -> RowStream:
    """The images under a folder, sorted by path. Its sub-folders, if any, are the classes."""
    names = image_names(folder)
    stream = _stream(folder, names, ((folder / name).read_bytes() for name in names))
    loose = [name for name in names if "/" not in name]
    if len(loose) == len(names):
        return stream
    if loose:
        raise InputError(f"{folder}: {loose[0]} is in no class's sub-folder, as other images are")
    return replace(stream, labels=np.array([name.partition("/")[0] for name in names]))


def image_names(folder: Path) -> list[str]:
    """The paths that `read_folder` reads, relative to the folder and in the order of the rows."""

    def fail(error: OSError) -> None:
        raise error

    names = []
    for parent, _, files in os.walk(folder, onerror=fail, followlinks=True):
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        names += [prefix + file for file in files]
    return _images_among(names, _ENDINGS)


def _images_among(names: list[str], endings: tuple[str, ...]) -> list[str]:
    return sorted(n for n in names if n.lower().endswith(endings) and not _HIDDEN.search(n))


def _stream(source: Path, names: list[str], contents: Iterator[bytes]) -> RowStream:
    """One row for each named image, decoded when its turn comes."""
    if not names:
        raise InputError(f"{source}: holds no images")
    first = _pixels(f"{source}, {names[0]}", next(contents))

    def rows() -> Iterator[np.ndarray]:
        yield first.ravel()
        rest = zip(names[1:], contents, strict=True)
        for name, content in with_progress(rest, "images", len(names) - 1, True):
            image = _pixels(f"{source}, {name}", content)
            if (image.shape, image.dtype) != (first.shape, first.dtype):
                raise InputError(
                    f"{source}: {name} is {image.shape} {image.dtype}, but {names[0]} is"
                    f" {first.shape} {first.dtype}; give all images one size and colour mode"
                )
            yield image.ravel()

    return RowStream((len(names), first.size), first.dtype, rows())


def _pixels(where: str, content: bytes) -> np.ndarray:
    # Pillow raises these on a damaged image, besides OSError.
    faults = SyntaxError, ValueError, Image.DecompressionBombError
    with _reading(where, *faults), Image.open(io.BytesIO(content), formats=_DECODERS) as image:
        mode = {"P": "RGB", "1": "L"}.get(image.mode)  # a palette's indices are not intensities
        array = np.asarray(image.convert(mode) if mode else image)
    if array.dtype.kind != "u":
        raise InputError(f"{where}: does not have 8- or 16-bit pixels")
    return array.astype(array.dtype.newbyteorder("="), copy=False)


@contextmanager
def _reading(where: str | Path, *faults: type[Exception]) -> Iterator[None]:
    faults += struct.error, tarfile.TarError, zipfile.BadZipFile, *DAMAGE
    try:
        yield
    except faults as error:
        raise InputError(f"{where}: cut short, damaged or of another format ({error})") from None
