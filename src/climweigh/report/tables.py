"""The result tables: their columns, their rows, and their text as CSV."""

import csv
import io
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product

import numpy as np

from climweigh.constraint.outcome import ConstraintOutcome
from climweigh.constraint.spread import SpreadOutcome
from climweigh.core.analysis import AnalysisResult, Published, VariantResult
from climweigh.core.errors import ClimweighError, join_notes, some
from climweigh.core.outcome import PERCENTILES
from climweigh.core.presentation import Cell
from climweigh.core.types import Row
from climweigh.figures.words import not_a_formula

_COLUMNS = {
    "estimates": "analysis variant method quantity kind units mean sd p05 p17 p50 p83 p95 n_models "
    "inputs",
    "skill": "analysis variant method leave_out crps crpss crpss_p05 crpss_p95 coverage66 "
    "coverage90 width90 correlation inputs crpss_beyond",
    "weights": "analysis variant method model member family weight model_weight",
    "diagnostics": "analysis variant dataset diagnostic model member value units window_sd "
    "undefined_windows",
    "evidence": "analysis variant method quantity kind value inputs",
    "runs": "analysis variant dataset model member institution family generation status reason",
    "projections": "analysis variant method quantity units year region mean p05 p17 p50 p83 p95 "
    "crpss crpss_p05 crpss_p95 coverage90 inputs",
    "published": "analysis quantity published ours tolerance agrees inputs source status",
}
OWN_SKILL = ("crpss", "crpss_p05", "crpss_p95", "coverage90")  # of each row of projections.csv
COLUMNS = {table: columns.split() for table, columns in _COLUMNS.items()}


def rows(table: str, result: AnalysisResult) -> list[Row]:
    """An analysis's rows of one of the tables in `COLUMNS`.

    Of its runs and diagnostics, a variant lists only those that differ from the main setting's.
    """
    if table == "published":
        found = [row for entry in result.settings.published for row in _published(result, entry)]
    else:
        found = [
            {**row, "variant": one.label, "inputs": join_notes(row.get("caveat", ""), one.caveat)}
            for one in result.variants
            for row in _ROWS[table](one, result.variants[0])
        ]
    named = ({**row, "analysis": result.name} for row in found)
    return [{column: row[column] for column in COLUMNS[table]} for row in named]


def to_csv(table: Iterable[Row], columns: Sequence[str]) -> str:
    """The rows under a header. What is missing or not a number is left empty."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_cell(row.get(column)) for column in columns] for row in table)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.10g}"
    return not_a_formula(value) if isinstance(value, str) else value


def _skill(variant: VariantResult, _: VariantResult) -> Iterable[Row]:
    if not isinstance(variant.outcome, ConstraintOutcome):
        return ()
    return map(vars, variant.outcome.validation.skill.values())


def _weights(variant: VariantResult, _: VariantResult) -> Iterator[Row]:
    if isinstance(variant.outcome, ConstraintOutcome):
        for method, prediction in variant.outcome.predictions.items():
            yield from ({"method": method, **vars(weight)} for weight in prediction.weights)


def _variances(outcome: SpreadOutcome) -> Iterator[Row]:
    """A spread's rows of `projections.csv`. Each has a variance as its `mean`, and no range."""
    variance = outcome.variance.transpose("method", "source", ..., "year")
    regions = variance.cell.values.tolist() if "cell" in variance.dims else [""]
    methods, sources, years = (
        variance[dim].values.tolist() for dim in ("method", "source", "year")
    )
    blank = dict.fromkeys((*PERCENTILES, *OWN_SKILL), math.nan) | {"units": variance.attrs["units"]}
    for (method, source, region, year), value in zip(
        product(methods, sources, regions, years), variance.values.ravel().tolist(), strict=True
    ):
        names = {"method": method, "quantity": f"{source} variance"}
        yield blank | names | {"year": year, "region": region, "mean": value}


def _dates(outcome: ConstraintOutcome) -> Iterator[Row]:
    """The crossings' rows of `projections.csv`. The year is their value, so `year` is empty."""
    for one in (one for one in outcome.estimates if one.is_date):
        is_tested = one.quantity == outcome.headlines[0].quantity
        skill = outcome.validation.skill.get(one.method) if is_tested else None
        scores = {name: getattr(skill, name) if skill else math.nan for name in OWN_SKILL}
        yield vars(one) | scores | {"year": None, "region": ""}


