"""The figures of a simulator on a grid: calibration, priors compared, and confirmation."""

import textwrap
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from climweigh.core.analysis import AnalysisResult
from climweigh.core.outcome import PERCENTILES, Estimate, Evidence
from climweigh.core.types import Array
from climweigh.core.units import SUPERSCRIPTS
from climweigh.figures import style
from climweigh.figures.distributions import NO_BAR, RANGES, draw_ranges
from climweigh.figures.style import CYCLE, NARROW, Drawing, Offer, axis_label, letter, panels
from climweigh.sensitivity.calibration import CalibrationOutcome, ConversionFactor
from climweigh.sensitivity.confirmation import ConfirmationOutcome, method_name
from climweigh.sensitivity.priors_compared import JeffreysSurfaces, Misses, PriorsOutcome

PROFILE = "The profile's bars are confidence intervals about its peak; an arrow marks no bound."

COLOURS = {"objective": style.RED, "profile": style.SKY, "uniform": style.BLUE}

#: Each method's name, colour and line.
LOOKS = {
    "jeffreys": ("Jeffreys' prior", style.RED, "-"),
    "transformation": ("transformation of variables", style.BLACK, ":"),
    "profile": ("profile likelihood", style.SKY, "-"),
    "uniform": ("uniform in S", style.BLUE, "-"),
    "uniform-feedback": ("uniform in feedback", style.GREEN, "-"),
    "uniform-tcr": ("uniform in TCR", style.ORANGE, "-"),
    "uniform-observables": ("uniform in the observables", style.PINK, "-"),
    "no-jacobian": ("no Jacobian: S", style.BLUE, "--"),
    "no-jacobian-feedback": ("no Jacobian: feedback", style.GREEN, "--"),
    "no-jacobian-tcr": ("no Jacobian: TCR", style.ORANGE, "--"),
}


def name_of(estimate: Estimate, width: int = 48) -> str:
    """The axis label of an estimate's quantity."""
    return axis_label(estimate.name, estimate.units.replace(" ", "\N{NO-BREAK SPACE}"), width)


def power_of_ten(log: float) -> str:
    """A tick's label.

    >>> power_of_ten(-2), power_of_ten(-5)
    ('0.01', '10⁻⁵')
    """
    return f"{10.0**log:.4g}" if abs(log) <= 3 else "10" + f"{log:.0f}".translate(SUPERSCRIPTS)


def legend_lines(colours: Mapping[str, str]) -> list[Line2D]:
    """Handles for a legend."""
    return [Line2D([], [], color=tint, lw=2, label=name) for name, tint in colours.items()]


def region(axes: Axes, x: Array, y: Array, density: Array, share: float, **style: Any) -> None:
    """Outline the smallest region that holds this share of a density (x, y) on an even grid."""
    ordered = np.sort(density, axis=None)[::-1]
    level = ordered[np.searchsorted(np.cumsum(ordered), share * ordered.sum())]
    if density.min() < level < density.max():
        i, j = (_around(density >= level, axis) for axis in (1, 0))
        axes.contour(x[i], y[j], density[i, j].T, [level], **style)


def _around(inside: Array, axis: int) -> slice:
    """The part of the other axis that a region takes up, and a margin."""
    first, last = np.flatnonzero(inside.any(axis=axis))[[0, -1]]
    return slice(max(first - 2, 0), last + 3)


def surface(axes: Axes, x: Array, y: Array, values: Array, label: str) -> None:
    """Shade a function (x, y) whose peak is 1, on a log scale."""
    lowest = int(np.clip(np.floor(np.log10(np.nanmin(values) + 1e-300)), -5, -1))
    levels = np.logspace(lowest, 0, -4 * lowest + 1)
    shown = np.maximum(values, levels[0] * 0.99).T
    shades = axes.contourf(x, y, shown, levels, norm=LogNorm(), cmap="cividis", extend="min")
    axes.set(xlim=x[[0, -1]], ylim=y[[0, -1]])
    assert axes.figure
    powers, bar = range(lowest, 1), axes.figure.colorbar(shades, ax=axes, label=label)
    bar.set_ticks(
        [10.0**power for power in powers], labels=[power_of_ten(power) for power in powers]
    )


