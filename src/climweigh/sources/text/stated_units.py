"""The units that a table states, wherever it states them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from climweigh.core.errors import ClimweighError
from climweigh.core.units import OtherUnits, conversion, convertible, is_temperature, is_units
from climweigh.sources.settings import TextSource
from climweigh.sources.text.numbers import MISSING, NUMBER
from climweigh.sources.text.table import Table, header_key

BRACKETED = re.compile(r"\(((?:[^()]|\([^()]*\))*)\)|\[([^\[\]]*)\]")
#: A temperature scale that cannot be mistaken in running text, as a lone C or F can.
DEGREES = re.compile(
    r"(?i)(?:0?\.0*1 ?)?(?:(?:[°º] ?|(?<![a-z])deg(?:rees?)?[ ._]?)(?:[kcf]|celsius|fahrenheit)"
    r"|(?<![a-z])(?:celsius|fahrenheit))(?![a-z])"
)
#: Units that no remark or abbreviation in a title looks like.
UNMISTAKABLE = re.compile(r"[a-zA-Z]\d? ?/|[ms]\^?(-\d|⁻)|km\^?[2²]| per |\b(mm|h?Pa|K|kelvin)\b")
#: Footnotes, numbers, levels, abbreviations and periods that a units library would accept.
REMARK = re.compile(
    r"[a-f]|[\d\s.–/-]*|10+ ?(m|hPa|mb)|[A-Z]?[ABDEGHILNOP-VXYZ]|UK|Dec|min|[Pp]si|1σ|1pct"
    r"|(?i:years?|months?)\b.+\d{4}"
)
DECLARED = re.compile(r"(?i)(?<![\w-])units?\s*(?::+|=)\s*([^,;]+)")


def units_in(text: str) -> list[str]:
    """The units that a column's name or a title gives. Other brackets hold remarks.

    >>> units_in("trend (1981-2014) [K/decade]"), units_in("Anomaly in °F (Gregory) (a)")
    (['K/decade'], ['°F'])
    """
    text = re.sub(r"(?i)tenths? of (an? )?", "0.1 ", text)
    text = re.sub(r"(?i)hundredths? of (an? )?", "0.01 ", text)
    for inside in map("".join, BRACKETED.findall(text)):
        parts = (part.strip().removeprefix("in ") for part in re.split("[,;]", inside))
        if found := [part for part in parts if _reads_as_units(part)]:
            return found[:1]
    for phrase in re.findall(r"(?:\bin |, | / )(?=([^,;:()]+))", text):
        words = phrase.rstrip(". ").split()
        for count in range(min(len(words), 4), 0, -1):
            units = " ".join(words[:count])
            if UNMISTAKABLE.search(units) and is_units(units):
                return [units]
    return [re.sub(r"^\.", "0.", units) for units in DEGREES.findall(text)[:1]]


def _reads_as_units(text: str) -> bool:
    """Whether text in brackets is units, and no remark.

    To a units library, the footnote `a` is a year and `US` is a microsecond. What begins like units
    counts even if the rest is unknown, so that it is not passed over.
    """
    if REMARK.fullmatch(text):
        return text == "0-1"
    rate = re.fullmatch(r"(\w+) ?(/|per ) ?\w+", text)
    scale = re.fullmatch(r"(°|deg(rees?)? )\w+", text)
    return is_units(text) or bool(scale or (rate and is_units(rate[1])))


def is_units_row(cells: Iterable[str]) -> bool:
    """Whether these cells, each above a column of numbers, give the columns' units."""
    words = [cell for cell in cells if not (MISSING.fullmatch(cell) or cell == "1")]
    if any(NUMBER.fullmatch(cell.strip("()[]")) and cell.strip("()[]") != "1" for cell in words):
        return False
    return any(BRACKETED.fullmatch(cell) or units_in(f"({cell})") for cell in words)


