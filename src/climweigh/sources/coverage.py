"""Whether data cover the region that is asked of them: a grid and its values, or a text series.

For a grid, the header shows where there are cells, and the values show which of those were masked.
Both are compared with the part of the region in which the variable exists: all of it, its land,
its sea, or for a total of ice the polar packs. A text series covers what its source says.
"""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from climweigh.core.errors import ClimweighError, NotProvided
from climweigh.core.seasons import MONTHS, season_months
from climweigh.core.types import Array
from climweigh.sources.archive import sphere
from climweigh.sources.archive.sphere import REACH, column_edges, in_box, row_edges
from climweigh.sources.plausibility import POSSIBLE
from climweigh.sources.region_names import with_acronyms
from climweigh.sources.selection import RegionFile, Selection
from climweigh.sources.settings import PLACE, TextSource

if TYPE_CHECKING:
    import xarray as xr

    from climweigh.sources.archive.field import Block, StoredField
    from climweigh.sources.archive.grid import HorizontalGrid
    from climweigh.sources.archive.overlap import Overlap
    from climweigh.sources.archive.spatial import GridCells

#: Where there is certainly sea, land or ice at the resolution of any climate model. This tells the
#: land in an ocean field from a part that was cut out. A box is (south, north, west, east).
Boxes = tuple[tuple[float, float, float, float], ...]

OPEN_SEA: Boxes = (
    (-62, -57, 0, 360),  # Southern Ocean
    (-57, -49, -62, 280),
    (-49, -39, -52, 140),
    (-49, -10, 185, 278),  # Pacific
    (-10, 12, 165, 266),
    (12, 30, 128, 240),
    (30, 50, 160, 230),
    (-39, -2, -31, 6),  # Atlantic
    (7, 43, -55, -21),
    (24, 36, -71, -55),
    (43, 58, -48, -14),
    (-39, 3, 54, 94),  # Indian Ocean
    (-39, -13, 94, 110),
    (3, 16, 60, 70),
    (67, 74, -8, 9),  # Norwegian Sea
    (72, 75, 20, 48),  # Barents Sea
    (74, 84, 160, 228),  # Arctic Ocean
    (84, 90, 0, 360),
)
INLAND: Boxes = (
    (10, 28, -8, 30),  # Africa
    (-26, 10, 17, 29),
    (52, 64, 40, 102),  # Eurasia
    (47, 56, 22, 40),
    (28, 52, 80, 102),
    (28, 46, 102, 114),
    (57, 68, 102, 132),
    (28, 42, 62, 76),
    (35, 58, -115, -100),  # North America
    (33, 40, -100, -83),
    (-14, 2, -72, -55),  # South America
    (-32, -14, -66, -55),
    (-29, -21, 120, 145),  # Australia
)
#: Neither ocean models nor land models need have values here.
ICE_SHEETS: Boxes = ((-90, -75, 0, 360), (68, 79, -48, -32))
#: A grid that holds these holds the heart of its hemisphere's sea ice.
ICE_PACKS: Boxes = ((75, 90, 0, 360), (-66, -60, 0, 360))


def within(boxes: Boxes, lat: Array, lon: Array) -> Array:
    """Which of these places lie in any of the boxes.

    >>> within(OPEN_SEA, np.array([0.0, 20.0]), np.array([-140.0, 10.0])).tolist()
    [True, False]
    """
    inside = np.zeros(lat.shape, bool)
    for south, north, west, east in boxes:
        rows = (lat >= south) & (lat <= north)
        inside[rows] |= in_box(lat[rows], lon[rows], None, (west, east))
    return inside


