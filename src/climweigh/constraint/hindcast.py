"""A test against the real world: constrain with the early record, and predict a later part."""

import json

import numpy as np

from climweigh.constraint.case import Case, build_case
from climweigh.constraint.observe import products_of
from climweigh.constraint.settings import Constraint
from climweigh.core.analysis import Data
from climweigh.core.errors import ClimweighError, Unsuitable
from climweigh.core.estimates import PERCENTILES, add_evidence
from climweigh.core.result import Result
from climweigh.core.types import Array, Row


def add_hindcast(result: Result, settings: Constraint, data: Data) -> None:
    """Each method's range for the hindcast's target (its mean), beside what was observed."""
    case = build_case(settings, data)
    _require_earlier(settings, case)
    products, target = _observed_target(settings, data, case), case.runs[settings.target].attrs
    truth, training = float(products.mean()), case.training.of_mean_target()
    table: list[Row] = []
    for name, method in settings.chosen().items():
        try:
            prediction = method.fit(training).predict(case.observation or {})[0]
        except Unsuitable:
            continue
        ranges = {key: float(prediction.quantile(level)) for key, level in PERCENTILES.items()}
        scores = {
            "CRPS": float(prediction.crps(truth)),
            "percentile": 100 * float(prediction.cdf(truth)),
        }
        for key, value in (ranges | scores).items():
            add_evidence(result, value, method=name, quantity=f"hindcast {key}", kind="hindcast")
        shared = {"observed": products, "label": target["label"], "units": target["units"]}
        row = {"method": name, "held": ranges["p05"] <= truth <= ranges["p95"], **ranges, **shared}
        result.add("hindcast", row)
        table.append(_shown(row, scores))
    add_evidence(result, truth, quantity="hindcast observed", kind="hindcast")
    predictors = "; ".join(case.runs[name].attrs["label"] for name in settings.predictors)
    observed = f"{truth:.3g} {target['units']}".strip()
    text = (
        f"{target['label']} was observed to be {observed}. Here {training.n_models} models predict "
        f"it from the earlier record alone ({predictors}). One outcome can expose a method but "
        "cannot prove it, and the models were built by people who knew much of this record."
    )
    result.section("Would it have predicted the real record?", text, table)


def _shown(row: Row, scores: Row) -> Row:
    return {
        "Method": row["method"],
        "Median": row["p50"],
        "5–95%": f"{row['p05']:#.3g} to {row['p95']:#.3g}",
        "Holds the observed": "yes" if row["held"] else "no",
        "Its percentile": f"{scores['percentile']:.0f}",
        "CRPS": scores["CRPS"],
    }


def _require_earlier(settings: Constraint, case: Case) -> None:
    def years(name: str, *keys: str) -> list[int]:
        definition = json.loads(case.runs[name].attrs["definition"])
        dated = (definition[key] for key in keys if isinstance(definition.get(key), list))
        return [year for period in dated for year in period]

    start = min(years(settings.target, "period"), default=np.inf)
    for name in settings.observed_diagnostics():
        if (end := max(years(name, "period", "baseline"), default=-np.inf)) >= start:
            raise ClimweighError(
                f"The hindcast's predictor '{name}' uses data up to {end}, but its target "
                f"'{settings.target}' starts in {start}. End the predictor before then."
            )


def _observed_target(settings: Constraint, data: Data, case: Case) -> Array:
    """The target's mean in each observed product that holds it."""
    name = settings.target
    holders = [product for product in settings.observations if (product, name) in data.found]
    if holders:
        products = products_of(holders, [name], data, case.runs, Result())[name]
        means = case.cells[name].flatten(products.value) @ case.training.target.area
        if np.isfinite(means).all():
            return np.asarray(means)
    raise ClimweighError(
        f"The hindcast needs `observations` that hold the whole of its target '{name}'. Add a "
        "product, or choose another target."
    )
