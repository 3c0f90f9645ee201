"""Constrained climate projections and sensitivity estimates, and how far to trust them."""
