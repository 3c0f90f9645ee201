"""Reading, converting and typesetting units. No other module knows what a unit means.

Units are converted or refused, never relabelled. pint knows their sizes. This module only turns the
spellings of climate data, such as `kg m-2 s-1`, `W/m2/K` and `deg C`, into names that pint has.
"""

import math
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from climweigh.core.errors import ClimweighError

FREEZING = 273.15  # K
WATER_DENSITY = 1000  # kg m-3, so that 1 mm of rain is 1 kg m-2
RAIN, RAIN_FLUX = "mm/day", "kg m-2 s-1"  # as rain is shown, and as models store it

#: For each temperature scale: the size of its degree in K, and its zero in K.
SCALES = {"K": (1.0, 0.0), "degC": (1.0, FREEZING), "degF": (5 / 9, FREEZING - 32 * 5 / 9)}
TEMPERATURE = re.compile(
    r"(?<![^\W\d])(?:(?:deg(?:rees?)?|°|o)[ ._]*)?"
    r"(k(?:elvins?)?|c(?:elsius|entigrade)?|f(?:ahrenheit)?)(?![^\W\d])",
    re.IGNORECASE,
)
#: Other words for a unit, in lower case. pint lacks some, and takes `mb` for a millibarn.
WORDS = {"mb": "hPa", "millibar": "hPa", "millibars": "hPa", "hpa": "hPa", "pa": "Pa", "w": "W"}
WORDS |= {"pascals": "Pa", "j": "J", "mm": "mm", "kg": "kg", "d": "day", "mon": "month", "gpm": "m"}
WORDS |= {"%": "percent", "degc": "K", "degf": "degree_Rankine"}
MULTIPLES = {"million": 1e6, "fraction": 1.0, "unitless": 1.0, "dimensionless": 1.0}
DECADE = ("decade", "decades", "dec")  # pint's decade is a ratio of ten
TERM = re.compile(
    r"(?P<divide>/|per\b)|10\^(?P<exponent>[+-]?\d\d?)|(?P<number>\d+\.?\d*(?:e[+-]?\d\d?)?)"
    r"|(?P<name>[^\W\d]+|%)\^?(?P<power>[+-]?\d(?!\d))?|[ .*·]"
)
#: Loading pint takes as long as reading a small file, so the commonest factors are written out.
#: A test holds them equal to pint's.
COMMON = {
    ("mm/day", "kg m-2 s-1"): 1 / 86400,
    ("kg m-2 s-1", "mm/day"): 86400.0,
    ("K/year", "K/decade"): 10.0,
    ("K/decade", "K/year"): 0.1,
    ("hPa", "Pa"): 100.0,
    ("1", "%"): 100.0,
    ("km2", "m2"): 1e6,
    ("m/day", "kg m-2 s-1"): 1000 / 86400,
}
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class OtherUnits(ClimweighError):
    """Two units measure different things, or one of them is unknown."""


@dataclass(frozen=True)
class Conversion:
    """A change of units: new = scale * old + offset."""

    scale: float = 1.0
    offset: float = 0.0

    def __call__(self, values: Any) -> Any:
        """The values in the new units."""
        return values if self == Conversion() else values * self.scale + self.offset

    def inverse(self) -> "Conversion":
        """The conversion from the new units back to the old."""
        return Conversion(1 / self.scale, -self.offset / self.scale)


def conversion(given: str, wanted: str, *, difference: bool = False) -> Conversion:
    """How values in the `given` units become values in the `wanted` ones.

    A `difference` (an anomaly, a change, a trend or a spread) takes no offset between temperature
    scales. A depth of water converts to its mass per area. A month is a twelfth of 365.25 days.
    Raises `OtherUnits` if the two cannot be compared. Units that are unknown or not stated match
    only their own spelling.

    >>> conversion("deg C", "K")(15.0), conversion("°F/decade", "K/year").scale == 5 / 9 / 10
    (288.15, True)
    >>> round(conversion("kg m-2 s-1", "mm/day").scale)
    86400
    """
    old, new = _tidy(given), _tidy(wanted)
    if old == new:
        return Conversion()
    if (old_scale := _scale(old)) and (new_scale := _scale(new)):
        offset = 0.0 if difference else old_scale.offset - new_scale.offset
        return Conversion(old_scale.scale / new_scale.scale, offset / new_scale.scale)
    if (terms := (_terms(old), _terms(new))) != (None, None) and old and new:
        if terms[0] == terms[1]:
            return Conversion()
        for pair, factor in COMMON.items():
            if terms == tuple(map(_terms, pair)):
                return Conversion(factor)
    if not (old and new):
        raise OtherUnits(f"values without units cannot be compared with '{given or wanted}'")
    return Conversion(ratio(given, wanted))


