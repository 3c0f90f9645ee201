"""The choice of the knutti weights' sigma_D."""

from collections.abc import Iterator

import xarray as xr
from matplotlib.axes import Axes

from climweigh.core.result import Result
from climweigh.figures.style import (
    BLACK,
    GREEN,
    GREY,
    INDIGO,
    ORANGE,
    Drawing,
    label_of,
    letter,
    panels,
)

LOOKS = ((GREEN, "-"), (INDIGO, "--"), (ORANGE, "-."))
SHOWN = {
    "correlation": ("Correlation", 1),
    "coverage90": ("Truths in the 5–95% range (%)", 100),
    "crpss": ("Skill (CRPSS)", 1),
}


def skill_against_sigma(result: Result) -> Iterator[Drawing]:
    """Predicted against true; and correlation, coverage and skill at fixed values of sigma_D."""
    if "sigma" not in result.arrays or "knutti" not in result.arrays["trials"]["method"]:
        return
    curves, trials = result.arrays["sigma"], result.arrays["trials"]
    figure, axes = panels(2, 2, height=5.8)
    (skill,) = result.rows("skill", variant="", method="knutti")
    _predicted(axes[0], trials.sel({"method": "knutti"}))
    axes[0].set_title(letter(0, f"r = {skill['correlation']:.2f}".replace("-", "−")))
    sigma, own = curves.sigma_d.values, curves.isel(test=0)
    axes[3].fill_between(sigma, own.crpss_p05, own.crpss_p95, color=GREEN, alpha=0.15, lw=0)
    axes[3].axhline(0, color=GREY, lw=0.8)
    axes[2].set_ylim(0, 100)
    axes[2].axhline(90, color=GREY, lw=0.8)
    for index, (score, (name, factor)) in enumerate(SHOWN.items(), 1):
        for test, (tint, dashes) in zip(curves.test.values, LOOKS, strict=False):
            one = curves.sel(test=test)
            axes[index].plot(sigma, factor * one[score], dashes, color=tint, label=_label(one))
        axes[index].set(ylabel=name, title=letter(index), xlim=(0, sigma[-1]))
        axes[index].set_xlabel(r"$\sigma_\mathrm{D}$", parse_math=True)
        for row in result.rows("evidence", variant="", method="knutti", quantity="sigma_D"):
            axes[index].axvline(
                row["value"], color=BLACK, lw=0.9, ls=":", label=f"used: {row['value']:.2f}"
            )
    figure.legend(*axes[1].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    caption = (
        f"The perfect-model test of the knutti weights. (a) Predicted against true "
        f"{trials.attrs['long_name']}, with {own.test.item()} and 5–95% bars. "
        "(b) Correlation, (c) coverage and (d) skill against equal votes, with its 5–95% "
        "bootstrap range, at fixed values of σ_D. Relatives of the truth that stay among the "
        "training runs tend to flatter the weights."
    )
    yield Drawing("sigma", figure, caption)


def _predicted(axes: Axes, trials: xr.Dataset) -> None:
    axes.errorbar(
        trials.truth,
        trials.lower,
        [0 * trials.lower, trials.upper - trials.lower],
        fmt="none",
        ecolor=GREEN,
        lw=0.6,
        alpha=0.35,
    )
    axes.plot(trials.truth, trials.predicted, "o", color=GREEN, ms=3.5)
    axes.axline((float(trials.truth[0]),) * 2, slope=1, color=GREY, lw=0.8, ls="--")
    units = {"units": trials.attrs["units"]}
    axes.set_xlabel(label_of({"long_name": "True", **units}))
    axes.set_ylabel(label_of({"long_name": "Predicted", **units}))


def _label(curve: xr.Dataset) -> str:
    reaching = curve.sigma_d.values[curve.coverage90.values >= 0.9 - 1e-9]
    reach = f"holds 90% first at {reaching[0]:.2f}" if len(reaching) else "never holds 90%"
    return f"{curve.test.item()}: {reach}"
