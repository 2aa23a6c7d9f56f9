import pandas as pd
import pytest
from cli.commands import FILE, A, Y


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(A, columns=list("abc")).assign(y=Y).to_csv(FILE, index=False)
