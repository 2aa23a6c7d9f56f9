"""Symbols for use between dollar signs, in LaTeX and in figures."""

L_MAX, L_HAT, L_TILDE = r"L_{\max}", r"\hat{L}", r"\tilde{L}"
