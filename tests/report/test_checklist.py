"""The checklist for weights, answered from an analysis's variants."""

import pytest
from climweigh.core.result import Result

from climweigh.report.checklist import checklist, topic_of

SETTINGS = {"description": "", "variants": {"early": {"diagnostics.x.period": [1, 2], "also": []}}}


@pytest.mark.parametrize(
    ("label", "topic"),
    [
        ("early", "Periods"),
        ("predictors=x+y", "Diagnostics and metrics"),
        ("diagnostics.season.statistic=sd", "Diagnostics and metrics"),
        ("diagnostics.x.season=SEP", "Seasons"),
        ("diagnostics.x.cells=false", "Cells, regions and area means"),
        ("observations=a", "Observed products"),
        ("ensembles.cmip6.members=first", "Models"),
        ("methods.knutti.sigma_d=0.57", "Sigmas and the test"),
        ("target=z", "Other settings"),
    ],
)
def test_a_variant_is_sorted_by_what_it_changes(label, topic):
    assert topic_of(label, SETTINGS) == topic


def test_each_point_says_whether_it_is_robust_or_was_not_tried():
    def row(variant, mean, method="knutti", label="y"):
        names = {
            "variant": variant,
            "method": method,
            "quantity": "y",
            "label": label,
            "scenario": "",
        }
        return names | {"mean": mean, "p05": 0.0, "p95": 4.0, "units": "K", "skill": None}

    skill = {"method": "knutti", "leave_out": "family", "coverage90": 0.7}
    skill |= {"crpss": 0.3, "crpss_p05": 0.1, "crpss_p95": 0.5}
    main = Result({"estimates": [row("", 3.0, "equal")], "skill": [skill]})
    rows = [
        row("", 2.0),
        row("predictors=x", 3.1),
        row("early", 2.9),
        row("target=z", 9.0, label="z"),
    ]
    points = checklist(SETTINGS, main, rows)
    assert [point.level for point in points] == [
        "info",
        "warning",
        "untested",
        "untested",
        "info",
        "warning",
    ]
    assert "3.00 K (0.00 to 4.00) unweighted and 2.00 K" in points[0].answer
    assert points[1].answer.endswith("with: predictors=x.")
    assert "Not varied: models; seasons;" in points[4].answer
    assert "held 70%" in points[5].answer
