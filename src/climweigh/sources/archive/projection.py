"""Placing the cells of a grid that is regular on a map, or about a rotated pole."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.core.units import OtherUnits, ratio
from climweigh.sources.archive import sphere
from climweigh.sources.archive.edges import around_cells
from climweigh.sources.archive.missing import packing

ROTATED = "rotated_latitude_longitude"
#: What marks each axis of a map: its `axis` attribute, standard name or name.
AXES = (
    {"y", "projection_y_coordinate", "grid_latitude", "rlat", "yc", "ygrid"},
    {"x", "projection_x_coordinate", "grid_longitude", "rlon", "xc", "xgrid"},
)


class Placed(NamedTuple):
    """Cells on the globe, in degrees and m2."""

    lat: Array  #: (y, x)
    lon: Array
    corners: tuple[Array, Array]  #: (y, x, corner)
    area: Array


def declared_map(dataset: Any, variable: Any) -> dict[str, Any]:
    """The attributes of the variable's grid mapping, or nothing if it is on no map."""
    named = str(getattr(variable, "grid_mapping", "")).partition(":")[0].strip()
    if named in dataset.variables:
        found = [dataset[named]]
    else:  # tools often drop the link, and keep the mapping
        found = [one for one in dataset.variables.values() if "grid_mapping_name" in one.ncattrs()]
    attrs = dict(found[0].__dict__) if len(found) == 1 else {}
    kind = attrs.get("grid_mapping_name", attrs.get("crs_wkt", attrs.get("spatial_ref")))
    return {} if kind in (None, "latitude_longitude") else attrs


def map_axes(dataset: Any, variable: Any) -> list[Any]:
    """The variable's y and x coordinates on its map, or nothing."""
    axes = [dataset[name] for name in variable.dimensions if name in dataset.variables]

    def marks(axis: Any) -> set[str]:
        words = (axis.name, getattr(axis, "axis", ""), getattr(axis, "standard_name", ""))
        return {str(word).lower() for word in words}

    found = [axis for names in AXES for axis in axes if marks(axis) & names]
    return found if len(found) == 2 and min(axis.size for axis in found) > 1 else []


def place_cells(mapping: dict[str, Any], axes: list[Any], path: str) -> Placed:
    """The centres, corners and true areas of the cells along these y and x axes."""
    import pyproj  # slow to load, and most files state their latitudes and longitudes

    rotated = mapping.get("grid_mapping_name") == ROTATED
    metres = 1.0 if rotated else _metres(axes[1], path)
    origin = {  # CF gives these in the units of the axes, and pyproj takes them for metres
        name: metres * float(mapping[name])
        for name in ("false_easting", "false_northing")
        if name in mapping
    }
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # about attributes that it does not need
            # Without a prime meridian, pyproj searches its whole database for "Greenwich".
            crs: Any = pyproj.CRS.from_cf({"longitude_of_prime_meridian": 0} | mapping | origin)
        globe = crs.source_crs or crs.geodetic_crs
        to_globe = pyproj.Transformer.from_crs(crs, globe, always_xy=True).transform
    except (pyproj.exceptions.ProjError, KeyError) as error:
        raise ClimweighError(
            f"{path}: cannot use its grid mapping ({error}). Correct that, or add latitudes and "
            "longitudes."
        ) from None
    unit = metres / crs.axis_info[0].unit_conversion_factor if crs.is_projected else 1
    y, x = (unit * _unpacked(axis) for axis in axes)
    lon, lat = np.nan_to_num(to_globe(*np.meshgrid(x, y)), posinf=np.nan)
    nodes = np.nan_to_num(to_globe(*np.meshgrid(_between(x), _between(y))), posinf=np.nan)
    lons, lats = map(around_cells, nodes)
    area = sphere.polygon_areas(lats.reshape(-1, 4), lons.reshape(-1, 4))
    if not rotated:
        shape = crs.ellipsoid
        area *= _stretch(lat.ravel(), shape.semi_major_metre, shape.semi_minor_metre)
    return Placed(lat, lon, (lats, lons), area)


def ellipsoid_stretch(mapping: dict[str, Any], lat: Array) -> Array | float:
    """How much larger cells are on the ellipsoid that a map declares than on our sphere."""
    if "semi_major_axis" not in mapping or mapping.get("grid_mapping_name") == ROTATED:
        return 1.0
    major = float(mapping["semi_major_axis"])
    flattening = 1 / (float(mapping.get("inverse_flattening", 0)) or np.inf)
    minor = float(mapping.get("semi_minor_axis", major * (1 - flattening)))
    return _stretch(lat, major, minor) if abs(major / sphere.RADIUS - 1) < 0.01 else 1.0


def equal_areas(mapping: dict[str, Any], axes: list[Any], path: str) -> Array | None:
    """The cells' areas in m2, if the map keeps areas and its axes state their units."""
    kind = str(mapping.get("grid_mapping_name"))
    if not (kind.endswith("equal_area") and axes and all(hasattr(a, "units") for a in axes)):
        return None
    sides = (_metres(axis, path) * np.abs(np.gradient(_unpacked(axis))) for axis in axes)
    return np.outer(*sides).ravel()


def _stretch(lat: Array, major: float, minor: float) -> Array:
    """The product of an ellipsoid's two radii of curvature, over the square of our radius."""
    flat = 1 - (1 - (minor / major) ** 2) * np.sin(np.radians(lat)) ** 2
    return np.asarray((minor / flat / sphere.RADIUS) ** 2)


def _metres(axis: Any, path: str) -> float:
    units = str(getattr(axis, "units", ""))
    try:
        return {"m": 1.0, "km": 1000.0}.get(units) or ratio(units, "m")
    except OtherUnits:
        raise ClimweighError(
            f"{path}: the axis {axis.name} has the units '{units}', not a length. Correct them."
        ) from None


def _unpacked(axis: Any) -> Array:
    scale, offset = packing(axis.__dict__)
    return np.asarray(axis[:], float) * scale + offset


def _between(centres: Array) -> Array:
    wider = np.pad(centres, 1, "reflect", reflect_type="odd")
    return np.asarray((wider[1:] + wider[:-1]) / 2)
