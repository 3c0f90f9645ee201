"""Each model's weight, and the family tree by which models share theirs."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from climweigh.constraint.outcome import ConstraintOutcome
from climweigh.figures.names import method_name
from climweigh.figures.style import (
    BLACK,
    BLUE,
    GREY,
    NARROW,
    ORANGE,
    Drawing,
    Offer,
    colour,
    letter,
    panels,
)
from climweigh.methods.votes import Equal

MOST_NAMED = 70  # models in the family tree
MOST_MODELS = 60
MARKERS = "osD^v"


def draw(outcome: ConstraintOutcome) -> Iterator[Offer]:
    """The weights if the observations inform any, and the first method's family tree."""
    if leading := outcome.weighting or outcome.carrying:
        yield Offer("weights", partial(_weights, outcome, leading))
    trees = [one.family_tree for one in outcome.predictions.values() if one.family_tree is not None]
    if trees:
        yield Offer("family-tree", partial(_family_tree, trees[0]))


def _weights(outcome: ConstraintOutcome, leading: str) -> Drawing:
    """The models in order of their weight under the `leading` method."""
    by_method = {
        method: {run.model: run.model_weight for run in prediction.weights}
        for method, prediction in outcome.predictions.items()
        if prediction.weights and method != Equal.name
    }
    ranked = sorted(by_method[leading], key=lambda model: -by_method[leading][model])
    models = ranked[:MOST_MODELS]
    figure, (axes,) = panels(width=max(NARROW, min(9, 0.13 * len(models) + 1.5)), height=3.6)
    for index, (method, values) in enumerate(by_method.items()):
        heights = [100 * values[model] or np.nan for model in models]
        name = method_name(method)
        if method == leading:
            axes.bar(range(len(models)), heights, color=colour(method), label=name)
        else:
            marker = MARKERS[index % len(MARKERS)]
            axes.plot(heights, marker, color=colour(method), mec="k", mew=0.4, ms=4, label=name)
    axes.axhline(100 / len(ranked), color=GREY, ls="--", lw=1, label=method_name(Equal.name))
    axes.set_xticks(range(len(models)), [model[:28] for model in models], rotation=90, size=7)
    axes.set(ylabel="Weight (%)", xlim=(-0.8, len(models) - 0.2), ylim=(0, None))
    figure.legend(loc="outside upper center", ncols=3)
    which = "each model" if models == ranked else f"the {len(models)} leading models"
    caption = (
        f"The weight of {which}, summed over its runs, in the order of the {method_name(leading)}. "
        f"The dashed line is an equal share among {len(ranked)} models."
    )
    rows = [(model, *(100 * one[model] for one in by_method.values())) for model in ranked]
    columns = ["model", *(f"{method_name(method)} (%)" for method in by_method)]
    return Drawing(figure, caption, pd.DataFrame(rows, columns=columns))


def _family_tree(tree: xr.Dataset) -> Drawing:
    """The dendrogram above the distributions of distance, on one axis."""
    height = max(1.5, 0.135 * min(tree.sizes["model"], MOST_NAMED))
    figure, (top, bottom) = panels(
        2, width=6.2, height=height + 2.4, sharex=True, height_ratios=[height, 1.4]
    )
    _dendrogram(top, tree)
    _distances(bottom, tree)
    sigma = tree.attrs["sigma_s"]
    for index, panel in enumerate((top, bottom)):
        label = f"σ_S = {sigma:.2f}"
        panel.axvline(sigma, color=BLACK, lw=0.9, ls=":", label=label)
        panel.set_title(letter(index))
    bottom.legend(loc="upper right")
    caption = (
        "(a) The models clustered by average linkage on their distance S, with the family of each "
        "that has relatives here. (b) S between members of one model, between models of one "
        "family, and between families. Models much closer than σ_S share their weight."
    )
    return Drawing(figure, caption)


def _dendrogram(axes: Axes, tree: xr.Dataset) -> None:
    axes.plot(tree.distance.values.T, tree.place.values.T, color="0.2", lw=0.9)
    leaves = tree.isel(model=tree.leaves.values if tree.sizes["model"] <= MOST_NAMED else [])
    sizes = Counter(tree.family.values)
    names = [
        f"{model[:28]} ({family[:16]})" if sizes[family] > 1 else model[:28]
        for model, family in zip(leaves.model.values, leaves.family.values, strict=True)
    ]
    axes.set_yticks(range(len(names)), names, size=7)
    axes.set_ylim(tree.sizes["model"] - 0.3, -0.7)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def _distances(axes: Axes, tree: xr.Dataset) -> None:
    models, related = tree.between_models.values, tree.related.values > 0
    groups = [
        ("families", models[~related], GREY),
        ("models of a family", models[related], BLUE),
        ("members", tree.between_members.values, ORANGE),
    ]
    reach = 1.05 * max(np.quantile(models, 0.98), tree.distance.values.max(), tree.attrs["sigma_s"])
    edges = np.linspace(0, reach, 31)
    for name, distances, tint in groups:
        if len(distances):
            shares = 100 * np.histogram(distances, edges)[0] / len(distances)
            axes.stairs(shares, edges, fill=True, color=tint, alpha=0.25)
            axes.stairs(shares, edges, color=tint, lw=1.2, label=f"between {name}")
    axes.set(xlabel="Distance S (1 is typical of two models)", ylabel="Share (%)", xlim=(0, reach))
    axes.set_ylim(0, 1.45 * axes.get_ylim()[1])  # room for the legend
