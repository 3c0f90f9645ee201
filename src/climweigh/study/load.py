"""Finding a study, validating it, and expanding its variants."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from climweigh.core.errors import ClimweighError
from climweigh.study.messages import explain
from climweigh.study.model import Study
from climweigh.study.variants import SHARED, Variant, alternatives, changed, resolve
from climweigh.study.yaml_file import read_yaml


@dataclass(frozen=True)
class LoadedStudy:
    """A valid study."""

    name: str  #: the file's stem
    settings: Study
    variants: dict[str, list[Variant]]  #: by analysis, the main setting first


def load_study(path: Path, content: dict[str, Any] | None = None) -> LoadedStudy:
    """Validate a study file, or `content` as if it were in that file."""
    study = _validate(read_yaml(path) if content is None else content, path.parent, f"{path}")
    variants = {}
    for name, analysis in study.analyses.items():
        where = f"{path}: analyses.{name}"
        try:
            variants[name] = [resolve(study, name)]
            for label, changes in dict(alternatives(analysis)).items():
                where = f"{path}: analyses.{name}, variant {label}"
                other = _validate(changed(study, name, changes), path.parent, "")
                variants[name].append(resolve(other, name, label))
                _require_effect(variants[name][-1], changes)
        except ClimweighError as error:
            raise ClimweighError(f"{where}: {str(error).removeprefix(': ')}") from None
    return LoadedStudy(path.stem, study, variants)


def _validate(content: dict[str, Any], folder: Path, where: str) -> Study:
    try:
        return Study.model_validate(content, context={"folder": folder})
    except ValidationError as error:
        raise ClimweighError(f"{where}: {explain(error, content)}") from None


def _require_effect(variant: Variant, changes: dict[str, Any]) -> None:
    used = {name for use, read in variant.reads.items() for name in (*use, read.dataset)}
    for section, *rest in (path.split(".") for path in changes):
        if section in SHARED and rest and rest[0] not in used:
            raise ClimweighError(f"the analysis does not use '{rest[0]}', so this changes nothing.")
