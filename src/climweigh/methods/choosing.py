"""What the methods that choose a few runs have in common: which runs may be chosen, and how."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from climweigh.core.arrays import varies
from climweigh.core.distances import pairwise_distances
from climweigh.core.errors import ClimweighError, Unsuitable, suggest
from climweigh.core.names import model_key
from climweigh.core.settings import Names, Settings
from climweigh.core.types import Array
from climweigh.methods.subset_search import SubsetSearch
from climweigh.validation.findings import ChosenRun, SubsetChosen
from climweigh.validation.training import Training

MOST_CHOSEN = 50
OnePer = Annotated[
    Literal["family", "institution", "model"],
    Field(description="No two of the chosen runs share this."),
]


class Choice(Settings):
    """How many runs to choose, and which models must or must not be among them."""

    size: int = Field(5, ge=1, le=MOST_CHOSEN, description="How many runs to choose.")
    include: Names = Field([], description="Models that must be in the subset.")
    exclude: Names = Field(
        [], description="Models that must not be. They still count in what it stands for."
    )
    one_per: OnePer = "family"

    def require_choosable(self, training: Training, method: str) -> None:
        """Refuse names that are no models, and a subset that these runs cannot give."""
        models = {model_key(model): model for model in training.labels["model"].tolist()}
        if unknown := [
            one for one in (*self.include, *self.exclude) if model_key(one) not in models
        ]:
            raise ClimweighError(
                f"{method} names {unknown[0]}, which is not among the models that can be used. "
                f"{suggest(unknown[0], models.values())}"
            )
        if both := [one for one in self.include if model_key(one) in map(model_key, self.exclude)]:
            raise ClimweighError(f"{method} both includes and excludes {both[0]}. Remove one.")
        try:
            Candidates(training, self, is_whole=True)
        except Unsuitable as reason:
            raise ClimweighError(f"{method} cannot choose its runs: {reason}.") from None


class Candidates:
    """The runs that may be chosen. They must have every target.

    In a test, a model that must be included may be withheld, and is then passed over.
    """

    def __init__(self, training: Training, choice: Choice, *, is_whole: bool = False) -> None:
        self.training, self.choice, unit = training, choice, choice.one_per
        keys = np.array([model_key(str(model)) for model in training.labels["model"]])
        groups = training.index(unit)
        self.has_targets = np.ones(len(keys), bool)
        for quantity in training.further.values():
            self.has_targets &= ~np.isnan(quantity.values).any(axis=1)
        allowed = self.has_targets & ~np.isin(keys, list(map(model_key, choice.exclude)))
        included: dict[int, str] = {}
        for model in choice.include:
            if (own := allowed & (keys == model_key(model))).any():
                group = int(groups[own][0])
                allowed &= own | (groups != group)
                included[group] = model
            elif is_whole:
                raise Unsuitable(self._why_not(model, keys, groups, included))
        if len(included) > choice.size:
            raise Unsuitable(
                f"{len(included)} models must be included, but `size` is {choice.size}. Raise it"
            )
        if (count := len(set(groups[allowed]))) < choice.size:
            wider = "" if unit == "model" else ", or allow relatives with `one_per: model`"
            raise Unsuitable(
                f"it takes one run per {unit}, and there {'is' if count == 1 else 'are'} only "
                f"{count} for a `size` of {choice.size}. Lower that{wider}"
            )
        self.runs = np.flatnonzero(allowed)  #: their positions among the training runs
        self._groups, self._required = groups[allowed], list(included)

    def _why_not(self, model: str, keys: Array, groups: Array, included: dict[int, str]) -> str:
        if other := included.get(int(groups[keys == model_key(model)][0])):
            return (
                f"{other} and {model} must both be included, but they share a "
                f"{self.choice.one_per}. Drop one, or allow relatives with `one_per: model`"
            )
        return f"{model} must be included, but none of its runs has every target in `also`"

    def search(self, pairs: Array) -> SubsetSearch:
        """The search among the candidates, given what each pair of training runs costs."""
        own = pairs[np.ix_(self.runs, self.runs)]
        return SubsetSearch(own, self._groups, self.choice.size, self._required)

    def weights(self, chosen: Array) -> Array:
        """(training run,): equal weights on the chosen candidates."""
        return np.bincount(self.runs[chosen], minlength=len(self.has_targets)) / len(chosen)

    def finding(self, search: SubsetSearch, single: Array, chosen: Array) -> SubsetChosen:
        """The chosen runs, each with the run of another model that would best take its place."""
        labels = {key: self.training.labels[key][self.runs] for key in ("run", "model", "family")}
        values, runs = self.training.target.area_means[self.runs], []
        for run, changes in zip(chosen, search.swaps(single, chosen), strict=True):
            changes = np.where(labels["model"] == labels["model"][run], np.inf, changes)
            other = changes.argmin()
            instead = str(labels["run"][other]) if np.isfinite(changes[other]) else ""
            names = str(labels["run"][run]), str(labels["family"][run])
            runs.append(ChosenRun(*names, float(values[run]), instead, float(changes[other])))
        cost, lacking = float(search.cost(single, chosen)), int((~self.has_targets).sum())
        return SubsetChosen(runs, search.is_exact, cost, lacking=lacking)


def distances_in_targets(training: Training, usable: Array) -> Array:
    """(run, run): the RMS distance over all targets, with each cell standardised over the models.

    Each target counts equally, and its cells by their area. Only the `usable` runs have them all.
    """
    votes, squares = usable * training.votes / (usable @ training.votes), []
    for quantity in (training.target, *training.further.values()):
        values = np.minimum(quantity.values, quantity.censored_at)
        values = np.where(usable[:, None], values, values[usable][0])
        values = values - votes @ values
        sd = np.where(varies(values), np.sqrt(votes @ values**2), np.inf)
        squares.append(pairwise_distances(values / sd, quantity.area) ** 2)
    return np.asarray(np.sqrt(np.mean(squares, axis=0)))
