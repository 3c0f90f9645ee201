"""Run an analysis's perfect-model test."""

from pathlib import Path
from typing import Any

from climweigh.core.result import Result
from climweigh.steps.variants import run_variants


def run(output: Path, **job: Any) -> Result:
    """The skill of every variant."""
    return run_variants(**job)
