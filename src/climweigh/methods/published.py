"""The published regression and likelihood methods, in the order of the result tables."""

from climweigh.methods.ols import OLS
from climweigh.validation.interface import Method

METHODS: tuple[type[Method], ...] = (OLS,)