ICE_EDGE = 15 - 1e-5  # %, allowing for single precision
ROWS, COLUMNS = 90, 120  # of the points at which a box is probed
#: The share of what is asked that must be covered: by a grid, and by the values on it.
BY_REGULAR_GRID, BY_OTHER_GRID, BY_VALUES, BY_VALUES_NEAR_COASTS = 0.999, 0.99, 0.95, 0.9
OF_POLAR_SEAS = 0.75  # the same, for a total of ice: coarse coasts take much of these small seas
WHOLE = 0.99  # the same, for an observed mean that needs no mask
WITH_GAPS = 0.5  # the same, for observations, and for coasts that are not recognisably ours
WHERE_DEFINED = 0.2  # the same, for variables that may have no value over much of the globe
REGION_WORDS = (
    r"(?i)(ant)?arctic|hemispher\w*|(extra)?tropic\w*|europe\b|africa|asia|america|australia|greenland"
    r"|atlantic|pacific|ni[nñ]o|land.only|over land|where (land|sea)"
)


#: How much is demanded of the data.
#: `whole`: the whole region, in every month.
#: `observed`: a grid over the whole region, and values for half of it in some month.
#: `masked`: a grid over half of the region. These are observations whose gaps the models share.
#: `as held`: any part of the region. `Coverage.describe` then says which.
Demand = Literal["whole", "observed", "masked", "as held"]


class OtherScope(ClimweighError):
    """A text series that states no region or season is asked for one that is not the default."""


