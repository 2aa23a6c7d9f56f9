"""One record for each loss, scheme, method and step rule. All lists of them come from here.

Nothing here imports NumPy, so `--help` and the Snakefile can read the records.
"""
