import tracemalloc

import exact
import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, QuantileRegressor, Ridge

import shuffled_sgd as ss
from shuffled_sgd import optimum
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.optimum.duality import lower_bounds
from shuffled_sgd.optimum.linear_algebra import accurate_product
from shuffled_sgd.optimum.rescaled import Objective
from shuffled_sgd.optimum.solvers import candidates
from shuffled_sgd.readers.read import read_file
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
    monkeypatch.setattr(optimum.verified, "FACTORISED_ENTRIES", 10)
    assert optimum.infimum(Problem.of(A, Y, loss)) == pytest.approx(expected, rel=1e-9)
    with pytest.raises(ValueError, match="up to 10"):
        ss.reference_optimum(A, Y, loss)


@pytest.mark.slow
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


def verified(A, y, loss, ridge=0.0):
    """The answer, after checking each of its claims in exact arithmetic."""
    A, y = np.array(A, float), np.array(y, float)
    found = ss.reference_optimum(A, y, loss, ridge=ridge)
    value, error = exact.exactly([found.value, found.error], loss)
    oracle_error = 1e-40 if loss == "logistic" else 0
    assert abs(exact.infimum(A, y, loss, ridge) - value) - error <= oracle_error
    assert (found.x is None) == (loss == "logistic" and not ridge and exact.recedes(A, y))
    if found.x is not None:
        assert abs(exact.objective(A, y, loss, ridge, found.x) - value) - error <= oracle_error
    return found


def badly_scaled(seed, loss):
    rng = np.random.default_rng(seed)
    n, d = rng.integers(4, 6 if loss == "huber" else 8), rng.integers(1, 4)
    A, y = rng.standard_normal((n, d)), rng.standard_normal(n) * 10.0 ** rng.integers(-6, 7)
    size = 10.0 ** rng.integers(3, 14)
    match seed % 6:
        case 0:  # one entry
            A[0, 0] *= size
        case 1:  # one row
            A[0] *= size ** rng.choice([-1, 1])
        case 2:  # every row
            A *= size ** rng.uniform(-0.5, 0.5, (n, 1))
        case 3:  # an offset, with an intercept
            A[:, 0] += size
            A[:, -1] = 1
        case 4:  # a column that nearly repeats another
            A[:, -1] = A[:, 0] + A[:, -1] / size
        case 5:  # ties and zeros
            A = np.r_[np.eye(d), rng.integers(-1, 2, (n - d, d))]
    A *= 2.0 ** rng.integers(-40, 40, d)
    classes = LOSSES[loss].classification
    ridge = 10.0 ** rng.integers(-12, 2) if LOSSES[loss].smooth and rng.random() < 0.3 else 0.0
    return A, np.sign(y) if classes else y, loss, ridge


@pytest.mark.slow
@pytest.mark.parametrize("loss", exact.LOSSES)
def test_badly_scaled_problems_are_solved_or_refused(loss):
    refused = []
    for seed in range(36):
        try:
            verified(*badly_scaled(seed, loss))
        except ss.NotConvergedError:
            refused.append(seed)
    assert len(refused) <= 6


@pytest.mark.parametrize("loss", exact.LOSSES)
@pytest.mark.parametrize("direct", [True, False])
@np.errstate(all="ignore")
def test_the_lower_bounds_hold_whatever_the_solver_proposes(loss, direct):
    useful = 0
    for seed in range(8):
        rng = np.random.default_rng(seed)
        A, y = rng.standard_normal((5, 2)), rng.choice([-1.0, 1.0], 5)
        ridge = 0.1 if seed % 3 == 0 and LOSSES[loss].smooth else 0.0
        f = Objective.as_given(Problem.of(A, y, loss, ridge))
        least, (z, u) = float(exact.infimum(A, y, loss, ridge)), next(candidates(f, True))
        for noise in (1e-6, 1e-2, 1):
            wrong = z + noise * rng.standard_normal(2)
            duals = f.derivatives(A @ wrong), u * (1 + noise * rng.standard_normal(5))
            bounds = [bound for v in duals for bound, _ in lower_bounds(f, wrong, v, direct)]
            assert not any(bound > least + 1e-15 for bound in bounds)
            useful += any(bound > 0.99 * least > 0 for bound in bounds)
    assert useful >= 6


