"""Each analysis's answer: its large text, a sentence for a paper, and how far to trust it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import singledispatch
from typing import cast

from climweigh.constraint.combined import PRIOR_ALONE, Combined, CombinedOutcome
from climweigh.constraint.comparison import ComparisonOutcome
from climweigh.constraint.outcome import ConstraintOutcome
from climweigh.constraint.question import ON_AVERAGE, ObservedNumber
from climweigh.constraint.settings import Constraint
from climweigh.constraint.spread import SpreadOutcome
from climweigh.core.analysis import Analysis, AnalysisResult
from climweigh.core.outcome import Estimate, Outcome
from climweigh.figures.names import (
    OBSERVABLES,
    scenario_name,
    statistic_name,
    variable_name,
    variant_name,
)
from climweigh.figures.words import (
    and_units,
    at_level,
    capital,
    counted,
    fixed,
    listed,
    season_name,
    years,
)
from climweigh.methods.registry import METHODS
from climweigh.report import trust
from climweigh.report.chapter import Chapter
from climweigh.report.constraint import SIGNIFICANT
from climweigh.report.labels import TERMS, in_sentence
from climweigh.report.sensitivity import factor_in_words, factors_against, range_of_factors
from climweigh.report.spread import shares_in_words
from climweigh.report.wording import Note, chance, number, rounded, rounded_span, with_units
from climweigh.sensitivity.budget import BudgetOutcome
from climweigh.sensitivity.calibration import Calibration, CalibrationOutcome
from climweigh.sensitivity.confirmation import ConfirmationOutcome
from climweigh.sensitivity.priors_compared import PriorsCompared, PriorsOutcome
from climweigh.sensitivity.psi import PsiOutcome
from climweigh.sensitivity.synthesis import SynthesisOutcome
from climweigh.sensitivity.whole_series import SeriesOutcome
from climweigh.sources.region_names import place_in_words
from climweigh.sources.selection import measured_variable
from climweigh.validation.findings import RecordsRead
from climweigh.validation.scores import advice

MOST_NAMED = 4  # observations or samples in one sentence
WEAK_FACTOR = 3  # a Bayes factor below this is barely worth a mention
OF_A_SERIES = ("mean", "trend", "series", "crossing")  # statistics whose variable is what it says
CENTRES = {  # by the kind of estimate
    "distribution": "median; 5–95%",
    "mean over replicates": "median and 5–95% range, each averaged over the made-up records",
}
NO_TEST = (
    "This estimate itself was not tested on withheld climate models. It holds as far as its model, "
    "its prior and the stated errors do."
)


@dataclass(frozen=True)
class Answer:
    """What an analysis found, for a reader who sees nothing else."""

    value: str  #: the large text
    detail: str  #: what stands beside it
    sentence: str
    trust: list[Note]
    brief: Note  #: the trust in a few words
    further: list[str] = field(default_factory=list)  #: a sentence on each other quantity


def answer_of(chapter: Chapter, results: Sequence[AnalysisResult] = ()) -> Answer:
    """The chapter's answer. Its `trust` ends with every warning that bears on it.

    Another of the study's `results` may have tried the same constraint in another generation.
    """
    found = _answer(chapter.main, chapter)
    notes, brief = [], found.brief
    for one in found.trust:
        again = list(trust.repeated(chapter.result, results)) if one == trust.ONE_GENERATION else []
        notes += again or [replace(one, text=in_sentence(one.text, chapter.labels))]
        if any(other.level == "warning" for other in again):
            brief = Note(f"{brief.text}; no skill shown in another generation", "warning")
    warnings = [one for one in chapter.remarks_on_headline if one.level == "warning"]
    return replace(found, trust=list(dict.fromkeys([*notes, *warnings])), brief=brief)


def told(estimate: Estimate) -> str:
    """An estimate's centre and 5-95% range as text, with words that say what they are."""
    centre = CENTRES.get(estimate.kind, f"{estimate.kind}, 5–95%")
    return f"{with_units(estimate, estimate.p50)} ({centre}: {rounded_span(estimate)})"


def _briefly(estimate: Estimate) -> str:
    return f"{with_units(estimate, estimate.p50)} ({rounded_span(estimate)})"


def _untested(chapter: Chapter) -> Note:
    warnings = sum(one.level == "warning" for one in chapter.remarks_on_headline)
    if warnings:
        return Note(f"No test on withheld models; {counted(warnings, 'warning')}", "warning")
    return Note("No test on withheld models")


# Estimates that rest on a model and a prior


