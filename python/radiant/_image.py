"""`focus`, and the image that it gives."""

import itertools
import os
from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import card_of, complex_samples
from ._echo import Echo, Method
from ._json import Path, Paths, dumps, paths
from ._place import Backend, Place, place_of
from ._results import Axes, Batch, ComplexResult, each
from ._tasks import Task, document

Window: TypeAlias = Literal["none", "taylor", "hamming", "hann"]
Calibration: TypeAlias = Literal["beta0", "sigma0", "gamma0"]

# A notebook's picture is averaged down to at most so many pixels a side.
_PICTURE_SIDE = 1024


class SharedArray(Protocol):
    """An array of NumPy, PyTorch, CuPy or JAX, or a result of Radiant's."""

    def __dlpack_device__(self) -> tuple[Any, int]: ...


class Image(ComplexResult):
    """Complex64 pixels of the shape (rows, columns). Rows run from north to south, and columns to the east.

    A task with `channels` has an axis for them in front, unless one was chosen. The attributes are what
    `radiant focus --json` prints, such as `x_m`, `y_m`, `spacing_m`, `points`, `verify` and `warnings`.
    It keeps its echo, from which a SICD is formed.
    """

    def __init__(self, native: _native.Image, place: Place) -> None:
        super().__init__(native, place)
        self._native = native

    @property
    def axes(self) -> Axes:
        """`channel`, and the `y_m` of each row and the `x_m` of each column."""
        channels = {"channel": np.array([own.name for own in self.channels])} if len(self.shape) == 3 else {}
        (west, east), (south, north) = self.x_m, self.y_m
        y_m, x_m = np.linspace(north, south, self.rows), np.linspace(west, east, self.columns)
        return {**channels, "y_m": y_m, "x_m": x_m}

    def save(
        self, *path: Path, looks: int = 1, db: Sequence[float] | None = None, layers: Path | None = None
    ) -> None:
        """Writes a GeoTIFF (.tif), a SICD (.nitf), the array (.npy), or its power in dB (.png).

        Args:
            path: One file or several. A .tif and a .nitf need the task's `origin`.
            looks: Average the power of N x N pixels in a .png, and in a calibrated .tif.
            db: The levels of a .png's black and white. By default they suit the image.
            layers: Write the truth about the terrain too, as LAYERS-height.tif, -mask, -class and so on.
        """
        if not path and layers is None:
            raise ValueError("name a file to save the image to")
        flags = dumps({"output": path, "looks": looks, "db": db, "layers": layers})
        with self._place._watcher() as watcher:
            self._native.save(self._place._session, watcher, flags)

    def _repr_png_(self) -> bytes | None:
        if not self._samples:
            return self._output_picture()
        looks = -(-max(self.shape) // _PICTURE_SIDE)
        return self._file("image.png", lambda path: self.save(path, looks=looks))


class _Flags(TypedDict, total=False):
    extent: ArrayLike | None
    spacing: float | None
    height: float | None
    window: Window
    beam: float | None
    channel: str | None
    calibrate: Calibration | None
    method: Method
    tolerance: float
    verify: int | None
    measure: bool
    measure_at: ArrayLike | None
    output: Paths
    looks: int
    db: Sequence[float] | None
    layers: Path | None
    sign: int | None
    remove_troposphere: bool
    origin: ArrayLike | None
    dem: Paths
    geoid: float | Path | None
    backend: Backend
    device: int | None
    threads: int | None


@overload
def focus(
    echo: Batch[Echo] | list[Any] | tuple[Any, ...],
    task: Task | Sequence[Task] | None = None,
    **flags: Unpack[_Flags],
) -> Batch[Image]: ...
@overload
def focus(echo: SharedArray, task: list[Any] | tuple[Any, ...], **flags: Unpack[_Flags]) -> Batch[Image]: ...
@overload
def focus(echo: Echo | SharedArray | Path, task: Task | None = None, **flags: Unpack[_Flags]) -> Image: ...
def focus(
    echo: Echo | SharedArray | Path | Sequence[Any],
    task: Task | Sequence[Task] | None = None,
    *,
    extent: ArrayLike | None = None,
    spacing: float | None = None,
    height: float | None = None,
    window: Window = "none",
    beam: float | None = None,
    channel: str | None = None,
    calibrate: Calibration | None = None,
    method: Method = "auto",
    tolerance: float = 1e-3,
    verify: int | None = None,
    measure: bool = False,
    measure_at: ArrayLike | None = None,
    output: Paths = None,
    looks: int = 1,
    db: Sequence[float] | None = None,
    layers: Path | None = None,
    sign: int | None = None,
    remove_troposphere: bool = False,
    origin: ArrayLike | None = None,
    dem: Paths = None,
    geoid: float | Path | None = None,
    backend: Backend = "auto",
    device: int | None = None,
    threads: int | None = None,
) -> Image | Batch[Image]:
    """Forms the image of an echo by backprojection, as `radiant focus` does.

    Args:
        echo: A result of `simulate`, the path of a .cphd or a .crsd, or with `task` a complex array or a .npy.
            An array on a card is read where it is. A list or a `Batch` gives a `Batch`.
        task: How the echo was collected, if it does not know that itself. It needs no `targets`. A batch may
            have a list of tasks, and may then be one array of echoes. For a result of `simulate` it replaces
            the echo's own task, as one with a corrected track may, and must have the same frequencies.
        extent: The least and greatest x and y of the pixels, as (x0, x1, y0, y1) in metres. The default is
            around the targets.
        spacing: Metres between pixels. The default is finer than the resolution.
        height: Focus on the plane with this z. The default is the terrain, or the targets' middle height.
        window: The weights over the band and the aperture.
        beam: Give each pixel the pulses that have it within a beam of so many degrees; 180 is all.
        channel: Focus only the channel of this name.
        calibrate: Scale each pixel so that its power, abs(pixel) ** 2, is this backscatter of the ground.
        method: How the sum is formed. Each keeps to the tolerance.
        tolerance: The image's largest relative L2 distance from the sum in f64, from 1e-4 to 0.1.
        verify: Estimate that distance from so many pixels, for `Image.verify`.
        measure: Measure the 32 strongest point targets, for `Image.points`.
        measure_at: Measure the peak near this (x, y, z), or near each of several.
        output: Files that the image goes to as it is formed, in place of memory.
        looks, db, layers: As for `Image.save`.
        sign: The sign of a .cphd's phase, -1 or 1, if its SGN is wrong.
        remove_troposphere: Take the delay TDTropoSRP out of a .cphd whose samples still have it.
        origin: The latitude, longitude and height at which x, y and z are 0, for a file alone.
        dem: Put the pixels on these GeoTIFFs or .hgt files of heights, if there are no targets.
        geoid: The geoid's height, which is added to the DEM: metres, or a GeoTIFF or .gtx file.
        backend: "auto" is the GPU if one can do the job, and otherwise the CPU. It may be a `Simulator`.
        device: The card, counting from 0. The default is the one that has the echo.
        threads: CPU threads. The default is one for each core.
    """
    if (
        isinstance(task, list | tuple)
        and not isinstance(echo, Echo | Batch)
        and len(getattr(echo, "shape", ())) > 2
    ):
        echo = list(echo)  # type: ignore[arg-type]
    is_batch, outputs = isinstance(echo, list | tuple | Batch), paths(output)
    if is_batch and (outputs or layers):
        raise ValueError("the images of a batch cannot share an `output` or `layers`: save each of them")
    if not outputs and (db is not None or looks != 1 and layers is None):
        raise ValueError("`looks` and `db` are for files, so give them with `output`, or to `Image.save`")
    if isinstance(echo, dict) or isinstance(task, Echo | np.ndarray):
        raise ValueError("the echo comes first, and then its task. `simulate` makes a task's echo")  # noqa: TRY004
    if device is None and backend in ("auto", "gpu"):
        device = next(iter(each(echo[:1] if is_batch else echo, card_of)), None)  # type: ignore[index]
    place = place_of(backend, device, threads)
    echoes = each(echo, lambda echo: _stored(echo, place))
    tasks = [] if task is None else each(task, lambda task: document(task, place))
    if isinstance(task, list | tuple) and len(tasks) != len(echoes):
        raise ValueError(f"there are {len(tasks)} tasks for {len(echoes)} echoes")
    if hasattr(dem, "shape"):
        raise ValueError("`dem` takes files. For heights in an array, give the echo a task with a `terrain`")
    collected: list[tuple[_native.Samples | Path, Any]] = list(echoes)
    for i, ((stored, own), given) in enumerate(zip(echoes, itertools.cycle(tasks))):
        collected[i] = stored, (own, given) if own else given
    flags = {
        "extent": extent,
        "spacing": spacing,
        "height": height,
        "window": window,
        "beam": beam,
        "channel": channel,
        "calibrate": calibrate,
        "method": method,
        "tolerance": tolerance,
        "verify": verify,
        "measure": measure,
        "measure_at": [] if measure_at is None else np.atleast_2d(measure_at),
        "output": outputs,
        "looks": looks,
        "db": db,
        "layers": layers,
        "sign": sign,
        "remove_troposphere": remove_troposphere,
        "origin": origin,
        "dem": paths(dem),
        "geoid": geoid,
    }
    with place._watcher() as watcher:
        images = [
            Image(image, place) for image in _native.focus(place._session, watcher, collected, dumps(flags))
        ]
    return Batch(images, place) if is_batch else images[0]


def _stored(echo: Any, place: Place) -> tuple[_native.Samples | Path, _native.Echo | None]:
    """Where an echo is, and what knows how it was collected."""
    if isinstance(echo, Echo):
        return echo._samples or echo._output(".npy", ".cphd", ".crsd"), echo._native
    return echo if isinstance(echo, str | os.PathLike) else complex_samples(echo, "the echo", place), None
