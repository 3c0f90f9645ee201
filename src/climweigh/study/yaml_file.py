"""Reading YAML within limits, and without losing a repeated key."""

from pathlib import Path
from typing import Any

import yaml

from climweigh.core.errors import ClimweighError
from climweigh.core.files import read_text

LARGEST_FILE = 2e6  # bytes
DEEPEST = 20  # levels of nesting
MOST_VALUES = 200_000  # once aliases are expanded
Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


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
