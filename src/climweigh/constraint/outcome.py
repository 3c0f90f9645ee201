"""What each stage of a constraint gives, and the outcome that they make together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import xarray as xr

from climweigh.constraint.question import Question
from climweigh.core.analysis import AnalysisResult
from climweigh.core.outcome import (
    PERCENTILES,
    Estimate,
    Evidence,
    Finding,
    Outcome,
    RunStatus,
    SteppedAside,
)
from climweigh.methods.votes import Equal
from climweigh.validation.interface import Method
from climweigh.validation.scores import Skill, advice
from climweigh.validation.significance import Candidate, search_p_value

TRANSFER_SCORES = ("crpss", "crpss_p05", "crpss_p95", "coverage66", "coverage90")
Supposition = Literal["last year", "pattern effect"]
PATTERN_START = 1981  #: the year from which the pattern effect is supposed to have acted


@dataclass(frozen=True)
class Correlation:
    """Pearson's r of a predictor with the target, and its two-sided p-value."""

    r: float
    p: float


@dataclass(frozen=True)
class Relationship:
    """How one predictor goes with the target, and whether that rests on relatives or one model."""

    predictor: str  #: for a field, the name of its leading pattern
    across_models: Correlation
    across_families: Correlation | None  #: None with fewer than three families
    key_model: str | None  #: the model whose removal changes r the most
    r_without_key_model: float | None


@dataclass(frozen=True)
class Inputs:
    """The runs and observations of a constraint, before any method has seen them."""

    runs: list[RunStatus]
    findings: list[Finding]
    n_models: int
    n_families: int
    relationships: list[Relationship]
    question: Question
    #: Each predictor that is one number against the target, by run and by model.
    scatter: xr.Dataset | None = None
    #: The annual series behind targets, by the first target that each lies behind.
    series: dict[str, xr.Dataset] = field(default_factory=dict)
    #: By target that is a series or a map: the mean of the products that hold the same thing.
    observed_fields: dict[str, xr.DataArray] = field(default_factory=dict)
    #: By predictor that is a mean over moving windows: the models and products in each window.
    windows: dict[str, xr.Dataset] = field(default_factory=dict)
    #: By target that is a change: the first and the last year of its baseline.
    baselines: dict[str, tuple[int, int]] = field(default_factory=dict)


@dataclass(frozen=True)
class Weight:
    """One run's weight under one method: a row of `weights.csv`."""

    model: str
    member: str
    family: str
    weight: float
    model_weight: float  #: the total of its model's runs


@dataclass(frozen=True)
class Prediction:
    """All that one method says, given the real observation. It is empty if the method cannot serve.

    A summary is a Dataset with the `expected` value and the `quantiles` by `level`.
    """

    estimates: list[Estimate] = field(default_factory=list)  #: one for each target
    tails: list[Evidence] = field(default_factory=list)
    parameters: dict[str, float] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    citations: tuple[str, ...] = ()
    weights: list[Weight] = field(default_factory=list)
    fields: dict[str, xr.Dataset] = field(default_factory=dict)  #: summaries of series and maps
    bands: dict[str, xr.Dataset] = field(default_factory=dict)  #: summaries of `Inputs.series`
    #: The estimates from each diagnostic alone, by its label.
    alone: dict[str, list[Estimate]] = field(default_factory=dict)
    family_tree: xr.Dataset | None = None
    line: xr.DataArray | None = None  #: quantiles (predictor value, level) about the regression
    #: By predictor, if the method regresses that on the target: quantiles (target, level).
    predictor_lines: dict[str, xr.DataArray] = field(default_factory=dict)

    @property
    def effective_size(self) -> float:
        """How many models of equal weight would carry as much information as these weights."""
        return 1 / sum(run.weight * run.model_weight for run in self.weights)

    def projections(self) -> dict[str, xr.Dataset]:
        """By target: its summary by year or region, or that of the yearly series behind it."""
        targets = [one.quantity for one in self.estimates]
        found = {name: band for name, band in self.bands.items() if name in targets} | self.fields
        return {name: one for name, one in found.items() if is_projection(one.expected)}


