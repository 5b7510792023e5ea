"""Simulates and focuses synthetic-aperture radar, on a GPU or on the CPU.

    echo = radiant.simulate(task)        # the dict of a task.json, or its path
    image = radiant.focus(echo)
    numpy.asarray(image), torch.from_dlpack(image), image.save("image.tif")

Each function does what the command of its name does. The flags are keyword arguments, and what `--json`
prints is the attributes of the result. Bad input raises ValueError, a file that cannot be read or written
OSError, and anything else RuntimeError. Notices are warnings of the category RadiantWarning.
"""

from ._design import Design, design
from ._echo import Echo, simulate
from ._frames import Frames, frames
from ._heat import Heat, heat
from ._image import Image, focus
from ._interferogram import Interferogram, interfere
from ._native import VERSION as __version__
from ._results import Batch
from ._simulator import Simulator
from ._tasks import Task, init, schema
from ._watcher import RadiantWarning

__all__ = [
    "Batch",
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
    "schema",
    "simulate",
]
