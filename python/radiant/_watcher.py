"""Shows what the library says while it works: its warnings, and its progress."""

import os
import sys
import time
import warnings
from types import TracebackType
from typing import Self

# Work that ends sooner shows no bar.
_QUIET_S = 1.0
_BAR_LEN = 24


class RadiantWarning(UserWarning):
    """Something that Radiant allows, but that is probably not meant."""


def warn(text: str) -> None:
    """Warns at the line that called into the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, RadiantWarning, stacklevel=level)


class Watcher:
    """Follows one call. A terminal and a notebook get a bar, and a log gets a line now and then."""

    def __init__(self, shows_progress: bool) -> None:
        self._shows_progress = shows_progress
        self._start = time.monotonic()
        self._width = 0
        self._said: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._clear()

    def warn(self, text: str) -> None:
        # The scenes of a batch often share a warning.
        if text not in self._said:
            self._said.add(text)
            self._clear()
            warn(text)

    def show(self, share: float, text: str, is_line_due: bool) -> None:
        if not self._shows_progress or sys.stderr is None:
            return
        if not (sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")):
            if is_line_due:
                print(f"progress: {text}", file=sys.stderr, flush=True)
        elif time.monotonic() - self._start > _QUIET_S:
            line = f"[{'#' * round(share * _BAR_LEN):{_BAR_LEN}}] {text}"
            self._width = max(self._width, len(line))
            print(f"\r{line:{self._width}}", end="", file=sys.stderr, flush=True)

    def _clear(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)
            self._width = 0
