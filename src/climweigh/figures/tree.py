"""The ensemble's family tree, and the distances by which sigma_S is judged."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from climweigh.core.result import Result
from climweigh.figures.style import BLACK, BLUE, GREY, ORANGE, Drawing, letter, panels

MOST_NAMED = 70


def family_tree(result: Result) -> Iterator[Drawing]:
    """The dendrogram above the distributions of distance, on one axis."""
    if "tree" not in result.arrays:
        return
    tree = result.arrays["tree"]
    height = max(1.5, 0.135 * min(tree.sizes["model"], MOST_NAMED))
    figure, (top, bottom) = panels(
        2, width=6.2, height=height + 2.4, sharex=True, height_ratios=[height, 1.4]
    )
    _dendrogram(top, tree)
    _distances(bottom, tree)
    sigma = tree.attrs["sigma_s"]
    for index, panel in enumerate((top, bottom)):
        label = rf"$\sigma_\mathrm{{S}}$ = {sigma:.2f}"
        panel.axvline(sigma, color=BLACK, lw=0.9, ls=":", label=label)
        panel.set_title(letter(index))
    for text in bottom.legend(loc="upper right").get_texts():
        text.set_parse_math(True)
    caption = (
        "(a) The models clustered by average linkage on their distance S, with the family of each "
        "that has relatives here. (b) S between members of one model, between models of one "
        "family, and between families. Models much closer than σ_S share their weight."
    )
    yield Drawing("family-tree", figure, caption)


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