def _projections(variant: VariantResult, _: VariantResult) -> Iterator[Row]:
    if isinstance(variant.outcome, SpreadOutcome):
        yield from _variances(variant.outcome)
    if not isinstance(variant.outcome, ConstraintOutcome):
        return
    yield from _dates(variant.outcome)
    for method, prediction in variant.outcome.predictions.items():
        for target, summary in prediction.projections().items():
            names = {"method": method, "quantity": target, "units": summary.attrs["units"]}
            space = [dim for dim in summary.expected.dims if dim != "year"]
            summary = summary.transpose(*space, ..., "level")
            regions = map(str, summary[space[0]].values) if space else [""]
            years = summary.year.values.tolist() if "year" in summary.dims else [None]
            means = summary.expected.values.ravel().tolist()
            ranges = summary.quantiles.values.reshape(len(means), -1).tolist()
            tested = variant.outcome.validation.by_cell.get(method)
            scores = np.full((len(means), len(OWN_SKILL)), np.nan)
            if tested is not None and target == variant.outcome.headlines[0].quantity:
                table = tested[list(OWN_SKILL)].to_dataarray().transpose(*space, ..., "variable")
                scores = table.values.reshape(len(means), -1)
            for (region, year), mean, own, skill in zip(
                product(regions, years), means, ranges, scores.tolist(), strict=True
            ):
                if not math.isnan(own[0]):
                    place = {"year": year, "region": region, "mean": mean}
                    numbers = zip((*PERCENTILES, *OWN_SKILL), (*own, *skill), strict=True)
                    yield names | place | dict(numbers)


def _differing(own: Sequence[object], main: Sequence[object]) -> Iterator[Row]:
    listed = set() if own is main else set(map(repr, main))
    return (vars(row) for row in own if repr(row) not in listed)


#: The rows of a variant, given the main setting too.
_ROWS: dict[str, Callable[[VariantResult, VariantResult], Iterable[Row]]] = {
    "estimates": lambda variant, _: map(vars, variant.outcome.estimates),
    "skill": _skill,
    "weights": _weights,
    "projections": _projections,
    "diagnostics": lambda variant, main: _differing(variant.diagnostics, main.diagnostics),
    "evidence": lambda variant, _: map(vars, variant.outcome.evidence),
    "runs": lambda variant, main: _differing(variant.runs, main.runs),
}


def _published(result: AnalysisResult, entry: Published) -> Iterator[Row]:
    """An entry's values, each beside ours."""
    for column, published in entry.values.items():
        row = named_row(result, entry, "evidence" if column == "value" else "estimates")
        name, ours = [entry.variant, row["method"], row["quantity"], column], row[column]
        caveat = join_notes(entry.inputs, row["inputs"])
        status = entry.status_of(ours - published, has_caveat=bool(caveat))
        yield {
            "quantity": ", ".join(part for part in name if part not in ("", "value")),
            "published": published,
            "ours": ours,
            "tolerance": entry.tolerance,
            "agrees": None if entry.tolerance is None else status != "differs",
            "inputs": caveat,
            "status": status,
            "source": entry.source,
        }


def named_row(result: AnalysisResult, entry: Published | Cell, table: str) -> Row:
    """The row that an entry names. Of several, an estimate by a headline method comes first."""
    named = {key: value for key in ("method", "quantity") if (value := getattr(entry, key))}
    every, wanted = rows(table, result), {**named, "variant": entry.variant}
    found = [row for row in every if wanted.items() <= row.items()]
    if not found:
        names = dict.fromkeys(f"{row['method']} {row.get('quantity', '')}".strip() for row in every)
        raise ClimweighError(
            f"Analysis '{result.name}': the study asks for {named}, variant "
            f"'{entry.variant}', but {table}.csv has no such row. It has: {some(names, 12)}."
        )
    leading = {one.method for _, one in result.headlines} if table != "evidence" else set()
    return next((row for row in found if row["method"] in leading), found[0])
