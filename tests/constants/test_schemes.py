"""The sampled constants of any scheme's orders."""

import re

import numpy as np
import pytest
from oracles import dense_l_hat, dense_l_tilde

import shuffled_sgd as ss
from shuffled_sgd.definitions.schemes import SCHEMES

A = np.random.default_rng(0).random((30, 4)) ** 3
WITHOUT_CONSTANTS = {"iid": "each row once", "balanced": "only within a run"}
NAMES = [re.sub("[A-Z]+", "7", name) for name in SCHEMES if name not in WITHOUT_CONSTANTS]


@pytest.mark.parametrize("scheme", [*NAMES, lambda epoch: np.roll(np.arange(30), epoch)])
def test_they_are_those_of_the_orders_that_sgd_takes(scheme):
    taken = []
    ss.sgd(A, A[:, 0], "squared", lambda order: taken.append(order.copy()) or 0.01, 8, scheme, 4, 3)
    frame = ss.sample_constants(A, 5, 4, seed=3, scheme=scheme, first=3)
    assert frame.index.tolist() == [3, 4, 5, 6, 7]
    expected = [(dense_l_hat(A, order, 4), dense_l_tilde(A, order, 4)) for order in taken[-5:]]
    np.testing.assert_allclose(frame, expected, rtol=1e-6)


def test_a_function_with_a_state_of_its_own_is_called_once_for_each_epoch_in_turn():
    def frame(threads):
        rng, rows = np.random.default_rng(0), np.arange(30)
        return ss.sample_constants(
            A, 40, scheme=lambda _: rng.shuffle(rows) or rows, threads=threads
        )

    assert frame(1).l_hat.nunique() == 40
    assert frame(1).equals(frame(3))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        *(({"scheme": name}, cause) for name, cause in WITHOUT_CONSTANTS.items()),
        ({"scheme": lambda _: [0, 1]}, "order for epoch 0"),
        ({"permutations": 10**9}, "at most"),
    ],
)
def test_what_has_no_meaning_is_refused(arguments, cause):
    with pytest.raises(ss.InputError, match=cause):
        ss.sample_constants(A, **arguments)
