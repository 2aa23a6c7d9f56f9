"""Advice on a user's own data: which step to take, and whether the order of its rows hurts."""
