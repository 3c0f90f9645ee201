"""The tests of a constraint: on withheld models, against a tuned parameter, and on the record."""

from collections.abc import Iterator
from functools import partial

import xarray as xr
from matplotlib.axes import Axes

from climweigh.constraint.outcome import ConstraintOutcome, HindcastResult
from climweigh.figures.distributions import RANGES, draw_ranges
from climweigh.figures.style import (
    BLACK,
    GREY,
    INDIGO,
    ORANGE,
    Drawing,
    Offer,
    axis_label,
    colour,
    label_of,
    letter,
    panels,
)
from climweigh.methods.registry import METHODS
from climweigh.methods.votes import Equal
from climweigh.validation.scores import Skill

MARKERS = "osD^vP<>X"
#: The scores that are drawn against a tuned parameter, each with its label and factor.
TUNING_SCORES = {
    "correlation": ("Correlation", 1),
    "coverage90": ("Truths in the 5–95% range (%)", 100),
    "crpss": ("Skill (CRPSS)", 1),
}


def draw(outcome: ConstraintOutcome) -> Iterator[Offer]:
    """The perfect-model test, and the hindcast if there is one."""
    validation = outcome.validation
    if validation.trials is not None:
        yield Offer("skill", partial(_ranking, validation.skill, validation.trials.coverage))
        yield Offer(
            "perfect-model", partial(_predicted_against_true, validation.skill, validation.trials)
        )
    if validation.hindcast and validation.hindcast.scores:
        yield Offer("hindcast", partial(_hindcast, validation.hindcast))


def _ranking(skills: dict[str, Skill], coverage: xr.DataArray) -> Drawing:
    """The methods in order of skill, and whether their ranges hold as often as they claim."""
    rows = sorted(skills.values(), key=lambda row: row.crps)
    figure, (left, right) = panels(1, 2, height=3.3)
    for place, row in enumerate(rows):
        method, curve = row.method, coverage.loc[row.method]
        marker = MARKERS[list(coverage.method.values).index(method) % len(MARKERS)]
        style = {"color": colour(method), "marker": marker, "zorder": 20 - place}
        left.hlines(place, row.crpss_p05, row.crpss_p95, color=colour(method), lw=1.5)
        left.plot(row.crpss, place, ms=5.5, **style)
        right.plot(100 * curve.nominal, 100 * curve, lw=1.1, ms=3.5, markevery=(1, 2), **style)
    left.set_xlim(left=max(left.get_xlim()[0], min(rows[-1].crpss, 0) - 1))  # few groups: very wide
    left.axvline(0, color=GREY, lw=0.8, ls="--")
    left.set_yticks(range(len(rows)), [row.method for row in rows])
    left.set(ylim=(len(rows) - 0.5, -0.5), xlabel="CRPSS against equal votes")
    left.set_title(letter(0, "Skill"))
    right.axline((0, 0), slope=1, color=BLACK, lw=0.8, ls="--")
    right.text(97, 4, "overconfident", ha="right", color=GREY, size=8)
    right.text(3, 93, "too wide", color=GREY, size=8)
    right.set(xlim=(0, 100), ylim=(0, 100), title=letter(1, "Calibration"))
    right.set(xlabel="Probability of the central range (%)", ylabel="Truths in the range (%)")
    caption = (
        f"With each {rows[0].leave_out} withheld in turn: (a) the methods ranked by skill, with "
        "5–95% ranges; (b) how often their central ranges held the truth, in the same "
        "colours and symbols. A calibrated method follows the diagonal."
    )
    return Drawing(figure, caption)


def _predicted_against_true(skills: dict[str, Skill], trials: xr.Dataset) -> Drawing:
    """A panel for each method that uses the observations."""
    informed = [name for name in skills if name not in METHODS or METHODS[name].needs_observation]
    methods = informed or [Equal.name]
    columns = 2 if len(methods) == 4 else min(len(methods), 3)
    rows = -(-len(methods) // columns)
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
        one, skill = trials.sel({"method": method}), skills[method]
        held = one.covered90.values >= 0.5
        panel.vlines(one.truth, one.lower, one.upper, color=colour(method), lw=0.6, alpha=0.35)
        panel.plot(one.truth[held], one.predicted[held], "o", color=colour(method), ms=3)
        panel.plot(one.truth[~held], one.predicted[~held], "x", color=BLACK, ms=4, mew=0.9)
        panel.axline((float(one.truth[0]),) * 2, slope=1, color=GREY, lw=0.8, ls="--")
        scores = f"r = {skill.correlation:.2f}, {skill.coverage90:.0%} in range"
        title = f"{method}\n{scores.replace('-', '−')}"
        panel.set_title(letter(index, title) if len(methods) > 1 else title)
        units = {"units": trials.attrs["units"]}
        if index % columns == 0:
            panel.set_ylabel(label_of({"long_name": "Predicted", **units}))
        if index + columns >= len(methods):
            panel.set_xlabel(label_of({"long_name": "True", **units}))
            panel.tick_params(labelbottom=True)
    for unused in axes[len(methods) :]:
        unused.remove()
    caption = (
        f"Predicted against true {trials.attrs['long_name']}, with each {skill.leave_out} "
        "withheld in turn. Bars are 5–95% ranges; a cross marks a truth outside its range."
    )
    caption += _on_record_end(trials)
    return Drawing(figure, caption)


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
    draw_ranges(
        axes, [one.percentiles for one in estimates], methods, list(map(colour, methods)), estimates
    )
    axes.axvline(hindcast.truth, color=BLACK, lw=1.2, label="observed", zorder=1)
    if len(observed) > 1:
        label = f"range of {len(observed)} products"
        axes.axvspan(min(observed), max(observed), color=BLACK, alpha=0.12, lw=0, label=label)
    axes.set_xlabel(axis_label(estimates[0].name, estimates[0].shown_units, 70))
    figure.legend(loc="outside upper center", ncols=2)
    caption = f"The hindcast: what each method predicts from the earlier record alone. {RANGES}"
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
        f"The perfect-model test of {method} at each size. (a) Skill against all models with "
        "equal votes, with its 5–95% range. (b) How many withheld models the runs' range "
        "holds. The dotted line is the size that is used."
    )
    return Drawing(figure, caption)


