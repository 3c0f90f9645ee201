"""Estimates of climate sensitivity that rest on simple physical models."""
