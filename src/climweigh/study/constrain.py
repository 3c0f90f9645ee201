"""`cw.constrain`: a constraint on runs that are already in memory, or in one table."""

import reprlib
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from climweigh.constraint.settings import Constraint
from climweigh.core.analysis import Data, Use
from climweigh.core.distribution import Bounds
from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.names import LABELS
from climweigh.core.settings import validated
from climweigh.diagnostics.of_source import Evaluator, diagnose_source
from climweigh.diagnostics.settings import Value
from climweigh.methods.registry import METHODS
from climweigh.sources.labelled import as_rows
from climweigh.sources.settings import RunTable, Source
from climweigh.study import running
from climweigh.study.alike import require_alike
from climweigh.study.given_observations import (
    is_number,
    observed_records,
    split_observed,
)
from climweigh.study.given_runs import as_diagnostic, as_record, with_families
from climweigh.study.records import forcing_reads
from climweigh.study.results import Results
from climweigh.validation.interface import Method
from climweigh.validation.records import GLOBAL_RECORD, is_record

ENSEMBLE = "runs"  # the data set's name in the tables
OF_STUDIES = {"ensemble", "observations", "hindcast", "other_generation", "vary", "variants"}
Runs: TypeAlias = pd.DataFrame | xr.Dataset | Mapping[str, Any] | Source


def constrain(
    runs: Runs,
    *,
    target: str,
    observed: Mapping[str, Any] | None = None,
    methods: Sequence[str | Method] | Mapping[str, Any] | str | None = None,
    leave_out: str | None = None,
    bounds: Bounds | None = None,
    censored_at: float | None = None,
    families: Mapping[str, str] | None = None,
    name: str = "constraint",
    detailed: bool = True,
    **settings: Any,
) -> Results:
    """Predict a target from observed predictors by every method, and test each method.

    Args:
        runs: The models' values. Either a DataFrame with a row per run, which names the model in a
            column `model` or in its index; or a Dataset or a mapping of labelled arrays, such as
            `cw.diagnose` gives; or a `cw.source` that has one number per run. They are joined by
            model and member, and families are looked up from the models' names.
        target: The column or array to predict.
        observed: By predictor, in the models' units: `(value, sd)`; or a number that is exact; or
            a mapping with the keys of a study's `observed`; or what `cw.diagnose` gives for an
            observed product, or a list of those.
            Without any, name the `predictors`, and the methods are only tested. A stated
            `range` and a screen need neither.
            To read the whole record instead, give `runs` and `observed` a "global record": a
            `cw.source`, or annual series. The "record of TARGET" adds the target's own regions.
        methods: Names, settings by name, or `Method` objects. The default is all that suit.
        leave_out: What the perfect-model test withholds with each truth. The default is `family`.
        bounds: Physical limits on the target, such as `(0, None)`. That is the default for ECS
            and TCR, which `(None, None)` undoes.
        censored_at: For a target that is `inf` in the runs that never cross: the last year in
            which they could have. The default is what `cw.diagnose` or cells such as `>2100` say,
            or else the latest crossing.
        families: A family for each model that the packaged list lacks or has wrong.
        name: The analysis's name in the tables.
        detailed: Whether to run the further checks, and to keep what the figures need.
        **settings: Any other key of a study's constraint, such as `also`, `thresholds` or
            `headline`. `predictors` defaults to those in `observed`.

    >>> runs = pd.DataFrame({"psi": [0.1, 0.15, 0.2, 0.25], "ecs": [2.1, 2.9, 4.1, 4.9]})
    >>> runs["model"] = ["MIROC6", "GFDL-CM4", "CESM2", "CanESM5"]
    >>> out = constrain(runs, target="ecs", observed={"psi": (0.15, 0.01)}, methods=["ols"])
    >>> round(float(out.distribution().quantile(0.5)), 1)
    3.0
    """
    if unused := settings.keys() & OF_STUDIES:
        raise ClimweighError(f"`{min(unused)}` needs a study: see `cw.Study`.")
    observed = _by_name("observed", observed, "{'trend': (0.21, 0.01)}")
    if not (observed or settings.keys() & {"predictors", "record"} or stand_alone(methods)):
        raise ClimweighError(
            "There is no predictor. Give each with its observed value and error, as in "
            "`observed={'trend': (0.21, 0.01)}`, or name `predictors` to test the methods alone. "
            f"Or give the runs and `observed` a '{GLOBAL_RECORD}'."
        )
    records = {name: observed.pop(name) for name in list(observed) if is_record(name)}
    columns = _Columns(runs, _by_name("families", families, "{'MyModel': 'CESM'}"))
    stated, products = split_observed(observed, columns.get)
    products |= observed_records(records)
    if records and observed and methods is None:
        methods = [name for name, method in METHODS.items() if method.runs_by_default]
    listed, own = _split_methods(methods)
    if leave_out:
        protocol = _by_name("validation", settings.get("validation"), "{'seed': 1}")
        settings["validation"] = protocol | {"leave_out": leave_out}
    content: dict[str, Any] = {"ensemble": ENSEMBLE, "target": target, "predictors": list(observed)}
    content |= {"observed": stated, "observations": list(dict.fromkeys(p for p, _ in products))}
    analysis: Constraint = validated(Constraint, content | listed | settings, methods=own)
    analysis.require_observed_names()
    require_alike(columns.by_name, observed | records, analysis.targets())
    found, missing = dict(products), dict[Use, str]()
    if analysis.reads_record:
        found |= columns.records(analysis)
        for dataset in (ENSEMBLE, *analysis.observations):
            missing[dataset, GLOBAL_RECORD] = f"No '{GLOBAL_RECORD}' was given for it."
    for dataset, key in analysis.uses():
        if dataset == ENSEMBLE:
            limits = bounds if key == analysis.target else None
            found[dataset, key] = columns.get(validated(Value, {"variable": key, "bounds": limits}))
        elif (dataset, key) not in found:
            missing[dataset, key] = f"'{dataset}' was not given for '{key}'."
    if censored_at is not None:
        target_runs = found[ENSEMBLE, analysis.target]
        if not (is_number(censored_at) and np.isfinite(censored_at)) or target_runs.value.ndim > 1:
            raise ClimweighError(
                f"`censored_at` is {censored_at!r}. Give a year, such as 2100, and a target that "
                "is one number per run."
            )
        end = min(censored_at, target_runs.attrs.get("censored_at", np.inf))
        found[ENSEMBLE, analysis.target] = target_runs.assign_attrs(censored_at=float(end))
    return Results(running.run_alone(str(name), analysis, Data(found, missing, detailed)))


