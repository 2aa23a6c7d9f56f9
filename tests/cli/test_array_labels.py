import numpy as np
from cli.commands import run


def test_a_word_among_an_arrays_numeric_labels_is_refused():
    labels = [*(f"{k}.5" for k in range(30)), "unknown"]
    np.savez("data.npz", A=np.random.default_rng(0).normal(size=(31, 2)), y=labels)
    refusal = run("train", "data.npz", status=1).stderr
    assert "'unknown'" in refusal and "--loss softmax" in refusal
    run("train", "data.npz", "--loss=softmax")