def is_projection(values: xr.DataArray) -> bool:
    """Whether values go by year, by named region or by both, and not by month or on a grid."""
    dims = set(values.dims) - {"run", "year"}
    return (
        values.dims != ("run",)
        and dims in (set(), {"cell"}, {"region"})
        and "south" not in values.coords
    )


@dataclass(frozen=True)
class Weighting:
    """The product of the stage `weight_models`, which always runs and so describes the inputs."""

    inputs: Inputs
    predictions: dict[str, Prediction]  #: by method


@dataclass(frozen=True)
class Transfer:
    """A method's skill when one generation of models predicts another."""

    trained_on: str
    tested_on: str
    skill: Skill

    @property
    def direction(self) -> str:
        """The two generations, as `evidence.csv` names them."""
        return f"trained on {self.trained_on} and tested on {self.tested_on}"


@dataclass(frozen=True)
class Influence:
    """The headline's median with all models, and without each."""

    method: str
    median: float
    without: dict[str, float]  #: by model

    @property
    def key_model(self) -> str:
        """The model whose removal moves the median the most."""
        if np.isinf(self.median):  # every finite median is infinitely far from it
            return min(self.without, key=lambda model: self.without[model])
        return max(self.without, key=lambda model: abs(self.without[model] - self.median))


@dataclass(frozen=True)
class HindcastScore:
    """One method's prediction of a part of the real record, and how it fared."""

    estimate: Estimate
    crps: float
    percentile: float  #: of the observed value in the prediction, from 0 to 100
    held: bool  #: whether the 5-95% range holds the observed value
    crpss: float  #: of this one prediction, against equal votes


@dataclass(frozen=True)
class HindcastResult:
    """A later part of the real record, and what each method predicts from the earlier one."""

    observed: list[float]  #: in each product
    predictors: list[str]  #: their labels
    scores: list[HindcastScore]
    #: The headline's skill in a perfect-model test of the same prediction, if it can be tested.
    skill: Skill | None = None

    @property
    def truth(self) -> float:
        """The mean of the products."""
        return float(np.mean(self.observed))


@dataclass(frozen=True)
class WhatIf:
    """The headline's estimate if the record ended in another year, or had been held down."""

    kind: Supposition
    amount: float  #: the last year, or the rate in K per decade
    estimate: Estimate

    @property
    def supposition(self) -> str:
        """What is supposed, as `evidence.csv` names it."""
        if self.kind == "last year":
            return f"the record ends in {self.amount:.0f}"
        return f"the pattern effect is {self.amount:g} K per decade"


@dataclass(frozen=True)
class Validation:
    """The product of the stage `cross_validate`: every test of whether the constraint is real."""

    skill: dict[str, Skill]  #: by method
    untested: dict[str, str]  #: the reason, by method
    candidate: Candidate | None  #: the families' means, for the test of a search among variants
    observed_to: int | None = (
        None  #: the record's last year, if that is after the target's baseline
    )
    trials: xr.Dataset | None = None  #: (method, run): each truth and its prediction
    tuning: dict[str, xr.Dataset] = field(default_factory=dict)  #: `Method.tuning_curves`
    by_size: dict[str, xr.Dataset] = field(default_factory=dict)  #: `Method.skill_by_size`
    #: By method, for a target by region or year: each cell's own `scores.skill_by_cell`.
    by_cell: dict[str, xr.Dataset] = field(default_factory=dict)
    transfers: list[Transfer] = field(default_factory=list)
    influence: Influence | None = None
    hindcast: HindcastResult | None = None
    what_ifs: list[WhatIf] = field(default_factory=list)


@dataclass(frozen=True)
class Search:
    """The most significant of an analysis's variants, and whether that survives the search."""

    count: int  #: of the settings tried
    best: str  #: its label, which is empty for the main setting
    p_alone: float
    p_searched: float


