"""`climweigh init`: a shipped study to start from."""

from pathlib import Path

from climweigh.core.errors import ClimweighError, suggest
from climweigh.study.shipped import shipped_studies
from climweigh.study.yaml_file import read_yaml


def main(name: str | None) -> None:
    """Copy a study here, or list them all."""
    studies = shipped_studies()
    if name is None:
        for stem, path in studies.items():
            print(f"{stem:<16}{read_yaml(path)['title']}")
        return
    if name not in studies:
        raise ClimweighError(f"No shipped study is named '{name}'. {suggest(name, studies)}")
    copy = Path(studies[name].name)
    if copy.exists() or copy.is_symlink():
        raise ClimweighError(f"{copy} is already here, and was left as it is. Move it first.")
    copy.write_bytes(studies[name].read_bytes())
    print(f"Wrote {copy}. Edit it, then: climweigh run {copy}")
