"""The series that are wanted of netCDF sources."""

from collections.abc import Callable
from dataclasses import dataclass

from climweigh.core.errors import NotProvided
from climweigh.core.settings import digest
from climweigh.diagnostics.selection import Selection
from climweigh.diagnostics.settings import Diagnostic
from climweigh.sources.archive.choice import Choice, by_model, choose
from climweigh.sources.archive.index import Entry, list_entries
from climweigh.sources.settings import NetCDF, SyntheticArchive

#: Settings of a source that choose among runs, and do not change how a file is read.
OF_RUNS = {"scenario", "members", "physics"}
OF_MODELS = {"models", "exclude", "families", "inputs"}


@dataclass(frozen=True)
class Want:
    """One selection of one source."""

    source: NetCDF
    selection: Selection
    years: frozenset[int] | None = None  #: None for all

    @classmethod
    def of(cls, source: NetCDF, diagnostic: Diagnostic) -> list["Want"]:
        """What a diagnostic is computed from."""
        return [cls(source, one, diagnostic.years()) for one in diagnostic.selections()]

    @property
    def name(self) -> str:
        """Of the series, among those of one model."""
        return digest([self.source.model_dump(include=OF_RUNS), self.selection.digest()])

    @property
    def key(self) -> str:
        """Of the series, among those of a study."""
        return digest([self.source.digest(), self.selection.digest()])

    def widened(self, other: "Want") -> "Want":
        """The same series, for the years of both."""
        years = None if self.years is None or other.years is None else self.years | other.years
        return Want(self.source, self.selection, years)


def unread_settings(source: NetCDF) -> set[str]:
    """The settings that change neither which files a source has nor how they are read."""
    return (OF_RUNS | OF_MODELS) - ({"scenario"} if isinstance(source, SyntheticArchive) else set())


def present_entries(source: NetCDF) -> list[Entry]:
    """What a source's files hold. A synthetic archive is first written to a temporary folder."""
    if not isinstance(source, SyntheticArchive):
        return list_entries(source)
    from climweigh.sources.synthetic.files import temporary_archive

    return temporary_archive(source.synthetic_archive, tuple(source.scenarios))


class Listings:
    """The content of each source, listed once."""

    def __init__(self, entries: Callable[[NetCDF], list[Entry]] = present_entries) -> None:
        self._entries = entries
        self._models: dict[str, dict[str, list[Entry]]] = {}

    def choose(self, want: Want) -> Choice:
        """The files that a series needs."""
        source, selection = want.source, want.selection
        if selection.regions:
            raise NotProvided(f"{source.root} has no named regions. Use `lat` and `lon`.")
        key = source.model_dump_json(exclude=unread_settings(source))
        if key not in self._models:
            self._models[key] = by_model(self._entries(source))
        variable, experiment = selection.variable, selection.experiment
        return choose(self._models[key], source, variable, experiment, selection.from_control)
