"""Judging a file's values, as they are read, by what `sources.plausibility` holds possible.

A mark for a missing value, such as -999, is blanked. Any other impossible value spoils its month,
and whoever needs that month is told why.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from climweigh.core.types import Array
from climweigh.core.units import Conversion, conversion
from climweigh.sources.archive.grid import Grid
from climweigh.sources.archive.missing import set_aside
from climweigh.sources.archive.sphere import SPHERE
from climweigh.sources.archive.times import Axis
from climweigh.sources.archive.units import RATES, Units
from climweigh.sources.plausibility import (
    FAR,
    MOST_MARKS,
    NEVER_ALL_ZERO,
    POSSIBLE,
    Possible,
    looks_like_a_mark,
    rain_limits,
)

ALWAYS_MARKS = (-99, -99.9, -99.99, 9999)  # although °C or mm/month could just reach them
WARMEST_ANOMALY = 100  # K
SAMPLE = 2000  # cells that are enough to judge a mean by
#: By standard units: the units that files are most often really in, when their label is wrong.
MISTAKEN = {
    "K": {"kelvin": "K", "degrees Celsius or anomalies": "degC"},
    "Pa": {"Pa": "Pa", "hPa": "hPa"},
    "%": {"percentages": "%"},
    "kg m-2 s-1": {"mm/day": "mm/day"},
}
REMEDY = "Correct the file, or state the true units with `units`."


@dataclass
class Screen:
    """The judge of one variable in one file. It sees the values as they are stored."""

    path: str
    variable: str
    units: Units
    packing: Conversion
    grid: Grid
    axis: Axis
    anomaly: bool | None  #: None until the first values have told
    observed: bool
    blanked: int = 0  #: how many marks were found
    spoiled: dict[tuple[float | None, int], str] = field(default_factory=dict)  #: by level and step
    highest: float = -np.inf  #: of the values so far, in standard units
    _rain: dict[int, tuple[float, float]] = field(
        default_factory=dict
    )  # each step's mean and share

    def to_standard(self) -> Conversion:
        """From stored values to standard units. Totals are still to be divided by their days."""
        unit = self.units.convert
        offset = self.packing.offset * unit.scale + (0 if self.anomaly else unit.offset)
        return Conversion(self.packing.scale * unit.scale, offset)

    def inspect(
        self, values: Array, low: float, high: float, steps: Array, level: float | None
    ) -> bool:
        """Judge (step, cell) values that range from `low` to `high`. True if any was blanked."""
        before = self.blanked
        while marks := [one for one in (low, high) if self._is_mark(one, values)]:
            low, high = self._blank(values, np.isin(values, marks))
        if self.anomaly is None and not np.isnan(low) and (low, high) != (0, 0):
            self.anomaly = self._look_like_anomalies(values, low, high)
        if (possible := self._possible(level)) is None or np.isnan(low):
            return self.blanked > before
        found: dict[int, str] = {}
        if possible.excludes(self._rate(np.array([low, high]))).any():
            low, high = self._blank(values, self._fixed_marks(values, possible))
            found = self._out_of_range(values, possible)
        if not self.anomaly:
            found = self._odd_rain(values, steps) | found
            found |= self._all_zero(values) if low <= 0 <= high else {}
        self.highest = max(self.highest, float(self._rate(np.array([low, high])).max()))
        for row, text in found.items():
            when = self.axis.when(int(steps[row]))
            self.spoiled[level, int(steps[row])] = f"{self.path}: {self.variable}{when} {text}"
        return self.blanked > before

    def doubt(self) -> str:
        """What is wrong with the values so far as a whole, although each month of them could be."""
        subject = f"{self.path}: {self.variable} is labelled '{self.units.stated}'"
        in_percent = self.units.standard == "%" and self.units.convert.scale == 1
        if in_percent and not self.anomaly and 0 < self.highest <= 1.001:
            return (
                f"{subject} and reaches {self.highest:.4g}, so the values look like fractions. "
                + REMEDY
            )
        if self._rain:
            mean, share = np.mean(list(self._rain.values()), axis=0)
            whole_year = self.axis.annual or len({*self.axis.months % 12}) == 12
            least, most = rain_limits(share, whole_year=whole_year)
            desert = share < 0.2 and 86400 * self.highest > 1  # dry, but with real rain somewhere
            if mean > most or (0 < mean < least and not desert):
                return f"{subject} and {_rain_text(mean, share, least, most)}"
        return ""

    def _look_like_anomalies(self, values: Array, low: float, high: float) -> bool:
        """Of values in K. A model's could be mislabelled °C, unless their global mean is near 0."""
        if np.abs(self._rate(np.array([low, high]))).max() >= WARMEST_ANOMALY:
            return False
        if self.observed:
            return True
        cells, shares = self._sample
        sample = self._rate(values[:, cells])
        mean = np.nansum(sample * shares) / max(np.sum(np.isfinite(sample) * shares), 1e-300)
        return bool((shares.sum() > 0.9 or not self.grid.shape) and abs(mean) < 5)

    def _rate(self, stored: Array | float) -> Array:
        """In standard units, near enough to judge by."""
        days = {"": 1, "month": 30.4, "step": 365 if self.axis.annual else 30.4}
        return np.asarray(self.to_standard()(np.asarray(stored, float)) / days[self.units.total_of])

    def _possible(self, level: float | None = None) -> Possible | None:
        in_degrees = self.units.convert.offset != 0  # an unknown variable in °C is a temperature
        possible = POSSIBLE.get(self.variable, POSSIBLE["ta"] if in_degrees else None)
        if possible and self.anomaly:
            return possible.of_anomalies()
        if possible and self.variable == "ta" and (level or 0) >= 50_000:
            return replace(possible, low=185)  # only the upper air gets colder
        return possible

    def _blank(self, values: Array, marks: Array) -> tuple[float, float]:
        self.blanked += int(np.count_nonzero(marks))
        return set_aside(values, marks)

    def _is_mark(self, extreme: float, values: Array) -> bool:
        """Whether the least or the greatest value is a number like -999, and cannot be meant."""
        if np.isnan(extreme) or not looks_like_a_mark(np.array([extreme]))[0]:
            return False
        if (possible := self._possible()) is None:  # then it must stand far from all the others
            others = values[np.isfinite(values) & (values != extreme)].astype(float)
            spread = np.ptp(others) if len(others) and not -99 < extreme < 999 else 0
            return bool(spread and np.abs(others - extreme).min() > FAR * spread)
        if self.anomaly is None:
            possible = replace(possible, low=possible.of_anomalies().low)
        always = self.packing == Conversion() and round(extreme, 2) in ALWAYS_MARKS
        return bool(possible.excludes(self._rate(extreme))) or (always and possible.units != "m2")

    def _fixed_marks(self, values: Array, possible: Possible) -> Array:
        """Impossible whole numbers that stay in the same cells, as land at 0 K or 120% does."""
        first, impossible = values[0], possible.excludes(self._rate(values))
        fixed = impossible[0] & (first % 1 == 0) & (values == first).all(axis=0)
        marks = np.unique(first[fixed])
        sound = np.isfinite(values) & ~impossible
        if len(marks) > MOST_MARKS or not sound.any() or self.packing != Conversion():
            return np.zeros(values.shape, bool)
        unexplained = [one for one in marks if one == 0 or not self._likeness(one, possible)]
        return np.asarray(np.broadcast_to(fixed & np.isin(first, unexplained), values.shape))

    def _likeness(self, stored: Array, possible: Possible) -> str:
        """What these values would be possible as, or nothing."""
        stated = self.packing(np.asarray(stored, float))
        for name, units in MISTAKEN.get(possible.units, {}).items():
            if not possible.excludes(conversion(units, possible.units)(stated)).any():
                return name
        turned = possible.units in RATES
        if turned and not possible.excludes(-self._rate(stored)).any():
            return "a flux with the opposite sign"
        return ""

    def _out_of_range(self, values: Array, possible: Possible) -> dict[int, str]:
        rates, found = self._rate(values), {}
        excess = np.nan_to_num(np.maximum(possible.low - rates, rates - possible.high))
        for row in np.flatnonzero((excess > 0).any(axis=1)).tolist():
            cell = int(excess[row].argmax())
            where = f" at {self.grid.place(cell)}" if self.grid.shape else ""
            likeness = self._likeness(values[row][np.isfinite(values[row])], possible)
            found[row] = (
                f"is {self.packing(float(values[row, cell])):.4g} '{self.units.stated}'{where}, "
                f"outside the possible {possible.low:.3g} to {possible.high:.3g} {possible.units}"
                + (f", so the values look like {likeness}. " if likeness else ". ")
                + REMEDY
            )
            if "anomalies" in likeness:
                found[row] += " If they are anomalies, say so with `anomaly`."
        return found

    @cached_property
    def _sample(self) -> tuple[Array, Array]:
        """Cells scattered over the grid, and the share of the globe that each stands for."""
        count, area = len(self.grid.lat), self.grid.area
        cells = np.arange(count)
        if count > SAMPLE:
            cells = np.unique((np.arange(SAMPLE) * (5**0.5 - 1) / 2 % 1 * count).astype(int))
        area = np.ones(count) if area is None else area  # as good as no share of the globe
        return cells, np.nan_to_num(area[cells]) * count / len(cells) / SPHERE

    def _all_zero(self, values: Array) -> dict[int, str]:
        least = NEVER_ALL_ZERO.get(self.units.standard)
        if least is None or self.packing.offset:
            return {}
        found, thinned = {}, values[:, :: values.shape[1] // 200 + 1]
        for row in np.flatnonzero(~(np.abs(thinned) > 0).any(axis=1)).tolist():
            zero = values[row] == 0
            if zero.sum() >= 4 and (zero | np.isnan(values[row])).all():
                cells, shares = self._sample
                if shares @ zero[cells] >= least:
                    found[row] = "is exactly 0 in every cell. Correct or remove that month."
        return found

    def _odd_rain(self, values: Array, steps: Array) -> dict[int, str]:
        """Rain varies too much for one cell to show wrong units, but a mean over many does."""
        if self.variable != "pr":
            return {}
        cells, shares = self._sample
        rain, found = 86400 * self._rate(values[:, cells]), {}
        covered, totals = np.isfinite(rain) @ shares, np.nan_to_num(rain) @ shares
        for row in np.flatnonzero(covered).tolist():
            mean, share = totals[row] / covered[row], covered[row]
            least, most = rain_limits(share, whole_year=False)
            if mean > most or (least and mean < least):
                found[row] = _rain_text(mean, share, least, most)
            else:
                self._rain[int(steps[row])] = mean, share
        return found


def _rain_text(mean: float, share: float, least: float, most: float) -> str:
    where = f" over {min(share, 1):.0%} of the globe" if share >= 0.01 else ""
    return f"averages {mean:.3g} mm/day{where}, not {least:g} to {most:g}. {REMEDY}"
