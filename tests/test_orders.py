import pickle
import re
from collections import Counter
from itertools import islice, zip_longest

import numpy as np
import pytest
from scipy import stats

import shuffled_sgd as ss
from shuffled_sgd.definitions.schemes import SCHEMES, Theorems
from shuffled_sgd.orders import EpochOrders, Sampler, permutation


def drawn(scheme, n=50, epochs=20, seed=0, order=None, b=1):
    return np.array(list(islice(EpochOrders(n, scheme, seed, order, batch_size=b), epochs)))


def test_orders_are_fixed_for_ever():
    """Stored results name an order by its seed and number."""
    assert permutation(8, seed=0, k=3).tolist() == [4, 2, 1, 0, 5, 3, 6, 7]


@pytest.mark.parametrize("name", [name for name in SCHEMES if not SCHEMES[name].adaptive])
def test_each_record_tells_the_truth(name):
    record, name = SCHEMES[name], re.sub("[A-Z]+", "2", name)
    orders = drawn(name)
    assert (orders == drawn(name)).all()
    assert (orders != drawn(name, seed=1)).any() == record.seeded
    assert (orders == orders[0]).all() == record.repeats
    assert (np.sort(orders) == np.arange(50)).all() == (Theorems.ANY_ORDERS in record.theorems)

    two_epochs = [tuple(map(tuple, drawn(name, 3, 2, seed))) for seed in range(900)]
    if Theorems.UNIFORM in record.theorems:
        counts = Counter(second for _, second in two_epochs)
        assert len(counts) == 6
        assert stats.chisquare(list(counts.values())).pvalue > 0.001
    pairs = list(Counter(two_epochs).values())
    independent = len(pairs) == 36 and stats.chisquare(pairs).pvalue > 0.001
    assert independent == (Theorems.RESHUFFLED in record.theorems)


@pytest.mark.parametrize("scheme", ["rr", "buffer:4", "buffer:9", "blocks:1", "blocks:3+buffer:4"])
def test_every_order_is_equally_likely(scheme):
    counts = Counter(map(tuple, drawn(scheme, 4, 2400)))
    assert len(counts) == 24
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_sampling_with_replacement_is_uniform():
    assert stats.chisquare(np.bincount(drawn("iid").ravel(), minlength=50)).pvalue > 0.001


def test_flipflop_reverses_each_shuffle():
    orders = drawn("flipflop")
    assert (orders[::2] == drawn("rr")[:10]).all()
    assert (orders[1::2] == orders[::2, ::-1]).all()


def test_a_buffer_lets_a_row_out_only_once_it_has_come_in():
    orders = drawn("buffer:3", 5, 2000)
    assert (orders - np.arange(5)).max() == 2
    counts = Counter(map(tuple, orders))
    assert len(counts) == 3 * 3 * 3 * 2
    assert stats.chisquare(list(counts.values())).pvalue > 0.001
    assert (drawn("buffer:1") == np.arange(50)).all()


def test_blocks_stay_whole_and_follow_the_given_order():
    seen = set(map(tuple, drawn("blocks:3", 5, order=[4, 3, 2, 1, 0])))
    assert seen == {(4, 3, 2, 1, 0), (1, 0, 4, 3, 2)}


def test_workers_take_the_shuffled_blocks_in_turn_and_hand_over_a_batch_each():
    rng = np.random.default_rng(0)
    for seed in range(200):
        n, rows, workers, b = rng.integers(1, [60, 12, 7, 6]).tolist()
        given = rng.permutation(n)
        blocks = [given[start : start + rows].tolist() for start in range(0, n, rows)]
        streams = [[] for _ in range(workers)]
        for place, block in enumerate(permutation(len(blocks), seed, 0)):
            streams[place % workers] += blocks[block]
        batches = [[own[k : k + b] for k in range(0, len(own), b)] for own in streams]
        turns = zip_longest(*batches, fillvalue=[])
        expected = [row for turn in turns for batch in turn for row in batch]
        (order,) = drawn(f"blocks:{rows}+buffer:1+workers:{workers}", n, 1, seed, given, b)
        assert order.tolist() == expected


