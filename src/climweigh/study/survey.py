"""Which runs an analysis would use, judged from headers and two time steps of each run."""

import xarray as xr

from climweigh.constraint.join import join_by_run
from climweigh.core.ensemble import exclude, ledger, remark
from climweigh.core.errors import ClimweighError, NotProvided
from climweigh.core.names import model_key
from climweigh.core.types import Row
from climweigh.diagnostics.of_netcdf import periods_of, reduce_now, to_ensemble
from climweigh.diagnostics.of_source import diagnose_source
from climweigh.diagnostics.periods import cut
from climweigh.diagnostics.wants import Want
from climweigh.sources.families import label_families
from climweigh.sources.settings import NetCDF
from climweigh.study.masks import compared
from climweigh.study.variants import Read, Variant


def survey(variant: Variant, cache: dict[str, xr.Dataset]) -> list[Row]:
    """Rows of `runs.csv`. Faults in the values of only some months are not seen."""
    products, predictors = compared(variant.analysis)
    datasets: dict[str, dict[str, xr.Dataset]] = {}
    for (dataset, name), read in variant.reads.items():
        if dataset in products and name not in predictors:
            continue
        try:
            if (key := f"survey {read.key}") not in cache:
                cache[key] = _covering(read)
            datasets.setdefault(dataset, {})[name] = cache[key]
        except NotProvided:
            if dataset not in products or ([name] == predictors[-1:] and dataset not in datasets):
                raise
    rows = []
    for dataset, found in datasets.items():
        own = ledger(next(iter(join_by_run(found).values())), dataset)
        named = [
            m for (d, _), r in variant.reads.items() if d == dataset for m in r.source.models or ()
        ]
        _require_usable(own, named)
        rows += own
    return rows


def _require_usable(rows: list[Row], named: list[str]) -> None:
    """Refuse if the data set has no usable run, or a model that the study names has none."""
    groups = {m: [row for row in rows if model_key(row["model"]) == model_key(m)] for m in named}
    for name, own in (groups | {f"'{rows[0]['dataset']}'": rows}).items():
        if own and all(row["status"] == "excluded" for row in own):
            first = " ".join(filter(None, (own[0][key] for key in ("model", "member", "reason"))))
            raise ClimweighError(f"no run of {name} can be used. {first}")


def _covering(read: Read) -> xr.Dataset:
    """The runs of a read, with a fault if they cannot be read or lack some of its years."""
    source, diagnostic = read.source, read.diagnostic
    if not isinstance(source, NetCDF):
        return diagnose_source(source, diagnostic)
    runs = None
    for want in Want.of(source, diagnostic.model_copy(update={"cells": False})):
        series = to_ensemble(
            list(reduce_now(want, headers_only=True)), want, periods_of(diagnostic)
        )
        runs = series.isel(year=0, drop=True) if runs is None else runs
        lack = f"has no {want.selection.variable}"
        periods = [getattr(diagnostic, name, None) for name in ("period", "baseline")]
        for part in (cut(series, one, diagnostic.coverage) for one in periods if one):
            faults = dict(zip(part.run.values, part.fault.values, strict=True))
            notes = dict(zip(part.run.values, part.note.values, strict=True))
            runs = exclude(runs, [faults.get(run, lack) for run in runs.run.values])
            runs = remark(runs, [notes.get(run, "") for run in runs.run.values])
    labelled = label_families(xr.Dataset({"value": runs}), source.families)
    return labelled.assign_attrs(experiment=diagnostic.experiment or "")
