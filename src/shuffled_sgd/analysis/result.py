"""What `analyze` returns, and how it reads."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

import pandas as pd
from tabulate import tabulate

from shuffled_sgd.solver.losses import LOSSES

# For each loss: its formula, and the scikit-learn model that has the same one.
_PEERS = {
    "squared": ("(z - t)^2 / 2", 'SGDRegressor(loss="squared_error"'),
    "logistic": ("log(1 + exp(-t z))", 'SGDClassifier(loss="log_loss"'),
    "huber": ("Huber's with delta = 1", 'SGDRegressor(loss="huber", epsilon=1'),
    "squared_hinge": ("max(0, 1 - t z)^2", 'SGDClassifier(loss="squared_hinge"'),
    "hinge": ("max(0, 1 - t z)", 'SGDClassifier(loss="hinge"'),
    "absolute": ("|z - t|", 'SGDRegressor(loss="epsilon_insensitive", epsilon=0'),
}


@dataclass(frozen=True)
class Analysis:
    """`_mean` and `_std` are over sampled orders, and `_upper` holds for every order."""

    n: int
    d: int
    loss: str
    ridge: float
    intercept: bool
    scaling: str | None
    batch_size: int
    permutations: int
    seed: int
    l_max: float
    l_hat_mean: float
    l_hat_std: float
    l_hat_upper: float
    l_tilde_mean: float
    l_tilde_std: float
    l_tilde_upper: float
    gain_guaranteed: float  # L_max / √(L̂ L̃) with the certificate: step_guaranteed / step_prior
    gain_sampled: float
    step_prior: float | None  # these three are None for a nonsmooth loss
    step_guaranteed: float | None
    step_sampled: float | None
    step_measured: float | None  # these two are None without tuning
    epochs: int | None
    samples: pd.DataFrame = field(repr=False, compare=False)  # l_hat and l_tilde for each order
    tuning: pd.DataFrame | None = field(repr=False, compare=False)  # objective for each step

    def to_dict(self) -> dict[str, Any]:
        """Everything but the two frames."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.repr}

    def __str__(self) -> str:
        return "\n\n".join([self._heading(), self._constants(), self._steps(), self._advice()])

    def _heading(self) -> str:
        parts = [f"{self.loss} loss, {_PEERS[self.loss][0]}", f"batch size {self.batch_size}"]
        parts += [f"ridge {self.ridge:g}"] if self.ridge else []
        parts += ["an intercept"] if self.intercept else []
        scaled = f"\nScaled so that {self.scaling}." if self.scaling else ""
        return f"For {'; '.join(parts)}.{scaled}"

    def _constants(self) -> str:
        letter = "L" if LOSSES[self.loss].smooth else "G"
        rows = [
            (f"{letter}_hat", self.l_hat_mean, self.l_hat_std, self.l_hat_upper),
            (f"{letter}_tilde", self.l_tilde_mean, self.l_tilde_std, self.l_tilde_upper),
        ]
        cells = [(name, f"{mean:.5g} ± {std:.2g}", _up(upper)) for name, mean, std, upper in rows]
        cells.insert(0, (f"{letter}_max", "", _up(self.l_max)))
        cells.append(
            (f"gain over {letter}_max", f"{self.gain_sampled:.3g}x", f"{self.gain_guaranteed:.3g}x")
        )
        titles = ("", f"sampled ({self.permutations} orders, ± s.d.)", "guaranteed (every order)")
        return tabulate(cells, titles, disable_numparse=True)

    def _steps(self) -> str:
        rows = []
        if self.step_prior and self.step_guaranteed and self.step_sampled:
            rows += [
                (_down(self.step_prior), "guaranteed", "by the earlier theory, from L_max"),
                (_down(self.step_guaranteed), "guaranteed", "by this paper, from the certificate"),
                (_down(self.step_sampled), "sampled", "the same formula, from the means"),
            ]
        if self.step_measured:
            rows.append(
                (f"{self.step_measured:.3g}", "measured", f"best after {self.epochs} epochs")
            )
        table = [tabulate(rows, ("step", "basis", ""), disable_numparse=True)] if rows else []
        return "\n".join([*table, *self._remarks()])

    def _remarks(self) -> Iterator[str]:
        if not LOSSES[self.loss].smooth and self.ridge:
            yield "No theorem covers a nonsmooth loss with ridge; the constants leave it out."
        elif not LOSSES[self.loss].smooth:
            root = _up((self.l_hat_upper * self.l_tilde_upper) ** 0.5)
            yield "A nonsmooth loss has no step without K epochs and the distance D to a minimiser:"
            yield f"take b D / (2 n sqrt(K G)), with G = {root} guaranteed."
        elif self.loss == "logistic" and not self.ridge:
            yield "The guarantees need a minimiser; without ridge, logistic loss may have none."
        if self.tuning is None or self.step_measured is None:
            yield "A provable step can be 1000 times below the best one: --tune measures that."
            return
        if self.step_guaranteed:
            ends = self.tuning.set_index("step").objective
            yield (
                f"The measured step is {self.step_measured / self.step_guaranteed:.4g} times the"
                f" guaranteed one, and ends at f = {ends.min():.4g}, not"
                f" {ends[self.step_guaranteed]:.4g}."
            )
        if self.step_measured in (self.tuning.step.min(), self.tuning.step.max()):
            yield "It lies at an end of the sweep, so a step beyond that may do better."

    def _advice(self) -> str:
        b, chosen = self.batch_size, self.step_guaranteed or self.step_measured
        step = _down(chosen) if chosen else "STEP"
        penalty = f'penalty="l2", alpha={self.ridge:g}' if self.ridge else "penalty=None"
        lines = [
            "Convention: x -= (step / b) * (the batch's sum of gradients), without replacement."
        ]
        if b == 1:
            lines.append(f'scikit-learn: {_PEERS[self.loss][1]}, learning_rate="constant",')
            lines.append(f"                eta0={step}, {penalty}, fit_intercept=False)")
        else:
            lines.append("scikit-learn: its SGD has batch size 1 only.")
        lines.append(
            f"PyTorch:      SGD(parameters, lr={step}) on losses.sum() / {b}. A mean would"
        )
        lines.append("                give a short last batch too long a step.")
        if self.loss == "squared":
            lines.append("                Each loss is 0.5 * (z - t)**2, which is half of MSELoss.")
        if self.ridge:
            lines.append(f"                Add {self.ridge / 2:g} * ||x||^2 to each sample's loss.")
        if self.intercept:
            lines.append("For the intercept, append a column of ones.")
        return "\n".join(lines)


def _down(value: float) -> str:
    """Rounded so that what is printed is still guaranteed."""
    return f"{float(Context(4, ROUND_FLOOR).create_decimal(repr(value))):.4g}"


def _up(value: float) -> str:
    return f"{float(Context(5, ROUND_CEILING).create_decimal(repr(value))):.5g}"
