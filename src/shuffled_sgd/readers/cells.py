"""What a piece of text in a file means: a number, a word, a label, or a missing value."""

import math
import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from itertools import product
from typing import NamedTuple

from shuffled_sgd.words import number

# How spreadsheets, R and pandas write a missing value. Any other case counts too.
USUAL_MARKS = ("", "NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL", "?")
MISSING = frozenset(mark.lower() for mark in USUAL_MARKS)
AMBIGUOUS_MARKS = ("na", "n/a")  # among words they are categories, such as North America
TRUTH = {"true": 1.0, "false": 0.0}
OTHER_MARK = {".": ",", ",": "."}
COMMA_NUMBER = re.compile(r"\s*[-+]?\d*,\d+([eE][-+]?\d+)?\s*")
# A dollar sign may name its country. The range is Unicode's block of currency signs.
_CURRENCY_SIGN = "(?:US|[ACR])?[$]|[¢£¥\u20a0-\u20c0]"
_CURRENCY_NAME = (
    r"(?:Rs|Rp|[Kk]r)\.?|USD|EUR|GBP|JPY|CNY|INR|CHF|CAD|AUD|BRL|MXN|SEK|NOK|DKK|PLN"
    "|AED|CZK|EGP|HKD|HUF|IDR|KES|KRW|MYR|NGN|NZD|PKR|RUB|SAR|SGD|THB|ZAR"
)
CURRENCY = re.compile(f"{_CURRENCY_SIGN}|{_CURRENCY_NAME}")
SIGN = re.compile(f"(?:{_CURRENCY_SIGN}|%)")  # the units that spreadsheets format numbers with
# The minus signs of typeset tables, and the full-width characters of East Asian keyboards.
_AS_ASCII = str.maketrans("−–－＋．，０１２３４５６７８９", "---+.,0123456789")

_LETTER = r"[^\W\d_]"
# The digits that a unit may hold. Any others, as in 5 May 2020 or 1h 30m, are a second number.
_DIGITS_IN_UNIT = rf"""
    (?:
        (?<={_LETTER})[23]  # m2, CO2
        |(?:(?<=/)|(?<=of\s)|(?<=per\s))(?:5|10|100|1000)(?!/)  # /100km, out of 5
    )(?!\d)
"""
_QUANTITY = re.compile(
    rf"""
    (?P<minus>-)?
    (?P<before>(?:{_LETTER}|{_CURRENCY_SIGN}|[.:~≈="'\ ]){{1,12}}(?<![\ ])(?<!^[.]))?
    \s*
    (?P<digits>
        [-+]?(?:\d(?:[\d.,'’\s]{{0,30}}\d)?|[.,]\d+)
        (?(before)|(?:[eE][-+]?\d+)?)  # no exponent after letters: E3E3 is a genotype
    )
    \s*
    (?P<after>
        (?:{_LETTER}|{_CURRENCY_SIGN}|[%‰°/"'″′*×(])  # kg, °C, /10, m/s2, l/100km
        (?:\D|{_DIGITS_IN_UNIT}){{0,30}}
    )?
    """,
    re.VERBOSE,
)

_LAKHS = r"[1-9]\d?(?:,\d\d)+,\d{3}"  # 1,00,000, as in India
# For each decimal mark: the sign, the whole part with its groups of digits, and the fraction.
_DIGITS = {
    ".": re.compile(rf"([-+]?)\s*([1-9]\d{{0,2}}(?:[,'’\s]\d{{3}})+|{_LAKHS}|\d*)(?:[.](\d+))?"),
    ",": re.compile(r"([-+]?)\s*([1-9]\d{0,2}(?:[.'’\s]\d{3})+|\d*)(?:,(\d+))?"),
}
_DAYS = [f"{day} {year}" for day in ("%d %m", "%m %d", "%d %b", "%b %d") for year in ("%Y", "%y")]
_DAYS += ["%Y %m %d", "%d %B %Y", "%B %d %Y"]


class Quantity(NamedTuple):
    digits: str  # the number as it is written, with its minus sign
    unit: str  # the text before and after the number, such as "kg" or "$ M"
    may_be_code: bool  # a whole number after letters, such as A12, or an ordinal such as 4th


