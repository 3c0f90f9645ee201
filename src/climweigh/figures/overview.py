"""The figures that set a study's analyses side by side."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from climweigh.constraint.comparison import ComparisonOutcome
from climweigh.constraint.outcome import ConstraintOutcome, alike_tests
from climweigh.core.analysis import AnalysisResult, Published
from climweigh.core.outcome import Estimate, Outcome
from climweigh.core.units import typeset
from climweigh.figures.axes import estimate_label, legend_lines
from climweigh.figures.distributions import RANGES, bar_names, draw_ranges
from climweigh.figures.names import method_name, placed, scenario_name
from climweigh.figures.published import stated_range
from climweigh.figures.style import (
    BLACK,
    BLUE,
    CYCLE,
    GREY,
    ORANGE,
    RED,
    SKY,
    WIDE,
    Drawing,
    Offer,
    axis_label,
    canvas,
    colour,
    in_data,
    letter,
    panels,
)
from climweigh.figures.words import counted
from climweigh.methods.registry import METHODS
from climweigh.validation.scores import Skill

MOST_QUANTITIES, MOST_ANALYSES = 6, 12  # in the figure of estimates, and in one of its panels
MOST_PERIODS, MOST_GROUPS = 3, 3  # panels of the figures of scenarios and of skill
#: From the lowest scenario to the highest.
SCENARIO_COLOURS = (SKY, BLUE, ORANGE, RED, "#882255")
PALE = "0.72"
OTHER = "the analysis's own method", BLACK  # in a legend


@dataclass(frozen=True)
class _Answer:
    """An analysis's headline, and what stands beside it."""

    result: AnalysisResult
    estimate: Estimate

    @property
    def unweighted(self) -> Estimate | None:
        outcome = self.result.main
        return outcome.unweighted(self.estimate) if isinstance(outcome, ConstraintOutcome) else None

    def label(self, width: int = 1000, *, scenario: bool = False) -> str:
        """The quantity in full, with its units."""
        own = self.estimate if scenario else replace(self.estimate, scenario="")
        return estimate_label(self.result.main, own, width)

    @property
    def published(self) -> Published | None:
        entries = (one for one in self.result.settings.published if one.label and not one.variant)
        return next((one for one in entries if one.quantity in ("", self.estimate.quantity)), None)

    @property
    def series(self) -> xr.Dataset | None:
        outcome = self.result.main
        is_constraint = isinstance(outcome, ConstraintOutcome)
        return outcome.series().get(self.estimate.quantity) if is_constraint else None


def offers(results: Sequence[AnalysisResult]) -> Iterator[Offer]:
    """The figures of a study's scenarios, of its estimates, and of its methods' skill."""
    by_quantity: dict[str, list[_Answer]] = {}
    for result in (one for one in results if _answers_with_a_range(one.main)):
        for answer in (_Answer(result, one) for one in result.main.headlines[:1]):
            by_quantity.setdefault(answer.label(), []).append(answer)
    across = [group for group in by_quantity.values() if _is_across_scenarios(group)]
    if across:
        alike = [one for one in across if one[0].estimate.units == across[0][0].estimate.units]
        yield Offer("scenarios", partial(_scenarios, alike[:MOST_PERIODS]), is_main=True)
    if len(results) > 1 and by_quantity:
        groups = list(by_quantity.values())
        is_main = not across and any(len(group) > 1 for group in groups)
        yield Offer("estimates", partial(_estimates, groups), is_main=is_main)
    tests = alike_tests(results)
    if sum(map(len, tests)) > 1:
        yield Offer("skill", partial(_skill, tests[:MOST_GROUPS]))


def _answers_with_a_range(outcome: Outcome) -> bool:
    """Whether the answer is one range, unlike that of a comparison or of a bare correlation."""
    if isinstance(outcome, ConstraintOutcome):
        return not outcome.is_unobserved
    return not isinstance(outcome, ComparisonOutcome)


def _is_across_scenarios(group: list[_Answer]) -> bool:
    """Whether these are one projection, asked once for each of several scenarios."""
    scenarios = {one.estimate.scenario for one in group}
    is_dated = any(one.estimate.has_end for one in group)
    return len(scenarios) == len(group) > 1 and "" not in scenarios and not is_dated


