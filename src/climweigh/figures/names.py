"""What methods, scenarios and variants are called in figures and sentences."""

import re

from climweigh.methods.registry import METHODS

SYMBOLS = {"sigma_d": "σ_D", "sigma_s": "σ_S", "psi": "Ψ", "sd": "SD", "ecs": "ECS", "tcr": "TCR"}


def method_name(key: str) -> str:
    """A registered method's title. Any other name is the user's or the study's own."""
    return METHODS[key].title or key if key in METHODS else key


def scenario_name(key: str) -> str:
    """A scenario as papers write it.

    >>> scenario_name("ssp245"), scenario_name("rcp85"), scenario_name("abrupt-4xCO2")
    ('SSP2-4.5', 'RCP8.5', 'abrupt-4xCO2')
    """
    key = re.sub(r"\bssp(\d)(\d)(\d)\b", r"SSP\1-\2.\3", key)
    return re.sub(r"\brcp(\d)(\d)\b", r"RCP\1.\2", key)


def variant_name(label: str) -> str:
    """A variant's label without its dotted paths, and with scenarios as papers write them.

    >>> variant_name("methods.knutti.sigma_d=0.2; diagnostics.trend.period=1981-2014")
    'σ_D = 0.2; period of trend = 1981–2014'
    >>> variant_name("ensemble=ssp245"), variant_name("")
    ('ensemble = SSP2-4.5', 'main setting')
    """
    return "; ".join(map(_change, label.split("; "))) if label else "main setting"


def _change(text: str) -> str:
    path, is_change, value = text.partition("=")
    if not is_change or " " in path:
        return scenario_name(text)
    *parents, key = path.split(".")
    owner = parents[1:] if len(parents) > 1 and parents[0] != "methods" else []
    words = [SYMBOLS.get(one, one.replace("_", " ")) for one in (key, *reversed(owner))]
    value = re.sub(r"^(\d{4})-(\d{4})$", r"\1–\2", scenario_name(value))
    return f"{' of '.join(words)} = {value.replace('+', ' + ')}"
