"""The HTML pages. Each is one self-contained file, in which every value is escaped."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
import yaml

from climweigh.core.analysis import AnalysisResult
from climweigh.core.presentation import SavedFigure
from climweigh.core.types import Row
from climweigh.core.units import typeset
from climweigh.report.chapter import Chapter
from climweigh.report.constraint import SHARED_ERRORS, crpss_range, verdict
from climweigh.report.wording import number, span, stated


@dataclass(frozen=True)
class Picture:
    """A saved figure."""

    figure: SavedFigure
    stem: str  #: of its files in `figures/`
    suffixes: Sequence[str]  #: of those files; the last holds its data
    webp: bytes


def report(
    study: Row,
    results: Sequence[AnalysisResult],
    pictures: Mapping[str, Sequence[Picture]],
    citations: Iterable[str],
) -> str:
    """A study's report.

    `study` holds its settings with every default. `pictures` go by analysis, and those of the whole
    study by the empty name.
    """
    from climweigh.report.regions import picker  # which loads Matplotlib

    chapters = list(map(Chapter, results))
    caveats = [variant.caveat for result in results for variant in result.variants]
    caveats += [one.caveat for chapter in chapters for one in chapter.estimates]
    caveats += [row["inputs"] for chapter in chapters for row in chapter.published]
    tested = any(chapter.validation and chapter.validation.skill for chapter in chapters)
    return fill(
        "report.html.jinja",
        study=study,
        chapters=chapters,
        pictures=pictures,
        picker=picker(results),
        caveats=" ".join(caveats),
        shared_errors=SHARED_ERRORS if tested else "",
        settings=yaml.safe_dump(
            study, sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
        citations=sorted(set(citations)),
    )


def notebook_summary(chapter: Chapter) -> str:
    """An analysis as a notebook shows it: a small table, and how far to trust its headline."""
    return fill("summary.html.jinja", chapter=chapter)


def fill(template: str, **values: object) -> str:
    """A template of this folder, with the style sheet as `style`."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"span": span, "stated": stated}
    environment.filters |= {
        "number": number,
        "typeset": typeset,
        "verdict": verdict,
        "crpss_range": crpss_range,
        "base64": lambda data: base64.b64encode(data).decode(),
    }
    style = Path(__file__).with_name("report.css").read_text(encoding="utf-8")
    return environment.get_template(template).render(style=style, **values)
