"""The outlines of the regions that a selection names: AR6 regions, countries, or a user's file."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import shapely

from climweigh.core.errors import ClimweighError, join_notes, some, suggest
from climweigh.sources import polygons
from climweigh.sources.polygons import MOST_VERTICES, BadPolygon, Feature, Projection
from climweigh.sources.region_names import GROUPS, ar6_regions, name_key, with_acronyms
from climweigh.sources.selection import RegionFile, Selection

MOST_REGIONS = 1000  # that are kept apart
COUNTRY_NAMES = ("ADMIN", "NAME", "NAME_LONG", "NAME_SORT", "FORMAL_EN", "NAME_CIAWF")
COUNTRY_CODES = ("ISO_A3", "ISO_A2", "ISO_N3")
#: Natural Earth gives -99 for these countries' codes. Kosovo's is the customary one.
MISSING_CODES = {"France": ("FRA", "FR", "250"), "Norway": ("NOR", "NO", "578"), "Kosovo": ("XKX",)}


@dataclass(frozen=True, eq=False)
class Region:
    """A named part of the globe."""

    name: str
    shape: Any  #: on the equal-area map of `polygons`
    note: str = ""

    @property
    def area(self) -> float:
        """Its area in m2."""
        return float(self.shape.area * polygons.UNIT_AREA)


def regions_of(selection: Selection) -> tuple[Region, ...]:
    """Each of the selection's regions, as far as it lies in the selection's box."""
    return _load(_Asked.of(selection))


def union_of(selection: Selection) -> Region:
    """All of the selection's regions as one. Where they overlap, a place counts once."""
    return _union(regions_of(selection), selection.outline)


@dataclass(frozen=True)
class _Asked:
    """What decides a selection's regions, in a form that can be a key."""

    regions: tuple[str, ...] | str
    lat: tuple[float, float] | None
    lon: tuple[float, float] | None
    apart: bool
    files: tuple[tuple[int, int, int], ...]  #: so that a file that has changed is read again

    @classmethod
    def of(cls, selection: Selection) -> "_Asked":
        given = selection.regions or ()
        regions = given.model_dump_json() if isinstance(given, RegionFile) else tuple(given)
        states = (path.stat() for path in selection.paths() if path.exists())
        files = tuple((one.st_ino, one.st_size, one.st_ctime_ns) for one in states)
        return cls(regions, selection.lat, selection.lon, selection.by_region, files)


@lru_cache(64)
def _load(asked: _Asked) -> tuple[Region, ...]:
    if isinstance(asked.regions, str):
        regions = _from_file(RegionFile.model_validate_json(asked.regions), apart=asked.apart)
    else:
        regions = list(dict.fromkeys(map(_named, with_acronyms(asked.regions))))
    if not (asked.lat or asked.lon):
        return tuple(regions)
    box = polygons.box(asked.lat, asked.lon)
    cut = (replace(one, shape=polygons.areas_of(one.shape.intersection(box))) for one in regions)
    if not (inside := tuple(one for one in cut if one.area)):
        raise ClimweighError(
            f"No part of {some(one.name for one in regions)} lies in the box of `lat` and `lon`. "
            "Widen the box, or remove it."
        )
    return inside


@lru_cache(64)
def _union(regions: tuple[Region, ...], name: str) -> Region:
    if len(regions) == 1:
        return regions[0]
    shape = polygons.areas_of(shapely.union_all([one.shape for one in regions]))
    return Region(name, shape, join_notes(*(one.note for one in regions)))


def _named(name: str) -> Region:
    if name in ar6_regions():
        return _published("ar6-regions", "Acronym", name)
    countries = _countries()
    if name_key(name) not in countries:
        known = [*countries.values(), *GROUPS, *ar6_regions()]
        known += [row["name"] for row in ar6_regions().values()]
        hint = suggest(name, dict.fromkeys(known))
        raise ClimweighError(
            f"No AR6 region or country is named '{name}'. {hint if hint.endswith('?') else ''} "
            "Give an AR6 acronym such as MED, or a country's name or ISO code. For the smallest "
            "states and any other shape, give polygons: `regions: {file: FILE}`.".replace("  ", " ")
        )
    return _published("countries", "ADMIN", countries[name_key(name)])


