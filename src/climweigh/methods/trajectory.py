"""Conditioning the models' whole course of warming on the whole observed record.

The prior for the global series has the models' mean. Its covariance is half that of their smoothed
series and half a structured one: what an energy-balance model makes of uncertain forcing and
feedback, plus a random walk, in the amounts that fit the models. The internal variability of the
record is learnt from the record itself, by averaging over candidates. The spread is then checked,
and corrected, on training families that are withheld in turn.

Any other target is the same contrast of the global series times a pattern, plus a residual. A
region's own record informs its residual. `docs/methods/trajectory.md` has the equations.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product

import numpy as np

from climweigh.core.arrays import positions_by_key
from climweigh.core.outcome import Finding
from climweigh.core.types import Array
from climweigh.inference.conditioning import (
    Candidates,
    Conditioning,
    Contrasts,
    Spread,
    Update,
    among,
    persistence,
    random_walk,
    steps,
)
from climweigh.methods.annual_series import covariance_factor, smoother, spline
from climweigh.methods.whole_record import Alike, Forecast, RecordFit, RecordMethod, lead_error
from climweigh.validation.findings import SpreadFromFewGroups
from climweigh.validation.records import RecordErrors, errors_of
from climweigh.validation.training import Observation, Training

FREEDOM = 10  # of a model's forced response over 1850-2100
ENSEMBLE_SHARE = 0.5  # of the prior's covariance; the structured prior has the rest
CURVES = 15  # along which the smoothed models differ
MOST_FOLDS = 12  # beyond this, several training families are withheld together
#: The candidates for internal variability, in units of the runs' variance about their smooth: the
#: lag-1 correlation of a fast part and its variances, and the same for a slow part.
GLOBAL_NOISE = (0.3, (0.3, 0.5, 0.8, 1.25, 2.0)), ((0.75, 0.98), (0.07, 0.2, 0.7, 2.0))
REGIONAL_NOISE = (0.1, (0.5, 1.0, 2.0)), ((0.98,), (0.03, 0.15, 0.7))
Noise = tuple[tuple[float, tuple[float, ...]], tuple[tuple[float, ...], tuple[float, ...]]]


class Trajectory(RecordMethod):
    """The models' course of warming, conditioned on every observed year."""

    name = "trajectory"
    title = "trajectory method"
    cites = ("The trajectory method: climweigh itself (CITATION.cff; docs/methods/trajectory.md)",)

    def fit(self, training: Training) -> "TrajectoryFit":
        return TrajectoryFit(training)


