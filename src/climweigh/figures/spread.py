"""The split of spread by year, before and after the constraint."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from climweigh.constraint.spread import SpreadOutcome
from climweigh.core.analysis import AnalysisResult
from climweigh.figures.names import placed
from climweigh.figures.style import BLUE, GREEN, ORANGE, Drawing, Offer, axis_label, letter, panels

#: The name and the colour of each of the sources, in their order.
LAYERS = {"Scenario": GREEN, "Model": BLUE, "Internal variability": ORANGE}
SHARE = "Share of the variance (%)"
STATES = ("Unweighted", "Constrained")


def draw(result: AnalysisResult[SpreadOutcome]) -> Iterator[Offer]:
    """The one figure of the split."""
    yield Offer("spread", partial(_spread, result.main), is_main=True)


def _spread(outcome: SpreadOutcome) -> Drawing:
    """The variances above, and their shares below."""
    variance = outcome.overall()
    figure, axes = panels(2, 2, height=4.6, sharex=True, sharey="row")
    stacked = {"labels": list(LAYERS)[::-1], "colors": list(LAYERS.values())[::-1], "lw": 0}
    for column, (state, own) in enumerate(zip(STATES, variance.values[:, ::-1], strict=True)):
        shares = 100 * own / np.maximum(own.sum(axis=0), 1e-300)
        for index, layers in (column, own), (column + 2, shares):
            axes[index].stackplot(variance.year, layers, **stacked)
            axes[index].set_title(letter(index, state))
            axes[index].margins(x=0)
            axes[index].locator_params(axis="x", nbins=5)
        axes[column + 2].set_xlabel(f"Middle year of the {outcome.window}-year mean")
    name = placed(variance.attrs["long_name"], variance.attrs.get("region", ""))
    axes[0].set_ylabel(axis_label(f"{name}: variance", variance.attrs["units"], 28))
    axes[2].set(ylabel=SHARE, ylim=(0, 100))
    axes[0].legend(loc="upper left", reverse=True)
    caption = (
        f"{name}: the variance of {outcome.window}-year means from "
        f"{len(outcome.scenarios)} scenarios, {len(outcome.models)} models and internal "
        "variability, with one vote per model and with the constraint's weights."
    )
    if outcome.variance.sizes.get("cell", 1) > 1:
        caption += " It is the area mean of the regions' own variances."
    return Drawing(figure, caption)
