"""Sensitivity from several lines of evidence that share F2x and zeta, and tests of it."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from climweigh.core.analysis import Data, Use
from climweigh.core.changes import set_setting
from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError, about, suggest
from climweigh.core.outcome import Estimate, Evidence, Finding, Outcome, SteppedAside
from climweigh.core.settings import Names, Settings, validated
from climweigh.core.types import Array
from climweigh.inference.inputs import Input, Spread, terms_behind
from climweigh.inference.likelihood import Likelihood, combine_data, log_normal, log_of
from climweigh.inference.posterior import Grid, Posterior
from climweigh.inference.priors import Prior
from climweigh.sensitivity.bayesian import Bayesian, Item, sort_items
from climweigh.sensitivity.evidence import (
    LABELS,
    LineLikelihood,
    SensitivityCurve,
    SharedParameters,
    describe_posterior,
    sensitivity_axis,
    sensitivity_estimate,
)
from climweigh.sensitivity.lines import AnyLine

CITATIONS = (
    "Annan and Hargreaves 2006, Geophys. Res. Lett. 33, L06704",
    "Sherwood et al. 2020, Rev. Geophys. 58",
)
CONFLICT = 0.01  # of a line's peak likelihood: three SDs, if it is normal

COMBINED, ENVELOPE = "combined evidence", "span of the tests"  # the methods of two rows


class SynthesisPrior(Prior):
    """A prior on S or on the feedback, independent of F2x."""

    of: Literal["S", "feedback"] = Field("S", description="The quantity that it describes.")


class RobustnessTest(Settings):
    """A test of robustness: the main calculation with something replaced."""

    use: Names | None = Field(None, min_length=1, description="Other lines to combine.")
    prior: SynthesisPrior | None = Field(None, description="Another prior.")
    forcing_2x: Input | None = Field(None, description="Another F2x.")
    zeta: Input | None = Field(None, description="Another zeta.")
    change: dict[str, dict[str, Any]] = Field(
        {}, description="By line, the settings to replace, as dotted paths like those of `vary`."
    )
    envelope: bool = Field(True, description="Whether the envelope spans this test.")

    def changes(self) -> dict[tuple[str, ...], Any]:
        """The new value of each setting that the test replaces, by its path in the synthesis."""
        whole = self.model_dump(include={"use", "prior", "forcing_2x", "zeta"})
        changes: dict[tuple[str, ...], Any] = {
            (key,): value for key, value in whole.items() if value is not None
        }
        for line, own in self.change.items():
            changes |= {("lines", line, *path.split(".")): value for path, value in own.items()}
        return changes


@dataclass(frozen=True)
class LineInConflict(Finding):
    """Under the posterior, a line's likelihood is only a small share of its peak."""

    line: str
    share: float


@dataclass(frozen=True)
class UnusedLine(Finding):
    """A line is in neither the main calculation nor any test."""

    line: str


@dataclass(frozen=True)
class EnvelopeOfTests(Finding):
    """The outermost percentiles of some calculations, which make no distribution."""

    envelope: Estimate
    spanned: list[str]


@dataclass(frozen=True, kw_only=True)
class SynthesisOutcome(Outcome):
    """The posterior and its tests. The curves are scaled to a peak of 1."""

    likelihoods: dict[str, SensitivityCurve]  #: by line
    posterior: SensitivityCurve


