"""Sensitivity from the energy budget, read in two ways (Annan and Hargreaves 2020).

The ratio treats the observation as a distribution of the truth, and solves each draw for S. Bayes'
theorem treats it as a likelihood. They agree under one prior: flat in the observed quantity. That
likelihood is also a line of evidence for a synthesis.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from climweigh.core.analysis import Data, Use
from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError, about
from climweigh.core.outcome import Estimate, Evidence, Finding, Outcome
from climweigh.core.settings import Names, Settings, Years
from climweigh.core.types import Array
from climweigh.diagnostics import statistics
from climweigh.diagnostics.conversion import has_units
from climweigh.inference.inputs import DRAWS, Input, Spread, Terms, draw, positive, terms_behind
from climweigh.inference.likelihood import Datum, combine_data, log_of
from climweigh.inference.priors import Prior
from climweigh.physics.diffusive import ZETTAJOULES
from climweigh.sensitivity.bayesian import (
    HEAT,
    RECORD,
    SURFACE,
    Bayesian,
    Item,
    named,
    series_name,
    sort_items,
)
from climweigh.sensitivity.evidence import (
    LineLikelihood,
    LineOfEvidence,
    SensitivityCurve,
    SharedParameters,
    balance_likelihood,
    describe_posterior,
    line_holder,
    on_shared_grid,
    posterior_of,
    sensitivity_axis,
    sensitivity_estimate,
)
from climweigh.sensitivity.reading import ObservedSeries, observed_series, years_in

CITATION = "Annan and Hargreaves 2020, Earth Syst. Dynam. 11, 347"
UNITS = {"warming": "K", "feedback": "W m-2 K-1", "pattern_effect": "W m-2 K-1"}

STEP = 0.1  # of the quadratures, in normal scores

Period = tuple[int, int]

RATIO, IMPLICIT_PRIOR = "sampled ratio", "implicit prior"  # they name two rows of the results


class ObservedChange(ObservedSeries):
    """A term that is an observed series' change from the `base` period to the `final` one."""

    of: Literal["mean", "uptake"] = Field(
        "mean", description="What changes: its mean, or the W m-2 that a heat content in ZJ gains."
    )
    range: tuple[str, str] | None = Field(
        None, description="For a mean: data sets of its 5% and 95% series, correlated in time."
    )
    error: str | None = Field(
        None, description="For an uptake: the diagnostic that gives each year's SD."
    )
    share: float = Field(
        1.0, gt=0, le=1, description="For an uptake: the series' share of the Earth's heat."
    )
    earlier: Input | None = Field(
        None, description="For an uptake: the Earth's in a base period before the series, W m-2."
    )

    @model_validator(mode="after")
    def _settings_apply(self) -> Self:
        idle = {"mean": ("error", "share", "earlier"), "uptake": ("range",)}[self.of]
        for name in idle:
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"`{name}` has no meaning with `of: {self.of}`.")
        terms_behind(self.earlier or 0.0, {})
        return self

    def uses(self) -> list[Use]:
        """The series that it reads, with those of its range or its error."""
        bounds = [(dataset, self.diagnostic) for dataset in self.range or ()]
        return [self.use, *bounds] + ([(self.observations, self.error)] if self.error else [])


