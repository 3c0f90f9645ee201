"""Priors compared on one likelihood (Frame et al. 2005; Lewis 2014)."""
