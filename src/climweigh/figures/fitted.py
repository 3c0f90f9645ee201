"""Simulated against observed: how well calibrated simulators follow their observations."""

import textwrap
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from climweigh.core.types import Array
from climweigh.figures import style
from climweigh.figures.names import OBSERVABLES
from climweigh.figures.simulators import parameter_value
from climweigh.figures.style import Drawing, letter, panels
from climweigh.figures.words import capital
from climweigh.sensitivity.fitted import FittedObservable, FittedSimulator
from climweigh.sensitivity.observables import PointObservable, SeriesObservable
from climweigh.sensitivity.parameters import Parameter

MOST_PANELS = 9
MOST_NAMED = 30  # outputs of a table that are named on the axis
UNITS = {"surface": "K", "heat": "ZJ"}  # of the `OBSERVABLES`


def simulated_and_observed(
    fits: Mapping[str, FittedSimulator],
    parameters: Mapping[str, Mapping[str, Parameter]],
    colours: Mapping[str, str],
    remark: str,
) -> Drawing:
    """A panel for each observable. The mappings are by model, and `remark` joins the caption."""
    every = next(iter(fits.values())).observables
    shown = every[:MOST_PANELS]
    columns = min(len(shown), 3)
    rows = -(-len(shown) // columns)
    ratios = [1 if len(one.observed) == 1 else 2.6 for one in shown] if rows == 1 else None
    width = style.WIDE if columns > 1 else 5.4
    figure, each = panels(rows, columns, width=width, height=0.8 + 2.8 * rows, width_ratios=ratios)
    table = []
    for index, (one, axes) in enumerate(zip(shown, each, strict=False)):
        x = _frame(axes, one)
        for number, (model, fit) in enumerate(fits.items()):
            own = fit.observables[index]
            at = _simulated(axes, x, own, colours[model], 0.5 * (number + 1) / (len(fits) + 1))
            values = {"x": at, "value": own.best, "p05": own.low, "p95": own.high}
            table.append(pd.DataFrame({"observable": one.name, "series": model} | values))
        errors = one.sd if one.sd.any() else None
        axes.errorbar(x, one.observed, errors, fmt="o", color="black", ms=4, lw=1, zorder=4)
        values = {"x": x, "value": one.observed, "sd": one.sd}
        table.append(pd.DataFrame({"observable": one.name, "series": "observed"} | values))
        if len(shown) > 1:
            axes.set_title(letter(index, one.name))
    for spare in each[len(shown) :]:
        spare.remove()
    has_errors = any(one.sd.any() for one in shown)
    label = "observed" + ", ± 1 standard deviation" * has_errors
    handles = [Line2D([], [], color="black", marker="o", ms=4, ls="", label=label)]
    for model, fit in fits.items():
        own_parameters = parameters[model]
        best = ", ".join(
            parameter_value(name, value, own_parameters[name])
            for name, value in fit.best.items()
            if own_parameters[name].count > 1
        )
        label = textwrap.fill(f"{model} (best fit: {best})" if best else model, int(15 * width))
        handles.append(Line2D([], [], color=colours[model], lw=2, label=label))
    figure.legend(handles=handles, loc="outside upper left")
    caption = _caption(shown, len(every), remark)
    return Drawing(figure, caption, pd.concat(table, ignore_index=True))


def _caption(shown: list[FittedObservable], count: int, remark: str) -> str:
    which = "observations" if len(shown) == count else f"first {len(shown)} observables"
    caption = (
        f"The {which} beside the values simulated after calibration on them. Shading is the 5–95% "
        f"range over the calibrated parameters, without the observations' errors. {remark}"
    )
    for one in shown:
        if (kept := one.settings.truncation or np.inf) < len(one.observed):
            caption += f" '{one.name}' is filtered to its leading patterns (EOFs: {kept} kept)."
    return caption


def _frame(axes: Axes, one: FittedObservable) -> Array:
    """Label the axes, and give the places of the observed values."""
    settings, places = one.settings, np.arange(len(one.observed), dtype=float)
    if isinstance(settings, PointObservable):
        axes.set(xlabel="Time", ylabel=one.name)
        return np.array(settings.times)
    if not isinstance(settings, SeriesObservable):
        axes.set(xlabel="Output", ylabel=one.name, xlim=(-0.5, len(places) - 0.25))
        if len(places) <= MOST_NAMED:
            axes.set_xticks(places, settings.columns, rotation=90 if len(places) > 3 else 0)
        return places
    name, units = capital(OBSERVABLES[settings.of]), UNITS[settings.of]
    (first, last), years = settings.period, settings.years
    if settings.statistic == "trend":
        per = f"{years} years" if years > 1 else "year"
        axes.set_ylabel(f"{name} trend\n({units} per {per})")
        axes.set_xticks(places, [f"{first}–{last}"])
        axes.set_xlim(-0.3, 0.65)
        return places
    start, end = settings.baseline or settings.period
    axes.set_ylabel(f"{name}\nrelative to {start}–{end} ({units})")
    axes.set_xlabel(f"Middle of each {years}-year mean" if years > 1 else "Year")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    return first + years * places + (years - 1) / 2


def _simulated(axes: Axes, x: Array, one: FittedObservable, tint: str, shift: float) -> Array:
    """A line in a band, or where the values form no series, a dash in a bar beside each."""
    is_series = len(x) > 1 and isinstance(one.settings, PointObservable | SeriesObservable)
    at = x if one.times is None else one.times
    if is_series:
        order = np.argsort(at)
        axes.fill_between(at[order], one.low[order], one.high[order], color=tint, alpha=0.2, lw=0)
        if one.best is not None:
            axes.plot(at[order], one.best[order], color=tint)
    else:
        axes.vlines(at + shift, one.low, one.high, tint, lw=10, alpha=0.35)
        if one.best is not None:
            axes.plot(at + shift, one.best, "_", color=tint, ms=10, mew=2)
    return at
