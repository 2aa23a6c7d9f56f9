"""The printed code must give each row the class that we gave it, if pandas reads the labels."""

import re

import pandas as pd
import pytest

import shuffled_sgd as ss
from shuffled_sgd.readers.read import read_file


def printed_classes(tmp_path, labels, **options):
    (path := tmp_path / "x.csv").write_text("x,y\n" + "".join(f"1.5,{t}\n" for t in labels))
    dataset = read_file(path, target="y", decimal=".")
    found = ss.analyze(dataset.matrix, dataset.labels, permutations=2, **options)
    code = re.search(r"import torch\n(.*?)^A, labels", str(found), re.DOTALL | re.MULTILINE)[1]
    frame = pd.read_csv(path)
    exec(code, names := {"X": frame[["x"]], "y": frame.y})
    return names["t"].tolist()


@pytest.mark.parametrize(
    ("labels", "options", "expected"),
    [
        (["TRUE", "FALSE", "TRUE"], {}, [1, -1, 1]),
        (["true", "false", "true"], {"positive": "false"}, [-1, 1, -1]),
        ([" yes", " no", "yes "], {}, [1, -1, 1]),
        (["+1", "0", " 1.0"], {}, [1, -1, 1]),
        (['"1,12"', "2", '"2,3"'], {"positive": 2}, [-1, 1, 1]),
        ([" b", "a", "b", " c"], {"loss": "softmax"}, [1, 0, 1, 2]),
    ],
)
def test_labels_that_pandas_spells_otherwise(tmp_path, labels, options, expected):
    assert printed_classes(tmp_path, labels, **{"loss": "logistic"} | options) == expected


def test_the_code_stops_if_pandas_lost_the_positive_class(tmp_path):
    with pytest.raises(AssertionError, match="positive class"):
        printed_classes(tmp_path, ["None", "Mild", "None"], loss="logistic")
