"""The six things that a weighted result should show (Knutti et al. 2017, section 4).

The points are answered from an analysis's own variants, each sorted by the setting that it changes.
"""

from dataclasses import dataclass, field
from operator import itemgetter

from climweigh.core.result import Result
from climweigh.core.types import Row
from climweigh.core.units import typeset
from climweigh.report.tables import number
from climweigh.report.trust import OVERCONFIDENT, trust

#: Topics, and the parts of a dotted path that put a variant under each. The first match counts.
TOPICS = {
    "Observed products": ("observations", "observed"),
    "Models": ("ensemble", "ensembles"),
    "Periods": ("period", "baseline", "window"),
    "Seasons": ("season", "months"),
    "Cells, regions and area means": ("cells", "regions", "lat", "lon", "grid"),
    "Diagnostics and metrics": (
        "predictors",
        "diagnostics",
        "performance",
        "independence",
        "scale",
    ),
    "Sigmas and the test": ("methods", "validation"),
}
OTHER = "Other settings"
SHIFT = 0.25  # of the main setting's 5-95% range: a mean that moves further is not robust


@dataclass(frozen=True)
class Point:
    """One point of the checklist."""

    question: str
    answer: str
    level: str = "info"
    variants: dict[str, list[Row]] = field(default_factory=dict)  #: by topic


def topic_of(label: str, settings: Row) -> str:
    """A variant's topic, by the first path that it changes.

    >>> topic_of("diagnostics.trend.period=1971-2024", {"variants": {}})
    'Periods'
    """
    path = next(iter(settings["variants"].get(label) or [label.partition("=")[0]]))
    parts = path.split(".")
    if parts[0] in ("diagnostics", "ensembles", "observations"):
        del parts[1:2]  # a name of the user's, which says nothing
    return next((topic for topic, keys in TOPICS.items() if set(keys) & set(parts)), OTHER)


def checklist(settings: Row, main: Result, estimates: list[Row]) -> list[Point]:
    """The points, given the weights' estimate and skill under the main setting and each variant."""
    own, *others = estimates
    by_topic: dict[str, list[Row]] = {topic: [] for topic in (*TOPICS, OTHER)}
    for row in others:
        by_topic[topic_of(row["variant"], settings)].append(row)

    def varied(question: str, *topics: str) -> Point:
        tried = {topic: by_topic[topic] for topic in topics if by_topic[topic]}
        return _robustness(question, own, tried, [t for t in topics if t not in (*tried, OTHER)])

    (equal,) = main.rows("estimates", method="equal", quantity=own["quantity"])
    data = ("Models", "Periods", "Seasons", "Cells, regions and area means", OTHER)
    return [
        Point(
            "Is the unweighted result shown beside the weighted one?",
            f"The mean is {_range(equal)} unweighted and {_range(own)} weighted.",
        ),
        varied("Does it hold with other diagnostics and metrics?", "Diagnostics and metrics"),
        _relevance(settings, main),
        varied("How much does the uncertainty of the observations matter?", "Observed products"),
        varied("Does it hold for other models, periods, seasons and spatial detail?", *data),
        _overconfidence(main, own["method"], by_topic["Sigmas and the test"]),
    ]


def _range(row: Row) -> str:
    ends = f"{number(row['p05'])} to {number(row['p95'])}"
    return f"{number(row['mean'])} {typeset(row['units'])} ({ends})"


def _robustness(question: str, own: Row, tried: dict[str, list[Row]], untried: list[str]) -> Point:
    target = itemgetter("label", "scenario")
    rows = [row for rows in tried.values() for row in rows if target(row) == target(own)]
    gap = f"Not varied: {'; '.join(untried).lower()}." if untried else ""
    if not rows:
        return Point(question, gap or "These variants have other targets.", "untested", tried)
    means = [row["mean"] for row in rows]
    low, high = number(min(means)), number(max(means))
    answer = f"Over {len(rows)} variant(s) the mean runs from {low} to {high}"
    answer += f" {typeset(own['units'])}."
    moved = [
        row["variant"]
        for row in rows
        if abs(row["mean"] - own["mean"]) > SHIFT * (own["p95"] - own["p05"])
    ]
    if moved:
        answer += f" It moves by over {SHIFT:.0%} of the main 5–95% range with: {'; '.join(moved)}."
    return Point(question, f"{answer} {gap}".strip(), "warning" if moved else "info", tried)


def _relevance(settings: Row, main: Result) -> Point:
    reasons = "given above" if settings["description"] else "not given: add a `description`"
    answer = f"The physical reasons are {reasons}."
    correlations = main.rows("evidence", kind="correlation")
    if found := [row for row in correlations if row["quantity"].endswith(")")]:
        values = ", ".join(f"{row['quantity']} = {number(row['value'], 2)}" for row in found)
        answer += f" Correlations with the target across models: {values}."
    level = "info" if settings["description"] else "untested"
    return Point("Why do these diagnostics matter for the target?", answer, level)


def _overconfidence(main: Result, method: str, rows: list[Row]) -> Point:
    notes = trust(main, method)
    answer = " ".join(note["text"] for note in notes)
    if covered := [row["skill"]["coverage90"] for row in rows if row["skill"]]:
        answer += f" The variants hold {min(covered):.0%} to {max(covered):.0%}"
        answer += ", all too few." if max(covered) < OVERCONFIDENT else "."
    level = "warning" if any(note["level"] == "warning" for note in notes) else "info"
    return Point(
        "Are the weights overconfident?",
        answer,
        level,
        {"Sigmas and the test": rows} if rows else {},
    )
