import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, QuantileRegressor, Ridge

import shuffled_sgd as ss
from shuffled_sgd.data.read import read_file
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.solver import optimum
from shuffled_sgd.solver.problem import Problem

RNG = np.random.default_rng(0)
A = RNG.standard_normal((80, 5)) * [1, 10, 0.1, 100, 1]
Y = np.sign(A[:, 0] + 1.5 * RNG.standard_normal(80))


@pytest.mark.parametrize(
    ("loss", "ridge", "peer"),
    [
        ("squared", 0.5, Ridge(80 * 0.5, fit_intercept=False)),
        ("logistic", 0.5, LogisticRegression(C=1 / 40, solver="newton-cholesky", tol=1e-12)),
        ("logistic", 0, LogisticRegression(C=1e15, solver="newton-cholesky", tol=1e-12)),
        ("absolute", 0, QuantileRegressor(alpha=0)),
    ],
)
def test_the_minimiser_is_scikit_learns(loss, ridge, peer):
    expected = peer.set_params(fit_intercept=False).fit(A, Y).coef_.ravel()
    assert ss.reference_optimum(A, Y, loss, ridge=ridge).x == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("loss", [name for name in LOSSES if name != "softmax"])
def test_no_nearby_point_is_lower(loss):
    found = ss.reference_optimum(sparse.csr_array(A), Y, loss, intercept=True)
    f = Problem.of(A, Y, loss, intercept=True).objective
    assert f(found.x) == pytest.approx(found.value)
    moves = RNG.standard_normal((300, 6)) * 10.0 ** RNG.integers(-6, 0, (300, 1))
    assert min(f(found.x + move) for move in moves) >= found.value - 1e-12


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_least_squares_takes_the_minimiser_nearest_zero(scale):
    wide = np.c_[A[:4], A[:4]]
    expected = np.linalg.pinv(wide) @ Y[:4] * scale
    assert ss.reference_optimum(wide, Y[:4] * scale, "squared").x == pytest.approx(
        expected, rel=1e-9, abs=0
    )


def test_logistic_loss_without_a_minimiser():
    separable = ss.reference_optimum(A, np.sign(A[:, 0]), "logistic")
    assert (separable.value, separable.x) == (0, None)
    # The first row alone can be pushed to zero loss; the other two cancel.
    partly = ss.reference_optimum([[1, 0], [0, 1], [0, 1]], [1, 1, -1], "logistic")
    assert (partly.value, partly.x) == (pytest.approx(2 / 3 * np.log(2), abs=1e-9), None)


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_the_infimum_of_a_matrix_too_large_to_factorise(monkeypatch, loss):
    expected = ss.reference_optimum(A, Y, loss).value
    monkeypatch.setattr(optimum, "FACTORISED_ENTRIES", 10)
    assert optimum.infimum(Problem.of(A, Y, loss)) == pytest.approx(expected, rel=1e-9)
    with pytest.raises(ValueError, match="up to 10"):
        ss.reference_optimum(A, Y, loss)


@pytest.mark.parametrize(
    ("file", "value"), [("a1a", 0.297875), ("a9a", 0.322621), ("duke.bz2", 0), ("leu.bz2", 0)]
)
def test_independently_measured_infima(real_data, file, value):
    dataset = read_file(real_data / "mirror" / file)
    found = ss.reference_optimum(dataset.matrix, dataset.labels, "logistic")
    assert (round(found.value, 6), found.x) == (value, None)


@pytest.mark.parametrize("loss", ["squared", "logistic", "absolute"])
@pytest.mark.parametrize("repeated", [False, True])
def test_a_huge_column_does_not_hide_the_others(loss, repeated):
    plain = np.c_[A, 1 + np.arange(80) / 1000, A[:, :1] if repeated else np.zeros(80)]
    scaled = plain * [1, 1, 1e-3, 1, 1, 1.7e15, 1]
    found = ss.reference_optimum(scaled, Y, loss)
    assert found.value == pytest.approx(ss.reference_optimum(plain, Y, loss).value)
    assert Problem.of(scaled, Y, loss).objective(found.x) == pytest.approx(found.value)


@pytest.mark.parametrize("scale", [1e3, 1e6])
def test_huber_with_large_labels_is_nearly_absolute_loss(scale):
    t = (A[:, 0] + Y * np.arange(80) / 80) * scale
    absolute = ss.reference_optimum(A, t, "absolute").value
    assert absolute - 0.5 <= ss.reference_optimum(A, t, "huber").value <= absolute - 0.4
