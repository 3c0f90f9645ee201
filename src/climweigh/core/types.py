"""Small types that all packages share."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Row: TypeAlias = dict[str, Any]  #: of a result table


class Repair(str):
    """A note which says how a run's values were changed. Its type, not its text, flags the run."""
