"""What is known about variables and experiments by name, and which run continues which."""

import re
from collections.abc import Mapping
from typing import Any

IDEALISED = ("piControl", "abrupt-4xCO2", "1pctCO2")  # their years count from 1
EXPERIMENTS = {"abrupt4xCO2": "abrupt-4xCO2"}  # CMIP5 spellings

#: Fields that describe a grid.
FIXED = ("areacella", "areacello", "sftlf", "sftof")
OCEAN = ("tos", "sos", "zos", "thetao", "so", "siconc", "sithick", "sivol", "sit", "mlotst")

#: Other names of CMIP6 variables: in CMIP5, in reanalyses and in observed products.
ALIASES = {
    "tas": ("t2m", "tas_mean", "temperature_anomaly", "tempanomaly"),
    "tos": ("sst",),
    "pr": ("precip", "prate", "mtpr", "avg_tprate", "tp"),
    "rsds": ("ssrd",),
    "rlds": ("strd",),
    "rsdt": ("tisr",),
    "psl": ("msl", "slp", "prmsl"),
    "siconc": ("sic", "ice_conc", "cdr_seaice_conc_monthly"),
    "sftlf": ("lsm", "land", "land_mask", "land_fraction", "LANDFRAC"),
}
_CMIP_NAMES = {alias: name for name, aliases in ALIASES.items() for alias in aliases}
#: CMIP7's labels for the time, the level and the area: what each adds to a variable's name.
TIME_LABELS = {"tavg": "", "ti": "", "tmaxavg": "max", "tminavg": "min"}
SPECIAL_LEVEL = re.compile(r"d\d+c?m|h\d{3,}m|\d+hPa")
OF_THE_AIR = re.compile(
    r"tas|ta|ts|pr|psl?|clt|huss|hurs|sfcWind|[uv]as|r[ls][ud][st](cs)?|hf[ls]s"
)


def qualified_name(
    stored: str, table: str = "", branding: str = "tavg-u-hxy-u", region: str = "glb"
) -> str:
    """A variable's name, with whatever its CMIP7 labels or CMIP6 table make it differ in.

    >>> qualified_name("tas", branding="tmaxavg-h2m-hxy-u"), qualified_name("tas", "ImonAnt")
    ('tasmax', 'tas_ant')
    >>> qualified_name("tas", branding="tavg-h2m-hm-is", region="grl")
    'tas_is_grl'
    """
    name, (time, level, _, area) = cmip_name(stored), branding.split("-")
    parts = [name + TIME_LABELS.get(time, f"_{time}")]
    if SPECIAL_LEVEL.fullmatch(level):
        parts.append(level)
    # A variable of the sea or the land always has that label, so there it says nothing more.
    if area not in ("u", "air") and (
        OF_THE_AIR.fullmatch(name) or area not in ("sea", "si", "lnd")
    ):
        parts.append(area)
    if region.lower() not in ("glb", "global"):
        parts.append(region.lower())
    if sheet := re.fullmatch(r"I(?:mon|yr|fx)(Ant|Gre)", table):
        parts.append(sheet[1].lower())
    return "_".join(parts)


def cmip_name(name: str) -> str:
    """The CMIP6 name of a variable.

    >>> cmip_name("sic"), cmip_name("rlut")
    ('siconc', 'rlut')
    """
    return _CMIP_NAMES.get(name, name)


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