def test_each_worker_has_its_own_buffer_and_draws_for_itself():
    orders = drawn("blocks:3+buffer:2+workers:2", 6, 3200)
    assert (orders[:, ::2] // 3 == orders[:, :1] // 3).all()
    assert (orders % 3 - np.arange(6) // 2).max() == 1
    counts = Counter(map(tuple, orders))
    assert len(counts) == 2 * 4 * 4  # the blocks' order, and two draws of two for each worker
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_a_buffer_mixes_neighbouring_blocks_and_one_worker_changes_nothing():
    orders, blocks = drawn("blocks:7+buffer:5"), drawn("blocks:7")
    assert (np.argsort(blocks) - np.argsort(orders)).max() == 4
    assert (orders == drawn("blocks:7+buffer:5+workers:1", b=3)).all()
    assert (drawn("blocks:7+buffer:1") == blocks).all()


@pytest.mark.parametrize("name", [name for name in SCHEMES if not SCHEMES[name].adaptive])
def test_a_sampler_gives_the_orders_that_sgd_uses(name):
    A, y = np.random.default_rng(0).random((23, 2)), np.arange(23.0)
    order = np.arange(23)[::-1] if SCHEMES[name].from_given else None
    options = {"scheme": re.sub("[A-Z]+", "3", name), "seed": 5, "batch_size": 2, "order": order}
    sampler, x = pickle.loads(pickle.dumps(Sampler(23, **options))), np.zeros(2)
    unset = Sampler(23, **options)
    for epoch in range(4):
        iter(unset)  # as a DataLoader with workers does
        sampler.set_epoch(epoch)
        rows = list(sampler)
        assert (len(sampler), rows, type(rows[0])) == (23, list(unset), int)
        for batch in np.split(rows, range(2, 23, 2)):
            x -= 0.1 / 2 * (A[batch] @ x - y[batch]) @ A[batch]
    assert x == pytest.approx(ss.sgd(A, y, "squared", 0.1, 4, **options).x, rel=1e-12)


def test_a_sampler_goes_on_from_the_epoch_that_is_set():
    sampler = Sampler(50)
    orders = [list(sampler) for _ in range(3)]
    sampler.set_epoch(1)
    assert orders[0] != orders[1]
    assert [list(sampler), list(sampler)] == orders[1:]


def test_the_sampled_constants_have_the_workers_turns_too():
    A, scheme = np.random.default_rng(0).random((24, 3)), "blocks:4+buffer:2+workers:3"
    sampled = ss.sample_constants(A, 1, batch_size=4, scheme=scheme).l_hat[0]
    assert sampled == pytest.approx(ss.l_hat(A, list(Sampler(24, scheme, 0, 4)), 4))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Sampler(0), "n must"),
        (lambda: Sampler(5, "balanced"), "within a run"),
        (lambda: Sampler(5, batch_size=6), "only 5 rows"),
        (lambda: Sampler(5).set_epoch(-1), "epoch must"),
    ],
)
def test_a_sampler_refuses_bad_arguments_at_once(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize(
    ("scheme", "cause"),
    [
        ("random", "one of rr, so"),
        ("rr:5", "one of rr, so"),
        ("buffer", "buffer:1000"),
        ("blocks:0", "blocks:1000"),
        ("blocks:5+workers:2", r"buffer:100\+workers:4"),
        ("buffer:5+blocks:5", r"blocks:1000\+buffer:100"),
        ("blocks:5+buffer:5+buffer:5", "must be written like"),
        ("blocks:5+buffer:5+workers:0", "from 1 up"),
        ("blocks:5+rr", "must be written like"),
        ("balanced", "within a run"),
        (lambda epoch: None, "epoch 0 must list"),
        (lambda epoch: np.arange(50) * (1 - epoch), "epoch 1 must list"),
    ],
)
def test_bad_schemes_are_named(scheme, cause):
    with pytest.raises(ValueError, match=cause):
        drawn(scheme)
