"""What a method is: something fitted to training runs that predicts from an observation.

A method sees nothing but its `Training`, and tunes whatever it tunes inside `fit`. The
perfect-model test can therefore take any method, and the withheld truth cannot leak into it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np
from pydantic import ValidationError

from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError, Unsuitable
from climweigh.core.outcome import Finding
from climweigh.core.settings import Settings, explain
from climweigh.core.types import Array
from climweigh.validation.training import Observation, Quantity, Training

if TYPE_CHECKING:
    import xarray as xr
    from pydantic._internal._model_construction import ModelMetaclass

    from climweigh.validation.perfect_model import Trials
else:
    ModelMetaclass = type(Settings)


class Fit(ABC):
    """A method that has seen its training runs."""

    #: Whether `predict` gives the same whatever is observed, so that a test need ask only once.
    ignores_observation: ClassVar[bool] = False

    @abstractmethod
    def predict(self, observation: Observation) -> Distribution:
        """The distribution of each of the target's elements, within the target's bounds."""

    def predict_for_scoring(self, observation: Observation) -> Distribution:
        """Like `predict`, but it may be coarser, since a test averages over many predictions."""
        return self.predict(observation)

    def predict_each_for_scoring(
        self, observations: Sequence[Observation]
    ) -> Iterable[Distribution]:
        """`predict_for_scoring` for all of a fold's truths, which some fits do faster together."""
        return map(self.predict_for_scoring, observations)

    def median(self, observation: Observation) -> float:
        """The median of a target that is one number, which some fits find with less work."""
        return float(self.predict(observation)[0].quantile(0.5))

    def with_target(self, target: Quantity) -> "Fit | None":
        """The fit for another target of the same runs, if it can share this one's work."""
        return None

    def trajectories(self, observation: Observation, count: int) -> Array | None:
        """(trajectory, year): possible courses of a target that is one series, if it has those."""
        return None

    def predictor_given(self, name: str, target: Array) -> Distribution | None:
        """A predictor's distribution at each of these values of the target.

        It is None unless the fit regresses the predictors on the target.
        """
        return None

    def parameters(self, observation: Observation | None) -> dict[str, float]:
        """Fitted values by name, for `evidence.csv`."""
        return {}

    def findings(self, observation: Observation | None) -> list[Finding]:
        """What a reader should be told about this fit."""
        return []


class WeightedFit(Fit):
    """A fit that weights the training runs. Its weights serve any other target too."""

    def __init__(self, training: Training) -> None:
        self.training = training

    @abstractmethod
    def weights(self, observation: Observation) -> Array:
        """A weight for each training run, summing to 1 along the last axis."""

    def predict(self, observation: Observation) -> Distribution:
        weights = self.weights(observation)[..., np.newaxis, :]
        return Distribution.from_sample(self.training.target.values.T, weights)

    def family_tree(self) -> "xr.Dataset | None":
        """How alike the method takes the models to be, if it measures that."""
        return None


class _MethodType(ModelMetaclass):
    """Makes a bad setting in a method's constructor a `ClimweighError`, as it is in a study."""

    def __call__(cls, *arguments: Any, **settings: Any) -> Any:
        try:
            return super().__call__(*arguments, **settings)
        except ValidationError as error:
            raise ClimweighError(f"{cls.__name__}: {explain(error, settings)}") from None


