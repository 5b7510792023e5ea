"""What all results have in common."""

import functools
import json
import os
import pathlib
import tempfile
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, NoReturn, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._arrays import CPU, CUDA
from ._json import Path, Paths, paths
from ._place import Place

Axes: TypeAlias = dict[str, NDArray[Any]]


class Fields(dict[str, Any]):
    """An object of a summary, whose keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"there is no `{name}`, only {', '.join(self)}") from None


class Result:
    """What a function gives. The keys of `summary` are its attributes."""

    def __init__(self, summary: str, place: Place) -> None:
        self._summary = summary
        self._place = place

    @functools.cached_property
    def summary(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        summary: Fields = json.loads(self._summary, object_hook=Fields)
        return summary

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self.summary:
            is_numpys = isinstance(self, Array) and not name.startswith("_") and hasattr(np.ndarray, name)
            hint = ", but its numpy.asarray has" if is_numpys else ""
            raise AttributeError(f"{type(self).__name__} has no `{name}`{hint}")
        return self.summary[name]

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self.summary]

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            f"radiant.{type(self).__name__} cannot be pickled: pass on its numpy.array or its `summary`"
        )

    def _write(self, save: Callable[[Path], None], output: Paths) -> None:
        """Saves to each file of the keyword `output`, and lists them in the summary."""
        for path in paths(output):
            save(path)
        self.summary["outputs"] = [str(path) for path in paths(output)]

    def _file(self, name: str, save: Callable[[pathlib.Path], None]) -> bytes:
        """The bytes that `save` writes under a name."""
        with tempfile.TemporaryDirectory() as folder:
            path = pathlib.Path(folder, name)
            save(path)
            return path.read_bytes()


class Array:
    """Values that NumPy takes, and any library that speaks DLPack."""

    _place: Place

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the array."""
        return self._on_host().shape

    def _on_host(self) -> NDArray[Any]:
        """The values themselves, or a copy of those on a card."""
        raise NotImplementedError

    def _on_card(self) -> _native.Samples | None:
        return None

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False and self._on_card():
            raise ValueError("the values are on a card, so NumPy can only have a copy")
        values = self._on_host()
        if copy:
            return values.astype(dtype or values.dtype, copy=not self._on_card())
        # A change would reach the result on the CPU, and not on a card.
        values = values.view()
        values.flags.writeable = False
        return values

    def __dlpack_device__(self) -> tuple[int, int]:
        samples = self._on_card()
        return (CUDA, samples.card or 0) if samples else (CPU, 0)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Shares the memory. Radiant has finished with it, so `stream` need wait for nothing."""
        samples, own = self._on_card(), self.__dlpack_device__()
        wanted = own if dl_device is None else (int(dl_device[0]), dl_device[1])
        if samples and wanted == own:
            return samples.dlpack(max_version, bool(copy))
        if wanted != (CPU, 0) or samples and copy is False:
            raise BufferError(
                f"the values are on the DLPack device {own}, and cannot be shared with {wanted}"
            )
        values = self._on_host().copy() if copy and not samples else self._on_host()
        return (
            values.__dlpack__(max_version=max_version)
            if max_version and _HAS_VERSIONS
            else values.__dlpack__()
        )


_HAS_VERSIONS = np.lib.NumpyVersion(np.__version__) >= "2.1.0"


class ArrayResult(Result, Array):
    """A result that is an array."""

    @property
    def axes(self) -> Axes:
        """The name and the values of each axis of the array, in order. xarray takes them as `coords`."""
        raise NotImplementedError

    def __repr__(self) -> str:
        sides = ", ".join(f"{name}: {side}" for name, side in zip(self.axes, self.shape, strict=True))
        samples = self._on_card()
        return f"<radiant.{type(self).__name__} ({sides}){f' on card {samples.card}' if samples else ''}>"


class ComplexResult(ArrayResult):
    """An echo or an image, which stays on the card that made it, or else went to files."""

    def __init__(self, native: _native.Echo | _native.Image, place: Place) -> None:
        super().__init__(native.summary, place)
        self._samples = native.samples
        self._shape = tuple(native.shape)
        # The current folder may change, and so may the files.
        names = () if self._samples else self.summary.get("outputs", ())
        self._files = {pathlib.Path(name).absolute(): _state(name) for name in names}

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the array."""
        return self._shape

    def _on_card(self) -> _native.Samples | None:
        return self._samples if self._samples and self._samples.card is not None else None

    def _on_host(self) -> NDArray[Any]:
        if self._samples:
            return self._samples.numpy(self._place._session)
        return np.asarray(np.load(self._output(".npy"), mmap_mode="c"))

    def _output(self, *suffixes: str) -> pathlib.Path:
        """The file that it went to, in the first of these formats."""
        name = type(self).__name__.lower()
        for suffix in suffixes:
            for path in self._files:
                if path.suffix.lower() == suffix:
                    if _state(path) != self._files[path]:
                        raise ValueError(
                            f"{path} has been replaced or removed since this {name} was written to it: give each "
                            "result an `output` of its own"
                        )
                    return path
        if not self._files:
            raise ValueError(f"this {name} has no values: it is a dry run, or one shard of several")
        raise ValueError(f"this {name} is not in memory, and its `output` has no {' or '.join(suffixes)}")

    def _output_picture(self) -> bytes | None:
        unchanged = (path for path, state in self._files.items() if state and _state(path) == state)
        return next((path.read_bytes() for path in unchanged if path.suffix.lower() == ".png"), None)


def _state(path: Path) -> tuple[int, int, int] | None:
    """What changes when a file is written or replaced."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


Item = TypeVar("Item", bound=ComplexResult)


class Batch(Array, Sequence[Item], Generic[Item]):
    """The results of a list of tasks or echoes. If all have one shape, it is also an array of them."""

    def __init__(self, items: list[Item], place: Place) -> None:
        self._items = items
        self._place = place

    def __len__(self) -> int:
        return len(self._items)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> "Batch[Item]": ...
    def __getitem__(self, index: int | slice) -> "Item | Batch[Item]":
        return Batch(self._items[index], self._place) if isinstance(index, slice) else self._items[index]

    def __repr__(self) -> str:
        return f"<radiant.Batch of {len(self)}{f', starting with {self[0]!r}' if self._items else ''}>"

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the array, whose first axis counts the results."""
        shapes = {item.shape for item in self._items}
        if len(shapes) > 1:
            raise ValueError(
                f"the batch has the shapes {min(shapes)} and {max(shapes)}, so it is not one array: images need one "
                "extent and one spacing, and echoes the same counts of pulses and samples"
            )
        return (len(self), *next(iter(shapes), ()))

    @functools.cached_property
    def _stacked(self) -> _native.Samples | None:
        parts = [samples for item in self._items if (samples := item._on_card())]
        return _native.Samples.stack(parts) if len(parts) == self.shape[0] else None

    def _on_card(self) -> _native.Samples | None:
        return self._stacked

    def _on_host(self) -> NDArray[Any]:
        if self._stacked:
            return self._stacked.numpy(self._place._session)
        values = np.empty(self.shape, np.complex64)
        for place, item in zip(values, self._items, strict=True):
            place[...] = item._on_host()
        return values


Made = TypeVar("Made")


def each(given: Any, make: Callable[[Any], Made]) -> list[Made]:
    """What `make` gives for one input, or for each of a batch, in which an error says which."""
    if not isinstance(given, list | tuple | Batch):
        return [make(given)]
    made: list[Made] = []
    try:
        made.extend(make(item) for item in given)
    except ValueError as error:
        raise ValueError(f"batch[{len(made)}]: {error}") from None
    return made
