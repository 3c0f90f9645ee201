"""Countries that are approximated by the AR6 regions that they lie in."""

import pytest
from numpy.testing import assert_allclose

import climweigh as cw
from climweigh.sources.countries import shares_of
from climweigh.sources.regions import regions_of
from climweigh.sources.selection import Selection

pytestmark = pytest.mark.usefixtures("mirror")


def warming(regions, countries="approximate", **keys):
    source = cw.source(
        collection="cmip6-regions", scenario="ssp245", models=["MIROC6"], countries=countries
    )
    keys = {"surface": "land", "period": (2081, 2100), "baseline": (1995, 2014)} | keys
    return cw.diagnose(source, statistic="mean", regions=regions, **keys).dropna("run")


def shares(country):
    return shares_of(*regions_of(Selection(regions=[country])))


def test_spain_is_the_mediterranean_and_says_so():
    spain = warming("Spain")
    assert_allclose(spain, warming("MED"))
    assert "Spain is approximated by the mean of its AR6 regions: MED 100%" in spain.attrs["inputs"]
    assert_allclose(warming(["Spain", "MED", "NEU"]), warming(["MED", "NEU"]))


def test_shares_agree_with_the_areas_of_gazetteers():
    # Thousand km2 of land: French Guiana 84, France in Europe 552; Alaska 1,480 of 9,150.
    assert shares("France")["NSA"] == pytest.approx(84 / (84 + 552), abs=0.01)
    assert shares("United States of America")["NWN"] == pytest.approx(1480 / 9150, abs=0.01)
    assert set(shares("Italy")) == {"MED", "WCE"}  # which meet at 45°N


def test_a_country_in_several_regions_is_their_mean_by_its_own_area():
    own = shares("France")
    regions = warming(list(own), cells=True)
    expected = sum(share * regions.sel(cell=name).values for name, share in own.items())
    assert_allclose(warming("France"), expected)
    apart = warming(["France", "Spain"], cells=True)
    france, spain = apart.sel(cell="France").values, apart.sel(cell="Spain").values
    assert_allclose(france, expected)
    both = warming(["France", "Spain"]).values
    assert (both - spain) / (france - spain) == pytest.approx(636 / (636 + 499), abs=0.01)


def test_what_cannot_be_approximated_is_refused():
    with pytest.raises(
        cw.ClimweighError, match=r"Spain lies in MED 100%.*`countries: approximate`"
    ):
        warming("Spain", countries="refuse")
    with pytest.raises(cw.ClimweighError, match="The outline of Spain holds no sea"):
        warming("Spain", surface="sea")
    with pytest.raises(cw.ClimweighError, match="is no collection of AR6 regions"):
        cw.source(collection="cmip6-global", scenario="ssp245", countries="approximate")
