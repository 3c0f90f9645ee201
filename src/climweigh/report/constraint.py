"""A constraint in words: a section on each of its checks, and a sentence for each finding."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from climweigh.constraint.blending import BLENDING_RANGE
from climweigh.constraint.outcome import (
    PATTERN_START,
    ConstraintOutcome,
    HindcastResult,
    Influence,
    Inputs,
    Search,
    Transfer,
    Validation,
    WhatIf,
)
from climweigh.constraint.settings import Constraint
from climweigh.core.analysis import AnalysisResult
from climweigh.core.errors import some
from climweigh.core.outcome import Estimate
from climweigh.core.types import Row
from climweigh.core.units import typeset
from climweigh.figures.names import method_name, variant_name
from climweigh.figures.words import and_units, counted
from climweigh.report.labels import TERMS
from climweigh.report.subsets import subset_sections
from climweigh.report.verdicts import (
    crpss_range,
    transfers_of,
)
from climweigh.report.wording import (
    UNCHECKED,
    Note,
    Section,
    narrate,
    note,
    number,
    score,
    span,
    stated,
    weights_of,
)
from climweigh.validation import findings
from climweigh.validation.scores import Skill
from climweigh.validation.significance import PERMUTATIONS

FEW_MODELS = 3  # an effective ensemble size below this draws a warning
SIGNIFICANT = 0.05
SHARED_ERRORS = (
    "The perfect-model test compares models with each other, so an error that all models share is "
    "invisible to it."
)


@narrate.register
def _(outcome: ConstraintOutcome, result: AnalysisResult) -> Iterator[Note | Section]:
    validation, unit = outcome.validation, cast(Constraint, result.settings).validation.unit
    if outcome.inputs.relationships:
        yield from _on_relationships(outcome.inputs)
    for method, prediction in outcome.predictions.items():
        is_chosen = any(isinstance(one, findings.SubsetChosen) for one in prediction.findings)
        if (
            prediction.weights
            and not is_chosen
            and (size := prediction.effective_size) < FEW_MODELS - 1e-9
        ):
            text = (
                f"The {weights_of(method_name(method))} have an effective ensemble size {size:.1f}"
            )
            yield Note(f"{text}: the result rests on very few models.", "warning", method)
    yield from subset_sections(outcome)
    if validation.influence:
        yield _on_influence(validation.influence, outcome.headlines[0])
    if validation.what_ifs:
        yield _on_what_ifs(validation.what_ifs, outcome.headlines[0])
    if validation.hindcast and validation.hindcast.scores:
        yield _on_hindcast(validation.hindcast)
    if validation.transfers:
        yield _on_transfers(validation.transfers)
    yield from _on_transfers_by_variant(result)
    yield from _on_mean_skill([one.outcome.validation for one in result.variants])
    if outcome.search:
        yield from _on_search(outcome.search, unit)


def _on_relationships(inputs: Inputs) -> Iterator[Note | Section]:
    table: list[Row] = []
    for one in inputs.relationships:
        row: Row = {"Predictor": one.predictor}
        for units, test in ("models", one.across_models), ("families", one.across_families):
            row |= {f"r, {units}": test.r, f"p, {units}": test.p} if test else {}
        if one.key_model:
            row |= {
                "Most influential model": one.key_model,
                "r without it": one.r_without_key_model,
            }
        table.append(row)
    families = counted(inputs.n_families, "family", "families")
    text = (
        f"The {inputs.n_models} models belong to {families}. Related models are not independent "
        "evidence, so trust the p-value across family means. The most influential model is the one "
        "whose removal changes r the most."
    )
    yield Section("Is the relationship more than chance?", text, table)
    tests = [one.across_families.p for one in inputs.relationships if one.across_families]
    if tests and min(tests) > SIGNIFICANT:
        yield Note(
            f"With the {families} as the independent units, no predictor's correlation with the "
            f"target is significant at {SIGNIFICANT:.0%}.",
            "warning",
        )


def _shown(estimate: Estimate, value: float) -> str:
    return stated(estimate, value) if estimate.has_end or abs(value) >= 1000 else f"{value:.3g}"


def _on_influence(influence: Influence, headline: Estimate) -> Section:
    medians, key = influence.without, influence.key_model
    values = influence.median, min(medians.values()), max(medians.values()), medians[key]
    whole, lowest, highest, moved = (_shown(headline, value) for value in values)
    found = f"stays between {lowest} and {highest}. {key} moves it the most, to {moved}."
    if set(medians.values()) == {influence.median}:
        found = "stays the same."
    return Section(
        "Does the answer hang on one model?",
        f"Each model was left out in turn and the fit ({method_name(influence.method)}) "
        f"repeated. The median, {whole} with all models, {found}",
    )


def _on_what_ifs(what_ifs: list[WhatIf], headline: Estimate) -> Section:
    def row(supposed: str, one: Estimate) -> Row:
        change = one.p50 - headline.p50
        shown = number(change, 2) if np.isfinite(change) and one is not headline else ""
        return {
            "If": supposed,
            "Median": stated(one, one.p50),
            "5–95%": span(one),
            "Change of the median": "+" * (bool(shown) and change > 0) + shown,
        }

    units = f", in {typeset(headline.shown_units)}" if headline.shown_units else ""
    method = method_name(headline.method)
    text = f"{headline.name}{units} ({method}), under suppositions that no test covers."
    kinds = {one.kind for one in what_ifs}
    if "last year" in kinds:
        text += " With another last year, the models and the observations both end there."
    if "pattern effect" in kinds:
        text += (
            " The pattern of sea-surface warming may have held the observed warming down since "
            f"{PATTERN_START} (Armour et al. 2024), so that much is added to the record. These "
            "rates are illustrations, not estimates."
        )
    table = [row("all is as above", headline)]
    table += [row(one.supposition, one.estimate) for one in what_ifs]
    return Section("What if the record were different?", text, table)


def _on_hindcast(hindcast: HindcastResult) -> Section:
    first = hindcast.scores[0].estimate
    observed = and_units(_shown(first, hindcast.truth), first.shown_units)
    text = (
        f"{first.name} was observed to be {observed}. Here {first.n_models} models predict it from "
        f"the earlier record alone ({'; '.join(hindcast.predictors)}). One outcome can expose a "
        "method but cannot prove it, and the models were built by people who knew much of this "
        "record. A method has shown nothing unless it beats equal weights, with a CRPSS above 0."
    )
    table = [
        {
            "Method": one.estimate.method,
            "Median": stated(one.estimate, one.estimate.p50),
            "5–95%": span(one.estimate),
            "Holds the observed": "yes" if one.held else "no",
            "Its percentile": f"{one.percentile:.0f}",
            "CRPS": one.crps,
            "CRPSS": score(one.crpss),
        }
        for one in hindcast.scores
    ]
    return Section("Would it have predicted the real record?", text, table)


def _on_transfers(transfers: list[Transfer]) -> Section:
    text = (
        "Each model is predicted from the other generation alone, and without its own "
        f"{transfers[0].skill.leave_out} there. CRPSS is against equal votes of the same training "
        "models."
    )
    table = [
        {
            "Trained on": one.trained_on,
            "Tested on": one.tested_on,
            "Method": one.skill.method,
            "CRPSS": score(one.skill.crpss),
            "its 5–95%": crpss_range(one.skill),
            "In 5–95%": f"{one.skill.coverage90:.0%}",
        }
        for one in transfers
    ]
    return Section("Does it hold in the other generation?", text, table)


def _on_transfers_by_variant(result: AnalysisResult) -> Iterator[Section]:
    """The headline's skill across generations, if several settings could be tested so."""
    table: list[Row] = []
    for variant in result.variants:
        headline, scores = variant.outcome.headlines[0].method, {}
        for one in transfers_of(variant.outcome.validation, headline):
            pair = f"{one.trained_on} to {one.tested_on}"
            scores[f"CRPSS, {pair}"] = score(one.skill.crpss)
            scores[f"In 5–95%, {pair}"] = f"{one.skill.coverage90:.0%}"
        if scores:
            table.append({"Variant": variant_name(variant.label), "Method": headline, **scores})
    if len(table) > 1:
        text = "The headline is trained on the first generation, and predicts the second."
        blank = {header: "" for row in table for header in row}  # generations may differ
        yield Section("Each setting across generations", text, [blank | row for row in table])


