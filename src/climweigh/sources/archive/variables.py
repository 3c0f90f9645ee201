"""What is known about variables and experiments by name."""

IDEALISED = ("piControl", "abrupt-4xCO2", "1pctCO2")  # their years count from 1
EXPERIMENTS = {"abrupt4xCO2": "abrupt-4xCO2"}  # CMIP5 spellings

#: Variables that are sums of others, with the signs.
DERIVED = {"rtnt": {"rsdt": 1, "rsut": -1, "rlut": -1}}
#: Fields that describe a grid.
FIXED = ("areacella", "areacello", "sftlf", "sftof")
OCEAN = ("tos", "sos", "zos", "thetao", "so", "siconc", "sithick", "sivol", "sit", "mlotst")

#: Other names of CMIP6 variables: in CMIP5, in reanalyses and in observed products.
ALIASES = {
    "tas": ("t2m", "tas_mean", "temperature_anomaly", "tempanomaly"),
    "tos": ("sst",),
    "pr": ("precip", "prate", "mtpr", "avg_tprate"),
    "psl": ("msl", "slp", "prmsl"),
    "siconc": ("sic", "ice_conc", "cdr_seaice_conc_monthly"),
    "sftlf": ("lsm", "land", "land_mask", "land_fraction", "LANDFRAC"),
}
_CMIP_NAMES = {alias: name for name, aliases in ALIASES.items() for alias in aliases}


def cmip_name(name: str) -> str:
    """The CMIP6 name of a variable.

    >>> cmip_name("sic"), cmip_name("rlut")
    ('siconc', 'rlut')
    """
    return _CMIP_NAMES.get(name, name)


def terms(variable: str) -> dict[str, int]:
    """The stored variables whose signed sum is this one."""
    return DERIVED.get(variable, {cmip_name(variable): 1})
