"""Equal-area projections of a sphere of radius 1. Longitudes count from the map's own meridian."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from climweigh.core.types import Array


@dataclass(frozen=True)
class EqualEarth:
    """The projection for the whole world (Šavrič, Patterson and Jenny 2019)."""

    name: ClassVar[str] = "Equal Earth"

    def __call__(self, lon: Array, lat: Array) -> Array:
        height = np.polynomial.Polynomial(
            [0, 1.340264, 0, -0.081106, 0, 0, 0, 0.000893, 0, 0.003796]
        )
        angle = np.arcsin(3**0.5 / 2 * np.sin(np.radians(lat)))
        x = 2 / 3**0.5 * np.radians(lon) * np.cos(angle) / height.deriv()(angle)
        return np.stack([x, height(angle)], axis=-1)


@dataclass(frozen=True)
class Polar:
    """The projection for a cap around a pole."""

    name: ClassVar[str] = "Lambert's azimuthal equal-area"
    pole: int  #: 1 for the north and -1 for the south

    def __call__(self, lon: Array, lat: Array) -> Array:
        radius, angle = 2 * np.sin(np.radians(90 - self.pole * lat) / 2), np.radians(lon)
        return np.stack([radius * np.sin(angle), -self.pole * radius * np.cos(angle)], axis=-1)


@dataclass(frozen=True)
class Conic:
    """The projection for a region outside the tropics. Shapes are true along two parallels."""

    name: ClassVar[str] = "Albers's equal-area conic"
    parallels: tuple[float, float]

    def __call__(self, lon: Array, lat: Array) -> Array:
        first, second = np.sin(np.radians(self.parallels))
        cone = (first + second) / 2
        radius = np.sqrt((1 + first * second - 2 * cone * np.sin(np.radians(lat))).clip(0)) / cone
        angle = cone * np.radians(lon)
        return np.stack([radius * np.sin(angle), -radius * np.cos(angle)], axis=-1)


@dataclass(frozen=True)
class Cylindrical:
    """The projection for the tropics or a band of latitudes. Shapes are true on one parallel."""

    name: ClassVar[str] = "cylindrical equal-area"
    parallel: float

    def __call__(self, lon: Array, lat: Array) -> Array:
        scale = np.cos(np.radians(self.parallel))
        return np.stack([np.radians(lon) * scale, np.sin(np.radians(lat)) / scale], axis=-1)


Projection = EqualEarth | Polar | Conic | Cylindrical
