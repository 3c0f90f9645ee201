"""Priors compared on one likelihood (Frame et al. 2005; Lewis 2014).

Two observables, attributable warming and effective heat capacity, determine S and k of the
diffusive-ocean model. Every method estimates S from the same two observations.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal, Self, get_args

import numpy as np
import scipy
from pydantic import Field, NonNegativeInt, PositiveFloat, Tag, model_validator

from climweigh.core.analysis import Data, Use
from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError, about
from climweigh.core.outcome import Estimate, Evidence, Finding, Outcome
from climweigh.core.settings import Names, Settings, StudyPath, Years
from climweigh.core.types import Array
from climweigh.core.uncertain import Uncertain
from climweigh.inference.likelihood import Datum, Likelihood, combine_data, log_of
from climweigh.inference.objective import (
    LognormalPivot,
    NormalPivot,
    Pivot,
    RatioPivot,
    jacobian,
    profile_along,
    recover_likelihood,
    refined_maximum,
    signed_root,
)
from climweigh.inference.posterior import Grid, Posterior, widths
from climweigh.inference.whitening import Misfit
from climweigh.physics.diffusive import EARTH_AREA
from climweigh.sensitivity.bayesian import HEAT, RECORD, SURFACE, Bayesian, Item, named, sort_items
from climweigh.sensitivity.grid_fit import fit_on_grid
from climweigh.sensitivity.observables import SeriesObservable, read_columns, tagged_by
from climweigh.sensitivity.parameters import (
    Parameter,
    check_step,
    describe_marginal,
    grid_of,
    profile_estimate,
    profile_limits,
    varying,
)
from climweigh.sensitivity.prior_surface import PriorSurface
from climweigh.sensitivity.simulators import (
    DiffusiveSimulator,
    check_match,
    diffusive_model,
    exact_outputs,
)

CITATIONS = (
    "Frame et al. 2005, Geophys. Res. Lett. 32, L09702",
    "Lewis 2014, J. Climate, doi:10.1175/JCLI-D-13-00584.1",
)
DECILES = (0.1, 0.9)  # the ends of the boxes in the papers' figures

GIGAJOULES = 1e12 / EARTH_AREA  # per m2 of the Earth, in 1 ZJ

BATCH = 200_000  # draws times grid points that are handled at once

MOST_WORK = 2_000_000_000  # of a coverage test: truths times draws times grid points

PriorMethod = Literal[
    "jeffreys",
    "transformation",
    "profile",
    "uniform",
    "uniform-feedback",
    "uniform-tcr",
    "uniform-observables",
    "no-jacobian",
    "no-jacobian-feedback",
    "no-jacobian-tcr",
]
METHODS: tuple[str, ...] = get_args(PriorMethod)


class ObservedEstimate(Settings):
    """An estimate of an observable."""

    period: Years = Field(description="The years that it is taken over.")
    record: Names = Field([], description=RECORD)

    @model_validator(mode="after")
    def _spans_years(self) -> Self:
        if not 0 < self.period[1] - self.period[0] < 2000:
            raise ValueError(f"period {list(self.period)} must cover from 2 to 2,000 years.")
        return self


class NormalEstimate(ObservedEstimate):
    """An estimate with an additive, normal error."""

    mean: float = Field(description="The estimate.")
    sd: PositiveFloat = Field(description="Its standard deviation.")


class LognormalEstimate(ObservedEstimate):
    """An estimate with a multiplicative error."""

    median: PositiveFloat = Field(description="The estimate.")
    log_sd: PositiveFloat = Field(description="The standard deviation of its logarithm.")


class PublishedDensity(ObservedEstimate):
    """An estimate that is known only as a density, from which the likelihood is recovered."""

    density: StudyPath = Field(description="A table with the columns `value` and `density`.")


class HeatRatio(ObservedEstimate):
    """A gain of heat over a warming, each with a normal error."""

    heat: float = Field(description="The ocean's gain, in ZJ.")
    heat_sd: PositiveFloat = Field(description="Its standard deviation.")
    warming: PositiveFloat = Field(description="The surface's warming, in K.")
    warming_sd: PositiveFloat = Field(description="Its standard deviation.")
    recover_over: tuple[float, float] | None = Field(
        None, description="Use not the exact likelihood but one recovered from the density here."
    )


Warming = Annotated[
    Annotated[NormalEstimate, Tag("by mean")]
    | Annotated[LognormalEstimate, Tag("by median")]
    | Annotated[PublishedDensity, Tag("by density")],
    tagged_by("mean", "median", "density"),
]
Capacity = Annotated[
    Annotated[HeatRatio, Tag("by heat")]
    | Annotated[NormalEstimate, Tag("by mean")]
    | Annotated[LognormalEstimate, Tag("by median")]
    | Annotated[PublishedDensity, Tag("by density")],
    tagged_by("heat", "mean", "median", "density"),
]


class CoverageTest(Settings):
    """A test of each method's 5% and 95% limits on simulated observations."""

    truths: list[tuple[PositiveFloat, PositiveFloat]] = Field(
        min_length=1, max_length=20, description="The true values, each [S, k]."
    )
    draws: int = Field(1000, ge=100, le=100_000, description="Sets of observations per truth.")
    thinning: int = Field(2, ge=1, le=10, description="Use every nth point of each axis.")
    seed: NonNegativeInt = Field(0, description="The seed of the simulated errors.")


