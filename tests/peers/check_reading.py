"""Holds `radiant focus FILE` against files that sarkit writes: check_reading.py RADIANT FOLDER.

The signals are summed in NumPy. Every target must focus at its place, with its own phase, and with its
amplitude times the pulses that see it.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from foreign_cphd import AMPLITUDES, IMAGE_AXES, LIGHT, LLH, ORIGIN, TARGETS, TO_ECEF, Channel, File, encoded
from sarkit import crsd

SATELLITE = {
    "transmitter": ([-4e5, -1.5e5, 6e5], [0.0, 7500, 0]),
    "prf_hz": 100,
    "start_hz": 1.25e9,
    "step_hz": 3.1e5,
    "targets": TARGETS * [30, 25, 1],
}
OTHER = ([-2500.0, 1500, 2000], [40.0, 70, 3])
STRIP = {"count": 500, "edge": 0.006}
# The PRF tells apart 1.25 times this beam.
STRIP_OF_PRF = {"count": 500, "edge": 0.8 * LIGHT / 9.5635e9 / (4 * 0.5), "srp_speed": 1}
CASES = {
    "plain": File(),
    "version-1.0.1": File(version="1.0.1", sign=1, kind="CI4", is_level=True),
    "bytes": File(kind="CI2"),
    "wrong-sign": File(stated_sign=1),
    "moving-srp": File([Channel(srp_speed=0.1)]),
    "hopping": File([Channel(hops=True)]),
    "padded": File([Channel(padded=True)], kind="CI4"),
    "silent": File([Channel(silent=(0, 1, 50, 51, 52, 170, 199))]),
    "bistatic": File([Channel(receiver=OTHER)]),
    "orbit": File([Channel(**SATELLITE)]),
    "precise": File([Channel(**SATELLITE, chirp_rate=4e11)], sign=1),
    "precise-padded": File([Channel(**SATELLITE, chirp_rate=-4e10, padded=True, hops=True)]),
    "channels": File(
        [
            Channel("X <VV>", receiver=OTHER),
            Channel("C", count=150, samples=97, start_hz=5.4e9, step_hz=1.2e6, prf_hz=100, silent=(7,)),
        ]
    ),
    "stripmap-antenna": File([Channel(**STRIP)], beam="polynomials", version="1.0.1"),
    "stripmap-vectors": File([Channel(**STRIP, srp_speed=1)], beam="vectors"),
    "stripmap-dwell": File([Channel(**STRIP)], beam="dwell", is_level=True),
    "stripmap-prf": File([Channel(**STRIP_OF_PRF)]),
}
STEPS = 8


def focus(radiant: str, path: Path, *flags: str) -> tuple[np.ndarray, dict]:
    image = path.with_suffix(".npy")
    command = [radiant, "focus", path, "-o", image, "--backend=cpu", "--json", *flags]
    summary = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return np.load(image), json.loads(summary)


def error(radiant: str, path: Path, target: np.ndarray, peaks: list[complex], *flags: str) -> float:
    """The worst relative error of the channels' peaks, which is infinite if one is not at its target."""
    (x, y, _), spacing = target, 0.25 if np.abs(target).max() < 50 else 1
    reach = STEPS * spacing
    extent = f"--extent={x - reach},{x + reach},{y - reach},{y + reach}"
    images = focus(radiant, path, extent, f"--spacing={spacing}", *flags)[0].reshape(len(peaks), -1)
    middle = images.shape[1] // 2
    is_in_place = (np.abs(images).argmax(axis=1) == middle).all()
    return np.abs(images[:, middle] / peaks - 1).max() if is_in_place else np.inf


def check_cphd(radiant: str, path: Path, file: File) -> None:
    file.write(path)
    flags, errors = ["--sign=-1"] if file.stated_sign else [], []
    for target, amplitude in zip(file.channels[0].targets, AMPLITUDES):
        served = [np.abs(channel.sines(target)) <= (channel.edge or 1) for channel in file.channels]
        peaks = [amplitude * channel.gains(target) @ own for channel, own in zip(file.channels, served)]
        errors.append(error(radiant, path, target, peaks, *flags))
        if len(peaks) > 1:
            errors.append(error(radiant, path, target, peaks[1:], "--channel", file.channels[1].name))
    print(f"{path.name}: peaks within {np.max(errors):.4f}")
    # A pulse more or less at the edge of a beam is half a per cent.
    assert np.max(errors) < (0.01 if file.channels[0].edge else 0.005)
    if file.stated_sign:
        assert error(radiant, path, target, peaks) > 0.5, "a wrong sign went unnoticed"


def check_default_extent(radiant: str, path: Path) -> None:
    summary = focus(radiant, path, "--spacing=1")[1]
    corners = np.array([[-45, -30], [-45, 50], [45, 50], [45, -30]]) @ IMAGE_AXES
    for axis, key in enumerate(["x_m", "y_m"]):
        assert np.abs(np.array(summary[key]) - [corners[:, axis].min(), corners[:, axis].max()]).max() <= 1


