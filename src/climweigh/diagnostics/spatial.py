"""Reducing a field over space: to an area mean, an ice cover, or the common grid."""

import numpy as np

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.diagnostics.regrid import common_cells, spreader
from climweigh.diagnostics.selection import Selection
from climweigh.sources.archive.field import Block, Field
from climweigh.sources.archive.sphere import in_box
from climweigh.sources.archive.surface import Surface

ICE_EDGE = 15 - 1e-5  # %, allowing for single precision
CACHED = 1 << 15  # values
ICE_UNITS = "million km2"


class AreaTotal:
    """One number a time step, from the cells whose centres lie in the box."""

    def __init__(self, field: Field, surface: Surface, selection: Selection) -> None:
        grid, self._measure = surface.grid, selection.measure
        area = surface.area * surface.share(selection.surface)
        area *= in_box(grid.lat, grid.lon, selection.lat, None if grid.zonal else selection.lon)
        if not area.any():
            raise ClimweighError(
                f"{field.path} has no cell with its centre in {selection.region}. Widen the region."
            )
        if self._measure != "mean" and field.units.standard != "%":
            raise ClimweighError(
                f"{field.path}: ice {self._measure} needs a concentration such as "
                f"siconc, but {selection.variable} is in {field.units.stated}."
            )
        self._cells = np.flatnonzero(area) if (area > 0).mean() < 0.5 else slice(None)
        self._area = area[self._cells]
        self._whole = self._area.sum()

    def __call__(self, block: Block) -> tuple[Array, Array]:
        """Each step's value, and the area that had data. Missing cells leave the weights."""
        values = block.values[:, self._cells]
        covered = np.full(len(values), self._whole)
        if block.gaps:
            present = ~np.isnan(values)
            values, covered = np.where(present, values, 0), self._total(present)
            covered[covered == 0] = np.nan
        if self._measure == "mean":
            return self._total(values) / covered, covered
        extent = self._measure == "extent"
        cover = self._total(values >= ICE_EDGE) if extent else self._total(values) / 100
        if extent and block.pole_hole is not None:
            cover += self._total(block.pole_hole[:, self._cells])
        return cover / 1e12 + 0 * covered, covered

    def _total(self, values: Array) -> Array:
        """Area-weighted sums in double precision, converting no more than fits the CPU's cache."""
        rows = max(1, CACHED // len(self._area))
        parts = (values[start : start + rows] for start in range(0, len(values), rows))
        return np.concatenate([part.astype(float, copy=False) @ self._area for part in parts])


class Regridder:
    """Area-weighted means in the common cells that are at least half covered.

    A cell of an observed product must also have no missing part, because a model's mean over the
    whole cell could not be compared with it. In a mean of land, the sea is no missing part.
    """

    def __init__(self, field: Field, surface: Surface, selection: Selection) -> None:
        cells = common_cells(selection)
        self._weights = surface.area * surface.share(selection.surface)
        spread = spreader(surface.grid, surface.area > 0, selection.resolution)
        self._spread = lambda amount: spread(amount)[cells["cell"]]
        self._whole, on_grid = self._spread(self._weights), self._spread(surface.area)
        half = (0.5 - 1e-9) * cells["area"]
        #: The part of each common cell that is of the selected surface; NaN beyond the grid.
        self.share = self._whole / np.where(on_grid >= half, on_grid, np.nan)
        self.share[self.share < 1e-9] = 0
        self._least = np.where(self.share > 0, half * self.share, np.nan)
        if not field.entry.generation:
            self._least = np.maximum(self._least, (1 - 1e-4) * self._whole)

    def __call__(self, values: Array) -> Array:
        """(common cell) from (cell)."""
        missing, covered = np.isnan(values), self._whole
        if missing.any():
            values, covered = np.where(missing, 0, values), self._spread(self._weights * ~missing)
        covered = np.where(covered >= self._least, covered, np.nan)
        return np.asarray(self._spread(self._weights * values) / covered)
