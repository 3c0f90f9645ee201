"""What is lost by calibrating base models on some values and confirming them with the rest.

Two models are compared by all the values at once, and by each way of splitting them. Simulated
data sets then show how often each way picks the true model.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array

MOST_WORK = 100_000_000  # instances times the larger of values and draws
SURE = 0.95  # a model that is given more than this probability counts as claimed to be true


@dataclass(frozen=True)
class FlatInstances:
    """A base model, flattened. Each output's error is standard normal given the earlier ones."""

    mass: Array  #: (instance,)
    outputs: Array  #: (instance, value)

    def log_likelihood(self, values: Array, part: slice) -> Array:
        """(data set, instance), from part of each data set, less a term that all models share."""
        outputs = self.outputs[:, part]
        return np.asarray(values[:, part] @ outputs.T - 0.5 * (outputs**2).sum(axis=1))

    def weigh(self, values: Array, first: int) -> dict[str, Array]:
        """For each data set: the log evidence by each route, and the calibration."""
        early = np.log(self.mass) + self.log_likelihood(values, slice(first))
        late = self.log_likelihood(values, slice(first, None))
        found = {"plug-in": np.take_along_axis(late, early.argmax(axis=1)[:, None], 1)[:, 0]}
        for name, log in ("first", early), ("all", early + late):
            found[name] = scipy.special.logsumexp(log, axis=1)
            found[f"best, {name}"] = log.argmax(axis=1)
            entropy = scipy.special.entr(np.exp(log - found[name][:, None])).sum(axis=1)
            found[f"entropy, {name}"] = entropy / np.log(2)
        return found


def check_work(instances: int, values: int, *, first: int, draws: int) -> None:
    """Refuse a split that leaves nothing, or would take too long."""
    if first >= values:
        raise ClimweighError(f"`split.first` is {first}, but there are only {values} values.")
    if instances * max(values, draws) > MOST_WORK:
        raise ClimweighError(
            f"`split` on {instances:,} instances, {values} values and {draws:,} draws is too "
            "much work. Use fewer `draws` (or 0), or larger steps."
        )


def both_ways(
    models: dict[str, FlatInstances], values: Array, *, first: int, factor: str
) -> dict[str, float]:
    """Compare two base models by all the values, and by splitting them after the `first` so many.

    The results are by their names in `evidence.csv`, which calls the Bayes factor `factor`.
    """
    name = next(iter(models))
    one, two = (model.weigh(values[None], first) for model in models.values())
    log = {key: (one[key] - two[key]).item() for key in ("all", "first", "plug-in")}
    factors = {
        "all values": log["all"],
        "first values": log["first"],
        "the rest, given the first": log["all"] - log["first"],
        "the rest, best instances plugged in": log["plug-in"],
        "all values, wrongly counted twice": 2 * log["all"],
    }
    with np.errstate(over="ignore"):
        found = {f"{factor}, {key}": np.exp(value) for key, value in factors.items()}
    found[f"bits left in {name}, all values"] = one["entropy, all"].item()
    found[f"bits left in {name}, first values"] = one["entropy, first"].item()
    return found


def shares_right(
    named: dict[str, FlatInstances], *, first: int, draws: int, seed: int
) -> dict[str, float]:
    """How often each way is right, over data sets whose truths are drawn from the priors."""
    name, models, rng = next(iter(named)), list(named.values()), np.random.default_rng(seed)
    batches = -(-draws * max(max(model.outputs.shape) for model in models) // 500_000)
    support: dict[str, list[Array]] = {"all": [], "plug-in": []}  # the log factor for the truth
    hits = {"all": 0, "first": 0}
    for true, rival in models, models[::-1]:
        drawn = rng.choice(len(true.mass), draws, p=true.mass)
        for instance in np.array_split(drawn, min(batches, draws)):
            values = rng.normal(true.outputs[instance])
            right, wrong = true.weigh(values, first), rival.weigh(values, first)
            for key, logs in support.items():
                logs.append(right[key] - wrong[key])
            for key in hits if true is models[0] else ():
                hits[key] += (right[f"best, {key}"] == instance).sum()
    log, plugged = (np.concatenate(logs) for logs in support.values())
    shares = {
        "right model, all values": np.mean(1 + np.sign(log)) / 2,
        "right model, plugged in": np.mean(1 + np.sign(plugged)) / 2,
        f"right instance of {name}, all values": hits["all"] / draws,
        f"right instance of {name}, first values": hits["first"] / draws,
    }
    for times, words in (1, "once"), (2, "twice"):
        if (sure := times * np.abs(log) > scipy.special.logit(SURE)).any():
            shares[f"wrong among claims above {SURE:.0%}, counted {words}"] = np.mean(log[sure] < 0)
    return {f"share {key}": float(value) for key, value in shares.items()}
