"""How a study names its ensembles and observations."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    Discriminator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    Tag,
    field_validator,
    model_validator,
)

from climweigh.core.errors import suggest
from climweigh.core.seasons import Season
from climweigh.core.settings import Latitude, Longitude, Names, Settings, StudyPath
from climweigh.sources.collections.catalog import CATALOG

NETCDF_SUFFIXES = (".nc", ".nc4")
#: Each makes a data set of its own kind.
KEYS = ("archive", "collection", "table", "path", "synthetic", "synthetic_archive")
#: The keys with which a text series, like a diagnostic, says what part of the globe it covers.
PLACE = ("lat", "lon", "surface", "regions", "level", "measure")


class Source(Settings):
    """Settings that every ensemble and every observation takes."""

    scenario: str | None = Field(None, description="The experiment that continues `historical`.")
    models: list[str] | None = Field(
        None, description="Use only these. One that cannot be used stops the study."
    )
    exclude: list[str] = Field([], description="Models to leave out.")
    members: Literal["all", "first"] | list[str] = Field(
        "all", description="`first` is a model's smallest (p, i, r, f)."
    )
    physics: Literal["first", "pool"] = Field(
        "first", description="Keep a model's lowest p index only, or pool all as members."
    )
    families: dict[str, str] = Field({}, description="Model: family, over the packaged list.")
    inputs: str = Field("", description="A caveat shown with every result: `model-recalled`...")

    #: The module, under `climweigh.sources`, whose `read` function reads this kind of source.
    module: ClassVar[str]

    @property
    def reader(self) -> str:
        """The full name of the module that reads this source."""
        return f"climweigh.sources.{self.module}"

    def experiments(self, experiment: str | None) -> list[str]:
        """The experiments behind a diagnostic: the one it names, or historical and scenario."""
        if experiment:
            return [experiment]
        return ["historical", self.scenario] if self.scenario else ["historical"]


class Collection(Source):
    """A published collection, downloaded on first use."""

    collection: str = Field(description=f"One of {', '.join(CATALOG)}.")

    @model_validator(mode="after")
    def _is_known(self) -> Self:
        name = self.collection
        if name not in CATALOG:
            raise ValueError(f"no collection is named '{name}'. {suggest(name, CATALOG)}")
        known = CATALOG[name].scenarios
        if self.scenario and self.scenario not in known:
            raise ValueError(
                f"{name} has no scenario '{self.scenario}'. {suggest(self.scenario, known)}"
            )
        return self

    @property
    def reader(self) -> str:
        return f"climweigh.sources.collections.{CATALOG[self.collection].reader}"


class TextSource(Source):
    """Settings of the user's own tables."""

    variable: str = Field("tas", description="What a series holds, if no column is named so.")
    units: str | None = Field(
        None,
        description="The true units of `variable`. Default: the file's, or K for `tas`.",
    )
    anomaly: bool | None = Field(
        None,
        description="Whether values are anomalies. By default, temperatures are if they lie "
        "below 100 K, or have a median within 5 degrees of 0 °C.",
    )
    sheet: str | None = Field(
        None, description="A workbook's sheet. Default: the visible one that has the columns."
    )
    lat: tuple[Latitude, Latitude] | None = Field(
        None, description="[south, north] of the box that a series covers. Default: the globe."
    )
    lon: tuple[Longitude, Longitude] | None = Field(None, description="[west, east] of that box.")
    surface: Literal["all", "land", "sea"] | None = Field(
        None, description="The surface that a series covers. Default: all."
    )
    regions: Names | None = Field(None, description="The named regions that a series covers.")
    level: PositiveFloat | None = Field(None, description="A series' pressure level, in Pa.")
    measure: Literal["mean", "extent", "area"] | None = Field(
        None, description="Whether a series is an area mean (the default), or ice extent or area."
    )
    season: Season | None = Field(
        None,
        description="The season of a series with one value a year. Default: annual. It also "
        "chooses the column of that name, or the rows of a column `season`.",
    )

    @property
    def title(self) -> str:
        """What messages call the table."""
        return str(next(iter(self.paths()), "the study's table"))


class RunTable(TextSource):
    """A table with one row per run, or a series per run."""

    module = "run_tables"
    table: StudyPath | list[dict[str, float | str | None]] = Field(
        description="A CSV, text or xlsx file, or the rows themselves."
    )


class ObservedFile(TextSource):
    """One observed series, annual or monthly."""

    module = "observed"
    path: StudyPath = Field(description="A CSV, text or xlsx file.")
    column: str | int | None = Field(None, description="The values' header, or position from 1.")
    name: str | None = Field(None, description="The product's name; default the file's.")


