"""The eleven predictors of ECS that Schlund et al. 2020 compared, in models and as observed."""

import xarray as xr

from climweigh.sources.collections.catalog import CATALOG
from climweigh.sources.collections.pinned import by_model, pinned
from climweigh.sources.download import Remote, fetch
from climweigh.sources.selection import require_provided
from climweigh.sources.settings import Collection
from climweigh.sources.text.table import read_table

#: By the paper's abbreviation: each predictor's name in the files, and its units.
PREDICTORS = {
    "bra": ("brient2016c", "% K-1"),
    "cox": ("cox2018", "K"),
    "lip": ("lipat2017", "degrees"),
    "shd": ("sherwood2014_D", "1"),
    "shl": ("sherwood2014", "1"),
    "shs": ("sherwood2014_S", "1"),
    "su": ("su2014", "1"),
    "tih": ("tian2015", "%"),
    "tii": ("tian2015_ITCZ", "mm/day"),
    "vol": ("volodin2008", "%"),
    "zha": ("zhai2015", "% K-1"),
}
OF_MODELS = {"ecs": ("ecs", "K"), **PREDICTORS}
OBSERVED = PREDICTORS | {f"{name}_error": column for name, column in PREDICTORS.items()}


def downloads(source: Collection, variable: str, experiment: str | None) -> list[Remote]:
    """The collection's one file."""
    held = OF_MODELS if CATALOG[source.collection].options["generation"] else OBSERVED
    require_provided(source.collection, variable, held)
    return [pinned(source.collection)]


def read(source: Collection, variable: str, experiment: str | None) -> xr.DataArray:
    """A number for each model, or the observed one. An error is one standard deviation."""
    table = read_table(*fetch(downloads(source, variable, experiment))).under_header(0)
    if generation := CATALOG[source.collection].options["generation"]:
        column, units = OF_MODELS[variable]
        models = (name.replace("GC3.1", "GC31") for name in table.texts("model"))
        return by_model(dict(zip(models, table.numbers(column), strict=True)), units, generation)
    name, units = OBSERVED[variable]
    row = list(table.texts("name")).index(name)
    low, high = (table.numbers(end)[row] for end in ("x1", "x2"))  # one sigma either side
    value = (high + low) / 2 if variable in PREDICTORS else (high - low) / 2
    return by_model({"Observed (Schlund et al. 2020)": value}, units)
