import pytest
from hypothesis import given
from hypothesis import strategies as st

from climweigh.core import units
from climweigh.core.units import OtherUnits, conversion, is_per_month, is_units

RAIN = "kg m-2 s-1"


@pytest.mark.parametrize(
    ("spellings", "wanted", "value", "expected"),
    [
        ("degC|°C|℃|ºC|deg C|Deg. C|degrees_Celsius|C|centigrade", "K", 15, 288.15),
        ("degF|°F|degrees Fahrenheit", "degC", 212, 100),
        ("K|degK|Kelvin|degrees_K|k", "degC", 273.15, 0),
        ("mm/day|mm d-1|mm per day|MM/DAY|kg m-2 day-1|mm day⁻¹", RAIN, 86400, 1),
        ("Kg/m^2/s|kg/m2s|kg m**-2 s**-1|kg.m-2.s-1|kg/(m2 s)|mm/s|kgm-2s-1", RAIN, 3, 3),
        ("inches/day|in/day", "mm/day", 2, 50.8),
        ("mm/year|mm yr-1|mm a-1", "mm/day", 365.25, 1),
        ("mm/month|mm mon-1", "mm/year", 1, 12),
        ("hPa|hpa|mb|millibars|mbar", "Pa", 1013, 101300),
        ("W/m2|Wm-2|watts/m^2|w/m2|W m⁻²|W m^(-2)", "W m-2", 240, 240),
        ("J m-2 day-1", "W m-2", 86400, 1),
        ("W/m2/K|Wm-2K-1|W m-2 °C-1|W/m2K", "W m-2 K-1", -1.2, -1.2),
        ("°C/decade|K per decade|K (10 yr)-1|K/10yr|degC decade-1", "K/year", 0.2, 0.02),
        ("°F/century", "K/decade", 18, 1),
        ("10^6 km2|10⁶ km²|1e6 km^2|1e12 m2", "million km2", 4.5, 4.5),
        ("1|fraction|(0 - 1)|1.0", "%", 0.15, 15),
        ("0.01 degC", "K", 125, 274.4),
        ("10^22 J", "ZJ", 3, 30),
    ],
)
def test_spellings_convert_as_by_hand(spellings, wanted, value, expected):
    for given_units in spellings.split("|"):
        assert conversion(given_units, wanted)(value) == pytest.approx(expected), given_units


def test_a_difference_takes_no_offset():
    assert conversion("degC", "K", difference=True)(1.5) == 1.5
    assert conversion("degF", "K", difference=True)(1.8) == pytest.approx(1)


@pytest.mark.parametrize(
    "pair", [("K", "K/decade"), ("", "K"), ("K", ""), ("bushels of woe", "K"), ("mm", RAIN)]
)
def test_unlike_and_unknown_units_are_refused(pair):
    with pytest.raises(OtherUnits):
        conversion(*pair)


def test_unknown_units_match_their_own_spelling():
    assert conversion("psu", "psu")(35) == 35


def test_the_written_out_factors_are_those_of_pint():
    for pair, factor in units.COMMON.items():
        assert units.ratio(*pair) == pytest.approx(factor, rel=1e-14)


def test_monthly_totals_are_told_from_rates():
    assert all(map(is_per_month, ["mm/month", "kg m-2 month-1", "mm per month", "in/mon"]))
    assert not any(map(is_per_month, ["mm/day", "mm", "months"]))


@given(st.sampled_from(["K", "degC", "degF"]), st.sampled_from(["K", "degC", "degF"]))
def test_there_and_back_is_the_identity(one, other):
    assert conversion(other, one)(conversion(one, other)(21.5)) == pytest.approx(21.5)
    assert conversion(one, other).inverse()(conversion(one, other)(3)) == pytest.approx(3)


@given(st.text("mskKdegCW/^*-() .0129%⁻²", max_size=14))
def test_any_text_is_units_or_not_without_a_crash(text):
    assert is_units(text) in (True, False)
