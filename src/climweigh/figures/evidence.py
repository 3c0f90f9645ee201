"""The figures of lines of evidence: combined constraints, the energy budget and a synthesis."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
from matplotlib.axes import Axes

from climweigh.constraint.combined import CombinedOutcome
from climweigh.core.analysis import AnalysisResult
from climweigh.core.distribution import Distribution
from climweigh.core.outcome import Estimate
from climweigh.core.units import typeset
from climweigh.figures.distributions import (
    RANGES,
    distributions,
    draw_density,
    draw_distributions,
    draw_ranges,
)
from climweigh.figures.names import variant_name
from climweigh.figures.posteriors import (
    DENSITY,
    SENSITIVITY,
    STACKED_DENSITY,
    draw_posterior,
    draw_strip,
    mark_published,
)
from climweigh.figures.style import (
    BLACK,
    CYCLE,
    GREY,
    NARROW,
    Drawing,
    Offer,
    colour,
    panels,
)
from climweigh.figures.variants import variants
from climweigh.sensitivity.budget import IMPLICIT_PRIOR, RATIO, Budget, BudgetOutcome, bayes_method
from climweigh.sensitivity.synthesis import SynthesisOutcome

#: What a caption calls the inputs of a budget.
TERMS = {
    "warming": "temperature change",
    "forcing": "forcing",
    "uptake": "heat uptake",
    "feedback": "feedback",
    "pattern_effect": "pattern effect",
}
MOST_CURVES = 4  # of a budget's variants; more are drawn as bars


def combined(result: AnalysisResult[CombinedOutcome]) -> Iterator[Offer]:
    """The one figure of combined constraints."""
    yield Offer("distributions", partial(_combined, result), is_main=True)


def _combined(result: AnalysisResult[CombinedOutcome]) -> Drawing:
    """The prior and the posteriors. A vague prior runs off the edge."""
    prior, *posteriors = result.main.estimates
    assert prior.distribution
    low, high = min(one.p05 for one in posteriors), max(one.p95 for one in posteriors)
    reach = (high - low) * 0.7
    drawing = draw_distributions(result, [replace(prior, distribution=None), *posteriors])
    curves, bars = drawing.figure.axes[:2]
    left, right = bars.get_xlim()
    left, right = (
        max(left, bars.dataLim.intervalx[0] - 0.2 * reach, low - reach),
        min(right, high + reach),
    )
    # A vague prior's own bins would be too coarse where the posteriors are.
    first, last = prior.distribution.quantile([0, 1])
    edges = np.linspace(max(left, first), min(right, last), 101)
    draw_density(curves, prior.distribution, colour(prior.method), prominent=False, edges=edges)
    curves.set_ylim(0, 1.05 * curves.dataLim.ymax)
    bars.set_xlim(left, right)
    caption = "The prior, each constraint alone and all together, in the colours of their bars."
    return replace(drawing, caption=f"{caption} {RANGES} A vague prior runs off the edge.")


def energy_budget(result: AnalysisResult[BudgetOutcome]) -> Iterator[Offer]:
    """The ratio beside Bayes' theorem, their priors, and the variants."""
    outcome = result.main
    # The posterior under the implicit prior would only hide the ratio's own curve.
    shown = [one for one in outcome.estimates if one.method != bayes_method(IMPLICIT_PRIOR)]
    of_sensitivity, *others = distributions(result, shown)
    remarks = _budget_in_words(result)
    if outcome.priors:
        remarks += " A curve that stops short on the right has reached the end of its prior."
    yield of_sensitivity.with_caption(lambda caption: f"{caption} {remarks}")
    yield from others
    if outcome.implicit_prior:
        yield Offer("posteriors", partial(_ratio_and_bayes, result))
        yield Offer("priors", partial(_priors, result.main))
    if 1 < len(result.headlines) <= MOST_CURVES:
        yield Offer("variants", partial(_variant_densities, result), is_main=True)
    else:
        yield from variants(result)


def _budget_in_words(result: AnalysisResult[BudgetOutcome]) -> str:
    """A caption's sentence on the main setting's inputs."""
    settings = cast(Budget, result.settings)
    medians = ", ".join(
        f"{TERMS[one.name]} {one.p50:.3g} {typeset(one.units)}".replace("-", "−")
        for one in result.main.inputs
        if one.name in TERMS and one.p50
    )
    periods = ""
    if settings.base and settings.final:
        periods = " from {}–{} to {}–{}".format(*settings.base, *settings.final)
    return f"The main setting's budget{periods} has these medians: {medians}."


