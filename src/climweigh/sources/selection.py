"""What is asked of a source: which series, and for which years."""

import calendar
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, PositiveFloat, Tag, field_validator, model_validator

from climweigh.core.errors import NotProvided, some, suggest
from climweigh.core.seasons import MONTHS, Season
from climweigh.core.settings import Latitude, Longitude, Names, Settings, StudyPath, Years
from climweigh.sources.region_names import ar6_regions, with_acronyms

#: Variables that are sums of others, with the signs.
DERIVED = {"rtnt": {"rsdt": 1, "rsut": -1, "rlut": -1}}
#: What labels call the usual variables.
VARIABLES = {
    "tas": "temperature",
    "tos": "sea-surface temperature",
    "psl": "sea-level pressure",
    "pr": "precipitation",
    "siarea": "sea-ice area",
    "siextent": "sea-ice extent",
    "siconc": "sea-ice cover",
}
SHAPEFILE_PARTS = (".shp", ".dbf", ".prj", ".cpg")
#: The credit for each pinned file of outlines, by its name in `collections/files.csv`.
OUTLINE_CREDITS = {
    "ar6-regions": "IPCC AR6 reference regions, version 4: Iturbide et al. 2020, "
    "doi:10.5194/essd-12-2959-2020 (CC BY 4.0)",
    "countries": "Countries: Natural Earth, 1:110 million (public domain)",
    "land-mask": "The land mask for files without their own: Santander Meteorology Group, "
    "github.com/SantanderMetGroup/2023_Milovac_SSTvsGWL (CC BY 4.0)",
}


def measured_variable(variable: str, measure: str | None) -> str:
    """The variable that a `measure` of another gives.

    >>> measured_variable("siconc", "extent"), measured_variable("tas", "mean")
    ('siextent', 'tas')
    """
    return f"si{measure}" if measure in ("extent", "area") else variable


class RegionFile(Settings):
    """Regions from your own polygons."""

    file: StudyPath = Field(description="GeoJSON, a shapefile, or a .zip of one shapefile.")
    where: dict[str, Names] = Field(
        {}, description="Property: its value or values. Only features that match all are used."
    )
    name: str | None = Field(
        None,
        description="The property that names each region. Features of one name are one region. "
        "Default: the property `name`, or else the features' numbers.",
    )
    crs: str | None = Field(
        None, description="The true projection, such as EPSG:25830. Default: the file's own."
    )

    @field_validator("where", mode="before")
    @classmethod
    def _as_lists(cls, where: object) -> object:
        if not isinstance(where, dict):
            return where
        listed = {
            key: one if isinstance(one, list | tuple) else [one] for key, one in where.items()
        }
        return {key: list(map(str, values)) for key, values in listed.items()}


Regions = Annotated[
    Annotated[Names, Field(min_length=1), Tag("names")] | Annotated[RegionFile, Tag("polygons")],
    Discriminator(lambda given: "polygons" if isinstance(given, dict | RegionFile) else "names"),
]