class Synthesis(Bayesian):
    """Sensitivity from several lines of evidence (Sherwood et al. 2020)."""

    kind: Literal["synthesis"]
    lines: dict[str, AnyLine] = Field(
        min_length=1, max_length=50, description="The lines of evidence, by name."
    )
    use: Names | None = Field(None, min_length=1, description="The lines to combine; default all.")
    prior: SynthesisPrior = Field(
        description="The prior on S, or with `of: feedback` on the feedback."
    )
    forcing_2x: Input = Field(4.0, description="F2x, W m-2, which all lines share.")
    zeta: Input = Field(0.0, description="ECS / S - 1, which the lines in equilibrium share.")
    ceiling: PositiveFloat | None = Field(
        None, description="Give S, and likewise ECS, on the condition that it is below this, K."
    )
    leave_out: bool = Field(True, description="Test the main setting without each line in turn.")
    tests: dict[str, RobustnessTest] = Field(
        {}, max_length=50, description="Further tests of the main setting, by name."
    )
    thresholds: list[float] = Field([], description="Give the probability of S above these, K.")
    resolution: int = Field(1, ge=1, le=3, description="Divides the steps of all grids.")

    @model_validator(mode="after")
    def _combines_each_datum_once(self) -> Self:
        if taken := self.tests.keys() & {COMBINED, ENVELOPE}:
            raise ValueError(f"a test cannot be named '{min(taken)}', which names another result.")
        try:
            self._require_lines(self.combined)
            for shared in self.forcing_2x, self.zeta:
                terms_behind(shared, {})
            combine_data(
                self.held(), *(self.lines[name].stated_data(name) for name in self.combined)
            )
            for name, test in self.tests.items():
                with about(f"test '{name}'"):
                    self.under(test)
        except ClimweighError as error:
            raise ValueError(str(error)) from None
        return self

    def _require_lines(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.lines:
                raise ClimweighError(f"no line is named '{name}'. {suggest(name, self.lines)}")

    @property
    def combined(self) -> list[str]:
        """The names of the lines that are combined."""
        return self.use or list(self.lines)

    def under(self, test: RobustnessTest) -> "Synthesis":
        """These settings with a test's changes, checked afresh as a variant's are."""
        self._require_lines(test.change)
        content = self.model_dump(exclude={"tests"})
        for path, value in test.changes().items():
            set_setting(content, path, value)
        return validated(Synthesis, content)

    def all_tests(self) -> dict[str, RobustnessTest]:
        """Each line left out, then the study's own tests."""
        names = self.combined if self.leave_out and len(self.combined) > 1 else []
        without = {
            f"without {name}": RobustnessTest(use=[other for other in names if other != name])
            for name in names
        }
        return without | self.tests

    def uses(self) -> list[Use]:
        cases = [self, *map(self.under, self.tests.values())]
        return [use for case in cases for name in case.combined for use in case.lines[name].uses()]

    def estimate(self, data: Data) -> SynthesisOutcome:
        """S and ECS under the lines in use; for the main setting, also the tests of robustness."""
        main = combine(self, data)
        found, items = describe_posterior(
            main.effective(), main, method=COMBINED, headline=True, thresholds=self.thresholds
        )
        assert found.distribution
        items = [
            *dict.fromkeys(item for line in main.lines.values() for item in line.items),
            *items,
        ]
        if main.shared.stretch.size > 1 or main.shared.stretch.item() != 1:
            equilibrium = replace(main.equilibrium(), moments=found.distribution.moments)
            items.append(sensitivity_estimate(equilibrium, COMBINED, "ECS"))
        axis = main.posterior.grid.axes["S"]
        density = main.posterior.grid.integrate(main.posterior.density, keep=("S",))
        items += _mode_and_range(axis, density, found.distribution)
        # Likelihoods that barely overlap still multiply to a narrow posterior, which none supports.
        shares = {name: main.agreement(name) for name in main.lines}
        items += [LineInConflict(name, share) for name, share in shares.items() if share < CONFLICT]
        items += self.prior_findings()
        if data.detailed:
            used = {
                *self.combined,
                *(name for test in self.tests.values() for name in test.use or ()),
            }
            items += [UnusedLine(name) for name in self.lines if name not in used]
            items += self._run_tests(main, found, data)
        shown = axis <= max(10.5, 1.3 * found.p95)
        return SynthesisOutcome(
            **sort_items(items),
            citations=list(CITATIONS),
            likelihoods={
                name: SensitivityCurve(axis[shown], main.marginal_likelihood(name)[shown])
                for name in main.lines
            },
            posterior=SensitivityCurve(axis[shown], (density / density.max())[shown]),
        )

    def _run_tests(self, main: "JointPosterior", headline: Estimate, data: Data) -> Iterator[Item]:
        spanned = [headline]
        for name, test in self.all_tests().items():
            same_grid = test.prior is None and test.forcing_2x is None and test.zeta is None
            known = {
                key: line
                for key, line in main.lines.items()
                if same_grid and key not in test.change
            }
            try:
                case = combine(self.under(test), data, known)
                found, items = describe_posterior(
                    case.effective(), case, method=name, thresholds=self.thresholds
                )
            except ClimweighError as error:
                if name in self.tests:
                    raise ClimweighError(f"test '{name}': {error}") from None
                yield SteppedAside(str(error).rstrip("."), method=name)
                spanned.clear()  # an envelope that left out the widest test would mislead
                continue
            yield from items
            if test.envelope and spanned:
                spanned.append(found)
        if len(spanned) > 1:
            envelope = _envelope(spanned)
            yield from (envelope, EnvelopeOfTests(envelope, [one.method for one in spanned]))


def _envelope(spanned: list[Estimate]) -> Estimate:
    return Estimate(
        method=ENVELOPE,
        quantity="S",
        units="K",
        label=LABELS["S"],
        kind="envelope",
        p05=min(one.p05 for one in spanned),
        p17=min(one.p17 for one in spanned),
        p83=max(one.p83 for one in spanned),
        p95=max(one.p95 for one in spanned),
    )


def _mode_and_range(axis: Array, density: Array, marginal: Distribution) -> Iterator[Evidence]:
    """The mode, from a parabola through the grid's three highest points, and the 95% range."""
    peak = int(density.argmax())
    mode = axis[peak]
    if 0 < peak < len(axis) - 1:
        curvature, slope, _ = np.polyfit(axis[peak - 1 : peak + 2], density[peak - 1 : peak + 2], 2)
        mode = -slope / (2 * curvature)
    low, high = marginal.quantile([0.025, 0.975])
    for name, value in {"2.5% point": low, "mode": mode, "97.5% point": high}.items():
        yield Evidence(f"{name} of S", float(value), "summary", COMBINED)


@dataclass(frozen=True)
class JointPosterior:
    """A posterior whose axes are S and the normal scores of F2x and zeta."""

    posterior: Posterior
    shared: SharedParameters
    support: tuple[float, float]  #: of the prior, in S; at the median F2x for one on the feedback
    lines: dict[str, LineLikelihood]
    nuisance: Array  #: the log prior of F2x and zeta
    ceiling: float

    @property
    def proper(self) -> bool:
        """Whether the prior is proper."""
        return self.posterior.proper

    def effective(self) -> Distribution:
        """The distribution of the effective sensitivity, S."""
        return self._under_ceiling(self.posterior.marginal("S"))

    def equilibrium(self) -> Distribution:
        """The distribution of ECS = S (1 + zeta), which is a mixture over the nodes of zeta."""
        grid, stretches = self.posterior.grid, self.shared.stretch.ravel()
        axis, joint = grid.axes["S"], grid.integrate(self.posterior.density, keep=("S", "zeta"))
        below = np.cumsum(np.diff(axis)[:, None] * (joint[1:] + joint[:-1]), axis=0)
        values = sensitivity_axis((0, axis[-1] * stretches.max()), 0.005)
        total = sum(
            np.interp(values / stretch, axis[1:], column, left=0)
            for stretch, column in zip(stretches, below.T, strict=True)
        )
        cumulative = np.asarray(total) - np.min(total)
        return self._under_ceiling(Distribution(values, cumulative / cumulative[-1]))

    def marginal_likelihood(self, name: str) -> Array:
        """One line's likelihood of S alone, scaled to a peak of 1."""
        log = self.lines[name].log + self.nuisance
        curve = self.posterior.grid.integrate(np.exp(log - log.max()), keep=("S",))
        return np.asarray(curve / curve.max())

    def agreement(self, name: str) -> float:
        """One line's likelihood over its peak, averaged over the posterior."""
        log = self.lines[name].log
        return float(
            self.posterior.grid.integrate(self.posterior.density * np.exp(log - log.max()))
        )

    def _under_ceiling(self, whole: Distribution) -> Distribution:
        if (share := float(whole.cdf(self.ceiling))) == 0:
            raise ClimweighError(
                f"No probability is left below the `ceiling`, {self.ceiling:g} K. Check it, the "
                "prior, and the lines' values and units."
            )
        values = np.minimum(whole.values, self.ceiling)
        return Distribution(values, np.minimum(whole.cumulative / share, 1))


def combine(
    settings: Synthesis, data: Data, known: Mapping[str, LineLikelihood] | None = None
) -> JointPosterior:
    """The prior times the likelihood of each line that the settings use.

    `known` holds the lines whose likelihood has been found already, on the same grid.
    """
    prior, fineness = settings.prior, settings.resolution
    forcing_2x = Spread.of(settings.forcing_2x, "forcing_2x").require_positive()
    zeta = Spread.of(settings.zeta, "zeta")
    if zeta.at(-2.5) <= -1:
        raise ClimweighError("zeta must be above -1, as ECS = S (1 + zeta). Give it `lower: -1`.")
    axes = {
        "S": sensitivity_axis(prior.support if prior.of == "S" else (0, math.inf), 0.01 / fineness),
        "forcing_2x": forcing_2x.scores(0.625 / fineness),
        "zeta": zeta.scores(0.25 / fineness),
    }
    grid = Grid(axes)
    stretch = 1 + zeta.at(grid["zeta"])
    sensitivity, forcings = grid["S"], forcing_2x.at(grid["forcing_2x"])
    nuisance = log_normal(grid["forcing_2x"], 0, 1) + log_normal(grid["zeta"], 0, 1)
    nuisance = np.where(stretch > 0, nuisance, -np.inf)
    if prior.of == "S":
        log_prior = prior.log_on(sensitivity) + nuisance
    else:
        slope = forcings / sensitivity**2
        log_prior = prior.log_density(-forcings / sensitivity) + nuisance + np.log(slope)
    posterior = Posterior.before(grid, log_prior, settings.held(data), proper=prior.proper)
    of_sensitivity = log_of(grid.integrate(np.exp(log_prior), keep=("S",)))
    shared = SharedParameters(sensitivity, forcings, stretch.clip(1e-6), fineness, of_sensitivity)
    lines = {}
    for name in settings.combined:
        line = settings.lines[name]
        with about(f"line '{name}'"):
            lines[name] = found = (known or {}).get(name) or line.likelihood(name, shared, data)
        posterior = posterior.update(Likelihood(found.log, line.stated_data(name) + found.data))
    (low, high), ceiling = _support(prior, float(forcing_2x.at(0))), settings.ceiling or math.inf
    return JointPosterior(posterior, shared, (low, min(high, ceiling)), lines, nuisance, ceiling)


def _support(prior: SynthesisPrior, forcing_2x: float) -> tuple[float, float]:
    low, high = prior.support
    if prior.of == "S":
        return low, high
    if low >= 0:
        raise ClimweighError("The prior allows no stable feedback. A stable one is negative.")
    return -forcing_2x / low, -forcing_2x / high if high < 0 else math.inf
