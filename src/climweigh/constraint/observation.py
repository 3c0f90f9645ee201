"""The observed value of each predictor, its uncertainty, and the cells in which it is known."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import xarray as xr

from climweigh.constraint.blending import BLENDING_SD, has_blending_error
from climweigh.constraint.settings import Constraint, ObservedValue
from climweigh.core.analysis import Data
from climweigh.core.ensemble import concatenate, ledger
from climweigh.core.errors import ClimweighError
from climweigh.core.names import OWN_GAPS
from climweigh.core.outcome import Finding, RunStatus
from climweigh.core.types import Array
from climweigh.diagnostics.grids import on_cells_of
from climweigh.diagnostics.join import in_common_units
from climweigh.validation.findings import BlendingError, ErrorNotStated, OutsideEnsemble
from climweigh.validation.records import is_record
from climweigh.validation.training import Observation, Observed, Quantity, Training

FARTHEST = 30  # times the models' range: an observation further from them is a slip of units
SMALLEST = 1e-3  # times their smallest value: and so is one that is nearer to zero


@dataclass(frozen=True)
class Cells:
    """The cells of a diagnostic in which every run and the observations have a value."""

    valid: xr.DataArray

    @classmethod
    def of(cls, *fields: xr.DataArray) -> "Cells":
        """One mask for all these (run, ...) fields."""
        masks = [np.isnan(field.values).any(field.get_axis_num("run")) for field in fields]
        one_run = fields[0].isel(run=0, drop=True).drop_attrs(deep=False)
        return cls(one_run.copy(deep=False, data=~np.logical_or.reduce(masks)))

    def flatten(self, field: xr.DataArray) -> Array:
        """(run, cell) from (run, ...)."""
        values = field.transpose("run", *self.valid.dims).values
        flat, valid = values.reshape(len(values), -1), self.valid.values.ravel()
        return flat if valid.all() else flat[:, valid]

    def quantity(
        self, field: xr.DataArray, limits: Array | None = None, censored_at: float = np.inf
    ) -> Quantity:
        """The runs' values in the valid cells."""
        area = self.valid.area.variable if "area" in self.valid.coords else xr.Variable((), 1.0)
        weights = area.set_dims(self.valid.sizes).values[self.valid.values]
        low, high = (
            None if np.isnan(x) else x for x in ([np.nan] * 2 if limits is None else limits)
        )
        return Quantity.of(self.flatten(field), weights, (low, high), censored_at)

    def restore(self, values: Array, *dims: str) -> xr.DataArray:
        """A labelled field from values (*dims, cell), with NaN in the other cells."""
        full = np.full((*values.shape[:-1], self.valid.size), np.nan)
        full[..., self.valid.values.ravel()] = values
        shape = (*values.shape[:-1], *self.valid.shape)
        return xr.DataArray(full.reshape(shape), self.valid.coords, (*dims, *self.valid.dims))


def products_of(
    names: list[str], wanted: list[str], data: Data, runs: dict[str, xr.Dataset]
) -> tuple[dict[str, xr.Dataset], list[RunStatus]]:
    """For each wanted diagnostic, the named products that hold it; and their rows of the ledger.

    The products are given the cells and the units of the `runs`.
    """
    found: dict[str, list[xr.Dataset]] = {}
    listed: list[RunStatus] = []
    for product in names:
        held = [name for name in wanted if (product, name) in data.found]
        if not held:
            raise ClimweighError(
                f"'{product}' holds none of the predictors. {data.missing[product, wanted[0]]}"
            )
        for name in held:
            observed, model = data[product, name], runs[name]
            _require_comparable(product, name, observed, model)
            observed = in_models_units(f"'{name}'", product, observed, model)
            blended = np.full(observed.sizes["run"], has_blending_error(observed.attrs))
            observed = observed[[key for key in ("value", "window_sd") if key in observed]]
            observed = on_cells_of(model, observed, f"'{name}' of '{product}'")
            observed = observed.assign(blended=("run", blended))
            found.setdefault(name, []).append(observed)
            listed += ledger(observed, product)
    products = {name: concatenate(parts) for name, parts in found.items()}
    return products, list(dict.fromkeys(listed))


