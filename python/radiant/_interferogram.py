"""`interfere`, and the interferogram that it gives."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import complex_samples
from ._image import Image, SharedArray
from ._json import Path, Paths, dumps
from ._place import Place, place_of
from ._results import ArrayResult, Axes


class Interferogram(ArrayResult):
    """Complex64 pixels, whose angle is the interferometric phase and whose magnitude is the coherence.

    The attributes are what `radiant interfere --json` prints, such as `mean_coherence` and `mean_phase_rad`.
    """

    def __init__(self, native: _native.Interferogram, axes: Axes | None, place: Place) -> None:
        super().__init__(native.summary, place)
        self._native = native
        self._pixels = native.pixels().reshape(self.rows, self.columns)
        self._image_axes = axes

    @property
    def axes(self) -> Axes:
        """The `y_m` and `x_m` of each block's middle, or without an `Image` the `row` and `column` of its first pixel."""
        if self._image_axes is None:
            return {
                name: looks * np.arange(side)
                for name, looks, side in zip(("row", "column"), self.looks, self.shape, strict=True)
            }
        blocks = zip(("y_m", "x_m"), self.looks, strict=True)
        return {name: _block_means(self._image_axes[name], looks) for name, looks in blocks}

    def _on_host(self) -> NDArray[Any]:
        return self._pixels

    def save(self, path: Path, *more: Path) -> None:
        """Writes a map of the phase and the coherence (.tif), a picture of both (.png), or the array (.npy)."""
        with self._place._watcher() as watcher:
            for own in (path, *more):
                self._native.save(self._place._session, watcher, own)

    def _repr_png_(self) -> bytes:
        return self._file("interferogram.png", self.save)


def interfere(
    a: Image | SharedArray | Path,
    b: Image | SharedArray | Path | None = None,
    *,
    channels: Sequence[int] | None = None,
    looks: int | Sequence[int] = 5,
    output: Paths = None,
) -> Interferogram:
    """Makes the interferogram and the coherence of two complex images on one grid, as `radiant interfere` does.

    Args:
        a: A result of `focus`, a complex array, or a .tif or .npy. Alone, two of its channels are compared.
        b: Another on the same grid. The interferogram is `a` times the conjugate of `b`.
        channels: The channel of `a` and that of `b`, counted from 0. The default is (0, 1) of a lone image.
        looks: Average over blocks of N x N pixels, or of (rows, columns).
        output: Files to save it to as well.
    """
    images = [image for image in (a, b) if isinstance(image, Image)]
    grids = [{key: image.summary[key] for key in ("x_m", "y_m", "spacing_m", "height_m")} for image in images]
    if grids and grids[0] != grids[-1]:
        raise ValueError(
            f"the images have {grids[0]} and {grids[1]}. They must lie on one grid, so focus both with the same "
            "extent, spacing and height"
        )
    place = images[0]._place if images else place_of("cpu")
    flags = dumps({"channels": channels, "looks": looks if np.ndim(looks) else [looks, looks]})
    with place._watcher() as watcher:
        pair = _stored(a, "a", place), None if b is None else _stored(b, "b", place)
        native = _native.interfere(place._session, watcher, *pair, flags)
    interferogram = Interferogram(native, images[0].axes if images else None, place)
    interferogram._write(interferogram.save, output)
    return interferogram


def _stored(image: Any, name: str, place: Place) -> tuple[_native.Samples | Path, _native.Image | None]:
    if isinstance(image, Image):
        return image._samples or image._output(".npy", ".tif", ".tiff"), image._native
    return image if isinstance(image, str | os.PathLike) else complex_samples(image, name, place), None


def _block_means(values: NDArray[Any], length: int) -> NDArray[Any]:
    starts = np.arange(0, len(values), length)
    return np.asarray(np.add.reduceat(values, starts) / np.diff(starts, append=len(values)))
