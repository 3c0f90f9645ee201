"""A constraint's emergent relationship, and the course of a predictor over its moving windows."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from climweigh.constraint.outcome import ConstraintOutcome
from climweigh.core.analysis import AnalysisResult, Published
from climweigh.core.least_squares import fit_line
from climweigh.core.outcome import Estimate
from climweigh.figures.axes import estimate_label, grid_shape
from climweigh.figures.distributions import bar_names, chosen
from climweigh.figures.names import method_name, quoted_label
from climweigh.figures.numbering import Numbers
from climweigh.figures.published import caveats_on, published_of, stated_range
from climweigh.figures.style import (
    BLACK,
    BLUE,
    GREY,
    ORANGE,
    RED,
    Drawing,
    Offer,
    axis_label,
    is_cramped,
    label_of,
    letter,
    of_quantity,
    panels,
)
from climweigh.figures.words import capital

MOST_PANELS = 12
MOST_NUMBERED = 20
MARKERS = {"o": "models", "^": "target at least this", ">": "predictor at least this"}


def draw(result: AnalysisResult[ConstraintOutcome]) -> Iterator[Offer]:
    """The scatter of the predictors that are one number, and each one that has moving windows."""
    inputs = result.main.inputs
    if inputs.scatter is not None:
        yield Offer("constraint", partial(_scatter, result, inputs.scatter), is_main=True)
    for number, (name, windows) in enumerate(inputs.windows.items()):
        yield Offer(of_quantity("windows", name, number), partial(_windows, result.main, windows))


class _Plane:
    """Axes that take (predictor, target), whichever of the two runs along the x-axis."""

    def __init__(self, axes: Axes, *, target_across: bool) -> None:
        self.axes, self.target_across = axes, target_across
        self.predictor_line = axes.axhline if target_across else axes.axvline
        self.predictor_span = axes.axhspan if target_across else axes.axvspan

    def place(self, predictor: Any, target: Any) -> tuple[Any, Any]:
        """Order a predictor and a target as (x, y)."""
        return (target, predictor) if self.target_across else (predictor, target)

    def plot(self, predictor: ArrayLike, target: ArrayLike, *marker: str, **look: Any) -> None:
        """Draw points or a line."""
        self.axes.plot(*self.place(predictor, target), *marker, **look)


def _scatter(
    result: AnalysisResult[ConstraintOutcome],
    points: xr.Dataset,
    *,
    predictors: list[str] | None = None,
    names: bool = True,
) -> Drawing:
    """A panel of the target against each predictor.

    The option `predictors` chooses the panels, and `names` says whether a few models are listed.
    """
    outcome, every = result.main, points.predictor.values.tolist()
    headline = outcome.headlines[0]
    shown = chosen({one: one for one in every}, predictors or every[:MOST_PANELS], "predictor")
    method, lines, target_across = _regression(outcome, every)
    r = {one.predictor: one.across_models.r for one in outcome.inputs.relationships}
    count = len(shown)
    has_answer = count == 1 and _has_answer(outcome, points)
    numbered = names and count == 1 and points.sizes["model"] <= MOST_NUMBERED
    points = points.sel(model=sorted(points.model.values.tolist(), key=str.casefold))
    figure, axes, columns = _panels(count, target_across=target_across, with_strip=has_answer)
    stated = [one for one in published_of(result, headline.quantity) if one.label][:has_answer]
    if has_answer:
        _answer(_Plane(axes[1], target_across=target_across), headline, stated)
    for index, (name, panel) in enumerate(zip(shown, axes, strict=False)):
        one, plane = points.sel(predictor=name), _Plane(panel, target_across=target_across)
        _observation(plane, one)
        _models(plane, one, numbered=numbered)
        _line(plane, one, lines.get(name), method)
        title = f"r = {r[name]:.2f}".replace("-", "−")
        panel.set_title(letter(index, title) if count > 1 else title)
        width, units = plane.place(*((60, 40) if count == 1 else (26, 26))), one["units"].item()
        predictor = axis_label(one.label.item(), units, width[0])
        is_labelled = target_across or index % columns == 0
        x, y = plane.place(predictor, estimate_label(outcome, headline, width[1]) * is_labelled)
        panel.set_ylabel(y)
        (axes[1] if has_answer and target_across else panel).set_xlabel(x)
    keyed = axes[: 1 + has_answer]
    _legend(figure, keyed, columns=4 if count > 1 else 3)
    if numbered and is_cramped():
        _list_models_below(figure, points.model.values.tolist())
    elif numbered:
        _list_models(axes[0] if target_across else keyed[-1], points.model.values.tolist())
    left_out = [name for name in r if name not in shown]
    caption = _caption(outcome, points.sel(predictor=shown), method, target_across=target_across)
    caption += " A number that has no room on its model is joined to it by a line." * numbered
    if has_answer:
        caption += (
            f" {'Below' if target_across else 'Beside'} the plot are the median, 17–83% range "
            "(thick) and 5–95% range (thin) of the result"
        )
        caption += ", and the published values in black" * bool(stated) + f".{caveats_on(stated)}"
    if left_out:
        labels = dict(zip(every, points.label.values.tolist(), strict=True))
        listed = [labels.get(one, one.removeprefix("leading pattern of ")) for one in left_out]
        caption += f" Also used, but not drawn: {'; '.join(listed)}."
    return Drawing(figure, caption)


def _panels(
    count: int, *, target_across: bool, with_strip: bool
) -> tuple[Figure | SubFigure, Any, int]:
    """A plot for each predictor, or one and a strip along its target; and how many columns."""
    shared: dict[str, Any] = {"sharex" if target_across else "sharey": True}
    if with_strip and target_across:
        return *panels(2, height=4.6, height_ratios=[7, 1], **shared), 1
    if with_strip:
        return *panels(1, 2, height=4.4, width_ratios=[11, 1], **shared), 1
    rows, columns = grid_shape(count)
    figure, axes = panels(rows, columns, height=4.4 if count == 1 else 2.2 * rows + 0.8, **shared)
    for unused in axes[count:]:
        unused.remove()
    for panel in axes[:count]:
        panel.locator_params(nbins=5)
    return figure, axes, columns


def _regression(
    outcome: ConstraintOutcome, predictors: list[str]
) -> tuple[str, dict[str, xr.DataArray], bool]:
    """The method whose regression is drawn, its bands by predictor, and whether x is the target.

    That is the headline if it has one, and else the plain regression.
    """
    for name in outcome.headlines[0].method, *outcome.predictions:
        own = outcome.predictions[name]
        if own.predictor_lines:
            return name, own.predictor_lines, True
        if own.line is not None:
            return name, {predictors[0]: own.line}, False
    return "", {}, False


def _line(plane: _Plane, points: xr.Dataset, line: xr.DataArray | None, method: str) -> None:
    """A method's regression with its ranges, or else least squares on this predictor alone."""
    axes, end = plane.axes, points.y.attrs.get("censored_at", np.inf)
    if points.y_is_bound.any():
        axes.axhline(end, color=GREY, lw=0.8, ls=":", label="end of the record")
    if line is None:
        x, y = points.model_x.values, points.model_y.values
        if np.ptp(x) > 0 and not (points.y_is_bound.any() or points.x_is_bound.any()):
            ends = np.array([x.min(), x.max()])
            fitted = y.mean() + fit_line(x, y).slope * (ends - x.mean())
            axes.plot(ends, fitted, color=BLUE, lw=1, ls="--", label="least squares, one predictor")
        return
    if plane.target_across:  # the line was computed far beyond the models
        low, high = axes.get_xlim()
        line = line.interp(x=np.linspace(low, high, 30))
    p05, p17, p50, p83, p95 = np.where(np.isinf(line), end, line).T
    p50 = np.where(np.isinf(line[:, 2]), np.nan, p50)
    axes.plot(line.x, p50, color=BLUE, label=_fit_name(points, method), zorder=1.5)
    look: dict[str, Any] = {"lw": 0, "zorder": 0.5}
    axes.fill_between(line.x, p17, p83, color="#B8D7E9", label="its 17–83% range", **look)
    look["zorder"] = 0.4
    axes.fill_between(line.x, p05, p95, color="#E0EEF6", label="its 5–95% range", **look)
    axes.margins(x=0)


