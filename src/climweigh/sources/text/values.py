"""From a table's numbers to values: without fill marks, with their units, and possible."""

import calendar
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from climweigh.core.errors import ClimweighError, some
from climweigh.core.types import Array, Repair
from climweigh.core.units import OtherUnits, conversion, convertible, is_per_month, is_temperature
from climweigh.sources.plausibility import (
    POSSIBLE,
    WARMEST_ANOMALY,
    Possible,
    looks_like_a_mark,
    rain_limits,
    standing_apart,
)
from climweigh.sources.selection import measured_variable
from climweigh.sources.settings import TextSource
from climweigh.sources.text.numbers import BadCell, is_fill
from climweigh.sources.text.stated_units import agreed, stated_units
from climweigh.sources.text.table import Table

MEAN_MONTH = 365.25 / 12  # days


@dataclass
class Values:
    """The numbers of one quantity in some columns of a table."""

    table: Table
    columns: Sequence[int]
    values: Array  #: (row, column), NaN where they are missing
    marks: Array  #: where a fill mark stood
    wild: Array

    @classmethod
    def of(cls, table: Table, columns: Sequence[int], *, spiky: bool = False) -> "Values":
        """Read the columns, and take their fill marks for missing."""
        written = np.column_stack([table.written(column) for column in columns])
        fills = is_fill(written)
        declared = re.findall(r"(?i)missing[ a-z_]{0,8}[:=]+\s*(-?\d+\.?\d*)", table.preamble)
        # "Missing: 2" counts the gaps.
        fills |= np.isin(written, [mark for mark in map(float, declared) if not 0 <= mark <= 9])
        marks, wild = standing_apart(np.where(fills, np.nan, written), spiky=spiky)
        return cls(table, columns, np.where(fills | marks, np.nan, written), fills | marks, wild)

    def refuse(self, cells: Array, problem: str) -> None:
        """Refuse the first of these cells, if there is any."""
        if cells.any():
            row, column = np.argwhere(cells)[0]
            raise self.table.refusal(BadCell(row, problem), self.columns[column])

    def refuse_wild(self, source: TextSource) -> None:
        """Refuse a value that lies so far from all others that it must be a slip."""
        self.refuse(
            self.wild & ~self.marks & (source.outliers == "refuse"),
            "lies far outside all the other values. Correct it, or write NA if it marks a gap. If "
            "it is true, give the table's source `outliers: keep`.",
        )

    def notes(self, run: Array, count: int) -> list[str]:
        """A note on the fill marks of each of `count` runs. `run` gives each cell's run."""
        run = np.broadcast_to(run, self.marks.shape)
        cells: list[list[str]] = [[] for _ in range(count)]
        for row, column in np.argwhere(self.marks):
            cells[run[row, column]].append(self.table.cell(row, self.columns[column]))
        return [
            Repair(f"repaired: fill mark taken as missing ({some(c, 3)})") if c else ""
            for c in cells
        ]

    def standardize(
        self, source: TextSource, variable: str, year: Array, month: Array
    ) -> dict[str, object]:
        """Check a series against its variable's range, and give its attributes.

        A temperature becomes kelvin, and anomalies take no offset. Other units stay as they are
        stated, except that a month's total is scaled to a month of mean length, so that it converts
        like any other rate. A `month` of 0 is a whole year.
        """
        measured = measured_variable(variable, source.measure)
        possible = POSSIBLE.get(measured)
        standard = possible.units if possible else ""
        stated = stated_units(self.table, self.columns, source, variable, standard)
        if variable == "pr":
            stated = _as_rates(stated, "month" if month.any() else "", source)
        units = next(iter(stated), "K" if variable == "tas" else "")
        anomaly = self._is_anomaly(units) if source.anomaly is None else source.anomaly
        agreed(self.table, stated, difference=anomaly)
        wanted = standard if units and standard else "K" if is_temperature(units) else units
        try:
            converted = conversion(units, wanted, difference=anomaly)(self.values)
        except OtherUnits as problem:
            raise ClimweighError(
                f"{self.table.name} is in '{units}' according to {stated[units]}, but it is read "
                f"as '{variable}', and {problem}. Correct the units, or the source's `variable`."
            ) from None
        if possible and units:
            self._require_possible(converted, possible, variable, units, anomaly)
        if variable == "pr" and units and not anomaly:
            self._require_likely_rain(converted[np.isfinite(converted) & ~self.marks], units)
        self.refuse_wild(source)
        if is_temperature(units):
            self.values, units = converted, "K"
        if is_per_month(units) and month.any():
            days = np.vectorize(lambda y, m: calendar.monthrange(y, m)[1])(year, month)
            self.values = self.values * MEAN_MONTH / days
        self.values = np.where(self.marks, np.nan, self.values)
        return {"units": units, "anomaly": int(anomaly)}

    def _is_anomaly(self, units: str) -> bool:
        present = self.values[np.isfinite(self.values)]
        named = " ".join(self.table.header[i] for i in self.columns if self.table.header).lower()
        if not is_temperature(units):
            signed = present.min(initial=0) < 0
            return "anomal" in named or bool(signed and "anomal" in self.table.preamble.lower())
        words = f"{named} {self.table.preamble}".lower()
        to_kelvin = conversion(units, "K")
        if (
            to_kelvin.offset
            and re.search(r"absolute (temp|value)", words)
            and "anomal" not in words
        ):
            return False
        middle = to_kelvin.scale * (np.median(present) if len(present) else 0)
        if to_kelvin.offset and "anomal" not in named:
            return bool(abs(middle) < 5)
        return bool(middle < WARMEST_ANOMALY)

    def _require_possible(
        self, converted: Array, possible: Possible, variable: str, units: str, anomaly: bool
    ) -> None:
        limits = possible.of_anomalies() if anomaly else possible
        outside = limits.excludes(converted)
        marks = np.zeros_like(outside)
        marks[outside] = looks_like_a_mark(self.values[outside])
        self.refuse(
            outside & ~marks,
            f"is impossible for {'an anomaly of ' * anomaly}{variable} in {units}, which lies "
            f"between {limits.low:.3g} and {limits.high:.3g} {limits.units}. Correct the value. "
            "If the table is not in the models' units, give its `units`, and if it holds "
            "anomalies, `anomaly: true`.",
        )
        self.marks = self.marks | marks

    def _require_likely_rain(self, flux: Array, units: str) -> None:
        """Refuse rain whose mean no place has. The `flux` is in kg m-2 s-1."""
        if len(flux) < 12 or flux.min() < 0 or not flux.any():
            return
        least, most = rain_limits(0, whole_year=True)
        if not least <= (mean := 86400 * flux.mean()) <= most:
            raise ClimweighError(
                f"{self.table.name} is in '{units}', so its rain averages {mean:.3g} mm/day, not "
                f"{least:g} to {most:g}. Give the source the true `units`."
            )


def _as_rates(stated: dict[str, str], step: str, source: TextSource) -> dict[str, str]:
    """The stated units, with a depth of rain taken per month or year unless a rate is stated."""
    rates = {units: place for units, place in stated.items() if not convertible(units, "mm")}
    step = step or ("year" if source.season in (None, "annual") else "")
    if rates or not step:
        return rates or stated
    return {f"{units}/{step}": place for units, place in stated.items()}