@dataclass(frozen=True)
class LikelihoodRecovered(Finding):
    """An observable's likelihood was recovered by a fit to its density."""

    observable: str
    error: float  #: the fit's largest, as a share of the density's peak


@dataclass(frozen=True)
class ModelReach(Finding):
    """The share of the observables' probability that the model reaches on its grid."""

    share: float


@dataclass(frozen=True)
class NotOneToOne(Finding):
    """Two pairs of S and k can give the same observables."""


@dataclass(frozen=True)
class UniformAgainstJeffreys(Finding):
    """By what factor a prior that is uniform in S, over a range in K, moves two percentiles."""

    range: tuple[float, float]
    of_median: float
    of_p95: float


@dataclass(frozen=True)
class Misses:
    """The shares of simulated observations for which one method's limits miss one true S."""

    method: str
    truth: tuple[float, float]  #: S and k
    draws: int
    below: float  #: the truth lies below the 5% limit
    above: float  #: it lies above the 95% limit

    @property
    def truth_name(self) -> str:
        """The truth, as `evidence.csv` names it."""
        return "S = {:g}, k = {:g}".format(*self.truth)


@dataclass(frozen=True, kw_only=True)
class PriorsOutcome(Outcome):
    """Every method's estimate of S, and for the main setting the test of their coverage."""

    sensitivity: Array  #: the axis of S, in K
    densities: dict[str, Array]  #: on that axis, by method
    deciles: dict[str, list[float]]  #: the 10% and 90% points of S, by method
    jeffreys: PriorSurface | None  #: for the main setting only
    coverage: list[Misses]


