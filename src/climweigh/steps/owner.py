"""Which study a results folder belongs to. Two studies with one name must not share a folder.

A study is known by where its file lies, seen from the results folder. So it may be edited, and the
whole project may be moved or copied.
"""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from climweigh.core.errors import ClimweighError
from climweigh.core.files import update_text
from climweigh.steps.folder import RECORDS

SHIPPED = "the shipped study"


def names_of(files: Sequence[Path], results: Path) -> list[str]:
    """The names by which a results folder knows the study that these files define.

    A study outside the project need not move with it, so it is also known by its absolute path.
    """
    results = results.resolve()
    places = [file.parent.resolve() / file.name for file in files]
    names = [" with ".join(os.path.relpath(place, results) for place in places)]
    if not all(place.is_relative_to(results.parent.parent) for place in places):
        names.append(" with ".join(map(str, places)))
    return names


def require_owner(results: Path, names: Sequence[str]) -> None:
    """Refuse a folder that holds the results of another study than the one with these names."""
    record = _record(results)
    if not record.exists():
        return
    owner = json.loads(record.read_bytes())
    # The copy that `climweigh init` makes takes the place of the shipped study.
    own_copy = owner == [SHIPPED] and names == names_of([Path(f"{results.name}.yaml")], results)
    if own_copy or set(owner) & set(names):
        return
    if names == [SHIPPED]:
        remedy = "Name that file to run it again, or run the shipped study from another folder."
    else:
        remedy = (
            "Rename the study's file, run it from another folder, or move those results away. If "
            f"it is the same study in a new place, delete {record}."
        )
    raise ClimweighError(
        f"{results} holds the results of {_shown(owner, results)}, which "
        f"{_shown(names, results)} would overwrite. {remedy}"
    )


def record_owner(results: Path, names: Sequence[str]) -> None:
    """Note whose results the folder holds."""
    update_text(_record(results), json.dumps(names))


def _record(results: Path) -> Path:
    return results / RECORDS / "study.json"


def _shown(names: Sequence[str], results: Path) -> str:
    """A study's name as the user would type it."""
    if not names[0].startswith(".."):
        return names[0]
    files = (results.resolve() / file for file in names[0].split(" with "))
    return " with ".join(map(os.path.relpath, files))
