"""The shapes and full names of a result's regions, for drawing.

A diagnostic that keeps its regions apart has the attribute `outlines`. It holds a user's own
polygons, simplified, so that a result can be drawn without their file. Published regions are known
by their names.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely

from climweigh.core.types import Array
from climweigh.sources import polygons
from climweigh.sources.region_names import full_name
from climweigh.sources.regions import Region, regions_of
from climweigh.sources.selection import RegionFile, Selection

if TYPE_CHECKING:
    import xarray as xr

DETAIL = 2000  # nothing smaller than one part in this many of all regions' extent is kept


@dataclass(frozen=True)
class Outline:
    """A region as figures show it."""

    name: str  #: in full, such as Mediterranean
    shape: Any  #: a MultiPolygon in degrees, from 180°W to 180°E and cut at the date line

    def rings(self, step: float = 2.0) -> list[Array]:
        """The (point, 2) longitudes and latitudes of each edge, at most `step` degrees apart.

        Outer edges run anticlockwise and those of holes clockwise.
        """
        parts = [shapely.geometry.polygon.orient(part) for part in self.shape.geoms]
        rings = shapely.segmentize(shapely.get_rings(parts), step)
        return [shapely.get_coordinates(ring) for ring in rings]


def outlines_of(result: "xr.Dataset | xr.DataArray") -> dict[str, Outline]:
    """The regions of a by-region diagnostic or field, by their labels in `cell` and in that order.

    It is empty if the result has no regions whose shapes are known, as with a table's own labels.
    """
    if not result.attrs.get("outlines") or "cell" not in result.coords:
        return {}
    carried = json.loads(result.attrs["outlines"])
    labels = [str(label) for label in np.atleast_1d(result["cell"].values)]
    if own := carried.get("polygons"):
        return {
            label: Outline(label, polygons.areas_of(shapely.from_wkt(own[label])))
            for label in labels
        }
    box = {key: carried[key] and tuple(carried[key]) for key in ("lat", "lon")}
    asked = Selection(regions=carried["regions"], cells=True, **box)
    shapes = _simplified(regions_of(asked))
    return {label: Outline(full_name(label), shapes[label]) for label in labels}


def to_carry(selection: Selection) -> str:
    """The attribute `outlines` of a selection that keeps its regions apart."""
    if not isinstance(selection.regions, RegionFile):
        return json.dumps({key: getattr(selection, key) for key in ("regions", "lat", "lon")})
    shapes = _simplified(regions_of(selection))
    return json.dumps({"polygons": {key: shapely.to_wkt(one, 6) for key, one in shapes.items()}})


def _simplified(regions: Sequence[Region]) -> dict[str, Any]:
    """The regions' shapes in degrees, by name."""
    shapes = shapely.transform(
        [one.shape for one in regions],
        lambda at: np.c_[at[:, 0], np.degrees(np.arcsin(at[:, 1].clip(-1, 1)))],
    )
    lon, lat = shapely.get_coordinates(shapes).T
    extent = max(min(np.ptp(lon), np.ptp(lon % 360)), np.ptp(lat))
    simple = shapely.simplify(shapes, extent / DETAIL)
    return {one.name: polygons.areas_of(shape) for one, shape in zip(regions, simple, strict=True)}
