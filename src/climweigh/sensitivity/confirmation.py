"""Confirmation of base models by the data that calibrate them (Steele and Werndl 2013).

A base model is a simulator with a prior over its instances, the points of its grid. One update
gives both its calibration and its evidence, under each of several error models.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Annotated, Literal, Self, cast

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from climweigh.core.analysis import Data, Use
from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError, about, suggest
from climweigh.core.outcome import Evidence, Finding, Outcome
from climweigh.core.settings import Names, Settings
from climweigh.core.types import Array
from climweigh.inference.bayes_factors import against_catch_all, bayes_factor, log_mixture, verdict
from climweigh.inference.likelihood import Datum, Likelihood, combine_data, log_of
from climweigh.inference.limits import check_limits
from climweigh.inference.posterior import Grid, Posterior, widths
from climweigh.inference.priors import Prior
from climweigh.inference.whitening import Misfit, whitener
from climweigh.sensitivity import splitting
from climweigh.sensitivity.bayesian import Bayesian, Item, sort_items
from climweigh.sensitivity.fitted import FittedSimulator, fitted, with_stated_errors
from climweigh.sensitivity.grid_fit import (
    ErrorLaw,
    WhitenedObservable,
    fit_on_grid,
    residual_groups,
    simulate_whitened,
)
from climweigh.sensitivity.observables import AnyObservable, ControlRuns, Measurement, observe
from climweigh.sensitivity.parameters import (
    Parameter,
    check_step,
    grid_of,
    parameter_estimate,
    varying,
)
from climweigh.sensitivity.simulators import (
    Simulator,
    SimulatorOutputs,
    check_emulator,
    check_match,
    uses_of,
)

CITATION = "Steele and Werndl 2013, Climate models, calibration and confirmation"

Share = Annotated[float, Field(ge=0, le=1)]


class ParameterWithPrior(Parameter):
    """A parameter of a base model, with its prior."""

    values: list[float] | None = Field(None, description="In place of a range: all that it can be.")
    weights: list[NonNegativeFloat] | None = Field(
        None, description="The prior weights of the `values`; by default equal."
    )
    prior: Prior | None = Field(
        None, description="The prior, which is cut to the range; by default uniform."
    )

    @model_validator(mode="after")
    def _has_one_prior(self) -> Self:
        if self.values and (self.range or not (np.diff(self.values) > 0).all()):
            raise ValueError("`values` must ascend, and take the place of `range`.")
        if self.weights and (self.prior or len(self.weights) != len(self.values or ())):
            raise ValueError("`weights` needs as many `values`, and takes the place of `prior`.")
        return self

    @property
    def count(self) -> int:
        return len(self.values) if self.values and self.value is None else super().count

    def axis(self) -> Array:
        return np.array(self.values) if self.values and self.value is None else super().axis()


class CandidateModel(Settings):
    """A simulator and a prior over its instances."""

    simulator: Simulator = Field(description="The diffusive-ocean model, `powers` or a `table`.")
    parameters: dict[str, ParameterWithPrior] = Field(
        min_length=1, description="The parameters and their priors, by name."
    )
    weight: PositiveFloat = Field(1.0, description="Its prior probability, on any scale.")


class ErrorModel(Settings):
    """How far the truth may lie from an instance."""

    observables: Names = Field(
        [], description="The observables that it is applied to; by default all."
    )


class GaussianErrors(ErrorModel):
    """Normal errors that follow an AR(1) process within each observable."""

    kind: Literal["gaussian"] = "gaussian"
    sd: PositiveFloat | Literal["unknown"] | None = Field(
        None,
        description="The SD of every value; by default the observables' own. If `unknown`, it "
        "and an offset are integrated out.",
    )
    autocorrelation: float = Field(
        0.0, gt=-1, lt=1, description="The errors' correlation from one value to the next."
    )


class ControlCovariance(ErrorModel):
    """The covariance of control runs plus observational errors, under each observable's `law`."""

    kind: Literal["control"] = "control"
    inflation: PositiveFloat = Field(1.0, description="Multiplies the control runs' variance.")


class ToleranceErrors(ErrorModel):
    """Discrete errors: an instance is consistent with the data, or it is not."""

    kind: Literal["tolerance"] = "tolerance"
    within: PositiveFloat = Field(description="In units of each observable's `sd`, if it has one.")
    misfit: Literal["largest", "mean"] = Field(
        "largest", description="Whether the largest or the mean absolute error counts."
    )


