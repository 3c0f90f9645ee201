"""Each model in turn plays the real world, and a method fitted without it predicts its target."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from climweigh.core.arrays import ROUNDING
from climweigh.core.distribution import Distribution
from climweigh.core.errors import Unsuitable
from climweigh.core.memory import keep_freed_memory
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
    #: (truth, cell): `crps` and `covered90` before the cells are averaged, if that is asked for.
    by_cell: tuple[Array, Array] | None = None


def perfect_model_test(
    fit: Callable[[Training], Fit], training: Training, source: Training | None = None
) -> Trials:
    """Fit and predict in every fold. `fit` is usually a method's `fit`.

    With a `source`, the fits learn from its runs instead, less the truths' relatives among them.
    """
    trials, reasons = perfect_model_tests({"": fit}, training, source)
    if reasons:
        raise Unsuitable(reasons[""])
    return trials[""]


def perfect_model_tests(
    fits: Mapping[str, Callable[[Training], Fit]],
    training: Training,
    source: Training | None = None,
    *,
    by_cell: bool = False,
) -> tuple[dict[str, Trials], dict[str, str]]:
    """The trials of several methods by name, and the reasons of those that cannot be tested.

    In each fold all are given the very same `Training`, so that one may reuse another's fit.
    """
    keep_freed_memory()
    scorers = {name: _Scorer(training, by_cell) for name in fits}
    reasons, group, source = {}, training.protocol.leave_out, source or training
    for truths, remaining in training.folds(source):
        if not remaining.any():
            alone = f"all runs belong to one {group}; leave out less, such as a model"
            return {}, dict.fromkeys(fits, alone)
        runs, seen = source.subset(remaining), list(map(training.pseudo_observations, truths))
        for name, scorer in list(scorers.items()):
            try:
                fitted = fits[name](runs)
                draws = 1 if fitted.ignores_observation else training.draws
                predictions = fitted.predict_each_for_scoring(
                    [x for one in seen for x in one[:draws]]
                )
                for run, prediction in zip(truths.repeat(draws), predictions, strict=True):
                    scorer.add(run, prediction)
            except Unsuitable as reason:
                reasons[name] = f"once {training.labels[group][truths[0]]} is withheld, {reason}"
                del scorers[name]
    return {name: scorer.trials() for name, scorer in scorers.items()}, reasons


class _Scorer:
    """Scores predictions of the same layout in batches, since a single one is mostly overhead."""

    def __init__(self, training: Training, by_cell: bool) -> None:
        self._target, self._by_cell = training.target, by_cell
        self._outcomes: dict[int, list[tuple[Array, ...]]] = {run: [] for run in training.truths}
        self._waiting: list[tuple[int, Distribution]] = []

    def add(self, run: int, prediction: Distribution) -> None:
        if self._waiting:
            first = self._waiting[0][1]
            if first.layout != prediction.layout or len(self._waiting) * first.values.size > BATCH:
                self._score()
        self._waiting.append((run, prediction))

    def trials(self) -> Trials:
        self._score()
        by_truth = (zip(*draws, strict=True) for draws in self._outcomes.values())
        truth, centres, lower, upper, *scores = map(np.array, zip(*by_truth, strict=True))
        crps, covered66, covered90, covered, *cells = (one.mean(axis=1) for one in scores)
        first = truth[:, 0], centres[:, 0], lower[:, 0], upper[:, 0]
        by_cell = (cells[0], cells[1]) if cells else None
        return Trials(*first, crps, covered66, covered90, covered, centres, by_cell)

    def _score(self) -> None:
        (runs, predictions), target = zip(*self._waiting, strict=True), self._target
        self._waiting = []
        stacked = Distribution.stack(predictions)
        truths = np.expand_dims(target.values[list(runs)], tuple(range(1, stacked.values.ndim - 2)))
        cells = score(stacked, truths, target.censored_at)
        truth, *scores = (one @ target.area for one in cells)
        scores += [cells[4], cells[6]] if self._by_cell else []
        for run, *outcome in zip(runs, truth.ravel(), *scores, strict=True):
            self._outcomes[run].append(tuple(outcome))


def score(prediction: Distribution, truth: Array, end: float = np.inf) -> list[Array]:
    """The first eight fields of `Trials` in each cell, for a stack of predictions.

    Scores stop at the `end` of the record. A range holds a truth of "never" if it reaches beyond
    that end.
    """
    prediction = prediction.censor(end)
    p05, p17, p50, p83, p95 = prediction.quantile(list(PERCENTILES.values()))
    centre = prediction.mean() if prediction.moments and np.isinf(end) else p50
    return [
        *(np.minimum(one, end) for one in (truth, centre, p05, p95)),
        prediction.crps(truth, until=end),
        (p17 <= truth) & (truth <= p83),
        (p05 <= truth) & (truth <= p95),
        _in_central(prediction, truth),
    ]


def _in_central(prediction: Distribution, truth: Array) -> Array:
    """Whether each of the `CENTRAL` ranges holds the truth, as (..., range, cell).

    Probability that lies on the truth itself, as it may at a bound, counts for both tails.
    """
    below, reached = (
        prediction.cdf(x)[..., None, :] for x in (np.nextafter(truth, -np.inf), truth)
    )
    tail = (1 - CENTRAL[:, None]) / 2
    return np.asarray((reached >= tail - ROUNDING) & (below < 1 - tail - ROUNDING))
