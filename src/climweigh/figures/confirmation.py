"""The figures of confirmation: Bayes factors, the fits, the catch-all and the calibration."""

import textwrap
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from climweigh.core.analysis import AnalysisResult
from climweigh.core.types import Array
from climweigh.figures import style
from climweigh.figures.axes import legend_lines
from climweigh.figures.distributions import NO_BAR, RANGES, draw_ranges
from climweigh.figures.fitted import simulated_and_observed
from climweigh.figures.names import variant_name
from climweigh.figures.simulators import name_of, periods_of, power_of_ten
from climweigh.figures.style import CYCLE, NARROW, Drawing, Offer, colour, letter, panels
from climweigh.inference.bayes_factors import verdict
from climweigh.sensitivity.confirmation import (
    Confirmation,
    ConfirmationOutcome,
    method_name,
)
from climweigh.sensitivity.error_models import AnyErrors, GaussianErrors, ToleranceErrors


def draw(result: AnalysisResult[ConfirmationOutcome]) -> Iterator[Offer]:
    """The Bayes factors, the fits behind them, the catch-all and the calibration."""
    outcome, models = result.main, cast(Confirmation, result.settings).models
    factors = [
        (variant.label, (variant.outcome.models[0], other), label, factor)
        for variant in result.variants
        for label, odds in variant.outcome.odds.items()
        for other, factor in odds.factors.items()
        if factor is not None
    ]
    words = _errors_in_words(result)
    if factors:
        yield Offer("bayes-factors", partial(_bayes_factors, factors, words), is_main=True)
    if outcome.fits:
        parameters = {name: model.parameters for name, model in models.items()}
        remark = f"The error model is '{outcome.errors[0]}'."
        fit = partial(simulated_and_observed, outcome.fits, parameters, _colours(outcome), remark)
        yield Offer("fit", fit)
    if outcome.catch_all:
        yield Offer("catch-all", partial(_catch_all, outcome))
    yield Offer("calibration", partial(_base_models, outcome, words), is_main=True)


def _errors_in_words(result: AnalysisResult[ConfirmationOutcome]) -> str:
    """A caption's sentences on what each error model assumes, and on the years observed."""
    errors = cast(Confirmation, result.settings).errors
    meanings = "; ".join(f"'{label}', {_meaning(one)}" for label, one in errors.items())
    return f"The error models are: {meanings}.{periods_of(result)}"


def _meaning(errors: AnyErrors) -> str:
    """What an error model assumes.

    >>> _meaning(GaussianErrors(sd="unknown", autocorrelation=0.6))
    'normal errors of unknown size, with a correlation of 0.6 between neighbours'
    """
    if isinstance(errors, ToleranceErrors):
        return f"the {errors.misfit} misfit is at most {errors.within:g}, in units of any stated SD"
    if isinstance(errors, GaussianErrors):
        size = " of unknown size" * (errors.sd == "unknown")
        if not errors.autocorrelation:
            return f"independent normal errors{size}"
        link = f"with a correlation of {errors.autocorrelation:g} between neighbours"
        return f"normal errors{size}, {link}"
    times = f"{errors.inflation:g} times " * (errors.inflation != 1)
    return f"{times}the covariance of climate models' unforced runs"


def _colours(outcome: ConfirmationOutcome) -> dict[str, str]:
    return {model: colour("", index) for index, model in enumerate(outcome.models)}


