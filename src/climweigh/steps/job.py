"""A job: one rule applied to one data set or analysis."""

import pkgutil
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from climweigh.core.settings import Settings, digest
from climweigh.steps.folder import STAMP


@dataclass(frozen=True)
class Job:
    """One job of a study."""

    results: Path  #: the study's results folder
    rule: str
    name: str  #: safe in a path
    settings: dict[str, Any]  #: the arguments of the step's `run`, as JSON
    needs: list["Job"] = field(default_factory=list)
    modules: tuple[str, ...] = ()  #: code that the step imports by name
    files: tuple[Path, ...] = ()  #: the user's files that it reads
    large_files: tuple[Path, ...] = ()  #: further ones, too large to be read for a checksum
    publishes: tuple[str, ...] = ()  #: its rule's outputs at the top of the results folder

    @property
    def key(self) -> str:
        """Its name among all jobs of the study."""
        return f"{self.rule}/{self.name}"

    @property
    def step(self) -> str:
        """The module that does its work."""
        return f"climweigh.steps.{self.rule}"

    @property
    def file(self) -> Path:
        """The job file, which tells the job what to do."""
        return self.results / "work" / "jobs" / f"{self.key}.json"

    @property
    def output(self) -> str:
        """The folder of its result."""
        return str(self.results / "work" / self.key)

    @property
    def stamp(self) -> Path:
        """The file that marks it as done, and holds the digest of what its result was made from."""
        return Path(self.output, STAMP)

    @property
    def log(self) -> Path:
        """Its standard error."""
        return self.results / "logs" / f"{self.key}.log"


def slug(name: str) -> str:
    """A name that is safe in paths and commands. Different names stay different."""
    safe = re.sub(r"[^a-z0-9_.-]+", "-", name.lower()).strip("-.")[:60]
    return safe if safe == name != "all-analyses" else f"{safe or 'x'}-{digest(name)[:6]}"


def pack(settings: Settings, exclude: set[str] | None = None) -> dict[str, Any]:
    """Settings as JSON, with the name of their class."""
    kind = type(settings)
    values = settings.model_dump(mode="json", exclude=exclude)
    return {"class": f"{kind.__module__}:{kind.__name__}", "values": values}


def unpack(packed: dict[str, Any]) -> Any:
    """The settings that `pack` was given."""
    return pkgutil.resolve_name(packed["class"]).model_validate(packed["values"])
