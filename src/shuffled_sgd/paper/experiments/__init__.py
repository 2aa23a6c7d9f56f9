"""The experiments. Each takes data and settings, and returns a tidy frame."""
