"""Hands a task to the library: its dict as JSON, and its tables and rasters as they are in memory."""

import json
import os
import pathlib
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import check_labels, on_host
from ._json import Path, dumps
from ._place import Place

Task: TypeAlias = Mapping[str, Any] | Path
"""The dict of a task.json, or the path of one."""

_Table: TypeAlias = tuple[NDArray[Any], int] | list[tuple[str, NDArray[Any]]]


def init(kind: str = "points", folder: Path = ".") -> pathlib.Path:
    """Writes a working task and its files, as `radiant init` does, and returns the path of its task.json.

    `radiant init --help` lists the kinds. Nothing in the folder is overwritten.
    """
    return _native.init(dumps(kind), folder)[0]


def schema() -> dict[str, Any]:
    """The JSON Schema of a task, which describes each of its keys."""
    return dict(json.loads(_native.schema()))


def document(task: Task, place: Place) -> _native.Document:
    if isinstance(task, str | os.PathLike):
        return _native.Document.of_file(task)
    if not isinstance(task, Mapping):
        raise ValueError(f"a task is a dict or the path of a task.json, and this is a {type(task).__name__}")  # noqa: TRY004
    arrays: list[tuple[str, _Table]] = []

    def swap(key: str, value: Any, name: str) -> tuple[str, str] | None:
        if (key == "points" or key in _native.TABLE_KEYS) and _is_table(value):
            arrays.append((name, _table(value, name, place)))
            # `points` is the rows of what `file` would name.
            return "file" if key == "points" else key, name
        if key in _native.RASTER_KEYS and _is_raster(value):
            arrays.append((name, _raster(value, name, place)))
            return key, name
        if name == "targets" and any(map(_is_raster, value if isinstance(value, list) else [value])):
            raise ValueError('targets: an array goes in an entry of the list, as [{"points": array}]')
        if key == "displacement" and _is_raster(value):
            raise ValueError(f'{name}: an array needs its direction, as {{"up_m": array}}')
        return None

    return _native.Document(dumps(task, swap), arrays)


def _is_table(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and not isinstance(value[0], Mapping | str)
    return not (value is None or isinstance(value, str | os.PathLike | int | float))


def _is_raster(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and not isinstance(value[0], str | os.PathLike)
    return len(getattr(value, "shape", ())) > 0


def _table(table: Any, name: str, place: Place) -> _Table:
    # A dict's keys, or the columns of pyarrow, and of pandas or Polars.
    headings = (
        table
        if isinstance(table, Mapping)
        else getattr(table, "column_names", getattr(table, "columns", None))
    )
    if headings is None:
        given, table = type(table).__name__, _array(table, name, place)
        headings = table.dtype.names
        if headings is None and (table.dtype.kind == "b" or table.ndim == 0):
            found = "an array of booleans" if table.ndim else f"a {given}"
            raise ValueError(f"{name}: give an array or a table of numbers, and not {found}")
        if headings is None and table.ndim < 2:
            raise ValueError(f"{name}: a plain array must be N x 3, and this one is {list(table.shape)}")
        if headings is None:
            return _numbers(table), table.shape[-1]
    if len(set(headings)) < len(headings):
        raise ValueError(f"{name}: two columns have one name")
    if len({table[heading].dims for heading in headings if getattr(table[heading], "dims", ())}) > 1:
        raise ValueError(f"{name}: the columns must have the same dimensions, in the same order")
    columns = [(str(heading), _array(table[heading], f"{name}.{heading}", place)) for heading in headings]
    shapes = {column.shape for _, column in columns if column.ndim}
    if len(shapes) > 1:
        found = ", ".join(f"`{heading}` {list(column.shape)}" for heading, column in columns if column.ndim)
        raise ValueError(f"{name}: the columns must have one shape, or be single numbers, and are {found}")
    shape = shapes.pop() if shapes else ()
    return [(heading, _numbers(np.broadcast_to(column, shape))) for heading, column in columns]


def _raster(raster: Any, name: str, place: Place) -> _Table:
    check_labels(raster, name)
    values = _array(raster, name, place)
    if values.ndim != 2:
        raise ValueError(
            f"{name}: a raster has rows and columns, and this has the shape {list(values.shape)}"
        )
    return _numbers(values), values.shape[1]


def _array(value: Any, name: str, place: Place) -> NDArray[Any]:
    try:
        return on_host(value, place)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def _numbers(values: NDArray[Any]) -> NDArray[Any]:
    """The values in one dimension, as the library can read them. It is the same memory where that is possible."""
    if values.dtype.kind in "bO" or values.dtype.kind == "f" and values.dtype.itemsize not in (4, 8):
        try:
            values = values.astype(np.float64)
        except (TypeError, ValueError):
            # The library refuses such a column only if it is one that is read.
            values = np.zeros(values.shape, object)
    values = np.asarray(values).reshape(-1)
    return values if values.strides[0] >= values.itemsize else values.copy()
