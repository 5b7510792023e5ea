"""`frames`, and the video that it gives."""

import fractions
import os
import pathlib
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import on_host
from ._image import SharedArray
from ._json import Path, dumps
from ._place import Backend, Place, place_of
from ._results import ArrayResult, Axes

# The axes that follow a frame's rows and columns, for each format that is not planar.
_PACKED = {"bgra": (4,), "rgba": (4,), "rgb24": (3,), "gray": ()}


class Frames(ArrayResult):
    """Video as uint8, with the leading axes of its input.

    A frame is (rows, columns, 4) or (rows, columns, 3) in colour, (rows, columns) in gray, and all its bytes in
    YUV. The attributes are what `radiant frames --json` prints, such as `frames`, `width` and `height`.
    """

    def __init__(self, native: _native.Frames, leading: tuple[int, ...] | None, place: Place) -> None:
        super().__init__(native.summary, place)
        self._native = native
        self._leading = (self.frames,) if leading is None else leading

    @property
    def axes(self) -> Axes:
        """`frame`, and `row`, `column` and `component`, or in YUV `byte`."""
        leading = ["frame"] if len(self._leading) == 1 else [f"frame_{i}" for i in range(len(self._leading))]
        names = leading + (["row", "column", "component"] if self.format in _PACKED else ["byte"])
        return {name: np.arange(side) for name, side in zip(names, self.shape, strict=False)}

    def _on_host(self) -> NDArray[Any]:
        frame = (self.height, self.width, *_PACKED[self.format]) if self.format in _PACKED else (-1,)
        return self._native.bytes.reshape(self._leading + frame)

    def save(self, path: Path, *more: Path) -> None:
        """Writes .y4m of YUV or gray, the array as .npy, the first frame as .png, or else the raw frames."""
        with self._place._watcher() as watcher:
            for own in (path, *more):
                if pathlib.Path(own).suffix.lower() == ".npy":
                    with open(own, "wb") as file:
                        np.save(file, self._on_host())
                else:
                    self._native.save(self._place._session, watcher, own)

    def _repr_png_(self) -> bytes:
        return self._file("frame.png", self.save)


def frames(
    video: SharedArray,
    *,
    op: str | Sequence[str] = (),
    in_format: str = "bgra",
    out_format: str | None = None,
    size: Sequence[int] | None = None,
    matrix: Literal["bt601", "bt709"] | None = None,
    range: Literal["limited", "full"] | None = None,
    rate: float | str | None = None,
    backend: Backend = "auto",
    device: int | None = None,
    threads: int | None = None,
) -> Frames:
    """Crops, flips, rotates, resizes and blurs frames in memory, as `radiant frames` does those of a file.

    Args:
        video: An array of uint8, which is one frame or has axes for many in front. A frame is
            (rows, columns, 4) in bgra and rgba, (rows, columns, 3) in rgb24, and (rows, columns) in gray.
        op: "crop=W:H:X:Y", "hflip", "vflip", "rotate=90", "negate", "resize=WxH", "resize=WxH:area" or
            "blur=3", or a list of such in order.
        in_format: One of those four, or "yuv420p", "nv12", "yuv422p" or "yuv444p".
        out_format: The same for the result. The default is `in_format`.
        size: A frame's (width, height), which YUV needs. The array is then the bytes of whole frames, in any shape.
        matrix: The matrix between YUV and RGB. The default is BT.601.
        range: The levels of black and white. The default is limited for YUV, and full for gray.
        rate: Frames a second, such as 30 or "30000/1001", for saving as Y4M.
        backend, device, threads: As for `simulate`.
    """
    if isinstance(video, str | os.PathLike):
        raise ValueError("this takes an array of frames. The command `radiant frames` converts a file")  # noqa: TRY004
    place = place_of(backend, device, threads)
    array, leading = on_host(video, place), None
    if array.dtype != np.uint8:
        raise ValueError(f"frames must be uint8, and these are {array.dtype}")
    packed = _PACKED.get(str(in_format).lower())
    if packed is not None and (size is None or array.ndim > 2):
        rows = array.ndim - 2 - len(packed)
        if rows < 0 or array.shape[rows + 2 :] != packed:
            wanted = ", ".join(map(str, ("rows", "columns", *packed)))
            raise ValueError(
                f"a frame of {in_format} is ({wanted}), and the array is {array.shape}: give `in_format`"
            )
        leading, own = array.shape[:rows], (array.shape[rows + 1], array.shape[rows])
        if size is not None and tuple(size) != own:
            raise ValueError(f"the frames' width and height are {own}, and `size` is {tuple(size)}")
        size = own
    flags = {
        "op": [op] if isinstance(op, str) else op,
        "in_format": in_format,
        "size": size,
        "out_format": out_format,
        "matrix": matrix,
        "range": range,
        "rate": None
        if rate is None
        else fractions.Fraction(rate).limit_denominator(10_000).as_integer_ratio(),
    }
    with place._watcher() as watcher:
        native = _native.frames(
            place._session, watcher, np.ascontiguousarray(array).reshape(-1), dumps(flags)
        )
    return Frames(native, leading, place)
