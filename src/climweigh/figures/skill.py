"""The tests of a constraint: on withheld models, against a tuned parameter, and on the record."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

import xarray as xr
from matplotlib.axes import Axes
from pydantic import Field

from climweigh.constraint.outcome import ConstraintOutcome, HindcastResult
from climweigh.figures.axes import estimate_label, grid_shape, make_equal, quantity_label
from climweigh.figures.distributions import RANGES, draw_ranges
from climweigh.figures.names import method_name
from climweigh.figures.style import (
    BLACK,
    GREY,
    INDIGO,
    NARROW,
    ORANGE,
    WIDE,
    Drawing,
    Offer,
    axis_label,
    colour,
    in_data,
    letter,
    panels,
)
from climweigh.methods.registry import METHODS
from climweigh.methods.votes import Equal
from climweigh.validation.scores import Skill

MARKERS = "osD^vP<>X*hpdH8"
#: The scores that are drawn against a tuned parameter, each with its label and factor.
TUNING_SCORES = {
    "correlation": ("Correlation with the truth", 1),
    "coverage90": ("Truths in 5–95% range (%)", 100),
    "crpss": ("Skill over equal weights", 1),
}
SKILL = "Skill is the share by which the error (CRPS) is smaller than with equal weights."
BARS = "Bars are 5–95% ranges, and a cross marks a true value outside its range."
Plots = Annotated[
    list[Literal["predicted", "correlation", "coverage90", "crpss"]],
    Field(min_length=1, max_length=4),
]


def draw(outcome: ConstraintOutcome) -> Iterator[Offer]:
    """The perfect-model test, and the hindcast if there is one."""
    validation = outcome.validation
    if validation.trials is not None:
        yield Offer("skill", partial(_ranking, outcome, validation.trials.coverage))
        yield Offer("perfect-model", partial(_predicted_against_true, outcome, validation.trials))
    if validation.hindcast and validation.hindcast.scores:
        yield Offer("hindcast", partial(_hindcast, validation.hindcast))


def _ranking(outcome: ConstraintOutcome, coverage: xr.DataArray) -> Drawing:
    """The methods in order of skill, and whether their ranges hold as often as they claim."""
    rows = sorted(outcome.validation.skill.values(), key=lambda row: row.crps)
    figure, (left, right) = panels(1, 2, height=3.5)
    name = estimate_label(outcome, replace(outcome.headlines[0], units=""), 1000)
    figure.suptitle(textwrap.fill(name, 95), size=9)
    known = list(dict.fromkeys([*METHODS, *coverage.method.values]))  # one symbol in every figure
    for place, row in enumerate(rows):
        method, curve = row.method, coverage.loc[row.method]
        marker = MARKERS[known.index(method) % len(MARKERS)]
        style = {"color": colour(method), "marker": marker, "zorder": 20 - place}
        style["label"], wide = (in_data(method_name(method) + one) for one in ("", ", 5–95%"))
        left.hlines(place, row.crpss_p05, row.crpss_p95, color=colour(method), lw=1.5, label=wide)
        left.plot(row.crpss, place, ms=5.5, **style)
        right.plot(100 * curve.nominal, 100 * curve, lw=1.1, ms=3.5, markevery=(1, 2), **style)
    left.set_xlim(left=max(left.get_xlim()[0], min(rows[-1].crpss, 0) - 1))  # few groups: very wide
    left.axvline(0, color=GREY, lw=0.8, ls="--")
    left.set_yticks(range(len(rows)), [method_name(row.method) for row in rows])
    left.set(ylim=(len(rows) - 0.5, -0.5), xlabel=TUNING_SCORES["crpss"][0])
    left.set_title(letter(0, "Skill"))
    right.axline((0, 0), slope=1, color=BLACK, lw=0.8, ls="--")
    right.text(97, 4, "overconfident", ha="right", color=GREY, size=8)
    right.text(3, 93, "too wide", color=GREY, size=8)
    right.set(xlim=(0, 100), ylim=(0, 100), title=letter(1, "Calibration"))
    right.set(xlabel="Probability of the central range (%)", ylabel="Truths in the range (%)")
    caption = (
        f"{name}, with each {rows[0].leave_out} withheld in turn. (a) The methods ranked by skill, "
        "with 5–95% ranges. (b) How often their central ranges held the truth, in the same "
        "colours and symbols. A reliable method follows the diagonal. "
        f"{SKILL}"
    )
    return Drawing(figure, caption)


def _predicted_against_true(outcome: ConstraintOutcome, trials: xr.Dataset) -> Drawing:
    """A panel for each method that uses the observations."""
    skills = outcome.validation.skill
    informed = [name for name in skills if name not in METHODS or METHODS[name].needs_observation]
    methods = informed or [Equal.name]
    rows, columns = grid_shape(len(methods))
    size = min(3.3, 6.6 / columns)
    figure, axes = panels(
        rows,
        columns,
        width=size * columns + 0.6,
        height=size * rows + 0.5,
        sharex=True,
        sharey=True,
    )
    for index, (panel, method) in enumerate(zip(axes, methods, strict=False)):
        skill = skills[method]
        _predicted(panel, trials.sel({"method": method}), colour(method))
        title = f"{method_name(method)}\n{_scores(skill)}"
        panel.set_title(letter(index, title) if len(methods) > 1 else title)
        if index % columns:
            panel.set_ylabel("")
        if index + columns < len(methods):
            panel.set_xlabel("")
        else:
            panel.tick_params(labelbottom=True)
    make_equal(axes[: len(methods)])
    for unused in axes[len(methods) :]:
        unused.remove()
    name = quantity_label(trials.attrs, outcome.headlines[0].scenario, units=False)
    figure.suptitle(textwrap.fill(name, 20 + 25 * columns), size=9)
    caption = (
        f"{name}: each model's own value, and what the others predict for it, with each "
        f"{skill.leave_out} withheld in turn. {BARS}"
    )
    return Drawing(figure, caption + _on_record_end(trials))


def _predicted(axes: Axes, trials: xr.Dataset, tint: str) -> None:
    """Each withheld run's predicted value and range, against its own value."""
    held = trials.covered90.values >= 0.5
    axes.vlines(trials.truth, trials.lower, trials.upper, color=tint, lw=0.6, alpha=0.5)
    axes.plot(trials.truth[held], trials.predicted[held], "o", color=tint, ms=3)
    axes.plot(
        trials.truth[~held], trials.predicted[~held], "x", color=BLACK, ms=4, mew=0.9, clip_on=False
    )
    units = trials.attrs["units"]
    axes.set(xlabel=axis_label("True", units), ylabel=axis_label("Predicted", units))