def observe(
    settings: Constraint,
    products: dict[str, xr.Dataset],
    runs: dict[str, xr.Dataset],
    cells: dict[str, Cells],
    training: Training,
    of_formulas: Mapping[str, float],
) -> tuple[Observation | None, list[Finding]]:
    """The observation, or None if the analysis has neither products nor stated values.

    `of_formulas` is what `blending_of_formulas` gives.
    """
    if not products and not settings.observed:
        return None, []
    observation, findings, widened = {}, list[Finding](), []
    for name in settings.observed_diagnostics():
        stated = settings.observed.get(name, ObservedValue())
        fields = {
            k: cells[name].flatten(products[name][k])
            for k in ("value", "window_sd")
            if k in products.get(name, ())
        }
        if stated.value is None and not fields:
            raise ClimweighError(
                f"No observation holds '{name}'. Add one to `observations`, or state it, as in "
                f"`observed: {{{name}: {{value: 1.0, sd: 0.1}}}}`."
            )
        value = fields["value"].mean(axis=0) if stated.value is None else np.array([stated.value])
        _require_plausible(name, value, training.diagnostics[name].values, runs[name])
        error = _error(name, stated, fields)
        if error is None:
            _require_known_variability(name, stated, training)
            findings.append(ErrorNotStated(name))
        added = np.array([of_formulas.get(name, 0.0)])
        if settings.blending_error and not stated.has_error and products[name].blended.any():
            blended = products[name].blended.values @ fields["value"] / len(fields["value"])
            added = BLENDING_SD * np.abs(blended)
        if added.any():
            error = np.hypot(0 if error is None else error, added)
            sd = float(np.sqrt(added**2 @ training.diagnostics[name].area))
            widened.append((name, sd, runs[name].attrs["units"]))
        variability = (
            None if stated.variability == "members" else _sd(name, stated.variability, fields)
        )
        observation[name] = Observed(
            value, error if error is not None else 0.0, stated.dof or np.inf, variability
        )
        findings += _outside(name, value, training.diagnostics[name], runs[name].attrs["units"])
    return observation, [*findings, BlendingError(widened)] if widened else findings


def use_own_masks(
    quantity: Quantity, observed: Observed, runs: xr.DataArray, products: xr.DataArray
) -> None:
    """Give a field the distances of `mask: own`, in place of those over the common cells."""
    everywhere = Cells(Cells.of(runs).valid | True)
    fields = everywhere.quantity(runs)
    squares = np.square(fields.values - everywhere.flatten(products).mean(axis=0))
    mean_squares = np.nan_to_num(squares) @ fields.area / (np.isfinite(squares) @ fields.area)
    between = Cells.of(runs).quantity(runs).distances
    quantity.set_distances(between, np.asarray(observed.value), np.sqrt(mean_squares))


def in_models_units(
    subject: str, product: str, observed: xr.Dataset, models: xr.Dataset
) -> xr.Dataset:
    """A product's diagnostic, converted to the models' units. `subject` names it in a refusal."""
    _, converted = in_common_units(
        subject, {"the models": models, f"'{product}'": observed}
    ).values()
    return converted


def require_sound(product: str, name: str, observed: xr.Dataset) -> None:
    """Refuse an observed product whose value of this diagnostic has a fault."""
    if fault := next(filter(None, observed.fault.values), None):
        raise ClimweighError(
            f"The observations '{product}' cannot give '{name}': the record {fault}. Change the "
            "period, lower the diagnostic's `coverage`, or use another product."
        )


def require_same_gaps(settings: Constraint, data: Data, name: str) -> None:
    """Refuse an observed area mean unless all models and products leave out the same cells.

    Data without a grid, and data that are whole, leave out none.
    """
    if settings.mask == "own":
        return
    held = [one for one in settings.observations if (one, name) in data.found]
    sound = [one for one in held if not all(data[one, name].fault.values)]
    gaps = {one: data[one, name].attrs.get("gaps", "") for one in (*sound, *settings.ensemble)}
    if not sound or len(set(gaps.values())) == 1:
        return
    patchy = max(sound, key=lambda one: (gaps[one] == OWN_GAPS, bool(gaps[one])))
    other = next(one for one in reversed(gaps) if gaps[one] != gaps[patchy])
    remedy = (
        "The whole record cannot be masked, so use a product that is filled in"
        if is_record(name)
        else "All of them need the mask of all the products, and so a grid. A study applies it to "
        "any statistic but a crossing, if the `period` is in years, and `cw.diagnose` takes `mask`"
    )
    raise ClimweighError(
        f"'{name}' is not a mean of the same area in '{patchy}' and in '{other}', since the "
        f"observations have gaps. {remedy}. To compare them as they are, set `mask: own`."
    )