class Coverage:
    """The check of one selection on one grid. Making it refuses a grid that falls short.

    If the selection has regions, it is the check of their union, or else of the one in `overlap`.
    """

    def __init__(
        self,
        field: "StoredField",
        surface: "GridCells",
        selection: Selection,
        demand: Demand,
        overlap: "Overlap | None" = None,
    ) -> None:
        self._field, self._surface, self._selection = field, surface, selection
        grid = self._grid = surface.grid
        self._asked = overlap.region.name if overlap else selection.region or "the globe"
        self._cells = self._rim = self._away = np.empty(0, int)  # cells whose values are checked
        self._weights, self._least = np.empty(0), 0.0
        # A single series of a variable such as an index is what it is, wherever it was taken.
        is_index = field.variable not in POSSIBLE or field.variable in ("siarea", "siextent")
        self.demand = demand
        if is_index and len(grid.lat) == 1 and not selection.region:
            self.demand = "as held"
        self._require_resolved()
        self._overlap = overlap or (surface.overlaps(selection)[0] if selection.regions else None)
        if not grid.shape and self.demand != "as held" and (region := stated_region(field)):
            raise ClimweighError(
                f"{field.path} has no grid, and by {region} it is no mean of the globe. Use a "
                "gridded file, or give the series a name of its own with `variables`."
            )
        if field.variable == "siconc" and field.attrs.get("climweigh_inputs") == "synthetic":
            return  # the made-up world has coasts of its own, and no ice beyond its Arctic grid
        if grid.shape and self.demand != "as held":
            self._require_cells()
        if grid.shape and self.demand in ("whole", "observed"):
            self._choose_cells_to_watch()

    def _require_resolved(self) -> None:
        """Refuse a file that holds means over more than the selection asks for."""
        selection, grid, path = self._selection, self._grid, self._field.path
        by_cell = selection.cells or selection.measure != "mean" or selection.surface != "all"
        by_cell |= bool(selection.regions)
        if not grid.shape and (by_cell or not _is_globe(selection)):
            raise ClimweighError(
                f"{path} has no latitude and longitude, or is a mean over them, so it gives no "
                "cells, region or ice cover. Use a gridded file."
            )
        if grid.zonal and (by_cell or (self._field.ocean and self.demand != "as held")):
            raise ClimweighError(
                f"{path} holds means along whole latitudes, which give no cells, regions or ice "
                "cover, and no mean of land or sea. Use a file with longitudes."
            )
        for edges, span in zip(grid.edges or (), _spans(selection), strict=False):
            if len(edges) == 1 and np.ptp(edges) > np.ptp(span) + 10:
                raise ClimweighError(
                    f"{path} holds means over {self._extent(np.isfinite(grid.lat))}, and none of "
                    f"{self._asked} alone. Use a gridded file."
                )

    def _require_cells(self) -> None:
        grid, selection = self._grid, self._selection
        least = BY_REGULAR_GRID if grid.edges else BY_OTHER_GRID
        if not self._overlap:
            lat, lon = np.meshgrid(*_lattice(selection), indexing="ij")
            weight = np.cos(np.radians(lat))
        elif self._overlap.covered >= least:
            return
        else:
            lat, lon, weight = self._overlap.lattice(ROWS, COLUMNS)
        cell, wanted = _cell_at(grid, self._surface.area, lat, lon), self._wanted(lat, lon)
        lacking, held = weight[wanted & (cell < 0)].sum(), weight[cell >= 0].sum()
        share = held / (held + lacking) if held else 0
        if selection.measure != "mean" and lacking:  # a wide grid does not make up for its holes
            share = 1 - lacking / weight[wanted].sum()
        if self._overlap and (wanted[weight > 0].all() or not self._overlap.covered):
            share = self._overlap.covered  # all of the region is wanted, so this is exact
        if share < (WITH_GAPS if self.demand == "masked" else least):
            raise ClimweighError(
                f"{self._field.path} covers {_percent(share)} of {self._asked}: its cells lie "
                f"in {self._extent(self._surface.area > 0)}. Use a file that covers the region, or "
                "narrow it with `lat` and `lon`."
            )
        if selection.measure != "mean" and len(grid.shape) == 2 and np.nanmin(abs(grid.lat)) > 30:
            padded = np.pad(cell, 1, "edge")
            beside = [padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]]
            self._rim = cell[(cell >= 0) & (np.min(beside, axis=0) < 0) & (lat > -70)]

    def _wanted(self, lat: Array, lon: Array) -> Array:
        """The places at which the grid must have a cell."""
        selection, grid, realm = self._selection, self._grid, self._field.realm
        if selection.measure != "mean" and (packs := within(ICE_PACKS, lat, lon)).any():
            return packs if grid.edges else packs & within(OPEN_SEA, lat, lon)
        if realm == "sea" and not grid.edges:  # such a grid may leave out any land
            return within(OPEN_SEA, lat, lon)
        if realm == "land" and len(grid.shape) == 1:
            return within(INLAND, lat, lon)
        if "sea" in (realm, selection.surface):
            return ~within(INLAND + ICE_SHEETS, lat, lon)
        if "land" in (realm, selection.surface):
            return ~within(OPEN_SEA, lat, lon) & ((lat > -56) | (realm != "land"))
        return np.ones(lat.shape, bool)

    def _choose_cells_to_watch(self) -> None:
        """The cells that must have values, their weights, and the share of them that will do."""
        field, surface, selection, grid = self._field, self._surface, self._selection, self._grid
        if field.variable.startswith("si") and not field.variable.startswith("siconc"):
            return  # properties of the ice have no value where there is none
        weights, self._least = surface.area * surface.share(selection.surface), BY_VALUES
        if field.realm in ("land", "sea"):
            home, away = (OPEN_SEA, INLAND) if field.realm == "sea" else (INLAND, OPEN_SEA)
            # The areas may have been masked along with the data.
            weights = np.where(surface.area > 0, surface.area, surface.area.mean())
            weights = weights * within(home, grid.lat, grid.lon) * ~surface.repeated
            self._away = np.flatnonzero(within(away, grid.lat, grid.lon))
            shows_coasts = (
                np.asarray(grid.area if grid.edges else surface.area).max() < sphere.SPHERE / 200
            )
            self._least = BY_VALUES_NEAR_COASTS if shows_coasts else WITH_GAPS
            if selection.measure != "mean" and (np.abs(grid.lat[weights > 0]) > 55).any():
                weights = weights * (np.abs(grid.lat) > 55) * (grid.lat < 84)  # but no pole hole
                self._least = min(self._least, OF_POLAR_SEAS)
        elif not field.realm or selection.level:  # a pressure level may lie below the ground
            self._least = WHERE_DEFINED
        weights = weights * self._inside()
        self._cells = np.flatnonzero(weights)
        self._weights = weights[self._cells] / (weights.sum() or 1)
        self._counted = surface.area[self._cells] > 0

    def _inside(self) -> Array:
        """The share of each cell that is in the region or the box."""
        grid, selection = self._grid, self._selection
        if self._overlap:
            return self._overlap.of_all(len(grid.lat))
        return in_box(grid.lat, grid.lon, selection.lat, selection.lon)

    def shortfalls(self, block: "Block") -> dict[int, str]:
        """The rows of a block whose values leave out too much, with words that say so."""
        found = {}
        if len(self._rim):
            iced = (block.values[:, self._rim] >= ICE_EDGE).mean(axis=1) > 0.05
            text = f"has ice at the edge of its grid, and so not all the ice of {self._asked}"
            found = dict.fromkeys(np.flatnonzero(iced).tolist(), text)
        shares = self._shares(block)
        least = min(self._least, WITH_GAPS) if self.demand == "observed" else self._least
        for row in np.flatnonzero(shares < least).tolist():
            present = np.isfinite(block.values[row]) & (self._surface.area > 0)
            if not present.any() or (shares[row] >= WITH_GAPS and self._is_another_world(present)):
                continue  # a month without any value is a gap in time
            found[row] = f"has values for {_percent(shares[row])} of {self._asked}"
        return found

    def patchy(self, block: "Block") -> Array:
        """Which rows of a block have values for only a part of the region."""
        shares = self._shares(block)
        return np.asarray((shares > 0) & (shares < WHOLE))

    def _shares(self, block: "Block") -> Array:
        """For each row, the share of the watched cells that have values."""
        if not len(self._cells) or (not block.gaps and self._counted.all()):
            return np.ones(len(block.values))
        return np.asarray(
            np.isfinite(block.values[:, self._cells]) @ (self._weights * self._counted)
        )

    def _is_another_world(self, present: Array) -> bool:
        """Whether an ocean variable has values deep inland, or a land variable far out at sea."""
        return bool(len(self._away) and present[self._away].mean() > 0.1)

    def describe(self, values: Array) -> str:
        """What was averaged, from one step's values, if that is less than the box."""
        grid, selection, area = self._grid, self._selection, self._surface.area
        if not grid.shape:
            region = stated_region(self._field)
            return region and f"the files have no grid, and by {region} are no mean of the globe"
        if self.demand != "as held" and (self.demand, self._field.realm) != ("observed", "all"):
            return ""
        area = area * self._inside()
        held = (area > 0) & np.isfinite(values)
        box = float(sphere.box_areas(*(np.array([span]) for span in _spans(selection)))[0, 0])
        box = self._overlap.region.area if self._overlap else box
        if not held.any() or (share := area[held].sum() / box) > 0.98:
            return ""
        where = selection.model_copy(update={"surface": "all"}).region or "the globe"
        return f"the values cover {_percent(share)} of {where}, within {self._extent(held)}"

    def _extent(self, cells: Array) -> str:
        """The box that these cells lie in, in words."""
        lat, lon, edges = self._grid.lat[cells], self._grid.lon[cells], self._grid.edges
        lats = (lat.min(), lat.max()) if not edges or len(edges[0]) > 1 else edges[0][0]
        around = np.unique(lon.round(1) % 360)
        gaps = np.diff(around, prepend=around[-1] - 360)
        lons = around[gaps.argmax()], around[gaps.argmax() - 1]
        if edges and len(edges[1]) == 1:
            lons = edges[1][0]
        whole = self._grid.zonal or (len(around) > 2 and gaps.max() < max(5, 1.5 * np.median(gaps)))
        box = {
            "lat": tuple(np.round(lats, 1).tolist()),
            "lon": None if whole else tuple(sphere.turn(np.round(lons, 1)).round(1).tolist()),
        }
        return Selection.model_construct(**box).region  # type: ignore[arg-type]


