from itertools import count

import numpy as np
import pytest

import shuffled_sgd as ss
from shuffled_sgd.constants import sampling


@pytest.mark.parametrize(
    ("seconds_each", "progress", "said"),
    [(1, True, ["about 36 s more. Fewer permutations"]), (0.1, True, []), (1, False, [])],
)
def test_a_long_wait_is_announced_once(monkeypatch, capsys, seconds_each, progress, said):
    A = np.random.default_rng(0).random((20, 3))
    expected = ss.sample_constants(A, 40)
    monkeypatch.setattr(sampling, "monotonic", count(step=seconds_each).__next__)
    assert ss.sample_constants(A, 40, progress=progress).equals(expected)
    lines = capsys.readouterr().err.splitlines()
    assert all(text in line for text, line in zip(said, lines, strict=True))