def _reach(estimates: list[Estimate]) -> float:
    """Where an axis of S ends, in K, so that it holds every finite percentile."""
    table = np.array([one.percentiles for one in estimates])
    return 1.2 * float(table[np.isfinite(table)].max())


def _budget_colours(outcome: BudgetOutcome) -> list[str]:
    """A colour for each stated prior, and a last one for the ratio and its implicit prior."""
    return [colour("", index) for index in range(len(outcome.priors) + 1)]


def _ratio_and_bayes(result: AnalysisResult[BudgetOutcome]) -> Drawing:
    figure, (axes,) = panels(width=NARROW, height=3.0)
    outcome = result.main
    shown = [*outcome.estimates[: len(outcome.priors)], outcome.estimate(RATIO, "S")]
    tints = _budget_colours(outcome)
    for one, tint in zip(shown, tints, strict=True):
        draw_posterior(axes, one, color=tint, label=one.method)
    words = draw_strip(axes, result, [("", one) for one in shown], tints, row_height=0.1)
    axes.legend(loc="upper right", handlelength=1.2, borderaxespad=0)
    axes.set(xlabel=SENSITIVITY, ylabel=DENSITY, xlim=(0, _reach(shown)))
    caption = "Sensitivity from the same budget, by Bayes' theorem and as a ratio of random draws."
    return Drawing(figure, f"{caption} {words}")


def _priors(outcome: BudgetOutcome) -> Drawing:
    figure, (axes,) = panels(width=NARROW, height=3.0)
    assert outcome.implicit_prior
    shapes = outcome.priors | {f"the ratio's {IMPLICIT_PRIOR}": outcome.implicit_prior}
    for (name, shape), tint in zip(shapes.items(), _budget_colours(outcome), strict=True):
        axes.plot(shape.sensitivity, shape.values, color=tint, lw=1.6, label=name)
    axes.legend(loc="upper right", handlelength=1.2, borderaxespad=0)
    reach = _reach(outcome.estimates[: len(outcome.priors)])
    axes.set(xlabel=SENSITIVITY, ylabel="Relative prior density", xlim=(0, reach), ylim=(0, 3))
    caption = (
        "Each prior on S, scaled to 1 at the median of its posterior. Nobody chose the ratio's: it "
        "is the prior under which Bayes' theorem gives the same distribution as the ratio does. "
        "Its curve starts where that distribution does."
    )
    return Drawing(figure, caption)


def _setting_names(result: AnalysisResult[BudgetOutcome]) -> dict[str, str]:
    """Each variant's name, by its label. If only one number varies, it names the main one too."""
    names = {one.label: variant_name(one.label) for one in result.variants}
    paths = {path for one in result.variants for path in one.changed}
    for one in result.main.inputs:
        labelled = all(label.startswith(f"{one.name}=") for label in names if label)
        if paths == {one.name} and labelled and one.p05 == one.p95:
            names[""] = variant_name(f"{one.name}={one.p50:g}")
            return {label: f"{name} {typeset(one.units)}" for label, name in names.items()}
    return names


def _variant_densities(result: AnalysisResult[BudgetOutcome]) -> Drawing:
    figure, (axes,) = panels(width=NARROW + 0.8, height=3.6)
    shown, names = result.headlines, _setting_names(result)
    tints = [colour("", index) for index in range(len(shown))]
    for (label, one), tint in zip(shown, tints, strict=True):
        draw_posterior(axes, one, color=tint, label=names[label])
    prior = _draw_leading_prior(axes, result)
    words = draw_strip(axes, result, shown, tints)
    figure.legend(loc="outside upper center", ncols=2)
    axes.set(xlabel=SENSITIVITY, ylabel=DENSITY, xlim=(0, _reach([one for _, one in shown])))
    caption = f"Sensitivity from the energy budget under each setting ({shown[0][1].method})."
    return Drawing(figure, f"{caption}{prior} {words} {_budget_in_words(result)}")


