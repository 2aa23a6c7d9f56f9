"""Train the network, and measure the paper's constants of its Jacobian after each epoch."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from network import build, layers
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import scale

import shuffled_sgd as ss

STEP = 0.2
BATCH_SIZE = 8
EPOCHS = 30
LOGISTIC_SMOOTHNESS = 1 / 4  # the largest second derivative of the logistic loss

A, classes = load_breast_cancer(return_X_y=True)
A, y = scale(A), 2 * classes - 1
n = len(y)


def jacobian(x):
    """Row i is the gradient of the network's output for example i, with respect to x."""
    W, v = layers(x)
    hidden = np.tanh(A @ W)
    at_hidden = v * (1 - hidden**2)  # the output's derivative by each hidden unit's input
    for_W = A[:, :, None] * at_hidden[:, None, :]
    for_v = hidden
    return np.hstack([for_W.reshape(n, -1), for_v])


def constants(x, order):
    J = jacobian(x)
    return {
        "l_max": ss.l_max(J, weights=LOGISTIC_SMOOTHNESS),
        "l_hat": ss.l_hat(J, order, batch_size=BATCH_SIZE, weights=LOGISTIC_SMOOTHNESS),
        "l_tilde": ss.l_tilde(J, order, batch_size=BATCH_SIZE, weights=LOGISTIC_SMOOTHNESS),
    }


def train_and_measure():
    rng = np.random.default_rng(0)
    x0, gradient, objective = build(A, y, rng)
    iterates = [x0]
    run = ss.sgd_finite_sum(
        gradient=lambda i, x: gradient([i], x),
        objective=objective,
        n=n,
        x0=x0,
        step=STEP,
        epochs=EPOCHS,
        batch_size=BATCH_SIZE,
        callback=lambda epoch, x: iterates.append(x),
    )
    order = rng.permutation(n)  # the same at every epoch, so that only the network changes
    table = pd.DataFrame([constants(x, order) for x in iterates]).rename_axis("epoch")
    return table.assign(loss=run.objective, step=STEP)


@ss.figure_style()
def draw(table, path):
    figure, (left, middle, right) = plt.subplots(ncols=3)
    left.plot(table.loss)
    left.set(title="Training loss", ylim=(0, None))

    middle.semilogy(table.l_max, label=r"$L_\max$")
    middle.semilogy(table.l_hat, label=r"$\hat L_\pi$")
    middle.set_title("Constants of the Jacobian")
    middle.legend()

    right.plot(2 / table.l_tilde, label=r"$2/\tilde L_\pi$")
    right.plot(table.step, linestyle="--", label="the run's step")
    right.set(title="Steps", ylim=(0, None))
    right.legend()

    middle.set_xlabel("Epoch")
    figure.savefig(path)


if __name__ == "__main__":
    table = train_and_measure()
    Path("results").mkdir(exist_ok=True)
    table.to_csv("results/jacobian.csv")
    draw(table, "results/jacobian.png")