def cell_value(
    text: str, decimal: str, marks: Collection[str], truth: dict[str, float] = TRUTH
) -> float | str:
    """A plain number, NaN for one of the lower-case `marks` of a missing value, or the text."""
    text = text.strip()
    if text.lower() in marks:
        return math.nan
    value = number(text if decimal == "." else text.replace(".", "_").replace(",", "."))
    return truth.get(text.lower(), text) if value is None or math.isnan(value) else value


def formatted_number(text: str, decimal: str) -> float | None:
    """A number as a spreadsheet shows it, such as 1,200.50, $8, 50% or ($3.25); else None."""
    bare, units = SIGN.subn("", text.translate(_AS_ASCII))
    bare = bare.strip()
    if bare[:1] + bare[-1:] == "()" and (units or not bare[1:-1].isdecimal()):
        bare = f"-{bare[1:-1].strip()}"  # accountants' negative numbers
    elif bare.endswith("-"):
        bare = f"-{bare[:-1].strip()}"  # as in 466.11-
    match = _DIGITS[decimal].fullmatch(bare)
    if not match or units > 1 or not (match[2] or match[3]):
        return None
    if units and re.search(rf"\d\s*{SIGN.pattern}\s*\d", text):
        return None
    whole = re.sub(r"\D", "", match[2])
    return float(f"{match[1]}0{whole}.{match[3] or 0}e{-2 if '%' in text else 0}")


def split_quantity(text: str) -> Quantity | None:
    """The parts of a number with text beside it, such as 1.89kg, Rs. 1.89 or $1.89M."""
    text = text.translate(_AS_ASCII)
    if text[:1] + text[-1:] == "()" and CURRENCY.search(text):
        text = f"-{text[1:-1].strip()}"  # accountants' negative amounts
    match = _QUANTITY.fullmatch(text)
    if not match or not (match["before"] or match["after"]):
        return None
    before, after = match["before"] or "", match["after"] or ""
    digits = f"{match['minus'] or ''}{match['digits']}"
    singular = re.sub(
        "(?<=ch)es$|(?<=[a-z][a-rt-z])s$", "", after
    )  # 1 day and 2 days have one unit
    follows_letters = bool(before.strip("~≈")) and not CURRENCY.fullmatch(before)
    is_ordinal = bool(re.match(r"\d+(st|nd|rd|th)\b", text))
    return Quantity(
        digits=digits,
        unit=" ".join(f"{before} {singular}".split()),
        may_be_code=digits.lstrip("+-").isdecimal() and (follows_letters or is_ordinal),
    )


def decimal_marks(text: str) -> str:
    """The decimal marks with which the text is a number: both for 1,200, one for 1,200.50."""
    return "".join(mark for mark in ".," if as_number(text, mark) is not None)


def any_number(text: str) -> float | None:
    """The number that the text spells with either decimal mark, in any format."""
    value = as_number(text, ".")
    return as_number(text, ",") if value is None else value


def as_number(text: str, decimal: str) -> float | None:
    """The number that the text spells with this decimal mark, in any format."""
    value = cell_value(text, decimal, ())
    return formatted_number(value, decimal) if isinstance(value, str) else value


def is_number(text: str) -> bool:
    return any_number(text) is not None


def is_word(text: str) -> bool:
    return text.strip().lower() not in MISSING and not is_number(text)


def is_label_set(text: str) -> bool:
    """Whether the text lists one or more numbered classes, as in 1,2,5."""
    return all(number(part) is not None for part in text.split(","))


def likeness(text: str, decimal: str) -> float | str:
    """What the spellings of one category share: its number, or its letters without case."""
    value = cell_value(text, decimal, ())
    if isinstance(value, str):
        return "".join(unicodedata.normalize("NFKC", value).casefold().split()).rstrip(".")
    return value


def date_readings(texts: list[str]) -> dict[str, list[datetime]]:
    """The texts as dates, in each form that fits them all."""
    plain = [re.sub(r"\W+|(?<=\d)T", " ", text).strip() for text in texts]
    readings = {}
    for form in map("".join, product(_DAYS, ("", " %H %M", " %H %M %S"))):
        with suppress(ValueError):
            readings[form] = [datetime.strptime(text, form) for text in plain]
    return readings
