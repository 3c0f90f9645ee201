"""Filling the HTML templates. Every value is escaped."""

import base64
import re
from collections.abc import Sequence
from pathlib import Path

import jinja2

from climweigh.core.types import Row
from climweigh.figures.words import capital

#: Named here so that a change to any of them makes the workflow write its reports again.
TEMPLATES = (
    "index.html.jinja",
    "parts.html.jinja",
    "regions.html.jinja",
    "report.html.jinja",
    "summary.html.jinja",
)
_VALUE = r"(?:[-+−<>]?[\d.,]+(?:e[-+−]\d+)?%?|(?:after|above) \d+|far below 0|none|−?∞)"
NUMERIC = re.compile(rf"(?:{_VALUE}(?: (?:to|/) {_VALUE})?)?")


def fill(template: str, **values: object) -> str:
    """One of the `TEMPLATES`, with the style sheet as `style`."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "capital": capital,
        "columns": columns,
        "base64": lambda data: base64.b64encode(data).decode(),
    }
    style = Path(__file__).with_name("report.css").read_text(encoding="utf-8")
    return environment.get_template(template).render(style=style, **values)


def columns(rows: Sequence[Row]) -> dict[str, bool]:
    """The headers of the columns that hold anything, and whether each holds only numbers.

    >>> columns([{"Method": "a", "SD": "", "5–95%": "−1.0 to 2.5"}])
    {'Method': False, '5–95%': True}
    """
    cells = {header: [row.get(header, "") for row in rows] for row in rows for header in row}
    return {
        header: all(NUMERIC.fullmatch(one) for one in own)
        for header, own in cells.items()
        if any(own)
    }