def _bayes_factors(factors: list[tuple[str, tuple[str, str], str, float]], words: str) -> Drawing:
    """A panel of Bayes factors for each pair of models.

    Each of the `factors` is (variant, pair, error model, value), and `words` join the caption.
    """
    variants, pairs, errors, _ = (list(dict.fromkeys(one)) for one in zip(*factors, strict=True))
    # The first two colours stand for the models in the other figures.
    tints = dict(zip(variants, [style.BLACK, *CYCLE[2:]], strict=False))
    height = 1.2 + len(pairs) * (0.4 + len(errors) * max(0.3, 0.14 * len(tints)))
    figure, each = panels(len(pairs), width=6, height=height)
    for pair, axes in zip(pairs, each, strict=True):
        shown = [one for one in factors if one[1] == pair and one[0] in tints]
        with np.errstate(divide="ignore"):
            logs = np.log10([one[3] for one in shown])
        ends = _log_axis(axes, logs[np.isfinite(logs)], room=0.25)
        if logs.min() >= 0:  # no value is written on the left, so it needs no room
            axes.set_xlim(left=-0.04 * ends[1])
        for (variant, _, label, factor), log in zip(shown, logs, strict=True):
            place = errors.index(label) + 0.8 * ((variants.index(variant) + 0.5) / len(tints) - 0.5)
            marker, end = "o" if np.isfinite(log) else "<>"[int(log > 0)], np.clip(log, *ends)
            axes.plot([0, end], [place] * 2, marker + "-", c=tints[variant], markevery=[1], ms=4.5)
            side = 1 if log > -1e-9 else -1
            axes.annotate(
                _rounded(factor),
                (end, place),
                (5 * side, 0),
                textcoords="offset points",
                ha="left" if side > 0 else "right",
                va="center",
                size=7,
            )
        axes.set_yticks(range(len(errors)), [textwrap.fill(label, 24) for label in errors])
        name = textwrap.fill("Bayes factor for '{}' against '{}'".format(*pair), 60)
        axes.set(ylim=(len(errors) - 0.5, -0.5), xlabel=name, ylabel="Error model")
        axes.tick_params(axis="y", length=0)
    if len(variants) > 1:
        legend = {variant_name(label): tint for label, tint in tints.items()}
        figure.legend(handles=legend_lines(legend), loc="outside upper center", ncols=2)
    caption = (
        "How many times more probable the data are under the first model than under the second, "
        "for each assumption on the errors, on a logarithmic axis. Above 1, the data favour the "
        f"first. {words}"
    )
    if any(one[3] in (0, np.inf) for one in factors):
        caption += " An arrow means that only one of the two can be consistent with the data."
    if len(tints) < len(variants):
        caption += f" The first {len(tints)} settings are shown."
    rows = [(variant_name(name), *pair, *rest) for name, pair, *rest in factors]
    columns = ["setting", "model", "against", "errors", "bayes_factor"]
    return Drawing(figure, caption, pd.DataFrame(rows, columns=columns))


def _rounded(factor: float) -> str:
    """A factor to two digits.

    >>> [_rounded(one) for one in (2.579, 0.8, 107, 463_000, np.inf)]
    ['2.6', '0.80', '110', '460,000', '∞']
    """
    if np.isinf(factor):
        return "∞"
    return f"{float(f'{factor:.2g}'):,.0f}" if 10 <= factor < 1e9 else f"{factor:#.2g}".rstrip(".")


def _catch_all(outcome: ConfirmationOutcome) -> Drawing:
    bounds, tints = outcome.catch_all, _colours(outcome)
    shares, models = sorted({one.share for one in bounds}), outcome.models
    figure, (axes,) = panels(width=6, height=1.4 + 0.22 * len(bounds))
    with np.errstate(divide="ignore"):
        logs = np.log10([[one.low, one.high] for one in bounds])
    ends = _log_axis(axes, logs[np.isfinite(logs)])
    for one, own in zip(bounds, logs, strict=True):
        within = (models.index(one.model) + 0.5) / len(models) - 0.5
        place, shown = shares.index(one.share) + 0.8 * within, np.clip(own, *ends)
        axes.plot(shown, [place] * 2, color=tints[one.model], lw=2.5, solid_capstyle="butt")
        for log, end in zip(own, shown, strict=True):
            marker = "|" if np.isfinite(log) else "<>"[int(log > 0)]
            axes.plot(end, place, marker, color=tints[one.model], ms=7, mew=1.5)
        beside = axes.get_yaxis_transform()
        axes.text(1.01, place, verdict(one.low, one.high), transform=beside, va="center", size=7)
    for row in range(1, len(shares)):
        axes.axhline(row - 0.5, color="0.85", lw=0.6)
    axes.set_yticks(range(len(shares)), [f"{100 * share:g}%" for share in shares])
    axes.set(ylim=(len(shares) - 0.5, -0.5), ylabel="Probability of the catch-all")
    axes.set_xlabel("Bayes factor for the model against all else")
    axes.tick_params(axis="y", length=0)
    figure.legend(handles=legend_lines(tints), loc="outside upper center", ncols=3)
    caption = (
        "The least and the most that the data can say for each model against everything else, with "
        f"the error model '{outcome.errors[0]}'. The catch-all is the hypothesis that no listed "
        "model is true; its probability is that given that this model is false. It may fit "
        "perfectly (left end) or not at all (right end), so a bar that spans 1 decides nothing."
    )
    if np.isinf(logs).any():
        caption += " An arrow marks a bound of zero or infinity."
    table = pd.DataFrame(map(vars, bounds))
    return Drawing(figure, caption, table)


