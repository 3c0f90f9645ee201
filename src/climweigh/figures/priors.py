"""The figures of priors compared on one likelihood: densities, Jeffreys' prior and coverage."""

import textwrap
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Annotated, Any, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from pydantic import Field, PositiveFloat

from climweigh.core.analysis import AnalysisResult, Published
from climweigh.core.types import Array
from climweigh.figures import style
from climweigh.figures.axes import separate_rows
from climweigh.figures.distributions import bar_names
from climweigh.figures.names import PRIORS
from climweigh.figures.posteriors import DENSITY
from climweigh.figures.published import caveats_on, published_ranges, stated_range
from climweigh.figures.simulators import across_variants, name_of
from climweigh.figures.style import Drawing, Offer, in_data, letter, panels
from climweigh.figures.surfaces import prior_surface
from climweigh.sensitivity.priors_compared import Misses, PriorMethod, PriorsCompared, PriorsOutcome

LINES = {
    "jeffreys": (style.RED, "-"),
    "transformation": (style.BLACK, "--"),
    "profile": (style.SKY, "-"),
    "uniform": (style.BLUE, "-"),
    "uniform-feedback": (style.GREEN, "-"),
    "uniform-tcr": (style.ORANGE, "-"),
    "uniform-observables": (style.PINK, "-"),
    "no-jacobian": (style.GREY, "--"),
    "no-jacobian-feedback": (style.GREEN, "--"),
    "no-jacobian-tcr": (style.ORANGE, "-."),
}
#: Each method's name, colour and line.
LOOKS = {method: (PRIORS[method], *look) for method, look in LINES.items()}
MAIN: tuple[PriorMethod, ...] = ("jeffreys", "profile", "uniform")
FROM_DENSITIES = (
    "Methods marked 'from densities' take the observables' probability densities for likelihoods."
)
Methods = Annotated[list[PriorMethod], Field(min_length=1)]


def draw(result: AnalysisResult[PriorsOutcome]) -> Iterator[Offer]:
    """The densities, the prior, the coverage test and the variants."""
    outcome, parameters = result.main, cast(PriorsCompared, result.settings).parameters
    yield Offer("densities", partial(_densities, result), is_main=True)
    yield Offer("bounds", partial(_bounds, result))
    if outcome.jeffreys:
        yield Offer(
            "prior", partial(prior_surface, outcome.jeffreys, parameters, "Jeffreys' prior")
        )
    if outcome.coverage:
        yield Offer("coverage", partial(_coverage, outcome.coverage), is_main=True)
    yield from across_variants(result, {method: LOOKS[method][:2] for method in MAIN})


def _curves(
    axes: Axes, outcome: PriorsOutcome, methods: Sequence[str], up_to: float | None
) -> float:
    """Draw the densities of the methods that have one, and give the end of the axis."""
    for method in methods:
        name, tint, line = LOOKS[method]
        if not any(LOOKS[other][2] == "-" for other in methods):  # no solid line to tell it from
            line = "-"
        if method != "profile":
            width = 2.2 if method == "jeffreys" else 1.3
            density = outcome.densities[method]
            axes.plot(outcome.sensitivity, density, line, color=tint, lw=width, label=name)
    ends = [end for method in methods if np.isfinite(end := outcome.estimate(method).p95)]
    right = up_to or 1.1 * max(ends, default=outcome.sensitivity[-1])
    axes.set(ylabel=DENSITY, xlim=(0, right), ylim=(0, None))
    return right


def _published(result: AnalysisResult[PriorsOutcome], method: str) -> list[Published]:
    headline = result.main.headlines[0].method
    return [one for one in published_ranges(result, "S") if (one.method or headline) == method]


