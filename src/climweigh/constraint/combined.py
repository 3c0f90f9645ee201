"""Independent Bayesian constraints in sequence: likelihoods multiply, and the prior counts once."""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain, product
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from climweigh.constraint.settings import Constraint, ObservedValue
from climweigh.core.analysis import Data, Stage, Use
from climweigh.core.errors import ClimweighError, about, suggest
from climweigh.core.outcome import Estimate, Finding, Outcome
from climweigh.core.settings import Names, Years
from climweigh.core.types import Array
from climweigh.inference.likelihood import Datum, Likelihood, combine_data
from climweigh.inference.limits import check_limits
from climweigh.inference.posterior import Grid, Posterior
from climweigh.inference.priors import Prior
from climweigh.inference.regression import Belief
from climweigh.methods.bayes import Bayes, Lines, RegressionAssumptions
from climweigh.sensitivity.bayesian import RECORD, Bayesian, Item, predictor_data, sort_items

if TYPE_CHECKING:
    from climweigh.constraint.case import Case

PRIOR_ALONE, ALL_TOGETHER = "prior", "combined"  # the methods of two rows


@dataclass(frozen=True)
class AssumedIndependent(Finding):
    """The constraints' likelihoods were multiplied, which takes them to be independent."""


@dataclass(frozen=True, kw_only=True)
class CombinedOutcome(Outcome):
    """Estimates from the prior, each constraint alone, the steps between, and all together."""


class CombinedConstraint(RegressionAssumptions):
    """One of the constraints that are combined: an ensemble, and what is observed."""

    ensemble: Names = Field(min_length=1, description="An ensemble, or several to pool.")
    observations: Names = Field([], description="Each serves the predictors that it holds.")
    predictors: Names = Field(min_length=1, description="Diagnostics, or a table's columns.")
    observed: dict[str, ObservedValue] = Field(
        {}, description="The observed value or error of each predictor."
    )
    blending_error: bool = Field(True, description="As in an analysis of the kind `constraint`.")
    target: str | None = Field(None, description="If this ensemble has another name for it.")
    record: Names = Field(
        [],
        description=f"{RECORD} Default: each predictor's variable, whichever product or region "
        "it comes from.",
    )
    years: Years | None = Field(
        None, description="The years behind a predictor that has no period, as in a table."
    )

    @model_validator(mode="after")
    def _is_observed(self) -> Self:
        if not self.observations and not self.observed:
            raise ValueError("nothing is observed. Give `observations`, or values in `observed`.")
        if unknown := set(self.observed) - set(self.predictors):
            name = min(unknown)
            choices = suggest(name, self.predictors)
            raise ValueError(f"`observed` names '{name}', which is no predictor. {choices}")
        return self


class Combined(Bayesian):
    """Update one prior by several independent Bayesian constraints in turn."""

    kind: Literal["combined"] = "combined"
    target: str = Field(description="The number to predict.")
    prior: Prior | None = Field(
        None, description="Default: that of `bayes`, from the ensembles' average mean and variance."
    )
    constraints: dict[str, CombinedConstraint] = Field(
        min_length=1, max_length=50, description="The constraints, by names of your choice."
    )
    thresholds: list[float] = Field([], description="Report the probability above each of these.")
    mask: Literal["common", "own"] = Field(
        "common",
        description="As in a `constraint`. One mask serves all the constraints.",
    )

    stages = (Stage.FIT_CONSTRAINTS,)

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        for name, one in self.constraints.items():
            if name in (PRIOR_ALONE, ALL_TOGETHER):
                raise ValueError(f"'{name}' names a row of the results. Rename the constraint.")
            if (target := one.target or self.target) in one.predictors:
                raise ValueError(f"'{target}' is both target and predictor. Choose another.")
        return self

    def alone(self, name: str) -> Constraint:
        """One of the constraints, as an analysis of its own."""
        one = self.constraints[name]
        shared = one.model_dump(
            include={"ensemble", "observations", "predictors", "observed", "blending_error"}
        )
        target = one.target or self.target
        return Constraint.model_validate(
            {**shared, "target": target, "methods": [], "mask": self.mask}
        )

    def uses(self) -> list[Use]:
        return [use for name in self.constraints for use in self.alone(name).uses()]

    def compared(self) -> tuple[list[str], list[str]]:
        products, names = zip(
            *(self.alone(name).compared() for name in self.constraints), strict=True
        )
        return list(dict.fromkeys(chain(*products))), list(dict.fromkeys(chain(*names)))

    def estimate(self, data: Data) -> CombinedOutcome:
        """The prior, each constraint alone, the steps between, and all together."""
        from climweigh.constraint.case import build_case

        data, cases, lines = _with_common_target(self, data), {}, {}
        items: list[Item] = []
        for name, constraint in self.constraints.items():
            with about(f"Constraint '{name}'"):
                cases[name] = case = build_case(self.alone(name), data)
                lines[name] = Lines(constraint, case.training)
            own: list[Item] = [*case.ledger, *case.findings]
            items += [one for one in own if one not in items]
        label, units = _common_target(self, cases)
        belief, bounds = _belief(self, cases), case.training.target.bounds
        axis = _axis(belief, [lines[name].roughly(cases[name].observation or {}) for name in cases])
        used = _data_used(self, data)
        likelihoods = {
            name: Likelihood(
                lines[name].log_likelihood(axis[:, None], case.observation or {})[:, 0], used[name]
            )
            for name, case in cases.items()
        }
        prior = Posterior.before(Grid({"target": axis}), belief.log_density(axis), self.held(data))
        for method, held in _steps(list(cases)).items():
            posterior = reduce(Posterior.update, [likelihoods[name] for name in held], prior)
            marginal = posterior.marginal("target")
            models = {model for name in held for model in cases[name].training.labels["model"]}
            found = Estimate.of(
                replace(marginal, moments=belief.moments(len(held))).clip(bounds),
                method=method,
                quantity=self.target,
                units=units,
                label=label,
                headline=method == ALL_TOGETHER,
                n_models=len(models) or None,
            )
            items += [found, *found.tails(self.thresholds)]
        if self.prior:
            support = self.prior.support
            natural = (0, None) if support[0] == 0 else bounds
            checked = check_limits(marginal, quantity=self.target, support=support, natural=natural)
            items += [*checked.evidence, *checked.findings]
        items += [*self.prior_findings(), AssumedIndependent()]
        return CombinedOutcome(**sort_items(items), citations=list(Bayes.cites))


