"""Monthly temperature, sea ice and rain in the synthetic world, and its models' grids.

A run's global warming is spread over a pattern that is amplified in the Arctic, most in winter.
Each model has its own Arctic bias, amplification, seasons and weather. Ice forms where it is cold,
so a model with too much ice today keeps too much, and one that warms fast loses it fast.
Rain rises with global warming, except in the Mediterranean summer, which dries.
The grids are coarse away from those places, to keep the files small.
"""

from dataclasses import dataclass

import numpy as np

from climweigh.core.types import Array
from climweigh.sources.settings import World
from climweigh.sources.synthetic.world import (
    PREINDUSTRIAL,
    YEARS,
    SyntheticModel,
    simulate,
    stream,
    traits,
)

RADIUS = 6371.0  # km


@dataclass(frozen=True)
class CellAxis:
    """A coordinate: latitude or longitude in degrees, or time."""

    dims: tuple[str, ...]
    centres: Array
    bounds: Array  #: with a last dimension of two edges or four corners


def kind_of(world: World, model: SyntheticModel) -> int:
    """The number that chooses a family's grids and calendar."""
    return int(stream(world, model.family, "grids").integers(18))


def atmosphere(kind: int) -> tuple[CellAxis, CellAxis]:
    """One of three global, rectilinear grids. One runs from north to south, one from 180W."""
    rows, columns, west = [(7, 24, 0), (8, 20, -180), (6, 30, -6)][kind % 3]
    lat = np.r_[np.linspace(-90, 55, 4, endpoint=False), np.linspace(55, 90, rows + 1)]
    lon = west + np.linspace(0, 360, columns + 1)
    return between("lat", lat[:: -1 if kind % 3 == 2 else 1]), between("lon", lon)


def rain_grid(kind: int) -> tuple[CellAxis, CellAxis]:
    """One of two global, rectilinear grids, with edges along those of the Mediterranean region."""
    lat = np.r_[-90, -45, -15, 15, np.linspace(30, 45, 3 + kind % 2), 60, 90]
    lon = np.r_[-180, -100, -40, np.linspace(-10, 40, 6 + kind % 2), 70, 120, 180]
    return between("lat", lat), between("lon", lon)


def between(name: str, edges: Array) -> CellAxis:
    """The axis of the intervals between edges."""
    return CellAxis((name,), (edges[1:] + edges[:-1]) / 2, np.c_[edges[:-1], edges[1:]])


def ocean(kind: int) -> tuple[CellAxis, CellAxis]:
    """One of two curvilinear grids: 6,000 km square on an equal-area map about the North Pole."""
    count, turned = [(24, 0), (20, 30)][kind % 2]
    edges = np.linspace(-3000, 3000, count + 1)
    nodes = edges + 1j * edges[:, None]
    corners = np.stack([nodes[:-1, :-1], nodes[:-1, 1:], nodes[1:, 1:], nodes[1:, :-1]], axis=-1)
    points = corners.mean(axis=-1), corners
    lat = (90 - 2 * np.degrees(np.arcsin(np.abs(one) / (2 * RADIUS))) for one in points)
    lon = ((np.angle(one, deg=True) + turned) % 360 for one in points)
    return CellAxis(("j", "i"), *lat), CellAxis(("j", "i"), *lon)


WINTER = np.cos(2 * np.pi * np.arange(12) / 12)[:, None]  # 1 in January
MELT = np.cos(2 * np.pi * (np.arange(12) - 8) / 12)[:, None]  # 1 in September
FREEZING = 262.5  # K: the yearly mean temperature at which September's ice cover is a half
ATLANTIC = 4.0  # K: the ice feels warm water on the Atlantic side, and cold on the other
#: Longitudes, and the latitude north of which there is sea: roughly the Arctic Ocean's coast.
COAST = {-180: 68, -130: 69, -90: 72, -60: 80, -25: 80, -18: 58, 5: 58, 20: 70, 60: 69, 100: 76}
COAST |= {140: 72, 180: 68}
SUMMER = np.isin(np.arange(12), (5, 6, 7))[:, None]
#: The change of rain for each K of global warming, as the logarithm of a ratio: in most places,
#: and in the Mediterranean summer of a typical model.
WETTING, DRYING = 0.02, -0.08