def _on_mean_skill(validations: list[Validation]) -> Iterator[Section]:
    """Each method's skill as a mean over the settings, if it could be tested in all of them."""
    tested = [one.skill for one in validations if one.skill]
    by_method = {
        method: [skill[method] for skill in tested]
        for method in validations[0].skill
        if len(tested) > 1 and all(method in skill for skill in tested)
    }
    mean = {method: np.mean([one.crpss for one in own]) for method, own in by_method.items()}
    table = [
        {
            "Method": method,
            "Mean CRPSS": score(float(mean[method])),
            **_mean_beyond(by_method[method]),
            "In 17–83%": f"{np.mean([one.coverage66 for one in by_method[method]]):.0%}",
            "In 5–95%": f"{np.mean([one.coverage90 for one in by_method[method]]):.0%}",
            "Lowest in 5–95%": f"{min(one.coverage90 for one in by_method[method]):.0%}",
        }
        for method in sorted(mean, key=lambda method: -mean[method])
    ]
    if table:
        yield Section(f"Skill over all {len(tested)} settings", "Each setting counts once.", table)


def _mean_beyond(skills: list[Skill]) -> Row:
    mean = np.mean([one.crpss_beyond for one in skills])
    return {} if np.isnan(mean) else {"Beyond the observed": score(float(mean))}


