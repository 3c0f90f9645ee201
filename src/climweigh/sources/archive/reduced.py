"""Reduced runs, and how their values are laid out side by side."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from climweigh.core.errors import join_notes
from climweigh.core.types import Array
from climweigh.sources.archive.climatologies import Climatology
from climweigh.sources.archive.spatial import common_cells
from climweigh.sources.selection import Selection, Stretch

Periods = Sequence[tuple[int, int] | Stretch]


@dataclass(frozen=True)
class ReducedRun:
    """One run's series."""

    labels: dict[str, str]  #: some of `LABELS`
    years: Array = field(default_factory=lambda: np.empty(0, int))
    values: Array = field(default_factory=lambda: np.empty(0))  #: (year[, month][, cell])
    units: str = ""
    anomaly: bool = False
    inputs: str = ""  #: the files' own caveat, such as `synthetic`
    spoiled: dict[int, str] = field(default_factory=dict)  #: years that cannot be used, and why
    share: Array | None = None  #: of each cell, the part that is of the selected surface
    climatology: Climatology | None = None  #: what its one year stands for, if it is undated
    scenario: str = ""  #: the experiment that it ends in
    is_observed: bool = False
    patchy: list[int] = field(default_factory=list)  #: see `Reducer.patchy_years`

    def excluded(self, fault: str) -> "ReducedRun":
        """The run with this fault, and without its values and the notes on them."""
        labels = self.labels | {"fault": fault, "note": "", "repaired": ""}
        return ReducedRun(labels, units=self.units)

    def used_for(self, periods: Periods) -> "ReducedRun":
        """The run as it is, or with the reason as its fault if a year of these periods is spoiled.

        Without any period, all years are needed.
        """
        if not self.spoiled:
            return self
        present = np.isfinite(self.values).reshape(len(self.years), -1).any(axis=1)
        held = [*self.years[present].tolist(), *self.spoiled]
        spans = [_span(period, min(held), max(held)) for period in periods]
        for year, reason in sorted(self.spoiled.items()):
            if not spans or any(first <= year <= last for first, last in spans):
                return self.excluded(reason)
        return self

    def is_patchy(self, periods: Periods) -> bool:
        """Whether it is an observed area mean that leaves out part of its region in the periods."""
        if not (self.patchy and periods and self.climatology is None):
            return bool(self.patchy)
        spans = [_span(period, self.years.min(), self.years.max()) for period in periods]
        return any(first <= year <= last for year in self.patchy for first, last in spans)


def _span(period: tuple[int, int] | Stretch, first: int, last: int) -> tuple[int, int]:
    if not isinstance(period, Stretch):
        return period
    return (
        (first, first + period.first - 1) if period.first else (last + 1 - (period.last or 0), last)
    )


def layout(selection: Selection) -> tuple[dict[str, Array], dict[str, Array]]:
    """The dimensions after `run` and `year` with their indexes, and the coordinates of `cell`."""
    dims = {"month": np.arange(1, 13)} if selection.season == "monthly" else {}
    cells = common_cells(selection) if selection.is_map else {}
    if selection.regions:
        from climweigh.sources.regions import regions_of  # which loads shapely

        regions = regions_of(selection)
        if selection.by_region:  # with areas in million km2, as in the regional collections
            cells["cell"] = np.array([one.name for one in regions])
            cells["area"] = np.array([one.area / 1e12 for one in regions])
    return dims | ({"cell": cells.pop("cell")} if cells else {}), cells


def stack(
    runs: Sequence[ReducedRun], years: Array, shape: Sequence[int], dtype: type | str
) -> Array:
    """The values of these runs as one array, (run, year, ...), on the given years."""
    table: Array = np.full((len(runs), len(years), *shape), np.nan, dtype)
    for row, run in zip(table, runs, strict=True):
        _, into, taken = np.intersect1d(years, run.years, assume_unique=True, return_indices=True)
        if len(into):
            row[into] = run.values[taken]
    return table


def shares(runs: Sequence[ReducedRun], count: int) -> Array:
    """(run, cell): the part of each of `count` cells that is of the selected surface."""
    whole = [np.ones(count) if run.share is None else run.share for run in runs]
    return np.array(whole, "f4").reshape(len(runs), count)


def shared_attributes(runs: Sequence[ReducedRun]) -> dict[str, str | int]:
    """The attributes of the runs' ensemble."""
    return {
        "units": next((run.units for run in runs if run.units), ""),
        "anomaly": int(any(run.anomaly for run in runs)),
        "inputs": join_notes(*(run.inputs for run in runs)),
        "followed": " ".join(sorted({run.scenario for run in runs} - {""})),
    }


def unread(set_aside: Iterable[Sequence[str]]) -> list[ReducedRun]:
    """Runs without values, from their model, member and fault."""
    return [
        ReducedRun(dict(zip(("model", "member", "fault"), run, strict=True))) for run in set_aside
    ]
