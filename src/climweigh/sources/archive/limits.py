"""The most that is read. Each limit is checked from names or headers, before any value is."""

from climweigh.core.errors import ClimweighError

LIMITS = {"runs": 10_000, "cells": 50_000_000, "time steps": 240_000, "years": 100_000}


def require_within(where: object, count: int, what: str, remedy: str) -> None:
    """Refuse more of something than its limit."""
    if count > LIMITS[what]:
        raise ClimweighError(
            f"{where} has {count:,} {what}, but the limit is {LIMITS[what]:,}. {remedy}."
        )
