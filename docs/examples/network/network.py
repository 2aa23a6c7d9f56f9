"""A network with one hidden layer of tanh units, and logistic loss for labels ±1."""

import numpy as np
from scipy import sparse
from scipy.special import expit

HIDDEN = 16


def layers(x):
    """The weights of the hidden layer and of the output, which x holds one after the other."""
    return x[:-HIDDEN].reshape(-1, HIDDEN), x[-HIDDEN:]


def build(A, y, rng):
    A = A.toarray() if sparse.issparse(A) else A
    d = A.shape[1]
    x0 = np.append(rng.normal(0, d**-0.5, d * HIDDEN), rng.normal(0, HIDDEN**-0.5, HIDDEN))

    def gradient(rows, x):
        """The mean gradient of these rows' losses, by backpropagation."""
        W, v = layers(x)
        inputs, labels = A[rows], y[rows]
        hidden = np.tanh(inputs @ W)
        at_output = -labels * expit(-labels * (hidden @ v)) / len(labels)
        at_hidden = np.outer(at_output, v) * (1 - hidden**2)
        return np.append(inputs.T @ at_hidden, at_output @ hidden)

    def objective(x):
        W, v = layers(x)
        return np.logaddexp(0, -y * (np.tanh(A @ W) @ v)).mean()

    return x0, gradient, objective
