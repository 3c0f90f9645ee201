"""What a table says about its own scenario, region and season."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from climweigh.core.errors import ClimweighError, NotProvided, some
from climweigh.core.seasons import MONTHS
from climweigh.core.types import Array
from climweigh.sources.plausibility import POSSIBLE
from climweigh.sources.settings import TextSource
from climweigh.sources.text.table import Table, header_key

SCENARIO_HEADERS = ("scenario", "experiment", "experiment_id", "scenario_id", "exp", "ssp", "rcp")
MONTH_NAMES = (
    "January February March April May June July August September October November December"
)
#: Each month's name, in full and in short, with its number.
MONTH_NUMBERS = {
    spelling.lower(): number
    for number, name in enumerate(MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
WHOLE_YEAR = re.compile(
    r"(?i)\b(annual|ann|yearly|J-D|jan(uary)?\s*(-|–|to)\s*dec(ember)?)\b|^year$"
)
_SHORT = "|".join(month.title() for month in MONTHS)
PART_OF_A_YEAR = re.compile(
    r"\b(DJFM?|NDJFM?|MAM|JJAS?|SON|JFM|AMJ|JAS|OND|D-N|(?i:djf|jja))\b"
    r"|(?i:\b(warm|cold|wet|dry|growing|monsoon)[ -]season)|\bsel(mon(?!,1/12)|seas)"
    rf"|\b({_SHORT})[a-z]*\s?([-–]|to)\s?({_SHORT})"
    # A month that is no part of a date, as in "September extent" but not "of September 2024".
    r"|(?<!\d[ -])\b(May(?! be| not| have)|(?i:winter|summer|spring|autumn"
    rf"|{MONTH_NAMES.replace(' May', '').replace(' ', '|')}))\b"
    r"(?![ ,.-]*\d(?!\d{3}[-–]\d{4}))"
)
PART_OF_THE_GLOBE = re.compile(
    r"(?i:\b(hemispher\w*|n\.? ?hem|s\.? ?hem|(ant)?arctic|(extra|sub)?-?tropic(s|al)|europe|africa"
    r"|asia|(north|south) (america|atlantic|pacific)|australia|greenland|contiguous|ni[nñ]o ?\d"
    r"|(high|mid|low)[ -]?latitudes?|polar cap|(southern|indian) ocean|mediterranean|sahel"
    r"|central england|regional (summary|means?|averages?))\b)"
    r"|\b([NS]H|nh|sh)\b|\b(?!90)\d\d?(\.\d+)? ?°? ?[NS]\b"
)
ONLY_SURFACE = re.compile(r"(?i)\b(land|ocean|sea)[ -]only\b|^(land|ocean)$")
#: These name one surface, unless the file speaks of both land and sea.
ONE_SURFACE = re.compile(
    r"(?i)\bglobal (land|ocean)\b|\b(land|ocean|sea)[ -](surface|air|temp|anom|90S)"
)
SURFACES = (r"(?i)\b(land|air|stations?)\b", r"(?i)\b(oceans?|sea|marine)\b|SST")
_EDGE = r"(-?\d+(?:\.\d+)?)"
#: `lat=60 90` or `latitude 60 to 90`.
BOX = re.compile(
    r"(?i)\b(lat|lon)(?:g?itudes?)?(?:\s*=|(?=[\s:]*-?[\d.]+\s*(?:to|[-–]\d)))[\s:(\[]*"
    rf"{_EDGE}(?:[\s,]|\.\.|to|[-–](?=\d))+?{_EDGE}"
)
CDO_BOX = re.compile(rf"sellonlatbox,{_EDGE},{_EDGE},{_EDGE},{_EDGE}")
BASELINE = re.compile(r"(?i)\b(relative to|with respect to|w\.?r\.?t|from|base(line)?)\b[^,;]*")
#: Parts of a title that do not describe the values: credits, pointers, and what was not done.
ASIDE = re.compile(
    r"(?i:\b(contact|authors?|see|cite|citation|funded|funding|acknowledge?ments?)\b).*|\S*(://|@)\S*"
    r"|\bby( [A-Z][a-z.]+){2,}|\w+ et al\b|\b(?i:no|not|without)( [a-z-]+){1,3}"
    r"|\b(\w+ and )?\w+ (Research )?(Institute|Cent(re|er)|Survey)\b|University of( [A-Z]\w+){1,2}"
)
EVERYWHERE = re.compile(r"(?i)\b(glob(e|al)?|world)\b")
SMOOTHED = re.compile(
    r"(?i)(?<!no )(?<!un)(?<!non-)(?<!not )smooth|\b(running|moving|rolling)[ -](mean|av)|lo[w]?ess"
    r"|low-?pass|runmean|\b(ma|rm) ?\d+\b|decadal (mean|av)"
    r"|\b([2-9]|[1-4]\d|five|ten)[ -]?(year|yr)s?\b(?! (trend|base|ref|of))"
)


def scenario_key(name: str) -> str:
    """What the spellings of a scenario have in common.

    >>> [scenario_key(name) for name in ("SSP5-8.5", "historical+ssp585", "hist")]
    ['ssp585', 'ssp585', 'historical']
    """
    key = re.sub(r"[\W_]", "", name.casefold())
    return "historical" if key == "hist" else re.sub(r"^hist(orical)?(?=ssp|rcp)", "", key)


def in_scenario(table: Table, names: Array, source: TextSource, experiment: str | None) -> Array:
    """Which of these experiments a series is made of. One without a name counts for any."""
    codes, distinct = pd.factorize(names)
    keys = [scenario_key(name) for name in distinct]
    wanted = [scenario_key(name) for name in source.experiments(experiment)]
    held = set(keys) - {""}
    futures = [key for key in held if not re.match("hist|picontrol|abrupt|1pct|amip", key)]
    if not (experiment or source.scenario) and len(futures) == 1:
        wanted += futures
    elif held and wanted[-1] not in held:
        raise (NotProvided if experiment else ClimweighError)(
            f"{table.name} has no rows with the `experiment` or `scenario` "
            f"'{source.experiments(experiment)[-1]}'. It has {some(filter(None, distinct))}. "
            "Name one of these as the source's `scenario`."
        )
    return np.asarray(np.isin(keys, ["", *wanted])[codes])


def season_key(name: str) -> str:
    """A season as a study names it.

    >>> [season_key(name) for name in ("djf", "September", "J-D")]
    ['DJF', 'SEP', 'annual']
    """
    if WHOLE_YEAR.search(name):
        return "annual"
    key = header_key(name)
    return MONTHS[MONTH_NUMBERS[key] - 1] if key in MONTH_NUMBERS else key.upper()


def chosen_rows(table: Table, source: TextSource, variable: str, *, monthly: bool) -> Array:
    """Which rows are of the variable, the season and the region, if columns tell them apart."""
    keep = np.ones(len(table), bool)
    choices = [("variable", variable, header_key)]
    if not monthly:
        choices.append(("season", source.season or "annual", season_key))
    if source.regions and len(source.regions) == 1:
        choices.append(("region", source.regions[0], header_key))
    elif (column := table.find("region")) is not None and not source.states_its_place:
        globes = filter(EVERYWHERE.fullmatch, table.texts(column))
        choices += [("region", name, header_key) for name in islice(globes, 1)]
    for name, wanted, key in choices:
        if (column := table.find(name, *["quarter"] * (name == "season"))) is None:
            continue
        codes, distinct = pd.factorize(table.filled_down(column))
        matches = np.array([key(cell) == key(wanted) for cell in distinct])
        if name == "variable" and len(distinct) == 1 and variable == source.variable:
            continue  # the source's one variable, under a name of the file's own
        if not matches.any():
            raise (NotProvided if name == "variable" else ClimweighError)(
                f"{table.name} has no rows whose `{name}` is '{wanted}'. It has {some(distinct)}. "
                f"Choose with the source's `{name}{'s' * (name == 'region')}`, written as a "
                "diagnostic would have it."
            )
        keep &= matches[codes]
    return keep


def require_true_to_its_words(
    table: Table, header: str, source: TextSource, variable: str, *, monthly: bool
) -> None:
    """Refuse a series whose own words say that it is not what its source takes it for.

    `header` names the values. The source's keys settle what a title or a file name leaves open.
    """
    header = re.sub(rf"(?i)^{re.escape(variable)}(?![a-z])", "", header).replace("_", " ").strip()
    titles = [
        ASIDE.sub("", line).strip("#% ").replace("_", " ")
        for line in table.preamble.splitlines()
        if "::" not in line or "title ::" in line
    ]
    titles.append(re.sub(r"[_.]|(?<=[a-z])(?=[A-Z][a-z])", " ", Path(source.title).stem))
    alone = sum(map(table.has_numbers, range(table.cells.shape[1]))) <= 2 + monthly
    subjects = [header, *(titles if alone and not source.season else ())]
    if said := _first(SMOOTHED, (BASELINE.sub("", line) for line in subjects)):
        raise ClimweighError(
            f"{table.name} says '{said}', so its values are not those of single years or months. "
            "Use the unsmoothed values. If a title misleads, give the source its `season`."
        )
    if not monthly and not source.season and not WHOLE_YEAR.search(header):
        lines = (line for line in [header, *titles] if not WHOLE_YEAR.search(line))
        if said := _first(PART_OF_A_YEAR, lines) or header * (header.lower() in MONTH_NUMBERS):
            raise ClimweighError(
                f"{table.name} says '{said}', but its source counts as annual. Give the source its "
                "season, as in `season: DJF` or `season: SEP`, or else `season: annual`."
            )
    initials = not monthly and header.isalpha() and header.isupper()
    if initials and PART_OF_A_YEAR.fullmatch(header) and season_key(header) != source.season:
        raise ClimweighError(
            f"{table.name}: the column '{header}' is not the source's `season: {source.season}`. "
            "Correct one of them."
        )
    # Ice totals and indices such as Niño 3.4 have their region in their definition.
    of_a_field = variable in POSSIBLE and variable not in ("siarea", "siextent")
    by_default = of_a_field and not source.states_its_place
    if by_default and (said := next(_regions_named(table, header, titles, variable), "")):
        raise ClimweighError(
            f"{table.name} says '{said}', but its source counts as a global mean. Give the "
            "source the region of its diagnostic, as in `lat: [60, 90]` or `surface: land`. "
            "If it is global, write `lat: [-90, 90]`."
        )


def _first(pattern: re.Pattern[str], lines: Iterable[str]) -> str:
    return next((line[:80] for line in lines if pattern.search(line)), "")


def _regions_named(table: Table, header: str, titles: list[str], variable: str) -> Iterator[str]:
    if EVERYWHERE.search(header):
        titles = []
    column = table.find("region")
    cells = [] if column is None else list(dict.fromkeys(table.texts(column)))
    yield from (cell for cell in cells if len(cell) > 1 and not EVERYWHERE.search(cell))
    lat, lon = table.find("lat", "latitude"), table.find("lon", "longitude")
    # CDO puts a field's mean at 0°N 0°E.
    if lat is not None and (lon is None or "".join(table.cells[0, [lat, lon]]).strip("0.")):
        yield f"{table.header[lat]}: {table.cells[0, lat]}"
    # The long description of a global series may well mention a region in passing.
    described = any(map(EVERYWHERE.search, titles))
    blended = all(re.search(surface, " ".join([header, *titles])) for surface in SURFACES)
    for line in [header, *titles]:
        passing = EVERYWHERE.search(line) or (described and len(line.split()) > 8)
        edges = BOX.findall(CDO_BOX.sub(r" lon=\1 \2 lat=\3 \4", line))
        spans = [(axis.lower(), abs(float(b) - float(a))) for axis, a, b in edges]
        if (
            any(span < {"lat": 170, "lon": 350}[axis] for axis, span in spans)
            or (PART_OF_THE_GLOBE.search(line) and not passing)
            or (variable == "tas" and ONLY_SURFACE.search(line))
            or (variable == "tas" and ONE_SURFACE.search(line) and not blended)
        ):
            yield line[:80]
