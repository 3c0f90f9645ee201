"""Noise is seldom called skilful, and real skill is found. `benchmarks/false_skill.py` has more."""

import numpy as np
import pytest

from climweigh.methods.calibrated import Calibrated
from climweigh.methods.votes import Equal
from climweigh.report.verdicts import verdict
from climweigh.validation.perfect_model import perfect_model_test
from climweigh.validation.scores import Skill
from climweigh.validation.training import Quantity, Training


def share_skilful(sizes, r, trials):
    """Relatives share 90% of the variance of both predictor and target."""
    rng, family = np.random.default_rng(7), np.repeat(np.arange(len(sizes)), sizes)
    labels = dict.fromkeys(("run", "model"), np.arange(len(family))) | {"family": family}
    count = 0
    for _ in range(trials):
        x, noise = 3 * rng.normal(size=(2, len(sizes)))[:, family] + rng.normal(
            size=(2, sum(sizes))
        )
        y = r * x + np.sqrt(1 - r**2) * noise
        training = Training(labels, {"x": Quantity.of(x)}, ("x",), Quantity.of(y))
        tested = (perfect_model_test(one.fit, training) for one in (Calibrated(), Equal()))
        skill = Skill.of("calibrated", *tested, training)
        assert verdict(skill).startswith("skilful") == (skill.crpss_p05 > 0)
        count += skill.is_shown
    return count / trials


@pytest.mark.parametrize("sizes", [[1] * 5, [5, 3, 2, 1, 1]])
def test_noise_in_five_families_is_seldom_skilful(sizes):
    assert share_skilful(sizes, 0, 120) <= 0.06


def test_a_close_relationship_is_mostly_found():
    assert share_skilful([2] * 10, 0.9, 20) >= 0.8
