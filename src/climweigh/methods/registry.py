"""The methods that studies and `climweigh constrain` can name."""

from climweigh.methods.bayes import Bayes
from climweigh.methods.calibrated import Calibrated
from climweigh.methods.climsips import ClimSIPS
from climweigh.methods.discrepancy import Discrepancy
from climweigh.methods.kalman import Kalman
from climweigh.methods.kcc import KCC
from climweigh.methods.knutti import Knutti
from climweigh.methods.likelihood import LikelihoodWeights
from climweigh.methods.matched import Matched
from climweigh.methods.ols import OLS
from climweigh.methods.screen import Screen
from climweigh.methods.subset import Subset
from climweigh.methods.trajectory import Trajectory
from climweigh.methods.votes import Equal, Family
from climweigh.validation.interface import Method

#: In the order of the result tables. The last that an analysis runs is its default headline, apart
#: from those at the end, which follow it.
METHODS: dict[str, type[Method]] = {
    method.name: method
    for method in (
        Equal,
        Family,
        Screen,
        ClimSIPS,
        Knutti,
        LikelihoodWeights,
        OLS,
        Bayes,
        Kalman,
        Discrepancy,
        KCC,
        Trajectory,
        Calibrated,
        Matched,
        Subset,
    )
}
