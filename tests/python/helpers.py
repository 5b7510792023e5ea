"""Small tasks, the formulas of the manual in NumPy, and the command."""

import json
import os
import subprocess
import sys
import textwrap

import numpy as np

LIGHT = 299_792_458.0
POINTS = np.array([[12.0, -7, 0], [-20, 15, 0], [3, 4, 0]])
GRID = {"extent": (-24, 16, -12, 20), "spacing": 0.5}
GRID_FLAGS = ["--extent=-24,16,-12,20", "--spacing=0.5"]
TIMES = {"compute_s", "total_s", "pairs_per_s", "seconds", "frames_per_s", "estimated_s"}


def task(points=POINTS, **changes):
    line = {"middle": [-4000, 0, 3000], "velocity_m_per_s": [0, 100, 0]}
    return {
        "origin": {"lat_deg": 46, "lon_deg": 7},
        "amplitude": "field",
        "radar": {"start_freq_hz": 9.6e9, "step_freq_hz": 1.5e6, "freq_count": 96, "power_w": 100},
        "range": {"reference_point": [0, 0, 0]},
        "pulses": {"line": line, "count": 128, "prf_hz": 200},
        "targets": [{"points": points}],
    } | changes


def rows(points=POINTS):
    return [dict(zip("xyz", point)) for point in points.tolist()]


def saved(task, name="task.json"):
    with open(name, "w") as file:
        json.dump(task, file)
    return name


def hill(side=41):
    """Heights over 80 m by 60 m that differ in all four corners, with their x and y."""
    x, y = np.meshgrid(np.linspace(-40, 40, side + 10), np.linspace(30, -30, side))
    return 0.1 * x + 0.05 * y + 3 * np.exp(-((x - 10) ** 2 + (y - 8) ** 2) / 200), x, y


def terrain_task(dem, **settings):
    terrain = {"dem": dem, "spacing_m": 0.5, "extent": {"x_m": [-40, 40], "y_m": [-30, 30]}} | settings
    return task(targets=[{"terrain": terrain}], classes={1: [-10, 0, 0, 0, 0, 0], 2: [-25, 0, 0, 0, 0, 0]})


def reference_echo(points, rcs_m2=1.0):
    """That of `task`."""
    freq_hz = 9.6e9 + 1.5e6 * np.arange(96)
    antenna = np.array([-4000, 0, 3000]) + np.outer((np.arange(128) - 63.5) / 200, [0, 100, 0])
    range_m = np.linalg.norm(antenna[:, None] - points, axis=2)
    amplitude = np.sqrt(100 * rcs_m2 * (LIGHT / freq_hz.mean()) ** 2 / ((4 * np.pi) ** 3 * range_m**4))
    beyond_m = range_m - np.linalg.norm(antenna, axis=1, keepdims=True)
    return (amplitude[..., None] * np.exp(-4j * np.pi * beyond_m[..., None] * freq_hz / LIGHT)).sum(axis=1)


def distance(found, expected):
    found, expected = (np.asarray(array).astype(complex) for array in (found, expected))
    assert found.shape == expected.shape
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def run_command(*arguments):
    program = os.path.join(os.path.dirname(sys.executable), "radiant")
    start = [program] if os.path.exists(program) else [sys.executable, "-m", "radiant"]
    return subprocess.run([*start, *arguments], capture_output=True, text=True, check=False)


def command(*arguments):
    """The summary that it prints."""
    done = run_command(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def untimed(summary, *others):
    return {key: value for key, value in summary.items() if key not in {*TIMES, *others}}


def script(code, **options):
    """A new Python that runs some code, and can import this file. One that hangs is ended."""
    path = os.pathsep.join([os.path.dirname(__file__), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"PYTHONPATH": path}
    arguments = [sys.executable, "-u", "-c", "import signal; signal.alarm(150)\n" + textwrap.dedent(code)]
    return subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, env=environment, **options)


def printed_by(code):
    with script(code) as process:
        try:
            printed, _ = process.communicate(timeout=120)
        finally:
            process.kill()
    assert process.returncode == 0
    return printed.strip()
