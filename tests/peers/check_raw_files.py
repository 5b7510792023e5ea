"""Holds the CRSD and the CPHD of raw samples against sarkit: check_raw_files.py RADIANT FOLDER BIN...

Each BIN is a folder with one version's `crsdcheck` and `cphdcheck`. Those pass wrong samples, so the samples that
sarkit reads from a CRSD file are also compared with a plain sum in time, which is made from that file's own
parameters. sarkit-assurance then measures the point targets of the compressed CPHD.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from raw_tasks import CHIRP, LIGHT, ORIGIN, PHASES, RCS, SATELLITE, TARGETS, orbit, points, simulate
from sarkit import cphd, crsd, wgs84
from sarkit_assurance import cphd_ipr

LLH = list(ORIGIN.values())
TO_ECEF = np.stack([wgs84.east(LLH), wgs84.north(LLH), wgs84.up(LLH)])

# The error of the samples over the middle 80% of their band, and that of a target's place.
MOST_ERROR = 1e-2
MOST_CELLS = 0.05
# The sum for a chirp is taken so many times in each sample, before the receiver's filter.
OVERSAMPLING = 32


def line(middle: list, velocity: list) -> dict:
    return {"line": {"middle": middle, "velocity_m_per_s": velocity}, "pointing": {"spotlight": {}}}


def drone(prf_hz: float, **changes: object) -> dict:
    sweep = {"centre_freq_hz": 9.6e9, "bandwidth_hz": 3e8, "pulse_length_s": 2e-3, "sample_rate_hz": 2.56e5}
    return {
        "origin": ORIGIN,
        "radar": {"waveform": "fmcw", **sweep},
        "range": {"near_m": 120, "far_m": 220},
        "pulses": {
            "line": {"middle": [-140, 30, 90], "velocity_m_per_s": [1, 12, 0.2]},
            "count": 256,
            "prf_hz": prf_hz,
        },
        "targets": points(TARGETS / 40),
        **changes,
    }


FEW = {"pulses": orbit(64, 1523)}
# The sample rates are whole multiples of 1500 and 500 Hz, and not of the other PRFs.
CASES = {
    "up-whole": SATELLITE | {"pulses": orbit(64, 1500)},
    "squinted-up": SATELLITE | {"pulses": orbit(256, 1523, 3), "radar": CHIRP | {"pulse_length_s": 1e-4}},
    "squinted-down": SATELLITE | {"pulses": orbit(256, 1523, 3), "radar": CHIRP | {"waveform": "down-chirp"}},
    # The last target is heard in the window of the next pulse.
    "ambiguous": SATELLITE
    | FEW
    | {"antenna": None, "targets": points(np.vstack([TARGETS[:3], [150.8e3, 41e3, 0]]))},
    "polarimetric": SATELLITE
    | FEW
    | {"channels": [{"name": f"<{p}> & é", "polarisation": p} for p in ("HH", "VV")]},
    "tandem": SATELLITE
    | FEW
    | {"channels": [{"name": "own"}, {"name": "far", "receiver": {"offset_m": [-300, 150, 20]}}]},
    "fmcw-whole": drone(500),
    "fmcw": drone(487),
    "fmcw-bistatic": drone(
        487,
        antenna={"aperture": {"length_m": 0.05, "height_m": 0.04}},
        pulses=line([-140, 30, 90], [1, 12, 0.2]) | {"count": 256, "prf_hz": 487},
        channels=[
            {"name": "own"},
            {"name": "other", "receiver": {"pulses": line([-90, -120, 70], [-7, 6, 0.5])}},
        ],
    ),
}
FOCUSED = ["squinted-up", "squinted-down", "fmcw"]


def places(task: dict) -> np.ndarray:
    local = [[point[axis] for axis in "xyz"] for point in task["targets"][0]["points"]]
    return wgs84.geodetic_to_cartesian(LLH) + local @ TO_ECEF


def less(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a["Int"] - b["Int"]) + (a["Frac"] - b["Frac"])


class Channel:
    """One channel of a CRSD file."""

    def __init__(self, reader: crsd.Reader, parameters: dict):
        self.reader, self.parameters = reader, parameters
        self.root = crsd.ElementWrapper(reader.metadata.xmltree.getroot())
        self.signal, self.vectors = reader.read_channel(parameters["Identifier"])
        self.pulses = reader.read_ppps(parameters["SARImage"]["TxId"])
        self.sequence = self.root["TxSequence"].find("Parameters", Identifier=parameters["SARImage"]["TxId"])

    def gain(self, pattern: str, row: np.void, end: str, target: np.ndarray) -> float:
        """An antenna's one-way gain over its peak."""
        name = self.root["Antenna"].find("AntPattern", Identifier=pattern)["ArrayGPId"]
        grid = self.root["SupportArray"].find("GainPhaseArray", Identifier=name)
        sight = (target - row[f"{end}Pos"]) / np.linalg.norm(target - row[f"{end}Pos"])
        x, y = np.array([row[f"{end}ACX"], row[f"{end}ACY"]]) @ sight - row[f"{end}EB"]
        gains = np.asarray(self.reader.read_support_array(name)["Gain"])
        db, _ = crsd.interpolate_support_array(
            [x], [y], grid["X0"], grid["Y0"], grid["XSS"], grid["YSS"], gains
        )
        return 10 ** (db[0] / 10)

    def echo(self, pulse: np.void, vector: np.void, target: np.ndarray, t: np.ndarray) -> np.ndarray:
        """What a square metre adds at the times t after RcvStart."""
        back = np.linalg.norm(vector["RcvPos"] + t[:, None] * vector["RcvVel"] - target, axis=1)
        sent = np.zeros_like(t)
        for _ in range(4):
            out = np.linalg.norm(pulse["TxPos"] + sent[:, None] * pulse["TxVel"] - target, axis=1)
            sent = less(vector["RcvStart"], pulse["TxTime"]) + t - (out + back) / LIGHT
        cycles = pulse["PhiX0"]["Frac"] + pulse["FxFreq0"] * sent + pulse["FxRate"] * sent**2 / 2
        cycles -= (
            vector["RefPhi0"]["Frac"]
            + (vector["RefFreq"] + vector["DFIC0"]) * t
            + vector["FICRate"] * t**2 / 2
        )
        irradiance = pulse["TxRadInt"] / (4 * np.pi * (out * back) ** 2)
        irradiance *= self.gain(self.sequence["TxAPATId"], pulse, "Tx", target)
        irradiance *= self.gain(self.parameters["RcvAPATId"], vector, "Rcv", target)
        amplitude = np.sqrt(irradiance / self.parameters["RcvRefIrradiance"])
        return amplitude * (np.abs(sent) <= pulse["TXmt"] / 2) * np.exp(2j * np.pi * cycles)

    def error(self, row: int, targets: np.ndarray) -> float:
        vector, found = self.vectors[row], self.signal[row].astype(complex)
        count, rate, is_fmcw = len(found), self.parameters["Fs"], vector["FICRate"] != 0
        fine = 1 if is_fmcw else OVERSAMPLING
        t = np.arange(count * fine) / (rate * fine)
        own = vector["TxPulseIndex"]
        exact = sum(
            np.sqrt(rcs) * np.exp(1j * phase) * self.echo(pulse, vector, target, t)
            for target, rcs, phase in zip(targets, RCS, PHASES)
            for pulse in self.pulses[own - (not is_fmcw) : own + 1]
        )
        if is_fmcw:
            found, exact = found[count // 10 : -count // 10], exact[count // 10 : -count // 10]
        else:
            reach = int(0.4 * self.sequence["FxBW"] / rate * count)
            bins = np.arange(-reach, reach + 1)
            found, exact = np.fft.fft(found)[bins], np.fft.fft(exact)[bins] / fine
        return np.linalg.norm(found - exact) / np.linalg.norm(exact)


def check_samples(stem: Path, task: dict) -> None:
    with stem.with_suffix(".crsd").open("rb") as file, crsd.Reader(file) as reader:
        described = crsd.ElementWrapper(reader.metadata.xmltree.getroot())["Channel"]["Parameters"]
        names = [channel["name"] for channel in task.get("channels", [{"name": "1"}])]
        assert [parameters["Identifier"] for parameters in described] == names
        channels = [Channel(reader, parameters) for parameters in described]
        error = np.max(
            [channel.error(row, places(task)) for channel in channels for row in (1, 2, 3, 30, 63)]
        )
        print(f"{stem.name}.crsd: within {error:.4f} of the sum from its own parameters")
        assert error < MOST_ERROR
        raw = np.load(stem.with_suffix(".npy"))
        assert np.array_equal(channels[0].signal, raw) == stem.name.endswith("whole")
        # The check must be able to fail: the .npy's samples are not those of a window that has moved.
        if stem.name in FOCUSED:
            channels[0].signal = raw
            assert channels[0].error(1, places(task)) > 5 * MOST_ERROR


def offsets_cells(path: Path, targets: np.ndarray) -> np.ndarray:
    """How far from its place `cphd_ipr` finds a target at most, in azimuth and in range."""
    lat_lon_heights = wgs84.cartesian_to_geodetic(targets)
    features = [
        {"type": "Feature", "geometry": {"type": "Point", "coordinates": [lon, lat, height]}}
        for lat, lon, height in lat_lon_heights
    ]
    with path.open("rb") as file, cphd.Reader(file) as reader:
        # Its command would take the brightest target within a hundred cells for each of them.
        wanted = {"type": "FeatureCollection", "features": features}
        cphd_ipr.analyze(reader, wanted, ["1"], path.parent, search_size_px=6)
    found = json.loads((path.parent / "cphd_ipr.json").read_text())["features"]
    results = [feature["properties"]["per_channel_results"][0] for feature in found]
    assert len(results) == len(targets) and all(result["valid"] for result in results)
    along = np.abs([r["observed_dopplerfreq_offset_hz"] * r["dwell_period_sec"] for r in results]).max()
    across = np.abs([r["observed_toa_offset_sec"] * r["rf_bandwidth_hz"] for r in results]).max()
    print(f"{path.name}: cphd_ipr is off by {along:.4f} cells in azimuth, and {across:.4f} in range")
    return np.array([along, across])


def with_opposite_chirp(path: Path) -> Path:
    """A copy of a CPHD file, whose aFRR1 and aFRR2 have the wrong sign."""
    wrong = path.with_stem(f"wrong-{path.stem}")
    with path.open("rb") as source, cphd.Reader(source) as reader:
        signal, vectors = reader.read_channel("1")
        vectors["aFRR1"] *= -1
        vectors["aFRR2"] *= -1
        with wrong.open("wb") as file, cphd.Writer(file, reader.metadata) as writer:
            writer.write_signal("1", signal)
            writer.write_pvp("1", vectors)
    return wrong


def main(radiant: str, folder: Path, versions: list[Path]) -> None:
    for name, task in CASES.items():
        simulate(radiant, folder / name, task, ".npy", ".crsd", ".cphd")
    commands = [
        [version / f"{kind}check", "--thorough", "-v", folder / f"{name}.{kind}"]
        for version in versions
        for kind in ("crsd", "cphd")
        for name in CASES
    ]
    # A drone's GroundRange passes only if NumPy rounds a product as Radiant does, with no fused multiply-add.
    os.environ["OPENBLAS_CORETYPE"] = "Nehalem"
    with ThreadPoolExecutor(4) as pool:
        failed = [done.args for done in pool.map(subprocess.run, commands) if done.returncode != 0]
    assert not failed, failed
    for name, task in CASES.items():
        check_samples(folder / name, task)
    for name in FOCUSED:
        assert offsets_cells(folder / f"{name}.cphd", places(CASES[name])[1:]).max() <= MOST_CELLS
    # This check must be able to fail too. A sweep's Doppler moves the last target in range.
    wrong = with_opposite_chirp(folder / "fmcw.cphd")
    assert offsets_cells(wrong, places(CASES["fmcw"])[-1:]).max() > MOST_CELLS


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), [Path(version) for version in sys.argv[3:]])
