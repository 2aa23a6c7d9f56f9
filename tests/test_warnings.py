"""A fit that may be far from its optimum gets one warning, and a sound one gets none."""

import warnings

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import minmax_scale, normalize, scale

import shuffled_sgd as ss
from shuffled_sgd.inputs.dominance import scale_mismatch
from shuffled_sgd.inputs.preparation import Preparation

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 5))
Y = X @ RNG.normal(size=5) * 3 + 0.1 * RNG.normal(size=300) + 5
RAW, CLASSES = load_breast_cancer(return_X_y=True)
SCALED = scale(RAW)


def said(function, *arguments, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        function(*arguments, **options)
    return [str(each.message) for each in caught]


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize("A", [(X + 2) * 100, X + 20, X - 20, scale(X) * 100, X * 1e-3])
def test_columns_unlike_the_intercept(A, storage):
    for options in ({"step": "measured"}, {"scale": "none"}, {"scale": "none", "tol": 1e-12}):
        (warning,) = said(ss.ShuffledSGDRegressor(**options).fit, storage(A), Y)
        assert warning.count("not scaled") == 1
    assert not said(
        ss.ShuffledSGDRegressor(step="measured", fit_intercept=False).fit, storage(A), Y
    )
    assert not said(ss.ShuffledSGDRegressor().fit, storage(A), Y)


def test_ordinary_columns_suit_the_intercept():
    counts = sparse.csr_array(RNG.poisson(0.3, (50, 5000)))
    rare = np.zeros((200_000, 2))
    rare[0, 0], rare[:, 1] = 1, RNG.normal(size=len(rare))
    for A in (
        SCALED,
        RNG.random((300, 40)) < np.geomspace(0.003, 0.99, 40),
        np.eye(300)[:, :1],
        normalize(RNG.normal(size=(20, 5000))),
        TfidfTransformer().fit_transform(counts),
        minmax_scale(RAW),
        minmax_scale(RAW, (-1, 1)),
        load_diabetes().data,
        scale(rare),
    ):
        for matrix in (
            sparse.csr_array(A, dtype=float),
            sparse.csr_array(A, dtype=float).toarray(),
        ):
            preparation, with_ones = Preparation.fit(matrix, None, True, False)
            assert scale_mismatch(with_ones, preparation) is None


def test_one_column_does_not_dominate_its_intercept():
    assert not ss.analyze(2 * X[:, :1], Y, intercept=True, permutations=1).notes


@pytest.mark.parametrize(
    ("A", "loss", "step", "ridge", "cause"),
    [
        (SCALED, "hinge", "auto", 0, "no ridge"),
        (SCALED, "logistic", "auto", 1e-8, "ridge is tiny"),
        (RAW, "logistic", 1e-7, 1e-3, "not scaled"),
        (SCALED, "logistic", 1e-7, 1e-3, "step is too small"),
        (SCALED, "logistic", 300.0, 1e-3, "step is too large"),
    ],
)
def test_a_wide_gap_has_one_warning_with_its_cause(A, loss, step, ridge, cause):
    options = {"step": step, "epochs": 30, "ridge": ridge, "certify": True}
    for (warning,) in (
        said(ss.sgd, A, CLASSES, loss, **options),
        said(ss.ShuffledSGDClassifier(loss, scale="none", **options).fit, A, CLASSES),
    ):
        assert "proof is weak" in warning and cause in warning


def test_sgd_blames_columns_unlike_its_intercept():
    options = {"ridge": 0.003, "intercept": True}
    assert "not scaled" in said(ss.sgd, (X + 2) * 100, Y, "squared", "auto", 30, **options)[0]


def test_the_runs_of_several_classes_share_a_warning():
    A, y = load_wine(return_X_y=True)
    assert (
        len(said(ss.ShuffledSGDClassifier("hinge", step=1e-7, certify=True).fit, scale(A), y)) == 1
    )


def test_the_warning_is_about_the_output_that_is_the_model():
    def fit(average):
        options = {"step": 3e-4, "ridge": 1e-2, "certify": True, "average": average}
        return said(ss.ShuffledSGDRegressor(**options).fit, X, Y)

    assert fit("epochs") and not fit(None)


@pytest.mark.parametrize("loss", ["logistic", "squared_hinge", "softmax"])
def test_sound_runs_are_silent(loss):
    assert not said(ss.sgd, SCALED, CLASSES, loss, "auto", 30, ridge=0.01)
    assert not said(ss.sgd, SCALED, CLASSES, loss, 0.005, 100, ridge=0.01, certify=True)
    assert not said(ss.ShuffledSGDClassifier(loss, step="auto", ridge=0.01).fit, SCALED, CLASSES)


def test_a_fit_that_is_all_but_exact_is_silent():
    assert not said(ss.sgd, X, X[:, 0], "squared", "auto", 30)
    assert not said(ss.sgd, X, 0 * Y, "squared", 0.01, 3, certify=True)