class PriorsCompared(Bayesian):
    """Sensitivity from attributable warming and effective heat capacity, under every prior."""

    kind: Literal["priors-compared"] = "priors-compared"
    simulator: DiffusiveSimulator = Field(description="The model, with greenhouse forcing only.")
    parameters: dict[str, Parameter] = Field(description="The ranges of `S` and `k`.")
    warming: Warming = Field(description="Attributable warming in K: the trend times the period.")
    heat_capacity: Capacity = Field(
        description="Effective heat capacity in GJ m-2 K-1, between the period's two ends."
    )
    headline: PriorMethod = Field("jeffreys", description="The method that leads the report.")
    prior_at: list[tuple[float, float]] = Field(
        [],
        description="Points [S, k] at which Jeffreys' prior is reported as a share of its peak, "
        "for the main setting only.",
    )
    coverage: CoverageTest | None = Field(
        None, description="A test of each method's limits, for the main setting only."
    )

    @model_validator(mode="after")
    def _has_two_parameters(self) -> Self:
        check_match(self.simulator, self.parameters, {})
        if self.simulator.scaled or len(varying(self.parameters)) != 2:
            raise ValueError("two observables fit S and k: give each a range, and scale nothing.")
        ranges = [self.parameters[name].axis()[[0, -1]] for name in ("S", "k")]
        for truth in self.coverage.truths if self.coverage else ():
            if not all(low < x < high for x, (low, high) in zip(truth, ranges, strict=True)):
                raise ValueError(f"the truth {list(truth)} lies outside the ranges of S and k.")
        if test := self.coverage:
            points = self.parameters["S"].count * self.parameters["k"].count // test.thinning**2
            if len(test.truths) * test.draws * points > MOST_WORK:
                raise ValueError(
                    f"{len(test.truths) * test.draws:,} draws on {points:,} grid points are over "
                    f"the limit of {MOST_WORK:,} in all. Use fewer `draws`, or more `thinning`."
                )
        return self

    def uses(self) -> list[Use]:
        return self.simulator.uses()

    def estimate(self, data: Data) -> PriorsOutcome:
        """The estimates, how far they differ, and the coverage test."""
        used = combine_data(self.held(data), _data_used(self))
        items: list[Item] = [*self.prior_findings()]
        pivots = []
        for name, observed in ("warming", self.warming), ("heat capacity", self.heat_capacity):
            pivot, error = _pivot(observed)
            pivots.append(pivot)
            if error is not None:
                items += [
                    Evidence(f"fit to the density of {name}", error, "largest error"),
                    LikelihoodRecovered(name, error),
                ]
        grid = grid_of({name: self.parameters[name] for name in ("S", "k")})
        model = surfaces(self, grid, data)
        items += _check_reach(model, pivots)
        posteriors = _posteriors(model, pivots, used)
        jeffreys, parameter = posteriors["jeffreys"], self.parameters["S"]
        items += [finding for name in grid.axes for finding in check_step(jeffreys, name)]
        marginals = {method: posterior.marginal("S") for method, posterior in posteriors.items()}
        deciles = {method: one.quantile(DECILES).tolist() for method, one in marginals.items()}
        for method in METHODS:
            leads = method == self.headline
            if method == "profile":
                profile = profile_along(jeffreys.likelihood.log, 0)
                limits = profile_estimate(profile, "S", parameter, headline=leads)
                ratio = limits.p95 / float(marginals["jeffreys"].quantile(0.95))
                items += [limits, Evidence("profile / jeffreys, p95", ratio, "ratio")]
                deciles[method] = profile_limits(profile, parameter, DECILES)
            else:
                items += describe_marginal(
                    marginals[method], "S", parameter, method, headline=leads
                )
        mass = jeffreys.density * grid.volumes()
        transient = Distribution.from_sample(model.transient.ravel(), mass.ravel())
        items.append(Estimate.of(transient, method="jeffreys", quantity="TCR", units="K"))
        items += _compare(marginals["uniform"], marginals["jeffreys"], grid.axes["S"])
        without, with_it = (marginals[key].quantile(0.95) for key in ("no-jacobian", "jeffreys"))
        items.append(Evidence("no-jacobian / jeffreys, p95", float(without / with_it), "ratio"))
        misses = (
            list(coverage(self, self.coverage, grid, pivots, data))
            if data.detailed and self.coverage
            else []
        )
        items += [
            Evidence(f"truth {side} limit, {one.truth_name}", share, "coverage", one.method)
            for one in misses
            for side, share in (("below the 5%", one.below), ("above the 95%", one.above))
        ]
        prior = np.exp(jeffreys.log_prior - jeffreys.log_prior.max())
        surface = PriorSurface(dict(grid.axes), prior, jeffreys.density, {}, self.prior_at)
        items += surface.heights() if data.detailed else []
        return PriorsOutcome(
            **sort_items(items),
            citations=list(CITATIONS),
            sensitivity=grid.axes["S"],
            densities={
                name: grid.integrate(one.density, ("S",)) for name, one in posteriors.items()
            },
            deciles=deciles,
            jeffreys=surface if data.detailed else None,
            coverage=misses,
        )


