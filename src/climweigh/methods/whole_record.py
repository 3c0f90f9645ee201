"""What the methods that read the whole observed record have in common.

Such a method gives a normal or Student's t forecast for each cell of the target. For a series it
gives the covariance between the years too, from which whole trajectories are drawn. The year of a
crossing is read off those.
"""

from abc import abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from climweigh.core.arrays import positions_by_key
from climweigh.core.distribution import Distribution, finite_moments, levels, standard_quantiles
from climweigh.core.errors import Unsuitable
from climweigh.core.types import Array
from climweigh.inference.conditioning import among
from climweigh.methods.annual_series import Series
from climweigh.validation.interface import Fit, Method
from climweigh.validation.records import FEWEST_YEARS, RecordErrors, errors_of
from climweigh.validation.timing import Timing
from climweigh.validation.training import Observation, Quantity, Training

#: Trajectories behind the year of a crossing: in an answer, and in each trial of a test.
TRAJECTORIES, TRAJECTORIES_FOR_SCORING = 10_000, 400
KNOTS_FOR_SCORING = 129


class RecordMethod(Method):
    """A method that reads the whole record, and no predictors."""

    reads_record = True

    @property
    def takes_censored_target(self) -> bool:
        return True

    @property
    def takes_censored_predictors(self) -> bool:
        return True


@dataclass(frozen=True)
class Forecast:
    """Student's t in each cell, for each of several observations."""

    centre: Array  #: (observation, cell)
    scale: Array
    dof: float = np.inf


@dataclass(frozen=True)
class Alike:
    """Records with the same years and the same errors, which are conditioned on together."""

    chosen: list[int]  #: their positions among the observations
    values: Array  #: (record, year), with NaN in the same years
    errors: RecordErrors | None

    @property
    def held(self) -> Array:
        """Which of the years in `Calendar.seen` they have."""
        return np.asarray(np.isfinite(self.values[0]))


