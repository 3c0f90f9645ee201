"""When a series first passes a value: the year of a crossing, and the years at a warming level."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from climweigh.core import least_squares
from climweigh.core.ensemble import exclude, remark, spans
from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array

if TYPE_CHECKING:
    import xarray as xr

    from climweigh.diagnostics.periods import WarmingLevel

#: Runs of one experiment differ by up to this many years in where they start and end.
SLACK = 5
#: In K. A gap cannot hide a warming level if the windows on both sides are this far short of it.
SAFELY_SHORT = 0.5


@dataclass(frozen=True)
class MovingMeans:
    """One run's moving means, from its first year with a value to its last."""

    starts: Array  #: the first year of each window
    means: Array  #: NaN where a window lacks too many years
    missing: Array  #: the years without a value

    @classmethod
    def of(
        cls, years: Array, values: Array, length: int, coverage: float = 1.0
    ) -> MovingMeans | None:
        """The windows of a series of consecutive years, or None if it has no whole one."""
        held = np.flatnonzero(np.isfinite(values))
        if len(held) == 0 or held[-1] - held[0] + 1 < length:
            return None
        years, values = (one[held[0] : held[-1] + 1] for one in (years, values))
        windows = sliding_window_view(values, length)
        whole = np.isfinite(windows).mean(axis=1) >= coverage - 1e-9
        means = np.where(whole, least_squares.mean(windows), np.nan)
        return cls(years[: len(means)], means, years[np.isnan(values)]) if whole.any() else None

    def first(self, passed: Array) -> float:
        """The first year of the first window that has `passed`, or infinity."""
        return float(self.starts[passed.argmax()]) if passed.any() else np.inf

    def unknown_before(self, year: float) -> Array:
        """The positions of the windows that start before this year and have no mean."""
        return np.flatnonzero(np.isnan(self.means) & (self.starts < year))


def _windows_by_run(
    series: xr.Dataset, length: int, coverage: float = 1.0
) -> tuple[dict[int, MovingMeans], list[str]]:
    """The windows of each sound run that has any, by its position; and a fault for the others."""
    held = series.year.values
    years = np.arange(held.min(), held.max() + 1) if len(held) else held
    values = series.value.reindex(year=years).transpose("run", "year").values
    sound = np.flatnonzero(series.fault.values == "").tolist()
    found = {run: MovingMeans.of(years, values[run], length, coverage) for run in sound}
    lack = (
        "has no value in the years searched" if length == 1 else f"has no {length} years in a row"
    )
    faults = ["" if found.get(run) else lack for run in range(len(values))]
    return {run: windows for run, windows in found.items() if windows}, faults


def _usual_span(series: xr.Dataset, windows: dict[int, MovingMeans]) -> tuple[int, int]:
    """The first years of the first and of the last window that the median model has."""
    by_model: dict[str, list[int]] = {}
    for run, own in windows.items():
        by_model.setdefault(series.model.values[run], []).extend(own.starts[[0, -1]])
    firsts, lasts = (sorted(map(end, by_model.values())) or [0] for end in (min, max))
    return int(firsts[len(firsts) // 2]), int(lasts[(len(lasts) - 1) // 2])


def crossing_years(
    series: xr.Dataset, value: float, *, above: bool, window: int, coverage: float
) -> xr.Dataset:
    """The middle year of each run's first window whose mean is above or below the value.

    All runs are searched up to the same year, which is the attribute `censored_at`. A run that has
    not crossed by then has infinity. A run that ends well before the others is excluded even if it
    has crossed, since keeping only the short runs that cross would favour early years. A run
    that is beyond the value from the start has its first year, since dropping it would favour late
    ones.
    """
    windows, faults = _windows_by_run(series, window, coverage)
    usual_first, usual_last = _usual_span(series, windows)
    middle, side = window // 2, f"{'above' if above else 'below'} {value:g}"
    passed = {
        run: own.means > value if above else own.means < value for run, own in windows.items()
    }
    if passed and all(own[0] for own in passed.values()):
        raise ClimweighError(
            f"Every run is {side} {series.attrs['units']}".strip()
            + " from its first year, so none crosses that value. Check `above`, `below` and "
            "`units`, give a `baseline` if the value is a change, or start the `period` earlier."
        )
    starts, notes = np.full(len(faults), np.nan), [""] * len(faults)
    for run, own in windows.items():
        starts[run] = own.first(passed[run])
        if own.starts[-1] < usual_last - SLACK:
            faults[run] = (
                f"ends in {own.starts[-1] + window - 1}, but the runs are searched to "
                f"{usual_last + window - 1} (see `period`)"
            )
        elif len(own.unknown_before(min(starts[run], usual_last + 1))):
            faults[run] = f"could have crossed in the missing {spans(own.missing)} (see `period`)"
        elif passed[run][0]:
            notes[run] = f"already {side} in {own.starts[0] + middle}, when the search starts"
        elif own.starts[0] > usual_first + SLACK:
            notes[run] = f"searched only from {own.starts[0] + middle}"
    used = [run for run in windows if not faults[run]]
    last = min([usual_last, *(int(windows[run].starts[-1]) for run in used)])
    late = [
        f"crosses in {start + middle:.0f}, after the search ends in {last + middle}"
        if last < start < np.inf and not fault
        else ""
        for start, fault in zip(starts, faults, strict=True)
    ]
    years = np.full(len(faults), np.nan)
    years[used] = np.where(starts[used] > last, np.inf, starts[used] + middle)
    result = _runs_of(series).assign(value=("run", years))
    result = remark(remark(exclude(result, faults), notes), late)
    return result.assign_attrs(units="year", censored_at=last + middle)


def level_years(warming: xr.Dataset, level: WarmingLevel) -> xr.Dataset:
    """When each run is at a warming level, from its global warming in K by year.

    `level_year` is the first year of the first window at the level. It is infinite for a run that
    never gets there, and NaN if that is unknown. `peak_warming` is the highest mean of any window.
    """
    windows, faults = _windows_by_run(warming, level.window)
    _, usual_last = _usual_span(warming, windows)
    years, peaks = np.full((2, len(faults)), np.nan)
    goal = f"{level.warming_level:g} K of global warming"
    for run, own in windows.items():
        start, end = own.first(own.means >= level.warming_level), own.starts[-1] + level.window - 1
        peaks[run] = np.nanmax(own.means)
        if _gap_may_hide(own, start, level.warming_level):
            faults[run] = f"could have reached {goal} in the missing {spans(own.missing)}"
        elif start == own.starts[0]:
            faults[run] = f"is past {goal} from its first year"
        elif np.isinf(start) and own.starts[-1] < usual_last - SLACK:
            faults[run] = f"ends in {end}, before it reaches {goal}"
        else:
            years[run] = start
            faults[run] = f"never reaches {goal} (ends in {end})" if np.isinf(start) else ""
    result = _runs_of(warming).assign(level_year=("run", years), peak_warming=("run", peaks))
    return exclude(result, faults)


def _gap_may_hide(windows: MovingMeans, start: float, level: float) -> bool:
    """Whether a gap before `start` is beside a window that is near the level, or past it."""
    unknown = windows.unknown_before(start)
    beside = np.clip(np.r_[unknown - 1, unknown + 1], 0, len(windows.means) - 1)
    return bool((windows.means[beside] > level - SAFELY_SHORT).any())


def _runs_of(series: xr.Dataset) -> xr.Dataset:
    """The labels and the attributes of the runs, without any values."""
    return series.drop_dims("year").drop_vars(list(series.data_vars), errors="ignore")
