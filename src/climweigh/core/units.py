"""Units as a reader expects to see them."""

import re

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def typeset(units: str) -> str:
    """CF units with their powers raised.

    >>> typeset("W m-2"), typeset("million km2/decade")
    ('W m⁻²', 'million km²/decade')
    """
    return re.sub(r"(?<=[A-Za-z])-?\d\b", lambda power: power[0].translate(SUPERSCRIPTS), units)
