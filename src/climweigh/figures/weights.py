"""Each model's weight."""

from collections.abc import Iterator

from climweigh.core.result import Result
from climweigh.figures.style import GREY, Drawing, colour, panels

MOST_MODELS = 60
MARKERS = "osD^v"


def weights(result: Result) -> Iterator[Drawing]:
    """The models in order of their weight under the method that the observations inform."""
    by_method: dict[str, dict[str, float]] = {}
    for row in result.rows("weights", variant=""):
        by_method.setdefault(row["method"], {})[row["model"]] = row["model_weight"]
    by_method.pop("equal", None)
    if not by_method.keys() - {"family"}:
        return
    leading = next(method for method in by_method if method != "family")
    ranked = sorted(by_method[leading], key=lambda model: -by_method[leading][model])
    models = ranked[:MOST_MODELS]
    figure, (axes,) = panels(width=max(4.8, min(9, 0.13 * len(models) + 1.5)), height=3.6)
    for index, (method, values) in enumerate(by_method.items()):
        heights = [100 * values[model] for model in models]
        if method == leading:
            axes.bar(range(len(models)), heights, color=colour(method), label=method)
        else:
            marker = MARKERS[index % len(MARKERS)]
            axes.plot(heights, marker, color=colour(method), mec="k", mew=0.4, ms=4, label=method)
    axes.axhline(100 / len(ranked), color=GREY, ls="--", lw=1, label="equal")
    axes.set_xticks(range(len(models)), [model[:28] for model in models], rotation=90, size=7)
    axes.set(ylabel="Weight (%)", xlim=(-0.8, len(models) - 0.2), ylim=(0, None))
    figure.legend(loc="outside upper center", ncols=4)
    which = "each model" if models == ranked else f"the {len(models)} leading models"
    yield Drawing("weights", figure, f"The weight of {which}, summed over its members.")
