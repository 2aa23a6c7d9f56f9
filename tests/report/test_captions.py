import shutil
import subprocess

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from docutils.core import publish_doctree
from matplotlib.figure import Figure

from shuffled_sgd.paper.report import tables
from shuffled_sgd.paper.report.captions import settings_sentence, write_caption
from shuffled_sgd.paper.report.markup import as_latex
from shuffled_sgd.paper.report.plots import palette
from shuffled_sgd.paper.report.style import COLOURS, figure_style, panels, save_figure

AWKWARD = r"a_b 5% $x$ R&D #1 {y} ~^ \input{gone} <b>| [z] *w* `q` --v ]"
needs_latex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")),
    reason="pdflatex or pdftotext is not installed",
)


def write(folder, *paragraphs, name="my_study", settings=None, drawn="ours"):
    figure = Figure(figsize=(5.5, 1))
    figure.text(0.5, 0.5, drawn)
    files = {ending: folder / f"{name}.{ending}" for ending in ("pdf", "md", "tex")}
    save_figure(figure, files["pdf"])
    write_caption(*paragraphs, settings=settings or {}, **files)


def compiled(folder, body, preamble=""):
    """The text on the pages of a document with this body."""
    start = r"\documentclass[12pt]{article}\usepackage{graphicx,booktabs}" + preamble
    page = start + "\\begin{document}\n" + body + "\n\\end{document}"
    (folder / "page.tex").write_text(page, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "page.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-1500:]
    return subprocess.check_output(["pdftotext", "page.pdf", "-"], cwd=folder, encoding="utf-8")


def test_the_settings_are_stated_once_each():
    settings = {
        "seed": np.int64(12345678901),
        "ridge": pd.Series([0.01, 0.01, 1e-5]),
        "epochs": {"a9a": 50, "duke": 200, "leu": 200},
        "runs": {"a9a": 20, "duke": 20},
        "loss": "hinge",
        "radius": None,
        "steps": [],
        "momentum": 0,
    }
    assert settings_sentence(settings) == (
        "Settings: seed 12345678901; ridge 0.01, 1e-05; epochs 50 (a9a), 200 (duke, leu); "
        "runs 20; loss hinge; momentum 0."
    )


def test_the_markdown_is_the_same_text_in_the_report(tmp_path):
    write(tmp_path, "L_max over\nL̂.", "", f"It lacks {AWKWARD} данные.", settings={"seed": 3})
    text = (tmp_path / "my_study.md").read_text(encoding="utf-8")
    assert r"\<b\>" in text
    shown = publish_doctree(text).astext()
    assert shown == f"L_max over L̂.\n\nIt lacks {AWKWARD} данные.\n\nSettings: seed 3."


def test_symbols_become_formulas_but_not_inside_a_name():
    assert as_latex("√2 L̂ L△ L_max λ") == (
        r"$\surd$2 $\hat{L}$ $L_{\triangle}$ $L_{\max}$ $\lambda$"
    )
    assert as_latex("XL_max L_images") == r"XL\_max L\_images"


@needs_latex
def test_a_figure_compiles_from_another_folder_with_its_own_pdf(tmp_path):
    write(tmp_path, "Another.", drawn="decoy")
    write(tmp_path / "results" / "a_b", f"√2 L̂ {AWKWARD} é 数据.", settings={"ridge": 0.01})
    text = compiled(tmp_path, r"\input{results/a_b/my_study.tex}")
    assert "ours" in text
    assert "decoy" not in text
    for part in ["5% $x$ R&D #1 {y}", r"\input{gone}", "--v", "U+6570", "ridge 0.01"]:
        assert part in " ".join(text.split())
    assert r"\newlabel{fig:my_study}{{1}" in (tmp_path / "page.aux").read_text()
    assert "数据" in (tmp_path / "results/a_b/my_study.tex").read_text(encoding="utf-8")


@needs_latex
def test_a_figures_file_may_have_an_awkward_name(tmp_path):
    write(tmp_path, "A caption.", name="5% R&D  #1.5 ~^_ $ данные")
    next(tmp_path.glob("*.tex")).rename(tmp_path / "renamed.tex")
    assert "ours" in compiled(tmp_path, r"\input{renamed}")


@needs_latex
def test_any_character_and_any_length_compiles(tmp_path):
    codes = [*range(0x500), *range(0x1D40, 0x1D50), *range(0x2000, 0x2300), 0x25B3, 0x1F600]
    characters = " ".join(map(chr, codes))
    write(tmp_path, "First.", "Many words. " * 400, "Last.", name="long")
    write(tmp_path, characters[:500], characters[500:], name="all")
    frame = pd.DataFrame({"name": ["данные", "[x]", AWKWARD]})
    tables.write_table(frame, [tables.Column("name", "名前")], tmp_path / "table.tex")
    text = compiled(tmp_path, r"\input{table}\input{long}\clearpage\input{all}")
    assert "Figure 1: First." in text
    assert "U+0434" in text
    assert "Last." in (tmp_path / "long.tex").read_text()


def test_a_users_plot_gets_our_size_colours_and_font():
    before = dict(mpl.rcParams)
    with figure_style(width=3.25):
        ours, _ = panels(1, width=3.25)
        own = Figure()
        axes = own.add_subplot()
        colours = [axes.plot([0, 1])[0].get_color() for _ in "abc"]
    assert own.get_size_inches().tolist() == ours.get_size_inches().tolist()
    assert colours == list(palette("abc").values())
    assert axes.title.get_fontfamily() == ["STIXGeneral"]
    assert dict(mpl.rcParams) == before


def test_the_colours_are_seaborns_for_colour_blind_readers():
    import seaborn as sns

    assert sorted(COLOURS) == sorted(sns.color_palette("colorblind").as_hex())
