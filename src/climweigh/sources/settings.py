"""The kinds of source: their keys in a study, and the way from each to a series.

Reading a study imports this module, so each kind imports its reader only when it is read.
"""

import reprlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    Discriminator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    Tag,
    field_validator,
    model_validator,
)

from climweigh.core.errors import ClimweighError, NotProvided, suggest
from climweigh.core.seasons import Season
from climweigh.core.settings import (
    Latitude,
    Longitude,
    Names,
    Settings,
    StudyPath,
    Years,
    digest,
    validated,
)
from climweigh.sources.collections.catalog import CATALOG
from climweigh.sources.selection import DERIVED, OUTLINE_CREDITS, Needs, Selection

if TYPE_CHECKING:
    import xarray as xr

    from climweigh.sources.archive.listing import FileEntry, SeriesRequest
    from climweigh.sources.archive.store import Store
    from climweigh.sources.download import Remote
    from climweigh.sources.reader import SeriesReader

NETCDF_SUFFIXES = (".nc", ".nc4")
ZARR_SUFFIX = ".zarr"
#: The settings that choose among a model's runs, or among models, and change how no file is read.
CHOOSING_RUNS = {"scenario", "members", "physics"}
CHOOSING_MODELS = {"models", "exclude", "families", "inputs", "blended"}
FILES_CREDIT = (
    "The files in {}: each data set's own citation and, for CMIP output, the modelling groups, the "
    "WCRP and ESGF. provenance.json lists the files' tracking ids."
)
BRIEF = reprlib.Repr()  # shortens a long list, such as the rows of a table
BRIEF.maxstring = 200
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
    members: Literal["all", "first"] | list[str] | dict[str, list[str]] = Field(
        "all",
        description="`first` is a model's smallest (p, i, r, f). A list holds for every model, "
        "and a mapping gives the lists of some models.",
    )
    physics: Literal["first", "pool"] = Field(
        "first", description="Keep a model's lowest p index only, or pool all as members."
    )
    families: dict[str, str] = Field({}, description="Model: family, over the packaged list.")
    inputs: str = Field("", description="A caveat on these data, shown with every result.")
    blended: bool | None = Field(
        None,
        description="Whether an observed `tas` joins air temperature over land to that of the "
        "sea's surface, as HadCRUT does. That widens the default error of its trends and changes. "
        "Default: as the collection is, and otherwise false.",
    )

    #: Whether it holds fields, which are reduced model by model and can be masked.
    gridded: ClassVar[bool] = False
    #: Whether its runs are synthetic.
    is_made_up: ClassVar[bool] = False
    #: Whether an analysis may name its columns as if they were diagnostics.
    has_columns: ClassVar[bool] = False

    def series(self, selection: Selection) -> "xr.DataArray":
        """One series of every run: (run, year), and `month` and `cell` if the selection keeps them.

        Runs that cannot be used have the reason in `fault`. Raises `NotProvided` if the source
        does not hold the series.

        >>> Synthetic(synthetic={"families": 1}).series(Selection(variable="tas")).dims
        ('run', 'year')
        """
        from climweigh.core.ensemble import concatenate
        from climweigh.sources.reader import SeriesReader

        return concatenate([part for (part,) in self.read(Needs((selection,)), SeriesReader())])

    def read(
        self, needs: Needs, reader: "SeriesReader", masks: Sequence["NetCDF"] = ()
    ) -> Iterator[list["xr.DataArray"]]:
        """The series of `needs.selections`, in parts that each hold some of the runs.

        A gridded source counts only the cells and years that all of `masks` observe.
        """
        raise NotImplementedError

    def requests(self, needs: Needs, masks: Sequence["NetCDF"] = ()) -> list["SeriesRequest"]:
        """The series that `read` may ask to have reduced from gridded files."""
        return []

    def downloads(self, selection: Selection) -> list["Remote"]:
        """The published files that a series is read from. May raise `NotProvided`."""
        return []

    def outlined(self, selection: Selection) -> Selection | None:
        """The selection with its regions named, if it keeps apart regions of known shapes."""
        return selection if self.gridded and selection.by_region else None

    def credits(self, selection: Selection) -> list[str]:
        """The credits for the pinned outlines and mask that a series, or its map, may need."""
        return selection.credits() if self.gridded else []

    def holding(self, selections: Sequence[Selection], periods: Iterable[object]) -> "Source":
        """The part of it that these series and periods are read from, which is mostly all of it."""
        return self

    def terms(self, variable: str) -> dict[str, int]:
        """The stored variables whose signed sum is this one. Empty if it is stored as it is."""
        return {}

    @property
    def citation(self) -> str:
        """The credit for a published collection."""
        return ""

    @property
    def credit(self) -> str:
        """Whom to credit for the user's own gridded files."""
        return ""

    @property
    def forced_by(self) -> str:
        """The one scenario whose real forcing its runs follow, if there is one."""
        scenarios = [
            name for name in self.experiments(None) if not name.endswith(("historical", "hist"))
        ]
        return (
            scenarios[0].removeprefix("esm-") if len(scenarios) == 1 and not self.is_made_up else ""
        )

    @property
    def is_blended(self) -> bool:
        """Whether its `tas` is partly the temperature of the sea's surface."""
        return bool(self.blended)

    @property
    def may_change(self) -> bool:
        """Whether reading it again could give other values, as with the user's own files."""
        return bool(self.paths())

    @cached_property
    def kept(self) -> "SeriesReader":
        """What `cw.diagnose` has read of this source, so that it does not read it again."""
        from climweigh.sources.reader import SeriesReader

        return SeriesReader()

    def __repr__(self) -> str:
        given = self.model_dump(mode="json", exclude_defaults=True)
        keys = sorted(given, key=lambda key: key not in (*KEYS, "identity"))
        return f"source({', '.join(f'{key}={BRIEF.repr(given[key])}' for key in keys)})"

    def __str__(self) -> str:
        return repr(self)

    def experiments(self, experiment: str | None) -> list[str]:
        """The experiments behind a diagnostic: the one it names, or historical and scenario."""
        if experiment:
            return [experiment]
        return ["historical", self.scenario] if self.scenario else ["historical"]


