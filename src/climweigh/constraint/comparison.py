"""How diagnostics are distributed over runs, and where the observations fall among them."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from climweigh.core.analysis import Analysis, Data, Stage, Use
from climweigh.core.censoring import record_end
from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError
from climweigh.core.outcome import Estimate, Evidence, Outcome
from climweigh.core.settings import Names, Settings
from climweigh.core.types import Array

if TYPE_CHECKING:
    import xarray as xr


class Sample(Settings):
    """One of the distributions that are compared."""

    ensemble: str = Field(description="The ensemble whose runs make up the sample.")
    diagnostics: Names = Field(
        min_length=1, description="One number per run; several are pooled, as for parts of a run."
    )
    observations: Names = Field([], description="Products to set beside the runs.")


@dataclass(frozen=True)
class ObservedPoint:
    """An observed product's value of one of a sample's diagnostics."""

    diagnostic: str
    product: str
    value: float


@dataclass(frozen=True, kw_only=True)
class ComparisonOutcome(Outcome):
    """An estimate for each sample, and the values behind it. Both mappings go by its label."""

    values: dict[str, Array]
    observed: dict[str, list[ObservedPoint]]


class Comparison(Analysis):
    """Compare how diagnostics are distributed over runs, with each other and with observations."""

    kind: Literal["comparison"] = "comparison"
    quantity: str = Field(description="What all the diagnostics measure: the axis's label.")
    samples: dict[str, Sample] = Field(
        min_length=1, max_length=50, description="The samples by label. The first leads the report."
    )

    stages = (Stage.FIT_CONSTRAINTS,)
    takes_censored = True

    def uses(self) -> list[Use]:
        return [
            (dataset, name)
            for sample in self.samples.values()
            for dataset in (sample.ensemble, *sample.observations)
            for name in sample.diagnostics
        ]

    def estimate(self, data: Data) -> ComparisonOutcome:
        """Each sample's distribution, with one vote per model, and each observation's rank."""
        data = self._in_common_units(data)
        estimates: list[Estimate] = []
        values, observed, evidence = {}, {}, []
        for label, sample in self.samples.items():
            runs = [_numbers(data, sample.ensemble, name) for name in sample.diagnostics]
            values[label] = np.hstack([one.value.values for one in runs])
            models = np.hstack([one.model.values for one in runs])
            counts = Counter(models)
            spread = Distribution.from_sample(values[label], [1 / counts[one] for one in models])
            end = record_end(*runs)
            spread = spread.censor(end)
            names = {
                "censored_at": end,
                "method": label,
                "quantity": self.quantity,
                "units": runs[0].attrs["units"],
            }
            estimates.append(
                Estimate.of(spread, headline=not estimates, n_models=len(counts), **names)
            )
            evidence += estimates[-1].crossings()
            observed[label] = _observed(data, sample)
            for one in observed[label]:
                name, above = f"P({one.diagnostic} > {one.product})", 1 - spread.cdf(one.value)
                evidence.append(Evidence(name, float(above), "tail probability", label))
        return ComparisonOutcome(
            estimates=estimates, evidence=evidence, values=values, observed=observed
        )

    def _in_common_units(self, data: Data) -> Data:
        from climweigh.diagnostics.join import in_common_units

        uses = list(dict.fromkeys(self.uses()))
        found = {f"'{name}' of '{dataset}'": data[dataset, name] for dataset, name in uses}
        converted = in_common_units(self.quantity, found).values()
        return replace(data, found=dict(zip(uses, converted, strict=True)))


def _observed(data: Data, sample: Sample) -> list[ObservedPoint]:
    points = []
    for product in sample.observations:
        for name in sample.diagnostics:
            observed = _numbers(data, product, name)
            if observed.attrs["anomaly"] or data[sample.ensemble, name].attrs["anomaly"]:
                raise ClimweighError(
                    f"'{name}' holds anomalies, whose baselines may differ between '{product}' and "
                    "the models. Give the diagnostic a `baseline`."
                )
            pairs = zip(observed.model.values, observed.value.values, strict=True)
            points += [ObservedPoint(name, str(record), float(value)) for record, value in pairs]
    return points


def _numbers(data: Data, dataset: str, name: str) -> "xr.Dataset":
    """The sound runs of a diagnostic that is one number per run."""
    from climweigh.core.ensemble import usable

    runs = data[dataset, name]
    if runs.value.ndim > 1:
        raise ClimweighError(f"'{name}' is a series or a field. Compare one number per run.")
    if not (sound := usable(runs)).sizes["run"]:
        raise ClimweighError(
            f"No run of '{dataset}' gives '{name}': {runs.run.values[0]} {runs.fault.values[0]}. "
            "Change the diagnostic, or the data set."
        )
    return sound
