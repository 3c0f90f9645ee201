"""Estimates of sensitivity in words."""
