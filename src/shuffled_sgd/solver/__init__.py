"""Losses, shuffled SGD and the reference optimum."""