AnyErrors = Annotated[
    GaussianErrors | ControlCovariance | ToleranceErrors, Field(discriminator="kind")
]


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
                weighed = _weigh(models, errors, self.relevance, data)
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
        errors: "AppliedErrors",
        weighed: dict[str, "WeighedModel"],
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


@dataclass(frozen=True)
class Instances:
    """The points of a base model's grid."""

    settings: CandidateModel
    held: tuple[Datum, ...]  #: by the prior

    @cached_property
    def grid(self) -> Grid:
        """The parameters' values."""
        return grid_of(self.settings.parameters)

    @cached_property
    def mass(self) -> Array:
        """Each instance's prior probability."""
        parameters = self.settings.parameters
        masses = (
            _mass(name, one).reshape(self.grid[name].shape) for name, one in parameters.items()
        )
        return np.asarray(math.prod(masses))

    def posterior(self, likelihood: Likelihood, inside: Array | bool = True) -> Posterior | None:
        """The posterior over the instances that are `inside`, or None if none fits the data.

        Its density is the one whose integral over the grid is the sum over the instances, so
        continuous and discrete parameters are treated alike.
        """
        mass = self.mass * inside
        if not mass.any():
            raise ClimweighError("its prior has no probability among the simulator's runs.")
        log_prior = log_of(mass / mass.sum() / self.grid.volumes())
        proper = all(not p.prior or p.prior.proper for p in self.settings.parameters.values())
        posterior = Posterior.before(self.grid, log_prior, self.held, proper=proper).update(
            likelihood
        )
        return posterior if np.isfinite(log_prior + likelihood.log).any() else None

    def marginal(self, posterior: Posterior, name: str) -> Distribution:
        """One parameter's posterior. That of a discrete parameter stays on its listed values."""
        if not self.settings.parameters[name].values:
            return posterior.marginal(name)
        axis = self.grid.axes[name]
        density = self.grid.integrate(posterior.density, keep=(name,))
        return Distribution.from_sample(axis, density * widths(axis))


def _mass(name: str, parameter: ParameterWithPrior) -> Array:
    axis = parameter.axis()
    if len(axis) == 1:
        return np.ones(1)
    mass = np.array(parameter.weights or [1.0] * len(axis)) if parameter.values else widths(axis)
    if parameter.prior:
        mass = mass * np.exp(parameter.prior.log_on(axis))
    if not 0 < mass.sum() < np.inf:
        raise ClimweighError(
            f"the prior of '{name}' is zero, or infinite, from {axis[0]:g} to {axis[-1]:g}. Check "
            "it and the range."
        )
    return np.asarray(mass / mass.sum())


@dataclass(frozen=True)
class UnknownScale:
    """The law of some normal residuals whose SD is unknown, and integrated out."""

    size: int

    def log_likelihood(self, squares: Array) -> Array:
        """The log likelihood, less a constant."""
        return np.asarray(-self.size / 2 * np.log(np.maximum(squares, 1e-300)))


@dataclass(frozen=True)
class AppliedErrors:
    """An error model, applied to some observables.

    Likelihoods are relative to that of a perfect fit, a constant that all base models share.
    """

    settings: AnyErrors
    whitened: list[WhitenedObservable]

    @classmethod
    def of(cls, settings: AnyErrors, observed: list[Measurement]) -> "AppliedErrors":
        """Find each observable's matrix, and the law of its residuals."""
        whitened = []
        for one in observed:
            with about(f"observable '{one.name}'"):
                matrix = _matrix(settings, one)
            law: ErrorLaw = Misfit(len(matrix))
            if isinstance(settings, ControlCovariance):
                law = one.misfit(len(matrix))
            elif isinstance(settings, GaussianErrors) and settings.sd == "unknown":
                law = UnknownScale(len(matrix))
            whitened.append(WhitenedObservable(one, matrix, law))
        return cls(settings, whitened)

    @property
    def targets(self) -> Array:
        """All observed values, in units of the error."""
        return np.concatenate([one.target for one in self.whitened])

    @property
    def unscaled(self) -> bool:
        """Whether the errors' size is unknown. Then no fit is perfect, and only ratios count."""
        return isinstance(self.whitened[0].law, UnknownScale)

    @property
    def log_perfect(self) -> float:
        """The log density of a perfect fit, for continuous errors of a known size."""
        volume = sum(np.log(np.linalg.svdvals(one.matrix)).sum() for one in self.whitened)
        return float(volume + sum(cast(Misfit, one.law).log_peak for one in self.whitened))

    def log_likelihood(self, grid: Grid, outputs: SimulatorOutputs) -> Array:
        """The log likelihood of each instance."""
        if isinstance(self.settings, ToleranceErrors):
            return _consistent(self.settings, self.targets, outputs.fields())
        return fit_on_grid(
            grid, residual_groups(outputs, self.whitened), jeffreys=False
        ).log_likelihood


