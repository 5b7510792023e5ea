"""What the checks of raw samples share: an L-band satellite over a scene that has no symmetry."""

import json
import subprocess
from pathlib import Path

import numpy as np

LIGHT = 299_792_458.0
ORIGIN = {"lat_deg": -33.9, "lon_deg": 151.2, "height_m": 40.0}
# The last is a kilometre out.
TARGETS = np.array([[0.0, 0, 0], [310, 120, 0], [-470, 400, 25], [820, -580, 0]])
RCS = np.array([1.0, 4, 3, 2])
PHASES = np.array([0.0, 1.1, -2.3, 2.9])

CHIRP = {
    "waveform": "up-chirp",
    "centre_freq_hz": 1.257e9,
    "bandwidth_hz": 2e7,
    "pulse_length_s": 2e-5,
    "sample_rate_hz": 2.4e7,
    "power_w": 4000,
}


def points(places: np.ndarray) -> list[dict]:
    """The targets' strengths and phases, at these places."""
    rows = zip(places, RCS, PHASES)
    return [{"points": [dict(zip("xyz", at), rcs_m2=rcs, phase_rad=rad) for at, rcs, rad in rows]}]


def orbit(count: int, prf_hz: float, squint_deg: float = 0) -> dict:
    path = {"altitude_m": 700e3, "inclination_deg": 98, "incidence_deg": 35}
    pointing = {"stripmap": {"side": "right", "squint_deg": squint_deg}}
    return {"orbit": path, "count": count, "prf_hz": prf_hz, "pointing": pointing}


SATELLITE = {
    "origin": ORIGIN,
    "radar": CHIRP,
    "range": {"near_m": 833_000, "far_m": 837_000},
    "antenna": {"aperture": {"length_m": 10, "height_m": 3}},
    "pulses": orbit(1600, 1523),
    "targets": points(TARGETS),
}


def simulate(radiant: str, stem: Path, task: dict, *suffixes: str) -> None:
    """Writes a task's echo, with each of these suffixes."""
    path = stem.with_suffix(".task.json")
    path.write_text(json.dumps(task))
    outputs = [f"--output={stem}{suffix}" for suffix in suffixes]
    subprocess.run([radiant, "rfpc", path, *outputs, "--backend=cpu"], check=True, stdout=subprocess.DEVNULL)
