"""The workflow and the studies that come with climweigh."""

from pathlib import Path

from climweigh.core.errors import ClimweighError, suggest

_PACKAGE = Path(__file__).resolve().parents[1]
#: Holds `Snakefile`, `workflow` and `config`: inside an installed wheel, or the checkout.
ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").exists() else _PACKAGE.parents[1]


def shipped_studies() -> dict[str, Path]:
    """The shipped studies by name."""
    return {path.stem: path for path in sorted((ROOT / "config").glob("*.yaml"))}


def find_study(name: str) -> Path:
    """A study file, or else a shipped study of that name."""
    shipped = shipped_studies()
    if Path(name).is_file():
        return Path(name)
    if name not in shipped:
        raise ClimweighError(
            f"There is no file or shipped study '{name}'. {suggest(name, shipped)}"
        )
    return shipped[name]
