"""Numbers on the points of a scatter, which step aside where they would hide one another."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from climweigh.core.types import Array

DIAMETER = 1.6  # of a circle, in units of its number's type size
#: Where a circle may stand, in diameters from its point: rings, the nearest first.
STEPS = np.outer(1.15 * np.arange(1, 9), np.exp(2j * np.pi * np.arange(16) / 16))


def places_apart(points: Array, size: tuple[float, float], beside: ArrayLike = False) -> Array:
    """The centres (point, 2) of circles of diameter 1 that hide no other circle or point.

    A circle stays on its point unless another is near, or it must stand `beside` it. It then takes
    the roomiest place on the nearest ring that has room, within a plot of this `size`.

    >>> places_apart(np.array([[2.0, 2], [6, 6], [6, 6.5]]), (9, 9)).round(2).tolist()
    [[2.0, 2.0], [6.0, 4.85], [6.0, 7.65]]
    """
    own = points[:, 0] + 1j * points[:, 1]
    is_crowded = (np.abs(own[:, None] - own) < 1).sum(axis=1) > 1
    places = own.copy()
    for index in np.flatnonzero(is_crowded | np.asarray(beside)):
        tried = own[index] + STEPS
        others = np.delete([own, places], index, axis=1).ravel()
        room = np.abs(tried[..., None] - others).min(axis=-1, initial=np.inf)
        edge = np.min([tried.real, size[0] - tried.real, tried.imag, size[1] - tried.imag], axis=0)
        room[edge < 0.5] = 0
        ring = np.minimum(room.max(axis=1), 1.05).argmax()
        places[index] = tried[ring, room[ring].argmax()]
    return np.column_stack([places.real, places.imag])


class Numbers(Artist):
    """Circled numbers from 1 for points (point, 2) of a plot, with a line to any that is apart.

    They find their places as the plot is drawn, since only then is its size known.
    """

    zorder = 3

    def __init__(self, axes: Axes, points: Array, colour: str, beside: ArrayLike = False) -> None:
        super().__init__()
        self._plot, self._points, self._beside = axes, points, beside
        self._leaders = Line2D([], [], color="0.2", lw=0.6, zorder=3.1)
        self._circles = Line2D([], [], ls="", marker="o", mfc="white", mec=colour, zorder=3.3)
        self._numbers = [
            axes.text(0, 0, str(number + 1), size=6.5, ha="center", va="center_baseline", zorder=4)
            for number in range(len(points))
        ]
        for artist in self, self._leaders, self._circles, *self._numbers:
            artist.set(transform=axes.transAxes, in_layout=False)
        for artist in self, self._leaders, self._circles:
            axes.add_artist(artist)

    def draw(self, renderer: RendererBase) -> None:
        """Move the lines, circles and numbers, which are all drawn after this."""
        diameter = DIAMETER * float(self._numbers[0].get_fontsize())
        size = np.divide(self._plot.bbox.size, renderer.points_to_pixels(diameter))
        points = (self._plot.transData - self._plot.transAxes).transform(self._points)
        places = places_apart(points * size, (size[0], size[1]), self._beside) / size
        ends = np.stack([points, places, np.full_like(points, np.nan)], axis=1)
        self._leaders.set_data(*ends.reshape(-1, 2).T)
        self._circles.set(data=places.T, markersize=diameter)
        for number, (x, y) in zip(self._numbers, places, strict=True):
            number.set_position((x, y))
