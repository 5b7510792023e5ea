"""A card that stays open, for many calls."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._echo import simulate
from ._frames import frames
from ._heat import heat
from ._image import focus
from ._place import Place
from ._rcs import rcs


def _method(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function, assigned=("__name__", "__doc__"), updated=())
    def method(self: Place, /, *arguments: Any, **flags: Any) -> Any:
        return function(*arguments, backend=self, **flags)

    # Its first argument is not the function's.
    del method.__wrapped__
    return method


class Simulator(Place):
    """Keeps a card, its kernels, its buffers and some threads from one call to the next.

        simulator = radiant.Simulator()
        images = simulator.focus(simulator.simulate(tasks), extent=(-10, 10, -10, 10), spacing=0.2)

    Its methods are the functions of the same names. A list of small tasks is worked on side by side, which is
    several times as quick as one after another. It gives up its memory once it and its results are deleted.

    Args:
        backend: "auto" is the GPU if one can do the job, and otherwise the CPU. "gpu" never falls back.
        device: The card, counting from 0.
        threads: CPU threads. The default is one for each core.
        progress: Whether long work shows its progress on standard error.
    """

    if TYPE_CHECKING:

        def _declare(self) -> None:
            """Attributes keep the functions' own signatures for a type checker."""
            self.simulate, self.focus, self.rcs, self.heat, self.frames = simulate, focus, rcs, heat, frames

    else:
        simulate, focus, rcs, heat, frames = map(_method, (simulate, focus, rcs, heat, frames))

    def __repr__(self) -> str:
        return f"<radiant.Simulator on {self.device}>"
