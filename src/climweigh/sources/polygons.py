"""Reading GeoJSON and shapefiles, and laying their polygons on an equal-area map of the globe.

On that map x is the longitude, from -180 to 180, and y is the sine of the latitude.
"""

import io
import json
import struct
import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import shapely

from climweigh.core.errors import ClimweighError, some
from climweigh.core.types import Array
from climweigh.sources.archive.sphere import RADIUS, turn, west_to_east
from climweigh.sources.selection import SHAPEFILE_PARTS

LARGEST_FILE = 200_000_000  # bytes, once unzipped
MOST_VERTICES = 2_000_000  # of the chosen features together
STEP = 0.25  # degrees: a slanting edge is followed in steps no longer than this
UNIT_AREA = RADIUS**2 * np.pi / 180  # m2 in one unit of the map's area
SIMPLIFY = "Simplify the polygons, or save only the features that you need."


@dataclass(frozen=True)
class Feature:
    """One entry of a file of polygons."""

    properties: dict[str, Any]
    geometry: Any  #: a GeoJSON mapping, or a shape of a shapefile


class BadPolygon(ValueError):
    """A feature cannot be used. The text continues a sentence that begins with the feature."""


def read_features(path: Path) -> tuple[list[Feature], str]:
    """A file's features, and the projection that it declares, if any."""
    import shapefile

    try:
        if path.suffix.lower() in (".zip", ".shp"):
            parts = _zipped_parts(path) if path.suffix.lower() == ".zip" else _parts(path)
            encoding = parts.get(".cpg", b"").decode().strip() or "utf-8"
            reader = shapefile.Reader(
                shp=io.BytesIO(parts[".shp"]),
                dbf=io.BytesIO(parts[".dbf"]),
                encoding=encoding,
                encodingErrors="replace",
            )
            features = [Feature(one.record.as_dict(), one.shape) for one in reader.shapeRecords()]
            return features, parts.get(".prj", b"").decode("utf-8-sig")
        _require_small(path, path.stat().st_size)
        return _geojson(json.loads(path.read_bytes()))
    except ClimweighError:
        raise
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
        struct.error,
        zipfile.BadZipFile,
        shapefile.ShapefileException,
    ) as error:
        raise ClimweighError(
            f"{path} cannot be read as GeoJSON or as a shapefile ({error}). Save it again as "
            ".geojson, as .shp with its .dbf and .prj, or as a .zip of those."
        ) from None


def _require_small(path: Path, size: int) -> None:
    if size > LARGEST_FILE:
        raise ClimweighError(
            f"{path} holds {size / 1e6:,.0f} MB, and the limit for polygons is "
            f"{LARGEST_FILE / 1e6:.0f} MB. {SIMPLIFY}"
        )


def _parts(path: Path) -> dict[str, bytes]:
    beside = (one for one in path.parent.iterdir() if one.stem == path.stem)
    files = {one.suffix.lower(): one for one in beside if one.suffix.lower() in SHAPEFILE_PARTS}
    _require_small(path, sum(one.stat().st_size for one in files.values()))
    return _complete(path, {suffix: one.read_bytes() for suffix, one in files.items()})


