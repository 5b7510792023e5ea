"""Holds Radiant's SICD against sarkit and against its own pixels: check_sicd.py RADIANT FOLDER [SICDCHECK...].

sarkit checks each file against the standard, as does any other version's `sicdcheck` that is named. That passes
metadata that are consistent and false. So each target must also peak where sarkit projects it, with its own phase and
with its spectrum where the file says. The one in the middle must have the width and the shape that the file gives.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import numpy.polynomial.polynomial as npp
from sarkit import sicd, wgs84

LLH = [-33.9, 151.2, 40.0]
# The first is in the middle of the extent, and the last stands above the ground.
TARGETS = np.array([[0.0, 0, 0], [52, 31, 0], [-47, -38, 0], [-20, 55, 25]])
PHASES = np.array([0.4, 1.1, -2.3, 2.9])
RCS = 7.0
EXTENT = "--extent=-90,90,-90,90"
TO_ECEF = np.stack([wgs84.east(LLH), wgs84.north(LLH), wgs84.up(LLH)])
ORIGIN = wgs84.geodetic_to_cartesian(LLH)
LIGHT = 299_792_458
CHIP = 16


def line(pointing: dict, count: int, middle: tuple = (-4000, 900, 3000), prf_hz: float = 200) -> dict:
    path = {"middle": middle, "velocity_m_per_s": [10, 100, 1]}
    return {"line": path, "count": count, "prf_hz": prf_hz, "pointing": pointing}


def orbit(pointing: dict, side: str, count: int, prf_hz: float) -> dict:
    path = {"altitude_m": 600e3, "inclination_deg": 97.8, "incidence_deg": 35, "side": side}
    return {"orbit": path, "count": count, "prf_hz": prf_hz, "pointing": pointing}


def antenna(length_m: float) -> dict:
    return {"aperture": {"length_m": length_m, "height_m": 0.2}}


SPOTLIGHT = {"spotlight": {}}
STRIP = {"antenna": antenna(2), "pulses": line({"stripmap": {}}, 640, (-4000, 400, 3000), 160)}
TOPS = {"tops": {"steering_deg_per_s": 4, "burst_pulses": 500, "cycle_s": 2}}
CHIRP = {
    "waveform": "up-chirp",
    "centre_freq_hz": 9.6e9,
    "bandwidth_hz": 1e8,
    "pulse_length_s": 4e-6,
    "sample_rate_hz": 1.2e8,
}
ARC = {"centre": [0, 0, 3000], "radius_m": 4000, "speed_m_per_s": 100, "start_deg": 110}
# Each is what a task has beside the defaults of `simulate`, and the windows that it is focused under.
ALL = ["none", "taylor", "hamming", "hann"]
# These are focused from their CPHD alone, whose x, y and z start at the reference point.
ALONE = ["left-squinted", "stripmap-power", "sliding", "orbit-spotlight", "orbit-stripmap"]
CALIBRATED = {"taylor": "beta0", "hamming": "sigma0", "hann": "gamma0"}
CASES = {
    "spotlight": ({}, ALL),
    "left-squinted": ({"pulses": line(SPOTLIGHT, 256, (4000, -3500, 3000))}, ["none"]),
    "arc": ({"pulses": {"circle": ARC, "count": 256, "prf_hz": 200}}, ["taylor"]),
    "stripmap": (STRIP, ALL),
    "stripmap-power": (STRIP | {"amplitude": "power"}, ["none"]),
    "stripmap-left-squinted": (
        {
            "antenna": antenna(2),
            "pulses": line({"stripmap": {"squint_deg": 20}}, 720, (3800, -2230, 3000), 160),
        },
        ["hamming"],
    ),
    "sliding": (
        {"antenna": antenna(2), "pulses": line({"sliding": {"speed_ratio": 0.6}}, 800)},
        ["none"],
    ),
    "tops": (
        {"antenna": antenna(0.8), "pulses": line(TOPS, 500, (-4000, 400, 3000), 400)},
        ["none"],
    ),
    "orbit-spotlight": (
        {"timing": "continuous", "pulses": orbit({"spotlight": {"squint_deg": 12}}, "left", 256, 200)},
        ["none"],
    ),
    "orbit-stripmap": (
        {"antenna": antenna(3), "pulses": orbit({"stripmap": {}}, "right", 320, 300)},
        ["hann"],
    ),
    "wide-angle": (
        {
            "radar": {"start_freq_hz": 3e8, "step_freq_hz": 4e5, "freq_count": 256, "power_w": 1e3},
            "pulses": line(SPOTLIGHT, 256, prf_hz=10),
        },
        ["none"],
    ),
    "raw": ({"radar": CHIRP, "range": {"near_m": 4950, "far_m": 5200}}, ["hamming"]),
    "channel": (
        {
            "channels": [
                {"name": "HH", "polarisation": "HH"},
                {"name": "<a>&é", "polarisation": "VV", "receiver": {"offset_m": [3, 20, 0]}},
            ]
        },
        ["none"],
    ),
}


def simulate(radiant: str, folder: Path, name: str) -> list:
    """The arguments that name the echo for `focus`."""
    points = [dict(zip("xyz", at), rcs_m2=RCS, phase_rad=rad) for at, rad in zip(TARGETS, PHASES)]
    task = {
        "origin": dict(zip(["lat_deg", "lon_deg", "height_m"], LLH)),
        "radar": {"start_freq_hz": 9.5e9, "step_freq_hz": 5e5, "freq_count": 256, "power_w": 1e3},
        "range": {"reference_point": [0, 0, 0] if name in ALONE else [5, -3, 1]},
        "amplitude": "field",
        "pulses": line(SPOTLIGHT, 256),
        "targets": [{"points": points}],
    } | CASES[name][0]
    task_path, path = folder / f"{name}.json", folder / f"{name}.cphd"
    task_path.write_text(json.dumps(task))
    run(radiant, "rfpc", task_path, "-o", path)
    return [
        *([] if name in ALONE else [task_path]),
        path,
        *(f"--channel={channel['name']}" for channel in task.get("channels", [])[-1:]),
    ]


def run(*command) -> None:
    done = subprocess.run([*command, "--backend=cpu"], check=False, capture_output=True, text=True)
    assert done.returncode == 0 and "SICD" not in done.stderr, done.stderr


def interpolator(steps: np.ndarray) -> np.ndarray:
    """The matrix that gives a chip's values so many pixels from its middle. It passes 0.8 of the pixels' band."""
    away = steps[:, None] - np.arange(-CHIP, CHIP + 1)
    return (
        np.sinc(away) * np.i0(6 * np.sqrt(np.maximum(1 - (away / 11) ** 2, 0))) / np.i0(6) * (abs(away) < 11)
    )


def faults_of(pixels: np.ndarray, xml) -> tuple[set, dict]:
    """What a file says wrongly of its pixels, and the worst of each figure."""
    meta = sicd.ElementWrapper(xml.getroot())
    grid = [meta["Grid"]["Row"], meta["Grid"]["Col"]]
    spacing, bandwidth = (np.array([axis[name] for axis in grid]) for name in ("SS", "ImpRespBW"))
    scp, sign = np.array(meta["ImageData"]["SCPPixel"]), grid[0]["Sgn"]
    places, _, found = sicd.scene_to_image(xml, ORIGIN + TARGETS @ TO_ECEF, delta_gp_s2i=1e-5, maxiter=20)
    assert np.all(found)
    # Pulses fan out in the spectrum, so its power falls as 1 / K^2, and its centroid leans below its middle.
    power = grid[0]["WgtFunct"] ** 2
    lean = (
        -2
        * np.average(np.linspace(-0.5, 0.5, len(power)) ** 2, weights=power)
        * bandwidth[0]
        / grid[0]["KCtr"]
    )
    figures = {name: [0.0] for name in ("place", "phase", "centre", "width", "shape", "rcs")}
    for number, (place, phase) in enumerate(zip(places, PHASES)):
        nearest = np.round(place / spacing).astype(int)
        rows, columns = (middle + np.arange(-CHIP, CHIP + 1) for middle in nearest)
        assert min(rows[0] + scp[0], columns[0] + scp[1]) >= 0
        x, y = np.meshgrid(rows * spacing[0], columns * spacing[1], indexing="ij")
        # The phase whose slopes are the two DeltaKCOAPoly, and which is 0 at the target, is taken out.
        down, across = (npp.polyint(grid[i]["DeltaKCOAPoly"], axis=i) for i in (0, 1))
        level = np.full_like(y, place[1])
        turns = npp.polyval2d(x, y, across) - npp.polyval2d(x, level, across)
        turns += npp.polyval2d(x, level, down) - npp.polyval2d(*place, down)
        chip = pixels[np.ix_(rows + scp[0], columns + scp[1])] * np.exp(2j * np.pi * sign * turns)

        # The step in phase between neighbours is the centroid of the spectrum, whose middle should now be 0.
        steps = [np.vdot(chip[:-1], chip[1:]), np.vdot(chip[:, :-1], chip[:, 1:])]
        figures["centre"].extend(abs(np.angle(steps) / (2 * np.pi * spacing * bandwidth) - [lean, 0]))
        offsets = np.linspace(-4, 4, 1601)
        along = [interpolator(place[i] / spacing[i] - nearest[i] + offsets) for i in (0, 1)]
        middle = len(offsets) // 2
        cuts = [along[0] @ chip @ along[1][middle], along[0][middle] @ chip @ along[1].T]
        figures["place"].extend(abs(offsets[abs(cut).argmax()]) for cut in cuts)
        if TARGETS[number, 2] == 0:
            carrier = np.exp(-2j * np.pi * sign * np.dot([axis["KCtr"] for axis in grid], place))
            figures["phase"].append(abs(np.angle(cuts[0][middle] * carrier * np.exp(-1j * phase))))
            if "Radiometric" in meta:
                # A reflector's cross-section follows from its peak, and from its energy as if it were ground.
                rcs, beta0 = (
                    npp.polyval2d(*place, meta["Radiometric"][f"{name}SFPoly"])
                    for name in ("RCS", "BetaZero")
                )
                both = [rcs * abs(cuts[0][middle]) ** 2, beta0 * np.sum(abs(chip) ** 2) * spacing.prod()]
                figures["rcs"].extend(abs(10 * np.log10(np.array(both) / RCS)))
        for axis, cut in zip(grid, cuts if number == 0 else []):
            response, away_m = abs(cut / cut[middle]), offsets * axis["SS"]
            halves = [
                np.interp(-(0.5**0.5), -np.minimum.accumulate(response[middle::way]), away_m[middle:])
                for way in (1, -1)
            ]
            figures["width"].append(abs(sum(halves) / axis["ImpRespWid"] - 1))
            if "WgtFunct" in axis:
                weights = axis["WgtFunct"]
                cycles = ((np.arange(len(weights)) + 0.5) / len(weights) - 0.5) * axis["ImpRespBW"]
                said = abs(np.exp(2j * np.pi * np.outer(away_m, cycles)) @ weights) / weights.sum()
                figures["shape"].append(abs(response - said).max())
    worst = {name: np.max(values) for name, values in figures.items()}
    # In pixels, radians, bandwidths, widths, peaks and dB.
    limits = {"place": 0.05, "phase": 0.03, "centre": 0.03, "width": 0.01, "shape": 0.03, "rcs": 0.05}
    return {name for name in limits if not worst[name] <= limits[name]}, worst


def read(path: Path):
    with path.open("rb") as file, sicd.NitfReader(file) as reader:
        return reader.read_image(), reader.metadata.xmltree


def check(path: Path, name: str, window: str) -> None:
    pixels, xml = read(path)
    faults, worst = faults_of(pixels, xml)
    meta = sicd.ElementWrapper(xml.getroot())
    names = [xml.findtext(f"{{*}}Grid/{{*}}{axis}/{{*}}WgtType/{{*}}WindowName") for axis in ("Row", "Col")]
    print(path.name, pixels.shape, names, ", ".join(f"{name} {value:.4f}" for name, value in worst.items()))
    assert not faults, faults

    corners = ORIGIN + np.array([[x, y, 0] for x in (-90, 90) for y in (-90, 90)]) @ TO_ECEF
    corners = sicd.xrowycol_to_rowcol(xml, sicd.scene_to_image(xml, corners)[0])
    assert np.all((corners >= 0) & (corners <= np.array(pixels.shape) - 1)), "it does not cover the extent"
    outline = sicd.rowcol_to_xrowycol(xml, meta["ImageData"]["ValidData"])
    on_ground = sicd.image_to_constant_hae_surface(xml, outline, LLH[2], delta_hae_max=1e-3)[0]
    assert abs(wgs84.cartesian_to_geodetic(on_ground)[:, :2] - meta["GeoData"]["ValidData"]).max() < 1e-7
    # sarkit's checker lets the angles be a degree off.
    for ours, theirs in zip(xml.find("{*}SCPCOA"), sicd.compute_scp_coa(xml), strict=True):
        assert "Ang" not in ours.tag or abs(float(ours.text) - float(theirs.text)) < 1e-6, ours.tag
    assert meta["SCPCOA"]["SideOfTrack"] == (
        "L" if "left" in name or name in ("arc", "orbit-spotlight") else "R"
    )
    mode = (
        "STRIPMAP"
        if "stripmap" in name
        else "DYNAMIC STRIPMAP"
        if name in ("sliding", "tops")
        else "SPOTLIGHT"
    )
    assert meta["CollectionInfo"]["RadarMode"]["ModeType"] == mode
    assert meta["ImageFormation"]["TxRcvPolarizationProc"] == ("V:V" if name == "channel" else "UNKNOWN")
    if name != "wide-angle":
        band = meta["ImageFormation"]["TxFrequencyProc"]
        assert abs(meta["Grid"]["Row"]["KCtr"] * LIGHT / (band["MinProc"] + band["MaxProc"]) - 1) < 1e-3
        own = {"none": "UNIFORM", "hann": "HANNING"}.get(window, window.upper())
        assert names == [own, own if mode == "SPOTLIGHT" else None] and "WgtFunct" in meta["Grid"]["Col"]


def check_calibration(path: Path, quantity: str) -> None:
    meta = sicd.ElementWrapper(read(path)[1].getroot())
    factors = {
        f"{name.lower()}0": meta["Radiometric"][f"{name}ZeroSFPoly"] for name in ("Beta", "Sigma", "Gamma")
    }
    slope, incidence = (np.radians(meta["SCPCOA"][name]) for name in ("SlopeAng", "IncidenceAng"))
    assert factors[quantity].tolist() == [[1]]
    assert abs(factors["sigma0"][0, 0] / factors["beta0"][0, 0] / np.cos(slope) - 1) < 1e-3
    assert abs(factors["sigma0"][0, 0] / factors["gamma0"][0, 0] / np.cos(incidence) - 1) < 1e-3


def check_that_lies_are_found(path: Path) -> None:
    lies = [
        ("Grid/Row/Sgn", -1, "centre"),
        ("Grid/Row/KCtr", 1.001, "phase"),
        ("Grid/Col/SS", 1.01, "place"),
        ("Grid/Col/ImpRespWid", 1.03, "width"),
        ("Grid/Col/ImpRespBW", 1.08, "shape"),
    ]
    for field, factor, fault in lies:
        pixels, xml = read(path)
        element = xml.find("/".join("{*}" + name for name in field.split("/")))
        element.text = "+1" if "Sgn" in field else str(float(element.text) * factor)
        assert fault in faults_of(pixels, xml)[0], f"a wrong {field} went unnoticed"


def main(radiant: str, folder: Path, checkers: list[str]) -> None:
    paths = []
    for name, (_, windows) in CASES.items():
        echo = simulate(radiant, folder, name)
        for window in windows:
            paths.append(folder / f"{name}-{window}.nitf")
            quantity = CALIBRATED.get(window)
            flags = [
                EXTENT,
                "--height=0",
                f"--window={window}",
                *([f"--calibrate={quantity}"] if quantity else []),
            ]
            run(radiant, "focus", *echo, *flags, "-o", paths[-1])
            check(paths[-1], name, window)
            if quantity:
                check_calibration(paths[-1], quantity)
    check_that_lies_are_found(paths[0])
    for path in paths:
        for checking in [subprocess.Popen([checker, "-v", path]) for checker in checkers]:
            assert checking.wait() == 0, checking.args


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), ["sicdcheck", *sys.argv[3:]])
