"""Tools for users' own data: the fit, saved models, advice, and the command line."""