class TrajectoryFit(RecordFit):
    """The forecast of the leading series, and the pattern that carries it to the target."""

    _prior: "LeadPrior | None" = None

    def learn_target(self) -> None:
        self._prior = self.prior = self._prior or LeadPrior(self)
        self._calibrated: dict[Ready, tuple[Contrasts, float]] = {}
        self._pattern = None if self.follows_lead else Pattern(self)
        self._region = RegionalPrior(self, self._pattern) if self.own_is_observed else None

    def forecast(self, observations: Sequence[Observation]) -> Forecast:
        return self._forecast(observations, checked=True)

    def _forecast(self, observations: Sequence[Observation], *, checked: bool) -> Forecast:
        centre, variance = np.empty((2, len(observations), len(self.timing.row)))
        weights, row = self.timing.weights, self.timing.row
        for ready, chosen, update in self._updates(observations):
            contrasts, widening = (
                self._calibration(ready) if checked else (ready.contrasts(weights), 1)
            )
            shift, spread = update.moments(contrasts)
            centre[chosen] = (weights @ self.prior.mean + shift.T)[:, row] + self.timing.level
            variance[chosen] = widening**2 * spread.T[:, row]
        if pattern := self._pattern:
            shift, share = np.zeros_like(centre), np.ones_like(centre)
            if self._region:
                shift, share = self._region.update(self, observations)
            centre = pattern.slope * centre + pattern.offset + shift
            variance = pattern.slope**2 * variance + pattern.variance * share
        return Forecast(centre, np.sqrt(variance), self.training.n_models - 1)

    def median(self, observation: Observation) -> float:
        """The median, found without the check of the spread, which is half of the work."""
        if self.timing.crossing:
            return super().median(observation)
        centre = self._forecast([observation], checked=False).centre[0, 0]
        return float(np.clip(centre, *self.training.target.bounds))

    def covariances(self, observations: Sequence[Observation]) -> list[Array]:
        found = {}
        for ready, chosen, update in self._updates(observations):
            contrasts, widening = self._calibration(ready)
            within = np.tensordot(update.shares.T, ready.covariances(contrasts), 1)
            each = zip(chosen, within, update.shares.T, update.shifts(contrasts).T, strict=True)
            for index, own, shares, shifts in each:
                between = shifts - (shifts @ shares)[:, None]  # of the candidates' centres
                found[index] = self._of_cells(widening**2 * (own + (between * shares) @ between.T))
        return [found[index] for index in range(len(observations))]

    def _of_cells(self, of_rows: Array) -> Array:
        """The covariance of the target's cells, from that of the leading series' contrasts."""
        covariance = among(of_rows, self.timing.row)
        if pattern := self._pattern:
            residuals = pattern.errors * np.sqrt(self.prior.run_votes)[:, None]
            covariance = np.outer(pattern.slope, pattern.slope) * covariance
            covariance += residuals.T @ residuals
        return covariance

    def parameters(self, observation: Observation | None) -> dict[str, float]:
        values = {"degrees of freedom": self.training.n_models - 1.0}
        if observation:
            ((ready, _, update),) = self._updates([observation])
            noise = update.shares[:, 0] @ self.prior.candidates.amounts[:, 1:].sum(axis=1)
            values["widening from withheld families"] = self._calibration(ready)[1]
            values["SD of the record's internal variability"] = float(np.sqrt(noise))
        return values

    def findings(self, observation: Observation | None) -> list[Finding]:
        return SpreadFromFewGroups.if_few(self.prior.groups, self.training.protocol.unit)

    def _updates(
        self, observations: Sequence[Observation]
    ) -> Iterator[tuple["Ready", list[int], Update]]:
        """Condition on the observations, in groups that have the same years and errors.

        Each group gives the prior that was prepared for it, its positions, and its update.
        """
        for alike in self.lead_records(observations):
            ready, chosen = self.prior.ready_for(alike), alike.chosen
            conditioning = ready.conditioning
            departures = alike.values[:, alike.held] - self.prior.mean[conditioning.seen]
            whitened = conditioning.whiten(departures.T)
            yield ready, chosen, conditioning.update(whitened, ready.spread)

    def _calibration(self, ready: "Ready") -> tuple[Contrasts, float]:
        """The target's contrasts, and the factor by which their spread is widened.

        The factor's square lies midway between 1 and the mean squared standardised error of the
        withheld training families.
        """
        if ready not in self._calibrated:
            contrasts = ready.contrasts(self.timing.weights)
            future = contrasts.rows(np.flatnonzero(self.is_future))
            votes = np.zeros(len(self.training.votes))
            votes[self.training.truths] = self.training.truth_votes
            squared = 0.0
            for runs, departures, update in self.prior.withheld(ready):
                shift, variance = update.moments(future)
                errors = future.weights @ departures.T - shift
                squared += (errors**2 / (variance + 1e-300)).mean(axis=0) @ votes[runs]
            self._calibrated[ready] = contrasts, float(np.sqrt((1 + squared) / 2))
        return self._calibrated[ready]