def _densities(
    result: AnalysisResult[PriorsOutcome],
    *,
    methods: Methods | None = None,
    up_to: PositiveFloat | None = None,
) -> Drawing:
    """The densities of these `methods` above their boxes, for sensitivities `up_to` a value."""
    outcome = result.main
    shown: Sequence[str] = methods or list(dict.fromkeys([outcome.headlines[0].method, *MAIN]))
    boxes = []
    for method in shown:
        one, (p10, p90) = outcome.estimate(method), outcome.deciles[method]
        boxes.append(([one.p05, p10, one.p50, p90, one.p95], *LOOKS[method]))
    stated = {one.label: one for method in shown for one in _published(result, method)}
    lower = 0.4 + 0.28 * len(boxes)
    figure, (top, bottom) = panels(2, height=2.9 + lower, sharex=True, height_ratios=[2.3, lower])
    right = _curves(top, outcome, shown, up_to)
    for place, (method, (points, name, tint, line)) in enumerate(zip(shown, boxes, strict=True)):
        _box(bottom, points, place, (name, tint, line), right)
        for entry in _published(result, method):
            values = np.array(stated_range(entry))[::2]
            _mark(bottom, values, place + 0.38, right, entry.label, list(stated))
    bottom.set_yticks(range(len(boxes)), [textwrap.fill(box[1], 26) for box in boxes])
    bottom.set(ylim=(len(boxes) - 0.3, -0.6), xlabel=name_of(outcome.estimates[0]))
    bottom.tick_params(axis="y", length=0)
    bottom.grid(axis="x", color="0.92")
    _legend(top, bottom)
    caption = (
        "Climate sensitivity from the same two observations by each method. Whiskers end at 5 and "
        "95%, boxes at 10 and 90%, and the bar is the median."
    )
    if "profile" in shown:
        caption += " The profile likelihood needs no prior, and has confidence limits and a peak."
    if any(points[-1] > right for points, *_ in boxes):
        caption += " A bound beyond the axis is written beside it."
    return Drawing(figure, caption + _remarks(shown, stated.values()))


def _bounds(
    result: AnalysisResult[PriorsOutcome],
    *,
    methods: Methods | None = None,
    up_to: PositiveFloat | None = None,
) -> Drawing:
    """The densities of these `methods`, each with an upright bar at its 95% bound."""
    outcome = result.main
    shown: Sequence[str] = methods or [method for method in LOOKS if method.startswith("uniform")]
    figure, (axes,) = panels(width=6, height=3.6)
    right = _curves(axes, outcome, shown, up_to)
    top = axes.get_ylim()[1]
    stated = {one.label: one for method in shown for one in _published(result, method)}
    in_order = sorted(shown, key=lambda method: outcome.estimate(method).p95)
    for number, method in enumerate(in_order):
        bound, tint = outcome.estimate(method).p95, LOOKS[method][1]
        place, height = min(bound, right), top * (0.62 - 0.45 * number / len(shown))
        axes.vlines(place, 0, height, tint, lw=0.9, clip_on=False)
        text = f"{bound:.1f} K" if np.isfinite(bound) else "no bound"
        text += " →" * bool(bound > right)
        axes.annotate(text, (place, height), (-2, 2), textcoords="offset points", size=8)
        for entry in _published(result, method):
            _mark(
                axes,
                np.array(stated_range(entry))[-1:],
                0.04 * top,
                right,
                entry.label,
                list(stated),
            )
    axes.set_xlabel(name_of(outcome.estimates[0]))
    _legend(axes)
    caption = "Climate sensitivity under each prior. Upright bars mark the 95% bounds."
    return Drawing(figure, caption + _remarks(shown, stated.values()))


def _remarks(methods: Sequence[str], published: Collection[Published]) -> str:
    remark = f" {FROM_DENSITIES}" * any(one.startswith("no-jacobian") for one in methods)
    if published:
        remark += f" Markers are the published values of those percentiles.{caveats_on(published)}"
    return remark


def _legend(axes: Axes, *others: Axes) -> None:
    """A legend of these axes, in which each label stands once."""
    lines = {str(one.get_label()): one for each in (axes, *others) for one in each.lines}
    if handles := [one for label, one in lines.items() if not label.startswith("_")]:
        axes.legend(handles=handles, loc="upper right")


