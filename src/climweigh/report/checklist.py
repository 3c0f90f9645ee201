"""The six things that a weighted result should show (Knutti et al. 2017, section 4).

The points are answered from an analysis's own variants, each sorted by the setting that it changes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from climweigh.constraint.outcome import ConstraintOutcome
from climweigh.core.analysis import AnalysisResult, VariantResult
from climweigh.core.errors import join_notes
from climweigh.core.outcome import Estimate
from climweigh.figures.names import variant_name
from climweigh.figures.words import and_units, capital
from climweigh.methods.votes import Equal
from climweigh.report.verdicts import OVERCONFIDENT, trust
from climweigh.report.wording import number, span, stated
from climweigh.validation.scores import Skill

#: Topics, and the parts of a dotted path that put a variant under each. The first match counts.
TOPICS = {
    "Observed products": ("observations", "observed"),
    "Models": ("ensemble", "ensembles"),
    "Periods": ("period", "baseline", "window", "record"),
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
class UnderVariant:
    """One estimate under one choice of settings, with its skill if it was tested."""

    variant: VariantResult
    estimate: Estimate

    @property
    def skill(self) -> Skill | None:
        """The skill of the estimate's method under the same settings, if it was tested."""
        outcome = self.variant.outcome
        tested = outcome.validation.skill if isinstance(outcome, ConstraintOutcome) else {}
        return tested.get(self.estimate.method)

    @property
    def centre(self) -> float:
        """The estimate's mean, or the median of a crossing."""
        return _centre(self.estimate)

    @property
    def caveat(self) -> str:
        """The caveats on the inputs of the estimate and of its variant."""
        return join_notes(self.estimate.caveat, self.variant.caveat)


@dataclass(frozen=True)
class Point:
    """One point of the checklist."""

    question: str
    answer: str
    level: str = "info"
    variants: dict[str, list[UnderVariant]] = field(default_factory=dict)  #: by topic


def topic_of(changed: Sequence[str]) -> str:
    """A variant's topic, by the first of the dotted paths that it changes.

    >>> topic_of(["diagnostics.trend.period"])
    'Periods'
    """
    parts = changed[0].split(".") if changed else [""]
    if parts[0] in ("diagnostics", "ensembles", "observations"):
        del parts[1:2]  # a name of the user's, which says nothing
    return next((topic for topic, keys in TOPICS.items() if set(keys) & set(parts)), OTHER)


def weighted_estimates(result: AnalysisResult[ConstraintOutcome]) -> list[UnderVariant]:
    """Under each setting, the main target's estimate from the weights that the checklist is for."""
    return [
        UnderVariant(variant, one)
        for variant in result.variants
        for one in variant.outcome.estimates
        if (one.method, one.quantity)
        == (result.main.weighting, variant.outcome.headlines[0].quantity)
    ]


def checklist(result: AnalysisResult[ConstraintOutcome]) -> list[Point]:
    """The points, if the analysis has weights under its main setting and some variant."""
    if len(weighted := weighted_estimates(result)) < 2:
        return []
    own, main = weighted[0].estimate, result.main
    by_topic: dict[str, list[UnderVariant]] = {topic: [] for topic in (*TOPICS, OTHER)}
    for one in weighted[1:]:
        by_topic[topic_of(one.variant.changed)].append(one)

    def varied(question: str, *topics: str) -> Point:
        tried = {topic: by_topic[topic] for topic in topics if by_topic[topic]}
        return _robustness(question, own, tried, [t for t in topics if t not in (*tried, OTHER)])

    equal = main.estimate(Equal.name, own.quantity)
    data = ("Models", "Periods", "Seasons", "Cells, regions and area means", OTHER)
    return [
        Point(
            "Is the unweighted result shown beside the weighted one?",
            f"The {_centre_name(own)} is {_range(equal)} unweighted and {_range(own)} weighted.",
        ),
        varied("Does it hold with other diagnostics and metrics?", "Diagnostics and metrics"),
        _relevance(result),
        varied("How much does the uncertainty of the observations matter?", "Observed products"),
        varied("Does it hold for other models, periods, seasons and spatial detail?", *data),
        _overconfidence(main, own.method, by_topic["Sigmas and the test"]),
    ]


def _centre(one: Estimate) -> float:
    return one.p50 if one.has_end else one.mean


def _centre_name(one: Estimate) -> str:
    return "median" if one.has_end else "mean"


def _with_units(one: Estimate, value: float) -> str:
    return and_units(stated(one, value), one.shown_units)


def _range(one: Estimate) -> str:
    return f"{_with_units(one, _centre(one))} ({span(one)})"


def _robustness(
    question: str, own: Estimate, tried: dict[str, list[UnderVariant]], untried: list[str]
) -> Point:
    means = {
        one.variant.label: one.centre
        for each in tried.values()
        for one in each
        if (one.estimate.label, one.estimate.scenario) == (own.label, own.scenario)
    }
    gap = f"Not varied: {'; '.join(untried).lower()}." if untried else ""
    if not means:
        return Point(question, gap or "These variants have other targets.", "untested", tried)
    low, high = stated(own, min(means.values())), _with_units(own, max(means.values()))
    answer = f"Over {len(means)} variants the {_centre_name(own)} runs from {low} to {high}."
    if low == stated(own, max(means.values())):
        which = "the one variant" if len(means) == 1 else f"all {len(means)} variants"
        answer = f"In {which} the {_centre_name(own)} is {high}."
    end = own.censored_at
    centre, width = min(_centre(own), end), min(own.p95, end) - min(own.p05, end)
    moved = [name for name, mean in means.items() if abs(min(mean, end) - centre) > SHIFT * width]
    if names := "; ".join(map(variant_name, moved)):
        answer += f" It moves by over {SHIFT:.0%} of the main 5–95% range with: {names}."
    return Point(question, f"{answer} {gap}".strip(), "warning" if moved else "info", tried)


def _relevance(result: AnalysisResult[ConstraintOutcome]) -> Point:
    described = bool(result.settings.description)
    reasons = "given above" if described else "not stated in this study"
    values = ", ".join(
        f"r({one.predictor}) = {number(one.across_models.r, 2)}"
        for one in result.main.inputs.relationships
    )
    correlations = f" Correlations with the target across models: {values}." if values else ""
    return Point(
        "Why do these diagnostics matter for the target?",
        f"The physical reasons are {reasons}.{correlations}",
        "info" if described else "untested",
    )


def _overconfidence(main: ConstraintOutcome, method: str, variants: list[UnderVariant]) -> Point:
    notes = list(trust(main.validation, method, "this weighting"))
    answer = " ".join(capital(note.text) for note in notes)
    if covered := [one.skill.coverage90 for one in variants if one.skill]:
        shares = dict.fromkeys(f"{one:.0%}" for one in (min(covered), max(covered)))
        answer += f" Under the other settings it holds {' to '.join(shares)}"
        answer += ", all too few." if max(covered) < OVERCONFIDENT else "."
    return Point(
        "Are the weights overconfident?",
        answer,
        "warning" if any(note.level == "warning" for note in notes) else "info",
        {"Sigmas and the test": variants} if variants else {},
    )
