"""The warm start, on spectra that it serves and on spectra that are meant to fool it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import dense_l_hat
from scipy import sparse

import shuffled_sgd as ss
from shuffled_sgd.constants.eigen import Accuracy, Lanczos, top_eigenvalue
from shuffled_sgd.constants.scaled import batch_numbers
from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.kernels.low_rank import few_eigenvalues_above
from shuffled_sgd.orders import permutation


def eigenvalues_of_m(G, b):
    batch = np.arange(len(G)) // b + 1
    return np.linalg.eigvalsh(np.minimum.outer(batch, batch) * G)[::-1]


def with_spectrum(spectrum, n=300):
    directions = np.linalg.qr(np.random.default_rng(0).standard_normal((n, len(spectrum))))[0]
    return directions * np.sqrt(spectrum)


def groups(*norms, size=60):
    return np.kron(np.diag(np.sqrt(norms)), np.ones((size, 1)))


TAIL = 0.15 / np.arange(1, 60) ** 0.5
SPECTRA = {
    "one direction": with_spectrum(np.r_[1, TAIL / 10]),
    "text": with_spectrum(np.r_[1, 0.47, 0.25, 0.23, 0.19, TAIL]),
    "centred images": with_spectrum(np.r_[1, 0.71, 0.66, 0.5, 0.44, TAIL]),
    "a tie under the top": with_spectrum(np.r_[1, [0.28] * 30]),
    "a tie beyond the rank": with_spectrum(np.r_[1, [0.6] * 30]),
    "a tie at the top": with_spectrum(np.r_[1, 1, TAIL]),
    "nearly a tie": with_spectrum(np.r_[1, 0.94, TAIL]),
    "groups": groups(1, 0.8, 0.5, 0.25),
    "tied groups": groups(1, 1, 0.2, 0.2),
    "tied lesser groups": groups(1, 0.29, 0.29, 0.29),
    "lone rows": sparse.block_diag([np.ones((200, 1)), np.sqrt(55) * np.eye(40)]).toarray(),
}


@given(st.integers(0, 2**32), st.integers(3, 40), st.sampled_from([4, 16]))
def test_the_count_of_a_models_eigenvalues(seed, n, rank):
    rng = np.random.default_rng(seed)
    W, diagonal, s, b = rng.standard_normal((n, rank)), rng.random(rank), rng.random(), seed % 3 + 1
    values = eigenvalues_of_m(W * diagonal @ W.T + s * np.eye(n), b)
    model = W, tuple(diagonal.tolist()), s, batch_numbers(n, b)
    for above in (0, 1, 2):
        assert few_eigenvalues_above(above, values[above] * (1 + 1e-5), *model)
        assert not few_eigenvalues_above(above, values[above] * (1 - 1e-5), *model)


@pytest.mark.parametrize("case", SPECTRA)
def test_its_bounds_hold_and_the_values_match_the_definition(case):
    A = SPECTRA[case]
    n, smoothness = len(A), Smoothness(A, orders=100)
    by_top = np.argsort(-np.abs(A[:, 0]), kind="stable")  # early, the top direction loses its lead
    for b in (1, 7, n // 2):
        for order in (by_top, by_top[::-1].copy(), *(permutation(n, 0, k) for k in range(3))):
            first, second, *_ = eigenvalues_of_m(A[order] @ A[order].T, b)
            assert smoothness.l_hat(order, b) == pytest.approx(first * b / n**2, rel=6e-7)
            bound = smoothness._lanczos(order, b)._second_bound
            assert bound is None or second <= bound * smoothness.l_max < first


@pytest.mark.parametrize(
    ("case", "most"), [("one direction", 2), ("text", 4), ("centred images", 6)]
)
def test_few_products_suffice(case, most, monkeypatch):
    smoothness, steps, advance = Smoothness(SPECTRA[case], orders=100), [], Lanczos.advance
    smoothness.l_hat(np.arange(300), 1)
    monkeypatch.setattr(Lanczos, "advance", lambda *arguments: steps.append(advance(*arguments)))
    smoothness.l_hats([permutation(300, 0, k) for k in range(10)], 1)
    assert 10 <= len(steps) <= 10 * most


@pytest.mark.parametrize("second", [0.1, 0.5, 0.97])
def test_a_warm_run_encloses_the_eigenvalue_whatever_its_start(second):
    for rest in (0.0, second / 2, second):
        for error in np.geomspace(1e-5, 1e-1, 60):
            run = Lanczos(np.array([1, error, error]), Accuracy(), second)
            while not run.done:
                run.advance(np.array([1, rest, 0.99 * rest]) * run.vector)
            assert run.value - 1e-15 <= 1 <= Accuracy().ceiling(run.value)


def test_a_spectrum_without_gaps_converges():
    """It takes about 10,000 steps, long after the tests for stopping have become rare."""
    values = np.cos(np.linspace(0, np.pi / 2, 12_000)) ** 2
    noise = np.random.default_rng(0).standard_normal(len(values))
    assert top_eigenvalue(lambda v: values * v, noise, Accuracy()) == pytest.approx(1, rel=5e-7)


@pytest.mark.parametrize("b", [1, 7])
def test_rows_that_share_no_column_need_no_product(b, monkeypatch):
    monkeypatch.delattr(Lanczos, "advance")
    A, order = sparse.diags_array(1 + np.arange(50.0) % 7), permutation(50, 0, 0)
    assert ss.l_hat(A, order, b) == pytest.approx(dense_l_hat(A, order, b), rel=1e-12)
