"""The recommended run as complete code for scikit-learn and for PyTorch."""

from collections.abc import Iterator
from dataclasses import dataclass

from shuffled_sgd.definitions.losses import Loss
from shuffled_sgd.inputs.label_coding import Coding
from shuffled_sgd.inputs.preparation import Preparation
from shuffled_sgd.words import number, round_down


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """A run of SGD with a constant step, and how the user's data is prepared for it."""

    rule: str
    step: float
    average: str | None  # None is the last iterate
    loss: Loss
    ridge: float
    scheme: str
    batch_size: int
    epochs: int
    preparation: Preparation
    coding: Coding

    @property
    def stays_sparse(self) -> bool:
        return self.preparation.is_sparse and self.preparation.scale != "standardise"


def code_for(recipe: Recipe) -> str:
    if recipe.scheme != "rr":
        return "There is code for scikit-learn and PyTorch only for random reshuffling."
    opening = f"Code with the {recipe.rule} step, for the features X and the labels y:"
    return "\n\n".join([opening, "\n".join(_scikit_learn(recipe)), "\n".join(_torch(recipe))])


def _features(preparation: Preparation) -> Iterator[str]:
    """The lines that turn X into the matrix A that the step is for. They need NumPy as np."""
    scale, intercept = preparation.scale, preparation.intercept
    if preparation.is_sparse:
        yield "from scipy import sparse"
    if scale or intercept:
        yield "from sklearn import preprocessing"
    yield f"A = {'sparse.csr_matrix' if preparation.is_sparse else 'np.array'}(X, dtype=float)"
    if scale == "median":  # scikit-learn has no such scaler
        yield "import shuffled_sgd as ss"
        yield f'A = ss.analyze(A, scale="median", intercept={intercept}).transform(A)'
        return
    if scale == "standardise":
        dense = "A.toarray()" if preparation.is_sparse else "A"
        yield f"A = preprocessing.StandardScaler().fit_transform({dense})"
    elif scale:
        yield "A = preprocessing.Normalizer().fit_transform(A)"
    if intercept:
        yield "A = preprocessing.add_dummy_feature(A)  # the intercept, as a first column"


def _labels(coding: Coding, loss: Loss) -> Iterator[str]:
    """The lines that turn y into the labels t that the loss takes."""
    # The user's y may come from pandas, which keeps the space of " yes" and reads TRUE as True.
    # So the code strips the texts, and ignores their case: no two classes differ only in that.
    texts = "np.char.strip(np.asarray(y, str))"
    positive = coding.positive
    if positive is not None:
        if coding.sets:
            yield "y = [row.split(',') if isinstance(row, str) else np.ravel(row) for row in y]"
            test = f"[{positive} in map(float, filter(str, row)) for row in y]"
        elif number(positive) is None:
            test = f"np.char.lower({texts}) == {positive.lower()!r}"
        else:
            test = f"np.asarray(y, float) == {positive}"
        yield f"t = np.where({test}, 1, {coding.negative:g})"
        yield 'assert t.max() == 1, "no label in y is the positive class"'
    elif loss.classification:
        all_numbers = None not in map(number, coding.classes)
        index = f"np.unique({'y' if all_numbers else texts}, return_inverse=True)[1]"
        yield f"t = {index}" if loss.labels == "multiclass" else f"t = 2 * {index} - 1"
    else:
        yield "t = np.asarray(y, float)"


def _scikit_learn(recipe: Recipe) -> Iterator[str]:
    loss = recipe.loss
    if loss.scikit_learn is None:
        yield f"# scikit-learn's SGD has no {loss.name} loss."
        return
    if recipe.batch_size > 1:
        yield "# scikit-learn's SGD has no batches."
        return
    model = "SGDClassifier" if loss.classification else "SGDRegressor"
    penalty = f'penalty="l2", alpha={recipe.ridge!r}' if recipe.ridge else "penalty=None"
    yield "# scikit-learn. It reuses one shuffle, so no bound for random reshuffling applies."
    yield "import numpy as np"
    yield f"from sklearn.linear_model import {model}"
    yield from _features(recipe.preparation)
    yield from _labels(recipe.coding, loss)
    if recipe.stays_sparse:
        yield "A = sparse.csr_matrix((A.data, A.indices, A.indptr), A.shape)  # with 32-bit indices"
    step = round_down(recipe.step)
    yield f'model = {model}({loss.scikit_learn}, learning_rate="constant", eta0={step},'
    yield (
        f"    {penalty}, fit_intercept=False, max_iter={recipe.epochs}, tol=None,"
        f" average={recipe.average is not None}).fit(A, t)"
    )


def _torch(recipe: Recipe) -> Iterator[str]:
    multiclass = recipe.loss.labels == "multiclass"
    dense = "A.toarray()" if recipe.stays_sparse else "A"
    labels, outputs = ("t", "int(t.max()) + 1") if multiclass else ("t * 1.0", "1")
    yield "# PyTorch"
    yield "import torch"
    yield "import numpy as np"
    yield from _features(recipe.preparation)
    yield from _labels(recipe.coding, recipe.loss)
    yield f"A, labels = torch.tensor({dense}), torch.tensor({labels})"
    yield f"model = torch.nn.Linear(A.shape[1], {outputs}, bias=False).double()"
    yield "torch.nn.init.zeros_(model.weight)"
    yield f"optimiser = torch.optim.SGD(model.parameters(), lr={round_down(recipe.step)})"
    yield from _torch_loop(recipe)


def _torch_loop(recipe: Recipe) -> Iterator[str]:
    b, epochs, average = recipe.batch_size, recipe.epochs, recipe.average
    column = "" if recipe.loss.labels == "multiclass" else "[:, 0]"
    penalty = f" + {recipe.ridge / 2!r} * model.weight.square().sum()" if recipe.ridge else ""
    remark = "  # a mean would enlarge a short last batch" if b > 1 else ""
    if average:
        yield "total = 0"
    yield f"for epoch in range({epochs}):"
    yield f"    for batch in torch.randperm(len(A)).split({b}):"
    if average == "steps":
        yield "        total += len(batch) / len(A) * model.weight.detach()"
    yield f"        z, t = model(A[batch]){column}, labels[batch]"
    yield f"        losses = {recipe.loss.torch}{penalty}"
    yield "        optimiser.zero_grad()"
    yield f"        (losses.sum() / {b}).backward(){remark}"
    yield "        optimiser.step()"
    total_weight = epochs
    if average == "epochs":
        yield "    total += model.weight.detach()"
    elif average == "late":
        yield "    total += (epoch + 1) ** 2 * model.weight.detach()"
        total_weight = epochs * (epochs + 1) * (2 * epochs + 1) // 6
    if average:
        yield f"model.weight.data = total / {total_weight}  # the average"