@dataclass(frozen=True)
class ModelSurfaces:
    """What the model gives at each point of a grid of S and k."""

    grid: Grid
    warming: Array  #: attributable warming, K
    capacity: Array  #: effective heat capacity, GJ m-2 K-1
    transient: Array  #: TCR, K

    @cached_property
    def jacobian(self) -> Array:
        """The signed determinant of d(warming, capacity) / d(S, k)."""
        return jacobian(self.grid, self.warming, self.capacity)

    def of_likelihood(self) -> dict[str, Array]:
        """The priors that do not depend on the observations, by method."""
        return {
            "uniform": np.ones(self.grid.shape),
            "uniform-feedback": np.broadcast_to(self.grid["S"] ** -2.0, self.grid.shape),
            "uniform-tcr": np.abs(jacobian(self.grid, self.transient, self.capacity)),
            "uniform-observables": np.abs(self.jacobian),
        }

    def of_density(self) -> dict[str, Array]:
        """The same factors, named as they are when they multiply the observables' density."""
        names = ("no-jacobian", "no-jacobian-feedback", "no-jacobian-tcr", "transformation")
        return dict(zip(names, self.of_likelihood().values(), strict=True))


def surfaces(settings: PriorsCompared, grid: Grid, data: Data) -> ModelSurfaces:
    """Run the model at every point of a grid whose axes are S and k."""
    (first, last), ends = settings.warming.period, settings.heat_capacity.period
    trend = SeriesObservable(
        of="surface", values=[0], statistic="trend", period=(first, last), years=last - first + 1
    )
    change = np.zeros((1, ends[1] - ends[0] + 1))  # from the period's first year to its last
    change[0, [0, -1]] = -1, 1
    yearly = (
        SeriesObservable(of=of, values=[0], period=ends, years=1) for of in ("surface", "heat")
    )
    wanted = [(trend, np.eye(1)), *((one, change) for one in yearly)]
    warming, rise, heat = exact_outputs(settings.simulator, grid, wanted, data)
    if not ((warming > 0) & (rise > 0)).all():
        raise ClimweighError(
            "The model does not warm over both periods, so its heat capacity is not defined. Use "
            "greenhouse forcing only, and periods in which it rises."
        )
    transient = diffusive_model(settings.simulator, grid).transient_response()
    return ModelSurfaces(grid, warming, GIGAJOULES * heat / rise, transient)


def _data_used(settings: PriorsCompared) -> tuple[Datum, ...]:
    """The data behind the observables. Both use surface temperature, yet count as independent."""
    warming, capacity = settings.warming, settings.heat_capacity
    first = named([SURFACE, *warming.record], warming.period, "the warming")
    return first + named([SURFACE, HEAT, *capacity.record], capacity.period, "the heat capacity")


def _pivot(observed: Capacity) -> tuple[Pivot, float | None]:
    """An observable's pivot, and the error of the fit if it had to be recovered by one."""
    match observed:
        case NormalEstimate():
            return NormalPivot(Uncertain(np.asarray(observed.mean), observed.sd)), None
        case LognormalEstimate():
            return LognormalPivot(observed.median, observed.log_sd), None
        case HeatRatio():
            heat, heat_sd = GIGAJOULES * observed.heat, GIGAJOULES * observed.heat_sd
            ratio = RatioPivot(heat, heat_sd, observed.warming, observed.warming_sd)
            if not observed.recover_over:
                return ratio, None
            x, source = np.linspace(*observed.recover_over, 601), "`recover_over`"
            density = ratio.density(x)
        case _:
            x, density = read_columns(observed.density, ["value", "density"]).T
            source = str(observed.density)
    with about(source):
        fit = recover_likelihood(x, density)
    return fit.pivot, fit.error


def _posteriors(
    model: ModelSurfaces, pivots: list[Pivot], used: tuple[Datum, ...]
) -> dict[str, Posterior]:
    """The posterior of each method that has a prior.

    Jeffreys' prior differentiates the pivots on the grid, and the transformation does not.
    """
    pairs = list(zip(pivots, (model.warming, model.capacity), strict=True))
    residuals = (pivot.z(values) for pivot, values in pairs)
    fit = fit_on_grid(model.grid, [(residuals, Misfit(len(pairs)))], jeffreys=True)
    assert fit.information
    likelihood = Likelihood(fit.log_likelihood, used)
    slopes = np.prod([pivot.slope(x) for pivot, x in pairs], axis=0)
    priors = model.of_likelihood() | {name: slopes * f for name, f in model.of_density().items()}
    logs = {name: log_of(prior) for name, prior in priors.items()}
    logs["jeffreys"] = fit.information.log_factor()
    return {name: Posterior(model.grid, log, False, likelihood) for name, log in logs.items()}


