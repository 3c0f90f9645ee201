"""The names of the IPCC AR6 reference regions, which are known without any download."""

import csv
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from climweigh.core.errors import ClimweighError

#: Names for many regions at once, with the kinds of region that each takes in.
GROUPS = {
    "AR6": ("land", "both", "ocean"),
    "AR6-land": ("land", "both"),
    "AR6-ocean": ("both", "ocean"),
}
GROUPS_IN_WORDS = {"AR6-land": "the IPCC’s land regions", "AR6-ocean": "the IPCC’s ocean regions"}
WITH_ARTICLE = ("CAR", "SAM", "MED", "SAH", "RAR", "RFE", "TIB", "ARP")  # besides the oceans
#: The names of AR6 regions that are also those of countries, with a code for the country.
ALSO_COUNTRIES = {"NZ": "NZL", "MDG": "MG"}
COMPASS = r"(?i)(n)orth(?:ern)?|(s)outh(?:ern)?|(e)ast(?:ern)?|(w)est(?:ern)?|(c)entral|\band\b"


@cache
def ar6_regions() -> dict[str, dict[str, str]]:
    """By acronym: each region's `name`, `full_name`, `kind`, `area` and `land` (million km2)."""
    path = Path(__file__).parent / "collections" / "atlas_regions.csv"
    with path.open(encoding="utf-8", newline="") as file:
        return {row["region"]: row for row in csv.DictReader(file)}


def full_name(label: str) -> str:
    """The name of an AR6 region or of Europe for its acronym. Any other label stays as it is.

    >>> full_name("NWN"), full_name("Spain")
    ('North-Western North America', 'Spain')
    """
    if label in ar6_regions():
        return ar6_regions()[label]["full_name"]
    return "Europe" if label == "EU" else label


def place_in_words(region: str) -> str:
    """A selection's `region` with its acronym written out, so that it can follow "over".

    >>> place_in_words("NEU (land only)"), place_in_words("AR6-ocean")
    ('Northern Europe (land only)', 'the IPCC’s ocean regions')
    >>> place_in_words("MED"), place_in_words("BOB")
    ('the Mediterranean', 'the Bay of Bengal')
    """
    first, *rest = region.partition(" (")
    takes_the = first in WITH_ARTICLE or ar6_regions().get(first, {}).get("kind") == "ocean"
    return "".join(["the " * takes_the, GROUPS_IN_WORDS.get(first) or full_name(first), *rest])


def name_key(name: str) -> str:
    """What the spellings of a name share, whatever their case, accents and punctuation.

    >>> name_key("Côte d'Ivoire")
    'cotedivoire'
    """
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold())))


def with_acronyms(names: Iterable[str]) -> list[str]:
    """The names, each once, with AR6 regions and groups of them turned into acronyms.

    >>> with_acronyms(["med", "Northern Europe", "Spain", "Mediterranean"])
    ['MED', 'NEU', 'Spain']
    """
    return list(dict.fromkeys(one for name in names for one in _acronyms(name) or [name]))


def _acronyms(name: str) -> list[str]:
    regions, key = ar6_regions(), name_key(name)
    if key.upper() in regions:
        return [key.upper()]
    for group, kinds in GROUPS.items():
        if key == name_key(group):
            return [acronym for acronym, row in regions.items() if row["kind"] in kinds]
    found = [
        acronym
        for acronym, row in regions.items()
        if _short(name) in (_short(row["name"]), _short(row["full_name"]))
    ]
    if found and found[0] in ALSO_COUNTRIES:
        raise ClimweighError(
            f"'{name}' is both a country and an AR6 region, which takes in the sea around it. "
            f"Write {ALSO_COUNTRIES[found[0]]} for the country, or {found[0]} for the AR6 region."
        )
    return found


@cache
def _short(name: str) -> str:
    """A key in which the points of the compass are single letters, as in N.W.North-America."""
    return name_key(re.sub(COMPASS, lambda word: "".join(word.groups("")), name))
