"""The figures of variability: psi, the posteriors from it or a whole series, and correlograms."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from climweigh.core.analysis import AnalysisResult
from climweigh.core.errors import ClimweighError, suggest
from climweigh.figures.distributions import distributions
from climweigh.figures.names import scenario_name
from climweigh.figures.posteriors import (
    DENSITY,
    SENSITIVITY,
    STACKED_DENSITY,
    draw_posterior,
    draw_strip,
)
from climweigh.figures.style import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    INDIGO,
    OLIVE,
    ORANGE,
    PINK,
    RED,
    SKY,
    Drawing,
    Offer,
    colour,
    in_data,
    letter,
    panels,
)
from climweigh.figures.variants import variants
from climweigh.figures.words import counted
from climweigh.sensitivity.correlogram import CorrelogramOutcome
from climweigh.sensitivity.psi import PsiAnalysis, PsiOutcome, mean_of_psi
from climweigh.sensitivity.whole_series import SeriesAnalysis, SeriesOutcome

MODEL_COLOURS, MODEL_MARKERS = (BLACK, GREY, PINK, OLIVE), "os^Dv<>p"
RUN_COLOURS, RUN_MARKERS = (BLUE, ORANGE, SKY), "x+1"
RISING = (INDIGO, SKY, ORANGE, RED, PINK, GREEN, BLUE, OLIVE)  # for values from low to high
STYLES = ("-", ":", "--", "-.")
PUBLISHED: dict[str, Any] = {"color": BLACK, "mfc": "none", "ms": 8, "zorder": 4}
SAMPLES = 8  # stretches of each kind that a correlogram shows


def _chosen(what: str, names: Iterable[str] | None, known: Collection[str]) -> list[str]:
    """The names that an option gives, or else all that there are."""
    for name in names or ():
        if name not in known:
            raise ClimweighError(f"The analysis has no {what} '{name}'. {suggest(name, known)}")
    return list(known if names is None else names)


def psi(result: AnalysisResult[PsiOutcome]) -> Iterator[Offer]:
    """Psi against sensitivity, the posteriors, and the variants."""
    yield Offer("psi", partial(_psi, result), is_main=True)
    yield Offer("posteriors", partial(_psi_posteriors, result), is_main=True)
    yield from (replace(one, is_main=False) for one in variants(result))


def _psi(
    result: AnalysisResult[PsiOutcome],
    *,
    models: list[str] | None = None,
    ensembles: list[str] | None = None,
) -> Drawing:
    """Psi against sensitivity.

    The options `models` and `ensembles` name the simple models and the climate models to show.
    """
    outcome, settings = result.main, cast(PsiAnalysis, result.settings)
    figure, (axes,) = panels(width=6.4, height=4.2)
    models = [one for one in _chosen("model", models, outcome.spreads) if outcome.spreads[one]]
    shown: dict[str, Any] = {}
    for index, name in enumerate(models):
        s, mean, sd = np.array([(p.sensitivity, p.mean, p.sd) for p in outcome.spreads[name]]).T
        shift = 0.09 * (-1) ** index * ((index + 1) // 2)
        look: dict[str, Any] = {"fmt": MODEL_MARKERS[index % 8], "color": MODEL_COLOURS[index % 4]}
        shown[name] = axes.errorbar(s + shift, mean, 2 * sd, ms=4, lw=0.9, label=name, **look)
    caption = (
        "Ψ, a statistic of the size and persistence of year-to-year changes in global temperature, "
        f"against the sensitivity of a simple model, for {_record(settings)}. Symbols and bars are "
        f"the mean and ±2 SD of {settings.runs:,} simulations"
        f"{', shifted sideways to keep them apart' * (len(models) > 1)}."
    )
    if (fit := outcome.fit) and fit.model in models:
        (low, high), name = fit.between, "line fitted from {:g} to {:g} K".format(*fit.between)
        inside, whole = (
            np.array([low, high]),
            np.array([0, outcome.spreads[fit.model][-1].sensitivity]),
        )
        (shown[name],) = axes.plot(inside, fit.intercept + fit.slope * inside, c=RED, label=name)
        axes.plot(whole, fit.intercept + fit.slope * whole, c=RED, lw=0.9, ls="--")
        caption += f" The line is fitted to '{fit.model}', and dashed beyond."
    ensembles = [e for e in _chosen("ensemble", ensembles, outcome.overlay) if outcome.overlay[e]]
    for index, name in enumerate(ensembles):
        runs = outcome.overlay[name]
        label = f"{scenario_name(name)} ({counted(len(runs), 'run')})"
        points = [run.sensitivity for run in runs], [run.psi for run in runs]
        look = {"color": RUN_COLOURS[index % 3], "marker": RUN_MARKERS[index % 3], "lw": 0.9}
        shown[label] = axes.scatter(*points, s=20, zorder=3, label=label, **look)
    if ensembles:
        caption += " Crosses are runs of climate models, with Ψ computed in the same way."
    if observed := outcome.observed:
        shown[observed.quantity] = axes.axhline(observed.value, color=GREEN, lw=1, ls="--")
        caption += f" The level line is the observed value, {observed.value:.3f} K."
    if points_stated := _published_psi(result, models):
        (shown["published mean"],) = axes.plot(
            *np.transpose(points_stated), "D", label="published mean", **PUBLISHED
        )
        caption += " Open diamonds are published means."
    figure.legend(shown.values(), shown, loc="outside upper center", ncols=2 + (len(shown) > 4))
    axes.set(xlabel=SENSITIVITY, ylabel="Variability statistic, Ψ (K)", xlim=(0, None))
    # The long bars of a later model must not squeeze the first one and the climate models.
    needed = [
        one.mean + 2 * one.sd * (name == models[0])
        for name in models
        for one in outcome.spreads[name]
    ]
    needed += [run.psi for name in ensembles for run in outcome.overlay[name]]
    needed += [mean for _, mean in points_stated] + ([observed.value] if observed else [])
    top = 1.08 * max(needed, default=1)
    axes.set_ylim(0, top)
    caption += " Bars that reach the top are cut." * bool(axes.dataLim.ymax > top)
    table: list[tuple[object, ...]] = [
        (name, one.sensitivity, one.mean, one.sd)
        for name in models
        for one in outcome.spreads[name]
    ]
    table += [
        (name, x.sensitivity, x.psi, None) for name in ensembles for x in outcome.overlay[name]
    ]
    table += [("published mean", *point, None) for point in points_stated]
    table += [(observed.quantity, None, observed.value, None)] if observed else []
    return Drawing(
        figure, caption, pd.DataFrame(table, columns=["label", "sensitivity", "psi", "sd"])
    )


def _record(settings: PsiAnalysis) -> str:
    """The years that psi is computed from, in words."""
    record = f"{settings.length} unforced years"
    if settings.forcing:
        record = f"{settings.period[0]}–{settings.period[1]}"
    if settings.window:
        record += f", in {'detrended ' * settings.detrend}{settings.window}-year windows"
    return record


def _published_psi(
    result: AnalysisResult[PsiOutcome], models: list[str]
) -> list[tuple[float, float]]:
    """The published means of psi in these simple models, as (sensitivity, mean)."""
    spreads = result.main.spreads
    return [
        (one.sensitivity, entry.values["value"])
        for entry in result.settings.published
        if (model := entry.method or next(iter(spreads))) in models and not entry.variant
        for one in spreads[model]
        if entry.quantity == mean_of_psi(one.sensitivity) and "value" in entry.values
    ]


def _psi_posteriors(
    result: AnalysisResult[PsiOutcome], *, methods: list[str] | None = None
) -> Drawing:
    """A panel for each simple model; or the `methods`, named as in `estimates.csv`, in one."""
    outcome = result.main
    known = {
        method: (model, label)
        for model, own in outcome.methods.items()
        for label, method in own.items()
    }
    labels = sorted({label for _, label in known.values()})
    tints = {label: RISING[index % len(RISING)] for index, label in enumerate(labels)}
    names = {label: f"{label} K" for label in labels}
    if observed := outcome.observed:
        names[observed.quantity] = f"{observed.quantity} = {observed.value:.3f} K"
    if methods:
        figure, panes = panels(width=5.6, height=3.8)
        models = list(dict.fromkeys(known[one][0] for one in _chosen("method", methods, known)))
        rows = [("", outcome.estimate(method)) for method in methods]
        colours = [tints[known[method][1]] for method in methods]
        lines = [STYLES[models.index(known[method][0]) % 4] for method in methods]
        for (_, one), tint, line in zip(rows, colours, lines, strict=True):
            model, label = known[one.method]
            draw_posterior(panes[0], one, color=tint, ls=line, label=f"{model}, {names[label]}")
        words = {draw_strip(panes[0], result, rows, colours, styles=lines, row_height=0.055)}
        panes[0].legend(loc="upper right")
    else:
        count, handles, words = len(outcome.methods), {}, set()
        figure, panes = panels(count, width=5.6, height=0.9 + 1.7 * count, sharex=True)
        for index, (axes, model) in enumerate(zip(panes, outcome.methods, strict=True)):
            for label, method in outcome.methods[model].items():
                draw_posterior(axes, outcome.estimate(method), color=tints[label], label=method)
                handles[label] = axes.lines[-1]
            own = dict(sorted(outcome.methods[model].items()))
            rows = [("", outcome.estimate(method)) for method in own.values()]
            words.add(draw_strip(axes, result, rows, [tints[label] for label in own]))
            axes.set_title(letter(index, model) if count > 1 else model)
        key = [handles[label] for label in labels], [names[label] for label in labels]
        panes[0].legend(*key, loc="upper right")
    drawn = [outcome.estimate(method) for method in methods or known]
    reach = min(panes[0].dataLim.xmax, 1.5 * max(one.p95 for one in drawn))
    for axes in panes:
        axes.set_ylabel(STACKED_DENSITY if len(panes) > 1 else DENSITY)
    figure.align_ylabels(panes)
    panes[-1].set(xlabel=SENSITIVITY, xlim=(0, reach))
    caption = (
        "What one value of the variability statistic Ψ says of sensitivity if the simple model is "
        f"true, for {_record(cast(PsiAnalysis, result.settings))}. {max(words, key=len)}"
    )
    if len(panes) > 1:
        caption += " Each panel has its own scale of density."
    return Drawing(figure, caption)


def whole_series(result: AnalysisResult[SeriesOutcome]) -> Iterator[Offer]:
    """The posterior of an observed series or those of simulated ones, and the variants."""
    if result.main.replicates:
        yield Offer("replicates", partial(_replicates, result), is_main=True)
    else:
        first, last = cast(SeriesAnalysis, result.settings).period
        opening = f"Sensitivity from every year's observed global temperature in {first}–{last}."
        for offer in distributions(result):
            yield offer.with_caption(lambda caption: f"{opening} {caption}")
    yield from variants(result)


def _replicates(result: AnalysisResult[SeriesOutcome]) -> Drawing:
    outcome, settings = result.main, cast(SeriesAnalysis, result.settings)
    pairs = zip(outcome.replicates, outcome.estimates, strict=True)
    truths = sorted(pairs, key=lambda pair: pair[0].truth)
    figure, panes = panels(len(truths), width=6.6, height=0.8 + 1.2 * len(truths), sharex=True)
    has_published = False
    for index, (axes, (one, mean)) in enumerate(zip(panes, truths, strict=True)):
        tint = RISING[index % len(RISING)]
        name = in_data(f"a posterior, true S = {one.truth:g} K")
        axes.plot(one.sensitivity, one.densities.T, color=tint, lw=0.7, alpha=0.7, label=name)
        draw_strip(axes, result, [("", mean)], [tint], row_height=0.2)
        axes.axvline(one.truth, color=BLACK, lw=1, ls="--")
        axes.set(title=letter(index, f"true S = {one.truth:g} K"), ylabel=STACKED_DENSITY)
        if axes.get_legend_handles_labels()[0]:
            has_published = True
            axes.legend(loc="upper right")
    figure.align_ylabels(panes)
    first = outcome.replicates[0]
    reach = min(first.sensitivity[-1], 1.5 * max(one.p95 for one in outcome.estimates))
    panes[-1].set(xlabel=SENSITIVITY, xlim=(0, reach))
    caption = (
        f"Each curve is the posterior from one simulated series of {settings.length} years, and "
        f"the dashed line is the truth. A panel shows {len(first.densities)} of "
        f"{settings.replicates:,} series. The bar beneath is the mean of all their 5–95% ranges, "
        "and its dot the mean of their medians."
    )
    return Drawing(
        figure, caption + " Marks above a bar are published percentiles." * has_published
    )


def correlogram(result: AnalysisResult[CorrelogramOutcome]) -> Iterator[Offer]:
    """Autocorrelation against lag, and the variants."""
    yield Offer("lags", partial(_lags, result), is_main=True)
    yield from variants(result)


def _lags(result: AnalysisResult[CorrelogramOutcome]) -> Drawing:
    outcome = result.main
    figure, (axes,) = panels(width=5.6, height=3.5)
    for index, (way, curves) in enumerate(outcome.curves.items()):
        tint, count = colour("", index), len(curves)
        sample = np.linspace(0, count - 1, min(count, SAMPLES)).round().astype(int)
        axes.plot(curves[sample].T, color=tint, lw=0.6, alpha=0.3, label=in_data(f"{way}, one"))
        label = f"{way} ({counted(count, 'stretch', 'stretches')})"
        axes.plot(
            curves.mean(axis=0),
            color=tint,
            lw=2,
            ls=STYLES[2 * (index == 2)],
            zorder=3,
            label=label,
        )
    stated = [
        e.values["mean"] for e in result.settings.published if "mean" in e.values and not e.variant
    ]
    if stated:
        axes.plot([1] * len(stated), stated, "D", label="published mean", **PUBLISHED)
    axes.axhline(0, color=GREY, lw=0.6, zorder=0)
    axes.legend(loc="upper right")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.set(xlabel="Lag (years)", ylabel="Autocorrelation", xmargin=0)
    caption = (
        f"Autocorrelation against lag in {outcome.window}-year stretches of {outcome.model}, which "
        f"has {outcome.members} members. Each colour is a way to keep out the response to forcing. "
        f"Thick lines are means over all stretches, and thin lines up to {SAMPLES} single ones."
    )
    return Drawing(figure, caption + " A diamond is a published mean at lag 1." * bool(stated))
