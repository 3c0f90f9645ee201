"""Reading YAML within limits, and without losing a repeated key."""

import re
from pathlib import Path
from typing import Any, ClassVar

import yaml

from climweigh.core.errors import ClimweighError
from climweigh.core.files import read_text

LARGEST_FILE = 2e6  # bytes
DEEPEST = 20  # levels of nesting
MOST_VALUES = 200_000  # once aliases are expanded
#: What a word without quotes can be, other than text.
SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?\d+(_\d{3})*",
    "float": r"[-+]?((\d+(_\d{3})*\.?\d*|\.\d+)([eE][-+]?\d+)?|\.(inf|Inf|INF))|\.(nan|NaN|NAN)",
    "merge": r"<<",
}


class Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Reads numbers as people mean them, which YAML 1.1 does not.

    >>> yaml.load("[060, 08, 1e-3, 1:30, NO, true]", Loader)
    [60, 8, 0.001, '1:30', 'NO', True]
    """

    yaml_implicit_resolvers: ClassVar[dict[None, list[tuple[str, re.Pattern[str]]]]] = {
        None: [
            (f"tag:yaml.org,2002:{kind}", re.compile(f"({pattern})$"))
            for kind, pattern in SCALARS.items()
        ]
    }


Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: int(node.value))


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping that a study file holds."""
    if path.stat().st_size > LARGEST_FILE:
        raise ClimweighError(f"{path} is over the limit of {LARGEST_FILE / 1e6:g} MB for a study.")
    text = read_text(path).replace("\xa0", " ")  # as pasted from a web page
    try:
        depth = 0
        for event in yaml.parse(text, Loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > DEEPEST:
                raise ClimweighError(f"{path} is nested deeper than the limit of {DEEPEST} levels.")
        _check_nodes(path, yaml.compose(text, Loader))
        content = yaml.load(text, Loader)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise ClimweighError(
            f"{path}{f', line {mark.line + 1}' if mark else ''} is not valid YAML: "
            f"{getattr(error, 'problem', error)}. Indent with spaces, and put text that holds a "
            "colon or a backslash in single quotes."
        ) from None
    if not isinstance(content, dict):
        raise ClimweighError(f"{path} holds no study. `climweigh init` lists some to start from.")
    return content


def as_written(config: dict[str, Any], path: Path) -> dict[str, Any]:
    """Snakemake's config, with what it took from this file read again by `read_yaml`.

    Snakemake reads YAML 1.1, in which 060 is 48. Values from elsewhere are left as they are.
    """

    def mended(value: Any, theirs: Any, ours: Any) -> Any:
        if value == theirs:
            return ours
        if not all(isinstance(one, dict) for one in (value, theirs, ours)):
            return value
        shared = value.keys() & theirs.keys() & ours.keys()
        return {k: mended(v, theirs[k], ours[k]) if k in shared else v for k, v in value.items()}

    ours = read_yaml(path)  # first, because it holds the file to the limits
    return dict(mended(config, yaml.safe_load(read_text(path)), ours))


def _check_nodes(path: Path, root: yaml.Node | None) -> None:
    pending, count = [(root, 0)], 0
    while pending:
        (node, depth), count = pending.pop(), count + 1
        if count > MOST_VALUES or depth > DEEPEST:
            raise ClimweighError(
                f"{path} is over the limit of {MOST_VALUES:,} values or {DEEPEST} levels once its "
                "aliases are expanded. Use fewer aliases."
            )
        if isinstance(node, yaml.SequenceNode):
            pending += [(item, depth + 1) for item in node.value]
        elif isinstance(node, yaml.MappingNode):
            pending += [(item, depth + 1) for pair in node.value for item in pair]
            lines: dict[str, int] = {}
            for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
                if key.value in lines:
                    raise ClimweighError(
                        f"{path} has the key '{key.value}' on line {lines[key.value]} and again on "
                        f"line {key.start_mark.line + 1}. Remove or rename one."
                    )
                lines[key.value] = key.start_mark.line + 1
