"""Confirmation of base models by the data that calibrate them (Steele and Werndl 2013).

Each of the `base_models` is weighed under each of the `error_models`, and their odds are compared.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, model_validator

from climweigh.core.analysis import Data, Use
from climweigh.core.errors import ClimweighError, about, suggest
from climweigh.core.outcome import Evidence, Finding, Outcome
from climweigh.core.settings import Names, Settings
from climweigh.inference.bayes_factors import against_catch_all, bayes_factor, log_mixture, verdict
from climweigh.inference.limits import check_limits
from climweigh.sensitivity import splitting
from climweigh.sensitivity.base_models import CandidateModel, Instances, WeighedModel, weigh
from climweigh.sensitivity.bayesian import Bayesian, Item, sort_items
from climweigh.sensitivity.error_models import (
    AnyErrors,
    AppliedErrors,
    GaussianErrors,
    ToleranceErrors,
)
from climweigh.sensitivity.fitted import FittedSimulator, fitted, with_stated_errors
from climweigh.sensitivity.observables import AnyObservable, ControlRuns, observe
from climweigh.sensitivity.parameters import (
    check_step,
    parameter_estimate,
    varying,
)
from climweigh.sensitivity.simulators import (
    check_emulator,
    check_match,
    uses_of,
)

CITATION = "Steele and Werndl 2013, Climate models, calibration and confirmation"

Share = Annotated[float, Field(ge=0, le=1)]


class DataSplit(Settings):
    """What it costs to calibrate on some values and confirm with the rest."""

    first: int = Field(ge=1, description="How many values calibrate.")
    draws: int = Field(20_000, ge=0, le=1_000_000, description="Simulated data sets per model.")
    seed: NonNegativeInt = Field(0, description="The seed of the simulated data sets.")


@dataclass(frozen=True)
class NoConsistentInstance(Finding):
    """Under one error model, no instance of a base model is consistent with the data."""

    model: str
    errors: str


@dataclass(frozen=True)
class ModelOdds:
    """How the base models fare under one error model. None stands for an undefined value."""

    factors: dict[str, float | None]  #: the first model's Bayes factor, by the other model
    probabilities: dict[str, float | None]  #: by model


@dataclass(frozen=True)
class CatchAllBounds:
    """Bounds on a model's Bayes factor against everything else, given the catch-all's share."""

    model: str
    share: float
    low: float
    high: float


@dataclass(frozen=True)
class SplitCost:
    """What is lost if only the `first` of `count` values calibrate, and the rest confirm."""

    first: int
    count: int
    evidence: list[Evidence]


@dataclass(frozen=True, kw_only=True)
class ConfirmationOutcome(Outcome):
    """Each base model's calibration and evidence, under each error model."""

    models: list[str]  #: the first is compared with the others
    errors: list[str]  #: the first leads
    odds: dict[str, ModelOdds]  #: by error model; empty if there is only one base model
    catch_all: list[CatchAllBounds]
    split: SplitCost | None
    #: By model, under the first error model and for the main setting only. A model with no
    #: consistent instance has none.
    fits: dict[str, FittedSimulator]


def method_name(model: str, errors: str) -> str:
    """The method of the estimates from one base model under one error model."""
    return f"{model}, {errors}"


def factor_name(first: str, second: str) -> str:
    """The name of a Bayes factor in `evidence.csv`."""
    return f"B({first} / {second})"


