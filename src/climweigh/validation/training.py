"""The runs that a method learns from and the observation it predicts from, as plain arrays."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, NonNegativeInt, PositiveInt

from climweigh.core.arrays import ROUNDING
from climweigh.core.distances import distances_to, pairwise_distances
from climweigh.core.distribution import Bounds
from climweigh.core.errors import Unsuitable
from climweigh.core.settings import Settings
from climweigh.core.types import Array
from climweigh.core.uncertain import Uncertain
from climweigh.validation.imitation import Draws, Imitations
from climweigh.validation.timing import Calendar, Timing


class Quantity:
    """One diagnostic of every run. A number is a field of one cell."""

    parent: "tuple[Quantity, Array] | None" = None  #: what this is a subset of, and which runs
    timing: Timing | None = None  #: how a target follows from annual series, if it does

    def __init__(
        self, values: Array, area: Array, bounds: Bounds = (None, None), censored_at: float = np.inf
    ) -> None:
        self._values, self.bounds = values, bounds
        self.censored_at = censored_at  #: the record's end; a run that lies beyond it is infinite
        self.area = area  #: (cell,), summing to 1
        self._known: dict[int, Array] = {}  # distances from a field, by the hash of its bytes

    @classmethod
    def of(
        cls,
        values: ArrayLike,
        area: ArrayLike = 1.0,
        bounds: Bounds = (None, None),
        censored_at: float = np.inf,
    ) -> "Quantity":
        """From values (run, ...) and areas of any scale that broadcast against one run's."""
        values = np.asarray(values, float)
        area = np.broadcast_to(np.asarray(area, float), values.shape[1:]).ravel()
        return cls(values.reshape(len(values), -1), area / area.sum(), bounds, censored_at)

    def subset(self, runs: Array) -> "Quantity":
        """These runs only."""
        whole, among = self.parent or (self, None)
        part = Quantity(self._values, self.area, self.bounds, self.censored_at)
        part.parent, part.timing = (whole, runs if among is None else among[runs]), self.timing
        return part

    @cached_property
    def values(self) -> Array:
        """(run, cell). They are finite unless the quantity `is_censored`."""
        return self._values[self.parent[1]] if self.parent else self._values

    @property
    def is_censored(self) -> bool:
        """Whether some run lies beyond the end of the record, as one that never crosses does."""
        return self.censored_at < np.inf and bool(np.isinf(self.values).any())

    def capped(self) -> "Quantity":
        """The quantity with each censored run at the end of the record."""
        if not self.is_censored:
            return self
        values = np.minimum(self.values, self.censored_at)
        return Quantity(values, self.area, self.bounds, self.censored_at)

    @cached_property
    def area_means(self) -> Array:
        """(run,): the mean over the cells."""
        if self.parent:
            return np.asarray(self.parent[0].area_means[self.parent[1]])
        return np.asarray(self.values @ self.area)

    def mean(self) -> "Quantity":
        """The mean over the cells, as a quantity."""
        mean = Quantity.of(self.area_means, bounds=self.bounds, censored_at=self.censored_at)
        mean.timing = self.timing and self.timing.mean(self.area)
        return mean

    @cached_property
    def distances(self) -> Array:
        """RMS differences between the runs. Each depends on its own two runs alone."""
        if self.parent:
            whole, runs = self.parent
            return whole.distances[runs].take(runs, axis=1)
        return pairwise_distances(self.values, self.area)

    def set_distances(self, between: Array, observed: Array, from_observed: Array) -> None:
        """Use distances that were taken over other cells than the quantity's own.

        `between` holds those between the runs, and `from_observed` each run's from the field
        `observed`.
        """
        self.__dict__["distances"] = between
        fields, rows = [*self.values, observed], [*between, from_observed]
        self._known = {hash(one.tobytes()): row for one, row in zip(fields, rows, strict=True)}

    def distances_from(self, value: Array) -> Array:
        """Each run's RMS difference from a field. Every fold asks again, so it is remembered."""
        if self.parent:
            return np.asarray(self.parent[0].distances_from(value)[self.parent[1]])
        if len(self.area) == 1:
            return distances_to(self.values, value, self.area)
        if not self._known:
            rows = zip(self.values, self.distances, strict=True)
            self._known = {hash(run.tobytes()): distances for run, distances in rows}
        if (key := hash(value.tobytes())) not in self._known:
            self._known[key] = distances_to(self.values, value, self.area)
        return self._known[key]

    def distances_from_each(self, values: list[Array]) -> Array:
        """`distances_from` for each of several fields, as (field, run)."""
        if len(self.area) == 1:
            differences = np.array(values) - self.values.T
            return np.abs(differences, out=differences)
        return np.stack([self.distances_from(value) for value in values])

    def remember_near(self, value: Array, near: Array) -> None:
        """Work out `distances_from` for fields (row, cell) that differ from `value` by an error.

        One product serves them all, and builds on any distances that were set.
        """
        if self.parent:
            self.parent[0].remember_near(value, near)
        elif len(self.area) > 1:
            errors = near - value
            weighted = errors * self.area
            cross = (weighted @ value)[:, None] - weighted @ self.values.T
            own = (weighted * errors).sum(axis=1, keepdims=True)
            rows = np.sqrt(np.maximum(self.distances_from(value) ** 2 + 2 * cross + own, 0))
            self._known |= {hash(one.tobytes()): row for one, row in zip(near, rows, strict=True)}