def _fit_name(points: xr.Dataset, method: str) -> str:
    return method_name(method) + ", censored" * bool(points.y_is_bound.any())


def _observation(plane: _Plane, points: xr.Dataset) -> None:
    if "observed" not in points:
        return
    value, error = float(points.observed), float(points.error)
    plane.predictor_line(value, color=BLACK, lw=1, label="observed")
    total = np.hypot(error, float(points.variability))
    for width, least, name in (error, 0, "its error"), (total, error, "with internal variability"):
        if width > least:
            look: Any = {"color": ORANGE, "alpha": 0.2 if least else 0.3, "lw": 0, "zorder": 0.7}
            plane.predictor_span(value - width, value + width, label=f"{name} (±1 SD)", **look)


def _has_answer(outcome: ConstraintOutcome, points: xr.Dataset) -> bool:
    """Whether the headline is a finite range that follows from this one observed predictor."""
    is_alone = len(outcome.inputs.relationships) == 1 and "observed" in points
    return is_alone and bool(np.isfinite(outcome.headlines[0].percentiles).all())


def _answer(strip: _Plane, headline: Estimate, stated: list[Published]) -> None:
    """The headline's range and a published one, apart from the plot, as they have no predictor."""
    ranges = [(headline.percentiles, RED, f"result of {method_name(headline.method)}")]
    ranges += [(stated_range(one), BLACK, one.label) for one in stated]
    for at, (points, tint, label) in enumerate(ranges):
        (p05, p17, p50, p83, p95), (wide, narrow, _) = points, bar_names(label, points)
        look = {"color": tint, "solid_capstyle": "butt"}
        strip.plot([at, at], [p05, p95], lw=1.5, label=wide, **look)
        strip.plot([at, at], [p17, p83], lw=4.5, label=narrow, **look)
        strip.plot(at, p50, "D", mfc="white", ms=4.5, label=label, **look)
    axes, end = strip.axes, len(ranges) - 0.3
    if strip.target_across:
        axes.set(ylim=(end, -0.7), yticks=[], ylabel="Result")
    else:
        axes.set(xlim=(-0.7, end), xticks=[], xlabel="Result")
        axes.xaxis.label.set_rotation(90 * is_cramped())  # or it is wider than its strip
    axes.spines["left" if strip.target_across else "bottom"].set_visible(False)


