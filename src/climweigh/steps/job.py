"""A job: one rule applied to one data set or analysis.

Everything that a job's result depends on, apart from other jobs' results, is in its job file:
its settings, a fingerprint of its code and the signatures of the user's files. The file is
rewritten only when that changes and is the rule's input, so exactly the right jobs rerun, even
after `.snakemake/` has been deleted.
"""

import json
import pkgutil
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from climweigh.core.files import write_text
from climweigh.core.settings import Settings, digest
from climweigh.steps.fingerprint import fingerprint, signature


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

    @property
    def file(self) -> Path:
        """The job file."""
        return self.results / "work" / "jobs" / self.rule / f"{self.name}.json"

    @property
    def output(self) -> str:
        """The folder of its result."""
        return str(self.results / "work" / self.rule / self.name)

    def write(self) -> None:
        """Write the job file, unless it already says the same."""
        step = f"climweigh.steps.{self.rule}"
        content = {
            "step": step,
            "code": fingerprint(step, *self.modules),
            "files": {str(path): signature(path) for path in self.files},
            "settings": self.settings,
        }
        text = json.dumps(content)
        if not self.file.exists() or self.file.read_text(encoding="utf-8") != text:
            write_text(self.file, text)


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
