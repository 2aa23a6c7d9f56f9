"""The examples in the manual run, and its links and lists are complete."""

import doctest
import inspect
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import shuffled_sgd as ss
from pipeline.settings import Settings
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.definitions.schemes import SCHEMES
from shuffled_sgd.definitions.step_rules import STEP_RULES
from shuffled_sgd.tidy import read_csv

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def assert_examples_hold(page):
    examples = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(page, "pycon")), {}, page, page, 0
    )
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted
    assert not failed


@pytest.mark.parametrize("page", ["README.md", "docs/api.md", "docs/estimators.md"])
def test_python_examples(page):
    assert_examples_hold(page)


@pytest.mark.slow
def test_own_data_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = "\n".join(blocks("docs/train.md", "sh"))
    printed = subprocess.check_output(["bash", "-ec", script], env=os.environ | {"PATH": path})
    for shown in blocks("docs/train.md", "text"):
        assert shown in printed.decode()
    assert_examples_hold("docs/train.md")

    shutil.rmtree("trained")
    Path("predictions.csv").unlink()
    script = ["bash", "-ec", blocks("README.md", "sh")[-1]]
    printed = subprocess.check_output(script, env=os.environ | {"PATH": path}, text=True)
    assert set(blocks("README.md", "text")[0].splitlines()) <= set(printed.splitlines())

    config = blocks("docs/datasets.md", "yaml")[0]
    defaults = yaml.safe_load((ROOT / "config.yaml").read_text(encoding="utf-8"))
    assert "tumours" in Settings(defaults | yaml.safe_load(config)).chosen_or_own("paper", [])


@pytest.mark.parametrize("name", [name for name in ss.__all__ if name.islower()])
def test_every_public_function_describes_its_parameters_and_result(name):
    function = getattr(ss, name)
    parameters, returns = function.__doc__.partition("Parameters\n")[2].split("Returns\n")
    assert set(inspect.signature(function).parameters) <= set(re.findall(r"\w+", parameters))
    assert returns.strip("- \n")


def test_every_record_is_documented():
    text = (ROOT / "docs/method.md").read_text(encoding="utf-8")
    assert [name for name in (*LOSSES, *SCHEMES) if f"`{name}`" not in text] == []
    for name, rule in STEP_RULES.items():
        assert re.search(rf"^\|[^|]*`{name}`.*\| {rule.basis} \|$", text, re.MULTILINE), name


def test_every_public_name_is_documented():
    text = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert [name for name in ss.__all__ if f"`{getattr(ss, name).__name__}" not in text] == []


def test_the_readme_has_the_reference_ratios_and_every_page():
    text = (ROOT / "README.md").read_text(encoding="utf-8")
    ratios = read_csv(ROOT / "results/reference/table2.csv").ratio
    assert " | ".join(f"{ratio:#.4g}" for ratio in ratios) in text
    assert [page.name for page in PAGES[2:] if f"docs/{page.name}" not in text] == []


@pytest.mark.parametrize("ending", ["times the largest step", "times 2/L̃", "times the paper's]"])
def test_the_readmes_findings_are_the_reference_reports(ending):
    readme = " ".join((ROOT / "README.md").read_text(encoding="utf-8").split())
    numbers = re.search(rf"[\d.,]+ to [\d.,]+ (?={re.escape(ending)})", readme)[0]
    assert f" {numbers}times" in (ROOT / "results/reference/README.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_readmes_study(tmp_path):
    (tmp_path / "methods.py").write_text(blocks("README.md", "python")[0])
    (tmp_path / "study.yaml").write_text(blocks("README.md", "yaml")[0])
    (line,) = [block for block in blocks("README.md", "sh") if "study.yaml" in block]
    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile"]
    subprocess.run([*snakemake, *shlex.split(line)[1:]], cwd=tmp_path, check=True)
    summary = read_csv(tmp_path / "results/studies/mine_summary.csv")
    assert summary.gradients.tolist() == [6 * 569] * 4


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    links = re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8"))
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            words = [re.sub(r"[^\w\u0300-\u036f -]", "", each) for each in headings]
            assert anchor in [each.lower().replace(" ", "-") for each in words], name


@pytest.mark.slow
@pytest.mark.parametrize("page", ["README.md", "docs/pipeline.md"])
def test_the_commands_that_install_or_download_are_planned_without_an_error(page, tmp_path):
    (tmp_path / "profiles").symlink_to(ROOT / "profiles")
    commands = re.findall(r"^(make|snakemake) ([^#&\n]*)", "".join(blocks(page, "sh")), re.M)
    assert commands
    for program, arguments in [command for command in commands if "study.yaml" not in command[1]]:
        start = {
            "make": ["make", "--directory", ROOT],
            "snakemake": [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile"],
        }[program]
        command = [*start, "--dry-run", *shlex.split(arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert not done.returncode, done.stdout + done.stderr


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_example(tmp_path):
    (tmp_path / "results").mkdir()
    (tmp_path / "results/paper").symlink_to(ROOT / "results/reference")
    (body,) = blocks("docs/outputs.md", "latex")
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "page.tex").write_text(start + body + r"\end{document}", encoding="utf-8")
    subprocess.run(["pdflatex", "-halt-on-error", "page.tex"], cwd=tmp_path, check=True)
    assert (tmp_path / "page.pdf").exists()