@dataclass(frozen=True, eq=False)
class Ready:
    """The prior, made ready for records that have certain years and errors."""

    conditioning: Conditioning
    spread: Spread
    #: Cached by the contrasts' weights, so that a series and its crossings share the work.
    _contrasts: dict[bytes, Contrasts] = field(default_factory=dict)
    _covariances: dict[bytes, Array] = field(default_factory=dict)

    def contrasts(self, weights: Array) -> Contrasts:
        """`Conditioning.contrasts`, worked out once for each set of weights."""
        if (key := weights.tobytes()) not in self._contrasts:
            self._contrasts[key] = self.conditioning.contrasts(weights)
        return self._contrasts[key]

    def covariances(self, contrasts: Contrasts) -> Array:
        """`Conditioning.covariances`, worked out once for each set of weights."""
        if (key := contrasts.weights.tobytes()) not in self._covariances:
            self._covariances[key] = self.conditioning.covariances(contrasts, self.spread)
        return self._covariances[key]


class LeadPrior:
    """The prior for the leading series, which is usually the global mean."""

    def __init__(self, fit: RecordFit) -> None:
        training, series = fit.training, fit.lead
        self.training, self.calendar = training, fit.calendar
        self.runs, self.models = series.runs[:, 0], series.models[:, 0]
        #: Each model's independent group, which is usually its family.
        self.groups = (training.averaging @ training.groups_to_withhold()).round().astype(int)
        votes = np.bincount(self.groups)[self.groups] ** -0.5
        self.votes = votes / votes.sum()  #: by model: a family of four counts twice
        self.run_votes = self.votes @ training.averaging
        self.mean = self.votes @ self.models
        years, forcing = self.calendar.years, self.calendar.forcing
        smoothing = smoother(FREEDOM, years, forcing)
        self.course = smoothing @ self.mean
        departures = self.models @ smoothing.T - self.course
        self.curves = np.linalg.svd(departures, full_matrices=False)[2][:CURVES].T
        self.amplitudes = departures @ self.curves
        if forcing:
            responses = among(forcing.covariance, years - forcing.years[0])
        else:
            responses = np.outer(self.course, self.course)
        shapes = np.stack([responses, random_walk(len(years))])
        structured = np.tensordot(fitted_amounts(self.models, self.votes, shapes), shapes, 1)
        variance = training.votes @ np.square(self.runs - self.runs @ smoothing.T).mean(axis=1)
        share = np.array([1 - ENSEMBLE_SHARE])
        self.candidates = with_noise(structured[None], share, variance, GLOBAL_NOISE)
        self._ready: dict[object, Ready] = {}
        self._withheld: dict[Ready, list[tuple[Array, Array, Update]]] = {}

    def ready_for(self, records: Alike) -> Ready:
        """The prior for some records' years and errors. Each kind is worked out once."""
        held, errors = records.held, records.errors
        if (key := (held.tobytes(), errors)) not in self._ready:
            seen = self.calendar.seen[self.calendar.lead]
            error = lead_error(errors, self.course[seen], held)
            conditioning = Conditioning(self.candidates, seen[held], error, self.curves)
            self._ready[key] = Ready(conditioning, self._spread(conditioning, self.votes))
        return self._ready[key]

    def _spread(self, conditioning: Conditioning, votes: Array) -> Spread:
        factor = covariance_factor(self.amplitudes, votes) * ENSEMBLE_SHARE**0.5
        return conditioning.spread(np.transpose(np.linalg.qr(factor.T, mode="r")))

    def withheld(self, ready: Ready) -> list[tuple[Array, Array, Update]]:
        """Withhold each training family in turn from the ensemble's mean and spread.

        Each gives its truths, their departures from the other families' mean, and the update from
        their records.
        """
        if ready not in self._withheld:
            self._withheld[ready] = self._withhold(ready.conditioning)
        return self._withheld[ready]

    def _withhold(self, conditioning: Conditioning) -> list[tuple[Array, Array, Update]]:
        training, lead, truths = self.training, self.calendar.lead, self.training.truths
        folds = self.groups % MOST_FOLDS
        votes = self.votes * (folds != np.arange(folds.max() + 1)[:, None])
        votes /= votes.sum(axis=1, keepdims=True)
        fold = folds[training.model_index[truths]]
        departures = self.runs[truths] - (votes @ self.models)[fold]
        as_observed = departures.copy()
        true, labels = training.diagnostics[lead].values[truths], training.labels["run"][truths]
        errors = training.imitations.first(lead, labels, true) - true if training.imitations else 0
        as_observed[:, self.calendar.seen[lead]] += np.nan_to_num(errors)
        whitened = conditioning.whiten(as_observed[:, conditioning.seen].T)
        withheld = []
        for number, own_votes in enumerate(votes):
            own, spread = fold == number, self._spread(conditioning, own_votes)
            update = conditioning.update(whitened[..., own], spread)
            withheld.append((truths[own], departures[own], update))
        return withheld


