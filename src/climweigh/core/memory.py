"""A hint to the memory allocator, for work that makes and frees many arrays."""

from functools import cache


@cache  # a second block would come from the kept memory, and be filled with zeros
def keep_freed_memory() -> None:
    """Spare each new array from fetching its memory from the system, page by page.

    The GNU allocator keeps up to twice the largest block that was ever freed, if that is under
    32 MB. This block is never written to, so it takes up no memory itself.
    """
    bytes(30_000_000)
