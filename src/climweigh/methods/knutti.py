"""Weights for performance and independence (Knutti et al. 2017, equation 1).

    w_i = exp(-D_i^2 / sigma_D^2) / (1 + sum over j != i of exp(-S_ij^2 / sigma_S^2))

D is a model's distance from the observations and S its distance from another model. Each is the
mean over diagnostics of an RMS difference divided by that diagnostic's typical distance.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Annotated, Literal, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike
from pydantic import Field, PositiveFloat

from climweigh.core.arrays import blocks
from climweigh.core.errors import ClimweighError, Unsuitable
from climweigh.core.outcome import Finding
from climweigh.core.types import Array
from climweigh.methods.votes import Equal
from climweigh.validation.findings import CoverageNotReached, IgnoredDiagnostic, NoMembersToTuneOn
from climweigh.validation.interface import Method, WeightedFit
from climweigh.validation.perfect_model import Trials, perfect_model_test
from climweigh.validation.scores import skill
from climweigh.validation.training import Observation, Quantity, Training

if TYPE_CHECKING:
    import xarray as xr

Contributions = Annotated[dict[str, PositiveFloat], Field(min_length=1)]
SIGMA_S = 0.5  # the paper's
DENSE = 10_000  # below this many units times runs, a sparse product gains nothing
SIGMAS = np.arange(10, 201) / 100
MOST_CELLS = 64  # of a map or a series, sigma_D is tuned on this many, evenly spaced
SLACK = 2e-7  # a cumulative weight in single precision has reached a level if it is this close
BLOCK = 200_000  # values held at once while sigma_D is tuned: few enough for the processor's cache
FAINTEST = -50  # a weight's logarithm stops here, since arithmetic near underflow is slow
FAR = 1e30  # stands for the D^2 of a unit that is withheld
SUSPECTS = 1.4  # how many trials are tried first, as a multiple of those that may miss
MOST_RUNS = 150  # the curves of a larger ensemble take every tenth sigma_D, and fewer tests
FEWEST_INSTITUTIONS = 3


class Knutti(Method):
    """Weights that favour models near the observations and far from each other."""

    name = "knutti"
    title = "Knutti weights"
    gives_weights = True
    cites = ("Knutti et al. 2017, Geophys. Res. Lett. 44, doi:10.1002/2016GL072012",)

    sigma_d: PositiveFloat | None = Field(
        None,
        description="Smaller values put the weight on fewer models. By default, the smallest "
        "that reaches `coverage` in a perfect-model test of the training runs.",
    )
    sigma_s: PositiveFloat | Literal["members"] = Field(
        SIGMA_S,
        description="Models closer than this share their weight. `members` puts it midway between "
        "the mean distance of one model's members and that of two models.",
    )
    coverage: float = Field(
        0.9, gt=0, lt=1, description="The central range that should hold this share of truths."
    )
    performance: Contributions | None = Field(
        None, description="Diagnostics for D and their contributions; default the predictors."
    )
    independence: Contributions | None = Field(
        None, description="Diagnostics for S and their contributions; default those for D."
    )
    members: Literal["merged", "separate"] = Field(
        "merged", description="Average distances over a model's members, or weight every run."
    )
    scale: Literal["models", "runs", "esmvaltool"] = Field(
        "models",
        description="A diagnostic's typical distance: the median between models, between runs, "
        "or as ESMValTool has it (D by the median of D; S by that of the whole matrix of runs).",
    )

    def observed_diagnostics(self) -> list[str]:
        return list(self.performance or ())

    def model_diagnostics(self) -> list[str]:
        return list(self.independence or ())

    def fit(self, training: Training) -> "KnuttiFit":
        return KnuttiFit(self, training)

    def sweep(self, training: Training, sigmas: Array) -> "KnuttiFit":
        """A fit whose weights and predictions lead with a dimension of values of sigma_D."""
        return KnuttiFit(self, training, sigmas)

    def with_each_diagnostic_alone(self, training: Training) -> dict[str, Self]:
        names = self.performance or training.predictors
        alone = {name: self.model_copy(update={"performance": {name: 1.0}}) for name in names}
        return alone if len(alone) > 1 else {}

    def tuning_curves(self, training: Training, baseline: Trials) -> "xr.Dataset":
        """Skill against sigma_D in the analysis's own test, and then in the paper's tests.

        That of a series or a map is the skill for its mean.
        """
        import xarray as xr

        sigmas = SIGMAS[:: 10 if len(training.votes) > MOST_RUNS else 1]
        sweep, scalar = partial(self.sweep, sigmas=sigmas), len(training.target.area) == 1
        curves: dict[str, dict[str, Array]] = {}
        for name, runs in _tests(training.of_mean_target()):
            equal = baseline if scalar and not curves else perfect_model_test(Equal().fit, runs)
            curves[name] = skill(perfect_model_test(sweep, runs), equal, runs)
        variables = {
            score: (("test", "setting"), np.stack([curve[score] for curve in curves.values()]))
            for score in next(iter(curves.values()))
        }
        coords = {"test": list(curves), "setting": sigmas}
        return xr.Dataset(variables, coords, {"parameter": "sigma_D"})


class KnuttiFit(WeightedFit):
    """Distances among the training runs. A *unit* is a model, or a run if members are separate."""

    def __init__(self, method: Knutti, training: Training, sigmas: Array | None = None) -> None:
        super().__init__(training)
        self.method = method
        merged = method.members == "merged" and training.n_models < len(training.votes)
        #: (unit, run). If each unit is one run, the units are in the order of the runs.
        self.averaging = training.averaging if merged else np.eye(len(training.votes))
        self.performance = method.performance or dict.fromkeys(training.predictors, 1.0)
        self.independence = method.independence or self.performance
        self._from_units = {  # (unit, run)
            name: _mean_distances(self.averaging, training.diagnostics[name])
            for name in self.performance | self.independence
        }
        self.scales = {name: self._typical_distance(name) for name in self._from_units}
        from_units = _combine(self._from_units, self.independence, self.scales)
        self.separation = _by_unit(from_units, self.averaging)
        np.fill_diagonal(self.separation, 0)
        self.sigma_s = method.sigma_s if method.sigma_s != "members" else self._midway or SIGMA_S
        self.similarity = np.exp(-((self.separation / self.sigma_s) ** 2))
        self.repetition = self.similarity.sum(axis=1)
        self.sigma_d = sigmas if sigmas is not None else method.sigma_d or self._tuned[0]

    def distance(self, observation: Observation) -> Array:
        """D for each unit."""
        distances = {}
        for name in self.performance:
            quantity = self.training.diagnostics[name]
            distances[name] = quantity.distances_from(observation[name].value)
            if np.isnan(distances[name]).any():
                model = self.training.labels["model"][np.isnan(distances[name])][0]
                raise ClimweighError(f"{model} has no distance from the observed '{name}'.")
        scales = self.scales
        if self.method.scale == "esmvaltool":
            scales = {name: float(np.median(values)) for name, values in distances.items()}
        return _by_unit(_combine(distances, self.performance, scales), self.averaging)

    def weights(self, observation: Observation) -> Array:
        weights = performance_weights(self.distance(observation), self.repetition, self.sigma_d)
        return weights @ self.averaging

    def parameters(self, observation: Observation | None) -> dict[str, float]:
        return {"sigma_D": float(self.sigma_d), "sigma_S": self.sigma_s}

    def findings(self, observation: Observation | None) -> list[Finding]:
        found: list[Finding] = []
        wanted = self.method.coverage
        if self.method.sigma_d is None and self._tuned[1] < wanted - 1e-9:
            used, reached = self._tuned
            found.append(CoverageNotReached("sigma_D", SIGMAS[-1], used, wanted, reached))
        if self.method.sigma_s == "members" and self._midway is None:
            found.append(NoMembersToTuneOn("sigma_S", SIGMA_S))
        return found + [IgnoredDiagnostic(name) for name, one in self.scales.items() if one == 0]

    def family_tree(self) -> "xr.Dataset | None":
        """The models clustered by average linkage on S, unless S is one number's difference."""
        import xarray as xr

        numbers = sum(len(self.training.diagnostics[name].area) for name in self.independence)
        if numbers == 1 and self.method.sigma_s != "members":
            return None
        members, between = self.kinship()
        models, first = np.unique(self.training.labels["model"], return_index=True)
        family = self.training.labels["family"][first]
        one, other = np.triu_indices(len(models), 1)
        linkage = scipy.cluster.hierarchy.linkage(between[one, other], "average")
        shape = scipy.cluster.hierarchy.dendrogram(linkage, no_plot=True)
        variables = {
            "leaves": ("leaf", shape["leaves"]),
            "place": (("merge", "corner"), (np.array(shape["icoord"]) - 5) / 10),  # leaves at 0, 1
            "distance": (("merge", "corner"), shape["dcoord"]),
            "between_members": ("model_with_members", members),
            "between_models": ("pair", between[one, other]),
            "related": ("pair", (family[one] == family[other]).astype(np.int8)),
        }
        coords = {"model": models, "family": ("model", family)}
        return xr.Dataset(variables, coords, {"sigma_s": self.sigma_s})

    def kinship(self) -> tuple[Array, Array]:
        """S between the members of each model that has several, and S between all the models."""
        training = self.training
        distances = {name: training.diagnostics[name].distances for name in self.independence}
        between_runs = _combine(distances, self.independence, self.scales)
        between_models = training.averaging @ between_runs @ training.averaging.T
        np.fill_diagonal(between_models, 0)
        return member_distances(training, between_runs), between_models

    def _typical_distance(self, name: str) -> float:
        quantity, averaging = self.training.diagnostics[name], self.training.averaging
        if self.method.scale == "esmvaltool":
            return float(np.median(quantity.distances))
        if self.method.scale == "runs" or self.training.n_models == len(self.training.votes):
            distances = quantity.distances
        elif self.method.members == "merged":
            distances = self._from_units[name] @ averaging.T
        else:
            distances = averaging @ self._from_units[name] @ averaging.T
        return _median(_pairs(distances)) if len(distances) > 1 else 0.0

    @cached_property
    def _midway(self) -> float | None:
        members, models = self.kinship()
        return sigma_between(members, _pairs(models))

    @cached_property
    def _tuned(self) -> tuple[float, float]:
        """sigma_D, and the coverage that it reaches among the training runs."""
        level, distance = self.method.coverage, self._from_truths()
        return Coverage(self.training, self.averaging, distance, self.similarity, level).search()

    def _from_truths(self) -> Array:
        """D (truth, draw, unit) from each pseudo-observation of the training runs."""
        training = self.training
        if training.draws == 1:
            return _combine(self._from_units, self.performance, self.scales).T[
                training.truths, None
            ]
        seen = [one for run in training.truths for one in training.pseudo_observations(run)]
        values = {name: [one[name].value for one in seen] for name in self.performance}
        found = np.empty((len(seen), len(self.averaging)))
        for rows in blocks(len(seen), BLOCK // 4 // len(training.votes)):
            distances = {
                name: training.diagnostics[name].distances_from_each(each[rows])
                for name, each in values.items()
            }
            combined = _combine(distances, self.performance, self.scales)
            found[rows] = _by_unit(combined, self.averaging)
        return found.reshape(len(training.truths), training.draws, -1)


def performance_weights(distance: Array, repetition: Array, sigma: ArrayLike) -> Array:
    """exp(-(distance / sigma)^2) / repetition, normalised in logs so that it cannot underflow.

    The result has `sigma`'s dimensions in front of those of `distance`.

    >>> weights = performance_weights(np.array([0.9, 1.0, 1.1]), np.ones(3), 0.03)
    >>> [f"{weight:.0e}" for weight in weights]
    ['1e+00', '2e-92', '1e-193']
    """
    excess = distance**2 - (distance**2).min(axis=-1, keepdims=True)
    weights = np.exp(np.multiply.outer(-1 / np.square(sigma), excess)) / repetition
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


class Coverage:
    """The share of withheld truths inside the central `level` range, as sigma_D varies.

    `averaging` is (unit, run), `distance` (truth, draw, unit) and `similarity` (unit, unit). A
    truth is in range if the weight at or below it reaches the lower level and the weight strictly
    below it does not reach the upper, so nothing needs sorting. Single precision is as exact as the
    models' output.
    """

    def __init__(
        self, training: Training, averaging: Array, distance: Array, similarity: Array, level: float
    ) -> None:
        groups = training.index(training.protocol.leave_out)
        if groups.max() == 0:
            raise Unsuitable(
                f"sigma_D cannot be chosen from a single {training.protocol.leave_out}: "
                "set sigma_d, or leave out less"
            )
        every = -(-len(training.target.area) // MOST_CELLS)
        target, area = training.target.values[:, ::every].T, training.target.area[::every]
        truths, draws, units = distance.shape
        self._level, self._area = level, area / area.sum()
        self._votes = np.repeat(training.truth_votes / draws, draws)  # (trial,): truths by draws
        remaining = groups != groups[training.truths, None]
        left = _by_unit(remaining, averaging).astype(np.float32)  # the share of runs that remain
        kept = left > 0
        repetition = kept.astype(np.float32) @ similarity.astype(np.float32)
        prior = np.divide(1, left * repetition, out=np.zeros_like(left), where=kept)
        #: (truth, side, unit): the prior weight in all, then below and up to the truth by cell
        self._sides = np.empty((truths, 1 + 2 * len(area), units), np.float32)
        self._sides[:, 0] = left * prior
        #: (truth, draw, unit): D^2 less that of the nearest unit that remains
        self._excess = np.empty(distance.shape, np.float32)
        for rows in blocks(truths, BLOCK // 4 // max(target.size, draws * units)):
            truth = target.T[training.truths[rows], :, None]
            sides = np.concatenate([target < truth, target <= truth], 1) & remaining[rows, None]
            self._sides[rows, 1:] = _by_unit(sides, averaging) * prior[rows, None]
            squared = distance[rows] ** 2
            squared += np.where(kept[rows, None], 0, FAR)
            self._excess[rows] = squared - squared.min(axis=-1, keepdims=True)

    def curve(self, sigmas: Array) -> Array:
        """The coverage at each of these values of sigma_D, from all the trials."""
        return self._covered(self._margins(self._sides, self._excess, sigmas), self._votes)

    def search(self) -> tuple[float, float]:
        """What `choose_sigma` would find on the whole `curve`, without working most of it out.

        Each sigma has an upper bound on its coverage. The trials that did worst at one sigma are
        tried first at the next, and any misses among them lower its bound. The search ends when
        the sigma that the bounds point to has had all of its trials, so that its bound is exact.
        """
        best = np.ones(len(SIGMAS))
        tried, complete = np.zeros((2, len(SIGMAS)), bool)
        step = max(BLOCK // 4 // self._excess.size, min(len(self._area), 8))
        draws = len(self._votes) // len(self._sides)
        suspects: tuple[Array, Array, Array] | None = None
        while True:
            chosen = choose_sigma(best, self._level)
            first = int(np.searchsorted(SIGMAS, chosen[0]))
            if complete[first]:
                return chosen
            if suspects and not tried[first]:
                some = first + np.flatnonzero(~tried[first:])[: 3 * step]
                sides, excess, votes = suspects
                best[some] = self._covered(self._margins(sides, excess, SIGMAS[some]), votes)
                tried[some] = True
            else:
                some = first + np.flatnonzero(~complete[first:])[:step]
                margins = self._margins(self._sides, self._excess, SIGMAS[some])
                best[some], complete[some] = self._covered(margins, self._votes), True
                order = np.argsort(margins[:, -1] @ self._area)
                worst = order[: 1 + int(SUSPECTS * (1 - self._level) * len(order))]
                truth, draw = np.divmod(worst, draws)
                suspects = self._sides[truth], self._excess[truth, draw, None], self._votes[worst]
                ahead = slice(first, some[-1] + 3 * step)  # these trials may rule out more
                tried[ahead] = complete[ahead]

    def _covered(self, margins: Array, votes: Array) -> Array:
        """The coverage at each sigma, if all trials other than those given hold their truth."""
        return np.asarray(1 - votes @ ((margins < 0) @ self._area))

    def _margins(self, sides: Array, excess: Array, sigmas: Array) -> Array:
        """(trial, sigma, cell): the weight by which the truth is in range; negative if outside."""
        rates = (-1 / sigmas[:, None] ** 2).astype(np.float32)
        truths, draws, units = excess.shape
        sums = np.empty((truths, sides.shape[1], draws * len(sigmas)), np.float32)
        for rows in blocks(truths, BLOCK // (draws * len(sigmas) * units)):
            exponent = excess[rows, :, None] * rates
            weights = np.exp(exponent.clip(FAINTEST, 0, out=exponent), out=exponent)
            weights = weights.reshape(len(weights), -1, units)
            if len(self._area) == 1:  # a product of such narrow matrices is slow
                sums[rows] = np.vecdot(sides[rows, :, None], weights[:, None])
            else:
                sums[rows] = sides[rows] @ weights.swapaxes(1, 2)
        shares, cells = sums[:, 1:] / sums[:, :1], len(self._area)
        below, reached = shares[:, :cells], shares[:, cells:]
        low, high = (1 - self._level) / 2 - SLACK, (1 + self._level) / 2 - SLACK
        margins = np.minimum(reached - low, np.nextafter(np.float32(high), np.float32(0)) - below)
        return np.asarray(margins.swapaxes(1, 2).reshape(truths * draws, len(sigmas), -1))


def choose_sigma(curve: Array, wanted: float) -> tuple[float, float]:
    """The smallest sigma that reaches the wanted coverage, or else the best, with its coverage."""
    first = int(np.argmax(curve >= min(wanted, curve.max()) - 1e-9))
    return float(SIGMAS[first]), float(curve[first])


def member_distances(training: Training, between_runs: Array) -> Array:
    """The mean distance between two of its members, for each model that has several."""
    counts = training.member_counts
    with_itself = ((training.averaging @ between_runs) * training.averaging).sum(axis=1)
    return np.asarray((with_itself * counts)[counts > 1] / (counts[counts > 1] - 1))


def sigma_between(members: Array, models: Array) -> float | None:
    """sigma_S midway between the mean distance of members and that of models; None without both.

    Members of one model then count mostly as copies, and two typical models mostly as independent.

    >>> sigma_between(np.array([0.1, 0.3]), np.array([0.5, 1.0, 1.5]))
    0.6
    """
    if not (len(members) and models.any()):
        return None
    return float(members.mean() + models.mean()) / 2


def one_per_institution(training: Training) -> Training:
    """Each institution's first run, with the models in order of name."""
    keep = np.zeros(len(training.votes), bool)
    keep[np.unique(training.labels["institution"], return_index=True)[1]] = True
    return training.subset(keep)


def _tests(training: Training) -> Iterator[tuple[str, Training]]:
    """The analysis's own test, and those of the paper where they differ from it."""
    unit, count = training.protocol.leave_out, len(training.votes)
    yield f"each {unit} withheld", training
    singly = replace(training, protocol=training.protocol.model_copy(update={"leave_out": "run"}))
    if training.index(unit).max() + 1 < count <= MOST_RUNS:
        yield "each run withheld", singly
    fewer = one_per_institution(singly)
    if FEWEST_INSTITUTIONS <= len(fewer.votes) < count:
        yield "one model per institution", fewer


def _mean_distances(averaging: Array, quantity: Quantity) -> Array:
    """`averaging @ quantity.distances`, without copying a fold's part of the whole matrix."""
    if len(averaging) == averaging.shape[1]:
        return quantity.distances
    if averaging.size < DENSE:
        return averaging @ quantity.distances
    quantity, runs = quantity.parent or (quantity, np.arange(averaging.shape[1]))
    units, members = np.nonzero(averaging > 0)
    entries = averaging[units, members], (units, runs[members])
    sparse = scipy.sparse.csr_array(entries, (len(averaging), len(quantity.values)))
    return np.asarray(sparse @ quantity.distances)[:, runs]


def _by_unit(values: Array, averaging: Array) -> Array:
    """The means (..., unit) of values (..., run)."""
    units, runs = averaging.shape
    if units == runs:
        return values
    return np.asarray(values.reshape(-1, runs) @ averaging.T).reshape(*values.shape[:-1], units)


def _median(values: Array) -> float:
    """The median. `np.median` takes several times as long, as it partitions more than once."""
    middle = len(values) // 2
    values = np.partition(values, middle)
    return float(
        values[middle] if len(values) % 2 else (values[:middle].max() + values[middle]) / 2
    )


def _pairs(distances: Array) -> Array:
    return distances[np.tri(len(distances), k=-1, dtype=bool)]


def _combine(
    distances: dict[str, Array], contributions: dict[str, float], scales: dict[str, float]
) -> Array:
    """The weighted mean of scaled distances. A diagnostic without spread is left out."""
    used = [name for name in contributions if scales[name] > 0]
    total = sum(contributions[name] for name in used)
    combined = np.zeros(next(iter(distances.values())).shape)
    for name in used:
        combined += distances[name] * (contributions[name] / total / scales[name])
    return combined
