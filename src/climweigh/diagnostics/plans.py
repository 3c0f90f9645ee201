"""From a diagnostic's settings to what must be read: looking up the names that it uses."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from climweigh.core.errors import ClimweighError, suggest
from climweigh.diagnostics.periods import WarmingLevel
from climweigh.diagnostics.settings import Diagnostic, Read, Series, Value
from climweigh.sources.settings import Source

DEEPEST = 8  # diagnostics that are made of one another
MOST_TERMS = 200  # behind one diagnostic, each counted as often as it is named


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
        """`above` names the diagnostics that are made of this one; `met` gathers all so far."""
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
        """A table's columns need no definition."""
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
