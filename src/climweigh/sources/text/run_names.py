"""What a name in a table stands for: a run of a model, or a summary of the other runs."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from climweigh.core.names import model_key
from climweigh.core.units import is_temperature
from climweigh.sources.families import known_models
from climweigh.sources.plausibility import POSSIBLE
from climweigh.sources.text.numbers import NUMBER

MARKS = '*†‡§¶#"⁰¹²³⁴⁵⁶⁷⁸⁹ᵃᵇᶜᵈᵉᶠ'
KEYS = r"(?:[a-z*]|\d\d?)(?:, ?(?:[a-z]|\d\d?))*"  # of footnotes: a, or 1,2
FOOTNOTE = re.compile(
    rf"^([*†‡]+|\d\d?[.)] )\s*|[\s,]*[{MARKS}]+(?!\d)| ?\+$"
    rf"|\s*(\^{KEYS}|\[{KEYS}\]|\({KEYS}\))(?![^\s_])"
)
VARIANT = re.compile(r"(?:s\d{4}-)?r\d+i\d+[a-z]?p\d+(?:f\d+)?", re.IGNORECASE)
NUMBERED = re.compile(
    r"(?<=[\W_])(?:r|(?i:run|member|mem|ens|ensemble|reali[sz]ation)[ ._#-]*|#)(\d+)"
    r"(?:-?[ipf]\d+)*(?=[)\]]?$|[_.])"
)
EXPERIMENT = re.compile(
    r"(?<=[\W_])((?:historical[-+_]|esm-)?(?:ssp\d-?\d\.?\d(?:-over|-GHG|-aer|-nat)?"
    r"|rcp ?\d\.?\d)|historical"
    r"|esm-hist|hist-[a-z]+|amip|piControl|abrupt-?4xCO2|1pctCO2)(?![^\W_])",
    re.IGNORECASE,
)
#: A data set's identifier or a file's name, up to the model.
PREFIX = re.compile(
    r".*[/\\](?=\w+_\w+_)|^(?i:CMIP\d\w*|CMIP|ScenarioMIP)([./_])(?:.*\1)?"
    r"|^[a-z][a-zA-Z\d]*_(?:[A-Z]*(?:mon|day|yr)|ann)_"
)
JOINTS = " _.,:;|/-–([)]"

#: Words that make a name a summary wherever they stand.
STATISTIC = (
    r"means?|averages?|avg|median|deviations?|percentiles?|quantiles?|quartiles?|variance|spread"
    r"|st\.?d\.?\s*(?:dev)?|st\.? ?dev|mmm|mme|multi.?model|uncertainty|minimum|maximum|smooth\w*"
    r"|assess(?:ed|ment)|estimates?|variation|correlation|\d(?:st|rd) qu"
)
#: Words that do so only if the name has nothing else but `GROUP` words: Max is a name, too.
BRIEF = (
    r"total|sum|s\.?d\.?|s\.?e\.?m?|error|min|max|range|iqr|count|number|sigma|σ|μ|±|ci|cv|ave|"
    r"var|lower|upper|lowest|highest|likely|ensemble|all|overall|summary|cmip\s?\d|\d ?%|\dth"
)
GROUP = r"n\b|models?|ens|multi|grand|standard|inter|of|the|and|to|very|bound|limit|\d|[\W_]"


class RunName(NamedTuple):
    """The parts of a name. The member and the experiment may be empty."""

    model: str
    member: str = ""
    experiment: str = ""


@cache
def is_summary(name: str) -> bool:
    """Whether a row or a column of this name sums up the others.

    >>> [is_summary(name) for name in ("CMIP6 mean", "Std. dev.", "95%", "Max", "Max Planck ESM")]
    [True, True, True, True, False]
    """
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_", " ", name)
    if re.search(rf"(?i)(?<![a-z])(?:ens|mm|mod|model)?(?:{STATISTIC})(?![a-z])", words):
        return True
    parts = re.findall(rf"(?i)({BRIEF})(?![a-z])|{GROUP}|(.)", words)
    brief = any(word for word, _ in parts) and not any(other for _, other in parts)
    return brief or bool(re.fullmatch(r"(?i)[pq]_?(05|95|2\.5|97\.5)", name))


def with_count_named(name: str, cells: Iterable[str]) -> str:
    """The name, marked as a count if it is `N` and all its numbers are whole."""
    counts = name in ("N", "n") and all(map(str.isdigit, filter(NUMBER.fullmatch, cells)))
    return f"{name} (count)" if counts else name


@cache
def without_footnote(name: str) -> str:
    """A label without the marks that refer to a footnote."""
    return FOOTNOTE.sub("", name) or name


@cache
def split_run(name: str) -> RunName:
    """The model in a name, apart from the member, the experiment or the footnote joined to it.

    >>> split_run("CanESM5 (run 2)*")
    RunName(model='CanESM5', member='r2', experiment='')
    >>> split_run("tas_Amon_GISS-E2-R_rcp85_r1i1p1_200601-210012.nc")
    RunName(model='GISS-E2-R', member='r1i1p1', experiment='rcp85')
    """
    name = re.sub(r"\.(nc4?|csv|txt|dat)$", "", without_footnote(name))
    if (units := re.search(r"\s*[(\[]([^()]*)[)\]]$", name)) and (
        is_temperature(units[1]) or re.search(r"[a-zA-Z]/[a-z]|m-2", units[1])
    ):
        name = name[: units.start()] or name
    if _is_listed(name):
        return RunName(name)
    member, experiment = VARIANT.search(name) or NUMBERED.search(name), EXPERIMENT.search(name)
    model = name
    if parts := [part for part in (member, experiment) if part]:
        before = name[: min(part.start() for part in parts)].rstrip(JOINTS[:-2])
        model = before or name[max(part.end() for part in parts) :].lstrip(JOINTS)
    if not model:
        return RunName(name)
    label = ""
    if member:
        indices = member.re is VARIANT or member.end(1) < member.end()
        label = member[0].lower() if indices else f"r{int(member[1])}"
    if not _is_listed(model):
        model, own = _within(model)
        label = label or own
    return RunName(model, label, experiment[0] if experiment else "")


def _is_listed(name: str) -> bool:
    return model_key(name) in known_models()


def _within(name: str) -> tuple[str, str]:
    """The model and the member in a name that is not on the list as it stands."""
    for joint in reversed(list(re.finditer(r"[ _(-]+", name))):  # the longest model first
        model, rest = name[: joint.start()], name[joint.end() :].rstrip(")")
        if _is_listed(model):
            # CanESM5_2 is a member, but CanESM5-1 and its spelling CanESM5.1 are another model.
            # Likewise CESM2_SE is a standard error, but CESM2-SE is a model.
            extends = "-" in joint[0]
            prefix = r"(?:R|(?=0\d\d))" if extends else "[Rme]?"
            if numbered := re.fullmatch(rf"{prefix}(\d+)", rest):
                return model, f"r{int(numbered[1])}"
            if is_summary(rest) and not (extends and rest.isupper()):
                return model, rest
    if is_summary(name):
        return name, ""
    # Without a joint: CanESM5r2, or CanESM5a whose footnote has lost its raised position.
    if (tail := re.search(r"r(\d+)$|(?<=[\dA-Z]) ?[a-e]$", name)) and _is_listed(
        name[: tail.start()]
    ):
        return name[: tail.start()], f"r{int(tail[1])}" if tail[1] else ""
    # After a folder, an institution or a variable. But `Tuned CESM2` is a model of its own.
    *before, last = re.split(r"[./\\]" if re.search(r"[./\\]", name) else "[_ ]", name)
    if listed := known_models().get(model_key(last)):
        own = before[-1] in POSSIBLE or model_key(before[-1]) == model_key(listed["institution"])
        if own or re.search(r"[./\\]", name):
            return last, ""
    return PREFIX.sub("", PREFIX.sub("", name)) or name, ""
