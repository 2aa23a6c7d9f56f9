"""In any units of A and y, a result is the same as in units of 1, or the data is refused."""

import pytest
from hypothesis import example as case
from hypothesis import given
from hypothesis import strategies as st
from literal import example
from scipy import sparse

import shuffled_sgd as ss

pytestmark = pytest.mark.filterwarnings("ignore:the run")

INSIDE = st.integers(-39, 39)
OUTSIDE = st.integers(-300, -42) | st.integers(42, 300)
KINDS = st.sampled_from([("squared", 0.0), ("squared", 0.1), ("absolute", 0.0)])


def results(seed, loss, ridge, a, b):
    """Bounds and runs for A·10^a and y·10^b, with f and x converted back to units of 1."""
    A, y = example(seed, 5, loss)
    A, y, f_unit = A * 10.0**a, y * 10.0**b, 10.0 ** (2 * b if loss == "squared" else b)
    options = {"epochs": 20, "scheme": "ig", "ridge": ridge * 100.0**a}
    bound, theorem = ss.loss_bound(A, y, loss, **options), ss.guarantee(A, y, loss, **options)
    run = ss.sgd(A, y, loss, bound.step, average_objective=True, **options)
    at_theorem = ss.sgd(A, y, loss, theorem.steps, average_objective=True, **options)
    least = ss.reference_optimum(A, y, loss, ridge=options["ridge"]).value
    assert run.objective_average[-1] <= bound.bound
    assert (at_theorem.objective_average[1:] - least <= theorem.bound).all()
    return [bound.bound / f_unit, theorem.bound[-1] / f_unit, *run.x_average * 10.0 ** (a - b)]


@given(st.integers(0, 9), KINDS, INSIDE, INSIDE)
@case(0, ("squared", 0.1), 39, 39)
@case(0, ("squared", 0.1), 39, -39)
@case(0, ("squared", 0.1), -39, 39)
@case(0, ("squared", 0.1), -39, -39)
def test_within_the_range_the_units_do_not_matter(seed, kind, a, b):
    assert results(seed, *kind, a, b) == pytest.approx(results(seed, *kind, 0, 0), rel=1e-2)


@given(st.tuples(OUTSIDE, INSIDE) | st.tuples(INSIDE, OUTSIDE) | st.tuples(OUTSIDE, OUTSIDE))
@case((-85, -85))
@case((100, -70))
@case((108, 0))
@case((-103, 0))
def test_outside_the_range_the_data_is_refused(exponents):
    A, y = (10.0**k * part for k, part in zip(exponents, example(0, 5, "squared"), strict=True))
    for matrix in (A, sparse.csr_array(A)):
        for function in (ss.loss_bound, ss.guarantee):
            with pytest.raises(ss.InputError, match="float64's range"):
                function(matrix, y, "squared", epochs=3)
        with pytest.raises(ss.InputError, match="float64's range"):
            ss.sgd(matrix, y, "squared", 0.1, 3)


@pytest.mark.parametrize("arguments", [(1e-200, 1, 1), (1, 1e-200, 0), (1, 0, 1e-200)])
def test_a_finite_sum_outside_the_range_is_refused(arguments):
    smoothness, norm, distance = arguments
    with pytest.raises(ss.InputError, match="float64's range"):
        ss.guarantee_finite_sum([smoothness] * 2, [norm] * 2, distance, epochs=3)


def test_the_average_of_tiny_steps_does_not_underflow():
    run = ss.sgd([[1.0], [2.0]], [1, 3], "squared", 1e-217, 10, "ig")
    assert run.x_average / 1e-217 == pytest.approx([7 * 5.5])  # each epoch adds 7 steps


@pytest.mark.parametrize("unit", [1e-39, 1.0, 1e39])
def test_a_huge_ridge_leaves_no_bound_of_zero(unit):
    """The true gap at the start is about ‖∇f(0)‖²/(2·ridge), which D² may be too small to show."""
    A, y = example(0, 5, "squared")
    found = ss.guarantee(A * unit, y * unit, "squared", epochs=1, scheme="ig", ridge=1e150)
    assert found.bound is None or found.bound[0] > 0
