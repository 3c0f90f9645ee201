import csv
import json
import random

import pytest

import climweigh as cw
from climweigh.core.names import model_key
from climweigh.sources.families import known_models, listed_label

GENEALOGY = "peterkuma/model-code-genealogy-2022/9ac457e0998326696025910062c2255ea5e885a5"


def diagnosed(models, **settings):
    rows = [{"model": model, "x": float(i)} for i, model in enumerate(models)]
    return cw.diagnose(cw.source(table=rows, **settings), statistic="value", variable="x")


def labels(models, label="family", **settings):
    runs = diagnosed(models, **settings)
    return dict(zip(runs.model.values, runs[label].values, strict=True))


def said(models, **settings):
    rows = [{"model": one, "x": i, "y": i + i % 3} for i, one in enumerate(models)]
    table = cw.source(table=rows, **settings)
    runs = {name: cw.diagnose(table, statistic="value", variable=name) for name in "xy"}
    return str(cw.constrain(runs, target="y", observed={"x": (2, 0.1)}, methods=["ols"]))


def test_the_list_has_every_published_model_in_its_family_and_marks_the_others(mirror):
    with (mirror / GENEALOGY / "input/models.csv").open(encoding="utf-8") as file:
        published = {
            model_key(name): row["Family"]
            for row in csv.DictReader(file)
            for phase in "356"
            for name in filter(None, row[f"CMIP{phase} names"].split(","))
        }
    assert len(published) > 150
    assert {key: known_models()[key]["family"] for key in published} == published
    for row in known_models().values():
        theirs = {model_key(row["model"]), model_key(row["alias"])} & published.keys()
        assert row["basis"] == ("Kuma2023" if theirs else "model-labelled")
        assert row["family"] in published.values()


def test_only_a_family_that_is_not_published_has_a_note():
    models = ["CAMS-CSM1-0", "ncar_ccsm3_0", "E3SM-2-0", "UKCM2-0-LL", "MIROC6-new", "Mine"]
    families = ["ECMWF", "CCM", "CCM", "HadAM", "MIROC", "Mine"]
    assert labels(models) == dict(zip(models, families, strict=True))
    assert {model: note for model, note in labels(models, "note").items() if note} == {
        "E3SM-2-0": "its family, CCM, is model-labelled",
        "UKCM2-0-LL": "its family, HadAM, is model-labelled",
        "MIROC6-new": "taken for a relative of MIROC6, by its name",
    }
    assert not any(labels(models[-2:], "note", families={"MIROC6-new": "Own"}).values())


def test_any_extension_of_any_listed_name_is_its_relative():
    rng = random.Random(1)
    for row in known_models().values():
        name = row["model"] + rng.choice("-_ ") + "".join(rng.choices("qxz", k=3))
        assert listed_label(name, "family") == row["family"], name


def test_the_report_names_the_relatives_by_name():
    models = ["CESM2", "MIROC6", "CanESM5", "INM-CM5-0", "GFDL-CM4", "CESM2-tuned"]
    assert "relatives by their names: CESM2-tuned of CESM2" in said(models)
    assert "by their names" not in said(models, families={"CESM2-tuned": "Own"})


@pytest.mark.parametrize(
    ("name", "member"),
    [
        *(("HadGEM", "UKESM1-0-LL"), ("CESM", "NorESM2-LM"), ("MPI", "NESM3"), ("BCC", "BCC-ESM1")),
        *(("CanESM", "CanESM2"), ("CNRM", "CNRM-CM5"), ("EC-Earth", "EC-Earth3")),
        *(("FGOALS", "FGOALS-g3"), ("GISS", "GISS-E2-R"), ("MRI", "MRI-ESM1")),
        *((name, name) for name in ("IITM-ESM", "CSIRO-Mk3-6-0", "MCM-UA-1-0", "CAS-ESM2-0")),
    ],
)
def test_a_line_or_a_model_names_its_whole_family(name, member):
    runs = diagnosed([member, "Zed"], families={"Zed": name})
    assert runs.family.values[0] == runs.family.values[1] != name
    assert f"which {name} is part of" in runs.note.values[1]


def test_a_finer_grouping_is_kept_and_warned_of_where_it_divides_a_family():
    models = ["GISS-E2-R", "MRI-ESM1", "MIROC6", "CanESM5", "INM-CM5-0", "Mine"]
    finer = {"GISS-E2-R": "GISS", "Mine": "GISS"}
    found = labels(models, families=finer)
    assert (found["GISS-E2-R"], found["Mine"], found["MRI-ESM1"]) == ("GISS", "GISS", "UCLA GCM")
    assert "apart: GISS from UCLA GCM" in said(models, families=finer)
    assert "apart" not in said(models)


def test_the_list_is_cited_only_where_it_is_used():
    def cited(models):
        return any("Kuma" in one for one in json.loads(diagnosed(models).attrs["citations"]))

    assert cited(["CESM2", "Mine"])
    assert not cited(["Mine", "Yours"])
