"""Turns Python's and NumPy's values into the JSON that the library reads."""

import contextlib
import datetime
import json
import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

Path: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = Path | Sequence[Path] | None

# Is shown a key, its value and its place, and may return another key and a plain value for them.
Swap: TypeAlias = Callable[[str, Any, str], tuple[str, str] | None]

_encode = json.JSONEncoder(allow_nan=False).encode


def dumps(value: Any, swap: Swap | None = None) -> str:
    if swap is None:
        # Most keyword arguments are plain already.
        with contextlib.suppress(TypeError, ValueError):
            return _encode(value)
    try:
        return _encode(_plain(value, "", swap))
    except RecursionError:
        raise ValueError("a dict or a list holds itself") from None


def paths(given: Paths) -> list[Path]:
    """The values of a flag that may be repeated."""
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]  # type: ignore[list-item]


def _plain(value: Any, place: str, swap: Swap | None) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError(f"{place}: {value} is not a finite number")
        return value
    if isinstance(value, list | tuple | range):
        return [_plain(item, f"{place}[{i}]", swap) for i, item in enumerate(value)]
    if isinstance(value, Mapping):
        return _plain_dict(value, place, swap)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, complex):
        return _plain([value.real, value.imag], place, swap)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, np.datetime64):
        return str(value)
    if isinstance(value, np.longdouble):
        return _plain(float(value), place, swap)
    if hasattr(value, "tolist") and not isinstance(value, np.clongdouble):
        return _plain(value.tolist(), place, swap)
    raise ValueError(f"{place or 'the value'}: a {type(value).__name__} cannot stand here")


def _plain_dict(entries: Mapping[Any, Any], place: str, swap: Swap | None) -> dict[str, Any]:
    plain = {}
    for key, value in entries.items():
        name = str(key)
        own = f"{place}.{name}" if place else name
        name, value = swap and swap(name, value, own) or (name, _plain(value, own, swap))
        if name in plain:
            raise ValueError(f"{own}: this and another key of {place or 'the task'} both give `{name}`")
        plain[name] = value
    return plain
