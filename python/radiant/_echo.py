"""`simulate`, and the echo that it gives."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._json import Path, Paths, dumps, paths
from ._place import Backend, Device, Place, place_of
from ._results import Axes, Batch, ComplexResult, each
from ._tasks import Task, document

Method: TypeAlias = Literal["auto", "fast", "direct"]


class Echo(ComplexResult):
    """Complex64 samples of the shape (pulses, frequencies), or with a waveform (pulses, raw samples).

    A task with `channels` has an axis for them in front. The attributes are what `radiant rfpc --json`
    prints, such as `pulses`, `method`, `verify`, `compute_s` and `warnings`.
    """

    def __init__(self, native: _native.Echo, place: Place) -> None:
        super().__init__(native, place)
        self._native = native

    @property
    def axes(self) -> Axes:
        """`channel`; `time_s`, or `pulse` if the pulses have no times; and `freq_hz` or `fast_time_s`."""
        times_s, (name, first, step) = self._native.track()[:, 3], self._native.columns()
        channels = {"channel": np.array(self.channels)} if len(self.shape) == 3 else {}
        pulses = {"pulse": np.arange(len(times_s))} if np.isnan(times_s).any() else {"time_s": times_s}
        return {**channels, **pulses, name: first + step * np.arange(self.shape[-1])}

    @property
    def positions(self) -> NDArray[np.float64]:
        """The transmitter's x, y and z at each pulse, where it is reported to be."""
        return self._native.track()[:, :3]

    def save(self, path: Path, *more: Path) -> None:
        """Writes .npy, .cphd, or a range-compressed picture as .png. Raw samples also go to .crsd and .json."""
        samples = self._samples or _native.Samples(self._on_host())
        with self._place._watcher() as watcher:
            self._native.save(self._place._session, watcher, samples, [path, *more])

    def _repr_png_(self) -> bytes | None:
        return self._file("echo.png", self.save) if self._samples else self._output_picture()


class _Flags(TypedDict, total=False):
    output: Paths
    method: Method
    tolerance: float
    memory: int | str | None
    resume: bool
    no_checkpoint: bool
    verify: int | None
    dry_run: bool
    shard: str | None
    backend: Backend
    device: Device
    threads: int | None


@overload
def simulate(task: Task, **flags: Unpack[_Flags]) -> Echo: ...  # type: ignore[overload-overlap]
@overload
def simulate(task: Sequence[Task], **flags: Unpack[_Flags]) -> Batch[Echo]: ...
def simulate(
    task: Task | Sequence[Task],
    *,
    output: Paths = None,
    method: Method = "auto",
    tolerance: float = 1e-5,
    memory: int | str | None = None,
    resume: bool = False,
    no_checkpoint: bool = False,
    verify: int | None = None,
    dry_run: bool = False,
    shard: str | None = None,
    backend: Backend = "auto",
    device: Device = None,
    threads: int | None = None,
) -> Echo | Batch[Echo]:
    """Simulates the echo of a task, as `radiant rfpc` does.

    Args:
        task: The dict of a task.json, or its path. `points` may be an N x 3 array, a structured array, a dict
            of columns or a data frame, and a terrain's `dem` an array. A list of tasks gives a `Batch`.
        output: Files that the echo goes to as it is computed, in place of memory: .npy, .cphd, .png, and for
            raw samples .crsd and .json. The work so far is kept in a checkpoint beside them.
        method: How the sum is formed. Each keeps to the tolerance.
        tolerance: The largest relative error of a pulse, from 1e-6 to 0.1.
        memory: The most working memory to take, in bytes or as "2GiB". It never changes the result.
        resume: Compute only what the checkpoint lacks.
        no_checkpoint: Write `output` directly.
        verify: Compute so many random samples again by the plain sum in f64. `Echo.verify` has their error.
        dry_run: Compute nothing, and give only `design`, `estimated_s`, `working_bytes` and the like.
        shard: Do share "I/N" of `output`, or "auto" to take that and the card from srun or mpirun.
        backend: "auto" is the GPU if one can do the job, and otherwise the CPU. It may be a `Simulator`.
        device: The card, counting from 0. With `output` it may be a list of cards, or "all".
        threads: CPU threads. The default is one for each core.
    """
    is_batch, outputs = isinstance(task, list | tuple), paths(output)
    if is_batch and outputs:
        raise ValueError("the echoes of a batch cannot share an `output`: save each of them")
    if shard == "auto" and device is None and not isinstance(backend, Place):
        device = _native.card_of_launcher()
    place = place_of(backend, device, threads)
    flags = {
        "output": outputs,
        "method": method,
        "tolerance": tolerance,
        "memory": None if memory is None else str(memory),
        "resume": resume,
        "no_checkpoint": no_checkpoint,
        "verify": verify,
        "dry_run": dry_run,
        "shard": shard,
    }
    documents = each(task, lambda task: document(task, place))
    with place._watcher() as watcher:
        echoes = [
            Echo(echo, place) for echo in _native.simulate(place._session, watcher, documents, dumps(flags))
        ]
    return Batch(echoes, place) if is_batch else echoes[0]
