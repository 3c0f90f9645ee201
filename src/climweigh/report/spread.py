"""The split of spread in words."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from climweigh.constraint.spread import SpreadOutcome
from climweigh.core.analysis import AnalysisResult
from climweigh.core.types import Row
from climweigh.core.units import typeset
from climweigh.report.wording import Note, Section, chance, narrate, number

STEP = 25  # years between the rows of the table


def shares_in_words(outcome: SpreadOutcome, variance: xr.DataArray) -> str:
    """Sentences on each source's share of the `variance` (method, source, year) at its end.

    The weights are matched to all regions together, so they say little of one region's constraint.
    """
    before, after = variance.isel(year=-1).values
    first, last = outcome.years_around(int(variance.year[-1]))
    if not before.sum() > 0:
        return f"In {first}–{last} the runs do not differ."
    old, new = (list(map(chance, one / one.sum())) for one in (before, after))
    text = (
        f"In {first}–{last}, the choice among {len(outcome.scenarios)} scenarios makes up {new[0]} "
        f"of the constrained variance, the models {new[1]} and internal variability {new[2]}. "
        f"Unweighted, the shares are {old[0]}, {old[1]} and {old[2]}."
    )
    if "cell" in variance.coords and (regions := outcome.variance.sizes["cell"]) > 1:
        text += (
            f" The weights are matched to the mean of all {regions} regions, so this region’s own "
            "ranges may narrow more, or less."
        )
    elif before[1] > 0:
        change = after[1] / before[1] - 1
        verb = "raises" if change > 0 else "lowers"
        text += f" The constraint {verb} the models’ variance by {abs(change):.0%}."
    return text


@narrate.register
def _(outcome: SpreadOutcome, result: AnalysisResult) -> Iterator[Note | Section]:
    variance, regions = outcome.overall(), outcome.variance.sizes.get("cell", 1)
    averaged = f" The variances are the area mean of {regions} regions’ own." * (regions > 1)
    yield Note(shares_in_words(outcome, variance) + averaged)
    yield Note(
        f"The scenarios share {len(outcome.models)} models, and count as equally likely. The "
        f"weights amount to {np.mean(outcome.effective_models):.0f} models on average, so the "
        "constrained split is the rougher one. Withheld models do not test the split itself."
    )
    table: list[Row] = []
    for year in variance.year.values[::-STEP][::-1]:
        both = variance.sel(year=year).values
        for state, own in zip(("unweighted", "constrained"), both, strict=True):
            years = "{}–{}".format(*outcome.years_around(int(year)))
            parts = zip(("Scenario", "Model", "Internal"), map(number, own), strict=True)
            table.append({"Years": years, "Models’ votes": state, **dict(parts)})
    units = typeset(variance.attrs["units"])
    text = f"The variance of {outcome.window}-year means" + f", in {units}" * bool(units)
    yield Section("Sources of spread", f"{text}. Every year is in projections.csv.", table)
