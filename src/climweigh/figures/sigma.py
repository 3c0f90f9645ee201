"""The choice of the knutti weights' sigmas."""

from collections.abc import Iterator

from climweigh.core.result import Result
from climweigh.figures.style import BLACK, GREEN, GREY, Drawing, letter, panels


def skill_against_sigma(result: Result) -> Iterator[Drawing]:
    """Skill, correlation and coverage of the knutti weights at fixed values of sigma_D."""
    if "sigma" not in result.arrays:
        return
    curves = result.arrays["sigma"]
    figure, axes = panels(1, 3, height=2.6, sharex=True)
    sigma = curves.sigma_d.values
    axes[0].fill_between(sigma, curves.crpss_p05, curves.crpss_p95, color=GREEN, alpha=0.2, lw=0)
    axes[0].axhline(0, color=GREY, lw=0.8)
    axes[2].axhline(90, color=GREY, lw=0.8)
    shown = {
        "CRPSS": curves.crpss,
        "Correlation": curves.correlation,
        "Truths in the 5–95% range (%)": 100 * curves.coverage90,
    }
    for index, (panel, (name, values)) in enumerate(zip(axes, shown.items(), strict=True)):
        panel.plot(sigma, values, color=GREEN)
        panel.set(ylabel=name, title=letter(index), xlim=(0, sigma[-1]))
        panel.set_xlabel(r"$\sigma_\mathrm{D}$", parse_math=True)
        for row in result.rows("evidence", variant="", method="knutti", quantity="sigma_D"):
            panel.axvline(row["value"], color=BLACK, lw=0.9, ls="--")
    caption = (
        "The perfect-model test of the knutti weights at fixed σ_D: (a) skill against equal votes "
        "with its 5–95% bootstrap range, (b) correlation of predicted and true, (c) coverage. The "
        "dashed line is the σ_D used with the real observations."
    )
    yield Drawing("sigma", figure, caption)