def _scores(skill: Skill) -> str:
    return f"r = {skill.correlation:.2f}, {skill.coverage90:.0%} in range".replace("-", "−")


def _on_record_end(trials: xr.Dataset) -> str:
    if "censored_at" not in trials.attrs:
        return ""
    end = trials.attrs["censored_at"]
    return f" Predictions are medians, and all that lies beyond {end:g} is drawn at {end:g}."


def _hindcast(hindcast: HindcastResult) -> Drawing:
    """Each method's prediction of a part of the real record."""
    estimates, observed = [one.estimate for one in hindcast.scores], hindcast.observed
    methods = [one.method for one in estimates]
    figure, (axes,) = panels(width=5.6, height=0.24 * len(methods) + 1.2)
    names = list(map(method_name, methods))
    draw_ranges(
        axes, [one.percentiles for one in estimates], names, list(map(colour, methods)), estimates
    )
    axes.axvline(hindcast.truth, color=BLACK, lw=1.2, label="observed", zorder=1)
    if len(observed) > 1:
        label = f"range of {len(observed)} products"
        axes.axvspan(min(observed), max(observed), color=BLACK, alpha=0.12, lw=0, label=label)
    axes.set_xlabel(axis_label(estimates[0].name, estimates[0].shown_units, 70))
    figure.legend(loc="outside upper center", ncols=2)
    caption = (
        f"{estimates[0].name}: what each method predicts from the earlier record alone, beside "
        f"what was then observed. {RANGES}"
    )
    return Drawing(figure, caption)


def by_size(outcome: ConstraintOutcome) -> Iterator[Offer]:
    """For a method that chooses a few runs: its skill and its coverage against their number."""
    for method, curve in outcome.validation.by_size.items():
        yield Offer(f"{method}-size", partial(_by_size, method, curve), is_main=True)


def _by_size(method: str, curve: xr.Dataset) -> Drawing:
    sizes, tint = curve["size"].values, colour(method)
    figure, (skill, held) = panels(1, 2, height=2.9, sharex=True)
    skill.fill_between(sizes, curve.crpss_p05, curve.crpss_p95, color=tint, alpha=0.15, lw=0)
    skill.plot(sizes, curve.crpss, "o-", color=tint, ms=4, label="the chosen runs")
    skill.axhline(0, color=GREY, lw=0.8)
    held.plot(sizes, 100 * curve.coverage90, "o-", color=tint, ms=4)
    held.plot(sizes, 100 * (sizes - 1) / (sizes + 1), "--", color=GREY, label="random runs")
    held.axhline(90, color=GREY, lw=0.8)
    held.set_ylim(0, 100)
    for index, score in enumerate(("crpss", "coverage90")):
        axes = (skill, held)[index]
        axes.axvline(curve.attrs["used"], color=BLACK, lw=0.9, ls=":")
        axes.set(xlabel="Number of runs", xticks=sizes, title=letter(index))
        axes.set_ylabel(TUNING_SCORES[score][0])
    figure.legend(loc="outside upper center", ncols=2)
    caption = (
        f"How well the {method_name(method)} predicts withheld models, for each number of runs. "
        "(a) Its skill, with a 5–95% range. (b) How many withheld models the runs' range "
        f"holds. The dotted line is the number that is used. {SKILL}"
    )
    return Drawing(figure, caption)


