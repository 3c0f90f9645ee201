"""What methods, scenarios, quantities and variants are called in figures and sentences."""

import re
from collections.abc import Sequence

from climweigh.figures.words import at_level, season_name, years
from climweigh.methods.registry import METHODS
from climweigh.sources.collections.catalog import CATALOG
from climweigh.sources.region_names import place_in_words
from climweigh.sources.selection import VARIABLES

LONGEST_PLACE = 30  # characters of a region's name in an axis label, without its surface
SYMBOLS = {"sigma_d": "σ_D", "sigma_s": "σ_S", "psi": "Ψ", "sd": "SD", "ecs": "ECS", "tcr": "TCR"}
#: Keys of settings that are not words once their underscores are spaces, and the units of others.
KEYS = SYMBOLS | {"uptake": "heat uptake", "dof": "degrees of freedom", "half_width": "half-width"}
UNITS = {"window": "years", "warming_level": "K"}
#: Choices of settings that are abbreviations or the names of people.
CHOICES = {
    "acf": "autocorrelation function",
    "esmvaltool": "as in ESMValTool",
    "true": "yes",
    "false": "no",
    "null": "none",
    "student": "Student's t",
} | {one: one.title() for one in ("cauchy", "euler", "gaussian", "hotelling", "pearson")}
#: The ways to turn one likelihood into a range.
PRIORS = {
    "jeffreys": "Jeffreys' prior",
    "transformation": "transformation of variables",
    "profile": "profile likelihood",
    "uniform": "uniform in sensitivity",
    "uniform-feedback": "uniform in feedback",
    "uniform-tcr": "uniform in TCR",
    "uniform-observables": "uniform in the observables",
    "no-jacobian": "uniform in sensitivity, from densities",
    "no-jacobian-feedback": "uniform in feedback, from densities",
    "no-jacobian-tcr": "uniform in TCR, from densities",
}
#: The methods of a calibration, in which `uniform` is a prior on every parameter.
CALIBRATIONS = {
    "objective": "objective prior",
    "profile": PRIORS["profile"],
    "uniform": "uniform prior",
}
#: The series that a simulator can be calibrated on.
OBSERVABLES = {"surface": "surface temperature", "heat": "ocean heat content"}


def method_name(key: str) -> str:
    """The title of a method or a prior, or of a ratio of two. Any other name is the user's own.

    >>> method_name("ols"), method_name("uniform / jeffreys"), method_name("mine")
    ('least squares', "uniform in sensitivity / Jeffreys' prior", 'mine')
    """
    if key in METHODS:
        return METHODS[key].title or key
    return " / ".join(PRIORS.get(one, one) for one in key.split(" / "))


def scenario_name(key: str) -> str:
    """A scenario as papers write it.

    >>> scenario_name("ssp245"), scenario_name("rcp85"), scenario_name("abrupt-4xCO2")
    ('SSP2-4.5', 'RCP8.5', 'abrupt-4xCO2')
    """
    key = re.sub(r"\bssp(\d)(\d)(\d)\b", r"SSP\1-\2.\3", key)
    return re.sub(r"\brcp(\d)(\d)\b", r"RCP\1.\2", key)


def variable_name(variable: str, season: str) -> str:
    """A variable in words, after its season if it has one.

    >>> variable_name("pr", "SEP"), variable_name("mine", "")
    ('September precipitation', 'mine')
    """
    return f"{season_name(season)} {VARIABLES.get(variable, variable)}".strip()


def statistic_name(statistic: str, *, has_baseline: bool) -> str:
    """The words that stand before a variable to say that its trend, change or mean is meant."""
    return "trend in" if statistic == "trend" else "change in" if has_baseline else "mean"


def quoted_label(label: str) -> str:
    """A label within a sentence: in quotes if it is several words that start with a capital.

    >>> quoted_label("Tropical cooling"), quoted_label("ECS")
    ('“Tropical cooling”', 'ECS')
    """
    return f"“{label}”" if " " in label and label[0].isupper() else label


