"""Users' images: a folder with a sub-folder for each class, or a pair of IDX files."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from shuffled_sgd.datasets.dataset import Dataset, RowStream
from shuffled_sgd.datasets.images import image_stream, images_among, read_idx
from shuffled_sgd.errors import InputError
from shuffled_sgd.messages import Note
from shuffled_sgd.readers.formats import IMAGE_ENDINGS, Reading, labels_file, splits_among
from shuffled_sgd.words import listing


def read_idx_pair(how: Reading) -> Dataset:
    if not (how.reads_labels and (labels := labels_file(how.path, "idx", how.target))):
        return read_idx(how.path)
    return replace(read_idx(how.path, labels), notes=(Note(f"The labels are from {labels.name}."),))


def read_folder(how: Reading) -> RowStream:
    """The images under a folder, sorted by path. Its sub-folders, if any, are the classes."""

    def fail(error: OSError) -> None:
        raise error

    folder, walk = how.path, os.walk(how.path, onerror=fail, followlinks=True)
    paths = (Path(parent, file) for parent, _, files in walk for file in files)
    names = images_among([path.relative_to(folder).as_posix() for path in paths], IMAGE_ENDINGS)
    stream = image_stream(folder, names, ((folder / name).read_bytes() for name in names))
    loose = [name for name in names if "/" not in name]
    if len(loose) == len(names) or not how.reads_labels:
        return stream
    if loose:
        raise InputError(f"{folder}: {loose[0]} is in no class's sub-folder, as other images are")
    labels = [name.partition("/")[0] for name in names]
    if splits := splits_among(labels):
        fault = f"the sub-folders {listing(splits)} are splits of the data, not classes"
        raise InputError(f"{folder}: {fault}; pass the folder {folder / splits[0]}")
    note = Note(f"The sub-folders ({listing(sorted(set(labels)))}) are the classes.")
    return replace(stream, labels=np.array(labels), notes=(note,))