def tuning(outcome: ConstraintOutcome) -> Iterator[Offer]:
    """For a method that tunes a parameter: its test, and its scores at fixed values of that."""
    for method, curves in outcome.validation.tuning.items():
        yield Offer(curves.attrs["parameter"].partition("_")[0], partial(_tuning, outcome, method))


def _tuning(
    outcome: ConstraintOutcome,
    method: str,
    *,
    plots: Plots | None = None,
    marks: dict[str, float] | None = None,
) -> Drawing:
    """A method's predictions of withheld models, and its three scores against its parameter.

    The option `plots` chooses among those four, and `marks` names values of the parameter to mark.
    """
    validation, curves = outcome.validation, outcome.validation.tuning[method]
    assert validation.trials is not None, "only a method that was tested has curves"
    trials, tint = validation.trials.sel({"method": method}), colour(method)
    parameter = curves.attrs["parameter"]
    shown: list[str] = [*plots] if plots else ["predicted", *TUNING_SCORES]
    symbol, used = parameter.replace("sigma", "σ"), outcome.predictions[method].parameters
    rows = 2 if len(shown) == 4 else 1
    width = {1: NARROW, 3: WIDE}.get(len(shown), 6.4)  # the plots are square
    figure, axes = panels(rows, len(shown) // rows, width=width, height=0.45 + 2.65 * rows)
    name = quantity_label(trials.attrs, outcome.headlines[0].scenario, units=False)
    sentences = [f"{name}: how well the {method_name(method)} predict withheld models."]
    legend = {}
    for index, (panel, plot) in enumerate(zip(axes, shown, strict=True)):
        if plot == "predicted":
            _predicted(panel, trials, tint)
            make_equal([panel])
            panel.set_title(letter(index, _scores(validation.skill[method])))
            words = f"Predicted against true values, with {curves.test.values[0]}. {BARS}"
        else:
            _curves(panel, curves, plot, tint)
            if parameter in used:
                label = f"used here: {used[parameter]:.2f}"
                panel.axvline(used[parameter], color=BLACK, lw=0.9, ls=":", label=label)
            for order, (label, value) in enumerate((marks or {}).items()):
                look: Any = {
                    "color": BLACK,
                    "ms": 5,
                    "clip_on": False,
                    "label": f"{label}: {value:g}",
                }
                foot = panel.get_xaxis_transform()
                panel.plot(value, 0, "^Dos"[order % 4], transform=foot, mfc="white", **look)
            panel.set(xlabel=symbol, title=letter(index), box_aspect=1)
            legend = dict(zip(*panel.get_legend_handles_labels(), strict=True))
            words = f"{TUNING_SCORES[plot][0].removesuffix(' (%)')} at fixed values of {symbol}."
            words += f" {SKILL} The band is its 5–95% range." * (plot == "crpss")
            words += " The grey line is the 90% that it should hold." * (plot == "coverage90")
        sentences.append(letter(index, words))
    if legend:
        figure.legend(
            legend,
            legend.values(),
            loc="outside upper center",
            ncols=min(len(shown), 2),
            columnspacing=1,
            handlelength=1.8,
        )
        sentences.append(f"A smaller {symbol} puts the weight on fewer models.")
    return Drawing(figure, " ".join(sentences) + _on_record_end(trials))


def _curves(axes: Axes, curves: xr.Dataset, score: str, tint: str) -> None:
    """One score against the parameter, in each of the tests."""
    (name, factor), values, own = TUNING_SCORES[score], curves.setting.values, curves.isel(test=0)
    looks = (tint, "-"), (INDIGO, "--"), (ORANGE, "-.")
    for test, (shade, dashes) in zip(curves.test.values, looks, strict=False):
        one = curves.sel(test=test)
        axes.plot(values, factor * one[score], dashes, color=shade, label=_label(one))
    if score == "crpss":
        lowest = own.crpss_p05.clip(min=own.crpss.min() - 1)
        axes.fill_between(values, lowest, own.crpss_p95, color=tint, alpha=0.15, lw=0)
        axes.axhline(0, color=GREY, lw=0.8)
    if score == "coverage90":
        axes.axhline(90, color=GREY, lw=0.8, zorder=1)
        axes.set_ylim(0, 100)
    axes.set(ylabel=name, xlim=(0, values[-1]))


def _label(curve: xr.Dataset) -> str:
    reaching = curve.setting.values[curve.coverage90.values >= 0.9 - 1e-9]
    most = f"holds at most {curve.coverage90.values.max():.1%}"
    reach = f"holds 90% first at {reaching[0]:.2f}" if len(reaching) else most
    return f"{curve.test.item()}: {reach}"