@singledispatch
def _answer(outcome: Outcome, chapter: Chapter) -> Answer:
    if not chapter.answers:
        sentence = (
            "This analysis estimates no single number: its figures and tables are its result."
        )
        return Answer("", "", sentence, chapter.remarks_on_headline, _untested(chapter))
    first, *others = (one.estimate for one in chapter.answers)
    method, grounds = chapter.name(first.method), _grounds(outcome, chapter.result.settings)
    sentence = f"{_closed(capital(first.name))} is {told(first)}{grounds}."
    return Answer(
        with_units(first, first.p50),
        f"5–95%: {rounded_span(first)}, {method}",
        sentence,
        [Note(NO_TEST), *_under_other_choices(chapter, first)],
        _untested(chapter),
        [_further(chapter, one, first) for one in others],
    )


def _further(chapter: Chapter, estimate: Estimate, first: Estimate) -> str:
    how = "" if estimate.method == first.method else f" ({chapter.name(estimate.method)})"
    return f"{capital(estimate.name)}{how}: {_briefly(estimate)}."


def _under_other_choices(chapter: Chapter, first: Estimate) -> Iterator[Note]:
    """How far the study's own alternatives move the answer."""
    methods = [
        (chapter.name(one.method), one)
        for one in chapter.main.estimates
        if one is not first and one.method != PRIOR_ALONE
    ]
    variants = [(variant_name(label), one) for label, one in chapter.result.headlines if label]
    for noun, tried in ("other calculation", methods), ("other setting", variants):
        medians = sorted(
            (one.p50, name)
            for name, one in tried
            if (one.name, one.kind) == (first.name, first.kind) and not math.isnan(one.p50)
        )
        if not medians:
            continue
        (low, lowest), (high, highest) = medians[0], medians[-1]
        span = f"runs from {with_units(first, low)} (“{lowest}”) to {with_units(first, high)} "
        span += f"(“{highest}”)"
        if rounded(first, low) == rounded(first, high):
            span = f"is {with_units(first, high)}" + f" (“{highest}”)" * (len(medians) == 1)
        tests = counted(len(medians), noun).removeprefix("1 ")
        yield Note(f"In this analysis’s {tests}, the median {span}.")


@singledispatch
def _grounds(outcome: Outcome, settings: Analysis) -> str:
    """The clause that ends the answer's sentence, and says what the estimate rests on."""
    return ""


@_grounds.register
def _(outcome: BudgetOutcome, settings: Analysis) -> str:
    inputs = (
        f"a {TERMS.get(one.name, one.name.replace('_', ' '))} of "
        + and_units(f"{one.p50:.3g}", one.units).replace("-", "−")
        for one in outcome.inputs
        if one.p05 or one.p95
    )
    return f", from an energy budget with {listed(inputs)}"


@_grounds.register
def _(outcome: SynthesisOutcome, settings: Analysis) -> str:
    lines = counted(len(outcome.likelihoods), "line")
    return f", from {lines} of evidence: {listed(outcome.likelihoods)}"


@_grounds.register
def _(outcome: CalibrationOutcome, settings: Analysis) -> str:
    compared = []
    for name, one in cast(Calibration, settings).observables.items():
        what, period = OBSERVABLES.get(getattr(one, "of", "")), getattr(one, "period", None)
        compared.append(f"{what} of {years(period)}" if what and period else f"“{name}”")
    return f", from a simulator that is calibrated on the observed {listed(compared)}"


@_grounds.register
def _(outcome: PriorsOutcome, settings: Analysis) -> str:
    warming = cast(PriorsCompared, settings).warming
    value = getattr(warming, "mean", None) or getattr(warming, "median", None)
    what = f"an attributable warming of {value:g} K" if value else "the attributable warming"
    return f", from {what} over {years(warming.period)} and the effective heat capacity"


@_grounds.register
def _(outcome: PsiOutcome, settings: Analysis) -> str:
    what = "the variability of global temperature"
    if outcome.observed:
        return f", from {what}, whose observed measure Ψ is {number(outcome.observed.value, 2)} K"
    return f", from a supposed value of Ψ, a measure of {what}"


@_grounds.register
def _(outcome: SeriesOutcome, settings: Analysis) -> str:
    which = "simulated" if outcome.replicates else "observed"
    return f", from an energy-balance model that is fitted to the whole {which} temperature series"


@_grounds.register
def _(outcome: CombinedOutcome, settings: Analysis) -> str:
    names = list(cast(Combined, settings).constraints)
    which = f" ({listed(f'“{one}”' for one in names)})" if len(names) <= MOST_NAMED else ""
    return f", from {counted(len(names), 'emergent constraint')} taken as independent{which}"


# Constraints