def across_variants(result: AnalysisResult, colours: Mapping[str, str]) -> Iterator[Offer]:
    """The headline's quantity by these methods, under each variant."""
    lead = result.main.headlines[0]
    found = {
        variant.label: [
            one
            for method in colours
            for one in variant.outcome.estimates
            if (one.method, one.quantity) == (method, lead.quantity)
        ]
        for variant in result.variants
    }
    variants = [label for label, own in found.items() if own]
    if len(variants) > 1:
        draw = partial(_across_variants, lead, {label: found[label] for label in variants}, colours)
        yield Offer("settings", draw, is_main=True)


def _across_variants(
    lead: Estimate, found: dict[str, list[Estimate]], colours: Mapping[str, str]
) -> Drawing:
    variants = list(found)
    shown = variants[:24]
    rows = [(label, one) for label in shown for one in found[label]]
    figure, (axes,) = panels(height=1.2 + 0.15 * len(rows))
    tints = [colours[one.method] for _, one in rows]
    draw_ranges(axes, [one.percentiles for _, one in rows], [""] * len(rows), tints)
    places = [[i for i, (label, _) in enumerate(rows) if label == name] for name in shown]
    labels = [textwrap.fill(name or "main setting", 32, max_lines=3) for name in shown]
    axes.set_yticks([np.mean(group) for group in places], labels)
    for group in places[1:]:
        axes.axhline(group[0] - 0.5, color="0.85", lw=0.6)
    axes.set_xlabel(name_of(lead))
    figure.legend(handles=legend_lines(colours), loc="outside upper right", ncols=len(colours))
    which = "each setting" if shown == variants else f"the first {len(shown)} settings"
    return Drawing(figure, f"The estimates under {which}. {RANGES} {PROFILE}")


# Calibration


def calibration(result: AnalysisResult[CalibrationOutcome]) -> Iterator[Offer]:
    """The marginals, the joint regions, the conversion factor and the variants."""
    yield Offer("marginals", partial(_marginals, result), is_main=True)
    if factor := result.main.factor:
        yield Offer("joint", partial(_joint, result.main))
        yield Offer("factor", partial(_factor, result.main, factor))
    yield from across_variants(result, COLOURS)


def _marginals(result: AnalysisResult[CalibrationOutcome]) -> Drawing:
    outcome = result.main
    count = len(outcome.curves)
    width = max(style.NARROW, 2.4 * count)
    figure, axes = panels(2, count, width=width, height=3.9, sharex="col", height_ratios=[2, 1])
    published = [
        one for one in result.settings.published if one.label and one.quantity and not one.variant
    ]
    labels = [*COLOURS, *dict.fromkeys(entry.label for entry in published)]
    for i, (name, curves) in enumerate(outcome.curves.items()):
        top, bottom, x = axes[i], axes[count + i], curves.axis
        peak = max(density.max() for density in curves.densities.values())
        top.plot(x, curves.profile * peak, "--", color=COLOURS["profile"], lw=1.2)
        for method in "uniform", "objective":
            top.plot(x, curves.densities[method], color=COLOURS[method])
        top.set(title=letter(i), ylim=(0, None))
        stated: dict[str, Any] = {
            one.label: one.values for one in published if one.quantity == name
        }
        bars = {
            label: tuple(one.get(key, np.nan) for key in PERCENTILES)
            for label, one in stated.items()
        }
        bars |= {method: outcome.estimate(method, name).percentiles for method in COLOURS}
        tints = [COLOURS.get(label, style.BLACK) for label in labels]
        draw_ranges(bottom, [bars.get(label, NO_BAR) for label in labels], labels, tints)
        bottom.tick_params(labelleft=i == 0)
        bottom.set_xlabel(name_of(outcome.estimate("uniform", name), 24))
        low, high = bottom.dataLim.intervalx
        margin = 0.15 * (high - low)
        if margin > 0:
            bottom.set_xlim(max(low - margin, min(x[0], low - margin / 5)), high + margin / 2)
    axes[0].set_ylabel("Probability density")
    caption = (
        "Each parameter's posterior under the objective and the uniform prior. The dashed line is "
        f"the profile likelihood, scaled to the same height. {RANGES} {PROFILE}"
    )
    return Drawing(figure, caption)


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
    figure.legend(handles=legend_lines(tints), loc="outside upper right", ncols=2)
    caption = (
        "The smallest regions that hold 50% (thick) and 90% (thin) of each pair's posterior, the "
        "other parameters integrated out. A region that is open runs into the grid's end."
    )
    return Drawing(figure, caption)


