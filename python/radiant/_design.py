"""`design`, and the figures that it gives."""

from . import _native
from ._image import Window
from ._json import Path, Paths, dumps
from ._place import Place, place_of
from ._results import Result
from ._tasks import Task, document


class Design(Result):
    """A radar's figures. The attributes are what `radiant design --json` prints.

    `swath` has the resolution, the NESZ and the ambiguity ratios at each of some points across the swath.
    """

    def __init__(self, native: _native.Design, place: Place) -> None:
        super().__init__(native.summary, place)
        self._native = native

    def __repr__(self) -> str:
        band = f"{self.bandwidth_hz / 1e6:.4g} MHz at {self.centre_freq_hz / 1e9:.4g} GHz"
        return f"<radiant.Design of {band}, over a swath of {self.swath_width_m:.0f} m>"

    def save(self, path: Path, *more: Path) -> None:
        """Writes a picture of the figures, as .png or .svg."""
        with self._place._watcher() as watcher:
            for own in (path, *more):
                self._native.save(self._place._session, watcher, own)

    def _repr_png_(self) -> bytes:
        return self._file("design.png", self.save)


def design(
    task: Task,
    repeat: Task | None = None,
    *,
    channel: str | None = None,
    window: Window = "none",
    beam: float | None = None,
    class_: int | None = None,
    output: Paths = None,
) -> Design:
    """Finds a radar's resolution, sensitivity, ambiguities and timing, as `radiant design` does.

    Args:
        task: The radar and its pulses. Any targets are not read.
        repeat: A second pass over the same ground, for the baseline between the two.
        channel: Describe the channel of this name. The default is the first.
        window, beam: As for `focus`.
        class_: Find the ambiguity ratios over ground of this one of the task's classes.
        output: Files to save the picture to.
    """
    place = place_of("cpu")
    tasks = document(task, place), None if repeat is None else document(repeat, place)
    flags = dumps({"channel": channel, "window": window, "beam": beam, "class_": class_})
    with place._watcher() as watcher:
        figures = Design(_native.design(place._session, watcher, *tasks, flags), place)
    figures._write(figures.save, output)
    return figures
