"""Sensitivity from the energy budget: as a sampled ratio, and by Bayes' theorem."""
