"""What an analysis finds, as typed values. `report` puts them in words and `figures` draws them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from climweigh.core.censoring import is_date
from climweigh.core.distribution import Distribution

PERCENTILES = {"p05": 0.05, "p17": 0.17, "p50": 0.5, "p83": 0.83, "p95": 0.95}


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """What one method says of one number: a row of `estimates.csv`.

    A value that does not exist is NaN, and a bound that is never reached is infinite.
    """

    method: str
    quantity: str  #: its short name in the tables
    units: str
    label: str = ""  #: its name in figures and sentences
    kind: str = "distribution"  #: or a range that is none, such as `envelope`
    mean: float = math.nan
    sd: float = math.nan
    p05: float = math.nan
    p17: float = math.nan
    p50: float = math.nan
    p83: float = math.nan
    p95: float = math.nan
    distribution: Distribution | None = field(default=None, repr=False, compare=False)
    headline: bool = False  #: whether the report leads with it
    n_models: int | None = None
    scenario: str = ""
    caveat: str = ""  #: on inputs that this estimate alone rests on
    censored_at: float = math.inf  #: the record's end; an infinite percentile lies beyond it

    @classmethod
    def of(cls, distribution: Distribution, **names: Any) -> "Estimate":
        """Summarise the distribution of one number. `names` are the fields that describe it.

        >>> sample = Distribution.from_sample([1, 2, 6])
        >>> found = Estimate.of(sample, method="equal", quantity="ecs", units="K")
        >>> found.p50, round(found.mean, 9)
        (2.0, 3.0)
        """
        quantiles = distribution.quantile(list(PERCENTILES.values())).tolist()
        summary: dict[str, Any] = dict(zip(PERCENTILES, quantiles, strict=True))
        summary |= {"mean": float(distribution.mean()), "sd": float(distribution.sd())}
        return cls(distribution=distribution, **summary, **names)

    @property
    def name(self) -> str:
        """What to call the quantity in a figure or a sentence."""
        return self.label or self.quantity

    @property
    def has_end(self) -> bool:
        """Whether the quantity is known only up to the end of a record, as a crossing is."""
        return math.isfinite(self.censored_at)

    @property
    def is_date(self) -> bool:
        """Whether the quantity is the calendar year of a crossing."""
        return is_date(self.censored_at, self.units)

    @property
    def shown_units(self) -> str:
        """The units that stand beside its values. A calendar year and a ratio have none."""
        return "" if self.is_date or self.units == "1" else self.units

    @property
    def percentiles(self) -> tuple[float, ...]:
        """Its values at the levels of `PERCENTILES`."""
        return self.p05, self.p17, self.p50, self.p83, self.p95

    def tails(self, thresholds: Iterable[float]) -> list["Evidence"]:
        """The probability that the quantity lies above each threshold that the record reaches."""
        assert self.distribution, "only a distribution has tail probabilities"
        return [
            Evidence(
                f"P({self.quantity} > {threshold:g})",
                1 - float(self.distribution.cdf(threshold)),
                "tail probability",
                self.method,
            )
            for threshold in thresholds
            if threshold <= self.censored_at
        ]

    def crossed_by(self, thresholds: Iterable[float] = ()) -> dict[float, float]:
        """The probability of crossing by each threshold within the record, and by its end.

        It is empty unless the quantity `has_end`.
        """
        if not (self.has_end and self.distribution):
            return {}
        years = sorted({min(year, self.censored_at) for year in (*thresholds, math.inf)})
        return {year: float(self.distribution.cdf(year)) for year in years}

    def crossings(self, thresholds: Iterable[float] = ()) -> list["Evidence"]:
        """`crossed_by`, as rows of `evidence.csv`."""
        return [
            Evidence(f"P({self.quantity} <= {year:g})", one, "crossing probability", self.method)
            for year, one in self.crossed_by(thresholds).items()
        ]


@dataclass(frozen=True)
class Evidence:
    """A number that bears on an estimate, such as a Bayes factor: a row of `evidence.csv`."""

    quantity: str
    value: float
    kind: str  #: `parameter`, `p-value`, `tail probability` and so on
    method: str = ""
    caveat: str = ""  #: on inputs that this number alone rests on


@dataclass(frozen=True)
class RunStatus:
    """Whether an analysis used a run, and why not: a row of `runs.csv`."""

    dataset: str
    model: str
    member: str
    institution: str
    family: str
    generation: str
    status: Literal["used", "repaired", "excluded"]
    reason: str


@dataclass(frozen=True)
class Finding:
    """Something that a reader should be told. Each subclass holds the facts of one kind.

    `report.wording` has the sentence for each. One that it does not know is shown by its `str`.
    """

    method: str = field(default="", kw_only=True)  #: empty if it bears on every method


@dataclass(frozen=True)
class SteppedAside(Finding):
    """A method gives no estimate, of anything or of one further `quantity`."""

    reason: str
    quantity: str = ""


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What every kind of analysis gives. Each kind's subclass adds the values of its own."""

    estimates: list[Estimate]
    evidence: list[Evidence] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    runs: list[RunStatus] = field(default_factory=list)  #: of the data sets that it chooses from
    citations: list[str] = field(default_factory=list)

    @property
    def headlines(self) -> list[Estimate]:
        """The estimates that the report leads with."""
        return [one for one in self.estimates if one.headline]

    def recommended(self, headline: Estimate) -> Estimate:
        """The estimate to quote for a headline. Unless a test speaks against it, that is itself."""
        return headline

    def estimate(self, method: str, quantity: str | None = None) -> Estimate:
        """A method's estimate of a quantity, or its first."""
        for one in self.estimates:
            if one.method == method and quantity in (None, one.quantity):
                return one
        raise KeyError(method if quantity is None else (method, quantity))
