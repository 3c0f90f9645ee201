"""Bayesian inference on a grid: priors, likelihoods, posteriors and evidence."""
