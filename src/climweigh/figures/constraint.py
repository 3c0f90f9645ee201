"""The figures of a constraint in their order, and its emergent relationship."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from climweigh.constraint.outcome import ConstraintOutcome
from climweigh.core.analysis import AnalysisResult
from climweigh.figures import fields, series, skill, weights
from climweigh.figures.distributions import distributions, variants
from climweigh.figures.style import (
    BLACK,
    BLUE,
    GREY,
    ORANGE,
    Drawing,
    Offer,
    axis_label,
    label_of,
    letter,
    panels,
)

MOST_PANELS = 6
MOST_NUMBERED = 20
MARKERS = {"o": "models", "^": "target at least this", ">": "predictor at least this"}


def draw(result: AnalysisResult[ConstraintOutcome]) -> Iterator[Offer]:
    """Every figure for which the result has the data."""
    outcome = result.main
    # The mean of a map that is only drawn beside the target is of no interest.
    mapped = fields.spatial_fields(outcome).keys() - {outcome.headlines[0].quantity}
    yield from series.draw(outcome)
    yield from fields.draw(outcome)
    yield from scatter(outcome)
    yield from distributions(result, [e for e in outcome.estimates if e.quantity not in mapped])
    yield from weights.draw(outcome)
    yield from skill.by_size(outcome)
    yield from skill.draw(outcome)
    yield from variants(result)
    yield from skill.tuning(outcome)


def scatter(outcome: ConstraintOutcome) -> Iterator[Offer]:
    """The target against each of the first few predictors that are one number."""
    if (points := outcome.inputs.scatter) is not None:
        yield Offer("constraint", partial(_scatter, outcome, points), is_main=True)


def _scatter(outcome: ConstraintOutcome, points: xr.Dataset) -> Drawing:
    line = next((p.line for p in outcome.predictions.values() if p.line is not None), None)
    r = {one.predictor: one.across_models.r for one in outcome.inputs.relationships}
    count = min(points.sizes["predictor"], MOST_PANELS)
    columns = 2 if count == 4 else min(count, 3)
    rows = -(-count // columns)
    figure, axes = panels(
        rows, columns, height=3.9 if count == 1 else 2.6 * rows + 0.5, sharey=True
    )
    numbered = count == 1 and points.sizes["model"] <= MOST_NUMBERED
    for index, panel in enumerate(axes[:count]):
        one = points.isel(predictor=index)
        _panel(panel, one, line, numbered=numbered)
        title = f"r = {r[one.predictor.item()]:.2f}".replace("-", "−")
        panel.set_title(letter(index, title) if count > 1 else title)
        panel.set_xlabel(
            axis_label(one.label.item(), one["units"].item(), 70 if count == 1 else 32)
        )
        if index % columns == 0:
            panel.set_ylabel(label_of(points.y.attrs, 36))
    for unused in axes[count:]:
        unused.remove()
    place = (
        {"loc": "outside right upper"}
        if count == 1
        else {"loc": "outside upper center", "ncols": 4}
    )
    figure.legend(*axes[0].get_legend_handles_labels(), **place)
    caption = "The target against the predictor: one point per model, the mean of its members."
    if line is not None:
        caption += " The bands are the fitted line's 17–83% and 5–95% prediction ranges."
    if "observed" in points:
        caption += " The observation is drawn with one standard deviation either side."
    if points.y_is_bound.any() or points.x_is_bound.any():
        caption += (
            " Runs that never cross are drawn at the end of the record, so a triangle is a lower "
            "bound on its model's mean."
        )
    return Drawing(figure, caption)


def _panel(axes: Axes, points: xr.Dataset, line: xr.DataArray | None, *, numbered: bool) -> None:
    end = points.y.attrs.get("censored_at", np.inf)
    if points.y_is_bound.any():
        axes.axhline(end, color=GREY, lw=0.8, ls=":", label="end of the record")
    if line is not None:
        p05, p17, p50, p83, p95 = np.where(np.isinf(line), end, line).T
        p50 = np.where(np.isinf(line[:, 2]), np.nan, p50)
        axes.fill_between(line.x, p05, p95, color=BLUE, alpha=0.12, lw=0)
        axes.fill_between(line.x, p17, p83, color=BLUE, alpha=0.18, lw=0)
        fitted = "censored regression" if points.y_is_bound.any() else "least squares"
        axes.plot(line.x, p50, color=BLUE, label=fitted)
        axes.margins(x=0)
    if "observed" in points:
        value, error = float(points.observed), float(points.error)
        axes.axvline(value, color=BLACK, lw=1.2, label="observed")
        total = np.hypot(error, float(points.variability))
        for width, name, alpha in (error, "its error", 0.5), (total, "with variability", 0.2):
            if width > (0 if name == "its error" else error):
                axes.axvspan(
                    value - width, value + width, color=ORANGE, alpha=alpha, lw=0, label=name
                )
    if points.sizes["run"] > points.sizes["model"]:
        axes.plot(points.x, points.y, ".", color="0.55", ms=2.5, alpha=0.6, label="members")
    markers = np.select([points.y_is_bound.values, points.x_is_bound.values], ["^", ">"], "o")
    if not numbered:
        for marker, label in MARKERS.items():
            if (own := markers == marker).any():
                x, y, size = points.model_x[own], points.model_y[own], 5.5 if marker == "o" else 7
                axes.plot(x, y, marker, color=BLUE, mec="white", ms=size, label=label)
        return
    for number, model in enumerate(points.model.values):
        x, y = points.model_x.values[number], points.model_y.values[number]
        size = 10 if markers[number] == "o" else 14
        axes.plot(x, y, markers[number], color="white", mec=BLUE, ms=size, zorder=3 + number)
        axes.text(
            x, y, str(number + 1), size=6.5, ha="center", va="center_baseline", zorder=3.5 + number
        )
        axes.plot([], [], " ", label=f"{number + 1}  {model}")
