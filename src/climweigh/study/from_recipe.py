"""A study from an ESMValTool recipe that weights models with ClimWIP."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import yaml

from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.settings import validated
from climweigh.diagnostics.settings import AnyDiagnostic
from climweigh.study.preprocessors import (
    Keys,
    as_list,
    with_steps,
)
from climweigh.study.yaml_file import read_yaml

WEIGHTING = re.compile(r"climwip(/main)?\.py$")
ANOMALIES = "calculate_difference_variable_group.py"
OBSERVED_PROJECTS = ("OBS", "OBS6", "native6", "obs4MIPs", "obs4mips", "ana4mips")
#: Radii beyond and below any distance. They switch performance or independence off.
NO_PERFORMANCE, NO_INDEPENDENCE = 1e6, 1e-6
#: The facets of a variable or a data set that are carried over, or that only help to find files.
KNOWN_FACETS = {
    *("short_name", "preprocessor", "additional_datasets", "start_year", "end_year", "timerange"),
    *("dataset", "project", "exp", "ensemble", "mip", "institute", "activity", "grid"),
    *("type", "tier", "version", "alias"),
}


@dataclass(frozen=True)
class ConvertedRecipe:
    """A study's content, and what in the recipe has no counterpart in it."""

    content: Keys
    left_over: list[str]

    def as_yaml(self) -> str:
        """The study file, with what is left over as comments at its top."""
        lines = ["These parts of the recipe have no exact counterpart here:"] * bool(self.left_over)
        lines += [f"- {' '.join(text.split())}" for text in self.left_over]
        body = yaml.dump(
            self.content,
            Dumper=_PlainDumper,
            sort_keys=False,
            default_flow_style=None,
            width=100,
            allow_unicode=True,
        )
        return "".join(f"# {line}\n" for line in lines) + body


class _PlainDumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def convert_recipe(
    recipe: Path, *, archive: Path | None = None, preprocessed: Path | None = None
) -> ConvertedRecipe:
    """The study that does what a ClimWIP recipe does.

    Args:
        recipe: The recipe's file.
        archive: The folder of raw model output. Without it, the study has a placeholder.
        preprocessed: The `preproc` folder of a run of the recipe, or the run's own folder. The
            study then reads ESMValTool's fields instead of computing them.
    """
    if preprocessed and (preprocessed / "preproc").is_dir():
        preprocessed /= "preproc"
    if preprocessed and not preprocessed.is_dir():
        raise ClimweighError(
            f"{preprocessed} is no folder. Give the `preproc` folder of a run that was made with "
            "`remove_preproc_dir: false`."
        )
    try:
        return _Converter(read_yaml(recipe), archive, preprocessed).convert()
    except ClimweighError as error:
        raise ClimweighError(f"{recipe}: {error}") from None
    except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
        raise ClimweighError(
            f"{recipe} is not laid out as ESMValTool's recipes are ({type(error).__name__}: "
            f"{error}). Check that ESMValTool accepts it."
        ) from None


def expand_members(ensemble: str) -> list[str]:
    """The members that ESMValTool's ranges stand for.

    >>> expand_members("r(1:2)i1p(1:2)")
    ['r1i1p1', 'r1i1p2', 'r2i1p1', 'r2i1p2']
    """
    pieces = re.split(r"\((\d{1,4}):(\d{1,4})\)", ensemble)
    ends = zip(pieces[1::3], pieces[2::3], strict=True)
    ranges = [range(int(first), int(last) + 1) for first, last in ends]
    if not 0 < math.prod(map(len, ranges)) <= 10_000:
        raise ClimweighError(f"'{ensemble}' names no member, or over 10,000. Correct the range.")
    return ["{}".join(pieces[::3]).format(*numbers) for numbers in product(*ranges)]


