"""Joining historical runs to their scenarios."""

from collections.abc import Mapping, Sequence

import xarray as xr

from climweigh.core.ensemble import inherit, remark
from climweigh.core.types import Repair
from climweigh.sources.members import Run


def pairing_faults(runs: Mapping[str, Sequence[Run]]) -> dict[Run, str]:
    """For every run of any of the experiments, what it lacks. No other member stands in."""
    faults = {run: "" for listed in runs.values() for run in listed}
    for experiment, listed in runs.items():
        for run in faults.keys() - set(listed):
            faults[run] = f"no {experiment} run of this member"
    return faults


def join_experiments(historical: xr.DataArray, scenario: xr.DataArray) -> xr.DataArray:
    """Join the same runs of two experiments. A scenario counts from its first year on."""
    scenario = scenario.sel(run=historical.run)
    past, future = xr.align(historical, scenario.reset_coords(drop=True), join="outer")
    begun = future.notnull().cumsum("year") > 0
    overlaps = (begun & past.notnull()).sum("year").values
    note = "repaired: the scenario replaces {} overlapping historical year(s)"
    joined = remark(
        past.where(~begun, future),
        [Repair(note.format(count)) if count else "" for count in overlaps],
    )
    return inherit(joined, scenario).assign_attrs(historical.attrs)