class Confirmation(Bayesian):
    """Each base model's calibration and evidence, from one pass over the data."""

    kind: Literal["confirmation"] = "confirmation"
    models: dict[str, CandidateModel] = Field(
        min_length=1,
        max_length=20,
        description="The base models, by name. The first is compared with each of the others.",
    )
    observables: dict[str, AnyObservable] = Field(min_length=1, description="The data, by name.")
    errors: dict[str, AnyErrors] = Field(
        max_length=20, description="Two or more error models, by name. The first leads the report."
    )
    control: ControlRuns | None = Field(
        None, description="The control runs behind errors of kind `control`."
    )
    headline: Names = Field([], description="The parameters that lead; default the first.")
    relevance: Share = Field(
        1.0, description="The probability that these data follow the instance that is true."
    )
    catch_all: list[Share] = Field(
        [], description="Probabilities that no listed model is true, given that this one is not."
    )
    split: DataSplit | None = Field(
        None, description="Show what splitting the data costs, under the first error model."
    )

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if len(self.errors) < 2:
            raise ValueError(
                "give at least two `errors`: a Bayes factor can change by orders of magnitude from "
                "one error model to another."
            )
        for model in self.models.values():
            check_match(model.simulator, model.parameters, self.observables)
        for name in (name for errors in self.errors.values() for name in errors.observables):
            if name not in self.observables:
                raise ValueError(f"no observable is '{name}'. {suggest(name, self.observables)}")
        free = varying(next(iter(self.models.values())).parameters)
        if fixed := set(self.headline) - set(free):
            name = min(fixed)
            raise ValueError(f"the first model does not vary '{name}'. {suggest(name, free)}")
        return self

    def uses(self) -> list[Use]:
        simulators = [model.simulator for model in self.models.values()]
        return uses_of(simulators, self.observables.values(), self.control)

    def estimate(self, data: Data) -> ConfirmationOutcome:
        """Calibrate and weigh the base models."""
        observed, statuses = observe(self.observables, self.control, data)
        models = {name: Instances(model, self.held(data)) for name, model in self.models.items()}
        weights = {name: model.weight for name, model in self.models.items()}
        items: list[Item] = [*self.prior_findings(), *statuses]
        odds, catch_all, split, fits = {}, [], None, {}
        for index, (label, chosen) in enumerate(self.errors.items()):
            with about(f"Errors '{label}'"):
                errors = AppliedErrors.of(
                    chosen, [observed[name] for name in chosen.observables or observed]
                )
                weighed = weigh(models, errors, self.relevance, data)
                items += self._describe(label, errors, weighed, leading=index == 0)
                logs = {name: one.log_evidence for name, one in weighed.items()}
                if len(logs) > 1:
                    odds[label] = _odds(logs, weights)
                if index == 0 and data.detailed:
                    fits = dict(_fits(weighed, errors, data))
                if index == 0 and self.catch_all:
                    ceiling = np.inf if errors.unscaled else 0.0
                    catch_all = list(_catch_all(logs, weights, ceiling, self.catch_all))
                    items += _catch_all_evidence(catch_all, label)
                if index == 0 and self.split:
                    split = _split(self.split, errors, weighed, self.relevance)
                    items += split.evidence
        return ConfirmationOutcome(
            **sort_items([*_odds_evidence(odds, list(models)), *items]),
            citations=[CITATION],
            models=list(models),
            errors=list(self.errors),
            odds=odds,
            catch_all=catch_all,
            split=split,
            fits=fits,
        )

    def _describe(
        self,
        label: str,
        errors: AppliedErrors,
        weighed: dict[str, WeighedModel],
        *,
        leading: bool,
    ) -> Iterator[Item]:
        """Each model's calibration and evidence. The first model that has any leads."""
        alive = [name for name, one in weighed.items() if one.posterior]
        discrete = isinstance(errors.settings, ToleranceErrors)
        if leading and not alive:
            raise ClimweighError(
                "no instance of any model is consistent with the data. Check their units, widen "
                "the ranges or raise `within`."
            )
        for name, one in weighed.items():
            if discrete:
                yield Evidence(
                    f"Z({name})", float(np.exp(one.log_evidence)), "consistent prior mass", label
                )
            elif not errors.unscaled:
                yield Evidence(
                    f"Z({name})", one.log_evidence + errors.log_perfect, "log evidence", label
                )
            if leading:
                yield from check_emulator(one.outputs, name)
            if not one.posterior:
                yield NoConsistentInstance(name, label)
                continue
            parameters, method = one.instances.settings.parameters, method_name(name, label)
            leaders = (self.headline or varying(parameters)[:1]) * (leading and name == alive[0])
            for key in varying(parameters):
                parameter, marginal = parameters[key], one.instances.marginal(one.posterior, key)
                if parameter.range and not discrete:  # else Z would be that of the grid
                    with about(f"model '{name}'"):
                        yield from check_step(one.posterior, key)
                if parameter.range and key in leaders:
                    checked = check_limits(
                        marginal,
                        quantity=key,
                        method=method,
                        support=parameter.range,
                        natural=parameter.bounds,
                    )
                    yield from checked.evidence
                    yield from checked.findings
                found = parameter_estimate(
                    marginal, key, parameter, method, headline=key in leaders
                )
                yield found
                yield from found.tails(parameter.thresholds)