def ratio(given: str, wanted: str) -> float:
    """How many of the `wanted` units make one of the `given`, according to pint."""
    old, new = _quantity(_tidy(given)), _quantity(_tidy(wanted))
    if old is None or new is None:
        raise OtherUnits(f"'{given if old is None else wanted}' is no unit that climweigh knows")
    water = WATER_DENSITY * _registry().Quantity("kg / m**3")
    for bridge in (1, water, 1 / water):
        if (quotient := (old * bridge / new).to_base_units()).unitless:
            # Rounding makes 1 exactly 1 and 0.1 exactly 0.1, whichever way pint got there.
            rounded = float(f"{quotient.magnitude:.12g}")
            exact = math.isclose(rounded, quotient.magnitude, rel_tol=1e-15)
            return rounded if exact else float(quotient.magnitude)
    raise OtherUnits(f"'{given}' cannot be converted to '{wanted}'")


def convertible(given: str, wanted: str) -> bool:
    """Whether `conversion` has an answer.

    >>> convertible("mm/day", "kg m-2 s-1"), convertible("K", "K/decade"), convertible("", "K")
    (True, False, False)
    """
    with suppress(OtherUnits):
        conversion(given, wanted)
        return True
    return False


def is_units(text: str) -> bool:
    """Whether the text names known units, as the brackets of a column's name may or may not.

    >>> [is_units(text) for text in ("deg C", "W m⁻²", "10^6 km2", "1981-2010", "Gregory", "95%")]
    [True, True, True, False, False, False]
    """
    tidy = _tidy(text)
    return is_temperature(text) or (bool(tidy) and _quantity(tidy) is not None)


def is_temperature(units: str) -> bool:
    """Whether the units are a temperature scale, such as K, deg C or 0.1 degF."""
    return _scale(_tidy(units)) is not None


def is_rain(units: str) -> bool:
    """Whether the units are those of a rate of rain, and not of a speed such as the wind's.

    >>> is_rain("kg m-2 s-1"), is_rain("mm/year"), is_rain("m s-1"), is_rain("K")
    (True, True, False, False)
    """
    words = {word for word, _ in _terms(_tidy(units)) or ()}
    return bool(words & {"kg", "mm"}) and convertible(units, RAIN)


def is_percent(units: str) -> bool:
    """Whether the units are percent, in any spelling."""
    return _terms(_tidy(units)) == (("percent", 1),)


def product(*factors: tuple[str, float]) -> str:
    """The units of a product, from those of each factor and its power.

    If a factor's units are not stated, then neither are the product's.

    >>> product(("W m-2", 1), ("K", -1)), product(("K/decade", 1), ("K", -1)), product(("m2", 0.5))
    ('W m-2 K-1', 'decade-1', 'm')
    """
    powers: dict[str, float] = {}
    tens = 0.0
    for units, power in factors:
        if not units.split("/")[0]:
            return ""
        if (terms := _terms(_tidy(units))) is None:
            raise OtherUnits(f"'{units}' is no unit that climweigh knows")
        for word, own in terms:
            if isinstance(word, str):
                powers[word] = powers.get(word, 0) + own * power
            else:
                tens += math.log10(word) * own * power
    if not all(float(one).is_integer() for one in (tens, *powers.values())):
        raise OtherUnits(f"'{factors[0][0]}' has no power {factors[0][1]:g}")
    words = [f"10^{tens:g}"] if tens else []
    for word, power in sorted(powers.items(), key=lambda pair: pair[1] < 0):
        if power:
            words.append(word.replace("percent", "%") + ("" if power == 1 else f"{power:g}"))
    return " ".join(words) or "1"


