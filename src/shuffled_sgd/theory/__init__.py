"""The steps, bounds and complexities of the theorems. docs/method.md states them."""
