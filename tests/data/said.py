"""What the command line prints of a dataset's notes, and of a refusal."""

import re
from contextlib import contextmanager

import pytest

from shuffled_sgd.errors import InputError, message
from shuffled_sgd.tools.cli.flags import as_flag, note_lines


def said(dataset):
    return " ".join(note_lines(dataset.notes))


@contextmanager
def refusal(cause):
    with pytest.raises(InputError) as error:
        yield error
    assert re.search(cause, message(error.value, as_flag)), message(error.value, as_flag)
