"""Takes the arrays of NumPy and of other libraries, wherever they are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._place import Place

# DLPack's numbers for kinds of memory.
CPU, CUDA, _CUDA_MANAGED = 1, 2, 13

# The names that the axes of a labelled array commonly have.
_NORTHINGS = {"y", "y_m", "lat", "latitude", "north", "northing"}
_EASTINGS = {"x", "x_m", "lon", "longitude", "east", "easting"}
_ROWS = _NORTHINGS | {"time_s", "pulse"}
_COLUMNS = _EASTINGS | {"freq_hz", "fast_time_s"}


def card_of(array: Any) -> int | None:
    """The number of the card that has an array."""
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return None
    kind, number = array.__dlpack_device__()
    return int(number) if kind in (CUDA, _CUDA_MANAGED) else None


def on_host(array: Any, place: Place) -> NDArray[Any]:
    """The same values in NumPy. Those that are masked become NaN."""
    card = card_of(array)
    if card is not None:
        return _copied(_borrow(array, card, place), place)
    if isinstance(array, np.ma.MaskedArray) and array.dtype.kind in "iufc":
        return np.ma.filled(array.astype(np.result_type(array.dtype, np.float32)), np.nan)
    if hasattr(array, "__dlpack__") and not hasattr(array, "__array__"):
        array = np.from_dlpack(array)
    return np.asarray(array)


def check_labels(array: Any, name: str) -> None:
    """Refuses an xarray or a data frame whose labels say that it is transposed, or a mirror image of a map."""
    if hasattr(array, "dims") and hasattr(array, "indexes"):
        axes = [(dim, array.indexes.get(dim)) for dim in array.dims]
    elif hasattr(array, "index") and hasattr(array, "columns"):
        axes = [(index.name, index) for index in (array.index, array.columns)]
    else:
        return
    if len(axes) < 2:
        return
    (row, of_rows), (column, of_columns) = [(str(axis).lower(), labels) for axis, labels in axes[-2:]]
    if row in _COLUMNS or column in _ROWS:
        raise ValueError(f"{name} has `{row}` along its rows and `{column}` along its columns: transpose it")
    if row in _NORTHINGS and of_rows is not None and not of_rows.is_monotonic_decreasing:
        raise ValueError(f"{name} must have its northern row first: sort it so that `{row}` descends")
    if column in _EASTINGS and of_columns is not None and not of_columns.is_monotonic_increasing:
        raise ValueError(f"{name} must have its western column first: sort it so that `{column}` ascends")


def complex_samples(array: Any, name: str, place: Place) -> _native.Samples:
    """An echo or an image, which is borrowed if it is complex64 in C's order, and otherwise copied."""
    check_labels(array, name)
    card = card_of(array)
    borrowed = None if card is None else _borrow(array, card, place)
    if borrowed and (samples := borrowed.samples()):
        return samples
    values = _copied(borrowed, place) if borrowed else on_host(array, place)
    if values.dtype.kind != "c":
        found = f"an array of {values.dtype}" if values.ndim else f"a {type(array).__name__}"
        raise ValueError(f"{name} must be a complex array or a path, and is {found}")
    return _native.Samples(np.require(values, np.complex64, ["C", "A", "E"]))


def _borrow(array: Any, card: int, place: Place) -> _native.Borrowed:
    def lend(stream: int) -> Any:
        try:
            return array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:
            # A library from before DLPack 1.0.
            return array.__dlpack__(stream=stream)

    return _native.borrow(place._session, card, lend)


def _copied(array: _native.Borrowed, place: Place) -> NDArray[Any]:
    return np.ndarray(array.shape, array.dtype, array.bytes(place._session), array.offset, array.strides)
