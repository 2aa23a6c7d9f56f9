"""Reading a file, and what the command line would print of its notes or its refusal."""

import re
from contextlib import contextmanager

import pytest

from shuffled_sgd.errors import InputError, message
from shuffled_sgd.readers import read
from shuffled_sgd.tools.cli.flags import as_flag, note_lines


def said(dataset):
    return " ".join(note_lines(dataset.notes))


@contextmanager
def refusal(cause):
    with pytest.raises(InputError) as error:
        yield error
    assert re.search(cause, message(error.value, as_flag)), message(error.value, as_flag)


def read_file(path, like=None, labels=None, **options):
    """A training file, or one that is read `like` a training set."""
    if like:
        return read.read_like(like.schema, path, **options)[0]
    return read.read_file(path, labels, **options)
