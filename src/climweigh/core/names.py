"""Model and member names, however they are spelt."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

#: The text coordinates of every run.
LABELS = ("model", "member", "institution", "family", "generation", "fault", "note", "repaired")
#: The dimensions that a user's runs may lie along, with the names that intake-esm gives them.
MODEL_DIMENSIONS = ("model", "source_id")
MEMBER_DIMENSIONS = ("member", "member_id", "variant_label")
OWN_GAPS = "own"  #: as the attribute `gaps`: an observed area mean has gaps that no mask shares
REPAIRED = "yes"  #: the flag `repaired` of a run whose values were changed; otherwise it is empty


@cache
def model_key(name: str) -> str:
    """What the spellings of one model's name have in common.

    >>> model_key("CESM1(CAM5)") == model_key("cesm1-cam5")
    True
    >>> model_key("GFDL-CM2.1") == model_key("GFDL-CM2p1")
    True
    >>> model_key("MPI–ESM1–2–HR") == model_key("MPI-ESM1.2-HR")
    True
    >>> model_key("INM-CM4") == model_key("INM-CM4-8")
    False
    """
    # A name copied from a paper may have typeset dashes and invisible joints.
    plain = re.sub("[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", name).casefold())
    plain = re.sub("[\u00ad\u200b-\u200d]", "", plain)
    parted = re.sub(r"(?<=\d)(?:[\s._-]+|p)(?=\d)", "\0", plain)
    return re.sub(r"[\s._()-]", "", parted).replace("\0", "-")


class MemberOrder(NamedTuple):
    """Sorts members so that the first has the smallest (p, i, r, f)."""

    physics: int
    initialization: int
    realization: int
    forcing: int
    label: str


@cache
def member_order(member: str) -> MemberOrder:
    """The sort key of a member label. Other labels sort by the first number in them.

    >>> sorted(["r1i1p2f1", "r10i1p1f1", "r2i1p1f1"], key=member_order)
    ['r2i1p1f1', 'r10i1p1f1', 'r1i1p2f1']
    """
    if match := re.search(r"r(\d+)i(\d+)[a-z]?p(\d+)(?:f(\d+))?$", member, re.IGNORECASE):
        r, i, p, f = (int(index or 0) for index in match.groups())
        return MemberOrder(p, i, r, f, member)
    number = re.search(r"\d+", member)
    return MemberOrder(1, 1, int(number[0]) if number else 0, 0, member)


def run_label(model: str, member: str) -> str:
    """The label of a run. It is never parsed: model and member are coordinates of their own."""
    return f"{model} {member}".strip()