@dataclass(frozen=True, kw_only=True)
class ConstraintOutcome(Outcome):
    """A constraint's inputs, each method's prediction, and the tests of them."""

    inputs: Inputs
    predictions: dict[str, Prediction]  #: by method
    validation: Validation
    drawn: list[str]  #: the methods whose series and maps are drawn, the unweighted one first
    weighting: str | None  #: the first method whose weights the observations inform
    carrying: str | None = None  #: the first whose weights carry the headline over to the models
    search: Search | None = None

    @property
    def is_unobserved(self) -> bool:
        """Whether its predictors have no observed values, so that it shows only a relationship."""
        return self.inputs.scatter is not None and "observed" not in self.inputs.scatter

    def unweighted(self, estimate: Estimate) -> Estimate | None:
        """The estimate by equal votes that stands beside a constrained one."""
        if estimate.method == Equal.name:
            return None
        return self.estimate(Equal.name, estimate.quantity)

    def recommended(self, headline: Estimate) -> Estimate:
        """The headline, or the unweighted estimate if the test gives no ground for the former."""
        equal, skill = self.unweighted(headline), self.validation.skill.get(headline.method)
        return equal if equal and skill and advice(skill) == "unweighted" else headline

    def field(self, target: str) -> xr.Dataset:
        """Every method's summary of a target that is a series or a map, and what was observed."""
        own = {name: p.fields[target] for name, p in self.predictions.items() if target in p.fields}
        field = _by_method(own)
        if target in self.inputs.observed_fields:
            field["observed"] = self.inputs.observed_fields[target]
        return field

    def fields(self) -> dict[str, xr.Dataset]:
        """`field` of each target that is a series or a map."""
        return {name: self.field(name) for name in self.predictions[self.drawn[0]].fields}

    def series(self) -> dict[str, xr.Dataset]:
        """Each series behind a target: runs, observations, and the drawn methods' summaries."""
        merged = {}
        for name, series in self.inputs.series.items():
            bands = {one: self.predictions[one].bands.get(name) for one in self.drawn}
            summary = _by_method({one: band for one, band in bands.items() if band is not None})
            merged[name] = summary.merge(series, compat="override").assign_attrs(summary.attrs)
        return merged


def assemble(
    weighting: Weighting,
    regressions: dict[str, Prediction],
    validation: Validation,
    methods: Mapping[str, Method],
) -> ConstraintOutcome:
    """The outcome of the three stages. The `methods` are in the order of the tables."""
    inputs, found = weighting.inputs, weighting.predictions | regressions
    predictions = {name: found[name] for name in methods}
    estimates = [one for prediction in predictions.values() for one in prediction.estimates]
    with_weights = [one for name, one in methods.items() if predictions[name].weights]
    weighted = [one.name for one in with_weights if one.weighs_by_observations][:1]
    carrying = [one.name for one in with_weights if one.follows_leader]
    headline = next(one.method for one in estimates if one.headline)
    return ConstraintOutcome(
        estimates=estimates,
        evidence=[*_of_inputs(inputs), *_of_methods(predictions), *_of_tests(validation)],
        findings=inputs.findings + [one for p in predictions.values() for one in p.findings],
        runs=inputs.runs,
        citations=[one for prediction in predictions.values() for one in prediction.citations],
        inputs=inputs,
        predictions=predictions,
        validation=validation,
        drawn=list(dict.fromkeys([next(iter(methods)), headline, *weighted])),
        weighting=next(iter(weighted), None),
        carrying=next(iter(carrying), None),
    )


