"""How diagnostics are distributed over runs, and where the observations fall among them."""

from collections import Counter
from dataclasses import replace

import numpy as np
import xarray as xr

from climweigh.constraint.compare_settings import Comparison, Sample
from climweigh.constraint.join import in_common_units
from climweigh.core.analysis import Data
from climweigh.core.distribution import Distribution
from climweigh.core.ensemble import usable
from climweigh.core.errors import ClimweighError
from climweigh.core.estimates import add_estimate, add_evidence
from climweigh.core.result import Result


def compare(settings: Comparison, data: Data) -> Result:
    """Each sample's distribution, with one vote per model, and each observation's rank in it."""
    result = Result()
    uses = list(dict.fromkeys(settings.uses()))
    found = {f"'{name}' of '{dataset}'": data[dataset, name] for dataset, name in uses}
    converted = in_common_units(settings.quantity, found).values()
    data = replace(data, found=dict(zip(uses, converted, strict=True)))
    for place, (label, sample) in enumerate(settings.samples.items()):
        runs = [_numbers(data, sample.ensemble, name) for name in sample.diagnostics]
        values = np.hstack([one.value.values for one in runs])
        models = np.hstack([one.model.values for one in runs])
        counts = Counter(models)
        distribution = Distribution.from_sample(values, [1 / counts[model] for model in models])
        add_estimate(
            result,
            distribution,
            method=label,
            quantity=settings.quantity,
            units=data[uses[0]].attrs["units"],
            headline=place == 0,
            n_models=len(counts),
        )
        result.add("samples", {"method": label, "values": values})
        _add_observed(result, data, label, sample, distribution)
    return result


def _add_observed(
    result: Result, data: Data, label: str, sample: Sample, distribution: Distribution
) -> None:
    for product in sample.observations:
        for name in sample.diagnostics:
            observed = _numbers(data, product, name)
            if observed.attrs["anomaly"] or data[sample.ensemble, name].attrs["anomaly"]:
                raise ClimweighError(
                    f"'{name}' holds anomalies, whose baselines may differ between '{product}' and "
                    "the models. Give the diagnostic a `baseline`."
                )
            for record, value in zip(observed.model.values, observed.value.values, strict=True):
                result.add("observed", {"method": label, "product": str(record), "value": value})
                quantity = f"P({name} > {record})"
                above = 1 - float(distribution.cdf(value))
                add_evidence(
                    result, above, method=label, quantity=quantity, kind="tail probability"
                )


def _numbers(data: Data, dataset: str, name: str) -> xr.Dataset:
    """The sound runs of a diagnostic that is one number per run."""
    runs = data[dataset, name]
    if runs.value.ndim > 1:
        raise ClimweighError(f"'{name}' is a series or a field. Compare one number per run.")
    if not (sound := usable(runs)).sizes["run"]:
        raise ClimweighError(
            f"No run of '{dataset}' gives '{name}': {runs.run.values[0]} {runs.fault.values[0]}. "
            "Change the diagnostic, or the data set."
        )
    return sound
