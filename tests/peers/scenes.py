"""What the checks of terrain share: writing a DEM with GDAL, and having Radiant make its scatterers."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyproj
import rasterio
from rasterio.transform import Affine


def write_at(path, values, crs, middle, pixel, turn_deg=0, flip=False, edit=None, **options):
    """A GeoTIFF with its middle and its pixel in the units of `crs`."""
    rows, columns = values.shape
    scale = Affine.scale(pixel, pixel if flip else -pixel)
    transform = Affine.translation(*middle) * Affine.rotation(turn_deg) * scale
    transform *= Affine.translation(-columns / 2, -rows / 2)
    options = {"driver": "GTiff", "dtype": "float32", "count": 1, **options}
    with rasterio.open(
        path, "w", width=columns, height=rows, crs=crs, transform=transform, **options
    ) as file:
        file.write(values.astype(options["dtype"]), 1)
        if edit:
            edit(file)


@dataclass
class Scenes:
    radiant: Path
    folder: Path

    def run(self, lon_lat, **terrain):
        task = {
            "origin": {"lat_deg": lon_lat[1], "lon_deg": lon_lat[0], "height_m": 100},
            "radar": {"start_freq_hz": 5.4e9, "step_freq_hz": 0, "freq_count": 1},
            "range": {"reference_m": 0},
            "amplitude": "field",
            "pulses": {"points": [{"x": 0, "y": 0, "z": 7e5}]},
            "targets": [{"terrain": {"dem": "dem.tif", "class": 1, "spacing_m": 11, **terrain}}],
            "classes": {str(n): [-10, 0, 0, 0, 0, 0] for n in range(1, 8)},
        }
        (self.folder / "task.json").write_text(json.dumps(task))
        command = [self.radiant, "scene", "task.json", "--json"]
        return subprocess.run(command, check=False, cwd=self.folder, capture_output=True, text=True)

    def result(self, done, lon_lat):
        """The table, the longitude, latitude and ellipsoidal height of each row, and the summary."""
        assert done.returncode == 0, done.stderr
        table = np.load(self.folder / "targets.npy")
        to_earth = pyproj.Transformer.from_pipeline(
            f"+proj=pipeline +step +inv +proj=topocentric +ellps=WGS84 +lon_0={lon_lat[0]} +lat_0={lon_lat[1]}"
            " +h_0=100 +step +inv +proj=cart +ellps=WGS84"
        )
        return table, to_earth.transform(table["x"], table["y"], table["z"]), json.loads(done.stdout)