def _log_axis(axes: Axes, logs: Array, room: float = 0.13) -> tuple[float, float]:
    """Set up an axis in powers of ten for these logs, and return the places for infinite ones.

    `room` is the margin on each side, as a share of their range.
    """
    low, high = min(logs.min(initial=0), -0.3), max(logs.max(initial=0), 0.3)
    margin = 0.1 * (high - low)
    axes.axvline(0, color="0.3", lw=0.8)
    axes.grid(axis="x", color="0.92")
    if high - low < 2:
        axes.set_xticks(np.log10(np.outer([0.01, 0.1, 1, 10, 100], [1, 2, 5]).ravel()))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    axes.xaxis.set_major_formatter(lambda log, _: power_of_ten(log))
    axes.set_xlim(low - room * (high - low), high + room * (high - low))
    return low - margin, high + margin


def _base_models(outcome: ConfirmationOutcome, words: str) -> Drawing:
    quantities = list(dict.fromkeys(one.quantity for one in outcome.estimates))
    methods = {one.method for one in outcome.estimates}
    alive = [
        pair for pair in product(outcome.models, outcome.errors) if method_name(*pair) in methods
    ]
    models = [model for model in outcome.models if any(model == own for own, _ in alive)]
    errors = [label for label in outcome.errors if any(label == own for _, own in alive)]
    tints = {model: _colours(outcome)[model] for model in models}
    slots = [(label, model) for label in errors for model in models]
    width, height = max(NARROW, 1.2 + 2 * len(quantities)), 1.5 + 0.2 * len(slots)
    figure, each = panels(1, len(quantities), width=width, height=height)
    for index, (quantity, axes) in enumerate(zip(quantities, each, strict=True)):
        found = {one.method: one for one in outcome.estimates if one.quantity == quantity}
        bars = [found.get(method_name(model, label)) for label, model in slots]
        colours = [tints[model] for _, model in slots]
        names = [method_name(model, label) for label, model in slots]
        draw_ranges(axes, [one.percentiles if one else NO_BAR for one in bars], names, colours)
        starts = len(models) * np.arange(len(errors)) - 0.5
        axes.set_yticks(starts + len(models) / 2, [textwrap.fill(label, 20) for label in errors])
        for start in starts[1:]:
            axes.axhline(start, color="0.85", lw=0.6)
        axes.tick_params(labelleft=index == 0)
        axes.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])
        axes.set(title=letter(index), xlabel=name_of(next(iter(found.values())), 26))
    each[0].set_ylabel("Error model")
    figure.legend(handles=legend_lines(tints), loc="outside upper right", ncols=3)
    caption = (
        "Each model's parameters under each assumption on the errors, calibrated on the same data "
        f"that weigh the models. {RANGES} {words}"
    )
    if len(alive) < len(outcome.models) * len(outcome.errors):
        caption += " A model that cannot be consistent with the data has no bar."
    return Drawing(figure, caption)