def _fits(
    weighed: dict[str, WeighedModel], errors: AppliedErrors, data: Data
) -> Iterator[tuple[str, FittedSimulator]]:
    has_variance = not (errors.unscaled or isinstance(errors.settings, ToleranceErrors))
    for name, one in weighed.items():
        if one.posterior:
            simulator = one.instances.settings.simulator
            fit = fitted(simulator, one.outputs, errors.whitened, one.posterior, data)
            yield name, fit if has_variance else with_stated_errors(fit, errors.whitened)


def _odds(logs: dict[str, float], weights: dict[str, float]) -> ModelOdds:
    """The Bayes factors and probabilities, from each model's log evidence and prior weight."""
    first, *others = logs
    total = log_mixture(list(logs.values()), list(weights.values()))
    probabilities: dict[str, float | None] = {}
    for model, weight in weights.items():
        factor = bayes_factor(logs[model], total)
        probabilities[model] = None if factor is None else factor * weight / sum(weights.values())
    return ModelOdds(
        {other: bayes_factor(logs[first], logs[other]) for other in others}, probabilities
    )


def _odds_evidence(odds: dict[str, ModelOdds], models: list[str]) -> Iterator[Evidence]:
    for other, (label, one) in product(models[1:], odds.items()):
        if (factor := one.factors[other]) is not None:
            yield Evidence(factor_name(models[0], other), factor, "Bayes factor", label)
    for (label, one), model in product(odds.items(), models):
        if (probability := one.probabilities[model]) is not None:
            yield Evidence(f"P({model})", probability, "probability", label)


def _catch_all(
    logs: dict[str, float], weights: dict[str, float], log_ceiling: float, shares: list[float]
) -> Iterator[CatchAllBounds]:
    """Bounds on each model's odds against everything else, which may be the catch-all alone."""
    for model in logs:
        rivals, pooled = [name for name in logs if name != model], -np.inf
        if rivals:
            pooled = log_mixture(
                [logs[name] for name in rivals], [weights[name] for name in rivals]
            )
        for share in shares if rivals else [1.0]:
            yield CatchAllBounds(
                model, share, *against_catch_all(logs[model], pooled, log_ceiling, share)
            )


def _catch_all_evidence(bounds: list[CatchAllBounds], errors: str) -> Iterator[Evidence]:
    for one in bounds:
        name = f"{factor_name(one.model, 'all else')}, catch-all {one.share:g}"
        for side, bound in ("lower", one.low), ("upper", one.high):
            yield Evidence(f"{name}, {side}", bound, verdict(one.low, one.high), errors)


def _split(
    split: DataSplit, errors: AppliedErrors, weighed: dict[str, WeighedModel], relevance: float
) -> SplitCost:
    if len(weighed) < 2 or not isinstance(errors.settings, GaussianErrors) or errors.unscaled:
        raise ClimweighError("`split` needs two models, and first of the errors a Gaussian `sd`.")
    if relevance < 1:
        raise ClimweighError("`split` needs a `relevance` of 1. Set it to null.")
    values, candidates = errors.targets, {}
    for name, one in list(weighed.items())[:2]:
        mass = one.instances.mass * one.outputs.inside
        splitting.check_work(mass.size, len(values), first=split.first, draws=split.draws)
        fields = [np.broadcast_to(field, mass.shape)[mass > 0] for field in one.outputs.fields()]
        shares = mass[mass > 0] / mass.sum()
        candidates[name] = splitting.FlatInstances(shares, np.column_stack(fields))
    factor = factor_name(*candidates)
    found = splitting.both_ways(candidates, values, first=split.first, factor=factor)
    if split.draws:
        found |= splitting.shares_right(candidates, **split.model_dump())
    evidence = [Evidence(quantity, float(value), "splitting") for quantity, value in found.items()]
    return SplitCost(split.first, len(values), evidence)
