"""`climweigh init`: a study to start from, shipped or made from an ESMValTool recipe."""

import re
from pathlib import Path

from climweigh.core.errors import ClimweighError, suggest
from climweigh.study.shipped import shipped_studies
from climweigh.study.yaml_file import read_yaml


def main(
    name: str | None,
    from_recipe: Path | None = None,
    archive: Path | None = None,
    preprocessed: Path | None = None,
) -> None:
    """Write a study here, or list the shipped ones."""
    if from_recipe:
        from climweigh.study.from_recipe import convert_recipe

        converted = convert_recipe(from_recipe, archive=archive, preprocessed=preprocessed)
        stem = Path(name).stem if name else from_recipe.stem.removeprefix("recipe_")
        _write(Path(f"{stem}.yaml"), converted.as_yaml().encode())
        if converted.left_over:
            print("These parts of the recipe have no exact counterpart, as its comments say too:")
            print("\n".join(f"- {text}" for text in converted.left_over))
        return
    if archive or preprocessed:
        raise ClimweighError("--archive and --preprocessed need --from-recipe RECIPE.")
    studies = shipped_studies()
    if name is None:
        for stem, path in studies.items():
            print(f"{stem:<16}{read_yaml(path)['title']}")
        return
    if name not in studies:
        raise ClimweighError(f"No shipped study is named '{name}'. {suggest(name, studies)}")
    _write(Path(studies[name].name), studies[name].read_bytes())
    print("Its titles and captions are plain text, so revise them when you change a setting.")


def _write(copy: Path, content: bytes) -> None:
    if copy.exists() or copy.is_symlink():
        raise ClimweighError(f"{copy} is already here, and was left as it is. Move it first.")
    copy.write_bytes(content)
    if paths := dict.fromkeys(re.findall(r"path/to/your/[^\s,}]+", content.decode())):
        print(f"Wrote {copy}. Put your own paths in place of: {', '.join(paths)}")
        print(f"Then: climweigh check {copy}")
    else:
        print(f"Wrote {copy}. Edit it, then: climweigh run {copy}")
