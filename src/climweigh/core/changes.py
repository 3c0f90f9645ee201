"""Changing settings by their path, as a study's variants and a synthesis's tests do."""

from collections.abc import Sequence
from typing import Any

from climweigh.core.errors import ClimweighError


def set_setting(content: dict[str, Any], path: Sequence[str], value: Any) -> None:
    """Give one setting a new value, in the plain content of some settings.

    >>> content = {"prior": {"loc": 3, "scale": 1}}
    >>> set_setting(content, ["prior", "scale"], 2)
    >>> content
    {'prior': {'loc': 3, 'scale': 2}}
    """
    *parents, last = path
    for key in parents:
        if content.get(key) is None:
            content[key] = {}
        if not isinstance(content := content[key], dict):
            raise ClimweighError(f"'{key}' has no settings inside it. Vary it as a whole.")
    content[last] = value
