"""The symbols and phrases that several tables and figures share."""

from typing import Any

from shuffled_sgd.definitions.studies import STUDY_STEP_RULES

# For use between dollar signs, in LaTeX and in figures.
L_MAX, L_HAT, L_TILDE = r"L_{\max}", r"\hat{L}", r"\tilde{L}"
L_TRIANGLE, L_HAT_G = r"L_{\triangle}", r"\hat{L}^g"
# The constants that a named table can have.
SYMBOLS = {"l_hat": L_HAT, "l_tilde": L_TILDE, "l_triangle": L_TRIANGLE, "l_hat_general": L_HAT_G}

NO_LABELS = "None of the chosen datasets has labels."
# We say that the divergence step has levelled off once no larger batch raises it by more than this.
LEVEL_GROWTH = 0.1


def problem_name(row: Any) -> str:
    return f"{row.dataset}, {row.loss.replace('_', ' ')} loss"


def rule_label(name: str) -> str:
    """A step rule in words, with its basis, such as "(proved)"."""
    rule = STUDY_STEP_RULES[name]
    return f"{rule.label} ({rule.basis})"