class _Converter:
    """Builds the study's sections. A *group* is named as DIAGNOSTIC/VARIABLE_GROUP."""

    def __init__(self, recipe: Keys, archive: Path | None, preprocessed: Path | None) -> None:
        self.recipe, self.archive, self.preprocessed = recipe, archive, preprocessed
        self.left_over: list[str] = []
        self.groups: dict[str, Keys] = {}
        self.scripts: dict[str, Keys] = {}
        for name, diagnostic in (recipe.get("diagnostics") or {}).items():
            shared = [*(recipe.get("datasets") or ()), *diagnostic.get("additional_datasets", ())]
            for group, facets in (diagnostic.get("variables") or {}).items():
                facets = {"short_name": group} | (facets or {})
                datasets = [*shared, *facets.get("additional_datasets", ())]
                self.groups[f"{name}/{group}"] = facets | {"additional_datasets": datasets}
            for script, settings in (diagnostic.get("scripts") or {}).items():
                self.scripts[f"{name}/{script}"] = settings
        self.used: set[str] = set()
        self.made_by: dict[str, Keys] = {}  #: by preprocessed group, the keys that would compute it
        self.sections: dict[str, Keys] = {"ensembles": {}, "observations": {}, "diagnostics": {}}

    def convert(self) -> ConvertedRecipe:
        weighting = [n for n, one in self.scripts.items() if WEIGHTING.search(one["script"])]
        if not weighting:
            raise ClimweighError(
                "none of its diagnostics runs weighting/climwip/main.py. Give a ClimWIP recipe."
            )
        analyses = {_free_name(name, weighting): self._analysis(name) for name in weighting}
        for name in (*self.scripts, *self.groups):
            if name not in self.used:
                what = self.scripts[name]["script"] if name in self.scripts else "this variable"
                self._leave(name, f"the study does not use {what}")
        about = self.recipe.get("documentation") or {}
        content = {key: str(about[key]).strip() for key in ("title", "description") if key in about}
        sections = {key: section for key, section in self.sections.items() if section}
        left_over = list(dict.fromkeys(self.left_over))
        return ConvertedRecipe(content | sections | {"analyses": analyses}, left_over)

    def _leave(self, where: str, what: str) -> None:
        self.left_over.append(f"{where}: {what}.")

    def _leave_others(self, where: str, settings: Mapping[str, Any], known: set[str]) -> None:
        for key, value in settings.items():
            if key not in known:
                self._leave(where, f"`{key}: {value}` is not carried over")

    def _analysis(self, name: str) -> Keys:
        script, before = dict(self.scripts[name]), set(self.used)
        self.used.add(name)
        performance, independence = (
            {
                self._diagnostic(name, group): share
                for group, share in (script.pop(f"{kind}_contributions", None) or {}).items()
                if share
            }
            for kind in ("performance", "independence")
        )
        if not performance and not independence:
            raise ClimweighError(f"{name} has no contributions. Give it some.")
        weighed = [group for group in self.groups if group in self.used - before]
        weighed = weighed or [one for one in self.groups if one.startswith(_home(name) + "/")]
        sigma_d, sigma_s = (script.pop(f"{k}_sigma", None) for k in ("performance", "independence"))
        if independence and sigma_s is None:
            raise ClimweighError(f"{name} has no `independence_sigma`. Give it one.")
        knutti: Keys = {
            "sigma_d": sigma_d if performance else NO_PERFORMANCE,
            "sigma_s": sigma_s if independence else NO_INDEPENDENCE,
            "performance": performance,
            "independence": independence,
            "members": "merged" if script.pop("combine_ensemble_members", True) else "separate",
            "scale": "esmvaltool",
        }
        if not performance:
            self._leave(
                name,
                "weights for independence alone are made with a huge `sigma_d`, and still need "
                "observations of the predictors",
            )
        targets = list(self._projections(name))
        calibration = script.pop("calibrate_performance_sigma", None)
        if knutti["sigma_d"] is None:
            knutti["coverage"] = 0.8
            targets[:0] = self._calibration_target(name, calibration or {})
        if not targets and knutti["sigma_d"] is None:
            raise ClimweighError(
                f"{name} has no `performance_sigma`, and no target to tune it on. Give it one, or "
                "a `target` under `calibrate_performance_sigma`."
            )
        targets = targets or [self._stand_in(name, [*performance, *independence])]
        observed = script.pop("obs_data", None) or OBSERVED_PROJECTS
        ensemble, observations = self._sources(name, weighed, observed)
        self._leave_others(name, script, {"script", "ancestors"})
        return {
            "ensemble": ensemble,
            "observations": observations,
            "predictors": list(performance or independence),
            "target": targets[0],
            **({"also": targets[1:]} if targets[1:] else {}),
            "mask": "own",
            "methods": {"knutti": {key: value for key, value in knutti.items() if value}},
        }

    def _stand_in(self, name: str, predictors: list[str]) -> str:
        """A target for a recipe that only makes weights, from the data at hand if they give one."""
        for predictor in predictors:
            keys = self.sections["diagnostics"][predictor]
            if keys["statistic"] == "mean" and keys.get("cells"):
                self._leave(
                    name,
                    f"it weights no projection, so the target is the area mean of {predictor}. Its "
                    "skill means nothing, so name a target of your own",
                )
                mean = {key: one for key, one in keys.items() if key not in ("cells", "resolution")}
                named = self._label(keys)
                label = f"Area mean of “{named}” (a stand-in, whose skill means nothing)"
                return self._add("stand_in", mean | {"label": label})
        self._leave(
            name,
            "it weights no projection, so the target is the global warming by 2081-2100, which "
            "needs `tas` of a `scenario`. Name a target of your own if there is none",
        )
        warming = {"statistic": "mean", "period": [2081, 2100], "baseline": [1995, 2014]}
        return self._add("stand_in", warming)

    def _calibration_target(self, name: str, calibration: Keys) -> list[str]:
        self._leave(
            name,
            "`sigma_d` is tuned by climweigh's perfect-model test, which withholds whole families "
            "and has other quantiles, so it may differ from ESMValTool's",
        )
        self._leave_others(name, calibration, {"target", "target_ref"})
        keys = [calibration[key] for key in ("target", "target_ref") if key in calibration]
        groups = [self._group(name, key) for key in keys]
        return [self._change(groups, f"{keys[0]}_target")] if groups else []

    def _projections(self, weighting: str) -> Iterator[str]:
        """Add a target for each graph or map that a script draws with these weights."""
        for name, script in self.scripts.items():
            kind, ancestors = Path(script["script"]).stem, script.get("ancestors", ())
            named = [one if "/" in one else f"{_home(name)}/{one}" for one in ancestors]
            groups = [one for one in named if one in self.groups]
            drawn = kind in ("weighted_temperature_graph", "weighted_temperature_map")
            if not (drawn and groups and weighting in named):
                continue
            self.used.add(name)
            if absent := [group for group in groups if not self._is_there(group)]:
                self.used.update(groups)
                self._leave(name, f"it is left out, as the run has no folder {absent[0]}")
                continue
            settings = dict(script.get("settings") or {})
            if kind == "weighted_temperature_map":
                groups.sort(key=lambda group: -self._period(group)[1])
                yield self._change(groups, _own_name(name))
            else:
                yield self._add(_own_name(name), self._keys(groups[0]))
            known = {"script", "ancestors", "weights", "settings"}
            known |= {
                f"{end}_{part}" for end in ("start", "end") for part in ("year", "month", "day")
            }
            self._leave_others(name, script | settings, known)

    def _is_there(self, group: str) -> bool:
        return self.preprocessed is None or (self.preprocessed / group).is_dir()

    def _sources(
        self, name: str, groups: list[str], observed: str | list[str] | tuple[str, ...]
    ) -> tuple[str, list[str]]:
        """The names of the ensemble and of the observed products behind these groups."""
        members: dict[str, list[str]] = {}
        products: dict[str, None] = {}
        observed = [observed] if isinstance(observed, str) else observed
        for facets in self._datasets(groups):
            model, ensemble = str(facets["dataset"]), facets.get("ensemble", "*")
            if facets.get("project") in observed or model in observed:
                products[model] = None
            elif facets.get("project") in OBSERVED_PROJECTS:
                self._leave(model, "it is not among `obs_data`, and is not weighted as a model")
            elif not isinstance(ensemble, str):
                self._leave(model, f"members are joined as their files say, not as {ensemble}")
                members.setdefault(model, []).append(ensemble[-1])
            else:
                members.setdefault(model, []).extend(expand_members(ensemble))
            self._leave_others(model, facets, KNOWN_FACETS)
        scenarios = dict.fromkeys(
            experiment
            for facets in self._datasets([one for one in self.groups if one in self.used])
            for experiment in as_list(facets.get("exp", []))
            if experiment not in ("historical", "esm-hist")
        )
        if len(scenarios) > 1:
            self._leave(name, f"each model takes only the first it has of {', '.join(scenarios)}")
        source: Keys = {"archive": str(self.preprocessed or self.archive or "path/to/your/cmip")}
        source |= {"scenario": list(scenarios)} if scenarios else {}
        chosen = {m: [*dict.fromkeys(own)] for m, own in members.items() if "*" not in f"{m}{own}"}
        if len(chosen) < len(members):
            self._leave(name, "where a data set has a wildcard, all that is there is used")
        source |= {} if "*" in "".join(members) else {"models": list(members)}
        source |= {"members": chosen, "physics": "pool"}
        for one in products:
            found = {"archive": str(self.preprocessed), "models": [one]}
            raw = {"archive": f"path/to/your/{one}", "name": one}
            self.sections["observations"][one] = found if self.preprocessed else raw
        if len(products) > 2:
            self._leave(name, "the observed products are averaged; ESMValTool takes their median")
        return _entered(self.sections["ensembles"], "models", source), list(products)

    def _datasets(self, groups: list[str]) -> Iterator[Keys]:
        """The facets of each data set in these groups. Its own override those of its variable."""
        for group in groups:
            own = {key: value for key, value in self.groups[group].items() if key in KNOWN_FACETS}
            yield from (own | dataset for dataset in own["additional_datasets"])

    def _group(self, script: str, name: str) -> str:
        """A variable group that a script names: of its own diagnostic, or else of any."""
        found = [one for one in self.groups if _own_name(one) == name]
        if not found:
            known = [_own_name(one) for one in self.groups]
            raise ClimweighError(f"{script} names no variable '{name}'. {suggest(name, known)}")
        group = min(found, key=lambda one: _home(one) != _home(script))
        if not self._is_there(group):
            raise ClimweighError(
                f"{self.preprocessed} has no folder {group}. Give the output of this recipe."
            )
        return group

    def _diagnostic(self, script: str, name: str) -> str:
        """Add a variable group's diagnostic. As in ClimWIP, X_ANOM is X_CLIM less X_GLOBAL."""
        if name.endswith("_ANOM"):
            self.used.update(n for n, one in self.scripts.items() if ANOMALIES in one["script"])
            groups = (self._group(script, name[:-4] + end) for end in ("CLIM", "GLOBAL"))
            return self._add(name, _difference(*map(self._keys, groups)))
        return self._add(name, self._keys(self._group(script, name)))

    def _change(self, groups: list[str], name: str) -> str:
        """Add a diagnostic that is the first group, less the second if there is one."""
        later, *earlier = map(self._keys, groups)
        if not earlier:
            return self._add(name, later)
        return self._add(name, _as_change(later, earlier[0]) or _difference(later, earlier[0]))

    def _add(self, name: str, keys: Keys) -> str:
        if "label" not in keys and (self.preprocessed or "terms" in keys):
            keys = keys | {"label": self._label(keys)}  # or a folder or `a - b` would be its name
        return _entered(self.sections["diagnostics"], name, keys)

    def _label(self, keys: Keys) -> str:
        """The name in words of what a diagnostic's keys stand for."""
        if "terms" not in keys:
            return _default_label(self._as_computed(keys))
        first, second = map(self._as_computed, keys["terms"].values())
        if change := _as_change(first, second):
            return _default_label(change)
        is_global = not second.keys() & {"cells", "lat", "lon"} and first.get("cells")
        if is_global and all(first[key] == second[key] for key in ("variable", "period")):
            return f"{_default_label(first)}, less the global mean"
        return f"{_default_label(first)}, less {_default_label(second)}"

    def _as_computed(self, keys: Keys) -> Keys:
        return keys | self.made_by.get(keys.get("variable", ""), {})

    def _period(self, group: str) -> list[int]:
        periods = []
        for facets in self._datasets([group]):
            ends: list[Any] = [facets.get("start_year"), facets.get("end_year")]
            ends = str(facets["timerange"]).split("/") if "timerange" in facets else ends
            if len(ends) != 2 or not all(str(end)[:4].isdigit() for end in ends):
                raise ClimweighError(
                    f"{group} has no first and last year. Write them, as in `timerange: 1995/2014`."
                )
            if str(ends[0])[4:6] not in ("", "01") or str(ends[1])[4:6] not in ("", "12"):
                self._leave(group, "its `timerange` is widened to whole years")
            periods.append([int(str(end)[:4]) for end in ends])
        if not periods:
            raise ClimweighError(f"{group} has no data set. List some under `datasets`.")
        if any(period != periods[0] for period in periods):
            self._leave(group, f"all of its data sets are taken over {periods[0]}")
        return periods[0]

    def _keys(self, group: str) -> Keys:
        """The diagnostic that a variable group and its preprocessor amount to."""
        self.used.add(group)
        facets = self.groups[group]
        self._leave_others(group, facets, KNOWN_FACETS)
        name = facets.get("preprocessor", "default")
        steps = {} if name == "default" else self.recipe["preprocessors"][name] or {}
        keys = {"variable": facets["short_name"], "statistic": "series"}
        keys |= {"period": self._period(group), "cells": True}
        keys, differences = with_steps(keys, steps)
        if self.preprocessed is None:
            for difference in differences:
                self._leave(f"preprocessor {name}", difference)
            return keys
        self.made_by[group] = keys
        kept = {"statistic", "period"} | (
            {"resolution", "lat", "lon"} if "cells" in keys else set()
        )
        kept |= {"cells", "baseline"} if keys["statistic"] == "series" else {"cells"}
        kept |= {"season"} if keys.get("season") == "monthly" else set()
        if "cells" in keys and "resolution" not in keys:
            self._leave(group, "its fields are put on the common grid of 2.5 degrees")
        return {"variable": group} | {key: value for key, value in keys.items() if key in kept}


def _as_change(later: Keys, earlier: Keys) -> Keys | None:
    """The two as one mean with a baseline, if they differ only in their periods."""
    is_alike = later["statistic"] == "mean" and later | {"period": earlier["period"]} == earlier
    return later | {"baseline": earlier["period"]} if is_alike else None


def _default_label(keys: Keys) -> str:
    return str(validated(AnyDiagnostic, keys).default_label())


def _difference(first: Keys, second: Keys) -> Keys:
    return {"statistic": "formula", "formula": "a - b", "terms": {"a": first, "b": second}}


def _entered(section: Keys, name: str, keys: Keys) -> str:
    """Put these keys into a section under this name, or under a longer one if that is taken."""
    while section.setdefault(name, keys) != keys:
        name += "_"
    return name


def _free_name(script: str, scripts: list[str]) -> str:
    return _own_name(script) if len(scripts) == 1 else script.replace("/", "_")


def _own_name(name: str) -> str:
    """The name of a script or a variable group, without its diagnostic."""
    return name.partition("/")[2]


def _home(name: str) -> str:
    """The recipe's diagnostic that a script or a variable group belongs to."""
    return name.partition("/")[0]
