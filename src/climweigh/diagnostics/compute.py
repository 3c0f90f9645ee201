"""A diagnostic of every run. Models and observations take this same path."""

import numpy as np
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from climweigh.core.ensemble import exclude, remark, spans
from climweigh.core.errors import ClimweighError, NotProvided
from climweigh.core.types import Array
from climweigh.diagnostics import settings as kinds
from climweigh.diagnostics import statistics
from climweigh.diagnostics.labels import describe, name_of_series
from climweigh.diagnostics.periods import cut


def diagnose(diagnostic: kinds.Diagnostic, *series: xr.DataArray) -> xr.Dataset:
    """Compute a diagnostic from the series of its `selections`.

    The result holds `value`; `window_sd` if there are moving windows; and, for figures, the
    `record` of an area mean by year. A run that cannot give a value is marked faulty.
    """
    first = series[0]
    if ("year" in first.dims) == isinstance(diagnostic, kinds.Value):
        holds = "a series" if "year" in first.dims else "one number per run"
        raise NotProvided(
            f"'{diagnostic.variable}' is {holds}, so it has no statistic '{diagnostic.statistic}'."
        )
    if diagnostic.from_control and not first.attrs.get("anomaly") and any(first.fault == ""):
        raise ClimweighError(
            "ECS and TCR need anomalies from the control run, not absolute values."
        )
    result = _statistic(diagnostic, *series)
    empty = result.value.isnull().all([dim for dim in result.value.dims if dim != "run"]).values
    result = exclude(result, [f"has no {diagnostic.variable}" if one else "" for one in empty])
    result.attrs = {**first.attrs, **describe(diagnostic, first.attrs)}
    result.value.attrs = {"units": result.attrs["units"], "long_name": result.attrs["label"]}
    dated = isinstance(getattr(diagnostic, "period", None), tuple) and not diagnostic.experiment
    if dated and set(first.dims) == {"run", "year"} and "year" not in result.dims:
        result["record"] = _record(diagnostic, first)
    return result


def _statistic(diagnostic: kinds.Diagnostic, *series: xr.DataArray) -> xr.Dataset:
    period = getattr(diagnostic, "period", None)
    part = series[0] if period is None else cut(series[0], period, diagnostic.coverage)
    match diagnostic:
        case kinds.Series():
            value = _from_baseline(part, series[0], diagnostic)
        case kinds.Mean():
            value = _from_baseline(
                _over_years(part, statistics.mean(part.values)), series[0], diagnostic
            )
        case kinds.Trend():
            years = 10 if diagnostic.per == "decade" else 1
            value = _over_years(part, years * statistics.trend(part.values))
        case kinds.Variability():
            return _variability(diagnostic, _unforced(part) if diagnostic.unforced else part)
        case kinds.TCR():
            value = _over_years(part, statistics.mean(part.values))
        case kinds.GregoryECS():
            imbalance = cut(series[1].reindex(run=part.run), diagnostic.period, diagnostic.coverage)
            ecs = statistics.gregory_ecs(part.values, imbalance.values)
            value = exclude(_over_years(part, ecs), imbalance.fault.values.tolist())
            reason = "its net radiation is missing, or does not fall as it warms"
            value = exclude(value, [reason if np.isnan(one).all() else "" for one in ecs])
        case _:
            value = part
    return value.to_dataset(name="value")


def _over_years(part: xr.DataArray, values: Array) -> xr.DataArray:
    return part.isel(year=0, drop=True).copy(data=values)


def _from_baseline(
    value: xr.DataArray, series: xr.DataArray, diagnostic: kinds.Mean | kinds.Series
) -> xr.DataArray:
    if diagnostic.baseline is None:
        return value
    base = cut(series, diagnostic.baseline, diagnostic.coverage)
    change = value - _over_years(base, statistics.mean(base.values)).variable
    return remark(exclude(change, base.fault.values.tolist()), base.note.values.tolist())


def _record(diagnostic: kinds.Diagnostic, series: xr.DataArray) -> xr.DataArray:
    """The series: as the diagnostic has it if that is a mean, else about the period's own mean."""
    base = diagnostic.baseline if isinstance(diagnostic, kinds.Mean) else diagnostic.period  # type: ignore[attr-defined]
    attrs = {"units": series.attrs.get("units", ""), "long_name": name_of_series(diagnostic)}
    attrs["anomaly"] = int(base is not None or series.attrs.get("anomaly", 0))
    values = series.transpose("run", "year").values
    if isinstance(base, tuple):
        values = values - statistics.mean(series.sel(year=slice(*base)).values)[:, None]
        attrs["long_name"] += f" relative to {base[0]}–{base[1]}"
    return xr.DataArray(values, {"year": series.year.values}, ("run", "year"), attrs=attrs)


def _unforced(part: xr.DataArray) -> xr.DataArray:
    """Each member less its model's mean, scaled to restore the variance that this removes."""
    values, sound = np.full(part.shape, np.nan), part.fault.values == ""
    for model in set(part.model.values):
        members = sound & (part.model.values == model)
        if (count := members.sum()) > 1:
            departures = part.values[members] - part.values[members].mean(axis=0)
            values[members] = departures * np.sqrt(count / (count - 1))
    alone = ["has no other member to compare with" if np.isnan(run).all() else "" for run in values]
    return exclude(part.copy(data=values), alone)


def _variability(diagnostic: kinds.Variability, part: xr.DataArray) -> xr.Dataset:
    years = part.year.values
    length = diagnostic.window or len(years)
    if length > len(years) or length < getattr(diagnostic, "lag", 0) + 3:
        raise ClimweighError(
            f"A {diagnostic.statistic} window of {length} years does not fit a period of "
            f"{len(years)} years and the lag. Change `window` or `period`."
        )
    values = np.stack([_in_windows(diagnostic, run, length) for run in part.values])
    undefined = np.isnan(values).reshape(len(values), -1, values.shape[-1]).all(axis=1)
    value = _over_years(part, statistics.mean(values))
    texts = [
        f"{diagnostic.statistic} undefined in {row.sum()} of {len(row)} windows "
        f"(ending {spans(years[length - 1 :][row])})"
        if row.any() and not fault
        else ""
        for row, fault in zip(undefined, part.fault.values, strict=True)
    ]
    value = exclude(
        value, [t if row.all() else "" for t, row in zip(texts, undefined, strict=True)]
    )
    result = remark(value, texts).to_dataset(name="value")
    if diagnostic.window:
        spread = statistics.standard_deviation(statistics.anomalies(values, detrend=False), ddof=0)
        result["window_sd"] = value.dims, spread
        result["undefined_windows"] = "run", undefined.sum(axis=1)
    return result


def _in_windows(diagnostic: kinds.Variability, series: Array, length: int) -> Array:
    """The statistic in every moving window of one run: (..., window)."""
    windows = sliding_window_view(series, length, axis=-1)
    if np.isnan(series).all():
        return np.full(windows.shape[:-1], np.nan)
    anomaly = statistics.anomalies(windows, detrend=diagnostic.detrend)
    anomaly[np.isfinite(windows).mean(axis=-1) < diagnostic.coverage - 1e-9] = np.nan
    if isinstance(diagnostic, kinds.Lagged):
        statistic = statistics.psi if diagnostic.statistic == "psi" else statistics.autocorrelation
        return statistic(anomaly, lag=diagnostic.lag, estimator=diagnostic.estimator)
    return statistics.standard_deviation(anomaly, ddof=getattr(diagnostic, "ddof", 1))
