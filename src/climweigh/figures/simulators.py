"""What the figures of calibration, priors compared and confirmation share."""

import textwrap
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.ticker import LogLocator

from climweigh.core.analysis import AnalysisResult, Published
from climweigh.core.outcome import Estimate
from climweigh.core.units import SUPERSCRIPTS
from climweigh.figures import style
from climweigh.figures.axes import legend_lines
from climweigh.figures.distributions import RANGES, draw_ranges
from climweigh.figures.names import variant_name
from climweigh.figures.published import caveats_on, published_ranges, stated_range
from climweigh.figures.style import Drawing, Offer, axis_label, panels
from climweigh.figures.words import and_units
from climweigh.sensitivity.observables import SeriesObservable
from climweigh.sensitivity.parameters import Parameter

PROFILE = "The profile likelihood needs no prior: its bars are confidence intervals about its peak."
ARROW = "An arrow marks a limit that lies beyond the parameter's range."
MOST_SETTINGS = 24  # in one figure
WIDEST_LINEAR = 20  # the ratio of the highest value to the lowest; beyond it an axis is logarithmic


def name_of(estimate: Estimate, width: int = 48) -> str:
    """The axis label of an estimate's quantity."""
    return axis_label(estimate.name, estimate.units, width)


def power_of_ten(log: float) -> str:
    """The label of a tick at this power of ten.

    >>> power_of_ten(-2), power_of_ten(-5)
    ('0.01', '10⁻⁵')
    """
    return f"{10.0**log:.4g}" if abs(log) <= 3 else "10" + f"{log:.0f}".translate(SUPERSCRIPTS)


def parameter_value(name: str, value: float, parameter: Parameter) -> str:
    """A parameter's value with its units.

    >>> parameter_value("aerosol", -0.5, Parameter(value=-0.5, units="W m-2"))
    'aerosol = −0.5 W m⁻²'
    """
    shown = f"{round(value, 12):.3g}".replace("-", "−")
    return and_units(f"{name} = {shown}", parameter.units)


def periods_of(result: AnalysisResult) -> str:
    """A caption's sentence on the years of the main setting's observables, if they have any."""
    spans = [
        f"'{name}' in {one.period[0]}–{one.period[1]}"
        + f" ({one.truncation} EOFs, or leading patterns of variability)" * bool(one.truncation)
        for name, one in getattr(result.settings, "observables", {}).items()
        if isinstance(one, SeriesObservable)
    ]
    return f" The main setting observes {' and '.join(spans)}." if spans else ""


def across_variants(
    result: AnalysisResult, looks: Mapping[str, tuple[str, str]]
) -> Iterator[Offer]:
    """The headline's quantity under each variant. `looks` are each method's name and colour."""
    quantity = result.main.headlines[0].quantity
    found = {
        variant.label: [
            one
            for method in looks
            for one in variant.outcome.estimates
            if (one.method, one.quantity) == (method, quantity)
        ]
        for variant in result.variants
    }
    found = {label: own for label, own in found.items() if own}
    if len(found) > 1:
        yield Offer("settings", partial(_across_variants, result, found, looks), is_main=True)


def _across_variants(
    result: AnalysisResult, found: dict[str, list[Estimate]], looks: Mapping[str, tuple[str, str]]
) -> Drawing:
    lead, shown = result.main.headlines[0], list(found)[:MOST_SETTINGS]
    rows: list[tuple[tuple[float, ...], str, str]] = []  # each a bar, its colour and its source
    starts, published, names = [0], list[Published](), list[str]()
    for label in shown:
        rows += [(one.percentiles, looks[one.method][1], "") for one in found[label]]
        stated = published_ranges(result, lead.quantity, label)
        rows += [(stated_range(one), style.BLACK, one.label) for one in stated]
        published += stated
        own = [*(looks[one.method][0] for one in found[label]), *(one.label for one in stated)]
        names += [f"{variant_name(label)}, {one}" for one in own]
        starts.append(len(rows))
    figure, (axes,) = panels(height=1.2 + 0.14 * len(rows))
    bars, tints, sources = zip(*rows, strict=True)
    draw_ranges(axes, bars, names, tints)
    for place, (bar, source) in enumerate(zip(bars, sources, strict=True)):
        if source:
            end = np.nanmax(bar), place
            look: Any = {"va": "center", "size": 7, "bbox": {"fc": "white", "ec": "none", "pad": 0}}
            axes.annotate(source, end, (6, 0), textcoords="offset points", **look)
    finite = np.array(bars)[np.isfinite(bars)]
    is_log = np.nanmin(bars) > 0 and finite.max() > WIDEST_LINEAR * finite.min()
    if is_log:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    labels = [textwrap.fill(variant_name(label), 30, max_lines=3) for label in shown]
    axes.set_yticks((np.add(starts[:-1], starts[1:]) - 1) / 2, labels)
    for start in starts[1:-1]:
        axes.axhline(start - 0.5, color="0.85", lw=0.6)
    axes.set_xlabel(name_of(lead))
    legend = dict(looks.values()) | ({"published": style.BLACK} if any(sources) else {})
    figure.legend(handles=legend_lines(legend), loc="outside upper right", ncols=len(legend))
    which = "each setting" if len(shown) == len(found) else f"the first {len(shown)} settings"
    scale = ", on a logarithmic axis" * bool(is_log)
    caption = f"{lead.name} under {which} of the analysis{scale}.{periods_of(result)}"
    caption += f" {RANGES} {PROFILE}"
    if published:
        caption += f" Black marks are published values.{caveats_on(published)}"
    if np.isinf(bars).any():
        caption += f" {ARROW}"
    for one in result.variants:
        if one.label in shown and one.caveat not in ("", result.variants[0].caveat):
            caption += f" Inputs of '{variant_name(one.label)}': {one.caveat}."
    return Drawing(figure, caption)
