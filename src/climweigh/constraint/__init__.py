"""The `constraint` analysis: every method fitted to one ensemble, and tested on it."""