def _models(plane: _Plane, points: xr.Dataset, *, numbered: bool) -> None:
    if points.sizes["run"] > points.sizes["model"]:
        plane.plot(points.x, points.y, ".", color="0.55", ms=2.5, alpha=0.6, label="single runs")
    markers = np.select([points.y_is_bound.values, points.x_is_bound.values], ["^", ">"], "o")
    for marker, label in MARKERS.items():
        if (own := markers == marker).any():
            x, y, size = points.model_x[own], points.model_y[own], 5.5 if marker == "o" else 7
            plane.plot(x, y, marker, color=BLUE, mec="white", ms=size, label=label, zorder=3.2)
    if numbered:
        centres = np.column_stack(plane.place(points.model_x.values, points.model_y.values))
        Numbers(plane.axes, centres, BLUE, beside=markers != "o")


def _legend(figure: Figure | SubFigure, plots: Iterable[Axes], *, columns: int) -> None:
    """Put one legend for all the plots above the figure."""
    handles = [one for axes in plots for one in axes.get_legend_handles_labels()[0]]
    if len(handles) > 2 * columns:  # full columns keep a line beside its bands
        handles += [Line2D([], [], ls="", label=" ")] * (-len(handles) % columns)
    figure.legend(handles=handles, loc="outside upper center", ncols=columns)


