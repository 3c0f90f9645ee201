"""What Snakemake cannot see: whether the code behind a job has changed."""

import hashlib
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

from climweigh.core.settings import digest

SOURCE = Path(__file__).resolve().parents[2]
IMPORT = re.compile(r"^\s*(?:from|import) (climweigh[\w.]*)(?: import (\([^)]*\)|.*))?", re.M)
LIBRARIES = (
    "numpy",
    "scipy",
    "xarray",
    "netCDF4",
    "matplotlib",
    "pandas",
    "cftime",
    "pint",
    "pyproj",
)


@cache
def fingerprint(*modules: str) -> str:
    """A hash of the modules, the modules that they import, and the libraries' versions.

    It also covers packaged data: any file in a module's folder whose name the module mentions.
    """
    found: dict[str, str] = {}
    pending = list(modules)
    while pending:
        if (module := pending.pop()) not in found:
            found[module], imports = _read(module)
            pending += imports
    return digest([library_versions(), sorted(filter(None, found.values()))])


@cache
def library_versions() -> dict[str, str]:
    """The versions of the libraries that results depend on."""
    return {name: version(name) for name in LIBRARIES}


@cache
def _read(module: str) -> tuple[str, list[str]]:
    """A module's own hash and the names that it imports; empty if the name is no module's."""
    path = SOURCE.joinpath(*module.split(".")).with_suffix(".py")
    if not path.is_file():
        return "", []
    text = path.read_text(encoding="utf-8")
    hashed = hashlib.sha256(text.encode())
    for data in sorted(path.parent.iterdir()):
        if data.suffix != ".py" and f'"{data.name}"' in text and data.is_file():
            hashed.update(data.read_bytes())
    imports = [
        name
        for parent, children in IMPORT.findall(text)
        for name in (parent, *(f"{parent}.{child}" for child in re.findall(r"\w+", children)))
    ]
    return hashed.hexdigest(), imports
