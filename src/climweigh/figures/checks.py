"""The figures that show whether a constraint is real."""

from climweigh.figures.skill import predicted_against_true

PAINTERS = (predicted_against_true,)
