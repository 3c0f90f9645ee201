"""What is asked of a source: which series, and for which years."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, PositiveFloat, Tag, model_validator

from climweigh.core.seasons import Season
from climweigh.core.settings import Latitude, Longitude, Settings, Years

#: Variables that are sums of others, with the signs.
DERIVED = {"rtnt": {"rsdt": 1, "rsut": -1, "rlut": -1}}


class Selection(Settings):
    """A variable, reduced over space and over the months of each year."""

    variable: str = Field("tas", description="A CMIP name (`rtnt` is net radiation), or a column.")
    experiment: str | None = Field(
        None, description="Default: historical, joined to the ensemble's scenario."
    )
    regions: list[str] | None = Field(None, description="Of a collection's named regions, these.")
    cells: bool = Field(False, description="Keep each cell or region, not their area mean.")
    lat: tuple[Latitude, Latitude] | None = Field(
        None, description="[south, north] of a box. A cell counts if its centre is inside."
    )
    lon: tuple[Longitude, Longitude] | None = Field(
        None, description="[west, east] of a box, which may cross any meridian."
    )
    surface: Literal["all", "land", "sea"] = Field(
        "all", description="Weight each cell by its part that is land or sea, from `sftlf`."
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
    def region(self) -> str:
        """The box and the surface in words; empty for the globe.

        >>> Selection(lat=(60, 90), lon=(-10, 40), surface="land").region
        '60°N–90°N 10°W–40°E land'
        """
        parts = [
            "–".join(f"{abs(edge):g}°{signs[edge < 0] if edge else ''}" for edge in edges)
            for edges, signs in ((self.lat, "NS"), (self.lon, "EW"))
            if edges
        ]
        return " ".join([*parts, self.surface] if self.surface != "all" else parts)

    @property
    def place(self) -> str:
        """Selections that share this reduce a field over space in the same way."""
        return repr((self.lat, self.lon, self.surface, self.measure, self.cells, self.resolution))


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
