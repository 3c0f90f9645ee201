"""Calibration of any simulator, with and without a prior (Forest et al. 2006; Lewis 2013)."""