def stated_region(field: "StoredField") -> str:
    """What, in a file without a grid, says that it is the mean of less than the globe."""
    attrs = {name: str(value) for name, value in (field.attrs | field.own).items()}
    for name in ("region", "CORDEX_domain", "domain_id"):
        if name in attrs and not re.match("gl(ob|b)", attrs[name], re.IGNORECASE):
            return f"its {name} '{attrs[name]}'"
    for name, pole in (("geospatial_lat_min", -80), ("geospatial_lat_max", 80)):
        if (number := re.match(r"-?[\d.]+", attrs.get(name, ""))) and float(number[0]) / pole < 1:
            return f"its {name} of {number[0]}"
    history = attrs.get("history", "")
    for cut in re.finditer(r"(?:sel|mask)lonlatbox((?:,-?[\d.]+){4})", history):
        west, east, south, north = map(float, cut[1].split(",")[1:])
        if abs(east - west) < 355 or abs(north - south) < 175:
            return f"'{cut[0]}' in its history"
    if other := re.search(r"selindexbox|selregion|maskregion|-d +l(at|on)\w*,\S+", history):
        return f"'{other[0]}' in its history"
    texts = [attrs.get(name, "") for name in ("cell_methods", "long_name", "title")]
    for text in (*texts, Path(field.path).name.replace("_", " ")):
        word = re.search(REGION_WORDS, text)
        if word and not (field.ocean and word[0] == "where sea") and "global" not in text.lower():
            return f"the words '{text}'"
    return ""