class BudgetSettings(Settings):
    """The inputs of an energy budget."""

    warming: Input | None = Field(None, description="The observed change and its error, K.")
    forcing: Input | None = Field(None, description="The change in forcing, W m-2.")
    uptake: Input | None = Field(None, description="The change in heat uptake. With it comes TCR.")
    feedback: Input | None = Field(
        None, description="In place of those three, an observed one: W m-2 K-1, negative if stable."
    )
    forcing_2x: Input = Field(3.7, description="F2x, W m-2.")
    pattern_effect: Input = Field(
        0.0, description="How much more stable the observed feedback is than the long-term one."
    )
    terms: Terms = Field({}, description="Named inputs, which formulas may share.")
    changes: dict[str, ObservedChange] = Field(
        {}, max_length=100, description="Further terms, from observed series."
    )
    base: Years | None = Field(None, description="The earlier period of the `changes`.")
    final: Years | None = Field(None, description="The later period of the `changes`.")
    record: Names = Field([], description=f"{RECORD} Those of the `changes` are known.")
    years: Years | None = Field(None, description="The years of `record`; default all of them.")

    @model_validator(mode="after")
    def _is_one_budget(self) -> Self:
        given = self.budget.keys() - {"forcing_2x", "pattern_effect"}
        if given != {"feedback"} and given - {"uptake"} != {"warming", "forcing"}:
            raise ValueError(
                "give `warming` and `forcing`, with any `uptake`; or `feedback` alone."
            )
        if self.changes and not (self.base and self.final and self.base[1] < self.final[0]):
            raise ValueError(
                "`changes` need a `base` period that ends before a `final` one starts."
            )
        if both := self.terms.keys() & self.changes.keys():
            raise ValueError(f"'{min(both)}' is in both `terms` and `changes`. Rename one.")
        for one in self.budget.values():
            self.behind(one)
        return self

    def behind(self, given: Input) -> set[str]:
        """The names of the terms and the `changes` that an input rests on."""
        return terms_behind(given, self.terms | dict.fromkeys(self.changes, 0.0))

    def _require_independence(self, remedy: str) -> None:
        """Refuse inputs that share a term where the likelihood takes them to be independent."""
        behind = {name: self.behind(one) for name, one in self.budget.items()}
        for alone in behind.keys() & {"warming", "feedback", "pattern_effect"}:
            for other in behind.keys() - {alone}:
                if both := sorted(behind[alone] & behind[other]):
                    raise ValueError(
                        f"{alone} and {other} both use the term '{both[0]}', but Bayes' theorem "
                        f"here needs {alone} to be independent. {remedy}"
                    )

    @property
    def budget(self) -> dict[str, Input]:
        """The inputs that are given."""
        names = "warming", "forcing", "uptake", "feedback", "forcing_2x", "pattern_effect"
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def uses(self) -> list[Use]:
        """The series behind the `changes`."""
        return [use for change in self.changes.values() for use in change.uses()]

    def all_terms(self, data: Data) -> dict[str, Input]:
        """The stated terms, and those that are changes of observed series."""
        terms = dict(self.terms)
        for name, change in self.changes.items():
            assert self.base and self.final
            terms |= change_terms(name, change, self.base, self.final, data)
        return terms

    def observation(self, terms: Mapping[str, Input]) -> Spread:
        """The observed warming or feedback, which must have an error."""
        name = "feedback" if "feedback" in self.budget else "warming"
        observed = Spread.of(self.budget[name], name, terms)
        observed.log_density(0.0)  # refuses one without an error
        return observed


class BudgetLine(BudgetSettings, LineOfEvidence):
    """An energy budget as a line of evidence, with the inputs of an `energy-budget` analysis."""

    type: Literal["energy-budget"]
    forcing_2x: Input | None = Field(  # type: ignore[assignment]
        None, description="An F2x of this line's own, in W m-2. By default it is the synthesis's."
    )

    @model_validator(mode="after")
    def _has_a_likelihood(self) -> Self:
        self._require_independence("Give each a term of its own.")
        return self

    def stated_data(self, name: str) -> tuple[Datum, ...]:
        """The data that it uses: its `record`, surface temperature, and for an uptake heat."""
        measured = [SURFACE] if self.uptake is None else [SURFACE, HEAT]
        spans = [self.base, self.final] if self.changes and not self.years else [self.years]
        own = named(self.record, self.years, line_holder(name))
        return own + tuple(
            one for span in spans for one in named(measured, span, line_holder(name))
        )

    def likelihood(self, name: str, shared: SharedParameters, data: Data) -> LineLikelihood:
        terms = self.all_terms(data)

        def at(axis: Array, forcing_2x: Input) -> LineLikelihood:
            drawn = draw_budget(self.budget | {"forcing_2x": forcing_2x}, terms)
            sampled_ratio(drawn, drop=False)  # refuses a budget whose signs are wrong
            log = log_of(balance(drawn, self.observation(terms), axis).likelihood)
            return LineLikelihood(log, data_used(self, data, line_holder(name)))

        return on_shared_grid(shared, self.forcing_2x, at)