class Protocol(Settings):
    """How the perfect-model test is run. Methods that tune themselves follow it too."""

    leave_out: Literal["family", "institution", "model", "run"] = Field(
        "family", description="What is withheld together with the run that plays the truth."
    )
    members: PositiveInt = Field(
        3, description="How many of each model's members serve, singly, as pseudo-observations."
    )
    bootstrap: int = Field(
        2000, description="It has no effect: the skill's range is not resampled."
    )
    error_draws: int | None = Field(
        None,
        ge=0,
        le=100,
        multiple_of=2,
        description="How many times each pseudo-observation is given the real observation's error. "
        "Default: 4, or 2 if the target is a series or a map. 0 tests a perfectly measured record, "
        "which flatters a method.",
    )
    seed: NonNegativeInt = Field(0, description="Seeds the errors and the permutations.")

    @property
    def unit(self) -> str:
        """The label of the groups that count as independent: whole models at least."""
        return "model" if self.leave_out == "run" else self.leave_out


@dataclass(frozen=True)
class Observed(Uncertain):
    """An observed diagnostic: its `value` in each cell, and its measurement `error`.

    Internal variability is kept apart from that error.
    """

    variability: float | Array | None = None  #: an SD; None to take it from the models' members

    @property
    def is_exact(self) -> bool:
        """Whether it has no measurement error."""
        return not np.any(self.error)

    def imitate(self, true_value: Array, draws: Draws) -> list[Self]:
        """What might have been observed if this were the true value: one for each draw."""
        errors = self.error * draws.coherent(self.dof)
        return [replace(self, value=true_value + error) for error in errors]


Observation = Mapping[str, Observed]


