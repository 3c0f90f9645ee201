"""Sensitivity from several lines of evidence that share parameters."""
