"""Plain text as Markdown and as LaTeX. No character of a user's text becomes a command."""

import re
import unicodedata

from shuffled_sgd.paper.report.wording import L_HAT, L_HAT_G, L_MAX, L_TILDE, L_TRIANGLE

# pdflatex stops at a letter for which it has no font. Such letters stay in the file, as the first
# argument of this command, which prints the second: their code points. A document that has the
# fonts defines the command as #1.
_UNICODE_TEXT = r"\providecommand{\unicodetext}[2]{#2}%"

_RESERVED = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\`{}",
    "[": "{[}",  # after \\, LaTeX would take this and the star for its arguments
    "*": "{*}",
}
_PUNCTUATION = {
    "–": "--",
    "—": "---",
    "‘": "`",
    "’": "'",
    "“": "``",
    "”": "''",
    "…": r"\ldots{}",
    "\N{NO-BREAK SPACE}": "~",
}
_CONSTANTS = {
    "L_max": L_MAX,
    "L_i": "L_i",
    "L̂ᵍ": L_HAT_G,
    "L̂": L_HAT,
    "L̃": L_TILDE,
    "L△": L_TRIANGLE,
    "Ḡ": r"\bar{G}",
    "x̄": r"\bar{x}",
}
_OPERATORS = {
    "±": r"\pm",
    "−": "-",
    "×": r"\times",
    "·": r"\cdot",
    "√": r"\surd",
    "≤": r"\leq",
    "≥": r"\geq",
    "≈": r"\approx",
    "≠": r"\neq",
    "→": r"\to",
    "∞": r"\infty",
    "‖": r"\|",
    "∇": r"\nabla",
    "△": r"\triangle",
    "ℓ": r"\ell",
    "ᵀ": r"^\top",
    "⁻": "^-",
}


def _greek_command(letter: str) -> str:
    """LaTeX names the letters as Unicode does, but for one."""
    return "\\" + unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")


_GREEK = {
    **{letter: _greek_command(letter) for letter in "αβγδεζηθικλμνξπρστυφχψω"},
    **{letter: _greek_command(letter).title() for letter in "ΓΔΘΛΞΠΣΦΨΩ"},
}
_RAISED = {digit: f"^{value}" for value, digit in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
_LOWERED = {digit: f"_{value}" for value, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")}
_FORMULAS = _CONSTANTS | _OPERATORS | _GREEK | _RAISED | _LOWERED
_LATEX = _RESERVED | _PUNCTUATION | {text: f"${formula}$" for text, formula in _FORMULAS.items()}

# What LaTeX's default fonts print as it is: ASCII and most accented Latin letters.
_PRINTABLE = {chr(code) for code in [*range(0x20, 0x7F), *range(0xC0, 0x17F)]} - set(
    "ÐðÞþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų"
)
_KNOWN = re.escape("".join(sorted(_PRINTABLE | {text for text in _LATEX if len(text) == 1})))
# A constant of several characters, a hyphen before another, letters without a font, or one letter.
_TOKEN = re.compile(
    rf"\bL_max\b|\bL_i\b|L̂ᵍ|L̂|L̃|L△|x̄|(?P<hyphen>-(?=-))|(?P<no_font>[^{_KNOWN}]+)|."
)


def as_markdown(text: str) -> str:
    """One line of Markdown. reST reads it alike, so Snakemake's report can show it."""
    return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", one_line(text))


def as_latex(text: str) -> str:
    """One line of LaTeX, with symbols such as √ and L̂ as formulas. See also `with_definitions`."""
    return _TOKEN.sub(_token_as_latex, unicodedata.normalize("NFC", one_line(text)))


def with_definitions(latex: str) -> str:
    """A whole LaTeX file: `latex`, after the command that `as_latex` may have used in it."""
    return f"{_UNICODE_TEXT}\n{latex}" if r"\unicodetext{" in latex else latex


def one_line(text: str) -> str:
    """Line breaks, tabs and other control characters become spaces."""
    return re.sub(r"[\x00-\x20\x7f-\x9f\u2028\u2029]+", " ", text).strip()


def _token_as_latex(token: re.Match[str]) -> str:
    if token["hyphen"]:
        return "-{}"  # LaTeX would join two hyphens to a dash
    if letters := token["no_font"]:
        code_points = " ".join(f"U+{ord(letter):04X}" for letter in letters)
        return rf"\unicodetext{{{letters}}}{{{{[}}{code_points}]}}"
    return _LATEX.get(token[0], token[0])