def _check_reach(model: ModelSurfaces, pivots: list[Pivot]) -> Iterator[Item]:
    """Check that the model reaches what was observed, and that S and k map to it one to one."""
    density = pivots[0].density(model.warming) * pivots[1].density(model.capacity)
    reached = float(model.grid.integrate(density * np.abs(model.jacobian)))
    if reached < 0.001:
        raise ClimweighError(
            f"On this grid the model reaches {reached:.1%} of the observables' probability. Check "
            "their values and units, and the ranges of S and k."
        )
    yield Evidence("observed probability within reach", reached, "probability")
    yield ModelReach(reached)
    if model.jacobian.min() < 0 < model.jacobian.max():
        yield NotOneToOne()


def _compare(uniform: Distribution, jeffreys: Distribution, axis: Array) -> Iterator[Item]:
    of_median, of_p95 = (uniform.quantile([0.5, 0.95]) / jeffreys.quantile([0.5, 0.95])).tolist()
    yield Evidence("uniform / jeffreys, p50", of_median, "ratio")
    yield Evidence("uniform / jeffreys, p95", of_p95, "ratio")
    yield UniformAgainstJeffreys((float(axis[0]), float(axis[-1])), of_median, of_p95)


def coverage(
    settings: PriorsCompared, test: CoverageTest, grid: Grid, pivots: list[Pivot], data: Data
) -> Iterator[Misses]:
    """For each truth and method, the shares of draws with the truth below and above the range."""
    coarse = Grid(
        {
            name: np.linspace(x[0], x[-1], max((len(x) - 1) // test.thinning + 1, 3))
            for name, x in grid.axes.items()
        }
    )
    model, rng = surfaces(settings, coarse, data), np.random.default_rng(test.seed)
    for sensitivity, k in test.truths:
        true = surfaces(settings, Grid({"S": np.array([sensitivity]), "k": np.array([k])}), data)
        noise = rng.standard_normal((2, 2, test.draws, 1, 1))
        ranks = _ranks(
            model, pivots, [true.warming.item(), true.capacity.item()], noise, sensitivity
        )
        for method, rank in ranks.items():
            below, above = float(np.mean(rank < 0.05)), float(np.mean(rank > 0.95))
            yield Misses(method, (sensitivity, k), test.draws, below, above)


def _ranks(
    model: ModelSurfaces, pivots: list[Pivot], truths: list[float], noise: Array, sensitivity: float
) -> dict[str, Array]:
    """Each method's probability of the true S or less, in each draw.

    Jeffreys' prior is not drawn apart: its posterior is that of the transformation.
    """
    axis, others = model.grid.axes["S"], model.grid.axes["k"]
    priors, factors = model.of_likelihood(), model.of_density()
    weights = np.stack(list(priors.values()), axis=-1) * widths(others)[:, None]
    marginals: dict[str, list[Array]] = defaultdict(list)
    profiles = []
    batches = min(-(-noise.shape[2] * model.warming.size // BATCH), noise.shape[2])
    for errors in np.array_split(noise, batches, axis=2):
        first, second = (pivots[i].redrawn(truths[i], errors[i]) for i in (0, 1))
        log = -0.5 * (first.z(model.warming) ** 2 + second.z(model.capacity) ** 2)
        profiles.append(refined_maximum(log))
        likelihood = np.exp(np.maximum(log, -300))
        density = likelihood * first.slope(model.warming) * second.slope(model.capacity)
        for names, joint in (priors, likelihood), (factors, density):
            for name, marginal in zip(names, (joint.swapaxes(0, 1) @ weights).T, strict=True):
                marginals[name].append(marginal)
    ranks = {
        name: Distribution.from_density(axis, np.concatenate(parts)).cdf([sensitivity])
        for name, parts in marginals.items()
    }
    roots = [np.interp(sensitivity, axis, root) for root in signed_root(np.concatenate(profiles))]
    return {"jeffreys": ranks["transformation"], "profile": scipy.special.ndtr(roots)} | ranks
