"""Small scenes from Python, each with new targets, and the time that `import radiant` takes.

python benches/chips.py
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import radiant

TARGETS = 20_000
GRID: dict[str, Any] = {"extent": (-12.8, 12.6, -12.8, 12.6), "spacing": 0.2}
rng = np.random.default_rng(1)


def new_targets() -> np.ndarray:
    return rng.uniform(-8, 8, (TARGETS, 3)) * [1, 1, 0.1]


def chip(points: np.ndarray) -> dict[str, Any]:
    line = {"middle": [-4000, 0, 1200], "velocity_m_per_s": [0, 100, 0]}
    return {
        "origin": {"lat_deg": 0, "lon_deg": 0},
        "amplitude": "field",
        "range": {"reference_point": [0, 0, 0]},
        "radar": {"start_freq_hz": 9.3e9, "step_freq_hz": 2.3e6, "freq_count": 256, "power_w": 1000},
        "pulses": {"line": line, "count": 256, "prf_hz": 115, "pointing": {"stripmap": {}}},
        "targets": [{"points": points}],
        "classes": {1: [-20.0, 15.0, 2.5, 1.0, 5.0, -2.0]},
    }


def median_s(count: int, rounds: int, work: Callable[[list[np.ndarray]], object]) -> float:
    """Drawing the targets is not timed. All else is, up to freeing the results."""
    seconds = []
    for _ in range(1 + rounds):
        scenes = [new_targets() for _ in range(count)]
        start = time.perf_counter()
        work(scenes)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])


def import_s(statement: str) -> float:
    timed = f"import time; start = time.perf_counter(); {statement}; print(time.perf_counter() - start)"
    return statistics.median(float(subprocess.check_output([sys.executable, "-c", timed])) for _ in range(7))


def main() -> None:
    simulator = radiant.Simulator()

    def one(scenes: list[np.ndarray]) -> np.ndarray:
        return np.asarray(simulator.focus(simulator.simulate(chip(scenes[0])), **GRID))

    def batch(scenes: list[np.ndarray]) -> np.ndarray:
        return np.asarray(simulator.focus(simulator.simulate([chip(points) for points in scenes]), **GRID))

    points = new_targets()
    echo = simulator.simulate(chip(points), verify=200)
    image = simulator.focus(echo, verify=200, **GRID)
    assert echo.verify.rms_error < echo.tolerance and image.verify.rms_error < image.tolerance
    assert np.array_equal(one([points]), image) and np.array_equal(batch([new_targets(), points])[1], image)
    print(f"On {simulator.device}: errors of {echo.verify.rms_error:.1e} and {image.verify.rms_error:.1e}")

    for statement in ("import radiant", "import numpy", "from radiant import *"):
        print(f"{statement:21} {1e3 * import_s(statement):8.0f} ms")
    is_on_card = simulator.backend == "gpu"
    print(f"one chip              {1e3 * median_s(1, 300 if is_on_card else 21, one):8.2f} ms")
    for count in (16, 64, 256) if is_on_card else (16,):
        print(f"batches of {count:<10} {count / median_s(count, 9, batch):8.0f} chips/s")


if __name__ == "__main__":
    main()
