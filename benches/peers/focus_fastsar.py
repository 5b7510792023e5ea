"""Factorised backprojection by FastSAR, on a card. It needs CuPy and nvcc.

    python focus_fastsar.py FOLDER

FOLDER has echo.npy, and case.json with the track, the band, the spacing, and some pixels with their sums in f64. The warm time is from
host memory to host memory, without the set-up. The process is this script again, from start to exit, with CuPy's
kernels cached. Prints one JSON line for each precision.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import fastsar
import numpy as np

# The largest error of phase that FastSAR allows itself at a level. With this one, its image is at -60 dB.
PMAX = 0.6


def former(folder: Path, precision: str) -> Callable[[np.ndarray], np.ndarray]:
    case = json.loads((folder / "case.json").read_text())
    # FastSAR's rows run along its first axis, which here is south.
    east, north, up = np.array(case["track"]).T
    side, spacing = len(east), case["spacing_m"]
    return fastsar.ImageFormer(
        np.column_stack([-north, east, up]),
        case["start_freq_hz"],
        case["step_freq_hz"],
        *(side, side, side, spacing, spacing),
        pmax=PMAX,
        precision=precision,
        window=False,
        backend="cuda",
    )


def seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return median(once() for _ in range(3))


def measure(folder: Path, precision: str) -> None:
    case, echo = json.loads((folder / "case.json").read_text()), np.load(folder / "echo.npy")
    form, expected = former(folder, precision), np.array(case["sums"]) @ [1, 1j]
    # FastSAR takes the sum over the frequencies, and Radiant their mean.
    found = np.ravel(form(echo))[case["pixels"]] / echo.shape[1]

    def process() -> None:
        (folder / "image.npy").unlink(missing_ok=True)
        subprocess.run([sys.executable, __file__, folder, precision], check=True)

    line = {
        "variant": precision,
        "error": float(np.linalg.norm(found - expected) / np.linalg.norm(expected)),
        "seconds": seconds(lambda: form(echo)),
        "process_seconds": seconds(process),
    }
    print(json.dumps(line))


if __name__ == "__main__":
    files = Path(sys.argv[1])
    if len(sys.argv) > 2:
        np.save(files / "image.npy", former(files, sys.argv[2])(np.load(files / "echo.npy", mmap_mode="r")))
    else:
        measure(files, "float32")
        measure(files, "float16")
