"""Countries approximated from the means of the AR6 regions that they lie in."""

from functools import cache

import numpy as np
import xarray as xr

from climweigh.core.errors import ClimweighError, NotProvided, join_notes, some
from climweigh.core.types import Array
from climweigh.sources.region_names import ar6_regions
from climweigh.sources.regions import Region, regions_of
from climweigh.sources.selection import Selection

SLIVER = 0.005  # a smaller share of a country is within the error of its outline, and is left out


@cache
def shares_of(country: Region) -> dict[str, float]:
    """The share of a country's area that lies in each AR6 region, the largest first."""
    parts = {
        one.name: country.shape.intersection(one.shape).area / country.shape.area
        for one in regions_of(Selection(regions=["AR6"]))
    }
    kept = sorted((name for name in parts if parts[name] >= SLIVER), key=lambda name: -parts[name])
    return {name: parts[name] / sum(parts[one] for one in kept) for name in kept}


def require_allowed(collection: str, selection: Selection, surface: str, *, allowed: bool) -> None:
    """Refuse the selection's countries, unless they may and can be approximated."""
    countries = _countries(selection)
    if not allowed:
        places = " ".join(f"{one.name} lies in {_listed(one)}." for one in countries[:3])
        raise NotProvided(
            f"{collection} holds AR6 regions, and no countries. {places} Ask for AR6 regions, or "
            f"give {collection} the key `countries: approximate` to take their mean for a country. "
            "The exact way is gridded data, such as netCDF files."
        )
    if surface == "sea":
        raise ClimweighError(
            f"The outline of {some(one.name for one in countries)} holds no sea. Write "
            "`surface: land`, or name an AR6 region."
        )


def approximate(series: xr.DataArray, selection: Selection) -> xr.DataArray:
    """The selection's countries and AR6 regions, apart or as one, from a series of all AR6 regions.

    In a mean of several, a country's part inside a region that is itself named counts once.
    """
    regions, known = regions_of(selection), series.cell.values.tolist()
    areas = np.zeros((len(regions), len(known)))  # million km2 of each region in each AR6 region
    for row, region in zip(areas, regions, strict=True):
        if region.name in known:
            row[known.index(region.name)] = series.area.values[known.index(region.name)]
            continue
        for name, share in shares_of(region).items():
            row[known.index(name)] = share * region.area * 1e-12
    notes = (
        f"{one.name} is approximated by the mean of its AR6 regions: {_listed(one)}"
        for one in _countries(selection)
    )
    attrs = series.attrs | {"inputs": join_notes(series.attrs.get("inputs", ""), *notes)}
    if not selection.cells:
        named = np.isin(known, [one.name for one in regions])
        return _mean(series, np.where(named, series.area, areas.sum(axis=0))).assign_attrs(attrs)
    means = [
        series.sel(cell=one.name, drop=True) if one.name in known else _mean(series, row)
        for one, row in zip(regions, areas, strict=True)
    ]
    apart = xr.concat(means, "cell", coords="minimal", compat="override").transpose(..., "cell")
    coords = {"cell": [one.name for one in regions], "area": ("cell", areas.sum(axis=1))}
    return apart.assign_coords(coords).assign_attrs(attrs)


def _mean(series: xr.DataArray, areas: Array) -> xr.DataArray:
    weights = xr.DataArray(areas[areas > 0], dims="cell")
    return series.isel(cell=areas > 0).weighted(weights).mean("cell", skipna=False)


def _countries(selection: Selection) -> list[Region]:
    return [one for one in regions_of(selection) if one.name not in ar6_regions()]


def _listed(country: Region) -> str:
    return ", ".join(f"{name} {share:.0%}" for name, share in shares_of(country).items())
