"""The Python behind the rules. It needs no NumPy."""
