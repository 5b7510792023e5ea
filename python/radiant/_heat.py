"""`heat`, and the temperatures that it gives."""

import csv
import functools
import io
import os
import pathlib
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._json import Path, Paths, dumps
from ._place import Backend, Place, place_of
from ._results import ArrayResult, Axes


class Heat(ArrayResult):
    """Each cell's temperature as float32, with the top row first. A scene's cell that is not solid may be NaN.

    A scene of three dimensions has the axes z, y and x, and z falls as y does.

    The attributes are what `radiant heat --json` prints: `temperature` for the plate, and for a scene
    `probes`, `heat_flow_w_per_m` or `heat_flow_w`, `bridge`, `estimated_error` and more.
    """

    def __init__(
        self, native: _native.Heat, history: bytes | None, picture: dict[str, Any], place: Place
    ) -> None:
        super().__init__(native.summary, place)
        self._native = native
        self._history = history
        self._picture = picture

    @property
    def axes(self) -> Axes:
        """A scene's `z_m`, `y_m` and `x_m` at the middle of each cell, or the plate's `row` and `column`."""
        indices = [np.arange(side) for side in self.shape]
        if "cell_m" not in self.summary:
            return {"row": indices[0], "column": indices[1]}
        own = zip("xyz", indices[::-1], self.cell_m, strict=False)
        axes = [(f"{name}_m", (index + 0.5)[:: 1 if name == "x" else -1] * size) for name, index, size in own]
        return dict(axes[::-1])

    @functools.cached_property
    def history(self) -> dict[str, NDArray[np.float64]] | None:
        """The columns of a transient run: `time_s`, `temperature NAME` and `heat_flow_w_per_m NAME`."""
        if self._history is None:
            return None
        headings, *rows = csv.reader(io.StringIO(self._history.decode()))
        return dict(zip(headings, np.array(rows, np.float64).T, strict=True))

    def _on_host(self) -> NDArray[Any]:
        return self._native.temperatures

    def save(self, path: Path, *more: Path, **picture: Any) -> None:
        """Writes a picture (.png), the temperatures (.npy), or a scene's .html, .vtk or .csv.

        Those are its report, its mesh and a transient run's history. The keywords `colours`, `range`,
        `isotherms`, `scale` and `slice` replace those that `heat` was given.
        """
        if unknown := picture.keys() - self._picture.keys():
            raise TypeError(f"save() got an unexpected keyword argument {unknown.pop()!r}")
        flags = self._picture | picture
        flags["slice"] = _slices(flags["slice"])
        with self._place._watcher() as watcher:
            for own in (path, *more):
                self._native.save(self._place._session, watcher, own, dumps(flags), self._history)

    def _repr_png_(self) -> bytes:
        return self._file("heat.png", self.save)


def _slices(given: str | Sequence[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def heat(
    scene: Mapping[str, Any] | Path | None = None,
    *,
    steady: bool = False,
    tolerance: float | None = None,
    accuracy: float | None = None,
    cell: float | None = None,
    refine: bool = False,
    iters: int | None = None,
    size: Sequence[int] | None = None,
    pipe: Sequence[float] | None = None,
    chamfer: int | None = None,
    t_source: float | None = None,
    t_air: float | None = None,
    t_ground: float | None = None,
    output: Paths = None,
    colours: str | None = None,
    range: Sequence[float] | None = None,
    isotherms: float | bool | None = None,
    scale: bool | None = None,
    slice: str | Sequence[str] | None = None,
    backend: Backend = "auto",
    device: int | None = None,
    threads: int | None = None,
) -> Heat:
    """Conducts heat through a scene, or through a plate with a pipe, as `radiant heat` does.

    Args:
        scene: The dict of a scene file, or its path. Without `steady`, its `transient` runs if it has one.
        steady: Solve for the steady state.
        tolerance: With `steady`, the largest error that the solver of the equations leaves, in degrees.
        accuracy: The share by which a scene's flows may be out. The default is 0.005.
        cell: The size of a cell of a scene's array in metres, in place of its `cell_m`.
        refine: Solve a scene again with half the elements' size and half the step, for `Heat.refinement`.
        iters: The plate's Jacobi sweeps. The default is 50.
        size: The plate's (columns, rows). The default is (640, 640).
        pipe: The pipe's (x, y, radius), in cells from the top left.
        chamfer: The cells that are cut off each top corner of the plate.
        t_source, t_air, t_ground: The temperatures of the pipe, of the top and the sides, and of the bottom.
        output: Files to save it to as well.
        colours: The picture's colour map: "classic", "inferno", "viridis", "cividis" or "turbo".
        range: The temperatures at its two ends.
        isotherms: Draw isotherms so many degrees apart, or with True at round temperatures.
        scale: Whether the picture has a scale below it.
        slice: The slices of three dimensions that it shows, as "y=0.1".
        backend, device, threads: As for `simulate`.
    """
    plate: dict[str, Any] = {"iters": iters, "size": size, "pipe": pipe, "chamfer": chamfer}
    plate |= {"t_source": t_source, "t_air": t_air, "t_ground": t_ground}
    given = [name for name, value in plate.items() if value is not None]
    if scene is not None and given:
        raise ValueError(f"`{given[0]}` is for the plate, and not for a scene")
    if scene is None and (cell is not None or accuracy is not None or refine or slice):
        raise ValueError("`cell`, `accuracy`, `refine` and `slice` need a scene")
    if iters is not None if steady else tolerance is not None:
        raise ValueError("`tolerance` goes with `steady`, and `iters` does not")
    if not (scene is None or isinstance(scene, Mapping | str | os.PathLike)):
        raise ValueError(f"a scene is a dict or the path of a .json, and this is a {type(scene).__name__}")
    place = place_of(backend, device, threads)
    with tempfile.TemporaryDirectory() as folder, place._watcher() as watcher:
        table = pathlib.Path(folder, "history.csv")
        flags: dict[str, Any] = {
            "scene": scene,
            "steady": steady,
            "tolerance": tolerance,
            "cell": cell,
            "refine": refine,
        }
        flags |= {"accuracy": accuracy, "slice": _slices(slice)}
        native = _native.heat(place._session, watcher, dumps(flags | plate | {"history": table}))
        history = table.read_bytes() if table.exists() else None
    picture = {"colours": colours, "range": range, "isotherms": isotherms, "scale": scale, "slice": slice}
    solved = Heat(native, history, picture, place)
    solved._write(solved.save, output)
    return solved