def _consistent(settings: ToleranceErrors, values: Array, fields: Iterable[Array]) -> Array:
    misfit = np.zeros(())
    for value, field in zip(values, fields, strict=True):
        size = np.abs(field - value)
        mean = settings.misfit == "mean"
        misfit = misfit + size / len(values) if mean else np.maximum(misfit, size)
    return np.where(misfit <= settings.within * (1 + 1e-12), 0.0, -np.inf)


def _matrix(settings: AnyErrors, observed: Measurement) -> Array:
    count = len(observed.values)
    if isinstance(settings, ToleranceErrors):
        return np.diag(1 / np.where(observed.sd > 0, observed.sd, 1))
    if isinstance(settings, ControlCovariance):
        if observed.variability is None:
            raise ClimweighError(
                "it has no variability. Give `segments` or `control` (for heat, with `radiation`)."
            )
        covariance = settings.inflation * observed.variability + observed.error_covariance
        return whitener(covariance, observed.settings.truncation)
    correlation = settings.autocorrelation ** np.abs(np.subtract.outer(*[np.arange(count)] * 2))
    if settings.sd == "unknown":
        if count < 3:
            raise ClimweighError("an unknown `sd` needs at least 3 values.")
        contrasts = np.diff(np.eye(count), axis=0)  # blind to an offset
        return whitener(contrasts @ correlation @ contrasts.T) @ contrasts
    sd = np.full(count, settings.sd) if settings.sd else observed.sd
    if not sd.all():
        raise ClimweighError("it has no `sd`. Give one to it, or to the error model.")
    common = observed.settings.scale_sd * observed.values / sd
    # Triangular, so that each row is a value given the earlier ones.
    return np.asarray(
        np.linalg.inv(np.linalg.cholesky(correlation + np.outer(common, common))) / sd
    )


@dataclass(frozen=True)
class WeighedModel:
    """A base model after the data."""

    instances: Instances
    outputs: SimulatorOutputs
    likelihood: Likelihood
    posterior: Posterior | None  #: None if no instance is consistent
    log_evidence: float  #: relative to a perfect fit

    @classmethod
    def of(
        cls, instances: Instances, outputs: SimulatorOutputs, likelihood: Likelihood
    ) -> "WeighedModel":
        """Update a base model, which gives both its calibration and its evidence."""
        posterior = instances.posterior(likelihood, outputs.inside)
        log_evidence = posterior.log_evidence() if posterior else -np.inf
        return cls(instances, outputs, likelihood, posterior, log_evidence)


def _weigh(
    models: dict[str, Instances], errors: AppliedErrors, relevance: float, data: Data
) -> dict[str, WeighedModel]:
    used = combine_data(*(one.measurement.data for one in errors.whitened))
    weighed = {}
    for name, model in models.items():
        with about(f"model '{name}'"):
            outputs = simulate_whitened(model.settings.simulator, model.grid, errors.whitened, data)
            likelihood = Likelihood(errors.log_likelihood(model.grid, outputs), used)
            weighed[name] = WeighedModel.of(model, outputs, likelihood)
    if relevance == 1:
        return weighed
    # Otherwise the data may follow any instance of any model, whichever instance is true.
    weights = [model.settings.weight for model in models.values()]
    shared = log_mixture([one.log_evidence for one in weighed.values()], weights)
    follows, strays = log_of([relevance, 1 - relevance])
    for name, one in weighed.items():
        log = np.logaddexp(follows + one.likelihood.log, strays + shared)
        weighed[name] = WeighedModel.of(one.instances, one.outputs, Likelihood(log, used))
    return weighed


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
