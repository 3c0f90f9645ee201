"""Filling in the HTML templates. Every value is escaped."""

import base64
from pathlib import Path

import jinja2

from climweigh.core.units import typeset
from climweigh.report.tables import number
from climweigh.report.trust import verdict


def fill(template: str, **values: object) -> str:
    """A template of this folder, with the style sheet as `style`."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": number,
        "typeset": typeset,
        "verdict": verdict,
        "base64": lambda data: base64.b64encode(data).decode(),
    }
    style = Path(__file__).with_name("report.css").read_text(encoding="utf-8")
    return environment.get_template(template).render(style=style, **values)
