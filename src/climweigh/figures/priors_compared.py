"""The figures of a `priors-compared` analysis."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from climweigh.core.result import Result
from climweigh.core.types import Row
from climweigh.figures import style
from climweigh.figures.parameters import across_variants, name_of, region, surface
from climweigh.figures.style import Drawing, letter, panels

#: Each method's name, colour and line.
LOOKS = {
    "jeffreys": ("Jeffreys' prior", style.RED, "-"),
    "transformation": ("transformation of variables", style.BLACK, ":"),
    "profile": ("profile likelihood", style.SKY, "-"),
    "uniform": ("uniform in S", style.BLUE, "-"),
    "uniform-feedback": ("uniform in feedback", style.GREEN, "-"),
    "uniform-tcr": ("uniform in TCR", style.ORANGE, "-"),
    "uniform-observables": ("uniform in the observables", style.PINK, "-"),
    "no-jacobian": ("no Jacobian: S", style.BLUE, "--"),
    "no-jacobian-feedback": ("no Jacobian: feedback", style.GREEN, "--"),
    "no-jacobian-tcr": ("no Jacobian: TCR", style.ORANGE, "--"),
}


def draw(result: Result) -> Iterator[Drawing]:
    """The densities, the prior, the coverage test and the variants."""
    yield _densities(result)
    yield _prior(result)
    if result.rows("coverage", variant=""):
        yield _coverage(result.rows("coverage", variant=""))
    main = ("jeffreys", "profile", "uniform")
    yield from across_variants(result, {method: LOOKS[method][1] for method in main})


def _densities(result: Result) -> Drawing:
    """Variants that rest on other inputs stand beside the main setting."""
    arrays, rows = result.arrays["priors"], result.rows("estimates", variant="", quantity="S")
    others = [
        row
        for row in result.rows("estimates", quantity="S", method="jeffreys")
        if row.get("inputs") != rows[0].get("inputs")
    ][:4]
    figure, (top, bottom) = panels(2, height=5.8, sharex=True, height_ratios=[1, 1.05])
    for method, (_, tint, line) in LOOKS.items():
        if method != "profile":
            width = 2.2 if method == "jeffreys" else 1.2
            top.plot(arrays.S, arrays.density.loc[method], line, color=tint, lw=width)
    for row in others:
        for curve in result.rows("densities", variant=row["variant"], method="jeffreys")[:1]:
            middles = np.convolve(curve["edges"], [0.5, 0.5], "valid")
            top.fill_between(middles, curve["density"], color=style.GREY, alpha=0.2, lw=0)
    looks = [LOOKS[row["method"]] for row in rows]
    looks += [(f"Jeffreys, {row['variant']}", style.GREY, "-") for row in others]
    right = 1.1 * max(row["p95"] for row in rows + others if np.isfinite(row["p95"]))
    for place, (row, (_, tint, line)) in enumerate(zip(rows + others, looks, strict=True)):
        _box(bottom, row, place, tint, line, right)
    bottom.set_yticks(range(len(looks)), [name for name, _, _ in looks])
    bottom.set(xlim=(0, right), ylim=(len(looks) - 0.4, -0.6), xlabel=name_of(rows[0]))
    bottom.tick_params(axis="y", length=0)
    bottom.grid(axis="x", color="0.92")
    top.set(ylabel="Probability density (K⁻¹)", ylim=(0, None))
    caption = (
        "Each method's density, in the colour and line of its box. Whiskers end at 5 and 95%, "
        "boxes at 10 and 90%. The bar is the median; the profile has confidence limits and a "
        "peak. The dashed methods take the observables' densities for likelihoods, as Frame et al. "
        "2005 did."
    )
    grey = "".join(f" Grey, {row['variant']}: {row['inputs']}." for row in others)
    return Drawing("densities", figure, caption + grey)


def _box(axes: Axes, row: Row, place: int, tint: str, line: str, right: float) -> None:
    names = {"whislo": "p05", "q1": "p10", "med": "p50", "q3": "p90", "whishi": "p95"}
    stats = {name: np.clip(row[key], 0, right) for name, key in names.items()}
    low, high = stats["q1"], stats["q3"]
    axes.barh(place, high - low, 0.6, low, color="white", ec=tint, ls=line, lw=1.2, zorder=2)
    axes.hlines(place, stats["whislo"], stats["whishi"], tint, line, lw=1.2, zorder=1.9)  # type: ignore[arg-type]
    for key, reach in ("whislo", 0.2), ("med", 0.3), ("whishi", 0.2):
        axes.vlines(stats[key], place - reach, place + reach, tint, lw=1.5, zorder=3)
    for key, edge, arrow in ("p05", 0, "<"), ("p95", right, ">"):
        if np.isinf(row[key]):
            axes.plot(edge, place, arrow, color=tint, clip_on=False)


def _prior(result: Result) -> Drawing:
    arrays = result.arrays["priors"]
    figure, (axes,) = panels(width=5.6)
    x, y = arrays.S.values, arrays.k.values
    surface(axes, x, y, arrays.prior.values, "Prior density, relative to its peak")
    region(axes, x, y, arrays.posterior.values, 0.9, colors="white", linewidths=1.2)
    axes.set_xlabel(name_of(result.rows("estimates", variant="", quantity="S")[0]))
    axes.set_ylabel("Root of ocean diffusivity (cm/√s)")
    caption = (
        "Jeffreys' prior, which is high where the observables change fast with the parameters. Its "
        "peak depends on where the grid starts. The white line holds 90% of the posterior."
    )
    return Drawing("prior", figure, caption)


def _coverage(rows: list[Row]) -> Drawing:
    truths = list(dict.fromkeys((row["S"], row["k"]) for row in rows))
    figure, both = panels(1, 2, height=4.2, sharey=True)
    error = 200 * np.sqrt(0.05 * 0.95 / rows[0]["draws"])
    sides = {"below": "Truth below the 5% limit", "above": "Truth above the 95% limit"}
    for index, (axes, (side, title)) in enumerate(zip(both, sides.items(), strict=True)):
        axes.axvspan(5 - error, 5 + error, color="0.88", lw=0)
        for number, truth in enumerate(truths):
            shares = {r["method"]: 100 * r[side] for r in rows if (r["S"], r["k"]) == truth}
            axes.plot(
                [shares[method] for method in LOOKS],
                np.arange(len(LOOKS)) + 0.6 * ((number + 0.5) / len(truths) - 0.5),
                "os^Dv"[number % 5],
                ms=3.5,
                clip_on=False,
                label=None if index else "S = {:g}, k = {:g}".format(*truth),
            )
        axes.hlines(
            np.arange(len(LOOKS) - 1) + 0.5,
            0,
            1,
            "0.9",
            lw=0.6,
            transform=axes.get_yaxis_transform(),
        )
        axes.set(title=letter(index, title), xlabel="Share of draws (%)", xlim=(0, None))
        axes.tick_params(axis="y", length=0)
    both[0].set_yticks(range(len(LOOKS)), [name for name, _, _ in LOOKS.values()])
    both[0].set_ylim(len(LOOKS) - 0.5, -0.5)
    figure.legend(loc="outside upper center", ncols=5, handletextpad=0, columnspacing=1)
    caption = (
        f"How often each method misses a known truth in {rows[0]['draws']:,} simulated sets of "
        "observations. The band is the ideal 5%, within two standard errors of the simulation."
    )
    return Drawing("coverage", figure, caption)
