"""Which run each row of a table belongs to, and the labels of each run."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from climweigh.core.errors import ClimweighError
from climweigh.core.names import member_order, model_key
from climweigh.core.types import Array
from climweigh.sources.families import listed_label
from climweigh.sources.text.numbers import MISSING
from climweigh.sources.text.run_names import (
    is_summary,
    split_run,
    with_count_named,
    without_footnote,
)
from climweigh.sources.text.table import MODEL_HEADERS, TIME_HEADERS, Table

MEMBER_HEADERS = (
    *("member", "member_id", "variant_label", "ensemble_member", "ripf", "variant"),
    *("realization", "realisation", "run", "run_id", "ensemble", "ens"),
)
GROUP_HEADERS = {
    "family": ("family", "model_family"),
    "institution": ("institution", "institution_id", "institute"),
    "generation": ("generation", "mip_era"),
}
OBSERVED = re.compile(r"(?i)(obs|observed|observations?|reanalysis)(?![a-z])")
#: Observed products and reanalyses that are often listed beside the models.
PRODUCT = re.compile(
    r"(?i)(had(crut|isst|sst)|gistemp|noaa.?global\w*|berkeley|cowtan|ersst|cru|gpc[pc]|cmap|ceres"
    r"|nsidc|osi.?saf|w5e5|era.?(\d|int\w*)|merra|jra|ncep.?(ncar|doe|r\d)|20cr)"
    r"(?:[\W\d_v]|earth|and|way|ebaf|ts|land|(?:re)?analysis|obs\w*)*"
)
Labels = dict[str, str]


def member_column(table: Table) -> int | None:
    """The column of members. An `ensemble` that is CMIP5 or CMIP6 is none."""
    for column in map(table.find, MEMBER_HEADERS):
        if column is not None and not re.match(r"(?i)[cp]mip", table.texts(column)[0]):
            return column
    return None


def runs_of_rows(table: Table) -> tuple[list[Labels], Array, Array]:
    """The distinct runs; and for each row its run's position, and the experiment in its name."""
    columns = {"member": member_column(table)}
    columns |= {label: table.find(*names) for label, names in GROUP_HEADERS.items()}
    texts = {label: table.texts(column) for label, column in columns.items() if column is not None}
    texts["model"] = _models(table, columns["member"])
    kinds = np.zeros(len(table), int)
    for cells in texts.values():  # rows with the same labels are looked at once
        codes, distinct = pd.factorize(cells)
        kinds = pd.factorize(kinds * len(distinct) + codes)[0]
    firsts = np.unique(kinds, return_index=True)[1]
    written = [{label: cells[row] for label, cells in texts.items()} for row in firsts]
    runs, belongs = distinct_runs(table.name, written)
    experiments = np.array([split_run(labels["model"]).experiment for labels in written], object)
    return runs, belongs[kinds], experiments[kinds]


def _models(table: Table, members: int | None) -> Array:
    """Each row's model. One that is written once for all its members or years is repeated."""
    column = table.find(*MODEL_HEADERS) or 0
    models = table.texts(column).copy()
    for row in np.flatnonzero(models == ""):  # a summary's name may stand in the first column
        if column and not table.cells[row, 0].isdigit() and is_summary(table.cells[row, 0]):
            models[row] = table.cells[row, 0]
    for name in ("N", "n"):
        if (rows := models == name).any():
            models[rows] = with_count_named(name, table.cells[rows].ravel())
    details = [one for one in (members, table.find(*TIME_HEADERS)) if one is not None]
    continued = (models == "") & table.cells[:, details].astype(bool).any(axis=1)
    if continued.any():
        models = np.where(continued, table.filled_down(column), models)
    if not models.all():
        line = table.lines[np.argmax(models == "")]
        raise ClimweighError(f"{table.name}, row {line} names no model. Fill it in.")
    return models


def distinct_runs(name: str, written: Iterable[Labels]) -> tuple[list[Labels], Array]:
    """The runs that these labels of a table stand for, and the position of each one's run."""
    spelling: dict[tuple[str, str], str] = {}
    positions: dict[tuple[str, str], int] = {}
    named = [_run(name, labels) for labels in written]
    for run in named:
        for label, text in run.items():  # one spelling for each model, member and family
            run[label] = spelling.setdefault((label, model_key(text)), text)
    keys = [(run["model"], run["member"]) for run in named]
    belongs = np.array([positions.setdefault(key, len(positions)) for key in keys])
    groups = {label: _groups(name, named, label) for label in GROUP_HEADERS}
    members = Counter(model for model, _ in positions)
    observed = _observed_among(members)
    runs = []
    for model, member in positions:
        run = {label: groups[label].get(model, "") for label in GROUP_HEADERS}
        if is_summary(model) or (members[model] > 1 and is_summary(member)):
            run["fault"] = "a summary of the other runs, by its name"
        elif model in observed:
            run["fault"] = "observations, by its name"
        runs.append({"model": model, "member": member, **run})
    return runs, belongs


def _observed_among(names: Collection[str]) -> set[str]:
    """The names of observations among those of models. A table of observations alone has none."""
    observed = set(filter(OBSERVED.match, names))
    if any(listed_label(name, "family") for name in names):
        observed |= set(filter(PRODUCT.fullmatch, names))
    return observed if len(observed) < len(names) else set()


def _run(name: str, written: Labels) -> Labels:
    """A row's labels, with the member taken out of the model's name."""
    model, joined, _ = split_run(written["model"])
    run = {
        label: "" if MISSING.fullmatch(text) else without_footnote(text)
        for label, text in written.items()
    }
    member = run.get("member", "")
    if joined and re.match(r"r\d", member):
        if member_order(member).realization != member_order(joined).realization:
            raise ClimweighError(
                f"{name}: '{written['model']}' has the member '{member}'. Correct one of them."
            )
        joined = max(joined, member, key=len)
    return run | {"model": model, "member": joined or member}


def _groups(name: str, runs: list[Labels], label: str) -> dict[str, str]:
    """Each model's family, institution or generation, as far as the table gives it."""
    given: dict[str, str] = {}
    for run in runs:
        if run.get(label) and given.setdefault(run["model"], run[label]) != run[label]:
            raise ClimweighError(
                f"{name}: {run['model']} has the {label} '{given[run['model']]}' and also "
                f"'{run[label]}'. Give each model one."
            )
    # Merged cells, saved as CSV, leave each name once, at the top of its models.
    models = list(dict.fromkeys(run["model"] for run in runs if not is_summary(run["model"])))
    if len(given) < 2 or len(set(given.values())) < len(given) or not given.keys() & models[:1]:
        return given
    head = models[0]
    for model in models:
        if model in given:
            head = model
            continue
        listed = listed_label(model, label)
        if listed and listed == listed_label(head, label):
            given[model] = given[head]
        elif label == "family" or (label == "institution" and not listed):
            raise ClimweighError(
                f"{name}: {model} has no {label}, and stands below '{given[head]}'. That may be a "
                f"merged cell or a gap. Write the {label} in every row."
            )
    return given
