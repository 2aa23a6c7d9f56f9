import pandas as pd
import pytest

from shuffled_sgd.errors import DamagedFileError
from shuffled_sgd.tidy import read_csv, write_intermediate

FRAME = pd.DataFrame({"epoch": [0, 1, 2], "gap": [0.5, 0.25, 1e-9], "rule": ["=a", "b,\nc", "d"]})


@pytest.mark.parametrize("frame", [FRAME, FRAME.head(0), pd.DataFrame()])
def test_an_intermediate_file_reads_as_it_was_written(tmp_path, frame):
    write_intermediate(frame, tmp_path / "a.csv", dataset="007")
    expected = frame.assign(dataset="007")[["dataset", *frame]]
    assert read_csv(tmp_path / "a.csv").to_dict() == expected.to_dict()


def test_every_cut_and_every_changed_digit_is_refused(tmp_path):
    write_intermediate(FRAME, path := tmp_path / "a.csv")
    whole = path.read_bytes()
    cuts = [whole[:end] for end in range(len(whole))]
    digits = [k for k in range(whole.index(b"\n"), len(whole)) if whole[k : k + 1].isdigit()]
    changes = [whole[:k] + bytes([whole[k] ^ 1]) + whole[k + 1 :] for k in digits]
    for damaged in [*cuts, *changes, whole + b"\n", bytes(60) + whole[60:]]:
        path.write_bytes(damaged)
        with pytest.raises(DamagedFileError, match=r"a\.csv: is cut short or damaged"):
            read_csv(path)
