import re

from climweigh.sources.collections.catalog import CATALOG
from climweigh.sources.collections.pinned import packaged_table


def test_every_observed_record_has_a_doi():
    observed = [entry for entry in CATALOG.values() if entry.reader in ("records", "observed_ice")]
    assert len(observed) >= 10
    assert [entry.citation for entry in observed if "doi:10." not in entry.citation] == []
    assert "Huang et al. 2024, doi:10.25921/rzxg-p717" in CATALOG["noaaglobaltemp"].citation


def test_whatever_comes_from_the_ar6_chapter_7_repository_credits_it():
    rows = packaged_table("files.csv")
    names = {row["name"] for row in rows if row["address"].startswith("IPCC-WG1/Chapter-7/")}
    names = {re.sub(r"-(ssp|rcp)\d+$", "", name) for name in names}
    collections = {"schlund2020" if name.startswith("schlund") else name for name in names}
    crediting = {name for name, entry in CATALOG.items() if "zenodo.5211357" in entry.citation}
    assert crediting == collections
