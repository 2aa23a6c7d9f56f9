"""Image collections, one image to a row, read straight from their archives or folders."""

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
from PIL import Image, ImageFile

from shuffled_sgd.datasets.dataset import Dataset, RowStream
from shuffled_sgd.datasets.text_files import DAMAGE, OPENERS
from shuffled_sgd.errors import InputError
from shuffled_sgd.progress import with_progress

_CIFAR_BATCHES, _CIFAR_PIXELS = 5, 3072
_TIFF = (".tif", ".tiff")
_BITS_PER_SAMPLE = 258  # TIFF's tag
_DECODERS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP")
_HIDDEN = re.compile(r"(^|/)(\.[^/]|__MACOSX/)")


def read_idx(images: Path, labels: Path | None = None) -> Dataset:
    """Images in MNIST's format, and any labels in a second such file."""
    pixels = _idx_array(images)
    classes = _idx_array(labels).astype(np.float64) if labels else None
    if classes is not None and classes.shape != pixels.shape[:1]:
        raise InputError(f"{labels}: holds {classes.size} labels for {len(pixels)} images")
    image = _kind(pixels[0], "grey") if pixels.ndim == 3 else None
    return Dataset(pixels.reshape(len(pixels), -1), classes, image=image)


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
        names = images_among(archive.namelist(), _TIFF)

    def contents() -> Iterator[bytes]:
        with _reading(path), zipfile.ZipFile(path) as archive:
            yield from map(archive.read, names)

    return image_stream(path, names, contents())


def images_among(names: list[str], endings: tuple[str, ...]) -> list[str]:
    return sorted(n for n in names if n.lower().endswith(endings) and not _HIDDEN.search(n))


def image_stream(source: Path, names: list[str], contents: Iterator[bytes]) -> RowStream:
    """One row for each named image, decoded when its turn comes."""
    if not names:
        raise InputError(f"{source}: holds no images")
    first, kind = _pixels(f"{source}, {names[0]}", next(contents))

    def rows() -> Iterator[np.ndarray]:
        yield first.ravel()
        rest = zip(names[1:], contents, strict=True)
        for name, content in with_progress(rest, "images", len(names) - 1, True):
            image, other = _pixels(f"{source}, {name}", content)
            if other != kind:
                raise InputError(
                    f"{source}: {name} is {other}, but {names[0]} is {kind}; give all images one"
                    " size and colour mode"
                )
            yield image.ravel()

    return RowStream((len(names), first.size), first.dtype, rows(), image=kind)


def _kind(pixels: np.ndarray, mode: str) -> str:
    """Such as "28×28 grey of 8 bits". Models store this text, and compare new images by it."""
    return f"{pixels.shape[1]}×{pixels.shape[0]} {mode} of {8 * pixels.itemsize} bits"


def _pixels(where: str, content: bytes) -> tuple[np.ndarray, str]:
    """The pixels, and their size, colour mode and depth."""
    # Pillow raises these on a damaged image, besides OSError.
    faults = SyntaxError, ValueError, Image.DecompressionBombError
    with _reading(where, *faults), Image.open(io.BytesIO(content), formats=_DECODERS) as image:
        largest = _largest_value(image)
        is_pnm = image.format == "PPM"
        # A palette's indices are not intensities, so such images are converted to colours.
        mode = {"P": "RGB", "PA": "RGBA", "1": "L"}.get(image.mode)
        array = np.asarray(image.convert(mode) if mode else image)
    if largest > 255 and array.dtype == np.uint8:
        raise InputError(
            f"{where}: has 16 bits in each of several channels, and only 8 could be read; save the"
            " images as 16-bit grey, as 8-bit colour, or in one .npy array"
        )
    if is_pnm and array.dtype.kind in "iu":  # Pillow stretches its values to 8 or 16 bits
        dtype = np.uint16 if largest > 255 else np.uint8
        array = np.rint(array * (largest / np.iinfo(dtype).max)).astype(dtype)
    if array.dtype.kind != "u":
        raise InputError(f"{where}: does not have 8- or 16-bit pixels")
    kind = _kind(array, "grey" if array.ndim == 2 else mode or image.mode)
    return array.astype(array.dtype.newbyteorder("="), copy=False), kind


def _largest_value(image: ImageFile.ImageFile) -> int:
    """The largest value that the file's header allows in a channel, or 255 for fewer bits."""
    if image.format == "TIFF":
        return 2 ** int(np.max(getattr(image, "tag_v2", {}).get(_BITS_PER_SAMPLE, 1))) - 1
    if image.format not in ("PNG", "PPM"):
        return 255
    layout = image.tile[0][3]  # such as "RGB;16B", or ("L", 4095) for a PNM file
    if isinstance(layout, tuple) and image.mode != "F":
        return int(layout[-1])
    return 65535 if ";16" in str(layout) else 255


@contextmanager
def _reading(where: str | Path, *faults: type[Exception]) -> Iterator[None]:
    faults += struct.error, tarfile.TarError, zipfile.BadZipFile, *DAMAGE
    try:
        yield
    except faults as error:
        raise InputError(f"{where}: cut short, damaged or of another format ({error})") from None
