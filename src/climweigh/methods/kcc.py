"""Kriging for climate change (Ribes et al. 2021), with a region's record (Qasmi and Ribes 2022).

The models' smoothed series give a Gaussian prior for the forced response, with one vote per model.
Internal variability is the sum of two AR(1) processes, fitted by maximum likelihood to the record
less the models' mean. The prior is conditioned on every observed year, with a free offset.

It departs from the papers in three ways. The target includes its own internal variability, so that
it can be scored against single runs. The likelihood is maximised on a grid. And a region's
variability is taken to be independent of the globe's.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np
import scipy

from climweigh.core.arrays import blocks
from climweigh.core.types import Array
from climweigh.inference.conditioning import (
    Candidates,
    Conditioning,
    Spread,
    Update,
    among,
    persistence,
    steps,
)
from climweigh.methods.annual_series import covariance_factor, smoother
from climweigh.methods.whole_record import Forecast, RecordFit, RecordMethod, lead_error
from climweigh.validation.records import errors_of
from climweigh.validation.training import Observation, Training

TOGETHER = 16  # records that are conditioned on at once, each with a covariance of its own
FREEDOM = 6  # of a model's forced response over 1850-2100
#: The lag-1 correlations that are tried for the two processes, and the slow one's share.
FAST, SLOW = (0.0, 0.2, 0.4, 0.55), (0.7, 0.85, 0.93, 0.98, 0.995)
SLOW_SHARES = np.linspace(0, 0.95, 20)


class KCC(RecordMethod):
    """Kriging for climate change: the models as a Gaussian prior, conditioned on the record."""

    name = "kcc"
    title = "kriging (KCC)"
    cites = (
        "KCC: Ribes, Qasmi and Gillett 2021, Sci. Adv. 7, doi:10.1126/sciadv.abc0671",
        "KCC for regions: Qasmi and Ribes 2022, Sci. Adv. 8, doi:10.1126/sciadv.abo6872",
    )

    def fit(self, training: Training) -> "KCCFit":
        return KCCFit(training)


@dataclass(frozen=True)
class _Posterior:
    """A prior that has been conditioned on each of several records, or on one for each place."""

    conditioning: Conditioning
    spread: Spread
    update: Update

    @classmethod
    def of(cls, departures: Array, seen: Array, error: Array, curves: Array) -> "_Posterior":
        """Fit noise to records' departures (..., seen) from the prior mean, and condition."""
        noise = fitted_noise(departures, seen, curves.shape[-2])
        conditioning = Conditioning(noise, seen, error, curves)
        spread, whitened = conditioning.spread(), conditioning.whiten(departures[..., None])
        return cls(conditioning, spread, conditioning.update(whitened, spread))

    def moments(self, weights: Array) -> tuple[Array, Array]:
        """The shift and the variance (..., row) of these sums over the years."""
        shift, variance = self.update.moments(self.conditioning.contrasts(weights))
        return shift[..., 0], variance[..., 0]


