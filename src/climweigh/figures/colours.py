"""Colour scales that suit a variable, in round steps."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.ticker import MaxNLocator

from climweigh.core.types import Array
from climweigh.core.units import SUPERSCRIPTS, is_rain, is_temperature

WATER = ("pr", "prc", "prw", "mrso", "mrsos", "mrro", "mrros", "hurs", "huss", "hur", "hus", "clt")
ICE_COVER = ("siconc", "siconca", "sic")
ICE = (*ICE_COVER, "sithick", "sit", "sivol", "siarea", "siextent", "snc", "snd", "snw", "prsn")
#: By kind of variable: the colours of a change, from loss to gain, and those of an amount.
PALETTES = {
    "temperature": ("RdBu_r", "YlOrRd"),
    "water": ("BrBG", "YlGnBu"),
    "ice": ("RdBu", "Blues_r"),
    "other": ("PuOr", "viridis"),
}
FEW = 100  # with at most this many values, the scale spans them all


@dataclass(frozen=True)
class Scale:
    """One colour between each two steps. Values beyond the ends have the colour of that end."""

    steps: Array
    colours: ListedColormap
    beyond: str  #: the ends that values lie beyond, as a colour bar's `extend`

    @property
    def norm(self) -> BoundaryNorm:
        """The mapping from a value to the index of its colour."""
        return BoundaryNorm(self.steps, self.colours.N)


def palette(attrs: Mapping[Any, Any], *, signed: bool) -> str:
    """The name of the colours for a field with these attributes."""
    variable, units = attrs.get("variable", ""), attrs.get("units", "")
    kinds = {
        "ice": variable in ICE,
        "water": variable in WATER or is_rain(units) or is_rain(units.rpartition("/")[0]),
        "temperature": is_temperature(units.partition("/")[0]),
        "other": True,
    }
    return PALETTES[next(kind for kind, fits in kinds.items() if fits)][not signed]


def scale_of(values: Array, name: str, *, signed: bool, from_zero: bool = False) -> Scale:
    """Steps that span nearly all values, and zero too if they are to run `from_zero`.

    If they are `signed`, zero is a step and has the palette's neutral middle, and a gain is as
    dark as a loss of the same size. A side that no value lies on is left off.
    """
    held = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    low, high = np.quantile(held, [0.01, 0.99] if held.size > FEW else [0, 1])
    if np.isclose(low, high, rtol=1e-6, atol=0):
        low, high = held.min(), held.max()
    if signed or from_zero:
        low, high = min(low, 0), max(high, 0)
    if np.isclose(low, high, rtol=1e-6, atol=0):
        low, high = low + np.array([-1, 1]) * (0.1 * abs(low) or 1)
    steps = np.asarray(MaxNLocator(10, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high))
    middles = (steps[1:] + steps[:-1]) / 2
    shades = np.linspace(0.08, 0.92, len(middles))
    if signed:
        shades = 0.5 + 0.03 * np.sign(middles) + 0.43 * middles / abs(steps).max()
    slack = 1e-6 * np.ptp(steps)
    below, above = held.min() < steps[0] - slack, held.max() > steps[-1] + slack
    beyond = ("neither", "min", "max", "both")[int(below) + 2 * int(above)]
    return Scale(steps, ListedColormap(mpl.colormaps[name](shades)), beyond)


def in_round_units(values: Array, units: str) -> tuple[float, str]:
    """What to divide very small or large values by, and the units that they then have.

    >>> in_round_units(np.array([2e-6, -3e-5]), "kg m-2 s-1")
    (1e-06, '10⁻⁶ kg m-2 s-1')
    """
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    if not largest or 1e-2 <= largest < 1e5:
        return 1.0, units
    power = 3 * int(np.log10(largest) // 3)
    return 10.0**power, f"10{str(power).translate(SUPERSCRIPTS)} {units}".removesuffix(" 1").strip()
