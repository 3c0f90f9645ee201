"""The base of all settings: frozen, and strict about unknown keys."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from climweigh.core.errors import suggest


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
    """Take `1981-2014` for [1981, 2014]."""
    return re.split(r"\s*[-–]\s*", years) if isinstance(years, str) else years


def _as_list(names: object) -> object:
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
Names = Annotated[list[str], BeforeValidator(_as_list, list[str] | str), AfterValidator(_once)]
