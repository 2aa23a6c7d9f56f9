import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import dense_l_hat, dense_l_tilde
from scipy import sparse
from sklearn.datasets import load_svmlight_file
from threadpoolctl import threadpool_limits

import shuffled_sgd as ss
from shuffled_sgd.constants.gram import gram_matrix
from shuffled_sgd.constants.sampling import sample
from shuffled_sgd.constants.scaled import ScaledMatrix
from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.kernels import byte_products, lanczos
from shuffled_sgd.kernels.product import stored_m_products
from shuffled_sgd.orders import permutation


def close(value):
    return pytest.approx(value, rel=1e-6, abs=0)


def one_hot(rng, groups, size, wobble):
    A = np.eye(groups)[rng.permutation(np.repeat(np.arange(groups), size))]
    return A * (1 + wobble * rng.standard_normal(groups))


def centred(A):
    return A - A.mean(axis=0)


HARD = {
    "gaussian": lambda rng: rng.standard_normal((150, 40)),
    "positive": lambda rng: rng.random((150, 40)),
    "wide": lambda rng: rng.random((23, 1500)),
    "tied": lambda rng: one_hot(rng, 5, 30, 0),
    "nearly tied": lambda rng: one_hot(rng, 5, 30, 1e-5),
    "twin blocks": lambda rng: np.kron(rng.random((70, 4)), np.diag([1, 1 + 3e-6])),
    "identity": lambda rng: np.eye(120),
    "centred": lambda rng: centred(rng.random((150, 12))),
    "zero rows": lambda rng: rng.random((90, 6)) * (rng.random((90, 1)) < 0.3),
    "one heavy row": lambda rng: rng.random((90, 6)) * np.r_[30, np.ones(89)][:, None],
    "rank one": lambda rng: np.outer(rng.standard_normal(60), rng.random(9)),
    "zero": lambda rng: np.zeros((9, 4)),
    "one row": lambda rng: rng.random((1, 7)),
    "one column": lambda rng: rng.standard_normal((31, 1)),
    "one entry": lambda rng: np.array([[3.0]]),
    "huge": lambda rng: rng.random((40, 5)) * 1e140,
    "tiny": lambda rng: rng.random((40, 5)) * 1e-140,
}


@pytest.mark.parametrize("case", HARD)
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("stored_gram", [False, True])
@pytest.mark.parametrize("orders", [1, 1000], ids=["cold", "warm"])
def test_every_route_matches_the_definition(case, storage, stored_gram, orders, monkeypatch):
    monkeypatch.setattr(ScaledMatrix, "gram_is_cheaper", lambda *_: stored_gram)
    A = HARD[case](np.random.default_rng(1))
    n = len(A)
    data = Smoothness(storage(A), orders=orders)
    for b in {1, min(2, n), min(7, n), max(n - 1, 1), n}:
        for order in (np.arange(n), permutation(n, 0, b)):
            assert data.l_hat(order, b) == close(dense_l_hat(A, order, b))
            assert data.l_tilde(order, b) == close(dense_l_tilde(A, order, b))


@pytest.mark.parametrize("lead", [1.0, 1.01, 1.3, 1.7, 2.0, 3.0])
def test_a_leading_group_does_not_hide_the_others(lead):
    """The warm start points at the largest group, while another may hold the top eigenvalue."""
    for seed in range(10):
        A = one_hot(np.random.default_rng(seed), 4, 6, 0) * [lead, 1, 1, 1]
        sampled = ss.sample_constants(A, 12, seed=seed).l_hat
        for k, value in sampled.items():
            assert value == close(dense_l_hat(A, permutation(len(A), seed, k)))
        worst = np.argsort(-A[:, 0])
        assert Smoothness(A, orders=99).l_hat(worst, 1) == close(dense_l_hat(A, worst))


