"""The recommended run as complete code for scikit-learn and for PyTorch."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.words import down, number

if TYPE_CHECKING:
    from shuffled_sgd.tools.analysis.result import Analysis


def code_for(found: "Analysis", rule: str, step: float, average: str | None) -> str:
    if found.scheme != "rr":
        return "There is code for scikit-learn and PyTorch only for random reshuffling."
    opening = f"Code with the {rule} step, for the features X and the labels y:"
    data = list(_data(found))
    scripts = (write(found, step, average, data) for write in (_scikit_learn, _torch))
    return "\n\n".join([opening, *map("\n".join, scripts)])


def _data(found: "Analysis") -> Iterator[str]:
    """From X and y to the A and t that the step is for."""
    preparation, coding, loss = found.preparation, found.coding, LOSSES[found.loss]
    yield "import numpy as np"
    if preparation.is_sparse:
        yield "from scipy import sparse"
    if preparation.scale or preparation.intercept:
        yield "from sklearn import preprocessing"
    yield f"A = {'sparse.csr_matrix' if preparation.is_sparse else 'np.array'}(X, dtype=float)"
    if preparation.scale == "median":
        yield "import shuffled_sgd as ss"
        yield f'A = ss.analyze(A, scale="median", intercept={preparation.intercept}).transform(A)'
    elif preparation.scale:
        scaler = "StandardScaler" if preparation.scale == "standardise" else "Normalizer"
        dense = ".toarray()" * (preparation.is_sparse and preparation.scale == "standardise")
        yield f"A = preprocessing.{scaler}().fit_transform(A{dense})"
    if preparation.intercept and preparation.scale != "median":
        yield "A = preprocessing.add_dummy_feature(A)  # the intercept, as a first column"
    # pandas reads TRUE as True, and keeps the space of " yes". No two classes differ only in case.
    texts = "np.char.strip(np.asarray(y, str))"
    if (positive := coding.positive) is not None:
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
        numbered = None not in map(number, coding.classes)
        choice = f"np.unique({'y' if numbered else texts}, return_inverse=True)[1]"
        yield (f"t = {choice}" if loss.labels == "multiclass" else f"t = 2 * {choice} - 1")
    else:
        yield "t = np.asarray(y, float)"


def _stays_sparse(found: "Analysis") -> bool:
    return found.preparation.is_sparse and found.preparation.scale != "standardise"


def _scikit_learn(
    found: "Analysis", step: float, average: str | None, data: list[str]
) -> list[str]:
    loss = LOSSES[found.loss]
    if found.batch_size > 1 or loss.scikit_learn is None:
        lack = "batches" if loss.scikit_learn else f"{loss.name} loss"
        return [f"# scikit-learn's SGD has no {lack}."]
    model = "SGDClassifier" if loss.classification else "SGDRegressor"
    penalty = f'penalty="l2", alpha={found.ridge!r}' if found.ridge else "penalty=None"
    lines = ["# scikit-learn. It reuses one shuffle, so no bound for random reshuffling applies."]
    lines += [data[0], f"from sklearn.linear_model import {model}", *data[1:]]
    if _stays_sparse(found):
        rebuilt = "sparse.csr_matrix((A.data, A.indices, A.indptr), A.shape)"
        lines.append(f"A = {rebuilt}  # with 32-bit indices")
    return [
        *lines,
        f'model = {model}({loss.scikit_learn}, learning_rate="constant", eta0={down(step)},',
        f"    {penalty}, fit_intercept=False, max_iter={found.run_epochs}, tol=None,"
        f" average={average is not None}).fit(A, t)",
    ]


def _torch(found: "Analysis", step: float, average: str | None, data: list[str]) -> list[str]:
    loss, b, epochs = LOSSES[found.loss], found.batch_size, found.run_epochs
    classes = loss.labels == "multiclass"
    dense = "A.toarray()" if _stays_sparse(found) else "A"
    outputs = "int(t.max()) + 1" if classes else 1
    penalty = f" + {found.ridge / 2!r} * model.weight.square().sum()" if found.ridge else ""
    lines = [
        "# PyTorch",
        "import torch",
        *data,
        f"A, labels = torch.tensor({dense}), torch.tensor(t{'' if classes else ' * 1.0'})",
        f"model = torch.nn.Linear(A.shape[1], {outputs}, bias=False).double()",
        "torch.nn.init.zeros_(model.weight)",
        f"optimiser = torch.optim.SGD(model.parameters(), lr={down(step)})",
        *(["total = 0"] if average else []),
        f"for epoch in range({epochs}):",
        f"    for batch in torch.randperm(len(A)).split({b}):",
        *["        total += len(batch) / len(A) * model.weight.detach()"] * (average == "steps"),
        f"        z, t = model(A[batch]){'' if classes else '[:, 0]'}, labels[batch]",
        f"        losses = {loss.torch}{penalty}",
        "        optimiser.zero_grad()",
        f"        (losses.sum() / {b}).backward()"
        + ("  # a mean would enlarge a short last batch" if b > 1 else ""),
        "        optimiser.step()",
        *(["    total += model.weight.detach()"] if average == "epochs" else []),
        *(["    total += (epoch + 1) ** 2 * model.weight.detach()"] if average == "late" else []),
    ]
    weight = epochs * (epochs + 1) * (2 * epochs + 1) // 6 if average == "late" else epochs
    return lines + ([f"model.weight.data = total / {weight}  # the average"] if average else [])