class SmallSource(Source):
    """A source that is small enough to be read whole."""

    def read(
        self, needs: Needs, reader: "SeriesReader", masks: Sequence["NetCDF"] = ()
    ) -> Iterator[list["xr.DataArray"]]:
        yield [self._selected(selection, reader) for selection in needs.selections]

    def runs(self, variable: str, experiment: str | None = None) -> "xr.DataArray":
        """All that it holds of a variable, in order, with faulty and unwanted runs marked."""
        from climweigh.sources.small import chosen_runs

        return chosen_runs(self._load(variable, experiment), self, experiment)

    def _load(self, variable: str, experiment: str | None) -> "xr.DataArray":
        """Every run of a variable. Raises `NotProvided` if the source does not hold it."""
        raise NotImplementedError

    def _selected(self, selection: Selection, reader: "SeriesReader") -> "xr.DataArray":
        from climweigh.sources.small import select_season

        gridded = selection.lat or selection.lon or selection.level or selection.surface != "all"
        if gridded or selection.measure != "mean":
            raise NotProvided(
                f"'{selection.variable}' has no grid here, so `lat`, `lon`, `surface`, `level` and "
                "`measure` do not apply. Use netCDF files."
            )
        return select_season(self._in_regions(selection, reader), selection)

    def _in_regions(self, selection: Selection, reader: "SeriesReader") -> "xr.DataArray":
        from climweigh.sources.small import select_cells

        return select_cells(reader.whole(self, selection.variable, selection.experiment), selection)