def test_a_large_separable_problem_with_contradicting_rows(monkeypatch):
    rng = np.random.default_rng(0)
    words = sparse.random_array((600, 3000), density=0.005, rng=rng, format="csr")
    y = rng.choice([-1.0, 1.0], 600)
    problem = Problem.of(sparse.vstack([words, words[:3]]), np.r_[y, -y[:3]], "logistic")
    monkeypatch.setattr(optimum.verified, "FACTORISED_ENTRIES", 10)
    assert optimum.infimum(problem) == pytest.approx(6 * np.log(2) / 603)


def test_standardised_one_hot_columns_need_no_factorisation(monkeypatch):
    """They are dependent up to rounding alone, which conjugate gradients must not chase."""
    rng = np.random.default_rng(0)
    H = np.hstack([np.eye(k)[rng.integers(k, size=400)] for k in (2, 3, 5, 12)])
    H, y = (H - H.mean(axis=0)) / H.std(axis=0), 1 + rng.standard_normal(400)
    monkeypatch.setattr(optimum.verified, "FACTORISED_ENTRIES", 10)
    expected = np.mean((H @ np.linalg.lstsq(H, y, rcond=1e-10)[0] - y) ** 2) / 2
    assert optimum.infimum(Problem.of(H, y, "squared")) == pytest.approx(expected, rel=1e-9)


