"""From a diagnostic's settings to what must be read: looking up the names that it uses."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.settings import digest
from climweigh.diagnostics.periods import WarmingLevel
from climweigh.diagnostics.settings import Diagnostic, Formula, Regression, Series, Value
from climweigh.sources.settings import NetCDF, Source

if TYPE_CHECKING:
    from climweigh.sources.archive.listing import SeriesRequest

DEEPEST = 8  # diagnostics that are made of one another
MOST_TERMS = 200  # behind one diagnostic, each counted as often as it is named


@dataclass(frozen=True)
class Read:
    """One diagnostic of one data set. `Definitions` makes it from the settings."""

    dataset: str
    source: Source
    diagnostic: Diagnostic
    masks: tuple[NetCDF, ...] = ()  #: only the cells and years that all of these observe count
    parts: dict[str, Read] = field(default_factory=dict)  #: the reads of the diagnostic's `parts`
    warming: Read | None = None  #: the global warming by year, if its period is a warming level

    @property
    def key(self) -> str:
        """A name that reads with the same result share."""
        own = [one.digest() for one in (self.source, self.diagnostic, *self.masks)]
        return digest([*own, *(read.key for read in self._next())])

    @property
    def is_one_number(self) -> bool:
        """Whether it gives each run a single number, and no series, months or cells."""
        if isinstance(self.diagnostic, Regression):
            series = [one.diagnostic for one in self.walk(levels=False)]
            return not any(one.cells or one.season == "monthly" for one in series)
        if isinstance(self.diagnostic, Formula):
            return all(part.is_one_number for part in self.parts.values())
        return self.diagnostic.is_one_number

    def walk(self, *, levels: bool = True) -> Iterator[Read]:
        """This read and all that it rests on, with or without those that date warming levels."""
        yield self
        for read in self._next() if levels else self.parts.values():
            yield from read.walk(levels=levels)

    def of_sources(self) -> list[Read]:
        """The reads behind it that take series from a source, and not from other diagnostics."""
        return [read for read in self.walk() if not read.parts]

    def under(self, masks: tuple[NetCDF, ...]) -> Read:
        """The same read, with these masks on every part that can take them."""
        if self.parts:
            parts = {key: self._dated(one) if masks else one for key, one in self.parts.items()}
            return replace(self, parts={key: one.under(masks) for key, one in parts.items()})
        maskable = self.source.gridded and self.diagnostic.maskable
        return replace(self, masks=masks) if maskable else self

    def paths(self) -> list[Path]:
        """The user's files that it is computed from, other than gridded ones."""
        named = [read.source for read in self.of_sources() if not read.source.gridded]
        settings = [*named, *(read.diagnostic for read in self.of_sources())]
        return list(dict.fromkeys(path for one in settings for path in one.paths()))

    def requests(self) -> list[SeriesRequest]:
        """The series that it may need to have reduced from gridded files."""
        return [
            request
            for read in self.of_sources()
            for request in read.source.requests(read.diagnostic.needs(read.source), read.masks)
        ]

    def _dated(self, part: Read) -> Read:
        """A regression's series in the regression's own years, since a mask needs a period."""
        whole, own = self.diagnostic, part.diagnostic
        if not (isinstance(whole, Regression) and isinstance(whole.period, tuple)):
            return part
        if isinstance(own, Series) and own.period is None and part.source.gridded:
            keys = {"period": whole.period, "coverage": min(own.coverage, whole.coverage)}
            return replace(part, diagnostic=own.model_copy(update=keys))
        return replace(part, parts={key: self._dated(one) for key, one in part.parts.items()})

    def _next(self) -> list[Read]:
        return [*self.parts.values(), *([self.warming] if self.warming else [])]


@dataclass(frozen=True)
class Definitions:
    """The data sets and the diagnostics that a diagnostic may name."""

    datasets: Mapping[str, Source]
    diagnostics: Mapping[str, Diagnostic] = field(default_factory=dict)
    observations: Collection[str] = ()  #: the data sets that are observed products

    def read(self, dataset: str, diagnostic: str | Diagnostic) -> Read:
        """How to compute a diagnostic, or the one of this name, for a data set."""
        return self._read(dataset, diagnostic, [], [])

    def _read(
        self, dataset: str, given: str | Diagnostic, above: list[str], met: list[Diagnostic]
    ) -> Read:
        """The read of one diagnostic, with those of its parts.

        `above` names the diagnostics that are made of this one, and `met` gathers all so far.
        """
        name = given if isinstance(given, str) else f"({given.statistic})"
        if isinstance(given, str) and name in above:
            circle = " -> ".join([*above[above.index(name) :], name])
            raise ClimweighError(
                f"the diagnostics {circle} are defined in a circle. Give one of them other terms."
            )
        diagnostic = self._named(given, above) if isinstance(given, str) else given
        met.append(diagnostic)
        if len(above) > DEEPEST or len(met) > MOST_TERMS + 1:
            raise ClimweighError(
                f"'{above[0]}' is over the limit of {DEEPEST} levels of terms, or of {MOST_TERMS} "
                "terms in all. Write it with fewer."
            )
        origin = dataset if dataset in self.observations else diagnostic.source or dataset
        source = self._source(origin)
        parts = {
            key: self._read(origin, part, [*above, name], met)
            for key, part in diagnostic.parts().items()
        }
        warming = self._warming(origin, diagnostic, diagnostic.level_asked)
        source = source if parts else _holding(source, diagnostic)
        return Read(origin, source, diagnostic, parts=parts, warming=warming)

    def _named(self, name: str, above: list[str]) -> Diagnostic:
        """The diagnostic of this name. A table's column needs no definition."""
        if name in self.diagnostics:
            return self.diagnostics[name]
        if any(source.has_columns for source in self.datasets.values()):
            return Value(variable=name)
        user = f", which '{above[-1]}' needs" if above else ""
        raise ClimweighError(
            f"no diagnostic is named '{name}'{user}. {suggest(name, self.diagnostics)}"
        )

    def _source(self, name: str) -> Source:
        if name not in self.datasets:
            raise ClimweighError(f"no data set is named '{name}'. {suggest(name, self.datasets)}")
        return self.datasets[name]

    def _warming(
        self, dataset: str, diagnostic: Diagnostic, level: WarmingLevel | None
    ) -> Read | None:
        """The global warming by year that dates a warming level in this data set's runs."""
        if level is None:
            return None
        observed = dataset in self.observations
        alike = [name for name in level.source if (name in self.observations) == observed]
        origin = alike[0] if alike else dataset
        own, source = self._source(dataset), self._source(origin)
        for name in level.source:
            self._source(name)
        ours, theirs = (set(one.experiments(None)) - {"historical"} for one in (own, source))
        if ours and theirs and ours != theirs:
            raise ClimweighError(
                f"'{dataset}' follows {', '.join(sorted(ours))}, but its warming level would come "
                f"from '{origin}', which follows {', '.join(sorted(theirs))}. Give both the same "
                "`scenario`."
            )
        series = Series(
            experiment=diagnostic.experiment,
            baseline=level.baseline,
            coverage=level.coverage,
            units="K",
        )
        return Read(origin, _holding(source, series), series)


def _holding(source: Source, diagnostic: Diagnostic) -> Source:
    return source.holding(diagnostic.needs(source).selections, diagnostic.spans().values())