def stated_units(
    table: Table, columns: Sequence[int], source: TextSource, variable: str, standard: str = ""
) -> dict[str, str]:
    """Each of the units stated for a variable's columns, with the place that states it.

    What is said of the whole table does not count for a column that has its own units of another
    kind. `standard` are the variable's usual units, if it has any.
    """
    if source.units and variable == source.variable:  # the way to correct a mislabelled file
        return {source.units: "the source's `units`"}
    own = dict(_of_columns(table, columns, variable))
    general = dict(_of_table(table, table.preamble, columns, variable, standard))
    if not (own or general):
        general = dict(_of_table(table, table.footnotes, columns, variable, standard))
    if source.units:
        general[source.units] = "the source's `units`"
    kinds = [*own, *filter(None, [standard])]
    fitting = {
        units: place
        for units, place in general.items()
        if any(convertible(units, kind) for kind in kinds)
    }
    return {**own, **fitting} or general


def agreed(table: Table, stated: dict[str, str], *, difference: bool) -> str:
    """The stated units, which are refused if they disagree. In a `difference`, K equals °C."""
    first = next(iter(stated), "")
    for units, place in stated.items():
        with suppress(OtherUnits):
            change = conversion(units, first, difference=difference)
            if abs(change.scale - 1) < 1e-9 and not change.offset:
                continue
        raise ClimweighError(
            f"{table.name}: the units are '{first}' according to {stated[first]}, but '{units}' "
            f"according to {place}. Correct or remove one."
        )
    return first


def _ending(name: str) -> list[str]:
    """The units at the end of a name without brackets, as in `pr_mm_day` or `Temp F`."""
    if scale := re.fullmatch(r"(?i)(?:t|tas|temp\w*|anom\w*)[ _]([CFK])", name):
        return [scale[1].upper()]
    rest = re.sub(r"(?<=mm)[ _](?=d|mon|y)", "/", re.sub(r"^[^ _]*.?", "", name)).replace("_", " ")
    return [rest] if UNMISTAKABLE.search(rest) and len(rest) > 1 and is_units(rest) else []


def _of_columns(table: Table, columns: Sequence[int], variable: str) -> Iterator[tuple[str, str]]:
    for column in columns if table.header else ():
        name = table.header[column]
        for units in units_in(name) or _ending(name):
            yield units, f"the header '{name}'"
        cell = table.units[column] if table.units else ""
        for units in units_in(cell) or units_in(f"({cell})"):
            yield units, "the row of units"
    names = [f"{table.header[columns[0]]} units"] if table.header else []
    if not any(table.header and units_in(table.header[column]) for column in columns):
        names += ["units", "unit"]
    if (named := table.find(f"{variable} units", *names)) is not None:
        for units in dict.fromkeys(table.texts(named)):
            if not MISSING.fullmatch(units):
                yield units, f"the column '{table.header[named]}'"


def _of_table(
    table: Table, text: str, columns: Sequence[int], variable: str, standard: str
) -> Iterator[tuple[str, str]]:
    """The units in titles and comments, but for those that follow another column's name."""
    ours = {header_key(variable), *(header_key(table.header[i]) for i in columns if table.header)}
    theirs = set(map(header_key, table.header)) - ours
    for line in text.splitlines():
        place = f"the line '{line.strip()[:60]}'"
        if declared := DECLARED.search(line):
            said = declared[1].strip(" .\"'")
            if found := units_in(f"({said})") or units_in(f"in {said}"):
                yield found[0], place
            elif standard and not MISSING.fullmatch(said):
                yield said, place
            continue
        if "::" in line and not re.search(r"(title|long_name) ::", line):
            continue  # an attribute that the Climate Explorer copied from a netCDF file
        for part in re.split(r"(?<=[)\]])", line):
            before = re.findall(r"\w+", re.split(r"[(\[]", part)[0])
            subject = header_key(before[-1]) if before else ""
            for units in units_in(part) if subject not in theirs else ():
                plain = is_temperature(units) or UNMISTAKABLE.search(units)
                if subject in ours or plain or convertible(units, standard):
                    yield units, place