@_answer.register
def _(outcome: ConstraintOutcome, chapter: Chapter) -> Answer:
    own = chapter.answers[0].estimate
    known = METHODS.get(own.method)
    if outcome.is_unobserved and known and not known.needs_observation:
        return _relationship(outcome, own)
    equal, skill = outcome.unweighted(own), outcome.validation.skill.get(own.method)
    subject = _subject(outcome, own, cast(Constraint, chapter.result.settings))
    models, evidence = counted(outcome.inputs.n_models, "model"), observations(outcome)
    shown = outcome.recommended(own)
    if not equal:
        sentence = f"{subject} is {told(own)}, from {models} with equal weights."
        detail = "unweighted"
    elif shown is equal:
        sentence = (
            f"{subject} is {told(equal)}, from {models} with equal weights; constrained by "
            f"{evidence}, it would be {_briefly(own)}, but that constraint has no proven skill."
        )
        detail = "unweighted, as the constraint has no proven skill"
    else:
        sentence = f"{subject} is {told(own)}, from {models} constrained by {evidence}"
        needs_both = advice(skill) != "constrained"
        sentence += f"; with equal weights it is {_briefly(equal)}" * needs_both + "."
        detail = f"constrained; unweighted: {with_units(equal, equal.p50)}, {rounded_span(equal)}"
    sentence += _beside_the_truth(chapter, shown)
    further = []
    for one in chapter.further:
        beside = outcome.unweighted(one)
        both = f" constrained, and {_briefly(beside)} unweighted" if beside else ""
        if beside and not one.is_date and one.p95 - one.p05 > 2 * (beside.p95 - beside.p05):
            both += "; the constraint more than doubles this range, so it says little here"
        further.append(f"{capital(one.name)}: {_briefly(one)}{both}.")
    return Answer(
        with_units(shown, shown.p50),
        f"5–95%: {rounded_span(shown)}, {detail}",
        sentence,
        list(trust.in_plain_words(outcome, own.method)),
        trust.in_brief(outcome, own.method),
        [one.text for one in chapter.chances] + further,
    )


def _beside_the_truth(chapter: Chapter, shown: Estimate) -> str:
    """A sentence that compares the estimate with the true value, if the data are synthetic.

    A study states that value as a published median that has a label and no tolerance.
    """
    for entry in chapter.result.settings.published if "synthetic" in chapter.caveat else ():
        is_truth = entry.label and entry.tolerance is None and list(entry.values) == ["p50"]
        if is_truth and not entry.variant and entry.quantity in ("", shown.quantity):
            value = entry.values["p50"]
            side = "inside" if shown.p05 <= value <= shown.p95 else "outside"
            return (
                f" The {entry.label} is {with_units(shown, value)}, {side} the range of "
                f"{rounded_span(shown)}."
            )
    return ""


def _relationship(outcome: ConstraintOutcome, own: Estimate) -> Answer:
    """The answer when nothing is observed: how closely the predictors correlate with the target."""
    points, tests = outcome.inputs.scatter, outcome.inputs.relationships
    assert points is not None
    labels = dict(zip(points.predictor.values, points.label.values, strict=True))
    ranked = sorted(tests, key=lambda one: -abs(one.across_models.r))
    names = [f"“{labels.get(one.predictor, one.predictor)}”" for one in ranked]
    values = [fixed(one.across_models.r, 2) for one in ranked]
    parts = [f"{r} with {name}" for r, name in zip(values, names, strict=True)][:MOST_NAMED]
    models, p = counted(outcome.inputs.n_models, "model"), ranked[0].across_models.p
    said = Note("There are too few families of related models to test it.", "warning")
    if test := ranked[0].across_families:
        text = f"With related models counted once, p = {test.p:.2g}"
        text += ", which does not allow for picking the closest predictor" * (len(tests) > 1)
        said = Note(f"{text}.", "info" if test.p <= SIGNIFICANT else "warning")
    return Answer(
        f"r = {values[0]}",
        f"for {names[0]}{', the closest predictor' * (len(tests) > 1)}; p = {p:.2g}",
        f"Across {models}, the correlation of {own.name} is {listed(parts)}.",
        [said, Note("Nothing is observed here, so no estimate is constrained.")],
        replace(said, text=said.text.removesuffix(".")),
        [f"{capital(own.name)} with equal weights: {_briefly(own)}."],
    )


