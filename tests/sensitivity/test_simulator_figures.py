"""The figures of cases that no shipped study has."""

import pytest
from climweigh.core.result import Result

from climweigh.figures import calibration, confirmation
from climweigh.figures.style import save, styled

POINTS = {"y": {"times": [0, 1, 2], "values": [1, 3, 5], "sd": 1}}


@pytest.fixture
def drawn(analyse, tmp_path):
    def run(painter, **settings):
        result = Result()
        result.merge(
            analyse({"analyses": {"a": {"observables": POINTS, **settings}}}, "a"), variant=""
        )
        result.save(tmp_path)
        with styled():
            drawings = list(painter.draw(Result.load(tmp_path)))
            for drawing in drawings:
                save(drawing, tmp_path, dpi=50)
        return {drawing.name: drawing.figure for drawing in drawings}

    return run


@pytest.mark.parametrize(
    ("offset", "names"),
    [({"value": 1}, ["marginals"]), ({"range": [-3, 5]}, ["marginals", "joint", "factor"])],
)
def test_one_or_two_parameters_with_awkward_names(drawn, offset, names):
    figures = drawn(
        calibration,
        kind="calibration",
        simulator={"powers": {"offset": 0, "$dy/dt$": 1}},
        parameters={"offset": offset, "$dy/dt$": {"range": [1.5, 2.5], "units": "K"}},
    )
    assert list(figures) == names
    assert figures["marginals"].axes[-1].get_xlabel() == "$dy/dt$ (K)"


def test_a_single_model_has_no_bayes_factor(drawn):
    model = {"simulator": {"powers": {"a": 1}}, "parameters": {"a": {"range": [0, 5]}}}
    errors = {"normal": {"kind": "gaussian"}, "tight": {"kind": "tolerance", "within": 0.1}}
    figures = drawn(confirmation, kind="confirmation", models={"m": model}, errors=errors)
    assert list(figures) == ["calibration"]
