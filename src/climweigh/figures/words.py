"""Pieces of sentences that captions, labels and the report share."""

import calendar
import re
import textwrap
from collections.abc import Iterable
from functools import partial

from climweigh.core.seasons import MONTHS
from climweigh.core.units import typeset


def counted(count: int, noun: str, plural: str = "") -> str:
    """A count and its noun.

    >>> counted(1, "model"), counted(3, "model"), counted(2, "analysis", "analyses")
    ('1 model', '3 models', '2 analyses')
    """
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[str]) -> str:
    """All the items, as a sentence lists them.

    >>> listed("abc"), listed("a")
    ('a, b and c', 'a')
    """
    *others, last = [*items] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def capital(text: str) -> str:
    """The text with its first letter in upper case, unless that is a symbol such as sigma."""
    return text[:1].upper() + text[1:] if text[:1].isascii() else text


def balanced(text: str, width: int) -> str:
    """The text on as few lines of this many characters as hold it, and of about equal length."""
    longest = max(map(len, re.split(r"[ \n]", text)))  # a no-break space does not end a word
    wrap = partial(textwrap.wrap, text, break_on_hyphens=False)
    lines = wrap(width := max(width, min(longest, 2 * width)))
    while len(lines) > 1 and width > longest and len(shorter := wrap(width - 1)) == len(lines):
        lines, width = shorter, width - 1
    return "\n".join(lines)


def years(period: Iterable[int]) -> str:
    """A period as `1995–2014`, or as one year if it starts and ends in the same."""
    return "–".join(map(str, dict.fromkeys(period)))


def season_name(season: str) -> str:
    """A single month in full, and any other season as it is."""
    return calendar.month_name[MONTHS.index(season) + 1] if season in MONTHS else season


def at_level(level: float) -> str:
    """The words that place a quantity at a level of global warming, which is in K."""
    return f"at {level:g} K of global warming"


def fixed(value: float, decimals: int) -> str:
    """A value with this many decimals, a true minus sign, and no sign on zero.

    >>> fixed(-1.26, 1), fixed(-0.01, 1)
    ('−1.3', '0.0')
    """
    return f"{value:z.{decimals}f}".replace("-", "−")


def and_units(text: str, units: str) -> str:
    """The text of a value, followed by its typeset units if it has any.

    >>> and_units("3.7", "W m-2"), and_units("0.5", "")
    ('3.7 W m⁻²', '0.5')
    """
    return f"{text} {typeset(units)}".strip()


def in_brackets(units: str) -> str:
    """Typeset units to follow a name, if there are any to show.

    >>> in_brackets("W m-2"), in_brackets("1")
    (' (W m⁻²)', '')
    """
    return f" ({shown})" if (shown := typeset(units)) else ""


def not_a_formula(text: str) -> str:
    """Text for a cell of a CSV file, which a spreadsheet will not run as a formula.

    >>> not_a_formula("=SUM(A1)"), not_a_formula("a-b")
    ("'=SUM(A1)", 'a-b')
    """
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
