"""Which run a file says that it continues."""

import re
from collections.abc import Mapping
from typing import Any

#: What a scenario continues if its files do not say, by the pattern of its name.
USUAL_PARENTS = {
    r"ssp534-over": "ssp585",
    r"ssp\d+-(GHG|aer|nat|stratO3)": r"hist-\1",
    r"esmrcp.*": "esmHistorical",
    r"esm-.*": "esm-hist",
    r".*": "historical",
}
NO_PARENT = re.compile(r".*(control|spinup).*|no|n/?a|none|", re.IGNORECASE)


def parent_experiment(experiment: str, attrs: Mapping[str, Any]) -> str:
    """The experiment whose years come just before this one's, or nothing for a historical one.

    >>> parent_experiment("ssp245-GHG", {}), parent_experiment("historical", {})
    ('hist-GHG', '')
    """
    if "hist" in experiment.lower() and "ext" not in experiment.lower():
        return ""
    stated = "".join(str(attrs.get("parent_experiment_id", "")).split()[:1])
    if not NO_PARENT.fullmatch(stated) and stated != experiment:
        return "historical" if stated.lower() == "historical" else stated
    matches = ((re.fullmatch(name, experiment), parent) for name, parent in USUAL_PARENTS.items())
    return next(match.expand(parent) for match, parent in matches if match)


def may_continue(scenario: str, experiment: str) -> bool:
    """Whether, by their names alone, the scenario's files could name the other as an ancestor."""
    if NO_PARENT.fullmatch(experiment) or "CO2" in experiment.removeprefix("hist-"):
        return False
    ordinary = re.fullmatch(r"ssp\d{3}|rcp\d\d|scen7-[a-z]+", scenario)
    return not ordinary or "hist" in experiment.lower()


def parent_member(attrs: Mapping[str, Any]) -> str:
    """The member that a file says it continues, or nothing."""
    stated = str(attrs.get("parent_variant_label", attrs.get("parent_experiment_rip"))).strip()
    return stated if stated.startswith("r") else ""