def _percent(share: float) -> str:
    if share < 0.001:
        return "under 0.1%"
    return f"{share:.1%}" if share < 0.1 or share > 0.95 else f"{share:.0%}"


def _spans(selection: Selection) -> tuple[tuple[float, float], tuple[float, float]]:
    """The box's (south, north) and (west, east), with east the greater."""
    lon = selection.lon or (0, 360)
    return selection.lat or (-90, 90), (lon[0], lon[0] + sphere.west_to_east(lon))


def _is_globe(selection: Selection) -> bool:
    return bool(np.ptp(_spans(selection), axis=1).tolist() == [180, 360])


def _lattice(selection: Selection) -> list[Array]:
    """The latitudes and the longitudes of points spread evenly over the box."""
    pairs = zip(_spans(selection), (ROWS, COLUMNS), strict=True)
    return [sphere.evenly_within(*span, count) for span, count in pairs]


def _cell_at(grid: "HorizontalGrid", area: Array, lat: Array, lon: Array) -> Array:
    """For each of the (row, column) points, the cell that it lies in or next to, or else -1.

    A file that was cut to a box keeps the cells whose centres are in it, and so may end half a cell
    short of the box.
    """
    if grid.edges:
        width = grid.shape[1]
        rows = _interval_at(grid.edges[0], row_edges(grid.lat[::width]), lat[:, 0])
        columns = _interval_at(grid.edges[1], column_edges(grid.lon[:width]), lon[0])
        return np.where((rows[:, None] < 0) | (columns < 0), -1, rows[:, None] * width + columns)
    typical = np.median(area[area > 0]) if area.any() else 0
    side = np.sqrt(np.where(area > 0, area, typical)) / sphere.RADIUS
    if grid.corners:  # a cell may be far taller than it is wide, but a stray corner must not count
        lats = np.ascontiguousarray(grid.corners[0].T)
        side = np.fmax(side, np.fmin(np.radians(np.ptp(lats, axis=0)), 4 * side))
    known = np.flatnonzero(np.isfinite(grid.lat + grid.lon))
    known = known[np.argsort(grid.lat[known])]
    lats, reach, cell = grid.lat[known], np.degrees(REACH * side[known]), np.full(lat.shape, -1)
    centres = sphere.unit_vectors(lats, grid.lon[known])
    for row in range(ROWS):
        start, stop = np.searchsorted(lats, lat[row, 0] + reach.max(initial=0) * np.array([-1, 1]))
        near = start + np.flatnonzero(np.abs(lats[start:stop] - lat[row, 0]) < reach[start:stop])
        if len(near):
            # The squared distance in units of each cell's side, as a single product of matrices.
            scaled = np.c_[-centres[near], np.ones(len(near))] * 2 / side[known[near], None] ** 2
            apart = np.c_[sphere.unit_vectors(lat[row], lon[row]), np.ones(COLUMNS)] @ scaled.T
            nearest = apart.argmin(axis=1)
            inside = apart[np.arange(COLUMNS), nearest] < REACH**2
            cell[row] = np.where(inside, known[near[nearest]], -1)
    return cell