class Method(Settings, ABC, metaclass=_MethodType):
    """A way to predict a target from observed predictors. Its fields are its settings.

    A subclass sets `name` and defines `fit`. All else is optional. `docs/python.md` has an example.
    """

    name: ClassVar[str]
    title: ClassVar[str] = ""  #: its name in figures and sentences, if not `name`
    cites: ClassVar[tuple[str, ...]] = ()
    needs_observation: ClassVar[bool] = True
    #: Whether it reads the whole record of annual temperature, and not predictors.
    reads_record: ClassVar[bool] = False
    #: Whether it is fitted in the stage `weight_models`, and not in `fit_constraints`.
    gives_weights: ClassVar[bool] = False
    #: Whether it draws the line through the models, and leads if the default headline cannot serve.
    plain_regression: ClassVar[bool] = False
    #: Whether it runs in an analysis that lists no `methods`.
    runs_by_default: ClassVar[bool] = True
    #: Whether it builds on the method that leads the analysis, which `following` gives it.
    follows_leader: ClassVar[bool] = False
    #: Whether it chooses a few runs, which are then the same for every target.
    chooses_runs: ClassVar[bool] = False
    #: The settings that state something about the target, and so suit no other.
    of_target: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def fit(self, training: Training) -> Fit:
        """Learn from the training runs, or raise `Unsuitable` with the reason."""

    @property
    def needs_predictors(self) -> bool:
        """Whether it has nothing to go on in an analysis without predictors."""
        return self.needs_observation and not (self.reads_record or self.observed_diagnostics())

    @property
    def weighs_by_observations(self) -> bool:
        """Whether any weights that it gives come from comparing every run with the observations."""
        return self.needs_observation and not (self.follows_leader or self.chooses_runs)

    @property
    def takes_censored_target(self) -> bool:
        """Whether `fit` can use runs whose target is infinite. By default only weightings can."""
        return self.gives_weights

    @property
    def takes_censored_predictors(self) -> bool:
        """Whether `fit` can use runs with an infinite predictor. It can if it ignores them."""
        return not self.needs_observation

    @property
    def why_untestable(self) -> str:
        """Why the perfect-model test would say nothing of it, if that is so."""
        return ""

    def beside(self, methods: Iterable["Method"]) -> Self:
        """The method, with any settings that it takes from the others of its analysis."""
        return self

    def following(self, leader: "Method", fit: Callable[[Training], Fit]) -> Self:
        """The method, built on the `leader`. `fit` fits the leader, or reuses its fit."""
        return self

    def predict_mean(self, training: Training, observation: Observation) -> Distribution:
        """Its prediction of the mean over the target's cells.

        A method that chooses runs still chooses them for all the cells, and not for their mean.
        """
        if not self.chooses_runs:
            return self.fit_if_suitable(training.of_mean_target()).predict(observation)[0]
        weights = cast(WeightedFit, self.fit_if_suitable(training)).weights(observation)
        return Distribution.from_sample(training.target.area_means, weights)

    def require_possible(self, training: Training) -> None:
        """Refuse settings that ask what the whole ensemble cannot give."""

    def require_suitable(self, training: Training) -> None:
        """Raise `Unsuitable` if it lacks predictors, or cannot take the runs that are censored."""
        if self.needs_predictors and not training.predictors:
            raise Unsuitable("it needs `predictors`")
        if training.target.is_censored and not self.takes_censored_target:
            raise Unsuitable(
                "it needs a value of the target from every run, and some have not crossed by "
                f"{training.target.censored_at:g}"
            )
        for name in (*training.predictors, *self.observed_diagnostics(), *self.model_diagnostics()):
            quantity = training.diagnostics[name]
            if quantity.is_censored and not self.takes_censored_predictors:
                raise Unsuitable(
                    f"it needs a value of '{name}' from every run, and some have not crossed by "
                    f"{quantity.censored_at:g}"
                )

    def fit_if_suitable(self, training: Training) -> Fit:
        """`fit`, after `require_suitable`. Analyses call this."""
        self.require_suitable(training)
        return self.fit(training)

    def for_another_target(self) -> Self:
        """The method with its `of_target` settings back at their defaults."""
        defaults = {name: type(self).model_fields[name].default for name in self.of_target}
        return self.model_copy(update=defaults)

    def observed_diagnostics(self) -> list[str]:
        """Diagnostics beyond the predictors that the method compares with observations."""
        return []

    def model_diagnostics(self) -> list[str]:
        """Further diagnostics that it needs of the models alone."""
        return []

    def with_each_diagnostic_alone(self, training: Training) -> dict[str, Self]:
        """The method restricted to each of its diagnostics in turn, if that is worth showing."""
        return {}

    def skill_by_size(self, training: Training, baseline: "Trials") -> "xr.Dataset | None":
        """Its scores for several sizes of subset. `baseline` holds the trials of equal votes."""
        return None

    def tuning_curves(self, training: Training, baseline: "Trials") -> "xr.Dataset | None":
        """Its scores (test, setting) at fixed values of a parameter that it tunes, if it has one.

        `baseline` holds the trials of equal votes. The attribute `parameter` names the setting as
        `Fit.parameters` does.
        """
        return None
