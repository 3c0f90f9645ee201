"""Taking plain arrays out of an analysis's data."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from climweigh.core.analysis import Data, Use
from climweigh.core.ensemble import ledger, spans, usable
from climweigh.core.errors import ClimweighError
from climweigh.core.names import model_key
from climweigh.core.outcome import RunStatus
from climweigh.core.settings import Settings
from climweigh.core.types import Array
from climweigh.core.units import convertible
from climweigh.diagnostics.conversion import DIFFERENCES, has_units, in_units

if TYPE_CHECKING:
    import xarray as xr


class ObservedSeries(Settings):
    """One observed series."""

    observations: str = Field(description="The data set.")
    diagnostic: str = Field(description="A diagnostic with `statistic: series`.")

    @property
    def use(self) -> Use:
        """What to read."""
        return self.observations, self.diagnostic


def years_in(period: tuple[int, int]) -> Array:
    """Every year from the first of a period to its last."""
    return np.arange(period[0], period[1] + 1)


def measured_in(data: Data, use: Use, *accepted: str) -> "xr.Dataset":
    """A diagnostic in the first of the accepted units that its own convert to.

    One that states no units is taken to be in those that its setting documents.
    """

    runs = data[use]
    if not (accepted and has_units(runs)):
        return runs
    for units in accepted:
        if convertible(runs.attrs["units"], units):
            return in_units(runs, units, DIFFERENCES)
    raise ClimweighError(
        f"'{use[1]}' of '{use[0]}' is in {runs.attrs['units']}, but {' or '.join(accepted)} is "
        "needed here. Name another diagnostic, or correct the data set's `units`."
    )


def annual(data: Data, use: Use, years: Array | None = None, *units: str) -> "xr.Dataset":
    """Every run of a series, (run, year), in one of the `units` if any are given.

    Given `years`, it has NaN for those that it lacks.
    """
    runs = measured_in(data, use, *units)
    if set(runs.value.dims) != {"run", "year"}:
        raise ClimweighError(
            f"'{use[1]}' of '{use[0]}' must be an annual series of one area: give it "
            "`statistic: series`."
        )
    part = runs[["value"]].transpose("run", "year")
    if years is not None:
        part = part.reindex(year=years)
    return part.fillna(np.nan).assign_attrs(runs.attrs)  # R's missing value would raise warnings


def observed_series(data: Data, use: Use, years: Array, *units: str, gaps: bool = False) -> Array:
    """The one series of a data set in these years. Without `gaps`, all must be there."""

    runs = annual(data, use, years, *units)
    if runs.sizes["run"] != 1:
        raise ClimweighError(f"'{use[0]}' has {runs.sizes['run']} runs, but must be one series.")
    if fault := runs.fault.values[0]:
        raise ClimweighError(f"'{use[0]}' {fault}.")
    values = np.asarray(runs.value.values[0], float)
    if np.isnan(values).any() and not gaps:
        raise ClimweighError(
            f"'{use[0]}' has no {use[1]} for {spans(years[np.isnan(values)])}. Choose other years, "
            "or another data set."
        )
    return values


def model_means(models: Array, values: Array) -> dict[str, float]:
    """The mean over each model's members, by `model_key`: one vote for each model."""
    keys = np.array([model_key(model) for model in models])
    return {str(key): float(values[keys == key].mean()) for key in np.unique(keys)}


def with_sensitivity(
    dataset: str, runs: "xr.Dataset", sensitivities: "xr.Dataset"
) -> tuple["xr.Dataset", Array, list[RunStatus]]:
    """The sound runs that have a sensitivity, that value for each, and the status of every run."""
    from climweigh.diagnostics.join import join_by_run

    if sensitivities.value.ndim != 1:
        raise ClimweighError(f"The sensitivity of '{dataset}' must be one number for each run.")
    runs, known = join_by_run({"predictor": runs, "sensitivity": sensitivities}).values()
    return usable(runs), usable(known).value.values, ledger(runs, dataset)