class NetCDF(Source):
    """Settings of netCDF input."""

    scenario: Names | None = Field(  # type: ignore[assignment]
        None,
        description="The experiment that continues `historical`. Of several, such as "
        "[ssp585, rcp85], each model takes the first that it has.",
    )
    name: str | None = Field(None, description="An observed product's name; default the file's.")
    variables: dict[str, str] = Field({}, description="CMIP name: its name in a product's files.")
    units: str | dict[str, str] = Field(
        {}, description="The true units of mislabelled files: of all, or by file name pattern."
    )
    anomaly: bool | None = Field(
        None,
        description="Whether values are anomalies. By default they are if their name says so, or "
        "if an observed temperature in K is below 100.",
    )
    overlap: Literal["refuse", "first", "last"] = Field(
        "refuse", description="Which to use, if a month is there twice with different values."
    )
    stamps: Literal["start", "end"] | None = Field(
        None, description="What a time stamp on day 1 marks, in files without time bounds."
    )
    steps: Literal["months", "years"] | None = Field(
        None, description="What each step is the mean of, in files without sound time bounds."
    )
    halo: Literal["drop", "keep"] = Field(
        "drop", description="`keep` counts a grid's repeated cells twice, as most other tools do."
    )
    grid: str = Field("gn", description="The grid label to prefer, if a run has several.")
    areas: StudyPath | None = Field(
        None, description="A file of cell areas. Default: the model's own, else from the bounds."
    )
    land_fraction: StudyPath | None = Field(
        None, description="A file of `sftlf`. Default: the model's own."
    )
    branch_years: dict[str, int] = Field(
        {}, description="Model: the control year in which its idealised runs start."
    )
    trust_names: bool = Field(
        False, description="Go by a file's name where its folder or attributes disagree."
    )

    @property
    def reader(self) -> str:
        raise TypeError("netCDF is reduced while it is read: use `diagnostics.series.read_series`.")

    @field_validator("archive", "path", mode="before", check_fields=False)
    @classmethod
    def _is_filled_in(cls, path: Any) -> Any:
        if str(path).startswith("path/to/your/"):
            raise ValueError(
                f"'{path}' is a placeholder. Write your own path there, in the copy of the study "
                "that `climweigh init` makes."
            )
        return path

    @property
    def root(self) -> Path:
        """The file or folder."""
        return self.archive if isinstance(self, Archive) else self.path  # type: ignore[attr-defined]

    @property
    def scenarios(self) -> list[str]:
        """In order of preference."""
        return self.scenario or []

    def experiments(self, experiment: str | None) -> list[str]:
        if experiment:
            return [experiment]
        emissions = any(name.startswith("esm-") for name in self.scenarios)
        return ["historical", *(["esm-hist"] if emissions else []), *self.scenarios]

    def of_all_members(self) -> Self:
        """The same choice of models, whatever their members."""
        return self.model_copy(update={"members": "all"})


class Archive(NetCDF):
    """A folder of CMIP output or of an observed product, in any layout."""

    archive: StudyPath = Field(description="The folder. It is searched to any depth.")


class NetCDFFile(NetCDF):
    """An observed product or a reanalysis in one netCDF file."""

    path: StudyPath = Field(description="A file that ends in .nc or .nc4.")


class World(Settings):
    """A synthetic world of two-layer energy-balance models."""

    seed: NonNegativeInt = Field(0, description="Seeds every model and member by its name.")
    families: int = Field(12, ge=1, le=200, description="Each has one to three related models.")
    members: int = Field(4, ge=1, le=100, description="The most members that a model has.")
    real_world: PositiveFloat | None = Field(
        None, description="Give not the ensemble but a held-out world with this ECS, in K."
    )


class Synthetic(Source):
    """A synthetic ensemble, or its held-out real world."""

    module = "synthetic.series"
    synthetic: World


class SyntheticArchive(NetCDF):
    """The same world as an archive of netCDF files: monthly `tas` and `siconc` from 1950."""

    synthetic_archive: World = Field(description="The files go to `work/synthesize/NAME`.")

    @property
    def root(self) -> Path:
        return Path("synthetic_archive")  # for messages: the workflow chooses the folder


def _kind(source: Any) -> str | None:
    keys = source if isinstance(source, dict) else getattr(source, "__dict__", ())
    kinds = [key for key in KEYS if key in keys]
    if kinds[:1] == ["path"] and str(dict(keys)["path"]).lower().endswith(NETCDF_SUFFIXES):
        return "netcdf"
    return kinds[0] if kinds else None


AnySource = Annotated[
    Annotated[Collection, Tag("collection")]
    | Annotated[Archive, Tag("archive")]
    | Annotated[NetCDFFile, Tag("netcdf")]
    | Annotated[RunTable, Tag("table")]
    | Annotated[ObservedFile, Tag("path")]
    | Annotated[Synthetic, Tag("synthetic")]
    | Annotated[SyntheticArchive, Tag("synthetic_archive")],
    Discriminator(
        _kind,
        custom_error_type="source",
        custom_error_message=f"a data set needs one of the keys {', '.join(KEYS)}",
    ),
]
