"""Each model in turn plays the real world, and a method fitted without it predicts its target."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from climweigh.core.distribution import ROUNDING, Distribution
from climweigh.core.errors import Unsuitable
from climweigh.core.estimates import PERCENTILES
from climweigh.core.types import Array
from climweigh.validation.interface import Fit
from climweigh.validation.training import Training

CENTRAL = np.linspace(0.05, 0.95, 19)  # the ranges of the calibration curve


@dataclass(frozen=True)
class Trials:
    """One prediction for each run in `Training.truths`, averaged over the target's cells.

    Arrays are (truth, ...), with any dimensions that the predictions had in front of the target's.
    """

    truth: Array
    predicted: Array  #: the mean, or the median where there is no mean
    lower: Array  #: 5th percentile
    upper: Array  #: 95th percentile
    crps: Array
    covered66: Array
    covered90: Array
    covered: Array  #: (truth, ..., range): for each of the central ranges `CENTRAL`


def perfect_model_test(
    fit: Callable[[Training], Fit], training: Training, source: Training | None = None
) -> Trials:
    """Fit and predict in every fold. `fit` is usually a method's `fit`.

    With a `source`, the fits learn from its runs instead, less the truths' relatives among them.
    """
    outcomes, group = {}, training.protocol.leave_out
    source = source or training
    for truths, _ in training.folds():
        remaining = source.labels[group] != training.labels[group][truths[0]]
        if not remaining.any():
            raise Unsuitable(f"all runs belong to one {group}, so none remain when it is withheld")
        fitted = fit(source.subset(remaining))
        for run in truths:
            prediction = fitted.predict(training.pseudo_observation(run))
            outcomes[run] = score(prediction, training.target.values[run], training.target.area)
    return Trials(*map(np.array, zip(*(outcomes[run] for run in training.truths), strict=True)))


def score(prediction: Distribution, truth: Array, area: Array) -> list[Array]:
    """The fields of `Trials` for one prediction."""
    p05, p17, p50, p83, p95 = prediction.quantile(list(PERCENTILES.values()))
    centre = prediction.mean() if prediction.moments else p50
    covered = [(p17 <= truth) & (truth <= p83), (p05 <= truth) & (truth <= p95)]
    fields = (
        truth,
        centre,
        p05,
        p95,
        prediction.crps(truth),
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
