import pytest

KEYS = ("p05", "p17", "p50", "p83", "p95")


@pytest.fixture(scope="session")
def percentiles():
    """The 5, 17, 50, 83 and 95% points of one row of a result's estimates."""

    def of(result, method, quantity="S"):
        (row,) = result.rows("estimates", method=method, quantity=quantity)
        return [row.get(key) for key in KEYS]

    return of


@pytest.fixture(scope="session")
def value():
    """One number of a result's evidence."""

    def of(result, quantity, **where):
        (row,) = result.rows("evidence", quantity=quantity, **where)
        return row["value"]

    return of