def _scenarios(groups: list[list[_Answer]]) -> Drawing:
    """The course of each scenario, and a panel of ranges for each period."""
    groups = sorted(groups, key=lambda group: np.mean([one.estimate.p50 for one in group]))
    names = sorted({one.estimate.scenario for group in groups for one in group})
    palette = SCENARIO_COLOURS[1:] if len(names) < len(SCENARIO_COLOURS) else SCENARIO_COLOURS
    tints = {name: (*palette, *CYCLE)[index % 12] for index, name in enumerate(names)}
    courses = [(one, series) for one in groups[-1] if (series := one.series) is not None]
    ratios = [2.3] * bool(courses) + [1] * len(groups)
    figure = canvas(width=min(WIDE, 3.6 + 2.2 * sum(ratios)), height=3.7)
    axes = np.ravel(figure.subplots(1, len(ratios), sharey=True, width_ratios=ratios))
    if courses:
        _courses(axes[0], courses, tints)
    for index, group in enumerate(groups, bool(courses)):
        _by_scenario(axes[index], sorted(group, key=lambda one: one.estimate.scenario), tints)
        if len(axes) > 1:
            title = letter(index, group[0].estimate.name if courses else "")
            axes[index].set_title(textwrap.fill(title, 20))
    first = groups[-1][0].estimate
    if courses:
        answer, attrs = courses[0][0], courses[0][1].attrs
        name = placed(attrs["long_name"], answer.result.main.inputs.question.region)
        axes[0].set_ylabel(axis_label(name, attrs["units"]))
    else:
        for panel, group in zip(axes, groups, strict=True):
            panel.set_ylabel(group[0].label(40))
    key = {"unweighted": PALE, "constrained, in the scenario's colour": tints[names[-1]]}
    answers = [one for group in groups for one in group]
    key |= {one.published.label: BLACK for one in answers if one.published}
    handles = legend_lines(key, width=3)
    figure.legend(handles=handles, loc="outside upper right", ncols=len(handles))
    if courses:
        caption = "The observed record, continued by each scenario's constrained median and 5–95% "
        caption += "range for single years. Beside it are the ranges for each period's average,"
    else:
        caption = f"{'; '.join(group[0].label() for group in groups)}, by scenario,"
    caption += f" constrained by the {method_name(first.method)}. {RANGES}"
    return Drawing(figure, caption)


def _courses(axes: Axes, courses: list[tuple[_Answer, xr.Dataset]], tints: dict[str, str]) -> None:
    first = courses[0][1]
    observed = first.observed.dropna("year", how="all") if "observed" in first else None
    start = int(observed.year[-1]) if observed is not None and observed.size else None
    for answer, series in sorted(courses, key=lambda pair: pair[0].estimate.scenario, reverse=True):
        scenario, own = answer.estimate.scenario, series.sel(year=slice(start, None))
        low, median, high = own.quantiles.loc[answer.estimate.method, [0.05, 0.5, 0.95]].values
        band = in_data(f"{scenario_name(scenario)}, 5–95%")
        axes.fill_between(own.year, low, high, color=tints[scenario], alpha=0.18, lw=0, label=band)
        axes.plot(own.year, median, color=tints[scenario], lw=1.5, label=scenario_name(scenario))
    if observed is not None and start:
        recent = observed.sel(year=slice(start - 75, None)).mean("product")
        axes.plot(recent.year, recent, color=BLACK, lw=1, label="observed")
    axes.set(xlabel="Year", title=letter(0, "Single years"))
    axes.margins(x=0)
    axes.set_axisbelow(True)
    axes.grid(axis="y", color="0.92")
    axes.legend(loc="upper left", frameon=True, edgecolor="none", framealpha=1)


def _by_scenario(axes: Axes, group: list[_Answer], tints: dict[str, str]) -> None:
    has_three = any(answer.published for answer in group)  # a pair stands closer, about its tick
    for place, answer in enumerate(group):
        own, stated = answer.estimate, answer.published
        bars: list[tuple[str, Any, str, float]] = [
            (method_name(own.method), own.percentiles, tints[own.scenario], 0)
        ]
        if equal := answer.unweighted:
            bars.append((method_name(equal.method), equal.percentiles, PALE, -0.26))
        if stated:
            bars.append((stated.label, stated_range(stated), BLACK, 0.26))
        for source, points, tint, offset in bars:
            p05, p17, p50, p83, p95 = points
            wide, narrow, median = bar_names(
                f"{own.name}, {scenario_name(own.scenario)}, {source}", points
            )
            x = [place + (offset if has_three else 0.6 * offset + 0.08 * len(bars[1:]))] * 2
            axes.plot(x, [p05, p95], color=tint, lw=1.2, solid_capstyle="butt", label=wide)
            axes.plot(x, [p17, p83], color=tint, lw=4, solid_capstyle="butt", label=narrow)
            axes.plot(x[0], p50, "o", color="white", mec=tint, ms=4.5, zorder=3, label=median)
    names = [scenario_name(one.estimate.scenario) for one in group]
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(len(group)), names, **slant if len(axes.figure.axes) > 1 else {})
    axes.set_xlim(-0.6, len(group) - 0.4)
    axes.grid(axis="y", color="0.92")


