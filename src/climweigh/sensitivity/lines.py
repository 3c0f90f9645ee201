"""The types of line that a synthesis combines, on a grid of S, F2x and zeta (Sherwood et al. 2020).

Feedbacks are in W m-2 K-1, and negative when stable. Here `damping` is minus the feedback: F2x / S,
or F2x / ECS for a climate in equilibrium. A line's own inputs are integrated out on a table of
damping and F2x, which the grid then interpolates. Variability and the energy budget are lines too,
and have modules of their own.
"""

from functools import lru_cache
from itertools import combinations
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from climweigh.core.analysis import Data, Use
from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.inference.inputs import DRAWS, Input, Spread, Terms, draw, positive, terms_behind
from climweigh.inference.likelihood import Datum, log_of
from climweigh.inference.regression import Coefficients, Regression
from climweigh.sensitivity.bayesian import HEAT, SURFACE, DataRecord, named, predictor_data
from climweigh.sensitivity.budget import BudgetLine
from climweigh.sensitivity.evidence import (
    LineLikelihood,
    LineOfEvidence,
    SharedParameters,
    balance_likelihood,
    line_holder,
    sensitivity_axis,
)
from climweigh.sensitivity.psi import PsiLine
from climweigh.sensitivity.reading import measured_in, model_means, with_sensitivity
from climweigh.sensitivity.whole_series import WholeSeriesLine

STEP = 0.04  # of the tables, in log sensitivity


class StatedLine(DataRecord, LineOfEvidence):
    """A line whose study states the data behind it. Its inputs are independent of each other."""

    terms: Terms = Field({}, description="Named inputs for its formulas to use.")

    #: The settings that are inputs.
    uncertain: ClassVar[tuple[str, ...]] = ()
    #: The records that every line of its type uses, whatever its `record` calls them.
    measures: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="after")
    def _inputs_are_independent(self) -> Self:
        behind = {name: terms_behind(getattr(self, name), self.terms) for name in self.uncertain}
        for one, other in combinations(behind, 2):
            if shared := sorted(behind[one] & behind[other]):
                raise ValueError(
                    f"{one} and {other} both use the term '{shared[0]}', but a line's inputs must "
                    "be independent."
                )
        return self

    def stated_data(self, name: str) -> tuple[Datum, ...]:
        return named([*self.record, *self.measures], self.years, line_holder(name))

    def spread(self, name: str) -> Spread:
        """The distribution of one of its inputs."""
        return Spread.of(getattr(self, name), name, self.terms)


class DirectLine(StatedLine):
    """An estimate of one quantity, whose density serves as the likelihood."""

    type: Literal["direct"]
    of: Literal["S", "ECS", "feedback"] = Field("S", description="What is estimated.")
    estimate: Input = Field(description="Its value and error: a distribution or a formula.")

    uncertain = ("estimate",)

    def likelihood(self, name: str, shared: SharedParameters, data: Data) -> LineLikelihood:
        estimate = self.spread("estimate")
        if self.of == "feedback" and estimate.at(0) > 0:
            raise ClimweighError(
                f"its feedback is {estimate.at(0):+.3g} W m-2 K-1, but a stable one is negative. "
                "Check its sign."
            )
        return LineLikelihood(estimate.log_density(shared[self.of]))


class BalanceLine(StatedLine):
    """A line in which a warming balances a forcing."""

    #: The sensitivity that sets its damping.
    sensitivity: ClassVar[str] = "ECS"

    def balance(self, damping: Array, forcing_2x: Array, step: float) -> Array:
        """The likelihood on (sensitivity, F2x). `step` is that of the quadratures."""
        raise NotImplementedError

    def likelihood(self, name: str, shared: SharedParameters, data: Data) -> LineLikelihood:
        forcings = tuple(shared.forcing_2x.ravel().tolist())
        table = _table(type(self), self.model_dump_json(), forcings, shared.resolution)
        wanted, nodes = np.log(shared[self.sensitivity])[:, 0], np.log(_nodes(shared.resolution))
        return LineLikelihood(np.stack([np.interp(wanted, nodes, one) for one in table.T], axis=1))


def _nodes(resolution: int) -> Array:
    return sensitivity_axis((0, np.inf), STEP / resolution)


@lru_cache(32)  # tests and variants share most lines
def _table(
    kind: type[BalanceLine], settings: str, forcings: tuple[float, ...], resolution: int
) -> Array:
    """The log likelihood on (sensitivity, F2x)."""
    forcing_2x = np.array(forcings)[:, None]
    damping = forcing_2x / _nodes(resolution)[:, None, None]
    return log_of(
        kind.model_validate_json(settings).balance(damping, forcing_2x, 0.25 / resolution)
    )


