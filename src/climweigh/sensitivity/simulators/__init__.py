"""Simulators, their parameters and what is observed of them: shared by three kinds."""
