"""The warming that a scenario's forcing could cause, over plausible energy-balance parameters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from climweigh.core.types import Array
from climweigh.physics.two_layer import TwoLayerModel

RUNS = 4000
#: The median and the SD of the logarithm. They are from a language model's memory, and not tuned.
FEEDBACK = 1.1, 0.3  # W m-2 K-1
UPPER_CAPACITY = 7.5, 0.2  # W yr m-2 K-1
DEEP_CAPACITY = 100.0, 0.5
EXCHANGE = 0.65, 0.25  # W m-2 K-1
EFFICACY = 1.25, 0.2
OTHER_SCALE = 1.0, 0.1  # of all forcing that is neither from aerosols nor natural
NATURAL_SCALE = 0.7, 0.2
AEROSOL_SD = 0.4  # its scale is normal about 1
PARAMETERS = FEEDBACK, UPPER_CAPACITY, DEEP_CAPACITY, EXCHANGE, EFFICACY


@dataclass(frozen=True, eq=False)
class Forcing:
    """Effective radiative forcing in W m-2, in consecutive years from a climate at rest."""

    years: Array
    total: Array
    aerosol: Array
    natural: Array  #: solar and volcanic

    @cached_property
    def natural_response(self) -> Array:
        """(year,): the warming from the sun and volcanoes, with the median parameters."""
        return _model(*(median for median, _ in PARAMETERS)).run(self.natural).surface

    @cached_property
    def covariance(self) -> Array:
        """(year, year): of the warming, over uncertain parameters and uncertain forcing."""
        rng = np.random.default_rng(0)
        other, natural, *parameters = (
            median * rng.lognormal(0, sd, RUNS)
            for median, sd in (OTHER_SCALE, NATURAL_SCALE, *PARAMETERS)
        )
        scales = np.column_stack([other, rng.normal(1, AEROSOL_SD, RUNS), natural])
        parts = [self.total - self.aerosol - self.natural, self.aerosol, self.natural]
        return np.cov(_model(*parameters).run(scales @ parts).surface.T)


def _model(feedback: float | Array, *ocean: float | Array) -> TwoLayerModel:
    return TwoLayerModel(TwoLayerModel.forcing_2x / feedback, *ocean)