def _require_comparable(product: str, name: str, observed: xr.Dataset, model: xr.Dataset) -> None:
    require_sound(product, name, observed)
    if set(observed.value.dims) != set(model.value.dims):
        raise ClimweighError(
            f"'{name}' has the dimensions {observed.value.dims} in '{product}' but "
            f"{model.value.dims} in the models. Reduce both to the same region or grid."
        )
    if observed.attrs["anomaly"] or model.attrs["anomaly"]:
        holder = f"'{product}'" if observed.attrs["anomaly"] else "the models"
        raise ClimweighError(
            f"'{name}' compares anomalies in {holder} "
            "with values on another baseline. Give the diagnostic a `baseline`. If they are "
            "absolute values, give the source's `units` and `anomaly: false`."
        )


def _require_plausible(name: str, value: Array, values: Array, runs: xr.Dataset) -> None:
    if len(value) != values.shape[1]:
        raise ClimweighError(
            f"'{name}' is a series or a field, so one stated `value` cannot be its observation. "
            "Add a product to `observations`."
        )
    if np.isinf(value).any():
        raise ClimweighError(
            f"The observed '{name}' has not crossed yet, so it has no value to set beside the "
            "models'. Use a predictor that has been observed, such as the trend of that series."
        )
    low, high, observed = values.min(), values.max(), value.mean()
    far = max(low - observed, observed - high) > FARTHEST * (high - low) > 0
    tiny = low * high > 0 and 0 < abs(observed) < SMALLEST * np.abs(values).min()
    celsius = runs.attrs["units"] == "K" and value.max() < 100 and low > 150
    if far or tiny or celsius:
        models = f"{low:.4g} to {high:.4g} {runs.attrs['units']}".strip()
        raise ClimweighError(
            f"The observed '{name}' is {observed:.4g}, but the models have {models}. Give it in "
            "the models' units, or convert them with the diagnostic's `units`."
        )


def _error(name: str, stated: ObservedValue, fields: dict[str, Array]) -> float | Array | None:
    if (error := stated.error_as_number) is not None:
        return error
    if stated.sd is None:
        return _sd(name, "products", fields) if len(fields["value"]) > 1 else None
    return _sd(name, stated.sd, fields)


def _sd(name: str, choice: float | str, fields: dict[str, Array]) -> float | Array:
    if not isinstance(choice, str):
        return choice
    if choice == "products" and len(fields.get("value", ())) > 1:
        return np.asarray(fields["value"].std(axis=0, ddof=1))
    if choice == "windows" and "window_sd" in fields:
        return np.sqrt((fields["window_sd"] ** 2).mean(axis=0))
    lack = "two or more observed products" if choice == "products" else "an observed `window`"
    raise ClimweighError(f"The uncertainty of '{name}' is `{choice}`, but that needs {lack}.")


def _require_known_variability(name: str, stated: ObservedValue, training: Training) -> None:
    """Refuse a number from one product without an error, unless its variability is known."""
    unknown = stated.variability == "members" and training.member_counts.max() == 1
    if unknown and len(training.diagnostics[name].area) == 1:
        raise ClimweighError(
            f"The observed '{name}' has no uncertainty: there is one product, and no model has "
            f"several members. State it, as in `observed: {{{name}: {{sd: 0.02}}}}` (one sigma) "
            "or `{half_width: 0.04}` (95%), or list several products."
        )


def _outside(name: str, value: Array, runs: Quantity, units: str) -> list[Finding]:
    low, high = runs.values.min(axis=0), runs.values.max(axis=0)
    share = float(((value < low) | (value > high)) @ runs.area)
    numbers = (float(value[0]), float(low[0]), float(high[0])) if len(value) == 1 else None
    return [OutsideEnsemble(name, share, numbers, units)] if share > 0.5 else []
