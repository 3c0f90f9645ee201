"""Draw the figures of analyses, or those of the whole study and its paper."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from climweigh.core.analysis import AnalysisResult
from climweigh.core.errors import about
from climweigh.core.presentation import Figures, SavedFigure
from climweigh.core.settings import WHOLE_STUDY
from climweigh.figures.kinds import offers_of, offers_of_study, with_caveats
from climweigh.figures.paper import compose
from climweigh.figures.saving import require_font, save
from climweigh.figures.style import styled
from climweigh.steps import codec
from climweigh.steps.analyses import assembled
from climweigh.steps.job import PRODUCT, Job
from climweigh.steps.second_core import on_two_cores


def plot(job: Job) -> None:
    """Write the files of each figure that the study wants, and hand on their descriptions."""
    for output, task in job.tasks():
        results = [assembled(job, analysis) for analysis in task["analyses"]]
        codec.save(output / PRODUCT, _draw(results, task, output))


def _draw(
    results: Sequence[AnalysisResult], task: dict[str, Any], folder: Path
) -> list[SavedFigure]:
    settings, is_whole = task["figures"], task["is_whole"]
    require_font(settings.font)
    owner = WHOLE_STUDY if is_whole else results[0].name
    offers = offers_of_study(results) if is_whole else offers_of(results[0])

    def offered(name: str, is_main: bool) -> SavedFigure:
        drawing = with_caveats(offers[name].draw(), results, settings.caveats)
        save(drawing, name, folder, settings)
        return SavedFigure(name, drawing.caption, is_main=is_main)

    figures = [partial(_of_paper, number, results, settings, folder) for number in settings.paper]
    for name, offer in offers.items():
        is_main = offer.is_main and name not in task["in_paper"]
        if name == task["leading"] or settings.wants(owner, name, is_main=is_main):
            figures.append(partial(offered, name, is_main))
    with styled(settings.font):
        return on_two_cores(figures)


def _of_paper(
    number: str, results: Sequence[AnalysisResult], settings: Figures, folder: Path
) -> SavedFigure:
    """Draw and save the paper's figure of this number."""
    layout, name = settings.paper[number], f"figure-{number}"
    offers = {one.name: offers_of(one) for one in results} | {"": offers_of_study(results)}
    used = {panel.analysis for panel in layout.panels}
    shown = [one for one in results if used & {one.name, ""}]
    with about(f"Figure {number} of `figures.paper`"):
        drawing = with_caveats(compose(layout, offers), shown, settings.caveats)
    save(drawing, name, folder, settings, resize=not layout.width_mm)
    return SavedFigure(name, drawing.caption, is_main=True, number=number)
