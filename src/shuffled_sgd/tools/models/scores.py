"""How well a model does on rows that it was not trained on."""

import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any

import numpy as np

from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.label_coding import Coding, as_labels, known_name
from shuffled_sgd.messages import Note, Option
from shuffled_sgd.readers.cells import is_label_set
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.tools.models.model import Model, chosen_classes, class_names
from shuffled_sgd.words import counted, listing, number, quote

_MOST_RECALLS_SHOWN = 20


class HeldOut:
    """Rows to score on. Their labels are checked before training, so that a fault shows early."""

    def __init__(self, coding: Coding, rows: Dataset) -> None:
        if rows.labels is None:
            raise InputError("the test rows have no labels; name them with ", Option("test_target"))
        self._matrix = rows.matrix
        labels = as_labels(rows.labels, rows.shape[0])
        self._labels = coding.encode(labels)
        self.notes = _unseen_labels(coding, labels)

    @np.errstate(over="ignore", invalid="ignore")
    def scores(self, model: Model, problem: Problem) -> dict[str, Any] | None:
        """The mean loss, without ridge or class weights, and the usual metrics.

        A metric that these labels leave undefined is None. So is the result, if a
        prediction overflows.
        """
        from sklearn import metrics  # its import takes a second

        labels, outputs = self._labels, model.outputs(self._matrix)
        if not np.isfinite(outputs).all():
            return None
        # To reuse `Problem.objective`, take the outputs as the matrix and the identity as weights.
        plain = replace(problem, ridge=0.0, weights=None, offsets=None)
        on_outputs = replace(plain, matrix=np.ascontiguousarray(outputs), labels=labels)
        loss = on_outputs.objective(np.eye(problem.outputs).reshape(on_outputs.shape))
        scores: dict[str, Any] = {"rows": len(labels), "loss": loss}
        varied = labels.min() < labels.max()
        if not (names := class_names(problem.coding)):
            return scores | {
                "r2": metrics.r2_score(labels, outputs[:, 0]) if varied else None,
                "rmse": metrics.root_mean_squared_error(labels, outputs[:, 0]),
                "mae": metrics.mean_absolute_error(labels, outputs[:, 0]),
            }

        true, predicted = np.maximum(labels, 0).astype(int), chosen_classes(outputs)
        counts = np.bincount(true)
        present = np.flatnonzero(counts)
        recalls = metrics.recall_score(true, predicted, labels=present, average=None)
        scores |= {
            "accuracy": metrics.accuracy_score(true, predicted),
            "baseline_class": names[counts.argmax()],
            "baseline_accuracy": counts.max() / len(true),
            "balanced_accuracy": recalls.mean(),
            "recall": {names[k]: recall for k, recall in zip(present, recalls, strict=True)},
        }
        if len(names) == 2:
            margins = outputs[:, 0] if problem.outputs == 1 else outputs[:, 1] - outputs[:, 0]
            scores["auc"] = metrics.roc_auc_score(true, margins) if varied else None
        return scores


def _unseen_labels(coding: Coding, labels: np.ndarray) -> list[Note]:
    """Warn of test labels that training lacked, and refuse those that look misspelt."""
    if not coding.classes:
        return []
    texts = np.unique(labels).astype(str).tolist()
    parts = [part for text in texts for part in (text.split(",") if is_label_set(text) else [text])]
    unseen = sorted(
        {known_name(part, coding.classes) for part in parts if part} - {*coding.classes}
    )
    spellings = {name.casefold(): name for name in coding.classes}
    for name in unseen:
        misspelt = coding.positive if _look_alike(name, coding.positive or "") else None
        if seen := spellings.get(name.casefold(), misspelt):
            raise InputError(
                f"{quote(name)} is no label of the training file, which has {quote(seen)}"
            )
    found = f"the training file lacks the test labels {listing(unseen)}."
    note = Note(found, f" They count as not {coding.positive!r}.", is_warning=True)
    return [note] if unseen else []


def _look_alike(*labels: str) -> bool:
    """Whether two words differ by a typing error. Different digits mean different classes."""
    first, second = (re.sub(r"[\W_]", "", label.casefold()) for label in labels)
    close = SequenceMatcher(None, first, second).ratio() >= 0.75 or sorted(first) == sorted(second)
    same_digits = re.findall(r"\d", first) == re.findall(r"\d", second)
    return close and same_digits and None in map(number, labels)


def describe_scores(scores: dict[str, Any]) -> Iterator[str]:
    opening = f"On {counted(scores['rows'], 'held-out row')}: loss {scores['loss']:.6g}"
    if "accuracy" not in scores:
        r2 = "undefined for equal labels" if scores["r2"] is None else f"{scores['r2']:.4f}"
        yield f"{opening}, R² {r2}, RMSE {scores['rmse']:.5g}, MAE {scores['mae']:.5g}."
        return
    yield f"{opening}, accuracy {scores['accuracy']:.4f}."
    yield (
        f"  Baseline: always answering {quote(scores['baseline_class'])} has an accuracy of"
        f" {scores['baseline_accuracy']:.4f}."
    )
    recalls, which = list(scores["recall"].items()), "each class"
    if len(recalls) > _MOST_RECALLS_SHOWN:
        recalls = sorted(recalls, key=lambda each: each[1])[:_MOST_RECALLS_SHOWN]
        which = f"the {_MOST_RECALLS_SHOWN} worst classes (run.json has all)"
    yield f"  Recall of {which}: {', '.join(f'{quote(k)} {r:.4f}' for k, r in recalls)}."
    yield f"  Balanced accuracy, the mean of the recalls: {scores['balanced_accuracy']:.4f}."
    if scores.get("auc") is not None:
        yield f"  Area under the ROC curve (AUC): {scores['auc']:.4f}."
