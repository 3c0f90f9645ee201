"""Weighting schemes and regressions, behind the interface of `validation.interface`."""
