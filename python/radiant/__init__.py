"""Simulates and focuses synthetic-aperture radar, on a GPU or on the CPU.

    echo = radiant.simulate(task)        # the dict of a task.json, or its path
    image = radiant.focus(echo)
    numpy.asarray(image), torch.from_dlpack(image), image.save("image.tif")

Each function does what the command of its name does. The flags are keyword arguments, and what `--json`
prints is the attributes of the result. Bad input raises ValueError, a file that cannot be read or written
OSError, and anything else RuntimeError. Notices are warnings of the category RadiantWarning.
"""

import importlib
from typing import TYPE_CHECKING, Any

from ._native import VERSION as __version__

if TYPE_CHECKING:
    from ._design import Design, design
    from ._echo import Echo, simulate
    from ._frames import Frames, frames
    from ._heat import Heat, heat
    from ._image import Image, focus
    from ._interferogram import Interferogram, interfere
    from ._rcs import CrossSections, rcs
    from ._results import Batch
    from ._simulator import Simulator
    from ._tasks import Task, init, schema
    from ._watcher import RadiantWarning
else:
    # NumPy is imported with the first of these that is used, so that the command starts without it.
    _MODULES = {
        "_design": ("Design", "design"),
        "_echo": ("Echo", "simulate"),
        "_frames": ("Frames", "frames"),
        "_heat": ("Heat", "heat"),
        "_image": ("Image", "focus"),
        "_interferogram": ("Interferogram", "interfere"),
        "_rcs": ("CrossSections", "rcs"),
        "_results": ("Batch",),
        "_simulator": ("Simulator",),
        "_tasks": ("Task", "init", "schema"),
        "_watcher": ("RadiantWarning",),
    }

    def __getattr__(name: str) -> Any:
        for module, names in _MODULES.items():
            if name in names:
                return globals().setdefault(
                    name, getattr(importlib.import_module(f".{module}", __name__), name)
                )
        raise AttributeError(f"module 'radiant' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Batch",
    "CrossSections",
    "Design",
    "Echo",
    "Frames",
    "Heat",
    "Image",
    "Interferogram",
    "RadiantWarning",
    "Simulator",
    "Task",
    "__version__",
    "design",
    "focus",
    "frames",
    "heat",
    "init",
    "interfere",
    "rcs",
    "schema",
    "simulate",
]
