"""The base of all settings: frozen, and strict about unknown keys."""

import hashlib
import json
import re
import reprlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from climweigh.core.errors import ClimweighError, suggest

WHOLE_STUDY = "all-analyses"  #: the name under which the figures of a whole study are saved


class Settings(BaseModel):
    """A part of a study file."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {suggest(str(key), cls.model_fields)}")
        return data

    def digest(self) -> str:
        """A short name that equal settings share."""
        return digest(self.model_dump(mode="json"))

    def paths(self) -> list[Path]:
        """Every file or folder that these settings name, at any depth."""
        return list(_paths(self.model_dump()))


def slug(name: str) -> str:
    """A name that is safe in paths and commands. Different names stay different.

    >>> slug("ssp245-2100"), slug("Arctic ice")[:11]
    ('ssp245-2100', 'arctic-ice-')
    """
    safe = re.sub(r"[^a-z0-9_.-]+", "-", name.lower()).strip("-.")[:60]
    return safe if safe == name != WHOLE_STUDY else f"{safe or 'x'}-{digest(name)[:6]}"


def validated(kind: Any, content: Any, folder: Path | None = None, **context: Any) -> Any:
    """Settings of a class, or of one of a union of classes, from what a user wrote.

    Paths are taken relative to `folder`, if there is one, and the class's validators see any
    further `context`. Raises `ClimweighError`.
    """
    is_class = isinstance(kind, type) and issubclass(kind, BaseModel)
    validate = kind.model_validate if is_class else TypeAdapter(kind).validate_python
    try:
        return validate(content, context={"folder": folder or Path(), **context})
    except ValidationError as error:
        raise ClimweighError(explain(error, content)) from None


def explain(error: ValidationError, content: Any) -> str:
    """The first problem: where in the study it is, the value, and what would do."""
    problems = [(_place(one["loc"], content), one) for one in error.errors()]
    place = problems[0][0]
    # A value that may take several forms fails each; the deepest failure is the telling one.
    related = [pair for pair in problems if pair[0][: len(place)] == place]
    place, problem = max(related, key=lambda pair: (pair[1]["type"] == "value_error", len(pair[0])))
    context = problem.get("ctx", {})
    match problem["type"]:
        case "value_error":
            text = str(context["error"])
        case "missing" if isinstance(problem["loc"][-1], str):
            text = f"the key '{problem['loc'][-1]}' is missing."
        case "union_tag_invalid":
            known = context["expected_tags"].replace("'", "").split(", ")
            key = context["discriminator"].strip("'")
            text = f"there is no {key} '{context['tag']}'. {suggest(context['tag'], known)}"
        case "union_tag_not_found":
            key = context["discriminator"].strip("'")
            text = f"the key '{key}' is missing.{_misspelt(problem['input'], [key])}"
        case "source":
            keys = problem["msg"].split("keys ")[1].split(", ")
            text = f"{problem['msg']}.{_misspelt(problem['input'], keys)}"
        case _:
            wants = dict.fromkeys(
                one["msg"].removeprefix("Input ") for at, one in related if at == place
            )
            text = f"{reprlib.repr(problem['input'])} will not do: {', or '.join(wants)}."
    return f"{'.'.join(map(str, place))}: {text}" if place else text


def _place(location: tuple[int | str, ...], content: Any) -> tuple[int | str, ...]:
    """The parts of pydantic's location that are keys of the study, not names of its types."""
    place, tagged = [], None
    for index, part in enumerate(location):
        if isinstance(content, dict) and content is not tagged and content.get("statistic") == part:
            tagged = content  # a statistic may have a key of its own name, as `formula` does
            continue
        is_tag = index == 2 and location[0] in ("ensembles", "observations")
        in_list = isinstance(content, list) and isinstance(part, int) and part < len(content)
        if not is_tag and (in_list or (isinstance(content, dict) and part in content)):
            place.append(part)
            content = content[part]
    return tuple(place)


def _misspelt(given: object, keys: list[str]) -> str:
    hints = ((key, suggest(str(key), keys)) for key in (given if isinstance(given, dict) else ()))
    return next((f" It has '{key}'. {hint}" for key, hint in hints if hint.endswith("?")), "")


def digest(value: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def _paths(value: object) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _paths(item)


def _beside_study(text: object, info: ValidationInfo) -> object:
    if not info.context or not isinstance(text, str):
        return text
    path = info.context["folder"] / Path(text.replace("\\", "/")).expanduser()
    if not path.exists():
        raise ValueError(f"{path} does not exist. Paths are relative to the study file.")
    return path


def _as_pair(years: object) -> object:
    """Accept `1981-2014` as a way to write [1981, 2014]."""
    return re.split(r"\s*[-–]\s*", years) if isinstance(years, str) else years


def as_list(names: object) -> object:
    """Accept a single name as a way to write a list of one."""
    return [names] if isinstance(names, str) else names


def _once(names: list[str]) -> list[str]:
    return list(dict.fromkeys(names))


def _in_order(years: tuple[int, int]) -> tuple[int, int]:
    if years[0] > years[1]:
        raise ValueError(f"{list(years)} ends before it starts. Write [first year, last year].")
    if years[1] - years[0] > 20_000:
        raise ValueError(f"{list(years)} is longer than the limit of 20,000 years.")
    return years


Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-360, le=720)]
StudyPath = Annotated[Path, BeforeValidator(_beside_study)]
Years = Annotated[
    tuple[int, int], BeforeValidator(_as_pair, tuple[int, int] | str), AfterValidator(_in_order)
]
#: A list, which may be written without brackets if it has one entry. A repeat counts once.
Names = Annotated[list[str], BeforeValidator(as_list, list[str] | str), AfterValidator(_once)]
