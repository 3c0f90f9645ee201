"""The figure of an analysis's estimate under each of its settings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from climweigh.constraint.outcome import ConstraintOutcome
from climweigh.core.analysis import AnalysisResult, Published
from climweigh.core.outcome import Estimate
from climweigh.figures.axes import estimate_name
from climweigh.figures.distributions import RANGES, draw_ranges
from climweigh.figures.names import method_name, scenario_name, variant_name
from climweigh.figures.published import caveats_on, published_of, stated_range
from climweigh.figures.style import (
    BLACK,
    GREY,
    Drawing,
    Offer,
    axis_label,
    colour,
    in_data,
    panels,
)

MOST_LABELLED = 40  # variants
NOTICEABLE = 0.05  # the shift of a percentile, as a share of the span of all bars


@dataclass(frozen=True)
class _Bar:
    """One row of a figure of variants."""

    variant: str
    estimate: Estimate


def variants(result: AnalysisResult) -> Iterator[Offer]:
    """The estimate under every setting, unless none of them changes it.

    It is a main figure if some setting moves a percentile by a noticeable share of the range.
    """
    blocks = _blocks(result)
    if (shift := max(map(_largest_shift, blocks), default=0)) > 1e-9:
        yield Offer("variants", partial(_variants, result, blocks), is_main=shift > NOTICEABLE)


def _blocks(result: AnalysisResult) -> list[list[_Bar]]:
    """The headline's bars, then those of each other method whose own settings are varied.

    Each block starts with the main setting. Estimates in other units are left out.
    """
    if not result.main.headlines:
        return []
    main = result.main.headlines[0]
    leading: list[_Bar] = []
    others: dict[str, list[_Bar]] = {}
    before = {one.method: one for one in result.main.estimates if one.quantity == main.quantity}
    for variant in result.variants:
        paths = [_keys_of(result, one) for one in variant.changed]
        varied = {path[1] if path[0] == "methods" and path[1:] else "" for path in paths}
        own = [
            one
            for one in variant.outcome.estimates
            if one.method in varied and one.quantity == main.quantity and not one.headline
        ]
        for one in own if "" not in varied else ():
            first = [_Bar("", before[one.method])] if one.method in before else []
            others.setdefault(one.method, first).append(_Bar(variant.label, one))
        if not varied or varied - {one.method for one in own}:
            found = variant.outcome.headlines
            leading += [_Bar(variant.label, one) for one in found if one.units == main.units]
    return [block for block in (leading, *others.values()) if len(block) > 1]


def _keys_of(result: AnalysisResult, path: str) -> list[str]:
    """The keys in a dotted path, without any that only lead to this analysis."""
    return path.removeprefix(f"analyses.{result.name}.").split(".")


def _largest_shift(block: list[_Bar]) -> float:
    """The most that any percentile differs from the first bar's, as a share of all their span."""
    table = np.array([bar.estimate.percentiles for bar in block])
    finite = np.isfinite(table)
    if (finite != finite[0]).any():
        return np.inf
    table = table[:, finite[0]]
    return float(np.abs(table - table[0]).max() / (np.ptp(table) or 1)) if table.size else 0.0


def _variants(result: AnalysisResult, blocks: list[list[_Bar]], *, main_name: str = "") -> Drawing:
    """A bar for each setting. The option `main_name` is the label of the main setting's bar."""
    main_name = main_name or _main_name(result)
    bars = [bar for block in blocks for bar in block]
    estimates = [bar.estimate for bar in bars]
    main, labelled = estimates[0], len(bars) <= MOST_LABELLED
    methods = dict.fromkeys(one.method for one in estimates)
    tints = {method: colour(method, index) for index, method in enumerate(methods)}
    figure, (axes,) = panels(height=0.28 * min(len(bars), MOST_LABELLED) + 1.2)
    draw_ranges(
        axes,
        [one.percentiles for one in estimates],
        [variant_name(bar.variant) if bar.variant else main_name for bar in bars],
        [tints[one.method] for one in estimates],
        estimates,
    )
    starts = np.cumsum([0, *map(len, blocks)])
    for start, end in pairwise(starts):
        if np.isfinite(median := estimates[start].p50):
            axes.vlines(median, start - 0.5, end - 0.5, color=GREY, lw=0.8, ls="--", zorder=1)
        if start:
            axes.axhline(start - 0.5, color="0.8", lw=0.8)
    if not labelled:
        axes.set_yticks(starts[:-1], [main_name] * len(blocks))
    for method, tint in tints.items():
        axes.plot([], [], color=tint, lw=5, label=method_name(method))
    stated = _draw_published(axes, result, bars)
    figure.legend(loc="outside upper right", ncols=3)
    label, subject = _shared_label(result, estimates)
    axes.set_xlabel(label)
    caption = f"{subject} with each alternative setting"
    caption += ", in the order of the report's table" * (not labelled) + "."
    caption += _main_values(result)
    if any(not one.headline for one in estimates):
        caption += " A setting that belongs to one method is shown with that method's estimate."
    caption += f" {RANGES}"
    caption += " Dashes mark the median under the main setting." * bool(np.isfinite(main.p50))
    if main.has_end and any(np.isinf(one.p95) for one in estimates):
        caption += " An arrow is a range that goes on beyond the end of the record."
    caption += " Published values are in black, below ours." * bool(stated)
    return Drawing(figure, caption + caveats_on(stated))