def _factor(outcome: CalibrationOutcome, factor: ConversionFactor) -> Drawing:
    figure, (axes,) = panels(width=5.6)
    pair = outcome.pairs[0]
    x, y = (outcome.curves[name].axis for name in (pair.first, pair.second))
    surface(axes, x, y, factor.values, "Conversion factor, relative to its peak")
    region(axes, x, y, pair.densities["objective"], 0.9, colors="white", linewidths=1.2)
    axes.set_xlabel(name_of(outcome.estimate("uniform", pair.first)))
    axes.set_ylabel(name_of(outcome.estimate("uniform", pair.second)))
    where = ", ".join(f"{name} = {value:.3g}" for name, value in factor.at.items())
    at = f", at {where}" if where else ""
    caption = (
        f"The factor that converts the density of the whitened data to one of the parameters{at}. "
        "It acts as a noninformative prior. The white line holds 90% of the objective posterior."
    )
    return Drawing(figure, caption)


# Priors compared


def priors_compared(result: AnalysisResult[PriorsOutcome]) -> Iterator[Offer]:
    """The densities, the prior, the coverage test and the variants."""
    yield Offer("densities", partial(_densities, result), is_main=True)
    if result.main.jeffreys:
        yield Offer("prior", partial(_prior, result.main, result.main.jeffreys))
    if result.main.coverage:
        yield Offer("coverage", partial(_coverage, result.main.coverage))
    main = ("jeffreys", "profile", "uniform")
    yield from across_variants(result, {method: LOOKS[method][1] for method in main})


def _densities(result: AnalysisResult[PriorsOutcome]) -> Drawing:
    """Variants that rest on other inputs stand beside the main setting."""
    main = result.main
    others = [one for one in result.variants if one.caveat != result.variants[0].caveat][:4]
    figure, (top, bottom) = panels(2, height=5.8, sharex=True, height_ratios=[1, 1.05])
    for method, (_, tint, line) in LOOKS.items():
        if method != "profile":
            width = 2.2 if method == "jeffreys" else 1.2
            top.plot(main.sensitivity, main.densities[method], line, color=tint, lw=width)
    for other in others:
        density = other.outcome.densities["jeffreys"]
        top.fill_between(other.outcome.sensitivity, density, color=style.GREY, alpha=0.2, lw=0)
    boxes = [(main.estimate(method), main.deciles[method]) for method in LOOKS]
    boxes += [(one.outcome.estimate("jeffreys"), one.outcome.deciles["jeffreys"]) for one in others]
    looks = [*LOOKS.values(), *((f"Jeffreys, {one.label}", style.GREY, "-") for one in others)]
    right = 1.1 * max(one.p95 for one, _ in boxes if np.isfinite(one.p95))
    for place, ((one, (p10, p90)), (_, tint, line)) in enumerate(zip(boxes, looks, strict=True)):
        _box(bottom, [one.p05, p10, one.p50, p90, one.p95], place, tint, line, right)
    bottom.set_yticks(range(len(looks)), [name for name, _, _ in looks])
    bottom.set(xlim=(0, right), ylim=(len(looks) - 0.4, -0.6), xlabel=name_of(main.estimates[0]))
    bottom.tick_params(axis="y", length=0)
    bottom.grid(axis="x", color="0.92")
    top.set(ylabel="Probability density (K⁻¹)", ylim=(0, None))
    caption = (
        "Each method's density, in the colour and line of its box. Whiskers end at 5 and 95%, "
        "boxes at 10 and 90%. The bar is the median; the profile has confidence limits and a "
        "peak. The dashed methods take the observables' densities for likelihoods, as Frame et al. "
        "2005 did."
    )
    grey = "".join(f" Grey, {one.label}: {one.caveat}." for one in others)
    return Drawing(figure, caption + grey)


