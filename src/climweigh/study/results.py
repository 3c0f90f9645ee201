"""An analysis's result as a notebook or a script uses it: tables, figures and weights."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np
import pandas as pd
import xarray as xr

from climweigh.constraint.outcome import ConstraintOutcome, Weight
from climweigh.core.analysis import AnalysisResult
from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError, some, suggest
from climweigh.core.names import LABELS, model_key
from climweigh.core.outcome import Outcome
from climweigh.report import tables
from climweigh.report.chapter import Chapter
from climweigh.sources.labelled import as_ensemble, with_labels_as_columns

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from climweigh.figures.style import Offer


class Results:
    """What one analysis found. `cw.constrain` and `cw.Study.run` return it.

    It prints as a summary. Its tables are DataFrames with the columns of the CSV files of the same
    names, and `outcome` holds the typed values behind them.
    """

    def __init__(self, result: AnalysisResult) -> None:
        self.result = result

    @property
    def outcome(self) -> Outcome:
        """The typed values of the main setting. Each kind of analysis has its own subclass."""
        return self.result.main

    @property
    def estimates(self) -> pd.DataFrame:
        """A row for each variant, method and quantity: its mean, SD and percentiles."""
        return self._table("estimates")

    @property
    def skill(self) -> pd.DataFrame:
        """Each method's scores in the perfect-model test."""
        return self._table("skill")

    @property
    def weights(self) -> pd.DataFrame:
        """Each run's weight under each method that gives weights."""
        return self._table("weights")

    @property
    def runs(self) -> pd.DataFrame:
        """Every run that was found: used, repaired or excluded, and why."""
        return self._table("runs")

    @property
    def diagnostics(self) -> pd.DataFrame:
        """Each run's and each product's value of each diagnostic that is one number."""
        return self._table("diagnostics")

    @property
    def evidence(self) -> pd.DataFrame:
        """Correlations, p-values, Bayes factors, tail probabilities and fitted values."""
        return self._table("evidence")

    @property
    def projections(self) -> pd.DataFrame:
        """Means and percentiles by year and region, of targets and of the series behind them."""
        return self._table("projections").astype({"year": "Int64"})

    @property
    def published(self) -> pd.DataFrame:
        """The study's published values, each beside ours."""
        return self._table("published")

    @property
    def notes(self) -> list[str]:
        """How far the result can be trusted, and whatever else a reader should know."""
        return self.chapter.every_note()

    @cached_property
    def chapter(self) -> Chapter:
        """All that the report says of the analysis."""
        return Chapter(self.result)

    def distribution(self, method: str | None = None, quantity: str | None = None) -> Distribution:
        """A method's distribution of a quantity. The default is the headline's."""
        own = [one for one in self.outcome.estimates if one.distribution]
        if not own:
            raise ClimweighError("The analysis gives no distribution. See its `estimates`.")
        method = method or max(own, key=lambda one: one.headline).method
        _require_among("method", method, [one.method for one in own])
        found = {one.quantity: one.distribution for one in own if one.method == method}
        _require_among("quantity", quantity := quantity or next(iter(found)), list(found))
        distribution = found[quantity]
        assert distribution
        return distribution

    def field(self, target: str) -> xr.Dataset:
        """Each method's `expected` value and `quantiles` of a target that is a series or a map.

        Choose a method with `.sel({"method": "ols"})`, since `sel` has a keyword of that name.
        """
        fields = self.outcome.fields() if isinstance(self.outcome, ConstraintOutcome) else {}
        _require_among("series or map", target, list(fields))
        return fields[target]

    def apply(
        self,
        values: Mapping[str, float] | pd.Series | pd.DataFrame | xr.DataArray,
        *,
        method: str | None = None,
        missing: Literal["refuse", "drop"] = "refuse",
    ) -> Distribution:
        """The weighted distribution of your own values, such as a crop model's yields.

        Args:
            values: A number for each model, or for each run; of a table, its labels and one
                column. Those without weight may be left out. If a model has here all its runs that
                have weight, and no unknown one, each takes its own weight. Otherwise its values
                share the model's.
            method: Whose weights to use. The default is the headline if it gives weights, or
                else `matched`, or else the first method whose weights the observations inform.
            missing: What to do if a weighted model has no value. `drop` shares its weight among
                the others.
        """
        if missing not in ("refuse", "drop"):
            raise ClimweighError(f"`missing` is {missing!r}. Choose 'refuse' or 'drop'.")
        weighted: dict[str, list[Weight]] = {}
        for run in self._weights(method):
            weighted.setdefault(model_key(run.model), []).append(run)
        weighted = {key: own for key, own in weighted.items() if own[0].model_weight > 0}
        runs = as_ensemble(_labelled(values), "`values`")
        if runs.ndim != 1:
            raise ClimweighError(
                f"`values` has the dimensions {runs.dims}. Give one number per run."
            )
        runs = runs[runs.notnull().values]
        keys = np.array([model_key(model) for model in runs.model.values], str)
        lacking = [own[0].model for key, own in weighted.items() if key not in keys]
        if len(lacking) == len(weighted):
            raise ClimweighError(
                f"`values` has none for {some(lacking)}, which have all the weight. Add them."
            )
        if lacking and missing == "refuse":
            raise ClimweighError(
                f"`values` has none for {some(lacking)}. Add them, or share their weight among the "
                "other models with `missing='drop'`."
            )
        shares = np.zeros(len(keys))
        for key in weighted.keys() & set(keys):
            members = runs.member.values[keys == key]
            by_member = {run.member: run.weight for run in weighted[key]}
            if {run.member for run in weighted[key] if run.weight} <= set(members) <= {*by_member}:
                shares[keys == key] = [by_member[member] for member in members]
            else:
                shares[keys == key] = sum(by_member.values()) / len(members)
        return Distribution.from_sample(runs.values, shares)

    def plot(self, name: str | None = None, **options: Any) -> "Figure":
        """One of the analysis's figures. The default is each method's distribution, if it has that.

        `figures` gives them all by name. The `options` are those of a panel of a paper's figure.
        """
        from climweigh.figures.kinds import offers_of

        offers = offers_of(self.result)
        usual = (one for one in ("distributions", "crossing", *offers) if one in offers)
        _require_among("figure", name := name or next(usual, ""), list(offers))
        return self._drawn(offers[name], options)

    def figures(self) -> dict[str, "Figure"]:
        """Every figure of the analysis, by name."""
        from climweigh.figures.kinds import offers_of

        return {name: self._drawn(offer, {}) for name, offer in offers_of(self.result).items()}

    def __repr__(self) -> str:
        notes = [one.text for one in self.chapter.notes]
        if caveat := self.chapter.caveat:
            notes.append(f"Inputs: {caveat}.")
        return "\n".join([self.chapter.summary_text(), *notes])

    def _repr_html_(self) -> str:
        from climweigh.report.rendering import fill

        return fill("summary.html.jinja", chapter=self.chapter)

    def _table(self, name: str) -> pd.DataFrame:
        return pd.DataFrame(tables.rows(name, self.result), columns=tables.COLUMNS[name])

    def _drawn(self, offer: "Offer", options: Mapping[str, Any]) -> "Figure":
        from climweigh.figures.kinds import with_caveats
        from climweigh.figures.style import styled

        with styled():
            return cast("Figure", with_caveats(offer.drawn(options), [self.result]).figure)

    def _weights(self, method: str | None) -> list[Weight]:
        if not isinstance(outcome := self.outcome, ConstraintOutcome):
            raise ClimweighError(f"An analysis of kind {self.result.settings.kind} has no weights.")
        weights = {name: one.weights for name, one in outcome.predictions.items() if one.weights}
        headline = outcome.headlines[0].method
        best = headline if headline in weights else outcome.carrying or outcome.weighting
        if not (method := method or best):
            raise ClimweighError(
                "No method of this analysis weights the models by the observations. Add one to "
                f"`methods`, or ask for those of {some(weights)} with `method`."
            )
        _require_among("method with weights", method, list(weights))
        return weights[method]


