"""Write a synthetic archive, for the jobs that read any other archive."""

from pathlib import Path
from typing import Any

from climweigh.core.result import Result
from climweigh.sources.synthetic.files import write_archive
from climweigh.steps.job import unpack


def run(output: Path, world: dict[str, Any], scenarios: list[str]) -> Result:
    """The files of the ensemble, or of its held-out real world."""
    write_archive(unpack(world), scenarios, output)
    return Result()
