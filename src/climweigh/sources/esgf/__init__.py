"""Filling a folder from the Earth System Grid Federation, for `archive` to read."""
