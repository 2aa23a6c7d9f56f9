import pytest

from pipeline import code_hash as module
from shuffled_sgd.errors import InputError

FILES = {
    "__init__.py": "import lazy_loader",
    "__init__.pyi": "from .a.public import f as f",
    "a/__init__.py": "",
    "a/public.py": "def f():\n    from . import deep",
    "a/deep.py": 'def g():\n    """Words."""\n    return 1',
    "other.py": "",
}


@pytest.fixture
def hashed(tmp_path, monkeypatch):
    """The hash of a script, with some files of a small library replaced."""
    monkeypatch.setattr(module, "_PACKAGE", package := tmp_path / "shuffled_sgd")
    (package / "a").mkdir(parents=True)

    def run(script, changes=()):
        for name, text in (FILES | dict(changes)).items():
            (package / name).write_text(text)
        (tmp_path / "script.py").write_text(script)
        module._parsed.cache_clear()
        return module.hash_with_imports([tmp_path / "script.py"])

    yield run
    module._parsed.cache_clear()


@pytest.mark.parametrize(
    "script",
    [
        "import shuffled_sgd as ss",
        "from shuffled_sgd import f",
        "import shuffled_sgd.a",
        "import shuffled_sgd.a.public as public",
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


def test_a_helper_beside_the_script_counts(hashed, tmp_path):
    (tmp_path / "helper.py").write_text("K = 1")
    before = hashed("from helper import K")
    (tmp_path / "helper.py").write_text("K = 2")
    assert hashed("from helper import K") != before


def test_one_module_does_not_bring_the_interface(hashed):
    script = "from shuffled_sgd import other"
    assert hashed(script, {"a/deep.py": ""}) == hashed(script)


def test_an_import_that_leads_nowhere(hashed):
    with pytest.raises(InputError, match=r"line 2: there is no module shuffled_sgd\.gone"):
        hashed("import os\nfrom shuffled_sgd.gone import f")


def test_every_python_gives_the_same_hash(hashed):
    """Versions differ in how they parse and print f-strings, and in the fields of definitions."""
    script = """
class Box:
    def show(self, *, width=3):
        return f"{self!r:>{width}} {'é'} {1e100:.2e}", lambda: (None, b"", u"", ...)
"""
    assert hashed(script) == "8095fd4ec0e91205ca977ff06f1e01d675503970bbac6f4fe192065de5d51a36"


def test_an_edit_to_a_plot_reaches_only_the_scripts_that_draw_or_write_tables(monkeypatch):
    scripts, parsed = sorted(module.SCRIPTS.glob("*.py")), module._parsed
    before = [module.code_hash(script.name) for script in scripts]

    def edited(file):
        digest, imports = parsed(file)
        return digest + b"edit" * (file.parent.name == "report"), imports

    monkeypatch.setattr(module, "_parsed", edited)
    for script, code in zip(scripts, before, strict=True):
        has_caption = (module.ROOT / "workflow/report" / f"{script.stem}.rst").exists()
        assert (module.code_hash(script.name) != code) == has_caption, script.name


def test_only_the_script_for_users_formats_reaches_a_reader_and_none_reaches_a_tool():
    def packages(*files):
        inside = (file for file in module._reached(files) if file.is_relative_to(module._PACKAGE))
        return {file.relative_to(module._PACKAGE).parts[0] for file in inside}

    for script in module.SCRIPTS.glob("*.py"):
        expected = {"readers"} if script.name == "preprocess_own.py" else set()
        assert packages(script) & {"readers", "tools", "estimators.py"} == expected, script.name