class Collection(SmallSource):
    """A published collection, downloaded on first use."""

    collection: str = Field(description=f"One of {', '.join(CATALOG)}.")
    countries: Literal["refuse", "approximate"] = Field(
        "refuse",
        description="For the collections of AR6 regions: `approximate` takes a country to be the "
        "mean of the regions that it lies in, weighted by its area in each. Results then say so.",
    )

    @model_validator(mode="after")
    def _is_known(self) -> Self:
        name = self.collection
        if name not in CATALOG:
            raise ValueError(f"no collection is named '{name}'. {suggest(name, CATALOG)}")
        if self.countries != "refuse" and not self._is_atlas:
            fitting = ", ".join(key for key, one in CATALOG.items() if one.reader == "atlas")
            raise ValueError(
                f"{name} is no collection of AR6 regions, so it cannot approximate `countries`. "
                f"Remove the key, or use one of {fitting}."
            )
        known = CATALOG[name].scenarios
        if self.scenario and self.scenario not in known:
            raise ValueError(
                f"{name} has no scenario '{self.scenario}'. {suggest(self.scenario, known)}"
            )
        if CATALOG[name].needs_scenario and not self.scenario:
            raise ValueError(f"{name} needs a `scenario`. Give one of {', '.join(known)}.")
        return self

    @property
    def citation(self) -> str:
        return CATALOG[self.collection].citation

    @property
    def is_blended(self) -> bool:
        return CATALOG[self.collection].blended if self.blended is None else self.blended

    def terms(self, variable: str) -> dict[str, int]:
        return DERIVED.get(variable, {}) if CATALOG[self.collection].derives else {}

    @property
    def over(self) -> str:
        """The surface that its series are means over."""
        return "all"

    def downloads(self, selection: Selection) -> list["Remote"]:
        from climweigh.sources.collections.pinned import pinned
        from climweigh.sources.collections.readers import reader_of

        self._require_its_region(selection)
        reader, part = reader_of(self.collection, selection.variable), self._part_for(selection)
        series = reader.downloads(part, selection.variable, selection.experiment)
        return [*series, *map(pinned, self._pinned_outlines(selection))]

    def read(
        self, needs: Needs, reader: "SeriesReader", masks: Sequence["NetCDF"] = ()
    ) -> Iterator[list["xr.DataArray"]]:
        if not CATALOG[self.collection].period_means:
            yield from super().read(needs, reader, masks)
            return
        from climweigh.sources.collections.readers import reader_of

        yield [
            reader_of(self.collection, one.variable).select(
                self.collection, reader.whole(self, one.variable, one.experiment), one, needs
            )
            for one in needs.selections
        ]

    def outlined(self, selection: Selection) -> Selection | None:
        borrows = CATALOG[self.collection].reader == "cmip6_arctic" and selection.variable == "tas"
        if not (selection.cells and (self._is_atlas or borrows)):
            return None
        return selection.model_copy(update={"regions": selection.regions or ["AR6"]})

    def credits(self, selection: Selection) -> list[str]:
        return [OUTLINE_CREDITS[name] for name in self._pinned_outlines(selection)]

    @property
    def _is_atlas(self) -> bool:
        return CATALOG[self.collection].reader == "atlas"

    def _names_countries(self, selection: Selection) -> bool:
        return self._is_atlas and "countries" in selection.pinned_outlines()

    def _pinned_outlines(self, selection: Selection) -> list[str]:
        if self._names_countries(selection):
            return ["ar6-regions", "countries"]
        outlined = self.outlined(selection)
        return outlined.pinned_outlines() if outlined else []

    def holding(self, selections: Sequence[Selection], periods: Iterable[object]) -> "Collection":
        alike = len({selection.surface for selection in selections}) == 1
        return self._part_for(selections[0]) if alike else self

    def _part_for(self, selection: Selection) -> "Collection":
        """Its files of the selection's surface, if it has such, and otherwise itself."""
        if selection.surface == "all" or not CATALOG[self.collection].surfaces:
            return self
        settings = {name: getattr(self, name) for name in Collection.model_fields}
        return OneSurface.model_construct(**settings, surface=selection.surface)

    def _require_its_region(self, selection: Selection) -> None:
        """Refuse to let the one region that it holds stand for the globe, or for another."""
        region = CATALOG[self.collection].region
        if region and selection.regions != [region]:
            raise NotProvided(
                f"{self.collection} holds the region {region} alone, not "
                f"{selection.region or 'the globe'}. Ask for `regions: [{region}]`."
            )

    def _selected(self, selection: Selection, reader: "SeriesReader") -> "xr.DataArray":
        self._require_its_region(selection)
        if (part := self._part_for(selection)) is self:
            return super()._selected(selection, reader)
        return part._selected(selection.model_copy(update={"surface": "all"}), reader)

    def _in_regions(self, selection: Selection, reader: "SeriesReader") -> "xr.DataArray":
        if not self._names_countries(selection):
            return super()._in_regions(selection, reader)
        from climweigh.sources.countries import approximate, require_allowed  # these load shapely

        allowed = self.countries == "approximate"
        require_allowed(self.collection, selection, self.over, allowed=allowed)
        return approximate(reader.whole(self, selection.variable, selection.experiment), selection)

    def _load(self, variable: str, experiment: str | None) -> "xr.DataArray":
        from climweigh.sources.collections.readers import reader_of

        return reader_of(self.collection, variable).read(self, variable, experiment)


class OneSurface(Collection):
    """The files of a collection that hold means over land alone, or over sea alone."""

    surface: Literal["land", "sea"]

    @property
    def over(self) -> str:
        return self.surface