@dataclass(frozen=True)
class RunawayDraws(Finding):
    """Some of the ratio's draws have no stable balance."""

    share: float
    dropped: bool  #: if not, they count as infinite


@dataclass(frozen=True)
class BudgetInput:
    """The median and the 5-95% range of one input of a budget."""

    name: str
    units: str
    p05: float
    p50: float
    p95: float


@dataclass(frozen=True, kw_only=True)
class BudgetOutcome(Outcome):
    """S as a ratio and under each prior, with the budget's inputs and the priors' shapes."""

    inputs: list[BudgetInput]
    priors: dict[str, SensitivityCurve]  #: by name, each scaled to 1 at its posterior's median
    implicit_prior: SensitivityCurve | None  #: the one that the ratio assumes, scaled likewise


class Budget(BudgetSettings, Bayesian):
    """S = F2x / ((forcing - uptake) / warming - pattern_effect), or -F2x / feedback."""

    kind: Literal["energy-budget"]
    priors: dict[str, Prior] = Field(
        {},
        max_length=20,
        description="Priors on S, by name. The first leads; with none, only the ratio is given.",
    )
    runaway: Literal["infinite", "drop"] = Field(
        "infinite", description="What the ratio does with a draw that has no stable balance."
    )
    thresholds: list[float] = Field([], description="Give the probability of S above these, K.")

    @model_validator(mode="after")
    def _priors_apply(self) -> Self:
        if IMPLICIT_PRIOR in self.priors:
            raise ValueError(
                f"a prior cannot be named '{IMPLICIT_PRIOR}', which names another result."
            )
        if self.priors:
            self._require_independence("Part them, or give no `priors`.")
        return self

    def estimate(self, data: Data) -> BudgetOutcome:
        """S under each prior and as a sampled ratio, TCR, and the prior that the ratio assumes."""
        combine_data(self.held(data), data_used(self, data, "the budget"))
        terms = self.all_terms(data)
        drawn = draw_budget(self.budget, terms)
        ratios = list(self._ratios(drawn))
        items: list[Item] = [*self.prior_findings()]
        priors, implicit = {}, None
        if self.priors:
            observed = self.observation(terms)
            for index, (label, prior) in enumerate(self.priors.items()):
                axis = sensitivity_axis(prior.support)
                log = log_of(balance(drawn, observed, axis).likelihood)
                with about(f"prior '{label}'"):
                    found, own = describe_posterior(
                        posterior_of(prior, axis, log),
                        prior,
                        method=bayes_method(label),
                        headline=index == 0,
                        thresholds=self.thresholds,
                    )
                items += own
                priors[label] = _shape(axis, np.exp(prior.log_on(axis)), found)
            found, implicit = _under_implicit_prior(drawn, observed)
            items.append(found)
        inputs = [
            BudgetInput(
                name, UNITS.get(name, "W m-2"), *np.quantile(values, [0.05, 0.5, 0.95]).tolist()
            )
            for name, values in drawn.items()
            if values.any()
        ]
        items += [*ratios, *(Evidence(one.name, one.p50, "median of the input") for one in inputs)]
        return BudgetOutcome(
            **sort_items(items),
            citations=[CITATION],
            inputs=inputs,
            priors=priors,
            implicit_prior=implicit,
        )

    def _ratios(self, drawn: Mapping[str, Array]) -> Iterator[Item]:
        drop = self.runaway == "drop"
        ratio = sampled_ratio(drawn, drop=drop)
        found = sensitivity_estimate(ratio.distribution, RATIO, headline=not self.priors)
        yield found
        yield from found.tails(self.thresholds)
        yield Evidence("draws without balance", ratio.runaway, "share", RATIO)
        if ratio.runaway >= 5e-4:
            yield RunawayDraws(ratio.runaway, drop, method=RATIO)
        if "uptake" in drawn:
            transient = sampled_ratio(drawn, drop=drop, transient=True)
            yield sensitivity_estimate(transient.distribution, RATIO, "TCR")


