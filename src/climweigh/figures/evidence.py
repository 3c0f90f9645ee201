"""The figures of lines of evidence: combined constraints, variability, budget and synthesis."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from climweigh.constraint.combined import CombinedOutcome
from climweigh.core.analysis import AnalysisResult
from climweigh.core.outcome import Outcome
from climweigh.figures.distributions import (
    RANGES,
    distributions,
    draw_density,
    draw_distributions,
    variants,
)
from climweigh.figures.simulators import legend_lines
from climweigh.figures.style import (
    BLACK,
    BLUE,
    CYCLE,
    GREEN,
    GREY,
    NARROW,
    ORANGE,
    RED,
    SKY,
    Drawing,
    Offer,
    axis_label,
    colour,
    letter,
    panels,
)
from climweigh.sensitivity.budget import BudgetOutcome
from climweigh.sensitivity.evidence import SensitivityCurve
from climweigh.sensitivity.psi import PsiOutcome
from climweigh.sensitivity.synthesis import SynthesisOutcome
from climweigh.sensitivity.whole_series import SeriesOutcome

MOST_CURVES = 4  # of a budget's variants; more are drawn as bars

MODEL_COLOURS, RUN_COLOURS, RUN_MARKERS = (BLACK, RED, GREY, GREEN), (BLUE, ORANGE, SKY), "x+1"


def _sensitivity_label(outcome: Outcome) -> str:
    return axis_label(outcome.estimates[0].name, "K")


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


def variability_psi(result: AnalysisResult[PsiOutcome]) -> Iterator[Offer]:
    """Psi against sensitivity, the posteriors, and the variants."""
    yield Offer("psi", partial(_psi, result.main), is_main=True)
    yield Offer("posteriors", partial(_psi_posteriors, result.main), is_main=True)
    yield from variants(result)


def _psi(outcome: PsiOutcome) -> Drawing:
    figure, (axes,) = panels(width=5.8, height=4.0)
    models, shown = {name: own for name, own in outcome.spreads.items() if own}, {}
    for index, (name, rows) in enumerate(models.items()):
        s, mean, sd = np.array([(one.sensitivity, one.mean, one.sd) for one in rows]).T
        shift, tint = 0.08 * (index - (len(models) - 1) / 2), MODEL_COLOURS[index % 4]
        marker = "os^Dv<>p"[index]
        shown[name] = axes.errorbar(s + shift, mean, 2 * sd, fmt=marker, color=tint, ms=4, lw=0.9)
    caption = (
        "Ψ of the simple model against its sensitivity: the mean and ±2 SD over simulations, "
        "shifted sideways a little to keep the bars apart."
    )
    ensembles = {name: runs for name, runs in outcome.overlay.items() if runs}
    for index, (name, runs) in enumerate(ensembles.items()):
        points = [run.sensitivity for run in runs], [run.psi for run in runs]
        style = {"color": RUN_COLOURS[index % 3], "marker": RUN_MARKERS[index % 3], "lw": 0.9}
        shown[f"{name} ({len(runs)} runs)"] = axes.scatter(*points, s=20, zorder=3, **style)
    if ensembles:
        caption += " Crosses are runs of climate models, with Ψ computed in the same way."
    if observed := outcome.observed:
        shown[observed.quantity] = axes.axhline(observed.value, color=GREEN, lw=1, ls="--")
    axes.legend(shown.values(), shown, loc="upper left")
    label = _sensitivity_label(outcome)
    axes.set(xlabel=label, ylabel="Ψ (K)", xlim=(0, None), ylim=(0, None))
    return Drawing(figure, caption)


def _psi_posteriors(outcome: PsiOutcome) -> Drawing:
    labels = sorted({label for own in outcome.methods.values() for label in own})
    count, shown = len(outcome.methods), {}
    figure, panes = panels(count, width=5.6, height=0.9 + 1.5 * count, sharex=True)
    for index, (axes, (name, own)) in enumerate(zip(panes, outcome.methods.items(), strict=True)):
        for label, method in own.items():
            if posterior := outcome.estimate(method).distribution:
                draw_density(axes, posterior, colour("", labels.index(label)), prominent=True)
                shown[label] = axes.lines[-1]
        axes.set(title=letter(index, name), ylabel="Probability density", ylim=(0, None))
    panes[0].legend([shown[label] for label in labels], labels)
    panes[-1].set(xlabel=_sensitivity_label(outcome), xlim=(0, None))
    return Drawing(figure, "The posterior from one value of Ψ, under each model.")


def variability_series(result: AnalysisResult[SeriesOutcome]) -> Iterator[Offer]:
    """The posterior of an observed series or those of simulated ones, and the variants."""
    if result.main.replicates:
        yield Offer("replicates", partial(_replicates, result.main), is_main=True)
    else:
        yield from distributions(result)
    yield from variants(result)


def _replicates(outcome: SeriesOutcome) -> Drawing:
    truths = sorted(outcome.replicates, key=lambda one: one.truth)
    figure, panes = panels(len(truths), width=5.6, height=0.9 + 1.5 * len(truths), sharex=True)
    for index, (axes, one) in enumerate(zip(panes, truths, strict=True)):
        axes.plot(one.sensitivity, one.densities.T, color=colour("", index), lw=0.7, alpha=0.7)
        axes.axvline(one.truth, color=BLACK, lw=1, ls="--")
        axes.set(title=letter(index, f"true S = {one.truth:g} K"), ylabel="Probability density")
        axes.set_ylim(0, None)
    reach = min(truths[0].sensitivity[-1], 1.5 * max(one.p95 for one in outcome.estimates))
    panes[-1].set(xlabel=_sensitivity_label(outcome), xlim=(0, reach))
    caption = (
        f"The posterior from each of the first {len(truths[0].densities)} simulated series. Dashed "
        "lines mark the truth."
    )
    return Drawing(figure, caption)


def energy_budget(result: AnalysisResult[BudgetOutcome]) -> Iterator[Offer]:
    """The ratio beside Bayes' theorem, their priors, and the variants."""
    implicit = result.main.implicit_prior
    of_sensitivity, *others = distributions(result)
    same = " The curves of the ratio and of its implicit prior lie on each other." * bool(implicit)
    yield of_sensitivity.with_caption(lambda caption: caption + same)
    yield from others
    if implicit:
        shapes = result.main.priors | {"assumed by the sampled ratio": implicit}
        yield Offer("priors", partial(_priors, result.main, shapes))
    if 1 < len(result.headlines) <= MOST_CURVES:
        yield Offer("variants", partial(_variant_densities, result), is_main=True)
    else:
        yield from variants(result)