class TextSource(SmallSource):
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
    outliers: Literal["refuse", "keep"] = Field(
        "refuse", description="What to do with a value that lies far outside all the others."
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

    @property
    def states_its_place(self) -> bool:
        """Whether a key says what part of the globe it covers. If none does, it is global."""
        return any(getattr(self, key) for key in PLACE)

    def _selected(self, selection: Selection, reader: "SeriesReader") -> "xr.DataArray":
        from climweigh.sources.coverage import require_same_scope
        from climweigh.sources.small import select_season

        series = reader.whole(self, selection.variable, selection.experiment)
        if "year" not in series.dims:
            return series
        require_same_scope(self, selection, series)
        return select_season(series, selection) if "month" in series.dims else series


class RunTable(TextSource):
    """A table with one row per run, or a series per run."""

    has_columns = True
    table: StudyPath | list[dict[str, float | str | None]] = Field(
        description="A CSV, text or xlsx file, or the rows themselves."
    )

    def _load(self, variable: str, experiment: str | None) -> "xr.DataArray":
        from climweigh.sources import run_tables

        return run_tables.read(self, variable, experiment)


class ObservedFile(TextSource):
    """One observed series, annual or monthly."""

    path: StudyPath = Field(description="A CSV, text or xlsx file.")
    column: str | int | None = Field(None, description="The values' header, or position from 1.")
    name: str | None = Field(None, description="The product's name; default the file's.")

    def _load(self, variable: str, experiment: str | None) -> "xr.DataArray":
        from climweigh.sources import observed

        return observed.read(self, variable, experiment)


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
    climatology: Years | None = Field(
        None,
        description="[first year, last year] of a climatology whose time bounds and name do not "
        "give them. It serves a mean over exactly these years.",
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

    gridded = True
    #: Whether its files do not exist until `write` has made them.
    generated: ClassVar[bool] = False

    def read(
        self, needs: Needs, reader: "SeriesReader", masks: Sequence["NetCDF"] = ()
    ) -> Iterator[list["xr.DataArray"]]:
        from climweigh.sources.archive.ensembles import series_in_parts

        return series_in_parts(self, needs, masks, reader.runs)

    def requests(self, needs: Needs, masks: Sequence["NetCDF"] = ()) -> list["SeriesRequest"]:
        masked = [self, *masks] if masks else []  # only reading a mask shows whether it has gaps
        return [
            *(self.request(selection, needs) for selection in needs.selections),
            *(
                one.field_request(selection, needs)
                for one in masked
                for selection in needs.selections
            ),
        ]

    def request(self, selection: Selection, needs: Needs) -> "SeriesRequest":
        """The request for one of the needed series."""
        from climweigh.sources.archive.listing import SeriesRequest

        return SeriesRequest(self, selection, needs.years)

    def field_request(self, selection: Selection, needs: Needs) -> "SeriesRequest":
        """The request for the same series in each cell, which is what a mask applies to."""
        return self.request(selection.as_map(), replace(needs, years=needs.years_of_fields))

    def terms(self, variable: str) -> dict[str, int]:
        return DERIVED.get(variable, {})

    def files(self, folder: Path | None = None) -> list["FileEntry"]:
        """Everything that its files hold. A `generated` source lists what it puts in `folder`."""
        raise NotImplementedError

    def write(self, folder: Path) -> None:
        """Write the files of a `generated` source."""
        raise NotImplementedError

    def store(self, path: str) -> "Store":
        """The holder of the data that one of its `files` names."""
        if Path(path).is_dir() or Path(path).suffix.lower() == ZARR_SUFFIX:
            from climweigh.sources.archive.zarr_stores import ZarrStore

            return ZarrStore(path)
        from climweigh.sources.archive.netcdf import NetCDFStore

        return NetCDFStore(path)

    @property
    def reading(self) -> str:
        """A name that sources share if they read the same files in the same way."""
        unread = (CHOOSING_RUNS | CHOOSING_MODELS) - ({"scenario"} if self.generated else set())
        return digest(self.model_dump(mode="json", exclude=unread))

    @property
    def credit(self) -> str:
        return FILES_CREDIT.format(self.root) if self.paths() else ""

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
        raise NotImplementedError

    @property
    def scenarios(self) -> list[str]:
        """The scenarios that a model may continue with, in order of preference."""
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

    @property
    def root(self) -> Path:
        return self.archive

    def files(self, folder: Path | None = None) -> list["FileEntry"]:
        from climweigh.sources.archive.listing import list_folder

        return list_folder(self)


class NetCDFFile(NetCDF):
    """An observed product or a reanalysis in one netCDF file or Zarr store."""

    path: StudyPath = Field(
        description="A file that ends in .nc or .nc4, or a Zarr store in .zarr."
    )

    @property
    def root(self) -> Path:
        return self.path

    def files(self, folder: Path | None = None) -> list["FileEntry"]:
        from climweigh.sources.archive.listing import list_file

        return list_file(self)


class World(Settings):
    """A synthetic world of two-layer energy-balance models."""

    seed: NonNegativeInt = Field(0, description="Seeds every model and member by its name.")
    families: int = Field(12, ge=1, le=200, description="Each has one to three related models.")
    members: int = Field(4, ge=1, le=100, description="The most members that a model has.")
    real_world: PositiveFloat | None = Field(
        None, description="Give not the ensemble but a held-out world with this ECS, in K."
    )
    variables: tuple[Literal["tas", "siconc", "pr"], ...] = Field(
        ("tas", "siconc"),
        min_length=1,
        description="Those of an archive. A diagnostic of `pr` has files written for it.",
    )
    first_year: int = Field(
        1950,
        ge=1850,
        le=1950,
        description="That of an archive. A diagnostic of earlier years has files written for it.",
    )


class Synthetic(SmallSource):
    """A synthetic ensemble, or its held-out real world."""

    is_made_up = True
    synthetic: World

    def _load(self, variable: str, experiment: str | None) -> "xr.DataArray":
        from climweigh.sources.synthetic import series

        return series.read(self, variable, experiment)


class SyntheticArchive(NetCDF):
    """The same world as an archive of netCDF files: monthly `tas`, `siconc` and `pr`."""

    generated = is_made_up = True
    synthetic_archive: World = Field(description="The files go to `work/synthesize/NAME`.")

    @property
    def root(self) -> Path:
        return Path("synthetic_archive")  # for messages: the workflow chooses the folder

    def holding(self, selections: Sequence[Selection], periods: Iterable[object]) -> Self:
        """The archive that holds these series and periods.

        Rain and early years are in a second archive, which is written only if they are asked for.
        """
        world = self.synthetic_archive
        early = any(isinstance(one, tuple) and one[0] < world.first_year for one in periods)
        variables = {selection.variable for selection in selections}
        if not early and ("pr" not in variables or "pr" in world.variables):
            return self
        with_ice = ("siconc",) if "siconc" in variables else ()
        changes = {"variables": ("tas", "pr", *with_ice), "first_year": 1850}
        return self.model_copy(update={"synthetic_archive": world.model_copy(update=changes)})

    def files(self, folder: Path | None = None) -> list["FileEntry"]:
        """The files that it writes to `folder`. Without one, it writes to a temporary folder."""
        if folder is not None:
            from climweigh.sources.synthetic.layout import entries

            return entries(self.synthetic_archive, self.scenarios, folder)
        from climweigh.sources.synthetic.files import temporary_archive

        return temporary_archive(self.synthetic_archive, tuple(self.scenarios))

    def write(self, folder: Path) -> None:
        from climweigh.sources.synthetic.files import write_archive

        write_archive(self.synthetic_archive, self.scenarios, folder)


def _kind(source: Any) -> str | None:
    keys = source if isinstance(source, dict) else getattr(source, "__dict__", ())
    kinds = [key for key in KEYS if key in keys]
    path = str(dict(keys)["path"]).lower().rstrip("/") if kinds[:1] == ["path"] else ""
    if path.endswith((*NETCDF_SUFFIXES, ZARR_SUFFIX)):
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


def source(data: Any = None, /, **settings: Any) -> Source:
    """An ensemble or an observed product, for `cw.diagnose`. Nothing is downloaded until then.

    Args:
        data: xarray objects, if the source is neither a collection nor files. A Dataset or a
            DataArray with the dimensions `model` and perhaps `member` is an ensemble, and one
            without is an observed product. It has a `time` or a `year`, perhaps a grid, and the
            attribute `units`. A mapping gives one Dataset for each model's name, or for each key
            of intake-esm, such as `CMIP.CCCma.CanESM5.historical.Amon.gn`.
        **settings: The keys of an ensemble or an observation in a study file: one of `collection`,
            `archive`, `table`, `path`, `synthetic` and `synthetic_archive`, and others such as
            `scenario` and `members`. A `table` may be a DataFrame. xarray objects take the keys of
            netCDF files, and a DataArray also takes `variable` in place of its name.

    >>> source(collection="cmip6-global", scenario="ssp245")
    source(collection='cmip6-global', scenario='ssp245')
    """
    if hasattr(settings.get("table"), "columns"):  # a DataFrame; pandas is slow to load
        from climweigh.sources.labelled import as_rows

        settings["table"] = as_rows(settings["table"])
    if data is None:
        return validated(AnySource, settings)
    if both := [key for key in KEYS if key in settings]:
        raise ClimweighError(f"A source has either data or `{both[0]}`, not both. Remove one.")
    from climweigh.sources.archive.in_memory import HeldData, InMemory

    held = HeldData(data, settings.pop("variable", None))
    return validated(InMemory, settings | {"data": held, "identity": id(held)})