def quantity_name(
    name: str,
    scenario: str = "",
    *,
    period: Sequence[int] = (),
    baseline: Sequence[int] = (),
    level: float = 0,
) -> str:
    """A quantity's name, with whichever of its years, warming level and scenario it leaves out.

    >>> quantity_name("Warming", "ssp245", period=(2081, 2100), baseline=(1995, 2014))
    'Warming in 2081–2100 relative to 1995–2014 under SSP2-4.5'
    >>> quantity_name("Rain", level=2.0), quantity_name("Trend, 1981–2014", period=(1981, 2014))
    ('Rain at 2 K of global warming', 'Trend, 1981–2014')
    """
    words, scenario = [name := scenario_name(name)], scenario_name(scenario)
    if level and f"{level:g} K" not in name:
        words.append(at_level(level))
    for word, span in ("in", () if level else period), ("relative to", baseline):
        if len(span) == 2 and str(span[0]) not in name:
            words.append(f"{word} {years(span)}")
    if scenario not in name:
        words.append(f"under {scenario}")
    return " ".join(words)


def placed(name: str, region: str) -> str:
    """A quantity's name with its region, unless it has that or the region is too long for an axis.

    >>> placed("Temperature relative to 1995–2014", "NEU")
    'Temperature over Northern Europe relative to 1995–2014'
    >>> placed("Temperature", "NWN (land only)")
    'Temperature over North-Western North America (land only)'
    >>> placed("Land warming", "Spain (land only)"), placed("Warming of Europe", "EU")
    ('Land warming over Spain', 'Warming of Europe')
    """
    what, *baseline = name.partition(" relative to ")
    place, _, surface = place_in_words(region).partition(" (")
    bare = place.removeprefix("the ")
    is_said = bare.casefold() in name.casefold() or region.partition(" (")[0] in name
    if is_said or len(bare) > LONGEST_PLACE:
        return name
    place = "the region " * place.isupper() + place
    is_new = surface and surface.split()[0] not in name.casefold().split()
    return f"{what} over {place}{f' ({surface}' if is_new else ''}{''.join(baseline)}"


def variant_name(label: str) -> str:
    """A variant's label without its dotted paths, and with names and years as papers write them.

    >>> variant_name("methods.knutti.sigma_d=0.2; diagnostics.trend.period=1981-2014")
    'σ_D = 0.2; period of trend = 1981–2014'
    >>> variant_name("ensemble=ssp245"), variant_name("")
    ('ensemble = SSP2-4.5', 'main setting')
    """
    return "; ".join(map(_change, label.split("; "))) if label else "main setting"


def _change(text: str) -> str:
    path, is_change, value = text.partition("=")
    if not is_change or " " in path:
        return _typeset(text)
    *parents, key = path.split(".")
    owner = parents[1:] if len(parents) > 1 and parents[0] != "methods" else []
    words = [KEYS.get(one, one.replace("_", " ")) for one in (key, *reversed(owner))]
    if re.fullmatch(r"-?[\d.]+(e[-+]?\d+)?", value):
        shown = f"{value.replace('-', '−')} {UNITS.get(key, '')}".strip()
    else:
        shown = " + ".join(map(_choice, value.split("+")))
    return f"{' of '.join(words)} = {shown}"


def _choice(key: str) -> str:
    """One value of a setting. A product has no version, since the key may name a user's copy."""
    if key in CATALOG and (product := CATALOG[key].options.get("name")):
        return re.sub(r"(\.| v)\d+$", "", product)
    return CHOICES.get(key) or SYMBOLS.get(key) or _typeset(method_name(key))


def _typeset(text: str) -> str:
    """Scenarios, generations and spans of years as in print, and set apart by commas.

    >>> _typeset("ssp126 1.5 K")
    'SSP1-2.6, 1.5 K'
    """
    known = r"(?:ssp\d{3}|rcp\d{2}|cmip\d|\d{4}–\d{4})\b"
    text = re.sub(r"\b(\d{4})-(\d{4})\b", r"\1–\2", text)
    text = re.sub(rf"(?<=\w)-(?={known})|(?<=\bssp\d{{3}}) (?=\d)", ", ", text)
    return scenario_name(re.sub(r"\bcmip(?=\d\b)", "CMIP", text))