class KCCFit(RecordFit):
    """Every series is its mean plus the same mixture of the models' departures from that mean."""

    def learn_target(self) -> None:
        training, calendar = self.training, self.calendar
        votes = np.full(training.n_models, 1 / training.n_models)
        smoothing = smoother(FREEDOM, calendar.years, calendar.forcing)
        forced = self.lead.models[:, 0] @ smoothing.T
        self._mean, self._curves = votes @ forced, covariance_factor(forced, votes)
        # Without a record of its own, a target keeps the variability that its runs have.
        means = training.averaging @ self.values
        self._target_mean, self._loadings = votes @ means, covariance_factor(means, votes)
        self._lacking = training.averaged_out * training.member_variance(self.values)
        if self.own and self.own_is_observed:
            forced = self.own.models @ smoothing.T
            self._own_mean, self._own_curves = forced.mean(axis=0), covariance_factor(forced, votes)

    def forecast(self, observations: Sequence[Observation]) -> Forecast:
        centre, variance = np.empty((2, len(observations), len(self.timing.row)))
        timing = self.timing
        for chosen, lead in self._lead_posteriors(observations):
            if self.follows_lead:
                shift, spread = lead.moments(timing.weights)
                centre[chosen] = (timing.weights @ self._mean + shift)[:, timing.row]
                variance[chosen] = spread[:, timing.row]
                continue
            mixtures, remaining = lead.update.amplitudes[:, 0, :, 0], lead.spread.remaining[:, 0]
            centre[chosen] = self._target_mean + mixtures @ self._loadings.T
            for index, mixture, left in zip(chosen, mixtures, remaining, strict=True):
                variance[index] = ((self._loadings @ left) * self._loadings).sum(1) + self._lacking
                if self.own_is_observed:
                    self._add_own(
                        observations[index], mixture, left, centre[index], variance[index]
                    )
        return Forecast(centre, np.sqrt(variance))

    def covariances(self, observations: Sequence[Observation]) -> list[Array]:
        return list(map(self._covariance, observations))

    def _covariance(self, observation: Observation) -> Array:
        ((_, lead),) = self._lead_posteriors([observation])
        if not self.follows_lead:
            remaining = lead.spread.remaining[0, 0]
            return np.asarray(
                self._loadings @ remaining @ self._loadings.T + np.diag(self._lacking)
            )
        contrasts = lead.conditioning.contrasts(self.timing.weights[self.timing.row])
        return np.asarray(lead.conditioning.covariances(contrasts, lead.spread)[0, 0])

    def _lead_posteriors(
        self, observations: Sequence[Observation]
    ) -> Iterator[tuple[list[int], _Posterior]]:
        """Yield a few observations at a time: their positions, and their records' posterior."""
        seen = self.calendar.seen[self.calendar.lead]
        for alike in self.lead_records(observations):
            error = lead_error(alike.errors, self._mean[seen], alike.held)
            departures = (alike.values - self._mean[seen])[:, alike.held]
            for part in blocks(len(departures), TOGETHER):
                posterior = _Posterior.of(departures[part], seen[alike.held], error, self._curves)
                yield alike.chosen[part], posterior

    def _add_own(
        self,
        observation: Observation,
        mixture: Array,
        remaining: Array,
        centre: Array,
        variance: Array,
    ) -> None:
        """Replace the centre and the variance of the cells whose own record is observed."""
        timing = self.timing
        places, years, record = self.own_record(observation)
        if len(places):
            seen, curves = self.calendar.seen[timing.series][years], self._own_curves[places]
            mean = self._own_mean[places] + curves @ mixture
            errors = errors_of(observation[timing.series])
            error = self.own_error(errors, self._own_mean, places, years)
            own = _Posterior.of(
                record - mean[:, seen], seen, error, curves @ np.linalg.cholesky(remaining)
            )
            shift, spread = own.moments(timing.weights)
            cells = np.isin(timing.place, places)
            where = np.searchsorted(places, timing.place[cells]), timing.row[cells]
            centre[cells], variance[cells] = (mean @ timing.weights.T + shift)[where], spread[where]


def fitted_noise(departures: Array, seen: Array, length: int) -> Candidates:
    """The most likely sum of two AR(1) processes for each series (..., seen), whatever its mean."""
    axes, variances, log_sizes = _noise_grid(tuple((seen - seen[0]).tolist()))
    series = steps(departures, -1).reshape(-1, len(seen) - 1)
    scales = (1 / variances) @ np.square(axes @ series.T) / series.shape[1]
    scales = np.maximum(scales, 1e-12)  # (pair, share, series)
    misfit = series.shape[1] * np.log(scales) + log_sizes[..., None]
    pair, share = np.unravel_index(misfit.reshape(-1, len(series)).argmin(axis=0), log_sizes.shape)
    each, correlations = np.arange(len(series)), np.array(list(product(FAST, SLOW)))[pair]
    used, column = np.unique(correlations, return_inverse=True)
    amounts = np.zeros((len(series), len(used)))
    parts = np.column_stack([1 - SLOW_SHARES[share], SLOW_SHARES[share]])
    amounts[each[:, None], column.reshape(-1, 2)] = scales[pair, share, each][:, None] * parts
    shapes = np.stack([persistence(float(correlation), length) for correlation in used])
    return Candidates(shapes, amounts.reshape(*departures.shape[:-1], 1, -1))


@lru_cache(maxsize=8)
def _noise_grid(seen: tuple[int, ...]) -> tuple[Array, Array, Array]:
    """For each pair of correlations, axes along which the steps of both processes are independent.

    Also the variances (pair, share, axis) along them, and the log determinants (pair, share).
    """

    def of_steps(correlation: float) -> Array:
        return steps(among(persistence(correlation, seen[-1] + 1), np.array(seen)), 0, 1)

    pairs = [
        scipy.linalg.eigh(of_steps(slow), of_steps(fast)) for fast, slow in product(FAST, SLOW)
    ]
    ratios, axes = np.stack([one[0] for one in pairs]), np.stack([one[1].T for one in pairs])
    variances = 1 + SLOW_SHARES[:, None] * (ratios[:, None] - 1)
    return axes, variances, np.log(variances).sum(-1) - 2 * np.linalg.slogdet(axes)[1][:, None]