def bayes_method(prior: str) -> str:
    """The method of the estimate under this prior."""
    return f"Bayes, {prior}"


def _under_implicit_prior(
    drawn: Mapping[str, Array], observed: Spread
) -> tuple[Estimate, SensitivityCurve]:
    """The posterior under the prior that the ratio assumes, and that prior's shape."""
    axis = sensitivity_axis((0, math.inf))
    both = balance(drawn, observed, axis)
    implicit = Distribution.from_density(axis, both.implicit)
    found = sensitivity_estimate(replace(implicit, moments=0), bayes_method(IMPLICIT_PRIOR))
    known = (axis > implicit.quantile(0.002)) & (both.likelihood > 0)
    return found, _shape(axis[known], both.implicit[known] / both.likelihood[known], found)


def _shape(axis: Array, density: Array, posterior: Estimate) -> SensitivityCurve:
    return SensitivityCurve(axis, density / np.interp(posterior.p50, axis, density))


def draw_budget(inputs: Mapping[str, Input], terms: Mapping[str, Input]) -> dict[str, Array]:
    """Joint draws of a budget's inputs, by name."""
    drawn = draw(inputs, terms, DRAWS)
    return drawn | {"forcing_2x": positive("forcing_2x", drawn["forcing_2x"])}


@dataclass(frozen=True)
class SampledRatio:
    """The distribution of S or TCR that comes of solving each draw of a budget."""

    distribution: Distribution
    runaway: float  #: the share of draws with no stable balance


def sampled_ratio(
    drawn: Mapping[str, Array], *, drop: bool, transient: bool = False
) -> SampledRatio:
    """S, or TCR if `transient`, from joint draws of a budget's inputs.

    A draw with no stable balance counts as infinite, and one whose temperature moves against the
    forcing as zero; `drop` leaves both out. The ratio has no mean.
    """
    pattern, uptake = (0.0, 0.0) if transient else (drawn["pattern_effect"], drawn.get("uptake", 0))
    if "feedback" in drawn:
        top, bottom = drawn["forcing_2x"], -drawn["feedback"] - pattern
    else:
        warming = drawn["warming"]
        top, bottom = drawn["forcing_2x"] * warming, drawn["forcing"] - uptake - pattern * warming
        top, bottom = (np.sign(np.median(warming)) * part for part in (top, bottom))
    stable = bottom > 0
    if np.mean(stable & (top > 0)) <= 0.5:
        raise ClimweighError(
            "Most draws of the budget have no stable balance. Warming and net forcing must have "
            "the same sign, and a stable feedback is negative."
        )
    values = np.divide(top.clip(0), bottom, out=np.full(top.shape, np.inf), where=stable)
    kept = values[stable & (top > 0)] if drop else values
    return SampledRatio(Distribution.from_draws(kept, moments=0), float(1 - stable.mean()))


@dataclass(frozen=True)
class BudgetLikelihood:
    """A budget's likelihood of S, with the other inputs integrated out."""

    likelihood: Array
    implicit: Array  #: the same with the weight |d observed / dS|: the ratio's density, unscaled


