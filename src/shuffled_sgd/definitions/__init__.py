"""One record for each loss, scheme and step rule. Every list of them is derived from here.

Nothing here imports NumPy, so `--help` and the Snakefile can read the records.
"""
