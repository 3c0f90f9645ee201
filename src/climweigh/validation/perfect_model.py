"""Each model in turn plays the real world, and a method fitted without it predicts its target."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice

import numpy as np

from climweigh.core.distribution import ROUNDING, Distribution
from climweigh.core.errors import Unsuitable
from climweigh.core.outcome import PERCENTILES
from climweigh.core.types import Array
from climweigh.validation.interface import Fit
from climweigh.validation.training import Training

CENTRAL = np.linspace(0.05, 0.95, 19)  # the ranges of the calibration curve
BATCH = 2**16  # knots that are scored at once


@dataclass(frozen=True)
class Trials:
    """One prediction for each run in `Training.truths`, averaged over the target's cells.

    Arrays are (truth, ...), with any dimensions that the predictions had in front of the target's.
    A value beyond the end of the target's record stands at that end. If a truth is observed several
    times, with errors, the scores are means over those draws and the prediction is the first.
    """

    truth: Array
    predicted: Array  #: the mean, or the median where there is no mean or the record ends
    lower: Array  #: 5th percentile
    upper: Array  #: 95th percentile
    crps: Array
    covered66: Array
    covered90: Array
    covered: Array  #: (truth, ..., range): for each of the central ranges `CENTRAL`
    centres: Array | None = None  #: (truth, draw, ...): `predicted` for every draw


def perfect_model_test(
    fit: Callable[[Training], Fit], training: Training, source: Training | None = None
) -> Trials:
    """Fit and predict in every fold. `fit` is usually a method's `fit`.

    With a `source`, the fits learn from its runs instead, less the truths' relatives among them.
    """
    target = training.target
    outcomes: dict[int, list[tuple[Array, ...]]] = {run: [] for run in training.truths}
    for runs, stacked in _batches(_predictions(fit, training, source or training)):
        truths = np.expand_dims(target.values[runs], tuple(range(1, stacked.values.ndim - 2)))
        truth, *scores = score(stacked, truths, target.area, target.censored_at)
        for run, *outcome in zip(runs, truth.ravel(), *scores, strict=True):
            outcomes[run].append(tuple(outcome))
    by_truth = (zip(*draws, strict=True) for draws in outcomes.values())
    truth, centres, lower, upper, *scores = map(np.array, zip(*by_truth, strict=True))
    first = (one[:, 0] for one in (truth, centres, lower, upper))
    return Trials(*first, *(one.mean(axis=1) for one in scores), centres=centres)  # type: ignore[misc]


def _predictions(
    fit: Callable[[Training], Fit], training: Training, source: Training
) -> Iterator[tuple[int, Distribution]]:
    group = training.protocol.leave_out
    for truths, remaining in training.folds(source):
        if not remaining.any():
            raise Unsuitable(f"all runs belong to one {group}; leave out less, such as a model")
        try:
            fitted = fit(source.subset(remaining))
            draws = 1 if fitted.ignores_observation else training.draws
            seen = [one for run in truths for one in training.pseudo_observations(run)[:draws]]
            yield from zip(truths.repeat(draws), fitted.predict_each_for_scoring(seen), strict=True)
        except Unsuitable as reason:
            withheld = training.labels[group][truths[0]]
            raise Unsuitable(f"once {withheld} is withheld, {reason}") from None


def _batches(
    predictions: Iterator[tuple[int, Distribution]],
) -> Iterator[tuple[list[int], Distribution]]:
    """Like predictions stacked, since scoring a small one is nearly all overhead."""
    for _, alike in groupby(predictions, lambda pair: (pair[1].values.shape, pair[1].moments)):
        for run, first in alike:
            batch = [(run, first), *islice(alike, BATCH // first.values.size)]  # noqa: B031
            values = np.stack([one.values for _, one in batch])
            cumulative = np.stack([one.cumulative for _, one in batch])
            yield [run for run, _ in batch], Distribution(values, cumulative, first.moments)


def score(prediction: Distribution, truth: Array, area: Array, end: float = np.inf) -> list[Array]:
    """The fields of `Trials` for one prediction, or for a stack of them.

    Scores stop at the `end` of the record. A range holds a truth of "never" if it reaches beyond
    that end.
    """
    prediction = prediction.censor(end)
    p05, p17, p50, p83, p95 = prediction.quantile(list(PERCENTILES.values()))
    centre = prediction.mean() if prediction.moments and np.isinf(end) else p50
    covered = [(p17 <= truth) & (truth <= p83), (p05 <= truth) & (truth <= p95)]
    fields = (
        *(np.minimum(one, end) for one in (truth, centre, p05, p95)),
        prediction.crps(truth, until=end),
        *covered,
        _in_central(prediction, truth),
    )
    return [cells @ area for cells in fields]


def _in_central(prediction: Distribution, truth: Array) -> Array:
    """(..., range, cell). Probability on the truth itself, as on a bound, counts on both sides."""
    below, reached = (
        prediction.cdf(x)[..., None, :] for x in (np.nextafter(truth, -np.inf), truth)
    )
    tail = (1 - CENTRAL[:, None]) / 2
    return np.asarray((reached >= tail - ROUNDING) & (below < 1 - tail - ROUNDING))
