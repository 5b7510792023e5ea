"""Holds Radiant's CPHD against two independent readers: check_cphd.py RADIANT FOLDER [CPHDCHECK...].

sarkit checks each file against the standard, as does any other version's `cphdcheck` that is named. That
passes a wrong sign, reference or position, so FastSAR also focuses each channel of the scene, which has no
symmetry. Every target must be where it was put, and have the phase that it was given.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fastsar
import numpy as np
from sarkit import cphd, wgs84

LLH = [-33.9, 151.2, 40.0]
TARGETS = np.array([[0.0, 0, 0], [31, 12, 0], [-17, 40, 6], [8, -26, 0]])
RCS = np.array([1.0, 4, 9, 2])
PHASES = np.array([0.0, 1.1, -2.3, 2.9])
TO_ECEF = np.stack([wgs84.east(LLH), wgs84.north(LLH), wgs84.up(LLH)])
ORIGIN = wgs84.geodetic_to_cartesian(LLH)


def write_orbit(path: Path) -> None:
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


def line(pointing: dict, count: int) -> dict:
    path = {"middle": [-4000, 900, 3000], "velocity_m_per_s": [10, 100, 1]}
    return {"line": path, "count": count, "prf_hz": 300, "pointing": pointing}


def orbit(squint_deg: float) -> dict:
    pointing = {"spotlight": {"side": "left", "squint_deg": squint_deg}}
    return {"orbit": {"file": "orbit.csv"}, "count": 400, "prf_hz": 250, "pointing": pointing}


def receiver(name: str, middle: list, velocity: list, **pulses: dict) -> dict:
    path = {"middle": middle, "velocity_m_per_s": velocity}
    return {"name": name, "receiver": {"pulses": {"line": path, **pulses}}}


SPOTLIGHT = {"spotlight": {}}
ANTENNA = {"aperture": {"length_m": 0.4, "height_m": 0.2}}
STILL = receiver("still", [-900, -700, 250], [0, 0, 0])
# Each is what a task has beside the defaults of `simulate`.
CASES = {
    "spotlight": {"range": {"reference_point": [5, -3, 1]}},
    "constant-reference": {"range": {"reference_m": 5050}},
    "stripmap": {
        "range": {"reference_m": 5000},
        "antenna": ANTENNA,
        "pulses": line({"stripmap": {"squint_deg": -6.0}}, 800),
    },
    "orbit": {"pulses": orbit(10)},
    "sliding": {"antenna": ANTENNA, "pulses": line({"sliding": {"speed_ratio": 0.3}}, 400)},
    "tops": {
        "antenna": {"aperture": {"length_m": 0.1, "height_m": 0.2}},
        "pulses": line({"tops": {"steering_deg_per_s": 9, "burst_pulses": 100, "cycle_s": 0.4}}, 400),
        "channels": [{"name": "fore", "receiver": {"offset_m": [0.5, 0, 0]}}],
    },
    "polarimetric": {
        "antenna": ANTENNA,
        "channels": [{"name": f"<{name}> & é", "polarisation": name} for name in ("HH", "VV")],
    },
    "bistatic": {
        "range": {"reference_m": 5050},
        "antenna": ANTENNA,
        "channels": [
            {"name": "own"},
            {"name": "offset", "receiver": {"offset_m": [1.5, 30, -2]}},
            receiver("other", [-2500, -3000, 2000], [-60, 70, 0], pointing=SPOTLIGHT),
        ],
    },
    "own-track": {"channels": [receiver("other", [-2500, -3000, 2000], [-60, 70, 3])]},
    "still-receiver": {"channels": [STILL], "timing": "continuous"},
    "still-transmitter": {
        "pulses": STILL["receiver"]["pulses"] | {"count": 400, "prf_hz": 300},
        "channels": [receiver("moving", [-4000, 900, 3000], [10, 100, 1])],
    },
    "continuous": {"timing": "continuous", "pulses": orbit(1), "antenna": ANTENNA},
    "continuous-bistatic": {
        "timing": "continuous",
        "range": {"reference_m": 690_000},
        "pulses": orbit(1),
        "channels": [{"name": "tandem", "receiver": {"offset_m": [-300, 150, 20]}}, STILL],
    },
}
MODES = {"stripmap": "STRIPMAP", "sliding": "DYNAMIC STRIPMAP", "tops": "DYNAMIC STRIPMAP"}


def simulate(radiant: str, folder: Path, name: str) -> Path:
    points = [dict(zip("xyz", at), rcs_m2=rcs, phase_rad=rad) for at, rcs, rad in zip(TARGETS, RCS, PHASES)]
    task = {
        "origin": dict(zip(["lat_deg", "lon_deg", "height_m"], LLH)),
        "radar": {"start_freq_hz": 9.5e9, "step_freq_hz": 6e5, "freq_count": 384, "power_w": 1e3},
        "range": {"reference_point": [0, 0, 0]},
        "amplitude": "field",
        "pulses": line(SPOTLIGHT, 400),
        "targets": [{"points": points}],
    }
    task_path, path = folder / f"{name}.json", folder / f"{name}.cphd"
    task_path.write_text(json.dumps(task | CASES[name]))
    subprocess.run(
        [radiant, "rfpc", task_path, "-o", path, "--backend=cpu"], check=True, stdout=subprocess.DEVNULL
    )
    return path


def focus(path: Path, channel: int) -> tuple[dict, list[str]]:
    """A channel's metadata, and what is wrong with its image."""
    collection, meta = fastsar.io.read_cphd(str(path), channel=channel, meta=True, troposphere=False)
    steps = np.arange(-20, 21) * 0.05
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
    missed_m = np.linalg.norm(around[np.abs(image).argmax(axis=1)], axis=1).max()
    turned_rad = np.abs(np.angle(image[:, len(around) // 2] * np.exp(-1j * PHASES))).max()
    # A perfect focus adds every sample in phase, and the four targets share the echo's energy.
    energy = np.sum(np.abs(collection["S"].astype(complex)) ** 2, axis=1) * collection["S"].shape[1]
    perfect = np.sqrt(energy).sum() * np.sqrt(RCS / RCS.sum())
    share = (np.abs(image).max(axis=1) / perfect).min()
    figures = f"off by {missed_m:.2f} m and {turned_rad:.4f} rad, {share:.3f} of a perfect peak"
    print(f"{path.name}, channel {meta['channel']}: {meta['mode']}, {figures}")
    holds = {"place": missed_m <= 0.05, "phase": turned_rad <= 0.02, "focus": share > 0.85}
    return meta, [name for name, is_right in holds.items() if not is_right]


def with_receiver_at_transmitter(path: Path, channel: str) -> Path:
    """A copy of a file of one channel, whose RcvPos is its TxPos."""
    wrong = path.with_stem(f"wrong-{path.stem}")
    with path.open("rb") as source, cphd.Reader(source) as reader:
        signal, vectors = reader.read_channel(channel)
        vectors["RcvPos"] = vectors["TxPos"]
        with wrong.open("wb") as file, cphd.Writer(file, reader.metadata) as writer:
            writer.write_signal(channel, signal)
            writer.write_pvp(channel, vectors)
    return wrong


def main(radiant: str, folder: Path, checkers: list[str]) -> None:
    write_orbit(folder / "orbit.csv")
    paths = {name: simulate(radiant, folder, name) for name in CASES}
    commands = [[checker, "--thorough", "-v", path] for checker in checkers for path in paths.values()]
    # sarkit divides by the speed of an antenna that stands still, and then discards the result.
    os.environ["PYTHONWARNINGS"] = "ignore::RuntimeWarning"
    with ThreadPoolExecutor(4) as pool:
        for command, done in zip(commands, pool.map(subprocess.run, commands)):
            assert done.returncode == 0, command
    for name, case in CASES.items():
        for index, channel in enumerate(case.get("channels", [{"name": "1"}])):
            meta, faults = focus(paths[name], index)
            assert not faults, f"a target is out of {faults}"
            assert meta["channel"] == channel["name"]
            assert meta["polarization"] == channel.get("polarisation", "UNSPECIFIED" * 2)
            assert meta["mode"] == MODES.get(name, "SPOTLIGHT")
    # The check must be able to fail. The 35 m that a satellite moves in an echo's flight show only in the phase.
    for name, channel, fault in [("own-track", "other", "place"), ("continuous", "1", "phase")]:
        _, faults = focus(with_receiver_at_transmitter(paths[name], channel), 0)
        assert fault in faults, "a wrong RcvPos went unnoticed"


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), ["cphdcheck", *sys.argv[3:]])