def with_search(outcomes: Mapping[str, ConstraintOutcome], seed: int) -> ConstraintOutcome:
    """The main outcome, with the best variant's p-value alone and allowing for the search."""
    main = outcomes[""]
    tried = {
        label: one.validation.candidate
        for label, one in outcomes.items()
        if one.validation.candidate
    }
    if len(tried) < 2:
        return main
    best = min(tried, key=lambda label: float(tried[label].smallest_p()))
    alone, searched = float(tried[best].smallest_p()), search_p_value(list(tried.values()), seed)
    evidence = [
        Evidence(f"p of the best variant ({best or 'the main setting'})", alone, "p-value"),
        Evidence("p of the best variant, allowing for the search", searched, "p-value"),
    ]
    search = Search(len(tried), best, alone, searched)
    return replace(main, search=search, evidence=main.evidence + evidence)


def stepped_aside(method: str, reason: object, quantity: str = "") -> list[Finding]:
    """The finding of a method that cannot serve."""
    return [SteppedAside(str(reason), quantity, method=method)]


def _by_method(summaries: dict[str, xr.Dataset]) -> xr.Dataset:
    stacked = xr.concat(
        list(summaries.values()),
        "method",
        data_vars="all",
        coords="minimal",
        compat="override",
        join="outer",
    )
    return stacked.assign_coords({"method": list(summaries)})


def _of_inputs(inputs: Inputs) -> Iterator[Evidence]:
    for one in inputs.relationships:
        for across, test in ("", one.across_models), (" across families", one.across_families):
            if test:
                yield Evidence(f"r({one.predictor}){across}", test.r, "correlation")
                yield Evidence(f"p({one.predictor}){across}", test.p, "p-value")
        if one.r_without_key_model is not None:
            name = f"r({one.predictor}) without {one.key_model}"
            yield Evidence(name, one.r_without_key_model, "correlation")


def _of_methods(predictions: dict[str, Prediction]) -> Iterator[Evidence]:
    for method, one in predictions.items():
        yield from (Evidence(k, value, "parameter", method) for k, value in one.parameters.items())
    for method, one in predictions.items():
        yield from one.tails
        if one.weights:
            yield Evidence("effective ensemble size", one.effective_size, "parameter", method)


def _of_tests(validation: Validation) -> Iterator[Evidence]:
    if found := validation.influence:
        name = f"median without {found.key_model}"
        yield Evidence(name, found.without[found.key_model], "influence", found.method)
    if hindcast := validation.hindcast:
        for one in hindcast.scores:
            values = dict(zip(PERCENTILES, one.estimate.percentiles, strict=True))
            values |= {"CRPS": one.crps, "CRPSS": one.crpss, "percentile": one.percentile}
            for name, value in values.items():
                yield Evidence(f"hindcast {name}", value, "hindcast", one.estimate.method)
        yield Evidence("hindcast observed", hindcast.truth, "hindcast")
    if hindcast and (skill := hindcast.skill):
        for score in TRANSFER_SCORES:
            name = f"hindcast {score} in the perfect-model test"
            yield Evidence(name, getattr(skill, score), "hindcast", skill.method)
    for what_if in validation.what_ifs:
        estimate = what_if.estimate
        for name, value in zip(PERCENTILES, estimate.percentiles, strict=True):
            yield Evidence(f"{name} if {what_if.supposition}", value, "what-if", estimate.method)
    for transfer in validation.transfers:
        for score in TRANSFER_SCORES:
            name, value = f"{score}, {transfer.direction}", getattr(transfer.skill, score)
            yield Evidence(name, value, "skill", transfer.skill.method)


def alike_tests(results: Sequence[AnalysisResult]) -> list[list[tuple[Estimate, dict[str, Skill]]]]:
    """Every variant's headline and skill, in groups that have the same units and methods."""
    tests: dict[tuple[str, ...], list[tuple[Estimate, dict[str, Skill]]]] = {}
    for variant in (variant for result in results for variant in result.variants):
        if isinstance(outcome := variant.outcome, ConstraintOutcome) and outcome.validation.skill:
            headline, skill = outcome.headlines[0], outcome.validation.skill
            tests.setdefault((headline.units, *skill), []).append((headline, skill))
    return list(tests.values())
