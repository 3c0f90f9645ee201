"""The perfect-model test."""

from collections.abc import Iterator

from climweigh.core.result import Result
from climweigh.figures.style import BLACK, GREY, Drawing, colour, label_of, letter, panels


def predicted_against_true(result: Result) -> Iterator[Drawing]:
    """A panel for each method that uses the observations."""
    if "trials" not in result.arrays:
        return
    trials = result.arrays["trials"]
    methods = [str(m) for m in trials.method.values if m not in ("equal", "family")] or ["equal"]
    columns = 2 if len(methods) == 4 else min(len(methods), 3 if len(methods) < 7 else 4)
    rows = -(-len(methods) // columns)
    size = min(3.3, 6.6 / columns)
    figure, axes = panels(
        rows,
        columns,
        width=size * columns + 0.6,
        height=size * rows + 0.6,
        sharex=True,
        sharey=True,
    )
    for index, (panel, method) in enumerate(zip(axes, methods, strict=False)):
        one, (skill,) = (
            trials.sel({"method": method}),
            result.rows("skill", variant="", method=method),
        )
        held = one.covered90.values >= 0.5
        panel.vlines(one.truth, one.lower, one.upper, color=colour(method), lw=0.6, alpha=0.35)
        panel.plot(one.truth[held], one.predicted[held], "o", color=colour(method), ms=3)
        panel.plot(one.truth[~held], one.predicted[~held], "x", color=BLACK, ms=4, mew=0.9)
        panel.axline((float(one.truth[0]),) * 2, slope=1, color=GREY, lw=0.8, ls="--")
        scores = f"r = {skill['correlation']:.2f}, {skill['coverage90']:.0%} in range"
        panel.set_title(letter(index, f"{method}\n{scores.replace('-', '−')}"))
        units = {"units": trials.attrs["units"]}
        if index % columns == 0:
            panel.set_ylabel(label_of({"long_name": "Predicted", **units}))
        if index + columns >= len(methods):
            panel.set_xlabel(label_of({"long_name": "True", **units}))
            panel.tick_params(labelbottom=True)
    for unused in axes[len(methods) :]:
        unused.remove()
    caption = (
        f"Predicted against true {trials.attrs['long_name']}, with each {skill['leave_out']} "
        "withheld in turn. Bars are 5–95% ranges; a cross marks a truth outside its range."
    )
    yield Drawing("perfect-model", figure, caption)
