"""Holds Radiant's CPHD against two independent readers: check_cphd.py RADIANT FOLDER.

sarkit checks each file against the standard. That passes a wrong sign or a wrong reference, so
FastSAR also focuses the scene, which has no symmetry, and every target must be where it was put.
"""

import json
import subprocess
import sys
from pathlib import Path

import fastsar
import numpy as np
from sarkit import wgs84

LLH = [-33.9, 151.2, 40.0]
TARGETS = np.array([[0.0, 0, 0], [31, 12, 0], [-17, 40, 6], [8, -26, 0]])
RCS = np.array([1.0, 4, 9, 2])
TO_ECEF = np.stack([wgs84.east(LLH), wgs84.north(LLH), wgs84.up(LLH)])
ORIGIN = wgs84.geodetic_to_cartesian(LLH)


def write_orbit(path):
    """A great circle 600 km up, heading north-east, 300 km from the origin."""
    up = ORIGIN / np.linalg.norm(ORIGIN)
    forward = np.cross(np.cross(up, np.array([0.3, 1, 0]) @ TO_ECEF), up)
    forward /= np.linalg.norm(forward)
    abeam = up * np.cos(0.05) + np.cross(forward, up) * np.sin(0.05)
    rows = ["time,x,y,z"]
    for second in range(0, 60, 5):
        angle = 1.08e-3 * (second - 28)
        x, y, z = 6.972e6 * (abeam * np.cos(angle) + forward * np.sin(angle))
        rows.append(f"2025-06-01T12:00:{second:02},{x},{y},{z}")
    path.write_text("\n".join(rows))


def line(pointing, count):
    path = {"middle": [-4000, 900, 3000], "velocity_m_per_s": [10, 100, 1]}
    return {"line": path, "count": count, "prf_hz": 300, "pointing": pointing}


CASES = {
    "spotlight": {"range": {"reference_point": [5, -3, 1]}, "pulses": line({"spotlight": {}}, 400)},
    "constant-reference": {"range": {"reference_m": 5050}, "pulses": line({"spotlight": {}}, 400)},
    "stripmap": {
        "range": {"reference_m": 5000},
        "antenna": {"aperture": {"length_m": 0.4, "height_m": 0.2}},
        "pulses": line({"stripmap": {"squint_deg": -6.0}}, 800),
    },
    "orbit": {
        "range": {"reference_point": [0, 0, 0]},
        "pulses": {
            "orbit": {"file": "orbit.csv"},
            "count": 400,
            "prf_hz": 250,
            "pointing": {"spotlight": {"side": "left", "squint_deg": 10}},
        },
    },
}


def check_focus(path):
    collection, meta = fastsar.io.read_cphd(str(path), meta=True)
    steps = np.arange(-30, 31) * 0.05
    around = np.stack(np.meshgrid(steps, steps, [0.0], indexing="ij"), axis=-1).reshape(-1, 3)
    ecef = ORIGIN + (TARGETS[:, None] + around) @ TO_ECEF
    image = fastsar.backproject(
        collection["S"],
        meta["tx"],
        collection["fmin"],
        collection["df"],
        (ecef - meta["origin"]) @ meta["R"].T,
        rcv=meta["rcv"],
        ref=meta["ref"],
        backend="cpu",
        window=False,
    )
    missed_m = np.linalg.norm(around[np.abs(image).argmax(axis=1)], axis=1)
    # A perfect focus adds every sample in phase, and the four targets share the echo's energy.
    energy = np.sum(np.abs(collection["S"].astype(complex)) ** 2, axis=1) * collection["S"].shape[1]
    perfect = np.sqrt(energy).sum() * np.sqrt(RCS / RCS.sum())
    share = np.abs(image).max(axis=1) / perfect
    print(f"{path.name}: {meta['mode']}, off by {missed_m} m, {share.round(3)} of a perfect peak")
    assert np.all(missed_m <= 0.05), "a target is out of place"
    assert np.all(share > 0.85), "a target is out of focus"
    return meta["mode"]


def main(radiant, folder):
    write_orbit(folder / "orbit.csv")
    points = [dict(zip("xyz", place), rcs_m2=rcs) for place, rcs in zip(TARGETS, RCS)]
    for name, case in CASES.items():
        task = {
            "origin": dict(zip(["lat_deg", "lon_deg", "height_m"], LLH)),
            "radar": {"start_freq_hz": 9.5e9, "step_freq_hz": 6e5, "freq_count": 384, "power_w": 1e3},
            "amplitude": "field",
            "targets": [{"points": points}],
        }
        task_path, cphd = folder / f"{name}.json", folder / f"{name}.cphd"
        task_path.write_text(json.dumps(task | case))
        subprocess.run(
            [radiant, "rfpc", task_path, "-o", cphd, "--backend=cpu"], check=True, stdout=subprocess.DEVNULL
        )
        subprocess.run(["cphdcheck", "--thorough", cphd], check=True)
        assert check_focus(cphd) == ("STRIPMAP" if name == "stripmap" else "SPOTLIGHT")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
