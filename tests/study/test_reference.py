import json

import jsonschema
import pytest

from climweigh.study.reference import generated, schema
from climweigh.study.shipped import shipped_studies
from climweigh.study.yaml_file import read_yaml


def test_the_generated_files_are_current():
    stale = [path.name for path, text in generated().items() if path.read_text("utf-8") != text]
    assert not stale, "run `make reference`"


def test_the_schema_takes_every_shipped_study_and_refuses_a_misspelt_key():
    validator = jsonschema.Draft202012Validator(schema())
    for path in shipped_studies().values():
        as_json = json.dumps(read_yaml(path), default=str)  # an editor reads every key as text
        validator.validate(json.loads(as_json))
    with pytest.raises(jsonschema.ValidationError):
        validator.validate({"analyses": {"a": {"ensemble": "e", "predictors": "x", "targt": "y"}}})
