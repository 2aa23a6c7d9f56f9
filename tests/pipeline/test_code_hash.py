import sys
from pathlib import Path

import pytest

from pipeline import code_hash as module
from shuffled_sgd.errors import InputError

LIBRARY = {
    "shuffled_sgd/__init__.py": "import lazy_loader",
    "shuffled_sgd/__init__.pyi": "from .a.public import f as f",
    "shuffled_sgd/a/__init__.py": "",
    "shuffled_sgd/a/public.py": "def f():\n    from . import deep",
    "shuffled_sgd/a/deep.py": "",
    "shuffled_sgd/other.py": "",
}


@pytest.fixture
def reached(tmp_path, monkeypatch):
    """What script.py reaches among the given files and those of a small library."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(module, "LIBRARY", tmp_path / "src/shuffled_sgd")
    module._in_library.cache_clear()

    def run(files, script="script.py"):
        for name, text in ({f"src/{name}": text for name, text in LIBRARY.items()} | files).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        return {str(file.relative_to(tmp_path)) for file in module.with_imports([Path(script)])}

    yield run
    module._in_library.cache_clear()


@pytest.mark.parametrize(
    "script",
    [
        "import shuffled_sgd as ss",
        "from shuffled_sgd import f",
        "import shuffled_sgd.a",
        "import shuffled_sgd.a.public as public",
        "from shuffled_sgd.a import public",
        "if True: from shuffled_sgd.a.public import f",
    ],
)
def test_every_form_of_import_is_followed(reached, script):
    files = reached({"script.py": script})
    assert {"src/shuffled_sgd/a/deep.py", "src/shuffled_sgd/a/__init__.py"} <= files
    assert "src/shuffled_sgd/other.py" not in files


def test_one_module_does_not_bring_the_public_names(reached):
    files = reached({"script.py": "from shuffled_sgd import other"})
    assert files == {"script.py", "src/shuffled_sgd/other.py"}


def test_a_users_modules_are_found_beside_the_file_and_on_the_path(reached, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path / "lib")])
    used = {
        "a/one.py": "import numpy\ndef f():\n    import beside, far.inner",
        "a/beside.py": "not Python",
        "lib/far/__init__.py": "",
        "lib/far/inner.py": "from . import deep",
        "lib/far/deep.py": "from .inner import x",
    }
    others = {"a/unused.py": "", "b/two.py": "import beside", "b/beside.py": ""}
    assert reached(used | others, "a/one.py") == {*used}
    with pytest.raises(InputError, match=r"only one of .*beside\.py and"):
        module.users_code_hash(["a/one.py", "b/two.py"])


def packages(script):
    files = [file for file in module.with_imports([script]) if file.is_relative_to(module.LIBRARY)]
    return {str(file.parent.relative_to(module.LIBRARY)) for file in files}


def test_no_experiment_reaches_the_code_that_draws():
    experiments = [s for s in module.SCRIPTS.glob("*.py") if "write_intermediate" in s.read_text()]
    assert len(experiments) > 5
    assert [script.name for script in experiments if "paper/report" in packages(script)] == []


def test_only_the_script_for_users_formats_reaches_a_reader_and_none_reaches_a_tool():
    for script in module.SCRIPTS.glob("*.py"):
        expected = {"readers"} if script.name == "preprocess_own.py" else set()
        assert packages(script) & {"readers", "tools"} == expected, script.name
