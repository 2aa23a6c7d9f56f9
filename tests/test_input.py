"""Every public function takes the same data in the same way."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from scipy import sparse
from sklearn.preprocessing import Normalizer, StandardScaler

import shuffled_sgd as ss
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.inputs.label_coding import Coding, as_labels
from shuffled_sgd.solver.problem import Problem

RNG = np.random.default_rng(0)
A = np.c_[RNG.random(20), RNG.integers(0, 5, 20), RNG.integers(0, 2, 20)]
Y = np.where(A[:, 0] + RNG.random(20) > 1, 1.0, -1.0)
WORDS = np.where(Y > 0, "yes", "no")
FRAME = pd.DataFrame(A, columns=["a", "b", "c"]).astype({"b": int, "c": bool})


class Foreign:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values


FORMS = {
    "dummies": (FRAME, pd.Series(WORDS)),
    "nullable": (FRAME.convert_dtypes(), pd.Series(Y > 0, dtype="boolean")),
    "sparse frame": (FRAME.astype({"b": pd.SparseDtype(int, 0), "a": "Sparse[float]"}), Y[:, None]),
    "categories": (FRAME.assign(y=pd.Categorical(WORDS)), "y"),
    "polars": (pl.DataFrame({name: FRAME[name].tolist() for name in FRAME} | {"y": WORDS}), "y"),
    "lists": (A.tolist(), WORDS.tolist()),
    "objects": (A.astype(object), Y.astype(object)),
    "foreign": (Foreign(A), Foreign(Y)),
    "frame of labels": (np.asfortranarray(A), pd.DataFrame({"y": WORDS})),
}


def answers(matrix, y):
    return [
        ss.analyze(matrix, y, "logistic", permutations=1).step_best_bound,
        ss.sgd(matrix, y, step=0.01, epochs=1).objective[-1],
        ss.loss_bound(matrix, y, "logistic", epochs=3).bound,
        ss.guarantee(matrix, y, "logistic", epochs=3).bound[-1],
        ss.drift(matrix, y, "logistic"),
    ]


@pytest.mark.parametrize("form", FORMS)
def test_any_form_gives_the_same(form):
    matrix, y = FORMS[form]
    assert answers(matrix, y) == approx(answers(A, Y))
    if not isinstance(y, str):
        assert ss.l_max(matrix) == approx((A**2).sum(axis=1).max())


def test_arrow_columns():
    pytest.importorskip("pyarrow")
    frame = FRAME.assign(y=WORDS).convert_dtypes(dtype_backend="pyarrow")
    assert answers(frame, "y") == approx(answers(A, Y))


def test_a_sparse_frame_stays_sparse():
    wide = sparse.random_array((3000, 300), density=0.002, rng=0)
    frame = pd.DataFrame.sparse.from_spmatrix(wide)
    matrix = Problem.of(frame, np.ones(3000), "squared", all_columns=True).matrix
    assert (matrix != wide).nnz == 0


@pytest.mark.filterwarnings("ignore:the run")
def test_a_column_named_id_is_a_feature_everywhere():
    frame = FRAME.assign(id=np.arange(1000, 1020))
    with pytest.warns(UserWarning, match="'id' is read as a feature"):
        found = ss.analyze(frame, Y)
        run = ss.sgd(frame, Y, "squared", found.step_guaranteed, 5)
    assert run.objective[-1] == approx(run.objective[0], rel=0.01)
    assert found.l_max == approx(ss.l_max(frame))
    assert "column 'id' makes up 100% of L_max" in found.notes[-1]


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize("scale", ["standardise", "unit-rows"])
def test_a_scaled_step_belongs_to_a_matrix_that_the_caller_gets(storage, scale):
    wide, other = np.c_[np.zeros((20, 90)), A], RNG.random((4, 93))
    scaler = StandardScaler() if scale == "standardise" else Normalizer()
    scaled = np.c_[scaler.fit_transform(wide), np.ones(20)]
    options = {"scale": scale, "intercept": True}
    found = ss.analyze(storage(wide), Y, permutations=1, **options)
    run = ss.sgd(storage(wide), Y, "squared", found.step_guaranteed, 2, **options)
    assert found.l_max == approx(ss.l_max(scaled))
    assert run.x == approx(ss.sgd(scaled, Y, "squared", found.step_guaranteed, 2).x)
    expected = np.c_[scaler.transform(other), np.ones(4)]
    for result, form in ((found, np.array), (run, sparse.csr_array)):
        assert sparse.csr_array(result.transform(form(other))).toarray() == approx(expected)


def test_a_mapped_matrix_is_not_copied_into_memory(tmp_path):
    np.save(tmp_path / "x.npy", whole := RNG.random((40_000, 200)))
    y, options = whole[:, 0], {"scale": "standardise", "intercept": True}
    expected = ss.sgd(whole, y, "squared", 1e-4, 1, **options).x
    tracemalloc.start()
    run = ss.sgd(np.load(tmp_path / "x.npy", mmap_mode="r"), y, "squared", 1e-4, 1, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert run.x == approx(expected)
    assert peak < whole.nbytes / 2


@pytest.mark.parametrize(
    ("matrix", "y", "cause"),
    [
        (FRAME.assign(t=WORDS), Y, "column 't' holds"),
        (FRAME.convert_dtypes().mask(FRAME == 0), Y, "column 'b' has a missing value"),
        (pl.DataFrame({"a": [1.0, None]}), [1, -1], "column 'a' has a missing value"),
        (FRAME, "label", "names no column"),
        ([[1, 2], [3]], [1, -1], "equal length"),
        (A, [*WORDS[1:], None], "row 20 has no label"),
        (A, [*WORDS[1:], np.nan], "row 20 has no label"),
        (A, ["cat", "Cat"] * 10, "differ only in case"),
        (A, np.c_[Y, Y], "one label for each of 20 rows"),
    ],
)
def test_bad_data_is_named(matrix, y, cause):
    with pytest.raises(ss.InputError, match=cause):
        ss.sgd(matrix, y, step=0.1, epochs=1)


def coded(labels, loss="logistic", positive=None, other=None):
    labels = as_labels(labels, len(labels))
    coding = Coding.fit(labels, LOSSES[loss], positive)
    return coding.encode(labels if other is None else np.array(other)).tolist()


def test_classes():
    assert coded([0, 1, 0]) == [-1, 1, -1]
    assert coded([10, 9, 10]) == [1, -1, 1]
    assert coded(["spam", "ham", "ham"]) == [1, -1, -1]
    assert coded([True, False], positive=False) == [-1, 1]
    assert coded([1, 2, 3], positive="2") == [-1, 1, -1]
    assert coded(["1,2", "", "12"], positive="2") == [1, -1, -1]
    assert coded([10, 9, 11], "softmax") == [1, 0, 2]
    assert coded(["a", "b"], other=["b"]) == [1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([1, 2, 3],), "softmax loss, or name the positive"),
        (([2, 2],), "two classes"),
        ((["Yes", "yes"],), "case"),
        ((range(1001), "softmax"), "at most 1,000"),
        ((["a", "b"], "logistic", None, ["b."]), "'b.' are not among the training labels"),
    ],
)
def test_unclear_classes(arguments, cause):
    with pytest.raises(ss.InputError, match=cause):
        coded(*arguments)
