"""A study's report: one self-contained page, with the answer on its first screen."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version

import yaml

from climweigh.core.analysis import AnalysisResult
from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.presentation import Claim, Figures, Lead, SavedFigure
from climweigh.core.settings import WHOLE_STUDY
from climweigh.core.types import Row
from climweigh.figures.names import CALIBRATIONS, PRIORS, method_name
from climweigh.figures.words import listed
from climweigh.report import citing, claims, details, suite
from climweigh.report.answers import Answer, answer_of
from climweigh.report.chapter import Chapter
from climweigh.report.labels import in_sentence, labels_of
from climweigh.report.regions import picker
from climweigh.report.rendering import fill
from climweigh.report.scoreboard import MEANINGS, Scoreboard
from climweigh.report.wording import Note

MOST_OPEN = 6  # in a study with more analyses, each one's trust and figures start folded
#: By kind of analysis, the names of the methods that only it has.
OWN_METHODS = {"calibration": CALIBRATIONS, "priors-compared": PRIORS}
#: What a status says of a paper's figure.
FIGURE_MEANINGS = {
    "reproduced": "it matches the published figure",
    "differs": "it departs from the published figure",
    "fitted": "an input was fitted to the published result",
    "unchecked input": "it rests on an input with a caveat",
    "other data": "it is drawn from other data than the paper’s",
}


@dataclass(frozen=True)
class Picture:
    """A saved figure."""

    figure: SavedFigure
    stem: str  #: of its files in `figures/`
    suffixes: Sequence[str]  #: of those files; the last holds its data
    webp: bytes

    @property
    def gist(self) -> str:
        """The first sentence of its caption, or all of one that starts with its first panel."""
        if self.figure.caption.startswith("(a)"):
            return self.figure.caption
        return re.split(r"(?<!\bal)\.\s+(?=[A-Z(])", self.figure.caption, maxsplit=1)[0]


@dataclass(frozen=True)
class Part:
    """One analysis on the page."""

    anchor: str
    chapter: Chapter
    answer: Answer
    pictures: list[Picture]  #: its figures, except the one on the first screen

    @property
    def remarks(self) -> list[Note]:
        """What is said of the inputs and the methods beyond the answer's `trust`."""
        every = *self.chapter.remarks_on_headline, *self.chapter.other_notes
        found = [one for one in every if one not in self.answer.trust]
        untested = self.chapter.untested.items()
        found += [Note(f"Not tested: {self.chapter.name(key)}, as {why}.") for key, why in untested]
        return list(dict.fromkeys(found))