@dataclass(frozen=True)
class Training:
    """Labelled runs with their diagnostics and target. A model's members are in order."""

    labels: Mapping[str, Array]  #: `run`, `model`, `family`, `institution`, `generation`
    diagnostics: Mapping[str, Quantity]
    predictors: tuple[str, ...]  #: the diagnostics that a method uses unless it names its own
    target: Quantity
    protocol: Protocol = field(default_factory=Protocol)
    imitations: Imitations | None = None  #: set by `observed_like`
    #: The runs' whole annual temperature (run, place and year), for methods that read the record.
    series: Mapping[str, Quantity] = field(default_factory=dict)
    calendar: Calendar | None = None  #: of `series`
    #: The further targets, for methods that choose runs. A run that lacks one has NaN.
    further: Mapping[str, Quantity] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        predictors: Mapping[str, ArrayLike],
        target: ArrayLike,
        *,
        model: ArrayLike | None = None,
        family: ArrayLike | None = None,
        protocol: Protocol | None = None,
    ) -> "Training":
        """From values with a row per run.

        pandas and xarray data are paired by their labels, and plain arrays by position. `model`
        defaults to the labels, or else makes each run a model. `family` defaults to the packaged
        list, in which a model that is not listed is a family of its own.
        """
        from climweigh.validation.pairing import paired

        columns = paired(predictors, target, model, family)
        labels = {"run": columns.run, "model": columns.model, "family": columns.family}
        labels |= {"institution": columns.family, "generation": np.full(len(columns.run), "")}
        protocol = protocol or Protocol()
        return cls(labels, columns.predictors, tuple(predictors), columns.target, protocol)

    def subset(self, keep: Array) -> "Training":
        """The runs for which `keep` is true."""
        runs = np.flatnonzero(keep)
        part = replace(
            self,
            labels={name: labels[runs] for name, labels in self.labels.items()},
            diagnostics={name: values.subset(runs) for name, values in self.diagnostics.items()},
            target=self.target.subset(runs),
            series={name: values.subset(runs) for name, values in self.series.items()},
            further={name: values.subset(runs) for name, values in self.further.items()},
        )
        part.__dict__["_seen"] = [self._seen[run] for run in runs]
        return part

    def observed_like(self, observation: Observation | None) -> "Training":
        """The same runs, whose pseudo-observations have the errors of this observation."""
        plain = replace(self, imitations=None)
        if not observation or self.protocol.error_draws == 0:
            return plain
        return replace(self, imitations=Imitations(plain, observation))

    def of_mean_target(self) -> "Training":
        """The same runs, with the mean of a series or a map as the target."""
        return replace(self, target=self.target.mean())

    def capped(self) -> "Training":
        """The same runs, with every censored value at the end of its record."""
        diagnostics = {name: values.capped() for name, values in self.diagnostics.items()}
        return replace(self, diagnostics=diagnostics, target=self.target.capped())

    def index(self, label: str) -> Array:
        """Each run's `label` as a number from 0."""
        return np.unique(self.labels[label], return_inverse=True)[1]

    @cached_property
    def model_index(self) -> Array:
        """Each run's model as a number from 0."""
        return self.index("model")

    @cached_property
    def member_counts(self) -> Array:
        """The number of runs of each model."""
        return np.bincount(self.model_index)

    @property
    def n_models(self) -> int:
        """The number of models."""
        return len(self.member_counts)

    def require_models(self, fewest: int, condition: str = "") -> None:
        """Raise `Unsuitable` if there are fewer models than a method needs, on some condition."""
        if self.n_models < fewest:
            needs = f"it needs {fewest} models or more {condition}".rstrip()
            raise Unsuitable(f"{needs}, and has {self.n_models}")

    def groups_to_withhold(self) -> Array:
        """Each run's independent group as a number from 0, for a method that tests its own spread.

        Raises `Unsuitable` if all runs belong to one group.
        """
        if not (groups := self.index(self.protocol.unit)).any():
            raise Unsuitable(
                f"its spread comes from withholding one {self.protocol.unit} at a time, and "
                "there is only one: add models, or leave out less"
            )
        return groups

    def series_by_place(self, name: str) -> Array:
        """One of the `series`, as (run, place, year)."""
        assert self.calendar
        values = self.series[name].values
        return values.reshape(len(values), -1, len(self.calendar.years))

    @cached_property
    def averaging(self) -> Array:
        """(model, run): multiplying by it averages over each model's members."""
        belongs = self.model_index == np.arange(self.n_models)[:, None]
        return np.asarray(belongs / self.member_counts[:, None])

    @cached_property
    def votes(self) -> Array:
        """Weights of the runs that give each model one vote."""
        return np.asarray(1 / self.member_counts[self.model_index] / self.n_models)

    def group_votes(self, label: str) -> Array:
        """Weights of the runs that sum to 1 in each group, shared equally among its models."""
        groups = self.index(label)
        return np.asarray(self.votes / np.bincount(groups, self.votes)[groups])

    def share_of_models(self, held: Array) -> Array:
        """For each column of (run, column), the share of the models with a run that is true."""
        return np.asarray((self.averaging @ held > 0).mean(axis=0))

    def by_model(self, weights: Array) -> Array:
        """For each run, the total of its model's weights."""
        return np.asarray(np.bincount(self.model_index, weights)[self.model_index])

    @cached_property
    def truths(self) -> Array:
        """The runs that serve as pseudo-observations: the first few members of each model."""
        rank = np.argsort(np.argsort(self.model_index, kind="stable"))
        rank -= (self.member_counts.cumsum() - self.member_counts)[self.model_index]
        return np.flatnonzero(rank < self.protocol.members)

    @property
    def truth_votes(self) -> Array:
        """Weights of `truths` that count each model once."""
        models = self.model_index[self.truths]
        return np.asarray(1 / np.bincount(models)[models] / self.n_models)

    def folds(self, source: "Training | None" = None) -> Iterator[tuple[Array, Array]]:
        """For each group that is withheld in turn: its `truths`, and which runs remain.

        The remaining runs are those of `source`, if there is one.
        """
        groups = self.labels[self.protocol.leave_out][self.truths]
        for group in np.unique(groups):
            remaining = (source or self).labels[self.protocol.leave_out] != group
            yield self.truths[groups == group], remaining

    def pseudo_observation(self, run: int) -> Observation:
        """One run, as if it had been observed without error."""
        return {name: Observed(values.values[run]) for name, values in self.diagnostics.items()}

    @property
    def draws(self) -> int:
        """How many `pseudo_observations` each run has."""
        return self.imitations.count if self.imitations else 1

    def pseudo_observations(self, run: int) -> list[Observation]:
        """One run as it might have been observed, once for each draw of the real errors."""
        if not self._seen[run]:
            self._seen[run].extend(self._imitate(run))
        return list(self._seen[run])

    @cached_property
    def _seen(self) -> list[list[Observation]]:
        """Each run's `pseudo_observations`, once they are asked for. Subsets share them."""
        return [[] for _ in self.labels["run"]]

    def _imitate(self, run: int) -> list[Observation]:
        exact, label = self.pseudo_observation(run), str(self.labels["run"][run])
        if not self.imitations:
            return [exact]
        drawn = {
            name: self.imitations.of(name, label, one.value) or [one] * self.draws
            for name, one in exact.items()
        }
        return [{name: each[draw] for name, each in drawn.items()} for draw in range(self.draws)]

    def member_departures(self, values: Array) -> Array:
        """Each run's departure (run, ...) from its model's mean, scaled for pooling over models.

        Their products, summed over the runs, are the variances and covariances among members. A
        model counts by its degrees of freedom up to ten, so a large ensemble cannot dominate. A
        value that all members share, such as the model's ECS, departs by exactly 0.
        """
        spare = self.member_counts - 1
        if not spare.any():
            return np.zeros(values.shape)
        share = np.minimum(spare, 10) / np.maximum(spare, 1) / max(np.minimum(spare, 10).sum(), 1)
        departures = values - np.tensordot(self.averaging, values, 1)[self.model_index]
        departures[np.abs(departures) <= ROUNDING * np.abs(values)] = 0
        return np.asarray((departures.T * np.sqrt(share[self.model_index])).T)

    def member_variance(self, values: Array) -> Array:
        """The variance among members of (run, ...), pooled over models; 0 without members."""
        return np.asarray((self.member_departures(values) ** 2).sum(axis=0))

    def excess_variance(self, name: str, observed: Observed) -> Array:
        """By how much the stated internal variance exceeds that among members, in each cell.

        It is 0 unless both are known, and negative where the members vary more.
        """
        quantity = self.diagnostics[name]
        if observed.variability is None or self.averaged_out == 0:
            return np.zeros_like(quantity.area)
        return np.asarray(observed.variability**2 - self.member_variance(quantity.values))

    @cached_property
    def averaged_out(self) -> float:
        """The share of internal variance that the scatter of the models' member means lacks."""
        return float(1 - np.mean(1 / self.member_counts))