def _steps(names: list[str]) -> dict[str, list[str]]:
    """The constraints behind each row of the results."""
    between = {" + ".join(names[:count]): names[:count] for count in range(2, len(names))}
    return {PRIOR_ALONE: [], **{name: [name] for name in names}, **between, ALL_TOGETHER: names}


def _common_target(settings: Combined, cases: dict[str, "Case"]) -> tuple[str, str]:
    """The target's label and units. Refuses targets that cannot be one and the same number."""
    for name, case in cases.items():
        values = case.training.target.values
        if values.shape[1] > 1 or np.ptp(values) == 0:
            raise ClimweighError(
                f"Constraint '{name}': the target must be one number that differs between models."
            )
    first = next(iter(cases.values()))
    attrs = first.runs[first.target].attrs
    return attrs["label"], attrs["units"]


def _with_common_target(settings: Combined, data: Data) -> Data:
    """The data with every constraint's target in the same units."""
    from climweigh.diagnostics.join import in_common_units

    uses = {
        f"'{ensemble}'": (ensemble, one.target or settings.target)
        for one in settings.constraints.values()
        for ensemble in one.ensemble
    }
    targets = in_common_units("The target", {name: data[use] for name, use in uses.items()})
    return replace(data, found={**data.found, **{uses[name]: one for name, one in targets.items()}})


def _belief(settings: Combined, cases: dict[str, "Case"]) -> Belief:
    targets = [case.training.averaging @ case.training.target.values for case in cases.values()]
    mean = np.mean([one.mean(axis=0) for one in targets], axis=0)
    variance = np.mean([one.var(axis=0, ddof=1) for one in targets], axis=0)
    return Belief.of(settings.prior, mean, np.sqrt(variance))


def _axis(belief: Belief, rough: list[tuple[Array, Array]]) -> Array:
    """A grid that suits each constraint alone, and every step of the sequence."""
    every = [*np.array(rough), *np.cumsum(rough, axis=0)]
    return np.unique([belief.grid(precision, pull) for precision, pull in every])


def _data_used(settings: Combined, data: Data) -> dict[str, tuple[Datum, ...]]:
    """The data that each constraint uses. It refuses two constraints that share any."""
    used = {}
    for name, one in settings.constraints.items():
        stated = one.observations, one.record, one.years, f"the constraint '{name}'"
        uses = [use for use in product(one.ensemble, one.predictors) if use in data.found]
        used[name] = tuple(datum for use in uses for datum in predictor_data(data, use, *stated))
    try:
        combine_data(*used.values())
    except ClimweighError as error:
        raise ClimweighError(
            f"{error} Predictors that overlap can be given to one constraint, which allows for it. "
            "If the records differ, name them in `record`."
        ) from None
    return used
