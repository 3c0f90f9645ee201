import json
import re

import jsonschema
import pytest

from climweigh.study.reference import INDEX, generated, pages, schema
from climweigh.study.shipped import shipped_studies
from climweigh.study.yaml_file import read_yaml


def test_the_generated_files_are_current():
    stale = [path.name for path, text in generated().items() if path.read_text("utf-8") != text]
    assert not stale, "run `make reference`"
    assert set(INDEX.with_suffix("").iterdir()) <= pages().keys(), "delete the pages that are left"


def test_a_section_and_those_that_it_links_to_have_all_keys_of_its_model():
    sections = dict(
        re.findall(r"^## (\w+)\n(.*?)(?=^#|\Z)", "".join(pages().values()), re.S | re.M)
    )
    keys = {name: set(re.findall(r"^\| `(\w+)`", text, re.M)) for name, text in sections.items()}
    for name, model in schema()["$defs"].items():
        shared = "".join(re.findall(r"It also takes the keys of (.*)", sections[name]))
        printed = keys[name].union(*(keys[base] for base in re.findall(r"\[(\w+)\]", shared)))
        assert printed == model["properties"].keys(), name


@pytest.mark.parametrize(
    "key", ["trust_names", "physics", "vary_together", "prior_holds", "spin_up"]
)
def test_a_shared_key_is_printed_once(key):
    assert "".join(pages().values()).count(f"\n| `{key}` |") == 1


def test_the_schema_takes_every_shipped_study_and_refuses_a_misspelt_key():
    validator = jsonschema.Draft202012Validator(schema())
    for path in shipped_studies().values():
        as_json = json.dumps(read_yaml(path), default=str)  # an editor reads every key as text
        validator.validate(json.loads(as_json))
    with pytest.raises(jsonschema.ValidationError):
        validator.validate({"analyses": {"a": {"ensemble": "e", "predictors": "x", "targt": "y"}}})
