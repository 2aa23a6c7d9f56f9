"""Step sizes, bounds and complexities of Theorems 1 to 6."""