def test_the_infimum_of_softmax_with_ridge():
    classes = np.arange(80) % 2 + (Y > 0)
    problem = Problem.of(A, classes, "softmax", 0.1)
    peer = LogisticRegression(C=1 / 8, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    expected = problem.objective(peer.fit(A, classes).coef_.T)
    assert optimum.infimum(problem) == pytest.approx(expected, rel=1e-8)
    with pytest.raises(ss.NotConvergedError):
        optimum.infimum(Problem.of(A * [1, 1, 1, 1e12, 1], classes, "softmax", 0.1))


@pytest.mark.parametrize("units", [{}, {"x_unit": 0.1, "value_unit": 30.0}])
def test_lbfgs_adds_its_ridge_in_any_units(units):
    problem, start = Problem.of(A, Y, "squared", 0.2), np.ones(5)
    expected = Ridge(80 * 0.5, fit_intercept=False).fit(A, Y).coef_
    found = optimum.minimise_by_lbfgs(problem, start, extra_ridge=0.3, ftol=0, gtol=1e-10, **units)
    assert found == pytest.approx(expected, rel=1e-5)
    assert optimum.minimise_by_lbfgs(problem, start, gtol=np.inf, **units) == pytest.approx(start)


def test_products_keep_the_digits_that_cancel():
    row, v = np.array([[1e16, 1 + 2.0**-30, -1e16, -1]]), np.array([3, 1 - 2.0**-30, 3, 1])
    assert accurate_product(row[:, 1::2], v[1::2])[0] == -(2.0**-60)
    for matrix in (row[:, :3], sparse.csr_array(row[:, :3])):
        assert accurate_product(matrix, np.ones(3))[0] == 1 + 2.0**-30


def test_one_huge_row_does_not_stop_the_solve():
    A, y = [[1e10], [1], [1], [1]], np.ones(4)
    assert verified(A, y, "squared_hinge").value < 1e-12
    promise = ss.guarantee(A, y, "squared_hinge", epochs=1000, scheme="ig")
    options = {"step": promise.steps, "epochs": 1000, "scheme": "ig", "average_objective": True}
    gaps = ss.sgd(A, y, "squared_hinge", **options).objective_average[1:]
    assert gaps[-1] == pytest.approx(0.75)
    assert (gaps <= promise.bound).all()


@pytest.mark.parametrize("loss", ["squared_hinge", "hinge", "logistic"])
@pytest.mark.parametrize("outlier", [[1e10, 0, 0, 0, 0], [1e10] * 5])
def test_an_outlier_on_the_right_side_changes_nothing(loss, outlier):
    rng = np.random.default_rng(1)
    A = rng.standard_normal((200, 5))
    y = np.sign(A[:, 0] + rng.standard_normal(200))
    expected = ss.reference_optimum(A, y, loss)
    found = ss.reference_optimum(np.r_[A, [outlier]], np.r_[y, 1], loss)
    assert found.value == pytest.approx(expected.value * 200 / 201)
    assert found.x == pytest.approx(expected.x)


def test_timestamps_do_not_hide_that_there_is_no_minimiser():
    times, y = 1.7e9 + np.c_[[-2, -1, 0, 0, 1, 2]], [-1, -1, -1, 1, 1, 1]
    found = ss.reference_optimum(times, y, "logistic", intercept=True)
    assert (found.value, found.x) == (pytest.approx(np.log(2) / 3), None)
    assert ss.guarantee(times, y, "logistic", epochs=5, intercept=True).basis == "none"


def test_a_tiny_row_is_enough_for_a_minimiser():
    A, y = [[1], [1e-9]], [1, -1]
    assert verified(A, y, "logistic").x == pytest.approx([np.log(2e9)])
    assert ss.guarantee(A, y, "logistic", epochs=5).basis == "proved"


@pytest.mark.parametrize("last", [-1, 2])
def test_rows_with_no_loss_to_speak_of_can_decide_on_a_minimiser(last):
    A, y = [[1, 0], [1, 0], [1, 0], [100, 1], [100, last]], [1, 1, -1, 1, 1]
    assert (verified(A, y, "logistic").x is None) == (last > 0)


def test_a_polynomial_in_years_is_solved_until_float64_runs_out():
    years = np.arange(2000.0, 2021)

    def chebyshev(degree):
        return np.vander(years, degree + 1), np.cos(degree * np.arccos((years - 2010) / 10))

    assert verified(*chebyshev(4), "squared").value < 1e-9
    for degree in (5, 6):
        with pytest.raises(ss.NotConvergedError, match=r"could not be verified.*scale the columns"):
            ss.reference_optimum(*chebyshev(degree), "squared")
        with pytest.raises(ss.NotConvergedError):
            optimum.infimum(Problem.of(*chebyshev(degree), "squared"))
        assert ss.guarantee(*chebyshev(degree), "squared", epochs=5).basis == "none"


@pytest.mark.parametrize("loss", ["squared", "logistic", "absolute"])
@pytest.mark.parametrize("factor", [2, 3])
def test_proportional_huge_columns_share_their_weight(loss, factor):
    huge = 1e16 * (1 + np.arange(80) / 81)
    both = np.c_[A, huge, factor * huge]
    found = ss.reference_optimum(both, Y, loss)
    assert found.value == pytest.approx(ss.reference_optimum(np.c_[A, huge], Y, loss).value)
    assert float(exact.objective(both, Y, loss, 0.0, found.x)) == pytest.approx(found.value)
    assert found.x[-1] / found.x[-2] == pytest.approx(factor)


def test_a_minimiser_that_float64_cannot_hold_is_refused():
    times, y = 1e16 + np.c_[[-4, -2, 0, 0, 2, 6]], [-1, 0.3, -0.7, 1, 0.2, 1.1]
    with pytest.raises(ss.NotConvergedError, match="rounding its minimiser"):
        ss.reference_optimum(times, y, "squared", intercept=True)


@pytest.mark.parametrize("loss", exact.LOSSES)
def test_degenerate_problems(loss):
    at_zero = float(exact.objective([[0.0]], [1.0], loss, 0.0, [0.0]))
    for empty in (np.zeros((3, 2)), sparse.csr_array((3, 2))):
        found = ss.reference_optimum(empty, [1, -1, 1], loss)
        assert (found.value, list(found.x)) == (pytest.approx(at_zero), [0, 0])
    verified([[1], [1]], [1, -1], loss)
    verified([[1], [1], [1]], [0, 0, 1] if loss == "absolute" else [1, 1, -1], loss)


def test_a_tall_logistic_problem_needs_little_more_than_its_matrix():
    rng = np.random.default_rng(0)
    tall = rng.standard_normal((80_000, 100))
    y = np.sign(tall[:, 0] + rng.standard_normal(len(tall)))
    ss.reference_optimum(A, Y, "logistic")  # compiles
    tracemalloc.start()
    found = ss.reference_optimum(tall, y, "logistic")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.x is not None
    assert peak < 3 * tall.nbytes


@pytest.mark.parametrize(
    ("loss", "options"),
    [("softmax", {}), ("hinge", {"ridge": 1}), ("squared", {"sample_weight": np.arange(80)})],
)
def test_what_has_no_reference_solve(loss, options):
    for solve in (optimum.optimum, optimum.infimum):
        with pytest.raises(ValueError, match=f"no reference solve for {loss} loss"):
            solve(Problem.of(A, Y, loss, **options))