@cache
def _pinned_features(file: str) -> list[Feature]:
    from climweigh.sources.collections.pinned import pinned  # these two load requests
    from climweigh.sources.download import fetch

    return polygons.read_features(*fetch([pinned(file)]))[0]


@cache
def _published(file: str, key: str, name: str) -> Region:
    """The region whose property `key` is `name`, from a pinned file in degrees."""
    feature = next(one for one in _pinned_features(file) if one.properties[key] == name)
    shape, _ = Projection("", Path(file)).place(polygons.rings_of(feature.geometry))
    return Region(name, shape)


@cache
def _countries() -> dict[str, str]:
    """Each country's name, by the keys of all its names and codes."""
    found: dict[str, str] = {}
    for key in (*COUNTRY_NAMES, *COUNTRY_CODES):
        for feature in _pinned_features("countries"):
            if (text := feature.properties[key]) not in (None, "-99"):
                found.setdefault(name_key(text), feature.properties["ADMIN"])
    return found | {name_key(code): name for name, own in MISSING_CODES.items() for code in own}


def _from_file(settings: RegionFile, *, apart: bool) -> list[Region]:
    """The chosen features. Those of the same name are one region."""
    path = settings.file
    features, declared = polygons.read_features(path)
    chosen = _chosen(features, settings)
    key = _naming_property(list(chosen.values()), settings)
    names = {
        number: _text(feature.properties.get(key))
        or (path.stem if len(chosen) == 1 else f"{path.stem} {number}")
        for number, feature in chosen.items()
    }
    if apart and (count := len(set(names.values()))) > MOST_REGIONS:
        raise ClimweighError(
            f"{path} has {count:,} regions, and at most {MOST_REGIONS:,} can be kept apart. "
            "Choose some with `where`, or merge them with `name`."
        )
    projection, vertices = Projection(settings.crs or declared, path), 0
    parts: dict[str, list[Region]] = {}
    for number, feature in chosen.items():
        name = names[number]
        try:
            rings = polygons.rings_of(feature.geometry)
            if (vertices := vertices + sum(len(r) for one in rings for r in one)) > MOST_VERTICES:
                raise ClimweighError(
                    f"{path} has more than the limit of {MOST_VERTICES:,} vertices. "
                    f"{polygons.SIMPLIFY}"
                )
            shape, crossed = projection.place(rings)
        except BadPolygon as problem:
            raise ClimweighError(f"{path}: feature {number} ('{name}') {problem}.") from None
        note = f"the outline of {name} is taken the short way, across the date line" * crossed
        parts.setdefault(name, []).append(Region(name, shape, note))
    return [_union(tuple(own), name) for name, own in parts.items()]


def _chosen(features: list[Feature], settings: RegionFile) -> dict[int, Feature]:
    """The features that `where` lets through, by their numbers from 1."""
    chosen = dict(enumerate(features, 1))
    if not chosen:
        raise ClimweighError(f"{settings.file} has no features. Give a file with polygons.")
    for key, wanted in settings.where.items():
        _require_property(features, key, settings.file)
        held = {number: _text(one.properties.get(key)) for number, one in chosen.items()}
        for value in wanted:
            if value not in held.values():
                raise ClimweighError(
                    f"{settings.file} has no feature with {key} '{value}' among those that "
                    f"`where` chooses. {suggest(value, sorted(set(held.values())))}"
                )
        chosen = {number: one for number, one in chosen.items() if held[number] in wanted}
    return chosen


def _naming_property(features: list[Feature], settings: RegionFile) -> str:
    if settings.name:
        _require_property(features, settings.name, settings.file)
        return settings.name
    return next((key for key in features[0].properties if key.lower() == "name"), "")


def _require_property(features: list[Feature], key: str, path: Path) -> None:
    known = dict.fromkeys(name for one in features for name in one.properties)
    if key not in known:
        raise ClimweighError(f"{path}: its features have no '{key}'. {suggest(key, known)}")


def _text(value: object) -> str:
    """A property as a study would write it."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()
