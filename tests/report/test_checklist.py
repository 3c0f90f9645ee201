"""The checklist for weights, answered from an analysis's variants."""

from dataclasses import replace

import pytest

import climweigh as cw
from climweigh.core.outcome import Estimate
from climweigh.report.checklist import checklist, topic_of


@pytest.mark.parametrize(
    ("path", "topic"),
    [
        ("diagnostics.x.period", "Periods"),
        ("predictors", "Diagnostics and metrics"),
        ("diagnostics.season.statistic", "Diagnostics and metrics"),
        ("diagnostics.x.season", "Seasons"),
        ("diagnostics.x.cells", "Cells, regions and area means"),
        ("observations", "Observed products"),
        ("ensembles.cmip6.members", "Models"),
        ("methods.knutti.sigma_d", "Sigmas and the test"),
        ("target", "Other settings"),
    ],
)
def test_a_variant_is_sorted_by_what_it_changes(path, topic):
    assert topic_of([path, "also"]) == topic


def test_each_point_says_whether_it_is_robust_or_was_not_tried():
    runs = {"model": list("abcdef"), "x": [1, 2, 3, 4, 5, 6], "y": [1, 3, 2, 5, 4, 6]}
    methods = {"knutti": {"sigma_d": 0.5}}
    real = cw.constrain(runs, target="y", observed={"x": (3, 0.1)}, methods=methods).result
    validation = real.main.validation
    skill = replace(validation.skill["knutti"], coverage90=0.7, crpss_p05=0.1)
    validation = replace(validation, skill={"knutti": skill})

    def variant(label, path, mean, target="y"):
        own = Estimate(method="knutti", quantity="y", label=target, units="K", p05=0.0, p95=4.0)
        estimates = [replace(own, method="equal", mean=3.0), replace(own, mean=mean, headline=True)]
        outcome = replace(real.main, estimates=estimates, validation=validation)
        return replace(real.variants[0], label=label, changed=(path,), outcome=outcome)

    variants = [
        variant("", "", 2.0),
        variant("predictors=x", "predictors", 3.1),
        variant("early", "diagnostics.x.period", 2.9),
        variant("target=z", "target", 9.0, target="z"),
    ]
    points = checklist(replace(real, variants=variants))
    assert [point.level for point in points] == [
        "info",
        "warning",
        "untested",
        "untested",
        "info",
        "warning",
    ]
    assert "3.00 K (0.00 to 4.00) unweighted and 2.00 K" in points[0].answer
    assert points[1].answer.endswith("with: predictors = x.")
    assert "Not varied: models; seasons;" in points[4].answer
    assert "held 70%" in points[5].answer