class Pattern:
    """The target as `slope` times the same contrast of the leading series, plus a residual.

    The slope is that of a line through the origin, for all years of a place together. Arrays are by
    cell, and the residual has the mean `offset`.
    """

    def __init__(self, fit: TrajectoryFit) -> None:
        timing, prior, target = fit.timing, fit.prior, fit.values
        lead, votes = timing.cells_of_one(prior.runs), prior.run_votes
        self.by_place = timing.slopes(lead, target, votes)
        self.slope = self.by_place[timing.place]
        residuals = target - self.slope * (lead + timing.level)
        self.offset = votes @ residuals
        group = prior.groups[fit.training.model_index]
        others = votes * (group != np.arange(group.max() + 1)[:, None])
        #: (run, cell): from the mean residual of the other families
        self.errors = residuals - (others @ residuals / others.sum(axis=1)[:, None])[group]
        self.variance = votes @ self.errors**2


class RegionalPrior:
    """The prior for what a region's series holds beyond its share of the leading series.

    That is a multiple of the global course, a random walk and the region's own variability.
    It does not keep its fit: two objects that hold each other are not freed when a fold ends.
    """

    def __init__(self, fit: TrajectoryFit, pattern: Pattern | None) -> None:
        assert fit.own
        assert pattern
        self.slopes, prior = pattern.by_place[:, None], fit.prior
        models = fit.own.models - self.slopes * prior.models[:, None]
        runs = fit.own.runs - self.slopes * prior.runs[:, None]
        self.mean = np.tensordot(prior.votes, models, 1)
        self.seen = fit.calendar.seen[fit.timing.series]
        since, length = slice(self.seen[0], None), len(prior.course)
        shapes = np.stack([np.outer(prior.course, prior.course), random_walk(length)])
        amounts = fitted_amounts(models[..., since], prior.votes, shapes[:, since, since])
        wiggles = (runs - runs @ spline(FREEDOM, length))[..., since]
        variance = fit.training.votes @ np.square(wiggles).mean(axis=-1)
        self.candidates = with_noise(shapes, amounts, variance, REGIONAL_NOISE)
        weights = fit.timing.weights
        prior_variances = self.candidates.of(((weights @ self.candidates.shapes) * weights).sum(-1))
        self.usual = np.median(prior_variances, axis=1)  #: (place, row), before any is observed
        self._ready: dict[object, tuple[Conditioning, Spread, Contrasts]] = {}

    def update(
        self, fit: TrajectoryFit, observations: Sequence[Observation]
    ) -> tuple[Array, Array]:
        """(observation, cell): the shift of the residual, and the share of its variance left."""
        timing, calendar = fit.timing, fit.calendar
        shift = np.zeros((*self.usual.shape, len(observations)))
        share = np.ones_like(shift)
        records = [fit.own_record(one) for one in observations]
        kinds = [
            (places.tobytes(), years.tobytes(), errors_of(one[timing.series]))
            for (places, years, _), one in zip(records, observations, strict=True)
        ]
        for chosen in positions_by_key(kinds):
            places, years, _ = records[chosen[0]]
            if not len(places):
                continue
            if (kind := kinds[chosen[0]]) not in self._ready:
                self._ready[kind] = self._prepare(fit, places, years, kind[2])
            conditioning, spread, contrasts = self._ready[kind]
            seen = self.seen[years]
            own = np.stack([records[index][2] for index in chosen], axis=-1)
            lead = np.stack([observations[index][calendar.lead].value for index in chosen], axis=-1)
            lead = lead[np.searchsorted(calendar.seen[calendar.lead], seen)]
            expected = self.slopes[places, None] * lead + self.mean[np.ix_(places, seen)][..., None]
            update = conditioning.update(conditioning.whiten(own - expected), spread)
            where = np.ix_(places, np.arange(shift.shape[1]), np.array(chosen))
            shift[where], variance = update.moments(contrasts)
            share[where] = variance / np.maximum(self.usual[places, :, None], 1e-300)
        return shift[timing.place, timing.row].T, share[timing.place, timing.row].T

    def _prepare(
        self, fit: TrajectoryFit, places: Array, years: Array, errors: RecordErrors | None
    ) -> tuple[Conditioning, Spread, Contrasts]:
        """Work out what all records with these places, years and errors have in common."""
        error = fit.own_error(errors, self.slopes * fit.prior.course, places, years)
        candidates = Candidates(self.candidates.shapes, self.candidates.amounts[places])
        conditioning = Conditioning(candidates, self.seen[years], error)
        return conditioning, conditioning.spread(), conditioning.contrasts(fit.timing.weights)