class HistoricalLine(BalanceLine):
    """Warming = (forcing - uptake) / (pattern_effect - feedback), between two periods."""

    type: Literal["historical"]
    warming: Input = Field(description="The observed change and its error, K.")
    co2_doublings: float = Field(description="CO2's change in forcing, as a multiple of F2x.")
    other_forcing: Input = Field(description="The change in all other forcing, W m-2.")
    uptake: Input = Field(description="The change in the Earth's heat uptake, W m-2.")
    pattern_effect: Input = Field(0.0, description="How much more stable the period's feedback is.")

    uncertain = ("warming", "other_forcing", "uptake", "pattern_effect")
    measures = (SURFACE, HEAT)
    sensitivity = "S"

    def balance(self, damping: Array, forcing_2x: Array, step: float) -> Array:
        drawn = draw(
            {"other_forcing": self.other_forcing, "uptake": self.uptake}, self.terms, DRAWS
        )
        pattern, weights = self.spread("pattern_effect").nodes(2 * step)
        total, co2 = damping + pattern, self.co2_doublings * forcing_2x
        net = Spread.from_draws(drawn["other_forcing"] - drawn["uptake"])
        each = balance_likelihood(self.spread("warming"), net, lambda t: total * t - co2, step=step)
        return np.asarray(each @ weights)


class GlacialLine(BalanceLine):
    """A past cold climate in equilibrium, whose feedback changes with temperature."""

    type: Literal["glacial"]
    warming: Input = Field(description="The reconstructed change (negative) and its error, K.")
    co2_doublings: float = Field(description="CO2's forcing, as a multiple of F2x.")
    other_forcing: Input = Field(description="Ice sheets, other gases, vegetation and dust, W m-2.")
    state_dependence: Input = Field(0.0, description="The feedback's rise per K, W m-2 K-2.")

    uncertain = ("warming", "other_forcing", "state_dependence")

    def balance(self, damping: Array, forcing_2x: Array, step: float) -> Array:
        curvature, weights = self.spread("state_dependence").nodes(2 * step)
        co2 = self.co2_doublings * forcing_2x
        warming, forcing = self.spread("warming"), self.spread("other_forcing")
        if warming.at(0) * (total := forcing.at(0) + np.median(co2)) < 0:
            raise ClimweighError(
                f"a warming of {warming.at(0):+.3g} K goes against its forcing of {total:+.3g} "
                "W m-2. Check their signs: a cooling is negative."
            )
        each = balance_likelihood(
            warming, forcing, lambda t: damping * t - co2 - curvature * t**2 / 2, step=step
        )
        return np.asarray(each @ weights)


class PlioceneLine(BalanceLine):
    """A past warm climate: warming = log2(co2 / reference) (1 + gases) (1 + earth_system) ECS."""

    type: Literal["pliocene"]
    warming: Input = Field(description="The reconstructed change and its error, K.")
    co2: Input = Field(description="The concentration, ppm.")
    reference_co2: PositiveFloat = Field(284.0, description="The pre-industrial one, ppm.")
    other_gases: Input = Field(0.0, description="Their forcing, as a share of CO2's.")
    earth_system: Input = Field(0.0, description="Slow feedbacks' warming, as a share of the rest.")

    uncertain = ("warming", "co2", "other_gases", "earth_system")

    def balance(self, damping: Array, forcing_2x: Array, step: float) -> Array:
        inputs = {name: getattr(self, name) for name in ("co2", "other_gases", "earth_system")}
        drawn = draw(inputs, self.terms, DRAWS // 4)
        doublings = np.log2(positive("co2", drawn["co2"]) / self.reference_co2)
        forcing = Spread.from_draws(
            doublings * (1 + drawn["other_gases"]) * (1 + drawn["earth_system"])
        )
        per_kelvin = (damping / forcing_2x)[..., 0]
        return balance_likelihood(
            self.spread("warming"), forcing, lambda t: per_kelvin * t, step=step / 2
        )


class EmergentLine(StatedLine):
    """An emergent constraint: the models' regression of an observable on sensitivity."""

    type: Literal["emergent"]
    of: Literal["S", "ECS"] = Field("S", description="What the models' `target` stands for.")
    ensemble: str = Field(description="The models. Members are averaged: one vote for each model.")
    predictor: str = Field(description="The diagnostic that is observed.")
    target: str = Field(description="The diagnostic that gives each model's sensitivity.")
    observed: float = Field(description="The predictor's observed value.")
    sd: NonNegativeFloat = Field(description="Its error, with variability that the means lack.")
    coefficients: Coefficients = Field(Coefficients(), description="The regression's priors.")

    def uses(self) -> list[Use]:
        return [(self.ensemble, self.predictor), (self.ensemble, self.target)]

    def likelihood(self, name: str, shared: SharedParameters, data: Data) -> LineLikelihood:
        of_predictor, of_target = self.uses()
        predictor, target = data[of_predictor], measured_in(data, of_target, "K")
        if predictor.value.ndim != 1:
            raise ClimweighError(
                f"The predictor '{self.predictor}' must be one number for each run."
            )
        runs, targets, statuses = with_sensitivity(self.ensemble, predictor, target)
        y, x = (
            list(model_means(runs.model.values, v).values()) for v in (targets, runs.value.values)
        )
        nodes = _nodes(shared.resolution)
        log = Regression.fit(y, x, self.coefficients).log_likelihood(
            nodes, self.observed, error=self.sd
        )
        return LineLikelihood(
            np.asarray(np.interp(np.log(shared[self.of]), np.log(nodes), log)),
            predictor_data(data, of_predictor, [], self.record, self.years, line_holder(name)),
            tuple(statuses),
        )


AnyLine = Annotated[
    DirectLine
    | HistoricalLine
    | GlacialLine
    | PlioceneLine
    | EmergentLine
    | BudgetLine
    | PsiLine
    | WholeSeriesLine,
    Field(discriminator="type"),
]
