"""Where a call runs."""

import atexit
from collections.abc import Sequence
from typing import Literal, TypeAlias, Union

from . import _native
from ._json import dumps
from ._watcher import Watcher, warn

Device: TypeAlias = int | Sequence[int] | Literal["all"] | None
Backend: TypeAlias = Union[Literal["auto", "gpu", "cpu"], "Place"]

atexit.register(_native.wait_for_all)


class Place:
    """An open card or the CPU, and some threads."""

    def __init__(
        self,
        backend: Literal["auto", "gpu", "cpu"] = "auto",
        *,
        device: Device = None,
        threads: int | None = None,
        progress: bool = True,
    ) -> None:
        self._session = _native.Session(_flags(backend, device, threads))
        self._progress = progress
        if self._session.notice:
            warn(self._session.notice)

    @property
    def backend(self) -> Literal["gpu", "cpu"]:
        """Which of the two it runs on."""
        return "cpu" if self._session.card is None else "gpu"

    @property
    def device(self) -> str:
        """The card's name, or the CPU's count of threads."""
        return self._session.name

    def _watcher(self) -> Watcher:
        return Watcher(self._progress)


# Those of the calls that were given no Simulator, by their flags. They last as long as the process.
_shared: dict[str, Place] = {}


def place_of(backend: Backend, device: Device = None, threads: int | None = None) -> Place:
    if isinstance(backend, Place):
        if device is not None or threads is not None:
            raise ValueError("a Simulator has its own device and threads: give them when you make it")
        return backend
    flags = _flags(backend, device, threads)
    if flags not in _shared:
        _shared[flags] = Place(backend, device=device, threads=threads)
    return _shared[flags]


def _flags(backend: str, device: Device, threads: int | None) -> str:
    if isinstance(device, str) and device != "all" or device in ([], ()):
        raise ValueError('device: give the number of a card, a list of such, or "all"')
    cards = [] if device == "all" else device if isinstance(device, Sequence) else [device or 0]
    return dumps({"backend": backend, "device": cards, "threads": threads})
