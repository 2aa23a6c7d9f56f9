import os
import shutil
from pathlib import Path

import pytest

from pipeline import checksums, receipts
from shuffled_sgd.errors import InputError
from shuffled_sgd.paper.catalogue import File

RELEASED = Path(__file__).parents[1] / "released"
RECIPE, OUTPUT = {"code": "abc", "seed": 0}, "results/b.csv"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(checksums, "_CLOCK_TICK", -1)


def make(path, text, *inputs, recipe=RECIPE):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    receipts.sign(receipts.draft(recipe, inputs), [path])


def test_each_kind_of_change_is_named():
    make("results/a.csv", "1")
    make(OUTPUT, "2", "results/a.csv")
    assert receipts.fault(OUTPUT, RECIPE, ["results/a.csv"]) is None
    assert "other files" in receipts.fault(OUTPUT, RECIPE, [])
    other = RECIPE | {"seed": 1}
    assert receipts.fault(OUTPUT, other, ["results/a.csv"]).endswith(": seed")
    make("results/a.csv", "3")
    assert receipts.fault(OUTPUT, RECIPE, ["results/a.csv"]) == "results/a.csv has changed"
    Path(OUTPUT).write_text("")
    assert "damaged" in receipts.fault(OUTPUT, RECIPE, ["results/a.csv"])


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"format_version": 1}', "\xff"])
def test_a_damaged_receipt_counts_as_none(text):
    make(OUTPUT, "2")
    Path("results/.receipts/b.csv.json").write_text(text, "latin-1")
    assert "no receipt" in receipts.fault(OUTPUT, RECIPE, [])


def test_a_deleted_input_is_known_by_its_receipt():
    inputs = ["results/a.csv", "resources/x/raw"]
    for path in inputs:
        make(path, "1")
    make(OUTPUT, "2", *inputs)
    shutil.rmtree("resources")
    Path(inputs[0]).unlink()
    assert receipts.fault(OUTPUT, RECIPE, inputs) is None
    assert "code" in receipts.fault(inputs[0], RECIPE | {"code": "new"}, [])
    Path("results/.receipts/a.csv.json").unlink()
    assert receipts.fault(OUTPUT, RECIPE, inputs)


@pytest.mark.parametrize("source", ["images", "images/cat/1.png"])
def test_a_source_is_read_again_only_if_it_may_have_changed(source, monkeypatch):
    (file := Path("images/cat/1.png")).parent.mkdir(parents=True)
    file.write_text("old")
    make(OUTPUT, "2", source)
    Path("images/.DS_Store").touch()
    with monkeypatch.context() as patch:
        patch.setattr(checksums, "checksum", None)
        assert receipts.fault(OUTPUT, RECIPE, [source]) is None
    then = file.stat()
    Path("new").write_text("new")
    os.utime("new", ns=(then.st_atime_ns, then.st_mtime_ns))
    Path("new").replace(file)
    assert receipts.fault(OUTPUT, RECIPE, [source]) == f"{source} has changed"


def refuse(path, entry):
    with pytest.raises(InputError), receipts.refusing([path], entry):
        raise InputError


def test_which_downloads_are_fetched_again():
    path, file, entry = "resources/x/raw", File(("a",)), {"n": 3}
    make(path, "1", recipe={"addresses": ("a",)})
    assert receipts.download_fault(path, file, entry) is None
    assert receipts.download_fault(path, File(("b",)), entry)
    assert receipts.download_fault(path, File(("a",), "0" * 64), entry)
    assert receipts.download_fault(path, File(("b",), checksums.checksum_of(path)), entry) is None
    refuse(path, entry)
    assert receipts.download_fault(path, file, entry)
    assert receipts.download_fault(path, file, {"n": 4}) is None
    Path(path).write_text("by hand")
    refuse(path, entry)
    assert receipts.download_fault(path, file, entry) is None


def test_a_store_outlasts_a_checksum_that_the_catalogue_gains():
    raw, entry = ["resources/x/raw"], {"file": "a", "n": 3}
    make(raw[0], "1")
    make(store := "results/data/x.h5", "2", *raw, recipe={"entry": entry, "code": "old"})
    pinned = entry | {"file": ["b", "a"], "sha256": checksums.checksum_of(raw[0])}
    shutil.rmtree("resources")
    assert receipts.holds_dataset(store, pinned, raw)
    for change in ({"sha256": "0" * 64}, {"n": 4}):
        assert not receipts.holds_dataset(store, pinned | change, raw)


def test_a_receipt_of_format_version_1_is_read():
    Path("results/.receipts").mkdir(parents=True)
    shutil.copy(RELEASED / "v1_csr.h5", "results/a.h5")
    shutil.copy(RELEASED / "v1_orders.csv", OUTPUT)
    shutil.copy(RELEASED / "v1_receipt.json", "results/.receipts/b.csv.json")
    recipe = {"code": "abc", "options": {"seed": 0, "numbers": range(3)}}
    assert receipts.fault(OUTPUT, recipe, ["results/a.h5"]) is None


@pytest.mark.parametrize(
    ("path", "receipt"),
    [
        ("results/data/a.h5", "results/.receipts/data/a.h5.json"),
        ("results/x/results/data/a.h5", "results/x/results/.receipts/data/a.h5.json"),
        ("results/x/resources/results/a", "results/x/resources/.receipts/results/a.json"),
    ],
)
def test_a_receipt_stays_under_the_prefix(path, receipt):
    make(path, "1")
    assert Path(receipt).exists()
