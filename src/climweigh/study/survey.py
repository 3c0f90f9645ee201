"""Looking at a study's data without running its analyses: its runs, and their diagnostics."""

from collections.abc import Iterator
from dataclasses import dataclass

import xarray as xr

from climweigh.constraint.case import build_cases
from climweigh.constraint.settings import Constraint
from climweigh.core.ensemble import concatenate, inherit, ledger, require_usable
from climweigh.core.errors import ClimweighError, NotProvided, about
from climweigh.core.outcome import RunStatus
from climweigh.diagnostics.join import join_by_run
from climweigh.diagnostics.of_source import Evaluator
from climweigh.diagnostics.periods import WarmingLevel, cut
from climweigh.diagnostics.plans import Read
from climweigh.diagnostics.settings import Formula
from climweigh.sources.coverage import OtherScope
from climweigh.sources.families import label_families
from climweigh.sources.reader import SeriesReader
from climweigh.study.study import Study
from climweigh.study.variants import Variant


@dataclass(frozen=True)
class RunValue:
    """One run's value of a diagnostic that is one number."""

    diagnostic: str
    run: RunStatus
    value: float | None  #: None if the run is excluded
    units: str
    censored_at: int | None = None  #: of a crossing: an infinite value means after this year


def run_values(study: Study) -> tuple[list[RunValue], dict[str, str]]:
    """Each diagnostic that is one number, of every data set that can give it, without masks.

    Also returns the diagnostics that no data set can give, each with the first reason.
    """
    settings = study.settings
    definitions = settings.definitions()
    reads = [
        (name, read)
        for dataset in definitions.datasets
        for name in settings.diagnostics
        if (read := definitions.read(dataset, name)).dataset == dataset and read.is_one_number
    ]
    evaluator, values, lacking = Evaluator(), list[RunValue](), dict[str, str]()
    evaluator.expect(read for _, read in reads)
    for name, read in reads:
        with about(f"'{name}' of '{read.dataset}'"):
            try:
                found = evaluator.diagnose(read)
            except (NotProvided, OtherScope) as reason:
                lacking.setdefault(name, str(reason))
                continue
        for run, value in zip(ledger(found, read.dataset), found.value.values, strict=True):
            number = None if run.status == "excluded" else float(value)
            values.append(
                RunValue(name, run, number, found.attrs["units"], found.attrs.get("censored_at"))
            )
    given = {value.diagnostic for value in values}
    return values, {name: reason for name, reason in lacking.items() if name not in given}


class Survey:
    """Finds which runs a study's analyses would use.

    Gridded sources are judged from their headers and two time steps of each run, so faults in the
    values of only some months are not seen.
    """

    def __init__(self, study: Study) -> None:
        self._study, self._evaluator = study, Evaluator()
        self._headers = SeriesReader(headers_only=True)
        self._found: dict[str, xr.Dataset] = {}

    def runs(self, variant: Variant) -> list[RunStatus]:
        """A variant's rows of `runs.csv`. Raises `ClimweighError` if it could not run."""
        reads = (one for read in variant.reads.values() for one in read.of_sources())
        if any(read.source.gridded for read in reads):
            return list(self._from_headers(variant))
        data, analysis = self._study.data(variant), variant.analysis
        if isinstance(analysis, Constraint):
            return build_cases(analysis, data)[analysis.target].ledger
        return [run for (name, _), found in data.found.items() for run in ledger(found, name)]

    def _from_headers(self, variant: Variant) -> Iterator[RunStatus]:
        products, predictors = variant.analysis.compared()
        if isinstance(variant.analysis, Constraint):
            products = variant.analysis.observations  # also those that share no mask
        datasets: dict[str, dict[str, xr.Dataset]] = {}
        for (dataset, name), read in variant.reads.items():
            is_term = name not in predictors and name.partition(".")[0] in predictors
            if dataset in products and name not in predictors and not is_term:
                continue
            try:
                found_runs = self._look(read)
                datasets.setdefault(dataset, {})[name] = found_runs
            except NotProvided:
                if (dataset, name) not in variant.analysis.uses() and not is_term:
                    continue  # one record may stand in for another
                gives_nothing = [name] == predictors[-1:] and dataset not in datasets
                is_formula = isinstance(read.diagnostic, Formula)  # its terms may be held apart
                if dataset not in products or (gives_nothing and not is_formula):
                    raise
        for dataset, found in datasets.items():
            runs = ledger(next(iter(join_by_run(found).values())), dataset)
            for name in found:
                require_usable(variant.reads[dataset, name].source.models or (), runs)
            if all(run.status == "excluded" for run in runs):
                first = " ".join(filter(None, (runs[0].model, runs[0].member, runs[0].reason)))
                raise ClimweighError(f"no run of '{dataset}' can be used. {first}")
            yield from runs

    def _look(self, read: Read) -> xr.Dataset:
        """The runs of a read, without reading the values of any gridded source."""
        if (key := read.key) not in self._found:
            if not any(one.source.gridded for one in read.of_sources()):
                self._found[key] = self._evaluator.diagnose(read)
            elif read.parts:
                parts = {name: self._look(part) for name, part in read.parts.items()}
                self._found[key] = next(iter(join_by_run(parts).values()))
            else:
                self._found[key] = self._covering(read)
        return self._found[key]

    def _covering(self, read: Read) -> xr.Dataset:
        """The runs of a read, with a fault if they cannot be read or lack some of its years."""
        source, diagnostic = read.source, read.diagnostic.model_copy(update={"cells": False})
        needs, parts = diagnostic.needs(source), []
        for part in source.read(needs, self._headers):
            runs = part[0].isel(year=0, drop=True)
            for series in part:
                for span in diagnostic.spans().values():
                    if not isinstance(span, WarmingLevel):  # headers do not tell its years
                        runs = inherit(runs, cut(series, span, diagnostic.coverage))
            parts.append(runs)
        labelled = label_families(concatenate(parts).to_dataset(name="value"), source.families)
        return labelled.assign_attrs(experiment=diagnostic.experiment or "")