def _draw_leading_prior(axes: Axes, result: AnalysisResult[BudgetOutcome]) -> str:
    """Draw the headline's prior if it has a density, and return a sentence on it."""
    name = next(iter(result.main.priors), None)
    if name is None or not cast(Budget, result.settings).priors[name].proper:
        return ""
    shape = result.main.priors[name]
    density = shape.values / np.trapezoid(shape.values, shape.sensitivity)
    axes.plot(shape.sensitivity, density, color=GREY, lw=1.3, ls="--", label=name)
    low, high = Distribution.from_density(shape.sensitivity, density).quantile([0.05, 0.95])
    return (
        f" The dashed curve is the main setting's prior, whose 5–95% range is {low:.2g} to "
        f"{high:.2g} K."
    )


def synthesis(result: AnalysisResult[SynthesisOutcome]) -> Iterator[Offer]:
    """The posterior with its tests, the lines of evidence, and the variants."""
    yield Offer("distributions", partial(_tests, result), is_main=True)
    yield Offer("likelihoods", partial(_likelihoods, result.main), is_main=True)
    yield from (replace(one, is_main=False) for one in variants(result))


def _tests(result: AnalysisResult[SynthesisOutcome]) -> Drawing:
    main, *others = (one for one in result.main.estimates if one.quantity == "S")
    tests = [one for one in others if one.kind != "envelope"]
    envelopes = [one for one in others if one.kind == "envelope"]
    rows = [main, *tests, *envelopes]
    tints = [BLACK, *(colour("", index) for index in range(len(tests))), *[GREY] * len(envelopes)]
    bars = 0.25 * len(rows) + 0.2
    figure, (top, bottom) = panels(2, height=2.2 + bars, sharex=True, height_ratios=[1.6, bars])
    draw_posterior(top, main, color=BLACK, lw=2.2, zorder=3, label=main.method)
    for index, one in enumerate(tests):
        style = "-" if index < len(CYCLE) else "--"
        draw_posterior(top, one, color=tints[index + 1], lw=1, ls=style, label=one.method)
    draw_ranges(bottom, [one.percentiles for one in rows], [one.method for one in rows], tints)
    marks = [(-0.34 + place, "", one) for place, one in enumerate(rows)]
    published = mark_published(bottom, result, marks)
    if published:
        top.legend(*bottom.get_legend_handles_labels(), loc="upper right")
    top.set(ylabel=STACKED_DENSITY, ylim=(0, None))
    bottom.set(xlabel=SENSITIVITY, xlim=(0, _reach(rows)))
    caption = "Sensitivity from all the evidence together (black)"
    caption += ", and with one assumption changed, in the colour of its bar" * bool(tests)
    caption += f". {RANGES}"
    for envelope in envelopes:
        caption += " The grey span joins the tests' outermost percentiles: it is no distribution."
        if beyond := [t.method for t in tests if t.p05 < envelope.p05 or t.p95 > envelope.p95]:
            caption += f" It leaves out: {'; '.join(beyond)}."
    return Drawing(figure, f"{caption} {published}".strip())


def _likelihoods(outcome: SynthesisOutcome) -> Drawing:
    figure, (axes,) = panels(width=6.2, height=3.6)
    lines, posterior = outcome.likelihoods, outcome.posterior
    for index, (name, line) in enumerate(lines.items()):
        style = "-" if index < len(CYCLE) else "--"
        axes.plot(line.sensitivity, line.values, ls=style, label=name)
    axes.plot(posterior.sensitivity, posterior.values, color=BLACK, lw=2.2, label="posterior")
    axes.set(
        xlabel=SENSITIVITY,
        ylabel="Likelihood or density,\nrelative to its peak",
        xlim=(0, posterior.sensitivity[-1]),
        ylim=(0, 1.03),
    )
    fits_one_row = sum(len(name) + 9 for name in lines) < 72
    columns = len(lines) + 1 if fits_one_row else 3
    figure.legend(axes.lines, [*lines, "posterior"], loc="outside upper center", ncols=columns)
    caption = (
        "How well each sensitivity explains each line of evidence (its likelihood), and the "
        "posterior (black). Each curve is scaled to its peak. Besides these curves, the posterior "
        "rests on the prior and on any uncertainty that the lines share, such as that of the "
        "forcing from doubled CO₂."
    )
    return Drawing(figure, caption)
