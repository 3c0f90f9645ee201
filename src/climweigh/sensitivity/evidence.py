"""Settings that name data, and priors that say which data they already hold."""

from collections.abc import Iterable

from pydantic import Field

from climweigh.core.analysis import Use
from climweigh.core.errors import ClimweighError
from climweigh.core.settings import Settings, Years
from climweigh.inference.likelihood import Datum, combine_data
from climweigh.inference.priors import Prior


class Record(Settings):
    """A body of data. Two with the same name and any year in common count as the same evidence."""

    record: str = Field(min_length=1, description="A name for the data, the same wherever used.")
    years: Years | None = Field(None, description="The years used; default all of them.")

    def datum(self, holder: str) -> Datum:
        """For the guard against counting twice."""
        return Datum(self.record.strip(), self.years, holder)


class SensitivityPrior(Prior):
    """A prior on sensitivity. Only its part above zero counts."""

    holds: list[Record] = Field(
        [], description="The data behind it. Evidence that uses any of them again is refused."
    )

    @property
    def data(self) -> tuple[Datum, ...]:
        """The data that it holds."""
        return tuple(record.datum("the prior") for record in self.holds)


class Observed(Settings):
    """One observed series."""

    observations: str = Field(description="The data set.")
    diagnostic: str = Field(description="A diagnostic with `statistic: series`.")

    @property
    def use(self) -> Use:
        """What to read."""
        return self.observations, self.diagnostic


def require_fresh(*evidence: Iterable[Datum]) -> None:
    """Make overlapping evidence a fault of the study file, found before anything is computed."""
    try:
        held: tuple[Datum, ...] = ()
        for new in evidence:
            held = combine_data(held, new)
    except ClimweighError as error:
        raise ValueError(str(error)) from None
