"""What every analysis that updates a prior shares, above all the guard against old evidence.

The guard compares the records that a prior holds with those that some evidence uses. Two products
of one quantity share their measurements and the world's variability. So a product counts under its
own name, and also as the record of its quantity.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from climweigh.core.analysis import Analysis, Data, Use
from climweigh.core.outcome import Estimate, Evidence, Finding, RunStatus
from climweigh.core.settings import Names, Settings, Years
from climweigh.inference.likelihood import Datum
from climweigh.sources.collections.catalog import CATALOG

SURFACE, HEAT, ICE = "surface temperature", "heat content", "sea ice"
RECORD = "The data behind it, for the guard against counting them twice."
PRIOR = "the prior"

Span = tuple[int, int] | None  #: None stands for all years
#: Anything that goes into the lists of an `Outcome`.
Item = Estimate | Evidence | Finding | RunStatus


def sort_items(items: Iterable[Item]) -> dict[str, Any]:
    """The items as the `estimates`, `evidence`, `findings` and `runs` of an `Outcome`."""
    every = list(items)
    kinds = {"estimates": Estimate, "evidence": Evidence, "findings": Finding, "runs": RunStatus}
    return {name: [one for one in every if isinstance(one, kind)] for name, kind in kinds.items()}


@dataclass(frozen=True)
class PriorHolds(Finding):
    """The data that the guard was told the prior holds. None of the evidence uses them."""

    data: list[Datum]


class DataRecord(Settings):
    """A body of data. Two with the same name and any year in common count as the same evidence."""

    record: Names = Field(
        min_length=1,
        description=f"One name or several: `{SURFACE}`, `{HEAT}`, `{ICE}`, a collection, an entry "
        "of `observations`, or any name that is the same wherever the data are used.",
    )
    years: Years | None = Field(None, description="The years used; default all of them.")


class Bayesian(Analysis):
    """What every analysis that updates a prior takes."""

    prior_holds: list[DataRecord] = Field(
        [],
        description="The data behind its priors, or behind a simulator's tuning. Evidence that "
        "uses any of them again is refused.",
    )

    def held(self, data: Data | None = None) -> tuple[Datum, ...]:
        """The data in the priors. A data set stands for every series that is read from it."""
        held: list[Datum] = []
        for entry in self.prior_holds:
            held += named(entry.record, entry.years, PRIOR)
            for use in data.found if data else ():
                if data and use[0] in entry.record:
                    held += named([series_name(data, use)], entry.years, PRIOR)
        return tuple(held)

    def prior_findings(self) -> list[Finding]:
        """What the guard was told of the prior, if anything."""
        held = [Datum(name, entry.years) for entry in self.prior_holds for name in entry.record]
        return [PriorHolds(held)] if held else []


def named(names: Iterable[str], years: Span, holder: str) -> tuple[Datum, ...]:
    """These records, and the quantities that any of them are known to measure.

    >>> print(*named(["GISTEMP"], (1880, 2000), "the prior"), sep="; ")
    'GISTEMP' (1880-2000) in the prior; 'surface temperature' (1880-2000) in the prior, as GISTEMP
    """
    data = []
    for name in map(str.strip, names):
        data.append(Datum(name, years, holder))
        if quantity := _QUANTITIES.get(_stem(name)):
            data.append(Datum(quantity, years, f"{holder}, as {name}"))
    return tuple(data)


def series_name(data: Data, use: Use) -> str:
    """A name that two entries for the same product and variable share."""
    return f"{data[use].attrs['variable']} of {data[use].model.values[0]}"


def predictor_data(
    data: Data, use: Use, products: Iterable[str], record: list[str], years: Span, holder: str
) -> tuple[Datum, ...]:
    """The data behind the observed value of an ensemble's predictor, in its period and baseline.

    Without a `record`, that is its variable. Global temperature is one record, whatever its name.
    """
    definition = data[use].attrs
    variable, dated = definition["variable"], "period" in definition
    read = [(product, use[1]) for product in products if (product, use[1]) in data.found]
    names = [*(series_name(data, one) for one in read), *record]
    whole_globe = dated and not (definition.get("region") or definition.get("experiment"))
    if not record or (variable == "tas" and whole_globe):
        names.append(_QUANTITIES.get(variable, f"observed {variable}"))
    spans = [_span(definition["period"]) if dated else years]
    if "baseline" in definition:
        spans.append(_span(definition["baseline"]))
    return tuple(datum for span in spans for datum in named(names, span, holder))


def _span(years: Iterable[int]) -> Span:
    first, last = map(int, years)
    return first, last


def _stem(name: str) -> str:
    """A product's name without its version: HadCRUT4.6 and hadcrut5 are both `hadcrut`."""
    return re.sub(r"[^a-z]", "", re.sub(r"(\bv)?\d[\d.]*$", "", name.casefold()))


def _quantities() -> dict[str, str]:
    known = {"tas": SURFACE, "gmst": SURFACE, "siconc": ICE}
    for key, entry in CATALOG.items():
        measures = {
            SURFACE: entry.reader == "records" or "tas" in entry.options,
            HEAT: entry.options.get("units") == "ZJ",
            ICE: entry.reader == "observed_ice",
        }
        for quantity in filter(measures.get, measures):
            known |= dict.fromkeys(map(_stem, (key, entry.options["name"])), quantity)
    return known


_QUANTITIES = _quantities()