class Report:
    """All that a study's page shows.

    Args:
        study: Its settings, with every default.
        results: Those of its analyses.
        pictures: By analysis. Those of the whole study go by the empty name.
    """

    def __init__(
        self,
        study: Row,
        results: Sequence[AnalysisResult],
        pictures: Mapping[str, Sequence[Picture]],
    ) -> None:
        self.study, self.results = study, results
        wanted, names = Lead(**study.get("lead", {})), [one.name for one in results]
        leading = wanted.analysis or names[0]
        _require_figures(study.get("figures", {}).get("which", "main"), results, pictures)
        self.figure = _leading_figure(wanted.figure, leading, pictures)
        self.parts = []
        for number, result in enumerate(results, 1):
            chapter = Chapter(result, partial(_method_name, result), labels_of(result, study))
            own = [one for one in pictures.get(result.name, ()) if one is not self.figure]
            own.sort(key=lambda one: not one.figure.is_main)
            self.parts.append(Part(f"analysis-{number}", chapter, answer_of(chapter, results), own))
        self.lead = self.parts[names.index(leading)]
        self.heading, self.answer = self.lead.chapter.title, self.lead.answer
        if wanted.about == "skill":
            self.heading = suite.HEADING
            self.answer = suite.best_method(results, self.lead.chapter.result)
        self.finding = claims.finding(wanted, results)
        whole = pictures.get("", ())
        self.paper = [one for one in whole if one.figure.number]
        self.overview = [one for one in whole if not one.figure.number and one is not self.figure]
        self.claims = claims.check([Claim(**one) for one in study.get("claims", ())], results)
        self.scoreboard = Scoreboard.of(
            (row for part in self.parts for row in part.chapter.published),
            {part.chapter.result.name: part.chapter.title for part in self.parts},
            {part.chapter.result.name: _labels(part.chapter) for part in self.parts},
        )

    def html(self, citations: Iterable[str] = (), command: str = "") -> str:
        """The page. `command` is the one that runs the study."""
        chapters, release = [part.chapter for part in self.parts], version("climweigh")
        caveats = [variant.caveat for result in self.results for variant in result.variants]
        caveats += [one.caveat for chapter in chapters for one in chapter.estimates]
        tested = any(one.validation and one.validation.skill for one in chapters)
        citations, layouts = sorted(set(citations)), self.study.get("figures", {}).get("paper", {})
        return fill(
            "report.html.jinja",
            report=self,
            study=self.study,
            details=details,
            in_sentence=in_sentence,
            numbers=self._numbers(),
            statuses={one.stem: layouts[one.figure.number]["status"] for one in self.paper},
            anchors={part.chapter.result.name: part.anchor for part in self.parts},
            meanings=MEANINGS,
            figure_meanings=FIGURE_MEANINGS,
            is_short=len(self.parts) <= MOST_OPEN,
            picker=picker(self.results),
            is_synthetic="synthetic" in " ".join(caveats),
            is_tested=tested,
            version=release,
            command=command,
            settings=yaml.safe_dump(
                self.study, sort_keys=False, allow_unicode=True, default_flow_style=None
            ),
            methods=citing.methods_paragraph(self.lead.chapter, chapters, release),
            citations=citations,
            bibtex=citing.bibtex(citations, release),
        )

    def card(self) -> Row:
        """What the index says of the study, in the types that JSON has."""
        answer = self.answer
        return {
            "heading": self.heading,
            "value": answer.value,
            "detail": answer.detail,
            "sentence": answer.sentence,
            "finding": self.finding,
            "trust": vars(answer.brief),
            "cautions": [one.text for one in answer.trust if one.level == "warning"],
            "caveat": self.lead.chapter.caveat,
            "alt": self.figure.gist if self.figure else "",
            "claims": [one.recurs for one in self.claims],
            "labels": self.scoreboard.labels,
        }

    def _numbers(self) -> dict[str, str]:
        """Each figure's number, by its stem.

        The paper's figures keep their numbers. If there are any, the others are R1, R2 and so on.
        """
        own = [self.figure] if self.figure and not self.figure.figure.number else []
        own += [*self.overview, *(one for part in self.parts for one in part.pictures)]
        prefix = "R" * bool(self.paper)
        numbers = {one.stem: f"{prefix}{number}" for number, one in enumerate(own, 1)}
        return numbers | {one.stem: one.figure.number for one in self.paper}


def _labels(chapter: Chapter) -> dict[str, str]:
    """The labels of the diagnostics and methods that an analysis's published values name."""
    return {**chapter.labels, **OWN_METHODS.get(chapter.result.settings.kind, {})}


def _method_name(result: AnalysisResult, key: str) -> str:
    """What the analysis's figures call one of its methods."""
    return OWN_METHODS.get(result.settings.kind, {}).get(key) or method_name(key)


def _require_figures(
    which: str | list[str],
    results: Sequence[AnalysisResult],
    pictures: Mapping[str, Sequence[Picture]],
) -> None:
    """Refuse an entry of `figures.which` that matches no figure of the study.

    Which figures there are depends on the results, and an entry need match those of only one
    analysis. So this is the first place where it can be checked.
    """
    drawn = [(owner, one.figure.name) for owner, own in pictures.items() for one in own]
    for entry in [which] if isinstance(which, str) else which:
        wants = partial(Figures(which=[entry]).wants, is_main=False)
        is_drawn = any(wants(owner or WHOLE_STUDY, name) for owner, name in drawn)
        if pictures and not is_drawn and entry not in ("main", "all"):
            raise ClimweighError(
                f"`figures.which` has '{entry}', but the study has no such figure. Remove it, or "
                f"name one of these, as FIGURE or ANALYSIS-FIGURE. {_figures_of(results, pictures)}"
            )


def _figures_of(results: Sequence[AnalysisResult], owners: Container[str]) -> str:
    """Sentences that list the figures that each analysis, and the whole study, could draw."""
    from climweigh.figures.kinds import offers_of, offers_of_study  # only a refusal needs these

    offers = {one.name: offers_of(one) for one in results}
    if "" in owners:
        offers[WHOLE_STUDY] = offers_of_study(results)
    return " ".join(f"'{owner}' has {listed(own)}." for owner, own in offers.items() if own)


def _leading_figure(
    stem: str, analysis: str, pictures: Mapping[str, Sequence[Picture]]
) -> Picture | None:
    """The figure that `lead` names, or else the analysis's first main figure, or else any."""
    every = {one.stem: one for own in pictures.values() for one in own}
    if stem and every and stem not in every:
        raise ClimweighError(
            f"`lead.figure` is '{stem}', but the study draws no such figure. {suggest(stem, every)}"
        )
    own = sorted(pictures.get(analysis, ()), key=lambda one: not one.figure.is_main)
    return every.get(stem) or next(iter([*own, *pictures.get("", ())]), None)