def _mark(axes: Axes, values: Array, y: float, right: float, label: str, labels: list[str]) -> None:
    """Published values, in the marker of their source. One beyond the axis is written out."""
    marker, x = "^Ds*"[labels.index(label) % 4], np.minimum(values, right)
    look: Any = {"color": style.INDIGO, "ms": 4.5, "clip_on": False, "zorder": 4}
    axes.plot(x, [y] * len(x), marker, label=f"published: {label}", **look)
    for value in values[values > right]:
        _beyond(axes, value, y, right, style.INDIGO)


def _beyond(axes: Axes, value: float, y: float, right: float, tint: str) -> None:
    text = f"{value:.1f}" if np.isfinite(value) else "none"
    axes.annotate(
        text, (right, y), (6, 0), textcoords="offset points", va="center", size=7, color=tint
    )


def _box(
    axes: Axes, points: list[float], place: int, look: tuple[str, str, Any], right: float
) -> None:
    """A box and whiskers from the 5, 10, 50, 90 and 95% points. `look` is one of the `LOOKS`."""
    name, tint, line = look
    lowest, low, median, high, highest = np.clip(points, 0, right)
    wide, _, middle = bar_names(name, np.where(np.greater(points, right), np.inf, points).tolist())
    box: Any = {"fc": "white", "ec": tint, "ls": line, "lw": 1.2, "zorder": 2}
    axes.fill_between(
        [low, high], place - 0.2, place + 0.2, label=in_data(f"{name}, 10–90%"), **box
    )
    axes.hlines(place, lowest, highest, tint, line, lw=1.2, zorder=1.9, label=wide)
    for value, reach, label in (lowest, 0.15, wide), (median, 0.2, middle), (highest, 0.15, wide):
        axes.vlines(value, place - reach, place + reach, tint, lw=1.5, zorder=3, label=label)
    if points[0] < 0:
        axes.plot(0, place, "<", color=tint, clip_on=False)
    if points[-1] > right:
        axes.plot(right, place, ">", color=tint, clip_on=False, zorder=4)
        _beyond(axes, points[-1], place, right, tint)


def _coverage(misses: list[Misses]) -> Drawing:
    truths = list(dict.fromkeys(one.truth_name for one in misses))
    figure, both = panels(1, 2, height=4.6, sharex=True, sharey=True)
    error = 200 * np.sqrt(0.05 * 0.95 / misses[0].draws)
    sides = {"below": "Truth below the 5% limit", "above": "Truth above the 95% limit"}
    for index, (axes, (side, title)) in enumerate(zip(both, sides.items(), strict=True)):
        axes.axvspan(5 - error, 5 + error, color="0.88", lw=0)
        for number, truth in enumerate(truths):
            shares = {
                one.method: 100 * getattr(one, side) for one in misses if one.truth_name == truth
            }
            axes.plot(
                [shares[method] for method in LOOKS],
                np.arange(len(LOOKS)) + 0.6 * ((number + 0.5) / len(truths) - 0.5),
                "os^Dv"[number % 5],
                ms=3.5,
                clip_on=False,
                label=None if index else truth,
            )
        separate_rows(axes, len(LOOKS), 0.6)
        axes.set(title=letter(index, title), xlabel="Share of simulations (%)")
        axes.tick_params(axis="y", length=0)
    both[0].set_yticks(range(len(LOOKS)), [textwrap.fill(one[0], 26) for one in LOOKS.values()])
    both[0].set_ylim(len(LOOKS) - 0.5, -0.5)
    figure.legend(
        loc="outside upper center",
        ncols=5,
        handletextpad=0,
        columnspacing=1,
        title="True sensitivity, S (K), and root of ocean diffusivity, k (cm/√s)",
        title_fontsize=8,
    )
    caption = (
        f"How often each method misses a known truth in {misses[0].draws:,} simulated sets of "
        "observations, for true values of the sensitivity S (K) and the root of ocean diffusivity "
        "k (cm/√s). The grey band is the ideal 5%, within two standard errors of the simulation. "
        f"TCR is the transient climate response. {FROM_DENSITIES}"
    )
    rows = [(LOOKS[one.method][0], one.truth_name, one.below, one.above) for one in misses]
    columns = ["method", "truth", "share_below", "share_above"]
    return Drawing(figure, caption, pd.DataFrame(rows, columns=columns))
