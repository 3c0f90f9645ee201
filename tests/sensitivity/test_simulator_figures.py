"""The figures of cases that no shipped study has."""

import pytest

import climweigh as cw

POINTS = {"y": {"times": [0, 1, 2], "values": [1, 3, 5], "sd": 1}}


@pytest.fixture
def drawn(tmp_path):
    def run(**settings):
        study = cw.Study({"analyses": {"a": {"observables": POINTS, **settings}}})
        figures = study.run().figures()
        for name, figure in figures.items():
            figure.savefig(tmp_path / f"{name}.png", dpi=50)
        return figures

    return run


@pytest.mark.parametrize(
    ("offset", "names"),
    [({"value": 1}, ["marginals"]), ({"range": [-3, 5]}, ["marginals", "joint", "factor"])],
)
def test_one_or_two_parameters_with_awkward_names(drawn, offset, names):
    figures = drawn(
        kind="calibration",
        simulator={"powers": {"offset": 0, "$dy/dt$": 1}},
        parameters={"offset": offset, "$dy/dt$": {"range": [1.5, 2.5], "units": "K"}},
    )
    assert list(figures) == names
    assert figures["marginals"].axes[-1].get_xlabel() == "$dy/dt$ (K)"


def test_a_single_model_has_no_bayes_factor(drawn):
    model = {"simulator": {"powers": {"a": 1}}, "parameters": {"a": {"range": [0, 5]}}}
    errors = {"normal": {"kind": "gaussian"}, "tight": {"kind": "tolerance", "within": 0.1}}
    figures = drawn(kind="confirmation", models={"m": model}, errors=errors)
    assert list(figures) == ["calibration"]
