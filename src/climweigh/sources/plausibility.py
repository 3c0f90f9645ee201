"""Which values a variable can take, and which numbers are marks for a missing value.

Tables and netCDF files are both checked here. A mark such as -99.9 counts as missing. Any other
impossible value is a fault, because it means wrong units, a wrong sign or damaged data.
"""

import re
from dataclasses import dataclass

import numpy as np

from climweigh.core.types import Array

HUGE = 1e19  # no field comes near this, and every usual fill value of netCDF lies beyond it
FAR = 3  # a mark lies at least this many times the other values' range away from them
WILD = 30  # any value that lies this many times that range away is taken for a slip
MOST_MARKS = 8  # more distinct impossible values than this are data, not marks
WARMEST_ANOMALY = 100  # K: a greater value is a temperature, and no difference of two
FEWEST = 5  # with fewer other values, their range says nothing


@dataclass(frozen=True)
class Possible:
    """A variable's standard units, and the range of a monthly mean anywhere on Earth.

    The ranges are wider than any model's climate, so that they catch errors and nothing else.
    """

    units: str
    low: float
    high: float

    def of_anomalies(self) -> "Possible":
        """The range of a departure from some baseline."""
        reach = 60 if self.units == "K" else self.high - self.low
        return Possible(self.units, -reach, reach)

    def excludes(self, values: Array) -> Array:
        """Which of these values, in the standard units, are impossible."""
        return np.asarray((values < self.low) | (values > self.high))


AT_THE_SURFACE = ("tas", "tasmax", "tasmin", "ts", "tos")  #: temperatures
POSSIBLE = {
    **dict.fromkeys(("tas", "tasmax", "tasmin", "ts"), Possible("K", 150, 400)),
    "ta": Possible("K", 130, 400),
    **dict.fromkeys(("tos", "thetao"), Possible("K", 200, 340)),
    "psl": Possible("Pa", 8e4, 1.2e5),
    "ps": Possible("Pa", 2e4, 1.2e5),
    **dict.fromkeys(("rlut", "rlutcs", "rlds", "rlus"), Possible("W m-2", 10, 1000)),
    **dict.fromkeys(("rsdt", "rsut", "rsutcs", "rsds", "rsus"), Possible("W m-2", -5, 1000)),
    **dict.fromkeys(("siconc", "siconca", "sftlf", "sftof", "clt"), Possible("%", -5, 110)),
    **dict.fromkeys(("siarea", "siextent"), Possible("million km2", -0.01, 100)),
    **dict.fromkeys(("areacella", "areacello"), Possible("m2", 0, 5.2e14)),
    "pr": Possible("kg m-2 s-1", -1 / 86400, 2000 / 86400),
}

#: By standard units: the share of the globe over which a month cannot be exactly zero everywhere.
#: Smaller areas can lie wholly in a desert or in the polar night. Ice can vanish altogether.
NEVER_ALL_ZERO = {"K": 0.0, "kg m-2 s-1": 0.02, "W m-2": 0.06}

#: The mean rain in mm/day over at least this share of the globe: in any month, and over a year.
RAIN = {
    0.9: ((1, 6), (1, 6)),
    0.2: ((0.1, 15), (0.4, 10)),
    0.05: ((0.005, 30), (0.15, 15)),
    0.02: ((2e-4, 40), (0.12, 20)),
    0.002: ((0, 70), (1e-4, 30)),
    0.0: ((0, 400), (1e-4, 50)),
}


def rain_limits(share: float, *, whole_year: bool) -> tuple[float, float]:
    """The least and the most rain, in mm/day, that can fall on this share of the globe.

    >>> rain_limits(1.0, whole_year=False), rain_limits(0.29, whole_year=True)
    ((1, 6), (0.4, 10))
    """
    return next(limits for least, limits in RAIN.items() if share >= least)[whole_year]


def looks_like_a_mark(values: Array) -> Array:
    """Which numbers are of the kind that producers write for "missing", such as -99.9 and 1e20.

    >>> looks_like_a_mark(np.array([-99.9, 9999, -888.8, -32768, -1000, 1e20])).all().item()
    True
    >>> looks_like_a_mark(np.array([0, 9.9, 288.0, 1000])).any().item()
    False
    """
    distinct, position = np.unique(values, return_inverse=True)
    marks = np.array([is_like_a_mark(float(number)) for number in distinct], bool)
    return marks[position].reshape(np.shape(values))


def is_like_a_mark(number: float) -> bool:
    """As `looks_like_a_mark`, for one number."""
    digits = f"{abs(number):.6e}".partition("e")[0].replace(".", "").rstrip("0")
    return (
        bool(re.fullmatch("99{2,}8?|8{4,}" + "|99" * (number < 0), digits) and abs(number) > 1)
        or (digits == "1" and not -1000 < number < 1e10)
        or abs(number) in (32767, 32768, 65535)
        or abs(number) >= 1e30
    )


def standing_apart(values: Array, *, spiky: bool = False) -> tuple[Array, Array]:
    """For a column of any quantity: which values are marks, and which are wild but no marks.

    Both are judged against the range of the other values, so 99.9 is a value among percentages and
    a mark among sensitivities. A quantity that may be `spiky`, as volcanic forcing is, has more
    room before a value is wild.

    >>> marks, wild = standing_apart(np.array([2.6, 3.1, -99.9, 4.5, 5.2, 3150, 1.9, 2.8]))
    >>> np.flatnonzero(marks).tolist(), np.flatnonzero(wild).tolist()
    ([2], [5])
    """
    marks = wild = np.zeros(values.shape, bool)
    distinct = np.unique(values[np.isfinite(values)])
    # Only the extremes can stand apart, which spares a long column from being spelt out.
    ends = np.concatenate([distinct[:4], distinct[-4:]])
    suspects = ends[looks_like_a_mark(ends) | (ends == 99)]
    others = distinct[~np.isin(distinct, suspects)]
    if len(others) > FEWEST:  # a few slips must not hide one another
        trimmed = min(len(others) // (FEWEST + 1), 3)
        others = others[trimmed:-trimmed]
    if (np.isfinite(values) & ~np.isin(values, suspects)).sum() < 2:
        return marks, wild
    low, high = others[0], others[-1]
    beyond = np.maximum(low - values, values - high)
    # 999.9 is a value among pressures of 1010 to 1013 hPa, however narrow their range.
    far = (beyond > FAR * (high - low)) & (beyond > max(abs(low), abs(high)))
    marks = np.isin(values, suspects) & (far | ((values <= -99) & (low >= 0)))
    if len(others) < FEWEST - 1:
        return marks, wild
    # Values of one sign that span orders of magnitude, such as eruptions, may well span more.
    smallest, largest = sorted([abs(low), abs(high)])
    skewed = low * high >= 0 and largest > 10 * smallest
    skewed = skewed and np.median(np.abs(others)) < largest / 3
    return marks, ~marks & (beyond > WILD ** (3 if skewed else 2 if spiky else 1) * (high - low))