def check_crsd(radiant: str, folder: Path, name: str, radar: dict, swath: list[float]) -> None:
    """Radiant gives only the layout. The mixer's phase is then drawn anew, a chirp's windows and frequency
    are moved, and the samples are summed in time from the file's own fields."""
    line = {"middle": [-800, -100, 600], "velocity_m_per_s": [0, 50, 0]}
    task = {
        "origin": dict(zip(["lat_deg", "lon_deg", "height_m"], LLH)),
        "radar": {"waveform": name, "centre_freq_hz": 5.4e9, "bandwidth_hz": 1e8, **radar},
        "range": dict(zip(["near_m", "far_m"], swath)),
        "pulses": {"line": line, "count": 64, "prf_hz": 100},
        "targets": [{"points": [{"x": 0, "y": 0, "z": 0}]}],
    }
    task_path, ours, path = folder / "task.json", folder / "ours.crsd", folder / f"{name}.crsd"
    task_path.write_text(json.dumps(task))
    subprocess.run(
        [radiant, "rfpc", task_path, "-o", ours, "--backend=cpu"], check=True, stdout=subprocess.DEVNULL
    )
    with ours.open("rb") as file, crsd.Reader(file) as reader:
        xml, pulses, (signal, v) = reader.metadata.xmltree, reader.read_ppps("TxV"), reader.read_channel("1")
        names = [element.text for element in xml.findall("{*}Data/{*}Support/{*}SupportArray/{*}SAId")]
        support = {name: reader.read_support_array(name, masked=False) for name in names}
    for parameter in xml.findall("{*}SARInfo/{*}Parameter"):
        parameter.getparent().remove(parameter)
    xml.find("{*}Data/{*}Receive/{*}SignalArrayFormat").text = "CI4"

    random, rate = np.random.default_rng(16), radar["sample_rate_hz"]
    v["RefPhi0"]["Frac"], pulses["PhiX0"]["Frac"] = random.random((2, len(v)))
    if name != "fmcw":
        later = random.integers(0, 10, len(v)) / rate
        v["RcvStart"]["Frac"] += later
        v["RcvPos"] += later[:, None] * v["RcvVel"]
        v["RefFreq"] += 4e6
    t, signal = np.arange(signal.shape[1])[:, None] / rate, 0
    after = (v["RcvStart"]["Int"] - pulses["TxTime"]["Int"]) + (
        v["RcvStart"]["Frac"] - pulses["TxTime"]["Frac"]
    )
    for target, amplitude in zip(ORIGIN + TARGETS @ TO_ECEF, AMPLITUDES):
        back, sent = np.linalg.norm(v["RcvPos"] + t[..., None] * v["RcvVel"] - target, axis=-1), after + t
        for _ in range(3):
            outward = np.linalg.norm(pulses["TxPos"] + sent[..., None] * pulses["TxVel"] - target, axis=-1)
            sent = after + t - (outward + back) / LIGHT
        cycles = pulses["PhiX0"]["Frac"] + pulses["FxFreq0"] * sent + pulses["FxRate"] * sent**2 / 2
        cycles -= v["RefPhi0"]["Frac"] + (v["RefFreq"] + v["DFIC0"]) * t + v["FICRate"] * t**2 / 2
        signal += amplitude * (np.abs(sent) <= pulses["TXmt"] / 2) * np.exp(2j * np.pi * cycles)
    stored, v["AmpSF"] = encoded(signal.T, "CI4", random)
    with path.open("wb") as file, crsd.Writer(file, crsd.Metadata(xmltree=xml)) as writer:
        writer.write_ppp("TxV", pulses)
        writer.write_pvp("1", v)
        writer.write_signal("1", stored)
        for support_name, array in support.items():
            writer.write_support_array(support_name, array)
    worst = np.max([error(radiant, path, at, [64 * amplitude]) for at, amplitude in zip(TARGETS, AMPLITUDES)])
    print(f"{path.name}: peaks within {worst:.4f}")
    assert worst < 0.01


def main(radiant: str, folder: Path) -> None:
    for name, file in CASES.items():
        check_cphd(radiant, folder / f"{name}.cphd", file)
    for name in ("plain", "version-1.0.1"):
        check_default_extent(radiant, folder / f"{name}.cphd")
    for name in ("up-chirp", "down-chirp"):
        check_crsd(radiant, folder, name, {"pulse_length_s": 4e-6, "sample_rate_hz": 1.5e8}, [940, 1080])
    check_crsd(radiant, folder, "fmcw", {"pulse_length_s": 4e-3, "sample_rate_hz": 1e5}, [940, 1080])


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