def _box(axes: Axes, points: list[float], place: int, tint: str, line: Any, right: float) -> None:
    """A box and whiskers, from the 5, 10, 50, 90 and 95% points."""
    lowest, low, median, high, highest = np.clip(points, 0, right)
    axes.barh(place, high - low, 0.6, low, color="white", ec=tint, ls=line, lw=1.2, zorder=2)
    axes.hlines(place, lowest, highest, tint, line, lw=1.2, zorder=1.9)
    for value, reach in (lowest, 0.2), (median, 0.3), (highest, 0.2):
        axes.vlines(value, place - reach, place + reach, tint, lw=1.5, zorder=3)
    for end, edge, arrow in (points[0], 0, "<"), (points[-1], right, ">"):
        if np.isinf(end):
            axes.plot(edge, place, arrow, color=tint, clip_on=False)


def _prior(outcome: PriorsOutcome, jeffreys: JeffreysSurfaces) -> Drawing:
    figure, (axes,) = panels(width=5.6)
    x, y = outcome.sensitivity, jeffreys.k
    surface(axes, x, y, jeffreys.prior, "Prior density, relative to its peak")
    region(axes, x, y, jeffreys.posterior, 0.9, colors="white", linewidths=1.2)
    axes.set_xlabel(name_of(outcome.estimates[0]))
    axes.set_ylabel("Root of ocean diffusivity (cm/√s)")
    caption = (
        "Jeffreys' prior, which is high where the observables change fast with the parameters. Its "
        "peak depends on where the grid starts. The white line holds 90% of the posterior."
    )
    return Drawing(figure, caption)


def _coverage(misses: list[Misses]) -> Drawing:
    truths = list(dict.fromkeys(one.truth_name for one in misses))
    figure, both = panels(1, 2, height=4.2, sharey=True)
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
        axes.hlines(
            np.arange(len(LOOKS) - 1) + 0.5,
            0,
            1,
            "0.9",
            lw=0.6,
            transform=axes.get_yaxis_transform(),
        )
        axes.set(title=letter(index, title), xlabel="Share of draws (%)", xlim=(0, None))
        axes.tick_params(axis="y", length=0)
    both[0].set_yticks(range(len(LOOKS)), [name for name, _, _ in LOOKS.values()])
    both[0].set_ylim(len(LOOKS) - 0.5, -0.5)
    figure.legend(loc="outside upper center", ncols=5, handletextpad=0, columnspacing=1)
    caption = (
        f"How often each method misses a known truth in {misses[0].draws:,} simulated sets of "
        "observations. The band is the ideal 5%, within two standard errors of the simulation."
    )
    return Drawing(figure, caption)


# Confirmation


def confirmation(result: AnalysisResult[ConfirmationOutcome]) -> Iterator[Offer]:
    """The Bayes factors, and the calibration that came with them."""
    factors = [
        (variant.label, one)
        for variant in result.variants
        for one in variant.outcome.evidence
        if one.kind == "Bayes factor"
    ]
    if factors:
        yield Offer("bayes-factors", partial(_bayes_factors, factors), is_main=True)
    yield Offer("calibration", partial(_base_models, result.main), is_main=True)


