import logging
from pathlib import Path

import pytest
import yaml

from pipeline import fingerprint as module
from pipeline.records import Item
from pipeline.rules import Pipeline

FILES = {
    "__init__.py": "if TYPE_CHECKING:\n    from shuffled_sgd.a.public import f",
    "a/__init__.py": "",
    "a/public.py": "def f():\n    from . import deep",
    "a/deep.py": 'def g():\n    """Words."""\n    return 1',
    "other.py": "",
}


@pytest.fixture
def hashed(tmp_path, monkeypatch):
    """The fingerprint of a script, with some files of a small library replaced."""
    monkeypatch.setattr(module, "_PACKAGE", package := tmp_path / "shuffled_sgd")
    (package / "a").mkdir(parents=True)

    def run(script, changes=()):
        for name, text in (FILES | dict(changes)).items():
            (package / name).write_text(text)
        (tmp_path / "script.py").write_text(script)
        module._parsed.cache_clear()
        return module.fingerprint([tmp_path / "script.py"])

    return run


@pytest.mark.parametrize(
    "script",
    [
        "import shuffled_sgd as ss",
        "from shuffled_sgd import f",
        "import shuffled_sgd.a.public",
        "from shuffled_sgd.a import public",
        "from shuffled_sgd.a.public import f",
    ],
)
def test_code_counts_and_words_do_not(hashed, script):
    before = hashed(script)
    assert hashed(script, {"a/deep.py": "def g():\n    return 2"}) != before
    assert hashed(script, {"a/__init__.py": "x = 1"}) != before
    assert hashed(script, {"a/deep.py": "# Why.\ndef g():\n\n    return (1)"}) == before
    assert hashed(script, {"other.py": "x = 1"}) == before


def test_one_module_does_not_bring_the_interface(hashed):
    script = "from shuffled_sgd import other"
    assert hashed(script, {"a/deep.py": ""}) == hashed(script)


def test_an_import_that_leads_nowhere(hashed):
    with pytest.raises(ImportError, match=r"line 2: there is no module shuffled_sgd\.gone"):
        hashed("import os\nfrom shuffled_sgd.gone import f")


def test_an_edit_to_a_plot_reaches_no_experiment(monkeypatch):
    config = yaml.safe_load((Path(__file__).parents[2] / "config.yaml").read_text(encoding="utf-8"))
    rules, parsed = Pipeline(config, None, logging.getLogger()).rules, module._parsed
    before = [rule.code() for rule in rules]

    def edited(file):
        digest, imports = parsed(file)
        return digest + b"edit" * (file.parent.name == "report"), imports

    monkeypatch.setattr(module, "_parsed", edited)
    for rule, code in zip(rules, before, strict=True):
        assert (rule.code() != code) == isinstance(rule.entry, Item), rule.entry.rule
