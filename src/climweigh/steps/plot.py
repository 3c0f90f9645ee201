"""Draw the figures of analyses, or those of the whole study and its paper."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from climweigh.core.analysis import AnalysisResult
from climweigh.core.errors import about
from climweigh.core.presentation import Figures, SavedFigure
from climweigh.core.settings import WHOLE_STUDY
from climweigh.figures.fonts import quick_to_embed, require_font
from climweigh.figures.kinds import offers_of, offers_of_study, with_caveats
from climweigh.figures.paper import compose
from climweigh.figures.saving import save
from climweigh.figures.style import Drawing, styled
from climweigh.steps import codec
from climweigh.steps.analyses import assembled
from climweigh.steps.job import PRODUCT, Job
from climweigh.steps.second_core import sharing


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
    owner, saved = WHOLE_STUDY if is_whole else results[0].name, []
    offers = offers_of_study(results) if is_whole else offers_of(results[0])
    with styled(quick_to_embed(settings.font)), sharing() as hand_over:  # saving is most of it
        for name, drawing, number in _paper(results, settings):
            saved.append(SavedFigure(name, drawing.caption, is_main=True, number=number))
            resize = not settings.paper[number].width_mm
            hand_over(partial(save, drawing, name, folder, settings, resize=resize))
        for name, offer in offers.items():
            is_main = offer.is_main and name not in task["in_paper"]
            if name == task["leading"] or settings.wants(owner, name, is_main=is_main):
                drawing = with_caveats(offer.draw(), results, settings.caveats)
                saved.append(SavedFigure(name, drawing.caption, is_main=is_main))
                hand_over(partial(save, drawing, name, folder, settings))
    return saved


def _paper(
    results: Sequence[AnalysisResult], settings: Figures
) -> Iterator[tuple[str, Drawing, str]]:
    """Each of the paper's figures: the name of its files, the drawing, and its number."""
    if not settings.paper:
        return
    offers = {one.name: offers_of(one) for one in results} | {"": offers_of_study(results)}
    for number, layout in settings.paper.items():
        used = {panel.analysis for panel in layout.panels}
        shown = [one for one in results if used & {one.name, ""}]
        with about(f"Figure {number} of `figures.paper`"):
            drawing = with_caveats(compose(layout, offers), shown, settings.caveats)
        yield f"figure-{number}", drawing, number