def balance(drawn: Mapping[str, Array], observed: Spread, axis: Array) -> BudgetLikelihood:
    """The likelihood of the `observed` warming or feedback at each sensitivity."""
    forcing_2x, sensitivity = drawn["forcing_2x"], axis[:, None]
    if "feedback" in drawn:
        forcings, shares = Spread.from_draws(forcing_2x).nodes(STEP)
        patterns, weights = Spread.from_draws(drawn["pattern_effect"]).nodes(STEP)
        slope = forcings / sensitivity
        each = sum(
            weight * np.exp(observed.log_density(-slope - pattern))
            for pattern, weight in zip(patterns, weights, strict=True)
        )
        return BudgetLikelihood(each @ shares, (each * slope / sensitivity) @ shares)
    # In doublings of CO2, so that an error which forcing and F2x share cancels as it should.
    net = Spread.from_draws((drawn["forcing"] - drawn.get("uptake", 0)) / forcing_2x)
    patterns, weights = Spread.from_draws(drawn["pattern_effect"] / forcing_2x).nodes(STEP)
    damping = 1 / sensitivity + patterns
    plain, weighted = (
        balance_likelihood(observed, net, lambda t: damping * t, step=STEP, weighted=by_warming)
        for by_warming in (False, True)
    )
    implicit = weighted / np.where(damping > 0, damping, np.inf) / sensitivity**2
    return BudgetLikelihood(plain @ weights, implicit @ weights)


def data_used(settings: BudgetSettings, data: Data, holder: str) -> tuple[Datum, ...]:
    """The stated `record`, and each series in the two periods."""
    quantities = dict.fromkeys(settings.behind(settings.warming or 0.0), SURFACE)
    quantities |= {name: HEAT for name, one in settings.changes.items() if one.of == "uptake"}
    names = [series_name(data, change.use) for change in settings.changes.values()]
    names += [quantities[name] for name in settings.changes if name in quantities]
    base, final = (named(names, years, holder) for years in (settings.base, settings.final))
    return base + final + named(settings.record, settings.years, holder)


def change_terms(
    name: str, change: ObservedChange, base: Period, final: Period, data: Data
) -> dict[str, Input]:
    """The term of this name as a formula, and any that it rests on."""

    if change.of == "mean":
        return {name: _change_of_mean(change, base, final, data)}
    if not has_units(data[change.use]):
        raise ClimweighError(f"'{name}' needs a heat content in ZJ or the like. Set its `units`.")
    later, years = _uptake(change, final, data), np.array(base)
    if (
        change.earlier is None
        or np.isfinite(observed_series(data, change.use, years, gaps=True)).all()
    ):
        return {name: f"{later} - {_uptake(change, base, data)}"}
    return {name: f"{later} - {name}__earlier", f"{name}__earlier": change.earlier}


def _change_of_mean(change: ObservedChange, base: Period, final: Period, data: Data) -> Input:
    def of(use: Use) -> float:
        periods = map(years_in, (base, final))
        before, after = (observed_series(data, use, years, "K", "W m-2") for years in periods)
        return float(statistics.mean(after) - statistics.mean(before))

    best = of(change.use)
    if not change.range:
        return best
    low, high = sorted(of((dataset, change.diagnostic)) for dataset in change.range)
    if low < best < high:
        return f"skewed({low!r}, {best!r}, {high!r})"
    # A small change can fall outside the changes of its bounds; their distance still gives a size.
    return f"normal({best!r}, {max(abs(low - best), abs(high - best)) / 1.645!r})"


def _uptake(change: ObservedChange, period: Period, data: Data) -> str:
    """The heat uptake in a period, as a formula.

    It comes from the heat in the period's first and last years, whose errors count as independent.
    """
    if period[0] == period[1]:
        raise ClimweighError(f"A heat uptake needs two years or more, not just {period[0]}.")
    years, factor = np.array(period), 1 / (ZETTAJOULES * change.share * (period[1] - period[0]))
    first, last = observed_series(data, change.use, years, "ZJ")
    errors = (
        observed_series(data, (change.observations, change.error), years, "ZJ")
        if change.error
        else (0, 0)
    )
    return f"normal({float(factor * (last - first))!r}, {float(factor * np.hypot(*errors))!r})"