def _zipped_parts(path: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        members = {PurePosixPath(one.filename): one for one in archive.infolist()}
        layers = [n for n in members if n.suffix.lower() == ".shp" and n.name[0] != "."]
        if len(layers) != 1:
            raise ClimweighError(
                f"{path} holds {some(map(str, layers)) or 'no shapefile'}. Give a .zip of exactly "
                "one shapefile, or unzip it and name one file."
            )
        own = {
            name.suffix.lower(): member
            for name, member in members.items()
            if name.suffix.lower() in SHAPEFILE_PARTS and name == layers[0].with_suffix(name.suffix)
        }
        _require_small(path, sum(member.file_size for member in own.values()))
        return _complete(path, {suffix: archive.read(member) for suffix, member in own.items()})


def _complete(path: Path, parts: dict[str, bytes]) -> dict[str, bytes]:
    if missing := sorted({".shp", ".dbf"} - parts.keys()):
        raise ClimweighError(f"{path} lacks its {missing[0]} file. Put that with the others.")
    return parts


def _geojson(content: dict[str, Any]) -> tuple[list[Feature], str]:
    entries = content["features"] if content["type"] == "FeatureCollection" else [content]
    features = [
        Feature(one.get("properties") or {}, one["geometry"] if one["type"] == "Feature" else one)
        for one in entries
    ]
    declared = (content.get("crs") or {}).get("properties", {})
    return features, f"EPSG:{declared['code']}" if "code" in declared else declared.get("name", "")


def rings_of(geometry: Any) -> list[list[Array]]:
    """For each polygon of a feature, the (point, 2) coordinates of its outline and of its holes."""
    try:
        if hasattr(geometry, "shapeType"):
            geometry = geometry.__geo_interface__ if geometry.points else None
        kind = geometry["type"] if geometry else "empty"
        if kind == "GeometryCollection":
            parts = (one for one in geometry["geometries"] if "Polygon" in one["type"])
            polygons = [rings for one in parts for rings in rings_of(one)]
        elif kind in ("Polygon", "MultiPolygon"):
            given = [geometry["coordinates"]] if kind == "Polygon" else geometry["coordinates"]
            polygons = [[np.array(ring, float)[:, :2] for ring in one] for one in given if one]
        else:
            polygons = []
    except (LookupError, TypeError, ValueError):
        raise BadPolygon("has coordinates that are no lists of [x, y]. Save it again") from None
    if not polygons:
        raise BadPolygon(f"is no polygon ({kind}). Leave it out with `where`, or give it an area")
    for ring in (ring for rings in polygons for ring in rings):
        if len(ring) < 3 or ring.shape[1] < 2 or not np.isfinite(ring).all():
            raise BadPolygon("has a ring without three sound points. Correct it")
    return polygons


class Projection:
    """The way from a file's coordinates to the equal-area map.

    An edge is straight in the file's own coordinates.
    """

    def __init__(self, declared: str, path: Path) -> None:
        self._to_globe, self._is_map = None, False
        if not declared:
            return
        import pyproj

        try:
            crs = pyproj.CRS.from_user_input(declared)
            self._to_globe = pyproj.Transformer.from_crs(crs, "OGC:CRS84", always_xy=True).transform
        except pyproj.exceptions.ProjError:
            raise ClimweighError(
                f"{path}: the projection '{declared[:60]}' is unknown. Give the right one as "
                "`crs`, such as EPSG:25830."
            ) from None
        self._is_map = crs.is_projected or crs.is_derived

    def place(self, polygons: list[list[Array]]) -> tuple[Any, bool]:
        """A feature's shape on the map, and whether an edge was taken across the date line."""
        shapes, crossed = [], False
        for rings in polygons:
            paths = [self._degrees(np.vstack([ring, ring[:1]])) for ring in rings]
            crossed |= any(jumps for _, jumps in paths)
            outline, *holes = (_enclosed(path) for path, _ in paths)
            shapes.append(outline.difference(shapely.union_all(holes)) if holes else outline)
        shape = areas_of(shapely.union_all(shapes))
        if not shape.area:
            raise BadPolygon("encloses no area. Correct it, or leave it out with `where`")
        return shape, crossed

    def _degrees(self, ring: Array) -> tuple[Array, bool]:
        """Longitudes and latitudes that run on without a jump, and whether they had one."""
        if self._is_map and (size := np.ptp(ring, axis=0).max()):
            ring = shapely.get_coordinates(
                shapely.segmentize(shapely.linestrings(ring), size / 500)
            )
        lon, lat = self._to_globe(*ring.T) if self._to_globe else ring.T
        if not (np.abs(lat).max() <= 90.001 and np.abs(lon).max() <= 540):
            raise BadPolygon(
                "has coordinates beyond the globe. They must be [longitude, latitude], unless the "
                "file declares a projection or you give one as `crs`, such as EPSG:25830"
            )
        steps = np.diff(lon)
        jumps = np.abs(steps) > 180
        if not self._is_map:  # an edge may run all the way round, or along a pole
            at_pole = np.abs(lat) > 89.999
            jumps &= (np.abs(steps) < 360 - 1e-6) & ~(at_pole[1:] & at_pole[:-1])
        unwrapped = lon - np.r_[0, np.cumsum(360 * np.rint(steps / 360) * jumps)]
        is_sliver = np.ptp(unwrapped) < np.ptp(lat) / 10  # as a box from -179 to 179 would be
        if not self._is_map and jumps.any() and (is_sliver or np.abs(steps[jumps]).min() < 270):
            start = jumps.argmax()
            raise BadPolygon(
                f"has an edge from longitude {lon[start]:g} to {lon[start + 1]:g}, which could run "
                "either way round the globe. Add a point between them, or split it at 180 degrees"
            )
        return np.c_[unwrapped, lat.clip(-90, 90)], bool(jumps.any()) and not self._is_map


def _enclosed(path: Array) -> Any:
    """The part of the map inside a ring. One that goes round the globe holds the nearer pole."""
    if abs(path[-1, 0] - path[0, 0]) > 180:
        pole = np.copysign(90, path[:, 1].mean())
        path = np.vstack([path, [path[-1, 0], pole], [path[0, 0], pole]])
    drawn = shapely.Polygon(path)
    sound = drawn if drawn.is_valid else areas_of(shapely.make_valid(drawn))
    if abs(sound.area - drawn.area) > 1e-3 * sound.area:  # more than a ring that touches itself
        place = shapely.is_valid_reason(drawn).partition("[")[2].rstrip("]")
        raise BadPolygon(f"crosses itself at ({place}). Repair it, as a GIS's 'make valid' does")
    flat = shapely.transform(
        shapely.segmentize(sound, STEP), lambda at: np.c_[at[:, 0], np.sin(np.radians(at[:, 1]))]
    )
    flat = areas_of(shapely.make_valid(shapely.simplify(flat, 0, preserve_topology=False)))
    if flat.is_empty or (flat.bounds[0] >= -180 and flat.bounds[2] <= 180):
        return flat
    return on_one_globe(flat)


def on_one_globe(shape: Any) -> Any:
    """A shape with its parts beyond the date line brought round to the other side."""
    globe = shapely.box(-180, -1, 180, 1)
    turns = (shifted(shape, degrees).intersection(globe) for degrees in range(-720, 721, 360))
    return areas_of(shapely.union_all([areas_of(one) for one in turns]))


def box(lat: tuple[float, float] | None, lon: tuple[float, float] | None) -> Any:
    """A box of latitudes and longitudes on the map."""
    south, north = np.sin(np.radians(lat or (-90, 90)))
    lon = lon or (-180, 180)
    start = float(turn(np.array(lon[0])))
    return on_one_globe(shapely.box(start, south, start + west_to_east(lon), north))


def shifted(shape: Any, degrees: float) -> Any:
    """A shape moved eastwards by this many degrees."""
    return shapely.transform(shape, lambda points: points + np.array([degrees, 0]))


def areas_of(shape: Any) -> Any:
    """A shape's polygons, without the lines and points that cutting and repairing leave behind."""
    parts = shapely.get_parts(shapely.get_parts(shape))
    return shapely.MultiPolygon(list(parts[shapely.area(parts) > 0]))
