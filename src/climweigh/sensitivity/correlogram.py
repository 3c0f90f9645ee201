"""Autocorrelation against lag in one climate model, with the forced response removed in three ways.

Psi takes the autocorrelation of a detrended historical record to be that of unforced variability.
A model with many members and a control run can show whether it is.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from climweigh.core.analysis import Analysis, Data, Use
from climweigh.core.distribution import Distribution
from climweigh.core.ensemble import exclude, ledger, spans, usable
from climweigh.core.errors import ClimweighError, some
from climweigh.core.outcome import Estimate, Evidence, Outcome, RunStatus
from climweigh.core.settings import Years
from climweigh.core.types import Array
from climweigh.diagnostics import statistics
from climweigh.sensitivity.reading import annual, years_in

if TYPE_CHECKING:
    import xarray as xr

DETRENDED, RESIDUAL, CONTROL = "linear trend removed", "members' mean removed", "control run"
QUANTITY = "lag-1 autocorrelation"


@dataclass(frozen=True, kw_only=True)
class CorrelogramOutcome(Outcome):
    """The autocorrelation of each stretch of years, by the way in which it was made unforced."""

    model: str
    members: int
    window: int  #: the years in a stretch
    curves: dict[str, Array]  #: (stretch, lag), from a lag of 0


class Correlogram(Analysis):
    """Autocorrelation against lag: detrended, less the members' mean, and in a control run."""

    kind: Literal["correlogram"]
    ensemble: str = Field(description="An ensemble of one model, with two members or more.")
    series: str = Field(description="A diagnostic with `statistic: series`, of the forced runs.")
    control: str | None = Field(None, description="The same of the control run, if there is one.")
    period: Years = Field(description="The years of the forced runs to use.")
    window: int = Field(
        55, ge=10, description="The years in a stretch. A run is cut into these from its end."
    )
    lags: int = Field(20, ge=1, description="The longest lag, in years.")

    @model_validator(mode="after")
    def _stretches_fit(self) -> Self:
        if self.window > (length := self.period[1] - self.period[0] + 1):
            raise ValueError(
                f"a window of {self.window} years does not fit in a period of {length}. "
                "Shorten the `window`."
            )
        if 2 * self.lags > self.window:
            raise ValueError(
                f"a lag of {self.lags} years is over half the window of {self.window}. "
                f"Set `lags` to {self.window // 2} or less."
            )
        return self

    def uses(self) -> list[Use]:
        return [(self.ensemble, name) for name in (self.series, self.control) if name]

    def estimate(self, data: Data) -> CorrelogramOutcome:
        """Each way's spread of the lag-1 autocorrelation over stretches, and how far they part."""
        members, statuses = self._members(data)
        forced = members.value.values
        stretches = {
            DETRENDED: cut(forced, self.window),
            RESIDUAL: cut(forced - forced.mean(axis=0), self.window),
        }
        if self.control:
            stretches[CONTROL] = self._control(data, self.control)
        curves = {way: self._correlate(way, own) for way, own in stretches.items()}
        estimates = [
            Estimate.of(
                Distribution.from_sample(own[:, 1]),
                method=way,
                quantity=QUANTITY,
                units="",
                label=QUANTITY.capitalize(),
                headline=way == DETRENDED,
                n_models=1,
            )
            for way, own in curves.items()
        ]
        gap = float(np.ptp([one.mean for one in estimates]))
        return CorrelogramOutcome(
            estimates=estimates,
            evidence=[
                Evidence(f"largest gap between the mean {QUANTITY}s", gap, "summary"),
                *(Evidence("stretches", len(own), "count", way) for way, own in curves.items()),
            ],
            runs=statuses,
            model=str(members.model.values[0]),
            members=len(forced),
            window=self.window,
            curves=curves,
        )

    def _members(self, data: Data) -> tuple["xr.Dataset", list[RunStatus]]:
        """The runs that have every year of the period, and the status of all."""

        years = years_in(self.period)
        runs = annual(data, (self.ensemble, self.series), years)
        if len(models := sorted(set(usable(runs).model.values))) > 1:
            raise ClimweighError(
                f"'{self.ensemble}' has {len(models)} models ({some(models, 4)}), but a "
                "correlogram is of one. Choose it with the ensemble's `models`."
            )
        gaps = np.isnan(runs.value.values)
        runs = exclude(runs, [f"lacks {spans(years[row])}" if row.any() else "" for row in gaps])
        if (count := usable(runs).sizes["run"]) < 2:
            raise ClimweighError(
                f"A correlogram needs two members or more with every year of {spans(years)}, and "
                f"'{self.ensemble}' has {count}. Change the `period`, or the ensemble's `members`."
            )
        return usable(runs), ledger(runs, self.ensemble)

    def _control(self, data: Data, name: str) -> Array:
        """The whole stretches of the control runs. One that several members share counts once."""

        runs = usable(annual(data, (self.ensemble, name))).value.values
        whole = [
            stretch
            for run in runs
            for stretch in cut(
                run[: np.flatnonzero(np.isfinite(run)).max(initial=-1) + 1], self.window
            )
            if np.isfinite(stretch).all()
        ]
        if not whole:
            raise ClimweighError(
                f"'{name}' of '{self.ensemble}' has no {self.window} years without a gap. Shorten "
                "the `window`, or leave out `control`."
            )
        return np.unique(whole, axis=0)

    def _correlate(self, way: str, stretches: Array) -> Array:
        anomalies = statistics.anomalies(stretches, detrend=way == DETRENDED)
        if (np.ptp(anomalies, axis=1) < 1e-9).any():
            raise ClimweighError(
                f"'{self.ensemble}' has {self.window} years that do not vary ({way}), and so have "
                "no autocorrelation. Check whether its members are copies, or constant."
            )
        lagged = (statistics.autocorrelation(anomalies, lag=k + 1) for k in range(self.lags))
        return np.column_stack([np.ones(len(stretches)), *lagged])


def cut(series: Array, window: int) -> Array:
    """Runs (..., year) as stretches that do not overlap. Spare years at the start are left out.

    >>> cut(np.arange(5), 2).tolist()
    [[1, 2], [3, 4]]
    """
    return series[..., series.shape[-1] % window :].reshape(-1, window)
