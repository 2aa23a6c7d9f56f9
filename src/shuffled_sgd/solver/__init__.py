"""Runs of shuffled SGD and the other methods.

A `Plan` says how to run, and a `Problem` or a `FiniteSum` on what. `methods.start_runs` gives the
`State` that makes the epochs. `sgd.solve` drives it for one step, and `sweep.tune` for many.
"""
