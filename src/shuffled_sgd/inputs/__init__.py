"""Checks and prepares the matrices, labels and numbers that a user passes. It reads no files."""
