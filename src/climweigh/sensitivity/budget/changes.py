"""Terms of a budget from observed series: changes between two periods, with their errors."""

import numpy as np

from climweigh.core.analysis import Data, Use
from climweigh.core.errors import ClimweighError
from climweigh.diagnostics.conversion import has_units
from climweigh.inference.inputs import Input, terms_behind
from climweigh.inference.likelihood import Datum
from climweigh.physics.diffusive import ZETTAJOULES
from climweigh.sensitivity.budget.settings import Budget, Change
from climweigh.sensitivity.reading import observed_series
from climweigh.sensitivity.records import HEAT, SURFACE, named, series_name

Period = tuple[int, int]


def data_used(settings: Budget, data: Data) -> tuple[Datum, ...]:
    """The stated `record`, and each series in the two periods."""
    terms = settings.terms | dict.fromkeys(settings.changes, 0.0)
    quantities = dict.fromkeys(terms_behind(settings.warming or 0.0, terms), SURFACE)
    quantities |= {name: HEAT for name, one in settings.changes.items() if one.of == "uptake"}
    names = [series_name(data, change.use) for change in settings.changes.values()]
    names += [quantities[name] for name in settings.changes if name in quantities]
    base, final = (named(names, years, "the budget") for years in (settings.base, settings.final))
    return base + final + named(settings.record, settings.years, "the budget")


def change_terms(
    name: str, change: Change, base: Period, final: Period, data: Data
) -> dict[str, Input]:
    """The term of this name as a formula, and any that it rests on."""
    if change.of == "mean":
        return {name: _change_of_mean(change, base, final, data)}
    if not has_units(data[change.use]):
        raise ClimweighError(f"'{name}' needs a heat content in ZJ or the like. Set its `units`.")
    later, years = _uptake(change, final, data), np.array(base)
    if (
        change.earlier is None
        or np.isfinite(observed_series(data, change.use, years, gaps=True)).all()
    ):
        return {name: f"{later} - {_uptake(change, base, data)}"}
    return {name: f"{later} - {name}__earlier", f"{name}__earlier": change.earlier}


def _change_of_mean(change: Change, base: Period, final: Period, data: Data) -> Input:
    def of(use: Use) -> float:
        periods = (np.arange(first, last + 1) for first, last in (base, final))
        before, after = (observed_series(data, use, years, "K", "W m-2") for years in periods)
        return float(after.mean() - before.mean())

    best = of(change.use)
    if not change.range:
        return best
    low, high = sorted(of((dataset, change.diagnostic)) for dataset in change.range)
    if low < best < high:
        return f"skewed({low!r}, {best!r}, {high!r})"
    # A small change can fall outside the changes of its bounds; their distance still gives a size.
    return f"normal({best!r}, {max(abs(low - best), abs(high - best)) / 1.645!r})"


def _uptake(change: Change, period: Period, data: Data) -> str:
    """From the heat in the period's first and last years, whose errors count as independent."""
    if period[0] == period[1]:
        raise ClimweighError(f"A heat uptake needs two years or more, not just {period[0]}.")
    years, factor = np.array(period), 1 / (ZETTAJOULES * change.share * (period[1] - period[0]))
    first, last = observed_series(data, change.use, years, "ZJ")
    errors = (
        observed_series(data, (change.observations, change.error), years, "ZJ")
        if change.error
        else (0, 0)
    )
    return f"normal({float(factor * (last - first))!r}, {float(factor * np.hypot(*errors))!r})"