@given(st.integers(0, 2**32), st.integers(1, 30), st.integers(1, 12), st.booleans())
def test_random_problems_and_the_identities(seed, n, d, as_sparse):
    rng = np.random.default_rng(seed)
    A = (rng.standard_normal((n, d)) + rng.integers(3)) * (rng.random((n, d)) < 0.7)
    weights, order, b = (
        rng.random(n) * (rng.random(n) < 0.9),
        rng.permutation(n),
        rng.integers(n) + 1,
    )
    given_as = sparse.coo_matrix(A) if as_sparse else A
    l_hat = ss.l_hat(given_as, order, b, weights)
    assert l_hat == close(dense_l_hat(A, order, b, weights))
    assert ss.l_tilde(given_as, order, b, weights) == close(dense_l_tilde(A, order, b, weights))
    assert ss.l_max(given_as, weights) == close((weights * (A**2).sum(axis=1)).max())
    rotation = np.linalg.qr(rng.standard_normal((d, d)))[0]
    assert ss.l_hat(A @ rotation, order, b, weights) == close(l_hat)


@pytest.mark.parametrize("dtype", ["u1", ">u2", "i2", "f4", "i8", "?"])
def test_narrow_types_do_not_overflow(dtype):
    A = np.asfortranarray(np.random.default_rng(0).integers(0, 60000, (40, 300)).astype(dtype))
    assert ss.l_hat(A) == close(dense_l_hat(A))
    assert ss.sample_constants(A, 50).l_hat[3] == close(dense_l_hat(A, permutation(40, 0, 3)))


def test_repeated_sparse_entries_add_up_and_the_input_is_untouched():
    A = sparse.csr_array(([1.0, 2.0, 4.0, 5.0], [1, 1, 0, 1], [0, 3, 4]), shape=(2, 2))
    assert ss.l_hat(A) == close(dense_l_hat([[4, 3], [0, 5]]))
    assert A.indices.tolist() == [1, 1, 0, 1]


def test_huge_column_numbers_cost_nothing():
    A = sparse.csr_array(([1.0, 2.0, 3.0], [0, 10**12, 10**12], [0, 2, 3]), shape=(2, 10**12 + 1))
    assert ss.l_hat(A) == close(dense_l_hat([[1, 2], [0, 3]]))


@pytest.mark.parametrize("pixels", [range(256), [0] * 999 + [1], [0, 255]])
@pytest.mark.parametrize("shape", [(601, 2100), (125, 8200), (1, 1)])
@pytest.mark.parametrize("as_integers", [False, True])
def test_the_gram_matrix_of_bytes_is_exact(pixels, shape, as_integers, monkeypatch):
    if as_integers and not byte_products.supported():
        pytest.skip("this processor has no AVX-512 VNNI")
    monkeypatch.setattr(byte_products, "supported", lambda: as_integers)
    A = np.random.default_rng(0).choice(pixels, shape).astype(np.uint8)
    with threadpool_limits(2):
        np.testing.assert_array_equal(gram_matrix(A, np.ones(len(A))), A.astype(float) @ A.T)


def test_a_stored_gram_matrix_of_many_tiles_serves_many_orders(monkeypatch):
    monkeypatch.setattr(ScaledMatrix, "gram_is_cheaper", lambda *_: True)
    A = np.random.default_rng(0).random((1100, 5))
    values = ss.sample_constants(A, 18, 3).l_hat
    assert values[17] == close(dense_l_hat(A, permutation(1100, 0, 17), 3))


@pytest.mark.parametrize("n", [1, 3, 4, 33, 1024, 1029, 1062])
def test_stored_products_cover_every_entry_once(n):
    rng = np.random.default_rng(n)
    gram, (batch, v) = rng.integers(1, 9, (n, n)) * 1.0, rng.integers(1, 99, (2, 3, n)) * 1.0
    gram, out = gram + gram.T, np.ones((3, n))
    stored_m_products(gram, batch, v, out)
    expected = [1 + np.minimum.outer(b, b) * gram @ x for b, x in zip(batch, v, strict=True)]
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("d", [256, 257])
def test_column_numbers_are_narrowed_only_without_loss(d):
    A = np.random.default_rng(0).random((520, d))
    assert ss.l_hat(sparse.csr_array(A)) == close(dense_l_hat(A))


@pytest.mark.parametrize("dtype", ["u1", "u2", "f8"])
def test_the_gram_matrix_is_whole_and_scaled(dtype):
    rng = np.random.default_rng(0)
    A, scale = rng.integers(0, 256, (1100, 600)).astype(dtype), rng.random(1100)
    B = scale[:, None] * A
    np.testing.assert_allclose(gram_matrix(A, scale), B @ B.T, rtol=1e-12)