def _main_values(result: AnalysisResult) -> str:
    """A caption's sentence on what the main setting has for the analysis's keys under `vary`."""
    settings, values = result.settings.model_dump(), []
    varied = (path for one in result.variants for path in one.changed if f"{path}=" in one.label)
    for path in dict.fromkeys(varied):
        value: Any = settings
        for key in _keys_of(result, path):
            value = value.get(key) if isinstance(value, dict) else None
        if isinstance(value, list | tuple) and all(isinstance(one, str) for one in value):
            value = "+".join(value) or None
        if isinstance(value, str | int | float):
            values.append(f"{path}={value}")
    return f" The main setting has {variant_name('; '.join(values))}." if values else ""


def _main_name(result: AnalysisResult) -> str:
    """The main setting's label: its region, scenario, season and period, as far as they vary."""
    asked = []
    for outcome in (one.outcome for one in result.variants):
        if isinstance(outcome, ConstraintOutcome):
            question, own = outcome.inputs.question, outcome.headlines[0]
            when = f"{question.level:g} K" if question.level else ""
            when = own.name if own.is_date else when or "–".join(map(str, question.period))
            asked.append((question.region, scenario_name(own.scenario), question.season, when))
    words = [one[0] for one in zip(*asked, strict=True) if one[0] and len(set(one) - {""}) > 1]
    return f"{', '.join(words)} (main)" if words else "main setting"


def _shared_label(result: AnalysisResult, estimates: Sequence[Estimate]) -> tuple[str, str]:
    """The axis label and the caption's subject, which say only what holds for every bar."""
    main = estimates[0]
    if any(one.name != main.name for one in estimates):
        if all(one.is_date for one in estimates):
            return "Year in which the level is reached", "The year of crossing"
        name = f"{main.name}, unless the row names another quantity"
        return axis_label(name, main.shown_units, 60), "The estimate"
    if any(one.scenario != main.scenario for one in estimates):
        main = replace(main, scenario="")
    name = estimate_name([one.outcome for one in result.variants], main)
    return axis_label(name, main.shown_units, 60), f"{name},"


def _draw_published(axes: Axes, result: AnalysisResult, bars: list[_Bar]) -> list[Published]:
    """Each bar's published centre and widest range. Returns the entries that are drawn."""
    named, drawn = set[str](), []
    for place, bar in enumerate(bars):
        own = bar.estimate
        for one in published_of(result, own.quantity, bar.variant):
            if one.method == own.method or (own.headline and not one.method):
                values = np.array(stated_range(one))
                is_mean = np.isnan(values[2]) and "mean" in one.values
                outer = np.isfinite(values[[0, 4]]).all()
                ends = values[[0, 4] if outer else [1, 3]]
                what = ["mean" if is_mean else "median"]
                what += ["5–95%" if outer else "17–83%"] * bool(np.isfinite(ends).all())
                name = f"{one.label or one.source}: {' and '.join(what)}"
                name = name if len(name) < 60 else f"published {' and '.join(what)}"
                centre = one.values["mean"] if is_mean else values[2]
                axes.plot(ends, [place + 0.32] * 2, color=BLACK, lw=0.8, label=in_data(name))
                label = in_data(name) if name in named else name
                axes.plot(centre, place + 0.32, "D", color=BLACK, ms=3, label=label)
                named.add(name)
                drawn.append(one)
    return drawn
