"""Marks that are too many for vectors, as one image of their own plot's size."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.transforms import Affine2D


class Flattened(Artist):
    """Draws some artists of its axes in their place.

    Matplotlib's own rasterising takes an image of the whole sheet for every plot, and a PDF keeps
    them all until it is closed.
    """

    def __init__(self, artists: Sequence[Any]) -> None:
        super().__init__()
        self._artists = artists
        self.set_zorder(1)
        for artist in artists:
            artist.set(visible=False, clip_on=False)

    def draw(self, renderer: Any) -> None:
        axes: Any = self.axes
        magnification = renderer.get_image_magnification()
        corner = np.round(axes.bbox.p0 * magnification) / magnification
        width, height = np.ceil(axes.bbox.size * magnification).astype(int).tolist()
        image: Any = RendererAgg(width, height, axes.figure.dpi * magnification)
        onto_image = axes.transData + Affine2D().translate(*-corner).scale(magnification)
        for artist in self._artists:
            artist.set(visible=True, transform=onto_image)
            artist.draw(image)
            artist.set(visible=False, transform=axes.transData)
        context = renderer.new_gc()
        renderer.draw_image(context, *corner, np.asarray(image.buffer_rgba())[::-1])
        context.restore()