@pytest.mark.parametrize("stored", [False, True])
def test_a_streamed_matrix_gives_the_same_values(monkeypatch, tmp_path, stored):
    monkeypatch.setattr(ScaledMatrix, "gram_is_cheaper", lambda *_: stored)
    A = np.random.default_rng(0).integers(0, 256, (30, 2500), dtype=np.uint8)
    with h5py.File(tmp_path / "rows.h5", "w") as file:
        on_disk = file.create_dataset("matrix", data=A)
        streamed = sample(Smoothness(on_disk, orders=6), range(6), 1, 0)
    assert streamed.l_hat.tolist() == close(
        [dense_l_hat(A, permutation(30, 0, k)) for k in range(6)]
    )


@pytest.mark.slow
@pytest.mark.parametrize("values", [[1], [1, 2, 255], [1, 256], [1, 0.5], [1, -1]])
def test_large_sparse_ones_and_counts_give_the_same_values(monkeypatch, values):
    monkeypatch.setattr(ScaledMatrix, "gram_is_cheaper", lambda *_: False)
    rng, order = np.random.default_rng(0), permutation(300, 0, 0)
    A = rng.choice(values, (300, 2000)) * (rng.random((300, 2000)) < rng.random((300, 1)))
    found = ss.sample_constants(sparse.csr_array(A), 4, batch_size=7).iloc[0]
    assert found.tolist() == close([dense_l_hat(A, order, 7), dense_l_tilde(A, order, 7)])


def test_chunks_and_threads_change_nothing():
    A = np.random.default_rng(0).random((200, 20))
    whole = ss.sample_constants(A, 30, batch_size=3, seed=5)
    assert whole.equals(ss.sample_constants(A, 30, batch_size=3, seed=5, threads=2))
    part = ss.sample_constants(A, 2, batch_size=3, seed=5, first=17)
    assert part.to_numpy() == close(whole.loc[17:18].to_numpy())
    assert not np.allclose(whole, ss.sample_constants(A, 30, batch_size=3, seed=6))


def test_a_solver_that_has_not_converged_raises(monkeypatch):
    A = np.random.default_rng(0).standard_normal((100, 50))
    monkeypatch.setattr(lanczos, "MAX_STEPS", 3)
    with pytest.raises(ss.NotConvergedError):
        ss.l_hat(A)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"A": [[1, np.nan]]}, "NaN"),
        ({"A": sparse.csr_array([[np.inf]])}, "NaN"),
        ({"A": [1, 2]}, "matrix"),
        ({"A": np.empty((0, 3))}, "matrix"),
        ({"A": [[1j]]}, "real"),
        ({"A": [[1e200]]}, "too large"),
        ({"A": [[1e-200]]}, "too small"),
        ({"order": [0, 0, 1]}, "order"),
        ({"order": [0.0, 1.0, 2.0]}, "order"),
        ({"batch_size": 0}, "batch_size"),
        ({"batch_size": 4}, "only 3 rows"),
        ({"batch_size": 1.5}, "batch_size"),
        ({"weights": [1, -1, 1]}, "negative"),
        ({"weights": [1, 1]}, "shape"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        ss.l_hat(**{"A": np.ones((3, 2))} | arguments)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "in_file_order", "ratio", "spread"),
    [
        ("a1a", 2.535385872, 5.50, 0.023),
        ("a9a", 2.547687852, 5.494, 0.005),
        ("sonar_scale", 5.252429084, 6.30, 0.18),
        ("duke.bz2", 1114.060332, 37.6, 6.2),
        ("leu.bz2", 795.1789429, 32.9, 6.9),
    ],
)
def test_independently_measured_values(real_data, file, in_file_order, ratio, spread):
    A = load_svmlight_file(str(real_data / "mirror" / file))[0]
    assert ss.l_hat(A) == close(in_file_order)
    sampled = ss.l_max(A) / ss.sample_constants(A, 400).l_hat.mean()
    assert sampled == pytest.approx(ratio, abs=5 * spread / 20 + 0.001 * ratio)


@pytest.mark.parametrize("odd_one", [255, 256, -1, 0.5])
def test_sparse_counts_are_narrowed_only_without_loss(odd_one):
    A = np.random.default_rng(0).integers(1, 4, (20, 7000)).astype(float)
    A[-1, -100:] = odd_one
    assert ss.l_hat(sparse.csr_array(A)) == close(dense_l_hat(A))