class Selection(Settings):
    """A variable, reduced over space and over the months of each year."""

    variable: str = Field("tas", description="A CMIP name (`rtnt` is net radiation), or a column.")
    experiment: str | None = Field(
        None, description="Default: historical, joined to the ensemble's scenario."
    )
    regions: Regions | None = Field(
        None,
        description="AR6 regions or countries by name or code, `AR6`, `AR6-land` or `AR6-ocean` "
        "for many, or `{file: ...}` for your own polygons. A cell counts by its share inside.",
    )
    cells: bool = Field(False, description="Keep each cell or region, not their area mean.")
    lat: tuple[Latitude, Latitude] | None = Field(
        None, description="[south, north] of a box. A cell counts if its centre is inside."
    )
    lon: tuple[Longitude, Longitude] | None = Field(
        None, description="[west, east] of a box, which may cross any meridian."
    )
    surface: Literal["all", "land", "sea"] = Field(
        "all",
        description="Weight each cell by its land or sea, from `sftlf` or else a pinned mask.",
    )
    level: PositiveFloat | None = Field(None, description="A pressure level of the files, in Pa.")
    measure: Literal["mean", "extent", "area"] = Field(
        "mean", description="Of ice: `extent` is the area of the cells with at least 15%."
    )
    resolution: float = Field(
        2.5, ge=0.25, le=90, description="In degrees, of the common grid that `cells` are put on."
    )
    from_control: bool = Field(
        False, description="Subtract the line fitted to the parallel years of piControl."
    )
    season: Season = Field(
        "annual", description="`annual`, `monthly` (each month apart), `SEP`, `DJF` and so on."
    )
    months: Literal["days", "equal"] = Field("days", description="How months are weighted.")
    month_coverage: float = Field(
        1.0, gt=0, le=1, description="The share of a season's months that must be there."
    )

    @field_validator("regions", mode="before")
    @classmethod
    def _none_is_the_globe(cls, regions: object) -> object:
        return None if regions == [] else regions

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.lat and self.lat[0] >= self.lat[1]:
            raise ValueError(f"the latitudes {list(self.lat)} are empty. Write [south, north].")
        if self.lon and self.lon[0] == self.lon[1]:
            raise ValueError(f"the longitudes {list(self.lon)} are empty. Write [west, east].")
        if abs(180 / self.resolution - round(180 / self.resolution)) > 1e-9:
            raise ValueError(f"the resolution {self.resolution:g} does not divide 180 degrees.")
        if self.cells and self.measure != "mean":
            raise ValueError(f"ice {self.measure} is a total, so it has no `cells`. Drop one.")
        if self.from_control and not self.experiment:
            raise ValueError("`from_control` needs an `experiment`, such as abrupt-4xCO2.")
        return self

    @property
    def subject(self) -> str:
        """The season and the variable in words."""
        measured = measured_variable(self.variable, self.measure)
        name = VARIABLES.get(measured, self.variable)
        if self.season in MONTHS:
            return f"{calendar.month_name[MONTHS.index(self.season) + 1]} {name}"
        return name if self.season == "annual" else f"{self.season} {name}"

    @property
    def heading(self) -> str:
        """The `subject` as it starts a label.

        >>> Selection(variable="siconc", measure="extent", season="SEP").heading
        'September sea-ice extent'
        >>> Selection().heading, Selection(variable="rlut").heading
        ('Temperature', 'rlut')
        """
        return self.subject.capitalize() if self.subject in VARIABLES.values() else self.subject

    @property
    def region(self) -> str:
        """The regions, the box and the surface in words; empty for the globe.

        >>> Selection(lat=(60, 90), lon=(-10, 40), surface="land").region
        '60°N–90°N 10°W–40°E (land only)'
        """
        parts = [self.outline] if self.regions else []
        parts += [
            "–".join(f"{abs(edge):g}°{signs[edge < 0] if edge else ''}" for edge in edges)
            for edges, signs in ((self.lat, "NS"), (self.lon, "EW"))
            if edges
        ]
        if self.surface != "all" and self.regions != [f"AR6-{self.surface}"]:
            parts.append(f"({self.surface} only)" if parts else self.surface)
        return " ".join(parts)

    @property
    def outline(self) -> str:
        """The regions alone in words."""
        if isinstance(self.regions, RegionFile):
            chosen = [value for values in self.regions.where.values() for value in values]
            return some(chosen) or self.regions.file.stem
        return some(self.regions or ())

    @property
    def by_region(self) -> bool:
        """Whether it keeps each of its regions apart."""
        return self.cells and not self.is_map

    @property
    def is_map(self) -> bool:
        """Whether it keeps each cell of the common grid apart."""
        return self.cells and not self.regions

    def as_map(self) -> "Selection":
        """The same series in each of the common grid's cells that it takes in."""
        kind = MapOfRegions if self.regions else Selection
        settings = {name: getattr(self, name) for name in Selection.model_fields}
        return kind.model_construct(**settings).model_copy(update={"cells": True})

    def pinned_outlines(self) -> list[str]:
        """The names of the pinned files that its regions are taken from, on a grid."""
        names = with_acronyms(self.regions) if isinstance(self.regions, list) else []
        return sorted({"ar6-regions" if name in ar6_regions() else "countries" for name in names})

    def credits(self) -> list[str]:
        """The credits for the pinned outlines and the pinned mask that it may need on a grid."""
        names = self.pinned_outlines() + ["land-mask"] * (self.surface != "all")
        return [OUTLINE_CREDITS[name] for name in names]

    def paths(self) -> list[Path]:
        """Its file of polygons, with all the parts of a shapefile."""
        named = super().paths()
        beside = (
            path.with_suffix(suffix)
            for path in named
            if path.suffix.lower() == ".shp"
            for suffix in (*SHAPEFILE_PARTS, *map(str.upper, SHAPEFILE_PARTS))
        )
        return list(dict.fromkeys([*named, *(path for path in beside if path.exists())]))

    @property
    def place(self) -> str:
        """A key that selections share if they reduce a field over space in the same way."""
        where = self.regions, self.lat, self.lon, self.surface
        return repr((where, self.measure, self.cells, self.is_map, self.resolution))


class MapOfRegions(Selection):
    """The common grid's cells that reach into some regions, which is what a mask applies to."""

    beneath_regions: Literal[True] = True  # gives it another digest than the regions themselves

    @property
    def is_map(self) -> bool:
        return True


DRAWN = (1950, 2100)  # the years of an archive's area means that figures show, at least


class Stretch(Settings):
    """The first or last years of each run, as for control runs, which have no calendar dates."""

    first: int | None = Field(None, ge=1, le=20_000, description="This many years from the start.")
    last: int | None = Field(None, ge=1, le=20_000, description="This many years up to the end.")

    @model_validator(mode="after")
    def _one_end(self) -> Self:
        if (self.first is None) == (self.last is None):
            raise ValueError("give either `first` or `last`, as in {first: 500}.")
        return self


Period = Annotated[
    Annotated[Years, Tag("years")] | Annotated[Stretch, Tag("stretch")],
    Discriminator(lambda period: "stretch" if isinstance(period, dict | Stretch) else "years"),
]


Span = tuple[int, int] | Stretch


def require_provided(holder: str, name: str, held: Collection[str]) -> None:
    """Refuse a variable or an experiment that is not among those that a source holds."""
    if name not in held:
        raise NotProvided(f"{holder} has no '{name}'. {suggest(name, held)}")


@dataclass(frozen=True)
class Needs:
    """All that one diagnostic needs of a source."""

    selections: tuple[Selection, ...]  #: its series; the first decides which runs there are
    years: frozenset[int] | None = None  #: the years to read, or None for all
    years_of_fields: frozenset[int] | None = None  #: the same, where a mask makes cells be read
    periods: tuple[Span, ...] = ()  #: a spoiled year in these excludes a run; if empty, any does
    coverage: float = 1.0  #: under a mask, the share of the years that a cell must have
    whole_models: bool = False  #: whether a model's members must arrive in the same part
    #: The statistic, if nothing but that is taken of each period, as a climatology allows.
    statistic: str = ""
    ddof: int = 0  #: of an `sd`