def _labelled(values: Any) -> xr.DataArray:
    """The argument of `apply`, as numbers with labels."""
    if isinstance(values, pd.Series | Mapping):
        values = pd.Series(values).to_frame("value")
    if isinstance(values, pd.DataFrame):
        table = with_labels_as_columns(values)
        others = [header for header in table.columns if str(header).lower() not in LABELS]
        if len(others) != 1:
            raise ClimweighError(
                f"`values` has {len(others)} columns beside its labels. Give one, as in "
                "`table[['model', 'yield']]`."
            )
        column = table.pop(others[0])
        labels = {header.lower(): ("run", table[header].to_numpy()) for header in table.columns}
        numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        if (text := column[np.isnan(numbers)].dropna()).size:
            raise ClimweighError(
                f"`values` holds {text.iloc[0]!r}. Give one number for each model."
            )
        values = xr.DataArray(numbers, labels, "run")
    if not isinstance(values, xr.DataArray):
        raise ClimweighError(
            f"`values` is a {type(values).__name__}. Give a mapping, a Series or a DataArray that "
            "is labelled by model."
        )
    if values.dtype.kind not in "fiub" or np.isneginf(values.values).any():
        raise ClimweighError(
            "`values` must be finite numbers, NaN where a model has none, or `inf` for never."
        )
    return values.astype(float)


def _require_among(what: str, name: str, names: list[str]) -> None:
    if name not in names:
        raise ClimweighError(f"The result has no {what} '{name}'. {suggest(str(name), names)}")