class SyntheticClimate:
    """One run. Its fields are (year, month, cell), at latitudes and longitudes in degrees."""

    def __init__(self, world: World, model: SyntheticModel, member: str, experiment: str) -> None:
        self._world, self._model, self._member = world, model, member
        self._warming = simulate(world, model, member, experiment).surface
        # The real world is drawn nearer the middle, so that a small ensemble surrounds it.
        own = traits(world, model, "arctic", 10) * (0.5 if world.real_world else 1)
        self._bias = own[:5] * [1.3, 0.8, 0.8, 0.8, 0.8]  # K, of each of the five patterns
        self._amplification, self._seasons, self._storms = np.exp(own[5:8] * [0.15, 0.1, 0.15])
        self._freezing, self._melt = FREEZING + 0.5 * own[8], 6 * np.exp(0.1 * own[9])
        self._weather = stream(world, model.name, member, "weather").normal(
            size=(len(YEARS), 12, 5)
        )

    def temperature(self, years: range, lat: Array, lon: Array, area: Array) -> Array:
        """The temperature in K on a global grid. Its area mean is the run's in every month."""
        seasons = -15 * self._seasons * WINTER * np.sin(np.radians(lat))
        field = self._slow(years, lat, lon, 1 + 0.35 * WINTER) + seasons
        field += self._noise(years, lat, lon) * (1 + 0.4 * WINTER)
        mean = PREINDUSTRIAL + self._model.bias + self._during(years, self._warming)
        return np.asarray(field + mean[:, None, None] - (field @ area / area.sum())[..., None])

    def ice(self, years: range, lat: Array, lon: Array) -> Array:
        """The concentration in per cent; NaN on land."""
        felt = self._slow(years, lat, lon, np.ones((1, 1))) + self._melt * (MELT - 1)
        felt += 0.5 * self._noise(years, lat, lon) + ATLANTIC * _patterns(lat, lon)[1]
        cover = np.clip(50 + 20 * (self._freezing - felt), 0, 100)
        coast = np.interp(lon, list(COAST), list(COAST.values()), period=360)
        return np.where(lat > coast, cover, np.nan)

    def rain(self, years: range, lat: Array, lon: Array) -> Array:
        """The rain in mm/day. The Mediterranean is the AR6 region: 30°N to 45°N, 10°W to 40°E."""
        own = traits(self._world, self._model, "rain", 2) * (0 if self._world.real_world else 1)
        dries = SUMMER & (lat > 30) & (lat < 45) & (lon > -10) & (lon < 40)
        climate = (1 + 3.5 * np.exp(-((lat / 35) ** 2))) * np.where(dries, 0.4, 1)
        response = np.where(dries, DRYING * np.exp(0.25 * own[0]), WETTING)
        warming = self._during(years, self._warming)[:, None, None]
        showers = stream(self._world, self._model.name, self._member, "rain")
        weather = self._during(years, showers.normal(0, 0.05, (len(YEARS), 12, 2)))
        weather = weather @ np.stack([np.cos(np.radians(3 * lon)), np.sin(np.radians(3 * lon))])
        return np.asarray(climate * np.exp(0.15 * own[1] + response * warming + weather))

    def _slow(self, years: range, lat: Array, lon: Array, by_month: Array) -> Array:
        """The temperature without seasons or weather."""
        patterns = _patterns(lat, lon)
        zonal = PREINDUSTRIAL + self._model.bias + 28 - 0.65 * np.hypot(lat, 25)
        response = 0.9 + 2.2 * self._amplification * by_month * (patterns[0] + 0.35 * patterns[1])
        warming = self._during(years, self._warming)[:, None, None]
        return np.asarray(zonal + self._bias @ patterns + warming * response)

    def _noise(self, years: range, lat: Array, lon: Array) -> Array:
        return np.asarray(
            0.8 * self._storms * self._during(years, self._weather) @ _patterns(lat, lon)
        )

    @staticmethod
    def _during(years: range, values: Array) -> Array:
        return values[np.asarray(years) - YEARS[0]]


def _patterns(lat: Array, lon: Array) -> Array:
    """(5, cell): an Arctic cap, and waves of one and two crests around it."""
    cap = np.exp(-(((90 - lat) / 35) ** 2))
    wave = cap * (90 - lat) / 15 * np.exp(1j * np.radians(lon - 40))
    twice = wave * np.exp(1j * np.radians(lon))
    return np.stack([cap, wave.real, wave.imag, twice.real / 2, twice.imag / 2])