def _subject(outcome: ConstraintOutcome, estimate: Estimate, settings: Constraint) -> str:
    """The target with its region, season, period, baseline and scenario, as far as it has them."""
    asked, name = outcome.inputs.question, estimate.name
    is_mean, scenario = name.endswith(ON_AVERAGE), scenario_name(estimate.scenario)
    if estimate.is_date and "year" not in name.lower():
        name = f"the year of “{name}”"
    name = capital(name)
    under = f" under {scenario}" if scenario and scenario not in name else ""
    if asked.statistic not in OF_A_SERIES:
        return _closed(name) + under * bool(asked.period)
    is_global = any(isinstance(one, RecordsRead) and one.is_global for one in outcome.findings)
    is_global &= asked.variable == "tas" and not (asked.region or settings.record.source)
    season = season_name(asked.season)
    measured = measured_variable(asked.variable, asked.measure)
    place = place_in_words(asked.region)
    what = variable_name(measured, asked.season)
    is_named = bool(place) and not place.isupper()  # we leave an unknown acronym to the label
    what = f"{what} over {place}" if is_named else "global " * is_global + what
    baseline = f"relative to {years(asked.baseline)}" if asked.baseline else ""
    when = f"in {years(asked.period)}" if asked.period and asked.statistic != "crossing" else ""
    when = at_level(asked.level) if asked.level else when
    if (is_global or is_named) and when and asked.statistic in ("mean", "trend"):
        kind = statistic_name(asked.statistic, has_baseline=bool(baseline))
        kind = "average " * (is_mean and kind != "mean") + kind
        when += f", {baseline}," * bool(baseline)
        return capital(f"under {scenario}, " * bool(scenario) + f"the {kind} {what} {when}")
    # The study's own label says more than we know, so we add only what it leaves out.
    is_said = (what if place or is_global else season).lower() in name.lower()
    lacking = [] if is_said or "/" in asked.variable else [what]  # a preprocessed group's folder
    time = f"{asked.level:g} K" if asked.level else years(asked.period)
    signs = {when: time, baseline: years(asked.baseline)}
    lacking += [words for words, sign in signs.items() if words and sign not in name]
    return (f"{name} ({', '.join(lacking)})" if lacking else _closed(name)) + under


def _closed(name: str) -> str:
    """Add the closing comma that a name such as `sensitivity, S` needs within a sentence."""
    return name + "," * (", " in name and not name.endswith("”"))


def observations(outcome: ConstraintOutcome) -> str:
    """What the headline is constrained by, with the observed values."""
    asked, method = outcome.inputs.question, outcome.headlines[0].method
    read = [one for one in outcome.findings if isinstance(one, RecordsRead)]
    known = METHODS.get(method)
    if read and (not asked.observed or (known and known.reads_record)):
        whose = "global" if read[0].is_global else "local"
        text = (
            f"the observed {whose} temperature of {years(read[0].years[:1] + read[0].years[-1:])}"
        )
        if change := asked.record:
            text += (
                f" ({abs(change.value):.2f} K {'warmer' if change.value >= 0 else 'cooler'} in "
                f"{years(change.recent)} than in {years(change.early)})"
            )
        return text + " and by the regional record" * bool(read[0].regions[0])
    if len(asked.observed) > MOST_NAMED:
        return f"{len(asked.observed)} observed quantities"
    if not asked.observed:
        return "what the method was given"
    parts = [_observed(one) for one in asked.observed if not math.isnan(one.value)]
    if fields := [f"“{one.label}”" for one in asked.observed if math.isnan(one.value)]:
        parts.append(f"{'pattern' + 's' * (len(fields) > 1)} of {listed(fields)}")
    return f"the observed {listed(parts)}"


def _observed(one: ObservedNumber) -> str:
    value = number(one.value)
    if 1e-4 < one.error < 1e4:
        decimals = max(0, 1 - math.floor(math.log10(one.error)))
        value = f"{fixed(one.value, decimals)} ± {fixed(one.error, decimals)}"
    return and_units(f"“{one.label}” of {value}", one.units)


# Questions whose answer is not one estimate


