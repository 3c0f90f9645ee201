"""Sensitivity from the variability of global temperature (Annan et al. 2020)."""