def _estimates(groups: list[list[_Answer]]) -> Drawing:
    """A panel for each quantity, with a bar for each analysis that estimates it."""
    shown = [group[:MOST_ANALYSES] for group in groups[:MOST_QUANTITIES]]
    heights = [0.36 * len(group) + 0.1 for group in shown]
    figure, axes = panels(
        len(shown), height=sum(heights) + 0.65 * len(shown) + 0.55, height_ratios=heights
    )
    for index, (panel, group) in enumerate(zip(axes, shown, strict=True)):
        own = [one.estimate for one in group]
        titles = [one.result.settings.title or one.result.name for one in group]
        for place, answer in enumerate(group):
            if (equal := answer.unweighted) and not equal.has_end:
                name = in_data(f"{titles[place]}, equal weights, 5–95%")
                panel.plot([equal.p05, equal.p95], [place + 0.3] * 2, color=PALE, lw=2, label=name)
        tints = [colour(one.method) if one.method in METHODS else BLACK for one in own]
        draw_ranges(panel, [one.percentiles for one in own], titles, tints, own)
        panel.set_xlabel(group[0].label(60, scenario=len({one.scenario for one in own}) == 1))
        panel.set_title(letter(index) if len(shown) > 1 else "")
    methods = (one.estimate.method for group in shown for one in group)
    key = {(method_name(one), colour(one)) if one in METHODS else OTHER: 5 for one in methods}
    if has_unweighted := any(one.unweighted for group in shown for one in group):
        key["equal weights, 5–95%", PALE] = 2
    if len(key) > 1 or OTHER not in key:
        handles = [
            Line2D([], [], color=tint, lw=lw, label=name) for (name, tint), lw in key.items()
        ]
        figure.legend(handles=handles, loc="outside upper right", ncols=3)
    caption = f"Each analysis's estimate by its leading method. {RANGES}"
    if has_unweighted:
        caption += (
            " The grey line beneath is the 5–95% range with equal weights, which is the one to "
            "quote where the method has shown no skill."
        )
    if left_out := sum(map(len, groups)) - sum(map(len, shown)):
        caption += f" The table of analyses has {left_out} more."
    return Drawing(figure, caption)


def _skill(
    groups: list[list[tuple[Estimate, dict[str, Skill]]]], *, titles: list[str] | None = None
) -> Drawing:
    """Skill and coverage, with a row for each group of tests with the same units and methods."""
    methods = [list(group[0][1]) for group in groups]
    heights = [0.2 * len(own) + 0.2 for own in methods]
    height = sum(heights) + 0.45 * len(groups) + 0.4
    figure, axes = panels(
        len(groups), 2, height=height, height_ratios=heights, sharex="col", sharey="row"
    )
    for row, (group, names) in enumerate(zip(groups, methods, strict=True)):
        scores = {name: [skill[name] for _, skill in group] for name in names}
        names = sorted(names, key=lambda name: -np.mean([one.crpss for one in scores[name]]))
        skill, held = axes[2 * row : 2 * row + 2]
        for place, name in enumerate(names):
            crpss, coverage = np.transpose(
                [(one.crpss, 100 * one.coverage90) for one in scores[name]]
            )
            for panel, values in (skill, np.maximum(crpss, -1)), (held, coverage):
                look: dict[str, Any] = {"color": colour(name, place), "label": method_name(name)}
                panel.plot(
                    values, np.full(len(values), place), "o", ms=3, alpha=0.45, mew=0, **look
                )
                panel.plot(values.mean(), place, "|", ms=11, mew=2.2, **look)
        skill.set_yticks(range(len(names)), map(method_name, names))
        skill.set_ylim(len(names) - 0.4, -0.6)
        units = typeset(group[0][0].units)
        title = f"Targets in {units}" if units else "Targets without units"
        title = titles[row] if titles and row < len(titles) else title
        skill.set_title(letter(2 * row, f"{title} ({counted(len(group), 'test')})"))
        held.set_title(letter(2 * row + 1, "Coverage"))
        for panel, ideal in (skill, 0), (held, 90):
            panel.axvline(ideal, color=GREY, lw=0.8, zorder=1.8)
            panel.grid(axis="y", color="0.94")
            panel.tick_params(axis="y", length=0)
    axes[-2].set_xlabel("Skill over equal weights (CRPSS)")
    axes[-1].set_xlabel("Withheld models in the 5–95% range (%)")
    caption = (
        "Each method's skill when families of models are withheld and predicted, and how often its "
        "range holds them, which should be 90%. A dot is one test, and a bar the mean of all."
    )
    if any(one.crpss < -1 for group in groups for _, tested in group for one in tested.values()):
        caption += " A skill below −1 is drawn as −1."
    return Drawing(figure, caption)
