"""Confirmation of base models by the data that calibrate them (Steele and Werndl 2013)."""