def _interval_at(edges: Array, midway: Array, places: Array) -> Array:
    """The row or column that each place is in or next to. A thinned grid counts as a whole one."""
    middles, widths = edges.mean(axis=1), np.ptp(edges, axis=1)
    if len(edges) > 5:
        widths = np.maximum(widths, np.ptp(midway, axis=1))
    apart = np.abs(sphere.turn(places[:, None] - middles)) / widths
    return np.where(apart.min(axis=1) <= 1, apart.argmin(axis=1), -1)


def require_same_scope(source: TextSource, selection: Selection, series: "xr.DataArray") -> None:
    """Refuse a text series for a diagnostic of another region or season than its own.

    A source that states its own scope is known not to hold the diagnostic, so that another source
    may serve it. One that leaves its scope to the default stops the study.
    """
    held, asked = _place(source), _place(selection)
    if held != asked:
        stated = source.states_its_place
        remedy = f"`{_keys(asked)}`" if asked else "none of these keys"
        raise (NotProvided if stated else OtherScope)(
            f"{source.title} counts as {f'`{_keys(held)}`' if held else 'a global mean'}, but the "
            f"diagnostic asks for {remedy if asked else 'a global mean'}. If that is what the "
            f"series holds, give its source {remedy}."
            + ("" if stated else " If it is global, and for other diagnostics, `lat: [-90, 90]`.")
        )
    season = source.season or "annual"
    if "month" in series.dims and source.season in (None, "monthly"):
        months = series.month.values[series.notnull().any(["run", "year"]).values]
        wanted = {(month - 1) % 12 + 1 for month in season_months(selection.season)}
        if len(months) != 1 or series.sizes["year"] == 1 or wanted == set(months):
            return
        season = MONTHS[months[0] - 1]
    if season != selection.season:
        raise (NotProvided if source.season else OtherScope)(
            f"{source.title} counts as `season: {season}`, but the diagnostic asks for "
            f"`season: {selection.season}`. If that is what the series holds, give its source "
            f"`season: {selection.season}`. If it is for other diagnostics, `season: {season}`."
        )


def _place(settings: TextSource | Selection) -> dict[str, Any]:
    """The keys that set these settings apart from a global mean, each in one spelling."""
    place = {key: getattr(settings, key) for key in PLACE}
    if settings.lon:
        west, east = ((edge + 180) % 360 - 180 for edge in settings.lon)
        place["lon"] = None if west == east else (west, 180 if east == -180 else east)
    regions = settings.regions or []
    if isinstance(regions, RegionFile):  # a table names them as labels do
        regions = [settings.outline] if isinstance(settings, Selection) else []
    place["regions"] = sorted(with_acronyms(regions))
    whole = ((-90, 90), "all", "mean")
    return {key: value for key, value in place.items() if value and value not in whole}


def _keys(place: dict[str, Any]) -> str:
    """These settings as a study file would write them."""

    def written(value: Any) -> str:
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(written, value))}]"
        return value if isinstance(value, str) else f"{value:g}"

    return ", ".join(f"{key}: {written(value)}" for key, value in place.items())
