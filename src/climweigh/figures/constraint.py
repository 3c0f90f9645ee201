"""The figures of a `constraint` analysis."""

from collections.abc import Iterator

from climweigh.core.result import Result
from climweigh.figures import checks
from climweigh.figures.distributions import distributions
from climweigh.figures.fields import fields, spatial_fields
from climweigh.figures.record import records
from climweigh.figures.scatter import scatter
from climweigh.figures.sigma import skill_against_sigma
from climweigh.figures.style import Drawing
from climweigh.figures.tree import family_tree
from climweigh.figures.weights import weights


def _distributions(result: Result) -> Iterator[Drawing]:
    """The mean of a field that is only drawn beside the target is of no interest."""
    estimates = result.rows("estimates")
    mapped = {field.attrs["name"] for field in spatial_fields(result)} - {estimates[0]["quantity"]}
    kept = [row for row in estimates if row["quantity"] not in mapped]
    return distributions(Result(result.tables | {"estimates": kept}))


PAINTERS = (
    records,
    fields,
    scatter,
    _distributions,
    weights,
    family_tree,
    *checks.PAINTERS,
    skill_against_sigma,
)


def draw(result: Result) -> Iterator[Drawing]:
    """Every figure for which the result has the data."""
    for painter in PAINTERS:
        yield from painter(result)
