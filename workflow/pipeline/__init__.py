"""The Python behind the rules: settings, budgets and fingerprints. It needs no NumPy."""
