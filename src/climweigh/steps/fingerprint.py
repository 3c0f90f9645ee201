"""What Snakemake cannot see: whether the code behind a job has changed."""

import hashlib
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

from climweigh.core.settings import digest

SOURCE = Path(__file__).resolve().parents[2]
IMPORT = re.compile(r"^\s*(?:from|import) (\w[\w.]*)(?: import (\([^)]*\)|.*))?", re.M)
#: The libraries that results depend on. Each counts for the steps whose code imports it.
LIBRARIES = "numpy scipy xarray netCDF4 matplotlib pandas cftime h5py pint pyproj"


@cache
def fingerprint(module: str) -> str:
    """A hash of a module, of the modules that it imports, and of their libraries' versions.

    It also covers packaged data: any file in a module's folder whose name the module mentions.
    """
    found: dict[str, str] = {}
    pending = [module]
    while pending:
        if (name := pending.pop()) not in found:
            found[name], imports = _read(name)
            pending += imports
    imported = {name.partition(".")[0] for name in found}
    versions = {name: one for name, one in library_versions().items() if name in imported}
    return digest([versions, sorted(filter(None, found.values()))])


@cache
def library_versions() -> dict[str, str]:
    """The installed version of each of the `LIBRARIES`."""
    return {name: version(name) for name in LIBRARIES.split()}


@cache
def _read(module: str) -> tuple[str, list[str]]:
    """A module's own hash and the names that it imports; empty if the name is no module's."""
    if not module.startswith("climweigh."):
        return "", []
    if not (path := SOURCE / f"{module.replace('.', '/')}.py").is_file():
        return "", []
    text = path.read_text(encoding="utf-8")
    hashed = hashlib.sha256(text.encode())
    for data in _data_files(path.parent):
        if f'"{data.name}"' in text:
            hashed.update(data.read_bytes())
    imports = [
        name
        for parent, children in IMPORT.findall(text)
        for name in (parent, *(f"{parent}.{child}" for child in re.findall(r"\w+", children)))
    ]
    return hashed.hexdigest(), imports


@cache
def _data_files(folder: Path) -> list[Path]:
    return sorted(one for one in folder.iterdir() if one.suffix != ".py" and one.is_file())
