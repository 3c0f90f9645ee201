import pytest

from climweigh.sources.esgf.search import Query


@pytest.mark.parametrize("experiment", ["abrupt-4xCO2", "abrupt4xCO2"])
@pytest.mark.parametrize("variable", ["siconc", "sic"])
def test_either_spelling_finds_cmip5s_data(federation, esgf, held, experiment, variable):
    name = "cmip5.output1.I.M.abrupt4xCO2.mon.seaIce.OImon.r1i1p1.v1"
    facets = {"experiment": "abrupt4xCO2", "time_frequency": "mon", "variable": "sic"}
    federation.publish(name, {"sic_a.nc": b"a"}, project="CMIP5", **facets)
    esgf("--project", "CMIP5", "--experiment", experiment, "--variable", variable)
    assert held() == {"sic_a.nc": b"a"}


def test_later_projects_are_asked_in_their_own_spelling():
    wanted = {"experiment": ["abrupt4xCO2"], "variable": ["sic", "tasmax"], "model": []}
    assert Query("CMIP6", wanted).facets == {
        "experiment_id": ["abrupt-4xCO2"],
        "variable_id": ["siconc", "tasmax"],
    }
    assert "tas" in Query("CMIP7", wanted).facets["variable_id"]


def test_cmip7s_mean_does_not_answer_for_its_maximum():
    query = Query("CMIP7", {"variable": ["tasmax"]})
    mean, maximum = (
        {"variable_id": ["tas"], "variable_branding_suffix": [f"{label}-h2m-hxy-u"]}
        for label in ("tavg", "tmaxavg")
    )
    assert (query.accepts(mean), query.accepts(maximum)) == (False, True)


def test_a_name_that_finds_nothing_is_named_beside_those_that_do(publish, esgf):
    publish()
    said = esgf("--experiment", "ssp254", "--variable", "tass", "--model", "Syn01-A", "Syn99")
    assert "Nothing was found for variable tass, experiment ssp254, model Syn99." in said


@pytest.mark.parametrize("experiment", ["piControl", "esm-piControl", "abrupt-4xCO2", "1pctCO2"])
def test_years_do_not_cut_an_experiment_in_model_years(publish, esgf, experiment):
    spans = ("000101-010012", "010101-199912", "200001-250012")
    publish({f"tas_{span}.nc": b"x" for span in spans}, experiment)
    publish({f"tas_{span}.nc": b"x" for span in ("185001-194912", "195001-201412")})
    said = esgf("--experiment", experiment, "--years", "1980", "1990", "--dry-run")
    assert "3 file(s), 0.0 MB  0001-01 to 2500-12\n    Note: it is taken whole" in said
    assert "1 file(s), 0.0 MB  1950-01 to 2014-12" in said


def test_a_gap_in_model_years_is_found_whatever_the_years_asked_for(publish, esgf):
    publish({f"tas_{span}.nc": b"x" for span in ("000101-010012", "020101-030012")}, "piControl")
    said = esgf("--experiment", "piControl", "--years", "1980", "1990", "--dry-run", status=1)
    assert "no file has tas of 0101-01 to 0200-12" in said