class RecordFit(Fit):
    """A fit to the runs' series. What it learns from the leading series serves every target."""

    def __init__(self, training: Training) -> None:
        if training.calendar is None:
            raise Unsuitable(
                "it needs the annual temperature of each run, and a record to compare it with"
            )
        if training.n_models < 2:
            raise Unsuitable("it needs the spread of at least two models")
        self.training, self.calendar = training, training.calendar
        lead = training.series[self.calendar.lead].values
        self.lead = Series(lead[:, None], training)
        self._aim(training.target)

    def with_target(self, target: Quantity) -> Self:
        other = copy(self)
        other.training = replace(self.training, target=target)
        other._aim(target)
        return other

    def _aim(self, target: Quantity) -> None:
        """Take the target in the form that the methods work with."""
        if target.timing is None:
            raise Unsuitable(
                "it predicts a change from a `baseline`, a trend, or the year in which a change of "
                "temperature crosses a value, and the target is none of those"
            )
        self.timing: Timing = target.timing
        self.follows_lead = self.timing.series == self.calendar.lead
        self.own: Series | None = None  #: the series of the target's places, if they are needed
        self.own_is_observed = not self.follows_lead and self.timing.series in self.calendar.seen
        if self.follows_lead:
            self.own = self.lead
        elif self.own_is_observed or self.timing.crossing:
            by_place = self.training.series_by_place(self.timing.series)
            self.own = Series(self.timing.at_places(by_place), self.training)
        #: (run, cell): the target, or for a crossing the series that is searched
        self.values = target.values
        if self.own and self.timing.crossing:
            self.values = self.timing.cells(self.own.runs)
        last_seen = self.calendar.seen[self.calendar.lead][-1]
        reaches_later = self.timing.weights[:, last_seen + 1 :].any(axis=1)
        #: (row,): which of the timing's sums reach beyond the record. A warming level always does.
        self.is_future = reaches_later | bool(self.timing.level)
        if not self.is_future.any():
            raise Unsuitable(
                f"the target lies within the record, which ends in {self.calendar.years[last_seen]}"
                "; choose a later period, or end `record` earlier"
            )
        self.learn_target()

    @abstractmethod
    def learn_target(self) -> None:
        """Work out all that depends on the target. It must leave other targets' fits unchanged."""

    @abstractmethod
    def forecast(self, observations: Sequence[Observation]) -> Forecast:
        """The forecast of `values`, from each of these observations."""

    @abstractmethod
    def covariances(self, observations: Sequence[Observation]) -> list[Array]:
        """The covariance (cell, cell) of a target with one place, given each observation.

        Only its correlations are used: the variances are those of the `forecast`.
        """

    def predict(self, observation: Observation) -> Distribution:
        forecast = self.forecast([observation])
        if self.timing.crossing:
            (covariance,) = self.covariances([observation])
            return self._crossing(covariance, forecast, 0, TRAJECTORIES)
        student = Distribution.student(forecast.centre[0], forecast.scale[0], forecast.dof)
        return student.clip(self.training.target.bounds)

    def predict_each_for_scoring(self, observations: Sequence[Observation]) -> list[Distribution]:
        forecast = self.forecast(observations)
        if self.timing.crossing:
            return [
                self._crossing(one, forecast, index, TRAJECTORIES_FOR_SCORING)
                for index, one in enumerate(self.covariances(observations))
            ]
        standard = standard_quantiles(levels(KNOTS_FOR_SCORING), forecast.dof)
        stacked = Distribution.from_quantiles(
            forecast.centre[..., None] + forecast.scale[..., None] * standard,
            finite_moments(forecast.dof),
        ).clip(self.training.target.bounds)
        return [stacked[index] for index in range(len(observations))]

    def trajectories(self, observation: Observation, count: int) -> Array | None:
        if self.timing.place.any() or len(self.timing.row) == 1:
            return None
        forecast = self.forecast([observation])
        factor = _factor(self.covariances([observation])[0], forecast.scale[0])
        draws = _student_draws(count, len(factor), forecast.dof)
        return np.asarray(forecast.centre[0] + draws @ factor)

    def lead_records(self, observations: Sequence[Observation]) -> list[Alike]:
        """The observations of the leading series, in groups with the same years and errors."""
        records = [one[self.calendar.lead] for one in observations]
        for one in records:
            if (n := np.isfinite(one.value).sum()) < FEWEST_YEARS:
                raise Unsuitable(f"the record has {n} years, and it needs at least {FEWEST_YEARS}")
        kinds = [(np.isfinite(one.value).tobytes(), errors_of(one)) for one in records]
        return [
            Alike(chosen, np.stack([records[index].value for index in chosen]), kinds[chosen[0]][1])
            for chosen in positions_by_key(kinds)
        ]

    def own_record(self, observation: Observation) -> tuple[Array, Array, Array]:
        """The places whose own record is observed, the years that all of them have, and the record.

        The years are positions among those in `Calendar.seen`, and the record is (place, year).
        """
        seen = self.calendar.seen[self.timing.series]
        record = self.timing.at_places(observation[self.timing.series].value.reshape(-1, len(seen)))
        lead_years = self.calendar.seen[self.calendar.lead]
        with_lead = np.isin(seen, lead_years[np.isfinite(observation[self.calendar.lead].value)])
        held = np.isfinite(record) & with_lead
        places = np.flatnonzero(held.sum(axis=1) >= FEWEST_YEARS)
        years = np.flatnonzero(held[places].all(axis=0))
        places = places if len(years) >= FEWEST_YEARS else places[:0]
        return places, years, record[np.ix_(places, years)]

    def own_error(
        self, errors: RecordErrors | None, course: Array, places: Array, years: Array
    ) -> Array:
        """The error covariance (place, year, year) of `own_record`, for a series near `course`."""
        if errors is None:
            return np.zeros((len(years), len(years)))
        seen = self.calendar.seen[self.timing.series]
        sd = self.timing.at_places(errors.sd)[np.ix_(places, years)]
        own = replace(errors, years=errors.years[years], sd=sd)
        return own.covariance(course[np.ix_(places, seen[years])])

    def _crossing(
        self, covariance: Array, forecast: Forecast, index: int, count: int
    ) -> Distribution:
        """The years in which `count` trajectories cross. They come in pairs of opposite sign."""
        rule, end = self.timing.crossing, self.training.target.censored_at
        assert rule
        # A window's mean is linear in the draws, so the trajectories themselves are not needed.
        centre = rule.means(forecast.centre[index])
        factor = rule.means(_factor(covariance, forecast.scale[index]))
        half = _student_draws(count // 2, len(factor), forecast.dof) @ factor
        found = np.append(*(rule.first_of_means(centre + one, end) for one in (half, -half)))
        years = np.append(rule.years + rule.window // 2, np.inf)
        counts = np.bincount(np.searchsorted(years, found), minlength=len(years))
        return Distribution.from_sample(years[None], counts)


def lead_error(errors: RecordErrors | None, course: Array, held: Array) -> Array:
    """The error covariance of a leading record near `course`, in the years that are `held`."""
    whole = errors.covariance(course)[0] if errors else np.zeros((len(course), len(course)))
    return among(whole, np.flatnonzero(held))


def _factor(covariance: Array, scale: Array) -> Array:
    """The matrix that gives a row of standard draws these correlations and these scales."""
    variances = covariance.diagonal()
    covariance = covariance + np.diag(np.full(len(variances), 1e-9 * variances.max()))
    return np.asarray(np.linalg.cholesky(covariance).T * (scale / np.sqrt(covariance.diagonal())))


@lru_cache(maxsize=4)
def _student_draws(count: int, size: int, dof: float) -> Array:
    """(draw, size) of the multivariate Student's t."""
    rng = np.random.default_rng(0)
    draws = rng.standard_normal((count, size))
    if np.isfinite(dof):
        draws /= np.sqrt(rng.chisquare(dof, (count, 1)) / dof)
    return draws
