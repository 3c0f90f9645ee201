"""Which annual series an analysis reads, in which years, and what they add to its case."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
import xarray as xr

from climweigh.constraint.observation import require_same_gaps
from climweigh.constraint.observed_record import (
    JointRecord,
    by_place,
    products_holding,
    shared_years,
)
from climweigh.constraint.settings import Constraint
from climweigh.constraint.timing import years_of
from climweigh.core import least_squares
from climweigh.core.analysis import Data
from climweigh.core.ensemble import ledger
from climweigh.core.errors import ClimweighError, NotProvided
from climweigh.core.outcome import Finding, RunStatus
from climweigh.core.types import Array
from climweigh.physics.forced_warming import Forcing
from climweigh.validation.findings import OutsideEnsemble, RecordsRead
from climweigh.validation.records import (
    FEWEST_YEARS,
    FORCING,
    FORCING_PARTS,
    GLOBAL_RECORD,
    ObservedRecord,
    record_of,
)
from climweigh.validation.timing import Calendar
from climweigh.validation.training import Observed, Quantity, Training

USUAL_END = 2100  # later years count only if a target or the record reaches them
MOST_YEARS = 800
REGIONAL_START = 1950  # beside the global record, a region's own counts from this year


@dataclass(frozen=True)
class Records:
    """All that the records add to a case."""

    calendar: Calendar
    series: dict[str, Quantity]  #: the runs' whole series
    seen: dict[str, Quantity]  #: the same, where and when they are observed
    observation: dict[str, Observed] = field(default_factory=dict)
    ledger: list[RunStatus] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def added_to(self, training: Training) -> Training:
        """The same runs with their records."""
        diagnostics = {**training.diagnostics, **self.seen}
        return replace(
            training, diagnostics=diagnostics, series=self.series, calendar=self.calendar
        )


def record_names(settings: Constraint, data: Data, targets: list[str]) -> list[str]:
    """The series that the runs must have, the leading one first. It is empty if there is none.

    The global series leads if the runs and a product have it. Otherwise the target's own may.
    """
    if not settings.reads_record:
        return []

    def held_by(datasets: list[str], name: str) -> list[bool]:
        found = (data.found.get((dataset, name)) for dataset in datasets)
        return [one is not None and not all(one.fault.values) for one in found]

    wanted = [GLOBAL_RECORD, *map(record_of, targets)]
    held = [name for name in wanted if all(held_by(settings.ensemble, name))]
    for name in (one for one in wanted[:2] if one in held):
        is_one_series = data[settings.ensemble[0], name].value.ndim == 2
        if is_one_series and (
            not settings.observations or any(held_by(settings.observations, name))
        ):
            return held[held.index(name) :]
    if settings.predictors:
        return []
    lacking = settings.observations if GLOBAL_RECORD in held else settings.ensemble
    dataset = lacking[held_by(lacking, GLOBAL_RECORD).index(False)]
    remedy = "Add a global product to `observations`"
    if GLOBAL_RECORD not in held:
        remedy = "Name an ensemble that has it for the same runs, with `record: {source: NAME}`"
    raise ClimweighError(
        f"Without `predictors`, the analysis reads the record of global annual temperature, and "
        f"'{dataset}' has none. {_why_not(data, dataset)} {remedy}, or give `predictors`."
    )


def _why_not(data: Data, dataset: str) -> str:
    try:
        found = data[dataset, GLOBAL_RECORD]
    except NotProvided as reason:
        return str(reason)
    return f"{found.run.values[0]} {found.fault.values[0].rstrip('.')}."


def build_records(
    settings: Constraint,
    data: Data,
    names: list[str],
    runs: dict[str, xr.Dataset],
    targets: list[str],
    training: Training,
) -> Records:
    """The records of these `record_names`, for runs that have been joined."""
    lead, asked = names[0], settings.record
    spans = [year for target in targets for year in years_of(runs[target])]
    years, common = _years(runs[lead], training, [*spans, *(asked.years or ())[1:]])
    series = {name: by_place(runs[name], runs[name], years) for name in names}
    read = [lead] if asked.regional is False else names
    for name in read:
        require_same_gaps(settings, data, name)
    products = {name: dict(products_holding(name, settings, data, runs[name])) for name in read}
    first, last = asked.years or shared_years(products[lead])
    inside = common & (first <= years) & (years <= last)
    positions, seen, observation = dict[str, Array](), dict[str, Quantity](), dict[str, Observed]()
    for name, own in products.items():
        wanted = inside if name == lead else inside & (years >= REGIONAL_START)
        held, record = np.broadcast_to(wanted, series[name].shape[1:]), None
        if own:
            record = JointRecord.of(
                own, data, runs[name], years, wanted, is_global=name == GLOBAL_RECORD
            )
            held = np.isfinite(record.values)
        elif name != lead and (settings.observations or not asked.regional):
            continue
        if len(where := np.flatnonzero(held.any(axis=0))) >= FEWEST_YEARS:
            values = np.where(held, series[name], np.nan)[..., where]
            positions[name], seen[name] = where, Quantity.of(values)
            if record:
                record.require_like(values, where)
                error = asked.error if name == lead else asked.regional_error
                observation[name] = record.observed(where, error, blending=settings.blending_error)
        elif name == lead:
            raise ClimweighError(
                f"The runs and the observations share {len(where)} years of the record in "
                f"{first}-{last}, and at least {FEWEST_YEARS} are needed. Widen `record`, or use a "
                "longer product."
            )
    if asked.regional and not positions.keys() - {lead} and lead == GLOBAL_RECORD:
        raise ClimweighError(
            f"`record` has `regional: true`, but no product holds {FEWEST_YEARS} years since "
            f"{REGIONAL_START} of the temperature in the regions of '{settings.target}'. Add one "
            "to `observations`, or remove that key."
        )
    forcing = _forcing(data, years)
    whole = {name: Quantity.of(values) for name, values in series.items()}
    records = Records(Calendar(years, lead, positions, forcing), whole, seen, observation)
    used = [(product, one) for name in observation for product, one in products[name].items()]
    return replace(
        records,
        ledger=list(dict.fromkeys(row for product, one in used for row in ledger(one, product))),
        findings=list(_findings(records, products, settings, data)),
    )


def _years(lead: xr.Dataset, training: Training, spans: list[int]) -> tuple[Array, Array]:
    """The consecutive years that are worked with, and which of them half of the models have."""
    held = lead.value.transpose("run", "year").notnull().values
    share = training.share_of_models(held)
    any_has, most_have = lead.year.values[share > 0], lead.year.values[share >= 0.5]
    most_have = most_have if len(most_have) else any_has
    first = max(min([most_have[0], *spans]), any_has[0])
    last = min(max([min(most_have[-1], USUAL_END), *spans]), any_has[-1])
    if not FEWEST_YEARS < last - first < MOST_YEARS:
        raise ClimweighError(
            f"The runs' annual temperature covers {first}-{last}. To read a record, that must be "
            f"from {FEWEST_YEARS} to {MOST_YEARS} years in the calendar. Give `predictors` instead."
        )
    years = np.arange(first, last + 1)
    return years, np.isin(years, most_have)


def _forcing(data: Data, years: Array) -> Forcing | None:
    if any((FORCING, part) not in data.found for part in FORCING_PARTS):
        return None
    parts = [
        data[FORCING, part].value.isel(run=0).sel(year=slice(years[-1])) for part in FORCING_PARTS
    ]
    dates = parts[0].year.values
    if not np.isin(years, dates).all():
        return None
    return _remembered(int(dates[0]), *(one.values.astype(float).tobytes() for one in parts))


@lru_cache(maxsize=8)
def _remembered(first: int, *parts: bytes) -> Forcing:
    """The same forcing is one object, so that its responses are worked out once."""
    values = [np.frombuffer(one) for one in parts]
    return Forcing(first + np.arange(len(values[0])), *values)


def _findings(
    records: Records, products: dict[str, dict[str, xr.Dataset]], settings: Constraint, data: Data
) -> Iterator[Finding]:
    calendar = records.calendar
    if not (observed := records.observation.get(calendar.lead)):
        return
    assert isinstance(observed, ObservedRecord)
    years, errors = calendar.years[calendar.seen[calendar.lead]], observed.errors
    own = record_of(settings.target)
    regional = records.observation.get(own) if own != calendar.lead else None
    held = np.isfinite(regional.value.reshape(-1, len(calendar.seen[own]))) if regional else None
    yield RecordsRead(
        years=years.tolist(),
        products=list(products[calendar.lead]),
        is_global=calendar.lead == GLOBAL_RECORD,
        has_error=bool(errors and errors.sd.any()) or settings.record.error is not None,
        is_blended=bool(errors and errors.scale_sd),
        scenario=data[FORCING, FORCING_PARTS[0]].attrs["scenario"] if calendar.forcing else "",
        regional_products=list(products[own]) if regional else [],
        regional_years=calendar.years[calendar.seen[own]].tolist() if regional else [],
        regions=(0, 0) if held is None else (int(held.any(axis=1).sum()), len(held)),
    )
    early, late = years < np.median(years), years > years[-1] - 10
    ours, theirs = (
        least_squares.mean(one[..., late]) - least_squares.mean(one[..., early])
        for one in (observed.value, records.seen[calendar.lead].values)
    )
    theirs = theirs[np.isfinite(theirs)]
    if len(theirs) and not theirs.min() <= ours <= theirs.max():
        numbers = float(ours), float(theirs.min()), float(theirs.max())
        yield OutsideEnsemble("warming over the record", 1.0, numbers)
