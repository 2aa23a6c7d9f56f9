"""The steps, bounds and complexities of the paper's theorems. docs/method.md states them."""
