"""Constrained climate projections and estimates of sensitivity, and how far to trust them.

>>> import climweigh as cw
>>> models = cw.source(synthetic={"seed": 1}, scenario="ssp245")
>>> trend = cw.diagnose(models, statistic="trend", period=(1981, 2014))
>>> warming = cw.diagnose(models, statistic="mean", period=(2081, 2100), baseline=(1995, 2014))
>>> runs = {"trend": trend, "warming": warming}
>>> out = cw.constrain(runs, target="warming", observed={"trend": (0.2, 0.01)}, methods=["ols"])
>>> out.skill.method.tolist()
['equal', 'ols']

Each name is loaded when it is first used, so importing the package takes no time.
"""

from importlib import import_module

TYPE_CHECKING = False  # as in `typing`, which every job's command would otherwise have to load
if TYPE_CHECKING:
    from typing import Any

    from climweigh.core.distribution import Distribution as Distribution
    from climweigh.core.errors import ClimweighError as ClimweighError
    from climweigh.diagnostics.of_source import diagnose as diagnose
    from climweigh.sources.settings import source as source
    from climweigh.study.constrain import constrain as constrain
    from climweigh.study.results import Results as Results
    from climweigh.study.study import Study as Study
    from climweigh.validation.interface import Method as Method

_MODULES = {
    "ClimweighError": "core.errors",
    "Distribution": "core.distribution",
    "Method": "validation.interface",
    "Results": "study.results",
    "Study": "study.study",
    "constrain": "study.constrain",
    "diagnose": "diagnostics.of_source",
    "source": "sources.settings",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> "Any":
    if name == "__version__":
        return import_module("importlib.metadata").version("climweigh")
    if name not in _MODULES:
        raise AttributeError(f"climweigh has no '{name}'. It offers {', '.join(_MODULES)}.")
    return getattr(import_module(f"climweigh.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*_MODULES, "__version__"]
