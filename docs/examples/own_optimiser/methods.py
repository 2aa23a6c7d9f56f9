import numba


@numba.njit
def sarah(x, order, step, gradient, n):
    """One epoch of SARAH, which corrects its estimate of the full gradient with each row."""
    estimate = gradient(range(n), x)
    for i in order:
        previous = x
        x = x - step * estimate
        estimate = estimate + gradient([i], x) - gradient([i], previous)
    return x
