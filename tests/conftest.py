import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def real_data():
    """A folder of real files (mirror/, images/, own/), which the repository does not ship."""
    folder = Path(os.environ.get("SHUFFLED_SGD_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real data: set SHUFFLED_SGD_DATA to a folder that holds it")
    return folder.resolve()
