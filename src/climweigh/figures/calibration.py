"""The figures of a calibration: marginals, the prior, the fit and the joint regions."""

from collections.abc import Iterator
from functools import partial
from typing import cast

import numpy as np

from climweigh.core.analysis import AnalysisResult
from climweigh.core.types import Array
from climweigh.figures import style
from climweigh.figures.axes import legend_lines
from climweigh.figures.distributions import NO_BAR, RANGES, draw_ranges
from climweigh.figures.fitted import simulated_and_observed
from climweigh.figures.names import CALIBRATIONS
from climweigh.figures.published import published_ranges, stated_range
from climweigh.figures.simulators import ARROW, PROFILE, across_variants, name_of
from climweigh.figures.style import Drawing, Offer, letter, panels
from climweigh.figures.surfaces import prior_surface, region
from climweigh.sensitivity.calibration import Calibration, CalibrationOutcome

COLOURS = {"objective": style.RED, "profile": style.SKY, "uniform": style.BLUE}
#: Each method's name and colour.
LOOKS = {method: (CALIBRATIONS[method], tint) for method, tint in COLOURS.items()}


def draw(result: AnalysisResult[CalibrationOutcome]) -> Iterator[Offer]:
    """The marginals, the fit, the joint regions, the conversion factor and the variants."""
    outcome, parameters = result.main, cast(Calibration, result.settings).parameters
    yield Offer("marginals", partial(_marginals, result), is_main=True)
    if outcome.fit:
        name = "simulated"
        fit = {name: outcome.fit}, {name: parameters}, {name: style.RED}
        remark = "The prior is the objective one."
        yield Offer("fit", partial(simulated_and_observed, *fit, remark))
    if outcome.factor:
        yield Offer("joint", partial(_joint, outcome))
        yield Offer(
            "factor", partial(prior_surface, outcome.factor, parameters, "The objective prior")
        )
    yield from across_variants(result, LOOKS)


def _marginals(result: AnalysisResult[CalibrationOutcome]) -> Drawing:
    outcome = result.main
    count = len(outcome.curves)
    width = max(style.NARROW, 2.4 * count)
    figure, axes = panels(2, count, width=width, height=4.1, sharex="col", height_ratios=[2, 1])
    published = {name: published_ranges(result, name) for name in outcome.curves}
    sources = dict.fromkeys(one.label for own in published.values() for one in own)
    tints = dict(LOOKS.values()) | dict.fromkeys(sources, style.BLACK)
    for i, (name, curves) in enumerate(outcome.curves.items()):
        top, bottom, x = axes[i], axes[count + i], curves.axis
        peak = max(density.max() for density in curves.densities.values())
        for method, (label, tint) in LOOKS.items():
            is_profile = method == "profile"
            y = curves.profile * peak if is_profile else curves.densities[method]
            top.plot(*between_nodes(x, y), "--" if is_profile else "-", color=tint, label=label)
        top.set(title=letter(i), ylim=(0, None))
        bars = {one.label: stated_range(one) for one in published[name]}
        bars |= {look[0]: outcome.estimate(key, name).percentiles for key, look in LOOKS.items()}
        draw_ranges(bottom, [bars.get(one, NO_BAR) for one in tints], [*tints], [*tints.values()])
        bottom.tick_params(labelleft=i == 0)
        bottom.locator_params(axis="x", nbins=7, steps=[1, 2, 5, 10])
        bottom.set_xlabel(name_of(outcome.estimate("uniform", name), 24))
        low, high = bottom.dataLim.intervalx
        margin = 0.15 * (high - low)
        if margin > 0:
            bottom.set_xlim(max(low - margin, min(x[0], low - margin / 5)), high + margin / 2)
    axes[0].set_ylabel("Probability density\n(per unit of the parameter)")
    figure.legend(handles=axes[0].lines, loc="outside upper right", ncols=3)
    caption = (
        "Each parameter's probability density under the objective and the uniform prior, and its "
        f"profile likelihood scaled to the same height. A curve that stops above zero has reached "
        f"the end of the grid. {RANGES} {PROFILE}"
    )
    if any(np.isinf(one.percentiles).any() for one in outcome.estimates):
        caption += f" {ARROW}"
    return Drawing(figure, caption + " Black bars are published ranges." * bool(sources))


def between_nodes(x: Array, y: Array) -> tuple[Array, Array]:
    """A smooth curve through a density's values on a grid, which never goes below zero."""
    slope, step, t = np.gradient(y, x), np.diff(x)[:, None], np.arange(4) / 4
    rise = np.diff(y)[:, None]
    bend = (1 - t) * (slope[:-1, None] * step - rise) - t * (slope[1:, None] * step - rise)
    curve = y[:-1, None] + t * rise + t * (1 - t) * bend  # a cubic in each step
    return np.append(x[:-1, None] + t * step, x[-1]), np.append(curve, y[-1]).clip(0)


def _joint(outcome: CalibrationOutcome) -> Drawing:
    pairs = outcome.pairs
    columns = min(len(pairs), 3)
    rows = -(-len(pairs) // columns)
    figure, axes = panels(
        rows, columns, width=max(style.NARROW, 2.4 * columns), height=0.6 + 2.4 * rows
    )
    tints = {method: COLOURS[method] for method in ("objective", "uniform")}
    for index, (pair, one) in enumerate(zip(pairs, axes, strict=False)):
        x, y = (outcome.curves[name].axis for name in (pair.first, pair.second))
        for method, tint in tints.items():
            for share, width in (0.5, 1.8), (0.9, 0.9):
                region(one, x, y, pair.densities[method], share, colors=tint, linewidths=width)
        one.set_xlabel(name_of(outcome.estimate("uniform", pair.first), 26))
        one.set_ylabel(name_of(outcome.estimate("uniform", pair.second), 26))
        one.set_title(letter(index))
    for spare in axes[len(pairs) :]:
        spare.remove()
    figure.legend(
        handles=legend_lines(dict(LOOKS[key] for key in tints)), loc="outside upper right", ncols=2
    )
    caption = (
        "The smallest regions that hold 50% (thick) and 90% (thin) of each pair's posterior, the "
        "other parameters integrated out. A region that is open runs into the grid's end."
    )
    return Drawing(figure, caption)