def _on_search(search: Search, unit: str) -> Iterator[Note | Section]:
    alone, searched = search.p_alone, search.p_searched
    best = f"the variant '{variant_name(search.best)}'" if search.best else "the main setting"
    floor = ", the smallest value that this test can give" if searched < 1.5 / PERMUTATIONS else ""
    yield Section(
        "Does the best variant survive the search?",
        f"Of {search.count} settings, the most significant correlation of a predictor with the "
        f"target, across {unit} means, is in {best}: p = {alone:.2g} "
        f"if nothing else had been tried. Repeating the whole search on {PERMUTATIONS:,} shuffles "
        f"of the target gives p = {searched:.2g}{floor}. Settings that were tried but are not in "
        "the study file are not allowed for.",
    )
    if alone <= SIGNIFICANT < searched:
        yield Note(
            f"The best variant's correlation (p = {alone:.2g}) is not significant once the search "
            f"among {search.count} settings is allowed for (p = {searched:.2g}).",
            "warning",
        )


@note.register
def _(found: findings.ConstantPredictor) -> Note:
    return Note(f"'{found.name}' is the same in every model, so it is left out.", "warning")


@note.register
def _(found: findings.RepeatedPredictor) -> Note:
    text = f"'{found.name}' repeats '{found.earlier}' in every run"
    return Note(f"{text}, so it and its observed value are left out.", "warning")


@note.register
def _(found: findings.CopiedRuns) -> Note:
    return Note(
        f"These runs have the same predictors and target: {some(map(' = '.join, found.pairs))}. If "
        "they are copies, they count twice and the skill is overstated: keep one of each.",
        "warning",
    )


@note.register
def _(found: findings.UnlistedModels) -> Note:
    return Note(
        f"Not in the family list, so each counts as a family of its own: {some(found.models)}. "
        "If some are related, the skill is overstated: give their families."
    )


@note.register
def _(found: findings.RelativesByName) -> Note:
    pairs = (f"{model} of {relative}" for model, relative in found.relatives.items())
    return Note(
        f"Not in the family list, but taken for relatives by their names: {some(pairs)}. If that "
        "is wrong, give their families."
    )


@note.register
def _(found: findings.DividedFamilies) -> Note:
    pairs = (f"{part} from {family}" for part, family in found.wider.items())
    return Note(
        f"Your families keep related models apart: {some(pairs)}. That may overstate the skill. "
        "To withhold them together, give them the second name.",
        "warning",
    )


@note.register
def _(found: findings.ErrorNotStated) -> Note:
    return Note(
        f"The observed '{found.name}' comes from one product with no stated error, so the "
        "product's own error is not counted. List several products, or state `sd`."
    )


@note.register
def _(found: findings.BlendingError) -> Note:
    added = ", ".join(
        and_units(f"{sd:.2g}", units) + f" to '{name}'" for name, sd, units in found.added
    )
    return Note(
        "The observations blend air and sea temperature, and the models give air temperature. IPCC "
        f"AR6 takes their changes as equal within {BLENDING_RANGE:.0%} ({UNCHECKED}, and read "
        f"as a 5–95% range), so an error was added, with an SD of {added}."
    )


@note.register
def _(found: findings.OutsideEnsemble) -> Note:
    detail = f"in {found.share:.0%} of its area"
    if found.numbers:
        value, low, high = (f"{one:.3g}".replace("-", "−") for one in found.numbers)
        units = f" {typeset(found.units)}".rstrip()
        detail = f"({value}{units}, against {low} to {high}{units})"
    return Note(
        f"The observed '{found.name}' lies outside the ensemble {detail}. Regressions extrapolate, "
        "weights cannot, and no test on withheld models covers this case.",
        "warning",
    )


@note.register
def _(found: findings.NoRelationship) -> Note:
    return Note(
        f"The predictors do not help to predict a withheld {found.unit}, so {found.method} stays "
        "close to the unconstrained range."
    )


@note.register
def _(found: findings.SpreadFromFewGroups) -> Note:
    return Note(
        f"The spread of {found.method} rests on only {found.count} independent errors, one for "
        f"each {found.unit}, so its tails are wide and uncertain.",
        "warning",
    )


@note.register
def _(found: findings.CoverageNotReached) -> Note:
    name, wanted, reached = TERMS[found.parameter], f"{found.wanted:.0%}", f"{found.reached:.0%}"
    reached = f"just under {wanted}" if reached == wanted else reached
    return Note(
        f"No {name} up to {found.largest:g} makes the {wanted} range of the "
        f"{weights_of(found.method)} hold {wanted} of the withheld models. The best, {reached} at "
        f"{name} = {found.used:.2f}, is used.",
        "warning",
    )


@note.register
def _(found: findings.NoMembersToTuneOn) -> Note:
    name = TERMS[found.parameter]
    return Note(f"No model has several members to choose {name} by, so it is {found.used}.")


@note.register
def _(found: findings.IgnoredDiagnostic) -> Note:
    return Note(
        f"'{found.name}' is the same in most models, so the {weights_of(found.method)} ignore it."
    )
