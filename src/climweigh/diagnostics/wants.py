"""The series that are wanted of netCDF sources."""

from dataclasses import dataclass

from climweigh.core.errors import NotProvided
from climweigh.core.settings import digest
from climweigh.diagnostics.selection import Selection
from climweigh.diagnostics.settings import Diagnostic
from climweigh.sources.archive.choice import Choice, by_model, choose
from climweigh.sources.archive.index import Entry, list_entries
from climweigh.sources.settings import NetCDF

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


class Listings:
    """The content of each source, listed once."""

    def __init__(self) -> None:
        self._models: dict[str, dict[str, list[Entry]]] = {}

    def choose(self, want: Want) -> Choice:
        """The files that a series needs."""
        source, selection = want.source, want.selection
        if selection.regions:
            raise NotProvided(f"{source.root} has no named regions. Use `lat` and `lon`.")
        key = source.model_dump_json(exclude=OF_RUNS | OF_MODELS)
        if key not in self._models:
            self._models[key] = by_model(list_entries(source))
        variable, experiment = selection.variable, selection.experiment
        return choose(self._models[key], source, variable, experiment, selection.from_control)