@_answer.register
def _(outcome: ConfirmationOutcome, chapter: Chapter) -> Answer:
    general = _answer.dispatch(Outcome)(outcome, chapter)
    errors = outcome.errors[0]
    factors = outcome.odds[errors].factors if outcome.odds else {}
    first, known = outcome.models[0], {k: one for k, one in factors.items() if one is not None}
    if not known:
        return general
    rival = min(known, key=lambda name: known[name])  # the other model that fits best
    factor = known[rival]
    winner, loser = (first, rival) if factor >= 1 else (rival, first)
    size = factor if factor >= 1 else 1 / factor if factor else math.inf
    value = f"Bayes factor {factor_in_words(size)}"
    detail = f"for “{winner}” against “{loser}”"
    sentence = (
        f"The data favour “{winner}” over “{loser}” by a Bayes factor of {factor_in_words(size)}, "
        f"with the error model “{errors}”."
    )
    if math.isclose(size, 1):
        detail = f"for neither “{first}” nor “{rival}”"
        sentence = f"The data favour neither “{first}” nor “{rival}”: the Bayes factor is 1."
    elif math.isinf(size):
        value, detail = "Bayes factor ∞", f"{detail}, which the data rule out"
        sentence = f"With the error model “{errors}”, the data allow “{winner}” but not “{loser}”."
    meaning = "The factor says how many times as probable the data are under one model as under "
    notes = [Note(f"{meaning}the other. It does not show that either is true.")]
    if size < WEAK_FACTOR:
        notes.append(Note(f"A factor below {WEAK_FACTOR} is weak evidence.", "warning"))
    every = factors_against(outcome, rival)
    notes.append(range_of_factors(first, rival, every))
    reversing = [
        f"“{variant_name(one.label)}”"
        for one in chapter.result.variants[1:]
        if (own := factors_against(one.outcome, rival).get(errors)) is not None
        and not math.isclose(own, 1)
        and (own > 1) != (factor >= 1)
    ]
    if reversing:
        notes.append(Note(f"With {listed(reversing)}, the data favour “{loser}”.", "warning"))
    agree = sum((one >= 1) == (factor >= 1) for one in every.values())
    brief = "the evidence is weak; " * (size < WEAK_FACTOR)
    brief += f"it points the same way with {agree} of {counted(len(every), 'error model')}"
    brief += f", but not with {listed(reversing)}" * bool(reversing)
    is_firm = agree == len(every) and size >= WEAK_FACTOR and not reversing
    estimates = [one.estimate for one in chapter.answers]
    return Answer(
        value,
        detail,
        sentence,
        notes,
        Note(capital(brief), "info" if is_firm else "warning"),
        [f"{capital(one.name)} ({one.method}): {_briefly(one)}." for one in estimates],
    )


@_answer.register
def _(outcome: ComparisonOutcome, chapter: Chapter) -> Answer:
    first, *others = shown = outcome.estimates[:MOST_NAMED]
    rest = len(outcome.estimates) - len(shown)
    parts = [f"{(_briefly if n else told)(one)} for “{one.method}”" for n, one in enumerate(shown)]
    parts += [f"otherwise for {counted(rest, 'further sample')}"] * bool(rest)
    value = with_units(first, first.p50)
    if others:
        value += f" against {listed(with_units(one, one.p50) for one in others)}"
    notes, apart = [], [one for one in outcome.estimates[1:] if _lie_apart(first, one)]
    brief = "One sample"
    if others:
        brief = "Some ranges lie apart from the first" if apart else "The ranges overlap the first"
        names = listed(f"“{one.method}”" for one in apart)
        verdict = f"does not overlap that of {names}" if apart else "overlaps every other one"
        notes.append(Note(f"The 5–95% range of “{first.method}” {verdict}."))
    if points := outcome.observed[first.method]:
        inside = sum(first.p05 <= one.value <= first.p95 for one in points)
        values = listed(f"{with_units(first, one.value)} in {one.product}" for one in points)
        where = f"The 5–95% range of “{first.method}” holds {inside} of {len(points)}"
        notes.append(Note(f"The observed value is {values}. {where}."))
    models = counted(first.n_models or 0, "model")
    notes.append(Note(f"The ranges are the spread among runs; the first is from {models}."))
    return Answer(
        value,
        " against ".join(filter(None, [first.method, listed(one.method for one in others)])),
        f"{capital(first.name)} is {listed(parts)}.",
        notes,
        Note(brief),
    )


def _lie_apart(one: Estimate, other: Estimate) -> bool:
    return one.p95 < other.p05 or other.p95 < one.p05


@_answer.register
def _(outcome: SpreadOutcome, chapter: Chapter) -> Answer:
    variance = outcome.overall()
    last = variance.isel(year=-1).values[1]
    sources = "the scenario", "the models", "internal variability"
    value = f"{chance(last.max() / last.sum())} from {sources[last.argmax()]}" if last.any() else ""
    shares, attrs = shares_in_words(outcome, variance), outcome.variance.attrs
    what = variable_name(attrs["variable"], attrs["season"])
    regions = outcome.variance.sizes.get("cell", 1)
    what += f", averaged over {regions} regions," * (regions > 1)
    sentence = f"For {what} i{shares.removeprefix('I')}"
    return Answer(
        value,
        f"of the constrained variance in {years(outcome.years_around(int(variance.year[-1])))}",
        sentence,
        [one for one in chapter.remarks_on_headline if not one.text.startswith(shares)],
        _untested(chapter),
    )
