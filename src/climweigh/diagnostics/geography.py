"""Where on Earth there is certainly sea, land or sea ice, at the resolution of any climate model.

This is enough to tell the land in an ocean field from a part that was cut or masked out, when no
land mask comes with the data. The boxes are (south, north, west, east), and keep clear of coasts.
"""

import numpy as np

from climweigh.core.types import Array
from climweigh.sources.archive.sphere import in_box

Boxes = tuple[tuple[float, float, float, float], ...]

OPEN_SEA: Boxes = (
    (-62, -57, 0, 360),  # Southern Ocean
    (-57, -49, -62, 280),
    (-49, -39, -52, 140),
    (-49, -10, 185, 278),  # Pacific
    (-10, 12, 165, 266),
    (12, 30, 128, 240),
    (30, 50, 160, 230),
    (-39, -2, -31, 6),  # Atlantic
    (7, 43, -55, -21),
    (24, 36, -71, -55),
    (43, 58, -48, -14),
    (-39, 3, 54, 94),  # Indian Ocean
    (-39, -13, 94, 110),
    (3, 16, 60, 70),
    (67, 74, -8, 9),  # Norwegian Sea
    (72, 75, 20, 48),  # Barents Sea
    (74, 84, 160, 228),  # Arctic Ocean
    (84, 90, 0, 360),
)
INLAND: Boxes = (
    (10, 28, -8, 30),  # Africa
    (-26, 10, 17, 29),
    (52, 64, 40, 102),  # Eurasia
    (47, 56, 22, 40),
    (28, 52, 80, 102),
    (28, 46, 102, 114),
    (57, 68, 102, 132),
    (28, 42, 62, 76),
    (35, 58, -115, -100),  # North America
    (33, 40, -100, -83),
    (-14, 2, -72, -55),  # South America
    (-32, -14, -66, -55),
    (-29, -21, 120, 145),  # Australia
)
#: Neither ocean models nor land models need have values here.
ICE_SHEETS: Boxes = ((-90, -75, 0, 360), (68, 79, -48, -32))
#: A grid that holds these holds the heart of its hemisphere's sea ice.
ICE_PACKS: Boxes = ((75, 90, 0, 360), (-66, -60, 0, 360))


def within(boxes: Boxes, lat: Array, lon: Array) -> Array:
    """Which of these places lie in any of the boxes.

    >>> within(OPEN_SEA, np.array([0.0, 20.0]), np.array([-140.0, 10.0])).tolist()
    [True, False]
    """
    inside = np.zeros(lat.shape, bool)
    for south, north, west, east in boxes:
        rows = (lat >= south) & (lat <= north)
        inside[rows] |= in_box(lat[rows], lon[rows], None, (west, east))
    return inside
