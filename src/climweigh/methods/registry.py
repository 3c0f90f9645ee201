"""The methods that studies and `climweigh constrain` can name."""

from climweigh.methods.bayes import Bayes
from climweigh.methods.calibrated import Calibrated
from climweigh.methods.discrepancy import Discrepancy
from climweigh.methods.kalman import Kalman
from climweigh.methods.kcc import KCC
from climweigh.methods.knutti import Knutti
from climweigh.methods.likelihood import LikelihoodWeights
from climweigh.methods.ols import OLS
from climweigh.methods.trajectory import Trajectory
from climweigh.methods.votes import Equal, Family
from climweigh.validation.interface import Method

#: In the order of the result tables. The last that an analysis runs is its default headline.
METHODS: dict[str, type[Method]] = {
    method.name: method
    for method in (
        Equal,
        Family,
        Knutti,
        LikelihoodWeights,
        OLS,
        Bayes,
        Kalman,
        Discrepancy,
        KCC,
        Trajectory,
        Calibrated,
    )
}
