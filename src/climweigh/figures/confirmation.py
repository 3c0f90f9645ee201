"""The figures of a `confirmation` analysis."""

import textwrap
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from climweigh.core.result import Result
from climweigh.core.types import Row
from climweigh.figures.distributions import RANGES, draw_ranges
from climweigh.figures.parameters import legend_lines, name_of, power_of_ten
from climweigh.figures.style import CYCLE, NARROW, Drawing, letter, panels


def draw(result: Result) -> Iterator[Drawing]:
    """The Bayes factors, and the calibration that came with them."""
    if factors := result.rows("evidence", kind="Bayes factor"):
        yield _factors(factors)
    yield _calibration(result.rows("estimates", variant=""))


def _factors(rows: list[Row]) -> Drawing:
    names, errors, variants = (
        list(dict.fromkeys(row[key] for row in rows)) for key in ("quantity", "method", "variant")
    )
    variants = variants[: len(CYCLE)]
    height = 1.2 + len(names) * (0.4 + len(errors) * max(0.3, 0.12 * len(variants)))
    figure, each = panels(len(names), width=6, height=height)
    for name, axes in zip(names, each, strict=True):
        shown = [row for row in rows if row["quantity"] == name and row["variant"] in variants]
        with np.errstate(divide="ignore"):
            logs = np.log10([row["value"] for row in shown])
        ends = _log_axis(axes, logs[np.isfinite(logs)])
        for row, log in zip(shown, logs, strict=True):
            number = variants.index(row["variant"])
            place = errors.index(row["method"]) + 0.8 * ((number + 0.5) / len(variants) - 0.5)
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
    return Drawing("bayes-factors", figure, caption)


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


def _calibration(rows: list[Row]) -> Drawing:
    quantities, models, errors = (
        list(dict.fromkeys(row[key] for row in rows)) for key in ("quantity", "model", "errors")
    )
    tints = {model: CYCLE[index % len(CYCLE)] for index, model in enumerate(models)}
    slots = [(label, model) for label in errors for model in models]
    width, height = max(NARROW, 1.2 + 2 * len(quantities)), 1.5 + 0.2 * len(slots)
    figure, each = panels(1, len(quantities), width=width, height=height)
    for index, (quantity, axes) in enumerate(zip(quantities, each, strict=True)):
        found = {(r["errors"], r["model"]): r for r in rows if r["quantity"] == quantity}
        colours = [tints[model] for _, model in slots]
        draw_ranges(axes, [found.get(slot, {}) for slot in slots], [""] * len(slots), colours)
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
    return Drawing("calibration", figure, caption)