def with_noise(shapes: Array, amounts: Array, variance: Array, noise: Noise) -> Candidates:
    """The shapes in their amounts (..., shape), plus each candidate for internal variability."""
    (fast, fast_variances), (slow, slow_variances) = noise
    grid = np.array(
        [
            [of_fast, *(of_slow * np.equal(slow, chosen))]
            for of_fast, of_slow, chosen in product(fast_variances, slow_variances, slow)
        ]
    )
    of_years, with_next = (np.diagonal(shapes, lag, 1, 2) for lag in (0, 1))
    of_steps = of_years[:, 1:] + of_years[:, :-1] - 2 * with_next
    forced = amounts @ of_steps.sum(axis=1) / shapes.shape[1]
    variance = np.maximum(variance, 1e-6 * forced + 1e-12)  # so that a smooth series has a solution
    of_noise = np.multiply.outer(variance, grid)
    of_shapes = np.broadcast_to(amounts[..., None, :], (*of_noise.shape[:-1], len(shapes)))
    noises = [persistence(correlation, shapes.shape[1]) for correlation in (fast, *slow)]
    return Candidates(np.stack([*shapes, *noises]), np.concatenate([of_shapes, of_noise], -1))


def fitted_amounts(models: Array, votes: Array, shapes: Array) -> Array:
    """(..., shape): the amounts of the shapes that best give the covariance of (model, ..., year).

    They maximise the likelihood of the steps between five-year means, beside an amount of internal
    variability that is then dropped.
    """
    reduce, noise = _five_year_steps(models.shape[-1])
    factor = covariance_factor(models @ reduce.T, votes)
    parts = np.stack([*(reduce @ shapes @ reduce.T), noise])
    sizes = np.maximum(np.einsum("kii->k", parts), 1e-300)
    amounts = (
        np.maximum(np.square(factor).sum(axis=(-1, -2)), 1e-12)[..., None] / sizes / len(parts)
    )
    least, flat = 1e-8 * amounts, parts.reshape(len(parts), -1).T
    for _ in range(15):
        precision = np.linalg.inv((amounts @ flat.T).reshape(*amounts.shape[:-1], *noise.shape))
        solved = precision @ factor
        found, expected = (
            one.reshape(*one.shape[:-2], -1) @ flat for one in (solved @ solved.mT, precision)
        )
        amounts = np.maximum(amounts * np.abs(found / np.maximum(expected, 1e-300)) ** 0.75, least)
    return np.asarray(amounts[..., :-1])


@lru_cache(maxsize=8)
def _five_year_steps(length: int) -> tuple[Array, Array]:
    """The steps between five-year means (step, year), and their covariance under mere noise."""
    means = np.repeat(np.eye(length // 5), 5, axis=1) / 5
    reduce = steps(np.pad(means, ((0, 0), (length % 5, 0))), 0)
    return reduce, reduce @ (persistence(0.3, length) + 0.3 * persistence(0.75, length)) @ reduce.T
