"""The figures of a `constraint` analysis."""

from collections.abc import Iterator

from climweigh.core.result import Result
from climweigh.figures import checks
from climweigh.figures.distributions import distributions
from climweigh.figures.record import records
from climweigh.figures.scatter import scatter
from climweigh.figures.sigma import skill_against_sigma
from climweigh.figures.style import Drawing
from climweigh.figures.weights import weights

PAINTERS = (records, scatter, distributions, weights, *checks.PAINTERS, skill_against_sigma)


def draw(result: Result) -> Iterator[Drawing]:
    """Every figure for which the result has the data."""
    for painter in PAINTERS:
        yield from painter(result)
