"""How a study is shown: its figures, its first screen, and the conclusions of its paper."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from climweigh.core.settings import Names, Settings, as_list

#: How a result stands beside the published one.
Status = Literal["reproduced", "differs", "fitted", "unchecked input", "other data"]
Format = Literal["png", "pdf", "svg", "eps", "tiff"]
MM_PER_INCH = 25.4
PREVIEW = "preview.webp"  #: the end of the name of the image of a figure that a report holds


@dataclass(frozen=True)
class SavedFigure:
    """A figure whose files have been written."""

    name: str
    caption: str
    is_main: bool  #: whether it carries the answer
    number: str = ""  #: if it is one of the paper's


PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


class Cell(Settings):
    """One number of the result tables."""

    label: str = Field(
        min_length=1, description="Its name in a sentence, such as `the median ECS`."
    )
    analysis: str = Field(description="The analysis that gives it.")
    variant: str = Field("", description="Default: the main setting.")
    method: str = Field("", description="Default: the headline.")
    quantity: str = Field("", description="Which quantity, if there are several.")
    column: Literal[
        "mean", "sd", "p05", "p17", "p50", "p83", "p95", "value", "crpss", "crpss_p05", "coverage90"
    ] = Field("p50", description="Of `estimates.csv` or `skill.csv`, or `value` of `evidence.csv`.")

    @property
    def table(self) -> str:
        """The table that has its column."""
        if self.column == "value":
            return "evidence"
        return "skill" if self.column.startswith(("crpss", "coverage")) else "estimates"


class Lead(Settings):
    """What the report's first screen shows."""

    analysis: str = Field("", description="The analysis whose answer leads. Default: the first.")
    about: Literal["estimate", "skill"] = Field(
        "estimate",
        description="With `skill`, the answer is the best method, over all tests that have that "
        "analysis's units and methods.",
    )
    figure: str = Field(
        "",
        description="The name of a file in `figures/`, such as `figure-1`, without its ending. "
        "Default: that analysis's first main figure.",
    )
    finding: str = Field(
        "",
        description="What the study as a whole found, in your words. It stands under the answer. "
        "Write each number as `{label}`, so that it follows the results.",
    )
    numbers: list[Cell] = Field([], description="The numbers in `finding`, by their labels.")

    @model_validator(mode="after")
    def _numbers_are_given(self) -> Self:
        labels = {one.label for one in self.numbers}
        if missing := sorted(set(PLACEHOLDER.findall(self.finding)) - labels):
            raise ValueError(
                f"`finding` has {{{missing[0]}}}, but none of `numbers` has that label. Add it."
            )
        return self


class Claim(Settings):
    """A conclusion of the study's paper, and the check that says whether it recurs."""

    text: str = Field(description="The conclusion, as a sentence.")
    check: Cell = Field(description="Our number that bears on it.")
    above: float | Cell | None = Field(None, description="It recurs if that is above this.")
    below: float | Cell | None = Field(None, description="It recurs if that is below this.")

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if self.above is None and self.below is None:
            raise ValueError("a claim needs `above`, `below` or both, so that it could fail.")
        return self

    def analyses(self) -> set[str]:
        """The names of the analyses that its numbers come from."""
        return {
            one.analysis for one in (self.check, self.above, self.below) if isinstance(one, Cell)
        }


class Panel(Settings):
    """One of an analysis's figures, as a part of a paper's figure."""

    analysis: str = Field("", description="Its name. Default: the figures of the whole study.")
    figure: str = Field(description="The figure's name, such as `series` or `distributions`.")
    options: dict[str, Any] = Field({}, description="Settings of that kind of figure.")
    title: str | None = Field(None, description="The title of its first plot, after its letter.")
    xlabel: str | None = Field(None, description="The label of its x-axis.")
    ylabel: str | None = Field(None, description="The label of its first y-axis.")
    xlim: tuple[float, float] | None = Field(None, description="The ends of its x-axis.")
    ylim: tuple[float, float] | None = Field(None, description="The ends of its first y-axis.")


class PaperFigure(Settings):
    """A numbered figure of a paper. It is written as `figures/figure-N`."""

    caption: str = Field(description="What it shows, and how it differs from the published one.")
    status: Status | None = Field(
        None, description="How it stands beside the published figure. Leave it out for your own."
    )
    panels: list[Panel] = Field(min_length=1, max_length=26, description="Its parts, row by row.")
    columns: int = Field(1, ge=1, le=6, description="How many parts stand side by side.")
    width_mm: float | None = Field(
        None, ge=40, le=600, description="Its width. Default: that of the study's figures."
    )


def _numbers_as_text(figures: Any) -> Any:
    return {str(key): one for key, one in figures.items()} if isinstance(figures, dict) else figures


Number = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9.-]{0,19}$")]


class Figures(Settings):
    """Which figures are drawn, and how they are saved."""

    which: Literal["main", "all"] | Names = Field(
        "main",
        description="`main` draws those that carry the answer and are no panels of `paper`, and "
        "`all` every one. A list names figures, as `skill`, `ecs-skill` or `ecs-*`, and may hold "
        "`main` too.",
    )
    formats: Annotated[list[Format], BeforeValidator(as_list)] = Field(
        ["png", "pdf"], min_length=1, description="The kinds of file in `figures/`."
    )
    dpi: int = Field(
        150, ge=50, le=1200, description="The resolution of PNG and TIFF files, in dots per inch."
    )
    width_mm: float | None = Field(
        None, ge=40, le=600, description="The width of every figure. Default: each has its own."
    )
    font: str = Field("DejaVu Sans", description="The name of a font that is installed.")
    font_size: float = Field(9, ge=4, le=30, description="That of axis labels, in points.")
    caveats: Literal["image", "caption"] = Field(
        "image", description="Where a caveat on the inputs stands: in the image, or in its caption."
    )
    paper: Annotated[dict[Number, PaperFigure], BeforeValidator(_numbers_as_text)] = Field(
        {}, description="The paper's figures, by their numbers."
    )

    def in_paper(self, analysis: str) -> list[str]:
        """The figures of an analysis that are panels of the paper's, and so are not repeated."""
        panels = (panel for figure in self.paper.values() for panel in figure.panels)
        return sorted({panel.figure for panel in panels if panel.analysis == analysis})

    def wants(self, analysis: str, name: str, *, is_main: bool) -> bool:
        """Whether this figure of an analysis is to be drawn."""
        patterns = [self.which] if isinstance(self.which, str) else self.which
        if "all" in patterns or (is_main and "main" in patterns):
            return True
        return any(fnmatchcase(one, p) for p in patterns for one in (name, f"{analysis}-{name}"))