def _priors(outcome: BudgetOutcome, shapes: dict[str, SensitivityCurve]) -> Drawing:
    figure, (axes,) = panels(width=NARROW, height=3.1)
    for index, shape in enumerate(shapes.values()):
        axes.plot(shape.sensitivity, shape.values, color=colour("", index), lw=1.6)
    axes.legend(axes.lines, list(shapes))
    axes.set(
        xlabel=_sensitivity_label(outcome),
        ylabel="Prior density, relative",
        xlim=(0, np.clip(3 * outcome.estimates[0].p95, 6, 10.5)),
        ylim=(0, 3),
    )
    caption = (
        "Each prior on S, scaled to 1 at the median of its posterior. The ratio's is the one that, "
        "times the same likelihood, gives the ratio's distribution. It falls towards high "
        "sensitivity, although nobody chose it."
    )
    return Drawing(figure, caption)


def _variant_densities(result: AnalysisResult[BudgetOutcome]) -> Drawing:
    figure, (axes,) = panels(width=NARROW + 0.8, height=3.2)
    tints = {}
    for index, (label, one) in enumerate(result.headlines):
        tints[label or "main setting"] = tint = colour("", index)
        if one.distribution:
            draw_density(axes, one.distribution, tint, prominent=True)
        points, floor = [one.p05, one.p50, one.p95], axes.get_xaxis_transform()
        axes.plot(points, [0.03] * 3, "|", ms=11, mew=1.6, color=tint, transform=floor)
    axes.legend(handles=legend_lines(tints))
    axes.set(xlabel=_sensitivity_label(result.main), ylabel="Probability density")
    axes.set(xlim=(0, None), ylim=(0, 1.08 * axes.get_ylim()[1]))
    method = result.main.headlines[0].method
    caption = f"{method}, under each setting. Ticks mark the 5%, 50% and 95% points."
    return Drawing(figure, caption)


def synthesis(result: AnalysisResult[SynthesisOutcome]) -> Iterator[Offer]:
    """The lines of evidence, the posterior with its tests, and the variants."""
    caption = ""
    estimates = [one for one in result.main.estimates if one.quantity == "S"]
    if envelope := next((one for one in estimates if one.kind == "envelope"), None):
        caption += " The envelope joins the tests' outermost percentiles: it is no distribution."
        beyond = [
            one.method for one in estimates if one.p05 < envelope.p05 or one.p95 > envelope.p95
        ]
        if beyond:
            caption += f" It leaves out: {'; '.join(beyond)}."
    yield next(distributions(result)).with_caption(
        lambda own: f"The posterior and its tests of robustness. {own}{caption}"
    )
    yield Offer("likelihoods", partial(_likelihoods, result.main), is_main=True)
    yield from variants(result)


def _likelihoods(outcome: SynthesisOutcome) -> Drawing:
    figure, (axes,) = panels(width=NARROW + 0.8, height=3.6)
    lines, posterior = outcome.likelihoods, outcome.posterior
    curves = [
        axes.plot(line.sensitivity, line.values, ls="-" if index < len(CYCLE) else "--")[0]
        for index, line in enumerate(lines.values())
    ]
    curves += axes.plot(posterior.sensitivity, posterior.values, color=BLACK, lw=2.2)
    axes.set(
        xlabel=_sensitivity_label(outcome),
        ylabel="Likelihood or density, relative to its peak",
        xlim=(0, posterior.sensitivity[-1]),
        ylim=(0, 1.03),
    )
    names = [*lines, "posterior"]
    figure.legend(curves, names, loc="outside upper center", ncols=min(len(names), 3))
    caption = (
        "The likelihood of S from each line of evidence, averaged over F2x and zeta, and the "
        "posterior from all of them. The posterior is not just the curves' product: the lines "
        "share those parameters, and the prior counts too."
    )
    return Drawing(figure, caption)
