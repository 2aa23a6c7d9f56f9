import os
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from pipeline import budgets
from pipeline.last_lines import with_datasets
from pipeline.raw_files import RawFiles
from pipeline.settings import Settings

DEFAULTS = yaml.safe_load((Path(__file__).parents[2] / "config.yaml").read_text(encoding="utf-8"))


def settings(**changes):
    checked = Settings(DEFAULTS | changes)
    checked.raw = RawFiles(checked.entries, os.path.exists)
    return checked


def test_the_defaults_are_the_papers_protocol():
    paper = settings()
    counts = {name: paper.permutations(name) for name in paper.datasets("paper")}
    assert [name for name in counts if counts[name] == 20] == [
        "e2006train",
        "mnist",
        "cifar10",
        "bbbc005",
    ]
    assert list(counts.values()).count(1000) == 11
    assert {settings(large_permutations=1000).permutations(name) for name in counts} == {1000}


def test_text_from_the_command_line_is_coerced():
    given = settings(offline="True", permutations="1e2", datasets="a1a", mirror="None")
    assert (given["offline"], given["permutations"], given["mirror"]) == (True, 100, None)
    assert given.datasets("paper") == ["a1a"]
    assert settings(offline="false")["offline"] is False


@pytest.mark.parametrize("size", [1, 7, 20, 250])
def test_more_orders_only_add_chunks(size):
    before = []
    for count in (1, 19, 20, 21, 250, 251, 1000):
        chunks = settings(permutations=count, chunk_size=size).chunks("a1a")
        assert chunks[: len(before)] == before
        assert [k for chunk in chunks for k in range(*chunk)][:count] == list(range(count))
        assert chunks[-1][0] < count
        before = chunks


def test_one_job_builds_the_large_gram_matrix_and_declares_it():
    full = settings(large_permutations=1000)
    assert full.chunks("bbbc005") == [(0, 20), (20, 1000)]
    budget = budgets.Budgets(full).chunk
    short, long = (
        SimpleNamespace(dataset="bbbc005", case="seed0", first=first, stop=stop)
        for first, stop in full.chunks("bbbc005")
    )
    assert budget.mem_mb(short, 1) < 1000 < 8 * 19200**2 / 1e6 < budget.mem_mb(long, 1) < 4000
    assert budget.threads(short) == 1 < budget.threads(long)


def test_small_jobs_are_grouped_unless_their_files_are_in_storage():
    given, job = settings(), SimpleNamespace(dataset="a1a")
    assert budgets.Budgets(given).group(job) == "small"
    given.raw = RawFiles(given.entries, os.path.exists, in_storage=True)
    assert budgets.Budgets(given).group(job) is None


def test_an_array_may_have_a_file_of_labels():
    given = settings(datasets=["a1a"], sources={"x": {"file": "X.npy", "labels_file": "y.npy"}})
    assert [file.name for file in given.files("x")] == ["X.npy", "y.npy"]


def test_own_datasets_join_the_paper_but_not_the_demo():
    own = settings(
        sources={"2024": {"file": __file__}, "bare": {"file": __file__, "no_target": "yes"}}
    )
    assert own.datasets("paper")[-2:] == ["2024", "bare"]
    assert own.chosen_or_own("paper", ["leu", "iris"]) == ["leu", "2024"]
    assert own.chosen_or_own("demo", ["leu", "iris"]) == ["iris"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"permutation": 5}, "unknown key 'permutation'; did you mean 'permutations'"),
        ({"figure1": {"Epochs": 5}}, "figure1: unknown key 'Epochs'; did you mean 'epochs'"),
        ({"datasets": ["MNIST"]}, "unknown dataset 'MNIST'; did you mean 'mnist'"),
        ({"datasets": ["a1a", "a1a"]}, "datasets: .*non-unique"),
        ({"beyond": {"bounds": {"squared": ["lue"]}}}, "bounds: squared: unknown dataset 'lue'"),
        ({"beyond": {"bounds": {"square": ["leu"]}}}, "bounds: .*did you mean 'squared'"),
        ({"datasets": []}, "empty"),
        ({"permutations": 0}, "permutations: 0 is less"),
        ({"permutations": 2.5}, "permutations: 2.5 is not"),
        ({"offline": "maybe"}, "offline: 'maybe' is not"),
        ({"sources": {"x": {"target": "y"}}}, "needs the key 'file'"),
        ({"sources": {"x": {"file": "absent.csv"}}}, "x: there is no file absent.csv"),
        ({"sources": {"x": {"file": "x", "labels_file": "y"}}}, "only the format idx"),
        ({"sources": {"x": {"file": "x", "positive": True}}}, "in quotes"),
        ({"sources": {"a<b>": {"file": "x"}}}, "cannot have <b> in a path"),
        ({"sources": {"x": {"file": "{y}.csv"}}}, "cannot have {y} in a path"),
        ({"sources": {"x": {"file": "x", "missing": "means"}}}, "did you mean 'mean'"),
        ({"sources": {"cifar10": {"drop": "1"}}}, "drop does not apply"),
        ({"sources": {"../x": {"file": "x"}}}, "cannot be a name"),
        (yaml.safe_load("sources: {2024_01: {file: x}}"), "as 202401; put the name in quotes"),
        ({"datasets": "available", "sources": {"x": {"file": "gone"}}}, "there is no file gone"),
        (yaml.safe_load("sources: {x: {file: x, drop: [1.10]}}"), "1.1; put the name in quotes"),
        ({"datasets": "available", "mirror": "gone"}, "there is no folder gone"),
    ],
)
def test_mistakes_are_named(changes, message):
    with pytest.raises(ValueError, match=message):
        settings(**changes)


def test_available_finds_files_in_resources_a_mirror_folder_and_sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("resources/a1a/a1a", "mirror/leu.bz2", "mirror/train-images-idx3-ubyte.gz", "x"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    sources = {"here": {"file": "x"}}
    given = settings(datasets="available", mirror="mirror", sources=sources)
    assert given.datasets("paper") == ["a1a", "leu", "here"]  # mnist lacks its labels
    assert given.study_datasets({"datasets": ["a9a", "iris", "leu"]}) == ["iris", "leu"]
    given = settings(datasets="available", mirror="http://127.0.0.1:9")
    assert (given.datasets("paper"), given["mirror"], given["offline"]) == (["a1a"], None, True)
    Path("resources/a1a/a1a").unlink()
    with pytest.raises(SystemExit, match="finds no dataset"):
        settings(datasets="available").datasets("paper")


def test_the_labels_beside_an_idx_file_are_an_input(tmp_path):
    paths = [tmp_path / name for name in ("t-images-idx3-ubyte", "t-labels-idx1-ubyte")]
    for path in paths:
        path.touch()
    given = settings(sources={"x": {"file": str(paths[0])}})
    assert [file.places[0] for file in given.files("x")] == list(map(str, paths))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("-c2", "-c2 --config datasets=X"),
        ("table2 -C seed=1 datasets=all -c2", "table2 -C datasets=X seed=1 -c2"),
        ("--config=seed=1", "--config datasets=X seed=1"),
        ("-c2 -- table2", "-c2 --config datasets=X -- table2"),
    ],
)
def test_the_printed_command_keeps_the_other_arguments(given, expected):
    assert with_datasets(given.split(), "X") == expected.split()