def is_per_month(units: str) -> bool:
    """Whether the units are those of a month's total, such as mm/month."""
    return bool(re.search(r"(/|per ) ?mon(th)?\b|mon(th)?\^?-1", _tidy(units), re.IGNORECASE))


def typeset(units: str) -> str:
    """CF units with their powers raised, and a sign for degrees. A pure number shows none.

    >>> typeset("W m-2"), typeset("million km2/decade")
    ('W m⁻²', 'million km²/decade')
    >>> typeset("degC/decade"), typeset("1"), typeset("1/decade")
    ('°C/decade', '', 'per decade')
    """
    units = re.sub(r"^1$", "", re.sub(r"^1/(?=[A-Za-z]+$)", "per ", units))
    units = re.sub(r"\bdeg([CF])\b", r"°\1", units)
    return re.sub(r"(?<=[A-Za-z])-?\d\b", lambda power: power[0].translate(SUPERSCRIPTS), units)


@cache
def _tidy(units: str) -> str:
    """One spelling for powers, temperatures and fractions, so that most units need no parsing."""
    text = re.sub("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+", r"^\g<0>", units)
    text = " ".join(unicodedata.normalize("NFKC", text).split()).replace("−", "-")
    text = re.sub(r"\^\((-?\d)\)", r"^\1", text.replace("**", "^"))
    text = re.sub(r"(?<=[^\W\d])\^", "", text)
    text = re.sub(r"\b(W|J|kg)(?=m-2)", r"\1 ", text)
    scales = {"k": "K", "c": "degC", "f": "degF"}
    text = TEMPERATURE.sub(lambda found: scales[found[1][0].lower()], text)
    return "1" if re.fullmatch(r"\(?0 ?- ?1\)?|1\.0*", text) else text


def _scale(tidy: str) -> Conversion | None:
    """The conversion to kelvin from a temperature scale, which may be in tenths or hundredths."""
    if not (match := re.fullmatch(r"(?:(0\.0*1) ?)?(K|degC|degF)", tidy)):
        return None
    degree, zero = SCALES[match[2]]
    return Conversion(degree * float(match[1] or 1), zero)


@cache
def _terms(text: str) -> tuple[tuple[str | float, int], ...] | None:
    """The words and numbers in some units, each with its power. All that follows a slash divides.

    >>> _terms("Kg/m2/s") == _terms("kg m-2 s-1") == (("kg", 1), ("m", -2), ("s", -1))
    True
    """
    text = re.sub(r"\(([^()]*)\)\^?-1", r"/\1", text).replace("(", " ").replace(")", " ")
    found = list(TERM.finditer(text))
    if "".join(term[0] for term in found) != text or len(found) > 30:
        return None
    terms: list[tuple[str | float, int]] = []
    sign = 1
    for term in found:
        if term["divide"]:
            sign = -1
        elif name := term["name"]:
            word = MULTIPLES.get(name.lower()) or WORDS.get(name.lower(), name)
            terms.append((word, sign * int(term["power"] or 1)))
        elif term["exponent"] or term["number"]:
            number = float(term["number"] or f"1e{term['exponent']}")
            if not (number > 0 and math.log10(number).is_integer()):
                return None  # a power of ten is a scale, but 1981 and 95 are remarks
            terms.append((number, sign))
    return tuple(terms)


@cache
def _quantity(text: str) -> Any:
    """One of these units as a pint quantity, or None if they are no units."""
    if (terms := _terms(text)) is None:
        return None
    total = _registry().Quantity(1.0)
    for word, power in terms:
        if (factor := _named(word) if isinstance(word, str) else word) is None:
            return None
        total = total * factor**power
    return total


def _named(name: str) -> Any:
    import pint

    if name.lower() in DECADE:
        return _registry().Quantity(10.0, "year")
    for spelling in (name, name.lower()):
        with suppress(pint.PintError, ValueError):
            unit = _registry().Quantity(1.0, _registry().get_name(spelling))
            return 1.0 * unit / 1.0  # refuses scales with an offset, such as Réaumur's
    return None


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
