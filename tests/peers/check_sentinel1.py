"""Holds Radiant's geometry against ESA's: check_sentinel1.py RADIANT FOLDER ANNOTATION.xml.gz ORBIT.EOF.

Each geolocation point of a Sentinel-1 annotation becomes the origin of a task that flies the
annotation's state vectors, and its range at zero Doppler must be the annotation's own. Each inner
vector of a precise orbit file is then left out, and must be recovered from the others.
"""

import gzip
import json
import subprocess
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np

TOLERANCE_M = 0.01


def antenna(radiant, folder, origin, orbit):
    """Where a task's one pulse is, east, north and up of the origin."""
    task = {
        "origin": dict(zip(["lat_deg", "lon_deg", "height_m"], origin)),
        "radar": {"start_freq_hz": 5.405e9, "step_freq_hz": 0, "freq_count": 1},
        "range": {"reference_m": 0},
        "pulses": {"orbit": orbit, "count": 1, "prf_hz": 1, "pointing": {"stripmap": {}}},
        "targets": [{"points": [{"x": 0, "y": 0, "z": 0}]}],
    }
    (folder / "task.json").write_text(json.dumps(task))
    subprocess.run([radiant, "track", "task.json"], cwd=folder, check=True, capture_output=True)
    return np.loadtxt(folder / "track.csv", delimiter=",", skiprows=1)[:3]


def range_errors(radiant, folder, annotation):
    root = ET.fromstring(gzip.decompress(annotation.read_bytes()))
    fields = ["time"] + [f"{kind}/{axis}" for kind in ["position", "velocity"] for axis in "xyz"]
    rows = [",".join(map(vector.findtext, fields)) for vector in root.iterfind(".//orbitList/orbit")]
    (folder / "orbit.csv").write_text("\n".join(["time,x,y,z,vx,vy,vz", *rows]))
    for point in root.iter("geolocationGridPoint"):
        origin = [float(point.findtext(name)) for name in ["latitude", "longitude", "height"]]
        position = antenna(radiant, folder, origin, {"file": "orbit.csv"})
        yield np.linalg.norm(position) - float(point.findtext("slantRangeTime")) * 299_792_458 / 2


def recovery_errors(radiant, folder, orbit):
    for i in range(1, len(ET.parse(orbit).findall(".//OSV")) - 1):
        tree = ET.parse(orbit)
        vectors = tree.find(".//List_of_OSVs")
        left_out = vectors[i]
        vectors.remove(left_out)
        tree.write(folder / "orbit.EOF")
        flown = {"file": "orbit.EOF", "start": left_out.findtext("UTC")}
        east, north, up = antenna(radiant, folder, [0, 0, 0], flown)
        expected = [float(left_out.findtext(axis)) for axis in "XYZ"]
        yield np.linalg.norm(np.array([up + 6_378_137, east, north]) - expected)


def main(radiant, folder, annotation, orbit):
    for what, errors in [
        ("slant ranges", range_errors(radiant, folder, annotation)),
        ("vectors left out", recovery_errors(radiant, folder, orbit)),
    ]:
        errors = np.abs(list(errors))
        print(f"{len(errors)} {what}: the worst is off by {errors.max() * 1000:.3f} mm")
        assert errors.max() < TOLERANCE_M


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
