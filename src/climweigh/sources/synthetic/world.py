"""A synthetic world, in which the right answers are known.

Each model is a two-layer energy-balance model with its own sensitivity, ocean and aerosol forcing.
Models of one family have similar parameters; members differ by random forcing alone. Every random
stream is seeded by a name, so adding a model changes no other.
"""

import zlib
from dataclasses import dataclass

import numpy as np

from climweigh.core.types import Array
from climweigh.physics.two_layer import Response, TwoLayerModel
from climweigh.sources.archive.variables import IDEALISED
from climweigh.sources.settings import World

FORCING_2X = 3.7
YEARS = np.arange(1850, 2101)
LAST_HISTORICAL, LAST_OBSERVED = 2014, 2024
PREINDUSTRIAL = 287.0  # K
SCENARIOS = {"ssp126": 3.0, "ssp245": 5.0, "ssp370": 7.0, "ssp585": 8.5}  # greenhouse W m-2 in 2100
ERUPTIONS = {1884: -2.5, 1903: -1.2, 1964: -1.3, 1983: -1.2, 1992: -2.3}  # W m-2
NOISE = 0.4  # W m-2: the SD of a year's random forcing


@dataclass(frozen=True)
class SyntheticModel:
    """One synthetic model."""

    name: str
    family: str
    members: int
    physics: TwoLayerModel
    aerosol: float  #: W m-2, at its peak in 2005
    bias: float  #: K, in the pre-industrial temperature

    @property
    def labels(self) -> list[str]:
        """The labels of its members."""
        return [f"r{number + 1}i1p1f1" for number in range(self.members)]


def stream(world: World, *names: str) -> np.random.Generator:
    """Random numbers that depend on the seed and the names alone."""
    return np.random.default_rng([world.seed, zlib.crc32("/".join(names).encode())])


def traits(world: World, model: SyntheticModel, subject: str, count: int) -> Array:
    """Standard normal numbers that the models of one family nearly share."""
    names = model.family, model.name
    return _related(*(stream(world, name, subject).normal(size=count) for name in names))


def _related(shared: Array, own: Array) -> Array:
    return np.asarray(0.93 * shared + 0.37 * own)


def models(world: World) -> list[SyntheticModel]:
    """The ensemble's models, or the held-out real world."""
    if world.real_world:
        physics = TwoLayerModel(world.real_world, forcing_2x=FORCING_2X)
        return [SyntheticModel("Synthetic real world", "real", 1, physics, -1.0, 0.0)]
    found = []
    for family in (f"Syn{number + 1:02d}" for number in range(world.families)):
        rng = stream(world, family)
        shared = rng.normal(size=5)
        for name in (f"{family}-{letter}" for letter in "ABC"[: rng.integers(1, 4)]):
            rng = stream(world, name)
            z = _related(shared, rng.normal(size=5))
            physics = TwoLayerModel(
                sensitivity=3.5 * np.exp(0.35 * z[0]),
                upper_capacity=7.3 * np.exp(0.15 * z[1]),
                exchange=0.7 * np.exp(0.15 * z[2]),
                forcing_2x=FORCING_2X,
            )
            members = int(rng.integers(1, world.members + 1))
            found.append(
                SyntheticModel(name, family, members, physics, -1 + 0.15 * z[3], 0.5 * z[4])
            )
    return found


def simulate(world: World, model: SyntheticModel, member: str, experiment: str) -> Response:
    """One run. A scenario includes its historical part, which all scenarios share."""
    forcing = _forcing(experiment, model.aerosol)
    part = experiment if experiment in IDEALISED else "historical"
    noise = stream(world, model.name, member, part).normal(0, NOISE, len(forcing))
    return model.physics.run(forcing + noise)


def _forcing(experiment: str, aerosol: float) -> Array:
    if experiment == "piControl":
        return np.zeros(500)
    if experiment == "abrupt-4xCO2":
        return np.full(150, 2 * FORCING_2X)
    if experiment == "1pctCO2":
        return FORCING_2X * np.log2(1.01) * (np.arange(150) + 0.5)
    knots = [1850, 1900, 1950, 1970, 2000, 2025, 2100]
    greenhouse = np.interp(YEARS, knots, [0, 0.3, 0.8, 1.2, 2.4, 3.4, SCENARIOS.get(experiment, 5)])
    haze = aerosol * np.interp(YEARS, [1850, 1950, 1980, 2005, 2100], [0, 0.35, 0.9, 1, 0.3])
    volcanoes = sum(
        np.interp(YEARS, [year - 1, year, year + 1, year + 3], [0, peak, peak / 3, 0])
        for year, peak in ERUPTIONS.items()
    )
    return np.asarray(greenhouse + haze + volcanoes)
