"""The published regression and likelihood methods, in the order of the result tables."""

from climweigh.methods.bayes import Bayes
from climweigh.methods.discrepancy import Discrepancy
from climweigh.methods.kalman import Kalman
from climweigh.methods.likelihood import LikelihoodWeights
from climweigh.methods.ols import OLS
from climweigh.validation.interface import Method

METHODS: tuple[type[Method], ...] = (LikelihoodWeights, OLS, Bayes, Kalman, Discrepancy)
