"""The perfect-model test."""

from collections.abc import Iterator

from climweigh.core.result import Result
from climweigh.figures.style import BLACK, GREY, Drawing, colour, label_of, letter, panels

MARKERS = "osD^vP<>X"


def ranking(result: Result) -> Iterator[Drawing]:
    """The methods in order of skill, and whether their ranges hold as often as they claim."""
    if "trials" not in result.arrays:
        return
    rows = sorted(result.rows("skill", variant=""), key=lambda row: row["crps"])
    coverage = result.arrays["trials"].coverage
    figure, (left, right) = panels(1, 2, height=3.3)
    for place, row in enumerate(rows):
        method, curve = row["method"], coverage.loc[row["method"]]
        marker = MARKERS[list(coverage.method.values).index(method) % len(MARKERS)]
        style = {"color": colour(method), "marker": marker, "zorder": 20 - place}
        left.hlines(place, row["crpss_p05"], row["crpss_p95"], color=colour(method), lw=1.5)
        left.plot(row["crpss"], place, ms=5.5, **style)
        right.plot(100 * curve.nominal, 100 * curve, lw=1.1, ms=3.5, markevery=(1, 2), **style)
    left.axvline(0, color=GREY, lw=0.8, ls="--")
    left.set_yticks(range(len(rows)), [row["method"] for row in rows])
    left.set(ylim=(len(rows) - 0.5, -0.5), xlabel="CRPSS against equal votes")
    left.set_title(letter(0, "Skill"))
    right.axline((0, 0), slope=1, color=BLACK, lw=0.8, ls="--")
    right.text(97, 4, "overconfident", ha="right", color=GREY, size=8)
    right.text(3, 93, "too wide", color=GREY, size=8)
    right.set(xlim=(0, 100), ylim=(0, 100), title=letter(1, "Calibration"))
    right.set(xlabel="Probability of the central range (%)", ylabel="Truths in the range (%)")
    caption = (
        f"With each {rows[0]['leave_out']} withheld in turn: (a) the methods ranked by skill, with "
        "5–95% bootstrap ranges; (b) how often their central ranges held the truth, in the same "
        "colours and symbols. A calibrated method follows the diagonal."
    )
    yield Drawing("skill", figure, caption)


def predicted_against_true(result: Result) -> Iterator[Drawing]:
    """A panel for each method that uses the observations."""
    if "trials" not in result.arrays:
        return
    trials = result.arrays["trials"]
    methods = [str(m) for m in trials.method.values if m not in ("equal", "family")] or ["equal"]
    columns = 2 if len(methods) == 4 else min(len(methods), 3)
    rows = -(-len(methods) // columns)
    size = min(3.3, 6.6 / columns)
    figure, axes = panels(
        rows,
        columns,
        width=size * columns + 0.6,
        height=size * rows + 0.5,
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
