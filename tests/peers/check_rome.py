"""Images Rome from Sentinel-1's orbit: check_rome.py RADIANT FOLDER ANNOTATION.xml.gz DEM.tif.

The echo goes through CPHD and is focused on the DEM. Its brightness must follow the DEM's slopes
as the backscatter predicts, and best with no shift. FOLDER keeps the task and `image.png`.
"""

import gzip
import json
import subprocess
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np

SPACING_M, LOOKS = 8, 8
SOIL = [-24.951, 28.742, 1.043, -1.681, 0, 0]


def main(radiant, folder, annotation, dem):
    def run(arguments):
        done = subprocess.run(
            [radiant, *arguments.split(), "--json"], cwd=folder, check=True, stdout=subprocess.PIPE
        )
        return json.loads(done.stdout)

    root = ET.fromstring(gzip.decompress(annotation.read_bytes()))
    fields = ["time"] + [f"{kind}/{axis}" for kind in ["position", "velocity"] for axis in "xyz"]
    rows = [",".join(map(vector.findtext, fields)) for vector in root.iterfind(".//orbitList/orbit")]
    (folder / "orbit.csv").write_text("\n".join(["time,x,y,z,vx,vy,vz", *rows]))
    task = {
        "origin": {"lat_deg": 42.0, "lon_deg": 12.5, "height_m": 100},
        "radar": {"start_freq_hz": 5.397e9, "step_freq_hz": 17e3, "freq_count": 960},
        "range": {"reference_point": [0, 0, 0]},
        "amplitude": "field",
        "antenna": {"aperture": {"length_m": 12.3, "height_m": 0.82}},
        "pulses": {
            "orbit": {"file": "orbit.csv"},
            "count": 4096,
            "prf_hz": 1717,
            "pointing": {"stripmap": {}},
        },
        "targets": [{"terrain": {"dem": str(dem), "geoid": 48.6, "spacing_m": 12}}],
        "classes": {"1": SOIL},
    }
    (folder / "task.json").write_text(json.dumps(task))
    run("rfpc task.json -o echo.cphd --tolerance 1e-3")
    run("scene task.json")
    subprocess.run([radiant, "track", "task.json"], cwd=folder, check=True, capture_output=True)
    grid = run(f"focus task.json echo.cphd --spacing {SPACING_M} --looks 2 -o image.npy -o image.png")

    power = np.abs(np.load(folder / "image.npy").astype(complex)) ** 2
    shape = np.array(power.shape) // LOOKS
    power = (
        power[: shape[0] * LOOKS, : shape[1] * LOOKS].reshape(shape[0], LOOKS, shape[1], LOOKS).mean((1, 3))
    )

    # A resolution cell takes in ground in proportion to 1 / sin of the incidence in the range plane.
    table = np.load(folder / "targets.npy")
    antenna = np.loadtxt(folder / "track.csv", delimiter=",", skiprows=1)[2048, :3]
    look = antenna / np.linalg.norm(antenna)
    across = np.array([0, 0, 1]) - look[2] * look
    normals = np.stack([table[name] for name in ["nx", "ny", "nz"]], axis=1)
    sigma0 = 10 ** ((SOIL[0] + SOIL[1] * np.exp(-SOIL[2] * np.arccos(normals @ look))) / 10)
    brightness = sigma0 / np.maximum(normals @ across / np.linalg.norm(across), 0.1)
    places = np.array([grid["y_m"][1] - table["y"], table["x"] - grid["x_m"][0]]) / SPACING_M + 0.5
    bins = [np.arange(n + 1) * LOOKS for n in shape]
    sums, counts = (np.histogram2d(*places, bins, weights=weights)[0] for weights in [brightness, None])

    inner = np.s_[20:-20, 10:-10]
    predicted_db = np.log10(sums[inner] / counts[inner]).ravel()
    correlations = {
        (down, right): np.corrcoef(
            predicted_db, np.log10(np.roll(power, (down, right), (0, 1))[inner]).ravel()
        )[0, 1]
        for down in [-1, 0, 1]
        for right in [-1, 0, 1]
    }
    print(f"the image and the DEM's prediction correlate by {correlations[0, 0]:.3f}")
    assert correlations[0, 0] > 0.8 and max(correlations, key=correlations.get) == (0, 0), correlations


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