def _bayes_factors(factors: list[tuple[str, Evidence]]) -> Drawing:
    """Each factor comes with its variant's label."""
    names = list(dict.fromkeys(one.quantity for _, one in factors))
    errors = list(dict.fromkeys(one.method for _, one in factors))
    variants = list(dict.fromkeys(label for label, _ in factors))[: len(CYCLE)]
    height = 1.2 + len(names) * (0.4 + len(errors) * max(0.3, 0.12 * len(variants)))
    figure, each = panels(len(names), width=6, height=height)
    for name, axes in zip(names, each, strict=True):
        shown = [
            (label, one) for label, one in factors if one.quantity == name and label in variants
        ]
        with np.errstate(divide="ignore"):
            logs = np.log10([one.value for _, one in shown])
        ends = _log_axis(axes, logs[np.isfinite(logs)])
        for (label, one), log in zip(shown, logs, strict=True):
            number = variants.index(label)
            place = errors.index(one.method) + 0.8 * ((number + 0.5) / len(variants) - 0.5)
            marker, end = "o" if np.isfinite(log) else "<>"[int(log > 0)], np.clip(log, *ends)
            axes.plot(
                [0, end], [place] * 2, marker + "-", color=CYCLE[number], markevery=[1], ms=4.5
            )
        axes.set_yticks(range(len(errors)), [textwrap.fill(label, 24) for label in errors])
        axes.set(ylim=(len(errors) - 0.5, -0.5), xlabel=textwrap.fill(f"Bayes factor {name}", 70))
        axes.tick_params(axis="y", length=0)
    if len(variants) > 1:
        tints = {name or "main setting": CYCLE[i] for i, name in enumerate(variants)}
        figure.legend(handles=legend_lines(tints), loc="outside upper center", ncols=2)
    caption = (
        "Bayes factors under each error model. Above 1, the data confirm the first model against "
        "the second. An arrow means that only one of them has a consistent instance."
    )
    return Drawing(figure, caption)


def _log_axis(axes: Axes, logs: np.ndarray) -> tuple[float, float]:
    """An axis in powers of ten that holds these, and where infinite ones are drawn."""
    low, high = min(logs.min(initial=0), -0.3), max(logs.max(initial=0), 0.3)
    margin = 0.1 * (high - low)
    axes.axvline(0, color="0.3", lw=0.8)
    axes.grid(axis="x", color="0.92")
    if high - low < 2:
        axes.set_xticks(np.log10(np.outer([0.01, 0.1, 1, 10, 100], [1, 2, 5]).ravel()))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    axes.xaxis.set_major_formatter(lambda log, _: power_of_ten(log))
    axes.set_xlim(low - 1.3 * margin, high + 1.3 * margin)
    return low - margin, high + margin


def _base_models(outcome: ConfirmationOutcome) -> Drawing:
    quantities = list(dict.fromkeys(one.quantity for one in outcome.estimates))
    methods = {one.method for one in outcome.estimates}
    alive = [
        pair for pair in product(outcome.models, outcome.errors) if method_name(*pair) in methods
    ]
    models = [model for model in outcome.models if any(model == own for own, _ in alive)]
    errors = [label for label in outcome.errors if any(label == own for _, own in alive)]
    tints = {model: CYCLE[index % len(CYCLE)] for index, model in enumerate(models)}
    slots = [(label, model) for label in errors for model in models]
    width, height = max(NARROW, 1.2 + 2 * len(quantities)), 1.5 + 0.2 * len(slots)
    figure, each = panels(1, len(quantities), width=width, height=height)
    for index, (quantity, axes) in enumerate(zip(quantities, each, strict=True)):
        found = {one.method: one for one in outcome.estimates if one.quantity == quantity}
        bars = [found.get(method_name(model, label)) for label, model in slots]
        colours = [tints[model] for _, model in slots]
        draw_ranges(
            axes, [one.percentiles if one else NO_BAR for one in bars], [""] * len(slots), colours
        )
        starts = len(models) * np.arange(len(errors)) - 0.5
        axes.set_yticks(starts + len(models) / 2, [textwrap.fill(label, 20) for label in errors])
        for start in starts[1:]:
            axes.axhline(start, color="0.85", lw=0.6)
        axes.tick_params(labelleft=index == 0)
        axes.locator_params(axis="x", nbins=4)
        axes.set(title=letter(index), xlabel=name_of(next(iter(found.values())), 26))
    figure.legend(handles=legend_lines(tints), loc="outside upper right", ncols=3)
    caption = (
        "Each base model's parameters under each error model, from the pass that weighed it. "
        f"{RANGES} A model with no consistent instance has no bar."
    )
    return Drawing(figure, caption)
