import pytest

from shuffled_sgd.solver import curve


@pytest.fixture(autouse=True)
def _deferred_curves_on_small_data(monkeypatch):
    """So that long runs here take the route of large data. Short ones still take the other."""
    monkeypatch.setattr(curve, "_LEAST_WORK", 0)