def tuning(outcome: ConstraintOutcome) -> Iterator[Offer]:
    """For a method that tunes a parameter: its test, and its scores at fixed values of that."""
    for method, curves in outcome.validation.tuning.items():
        yield Offer(curves.attrs["parameter"].partition("_")[0], partial(_tuning, outcome, method))


def _tuning(outcome: ConstraintOutcome, method: str) -> Drawing:
    validation, curves = outcome.validation, outcome.validation.tuning[method]
    assert validation.trials is not None, "only a method that was tested has curves"
    trials, tint = validation.trials.sel({"method": method}), colour(method)
    parameter, values, own = (
        curves.attrs["parameter"],
        curves.setting.values,
        curves.isel(test=0),
    )
    symbol = parameter.replace("sigma", "σ")
    figure, axes = panels(2, 2, height=5.8)
    _predicted(axes[0], trials, tint)
    r = f"r = {validation.skill[method].correlation:.2f}"
    axes[0].set_title(letter(0, r.replace("-", "−")))
    lowest = own.crpss_p05.clip(min=own.crpss.min() - 1)
    axes[3].fill_between(values, lowest, own.crpss_p95, color=tint, alpha=0.15, lw=0)
    axes[3].axhline(0, color=GREY, lw=0.8)
    axes[2].set_ylim(0, 100)
    axes[2].axhline(90, color=GREY, lw=0.8)
    looks = (tint, "-"), (INDIGO, "--"), (ORANGE, "-.")
    used = outcome.predictions[method].parameters.get(parameter)
    for index, (score, (name, factor)) in enumerate(TUNING_SCORES.items(), 1):
        for test, (shade, dashes) in zip(curves.test.values, looks, strict=False):
            one = curves.sel(test=test)
            axes[index].plot(values, factor * one[score], dashes, color=shade, label=_label(one))
        axes[index].set(ylabel=name, title=letter(index), xlim=(0, values[-1]))
        axes[index].set_xlabel(rf"$\mathrm{{{symbol}}}$", parse_math=True)
        if used is not None:
            axes[index].axvline(used, color=BLACK, lw=0.9, ls=":", label=f"used: {used:.2f}")
    figure.legend(*axes[1].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    caption = (
        f"The perfect-model test of the {method} weights. (a) Predicted against true "
        f"{trials.attrs['long_name']}, with {own.test.item()} and 5–95% bars. "
        "(b) Correlation, (c) coverage and (d) skill against equal votes, with its 5–95% "
        f"range, at fixed values of {symbol}. Relatives of the truth that stay among "
        "the training runs tend to flatter the weights."
    )
    caption += _on_record_end(trials)
    return Drawing(figure, caption)


def _predicted(axes: Axes, trials: xr.Dataset, tint: str) -> None:
    axes.errorbar(
        trials.truth,
        trials.lower,
        [0 * trials.lower, trials.upper - trials.lower],
        fmt="none",
        ecolor=tint,
        lw=0.6,
        alpha=0.35,
    )
    axes.plot(trials.truth, trials.predicted, "o", color=tint, ms=3.5)
    axes.axline((float(trials.truth[0]),) * 2, slope=1, color=GREY, lw=0.8, ls="--")
    units = {"units": trials.attrs["units"]}
    axes.set_xlabel(label_of({"long_name": "True", **units}))
    axes.set_ylabel(label_of({"long_name": "Predicted", **units}))


def _label(curve: xr.Dataset) -> str:
    reaching = curve.setting.values[curve.coverage90.values >= 0.9 - 1e-9]
    reach = f"holds 90% first at {reaching[0]:.2f}" if len(reaching) else "never holds 90%"
    return f"{curve.test.item()}: {reach}"