def _list_models(axes: Axes, models: list[str]) -> None:
    listed = "\n".join(f"{number:\u2007>2}  {name}" for number, name in enumerate(models, 1))
    look: dict[str, Any] = {"va": "top", "size": 7.5, "linespacing": 1.3}
    axes.annotate(listed, (1, 1), (8, 0), "axes fraction", "offset points", **look)


def _list_models_below(figure: Figure | SubFigure, models: list[str]) -> None:
    names = [f"{number}  {name}" for number, name in enumerate(models, 1)]
    look: dict[str, Any] = {"handlelength": 0, "handletextpad": 0, "columnspacing": 1, "ncols": 4}
    blank = [Line2D([], [], ls="")] * len(names)
    figure.legend(blank, names, loc="outside lower center", fontsize=7.5, labelspacing=0.2, **look)


def _caption(
    outcome: ConstraintOutcome, points: xr.Dataset, method: str, *, target_across: bool
) -> str:
    target, count = outcome.headlines[0].name, points.sizes["predictor"]
    predictor = points.label.item() if count == 1 else f"each of {count} predictors"
    y, x = (predictor, target) if target_across else (target, predictor)
    caption = f"{capital(y)} against {quoted_label(x)} in {points.sizes['model']} models"
    caption += ", each the mean of its runs" * (points.sizes["run"] > points.sizes["model"])
    caption += "; r is their correlation."
    is_bounded = bool(points.y_is_bound.any() or points.x_is_bound.any())
    if method:
        caption += (
            f" The blue line is the fit ({_fit_name(points, method)}), and its bands are the "
            "17–83% and 5–95% ranges of its prediction."
        )
    elif not is_bounded:
        caption += " Dashes are the least-squares line for that predictor alone."
    if target_across:
        caption += " This method predicts the observable from the target, and then inverts that."
    if "observed" in points:
        caption += " The black line is the observed value, with one standard deviation in orange."
    if is_bounded:
        caption += (
            " Runs that never cross are drawn at the end of the record, so a triangle is a lower "
            "bound on its model's mean."
        )
    return caption


def _windows(outcome: ConstraintOutcome, windows: xr.Dataset) -> Drawing:
    """A line for each model, in the colour of its target, and the observed products over them."""
    figure, (axes,) = panels(width=6.2, height=3.6)
    years, values = windows.window_end.values, windows.models.values
    courses = np.stack(np.broadcast_arrays(years, values), axis=-1)
    dark = ListedColormap(colormaps["viridis"](np.linspace(0, 0.88, 128)))  # yellow is too faint
    lines = LineCollection(list(courses), array=windows.target.values, cmap=dark, lw=1)
    axes.add_collection(lines)
    axes.autoscale()
    axes.margins(x=0)
    target = outcome.headlines[0]
    figure.colorbar(lines, ax=axes, label=estimate_label(outcome, target, 40))
    table = pd.DataFrame(values.T, columns=windows.model.values)
    caption = (
        f"{windows.models.attrs['long_name']} in each moving window, for {len(values)} models in "
        f"the colour of their {quoted_label(target.name)}. The predictor is the mean over these "
        "windows."
    )
    if "observed" in windows:
        for number, (name, own) in enumerate(
            zip(windows["product"].values, windows.observed.values, strict=True)
        ):
            look = {"color": BLACK, "lw": 2, "ls": ("-", "--", ":", "-.")[number % 4]}
            axes.plot(years, own, label=f"observed ({name})", **look)
            table[f"observed ({name})"] = own
        figure.legend(loc="outside upper center", ncols=3)
    axes.set(xlabel="Last year of the window", ylabel=label_of(windows.models.attrs, 40))
    table.insert(0, "last year of the window", years)
    return Drawing(figure, caption, table)