def stand_alone(methods: Any) -> bool:
    """Whether some of the methods answer without an observation, and none of them needs one."""
    listed, own = _split_methods(methods)
    content = {"ensemble": ENSEMBLE, "target": "y", "predictors": ["x"]}
    chosen = validated(Constraint, content | listed, methods=own).chosen().values()
    return len(chosen) > 1 and not any(method.needs_observation for method in chosen)


def _by_name(keyword: str, given: Any, example: str) -> dict[str, Any]:
    """An argument that is a mapping, a Series or None, with its keys as text."""
    if given is None:
        return {}
    if not isinstance(given, Mapping | pd.Series):
        raise ClimweighError(f"`{keyword}` is {reprlib.repr(given)}. Give it as in {example}.")
    return {str(key): value for key, value in given.items()}


class _TableInMemory(RunTable):
    """A table of runs that comes from a DataFrame or a Series, and not from a file."""

    @property
    def title(self) -> str:
        return "The table of runs"


class _Columns:
    """Looks up diagnostics in the `runs` that the user passed, and gives each as an ensemble."""

    def __init__(self, runs: Any, families: dict[str, str]) -> None:
        if not isinstance(runs, pd.DataFrame | xr.Dataset | Mapping | Source):
            raise ClimweighError(
                f"The runs are given as a {type(runs).__name__}. Give a DataFrame, a Dataset, or a "
                "mapping from names to labelled arrays."
            )
        if isinstance(runs, xr.Dataset):
            runs = runs.set_coords([label for label in LABELS if label in runs])
        elif isinstance(runs, Mapping) and "model" in runs:
            runs = _frame(runs)
        if isinstance(runs, pd.DataFrame):
            runs = _table(runs)
        self.runs = runs if isinstance(runs, Source) else {str(k): one for k, one in runs.items()}
        self.families = {model: str(family) for model, family in families.items()}

    @property
    def by_name(self) -> dict[str, Any]:
        """What the user passed under each name, if the runs are a mapping or a Dataset."""
        return {} if isinstance(self.runs, Source) else self.runs

    def records(self, analysis: Constraint) -> dict[Use, xr.Dataset]:
        """The records that were given for the runs, and the forcing of the runs' scenario."""
        found = {
            (ENSEMBLE, name): as_record(name, values, self.families)
            for name, values in self.by_name.items()
            if is_record(name)
        }
        scenario = next((one.attrs.get("forced_by", "") for one in found.values()), "")
        evaluator, reads = Evaluator(), forcing_reads(analysis, scenario)
        return found | {use: evaluator.diagnose(read) for use, read in reads.items()}

    def get(self, diagnostic: Value) -> xr.Dataset:
        name, values = diagnostic.variable, self.runs
        if not isinstance(values, Source):
            if name not in values:
                choices = suggest(name, values)
                raise ClimweighError(f"The runs have no '{name}'. {choices}")
            values = values[name]
        if isinstance(values, pd.Series | Mapping):
            values = _table(pd.Series(values).to_frame(name))
        if isinstance(values, Source):
            return diagnose_source(with_families(values, self.families), diagnostic)
        if not isinstance(values, xr.DataArray):
            raise ClimweighError(
                f"'{name}' has no labels that say which model each value belongs to. Give it as a "
                "Series or a DataArray by model, or as a column of a DataFrame."
            )
        return as_diagnostic(values, diagnostic, self.families)


def _frame(columns: Mapping[Any, Any]) -> pd.DataFrame:
    try:
        return pd.DataFrame(columns)
    except (TypeError, ValueError) as error:
        raise ClimweighError(f"The runs' columns do not make a table: {error}.") from None


def _table(frame: pd.DataFrame) -> RunTable:
    return validated(_TableInMemory, {"table": as_rows(frame)})


def _split_methods(methods: Any) -> tuple[dict[str, Any], dict[str, Method]]:
    """Split `methods` into the setting for those given by name, and the objects by their names."""
    if methods is None:
        return {}, {}
    named, own = [], {}
    for method in methods if isinstance(methods, list | tuple | set) else [methods]:
        if isinstance(method, str | dict):
            named.append(method)
        elif not isinstance(method, Method):
            raise ClimweighError(
                f"`methods` holds {method!r}. Give a method's name, such as 'ols', or an instance "
                "of a subclass of `cw.Method`."
            )
        elif not isinstance(name := getattr(method, "name", None), str) or not name:
            raise ClimweighError(f"{type(method).__name__} has no `name`. Set one in the class.")
        elif name in own or (name in METHODS and type(method) is not METHODS[name]):
            raise ClimweighError(
                f"Two methods are named '{name}'. Give one a subclass with a `name` of its own."
            )
        else:
            own[name] = method
    return {"methods": named}, own
