"""Has GDAL read the layers of truth of some steep hills: check_layers.py RADIANT FOLDER.

Each layer must lie on the image's own grid. Where PROJ puts a pixel, the height and the class must be those of the input
files. Shadow must be where the simulator leaves out its scatterers, layover where a search of the whole profile finds it,
and the calibrated image must give back the layer of sigma0.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyproj
import rasterio
from scenes import write_at
from scipy import ndimage

LON_LAT, ORIGIN_M, GEOID_M = (12.5, 41.9), 100, 48
UTM = "EPSG:32633"
ANTENNA = np.array([-5000.0, -1500, 5500])
GRID = ["--extent=-180,180,-180,180", "--spacing=1.5"]
LAYERS = {"height": "float32", "incidence": "float32", "mask": "uint8", "class": "int32", "sigma0": "float32"}
SHADOW, LAYOVER = 1, 2


def run(radiant: str, folder: Path, *arguments: str) -> None:
    done = subprocess.run([radiant, *arguments], check=False, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def simulate(radiant: str, folder: Path) -> None:
    """Two hills and a pit, seen under a squint from a track that runs north."""
    x, y = np.meshgrid(np.arange(-49.5, 50) * 4, np.arange(49.5, -50, -1) * 4)
    hills = [(-60, 70, 75, 25), (60, -30, 50, 18), (-70, -100, -45, 16)]
    heights = (
        52 + 0.1 * y + sum(h * np.exp(-((x - a) ** 2 + (y - b) ** 2) / (2 * s * s)) for a, b, h, s in hills)
    )
    middle = pyproj.Transformer.from_crs("EPSG:4326", UTM, always_xy=True).transform(*LON_LAT)
    write_at(folder / "dem.tif", heights, UTM, middle, 4)
    cover = np.where(x + y > 190, 11, np.where(np.sin(y / 40) > 0, 41, 82))
    write_at(folder / "cover.tif", cover, UTM, middle, 4, dtype="uint8")
    path = {"middle": ANTENNA.tolist(), "velocity_m_per_s": [0, 45, 0]}
    task = {
        "origin": {"lat_deg": LON_LAT[1], "lon_deg": LON_LAT[0], "height_m": ORIGIN_M},
        "radar": {"start_freq_hz": 9.6e9, "step_freq_hz": 3e5, "freq_count": 256},
        "range": {"reference_point": [0, 0, 0]},
        "amplitude": "field",
        "pulses": {"line": path, "count": 256, "prf_hz": 256, "pointing": {"spotlight": {}}},
        "targets": [
            {"terrain": {"dem": "dem.tif", "land_cover": "cover.tif", "geoid": GEOID_M, "spacing_m": 1}}
        ],
        "classes": {"11": [0] * 6, "41": [-14, 12, 1.5, 0, 0, 0], "82": [-20, 15, 2, 1, 3, 0.5]},
    }
    (folder / "task.json").write_text(json.dumps(task))
    run(radiant, folder, "rfpc", "task.json", "--backend=cpu")


def focus(radiant: str, folder: Path, looks: int) -> dict:
    """The image and each layer, with the longitude and the latitude of each pixel."""
    flags = ["--window=hann", "--calibrate=sigma0", f"--looks={looks}", f"--layers={looks}", "--backend=cpu"]
    run(radiant, folder, "focus", "task.json", *GRID, *flags, f"-o{looks}.tif")
    with rasterio.open(folder / f"{looks}.tif") as image:
        found = {"image": image.read(1)}
        for name, kind in LAYERS.items():
            with rasterio.open(folder / f"{looks}-{name}.tif") as layer:
                assert (layer.crs, layer.transform, layer.shape) == (image.crs, image.transform, image.shape)
                assert (layer.dtypes, layer.descriptions) == ((kind,), (name,)) and layer.nodata is not None
                found[name] = layer.read(1, masked=True).filled(0)
                assert layer.read_masks(1).all()
        rows, columns = np.indices(image.shape) + 0.5
        to_earth = pyproj.Transformer.from_crs(image.crs, "EPSG:4326", always_xy=True)
        return found | {"lon_lat": to_earth.transform(*image.transform * (columns, rows))}


def sample(path: Path, lon_lat: tuple, order: int) -> np.ndarray:
    with rasterio.open(path) as file:
        columns, rows = ~file.transform * pyproj.Transformer.from_crs(
            "EPSG:4326", UTM, always_xy=True
        ).transform(*lon_lat)
        return ndimage.map_coordinates(file.read(1).astype(float), [rows - 0.5, columns - 0.5], order=order)


def check_mask(name: str, found: np.ndarray, expected: np.ndarray) -> None:
    """The two may differ only at an edge, and there in few pixels."""
    wrong, edge = (
        found != expected,
        ndimage.maximum_filter(expected, 3) & ~ndimage.minimum_filter(expected, 3),
    )
    print(
        f"{name}: {expected.sum()} pixels, of which {wrong.sum()} differ and {(wrong & ~edge).sum()} not at an edge"
    )
    assert expected.sum() > 1000 and wrong.sum() < 0.05 * expected.sum() and not (wrong & ~edge).any()


def main(radiant: str, folder: Path) -> None:
    simulate(radiant, folder)
    fine, coarse = (focus(radiant, folder, looks) for looks in (1, 4))
    assert abs(fine["height"] - GEOID_M - sample(folder / "dem.tif", fine["lon_lat"], 1)).max() < 0.05
    assert np.mean(fine["class"] != sample(folder / "cover.tif", fine["lon_lat"], 0)) < 1e-3
    assert np.mean(coarse["class"] != sample(folder / "cover.tif", coarse["lon_lat"], 0)) < 0.02

    # Each row of pixels lies across the track.
    x, y = np.meshgrid(np.linspace(-180, 180, 241), np.linspace(180, -180, 241))
    ranges = np.hypot(x - ANTENNA[0], fine["height"] - ORIGIN_M - ANTENNA[2])
    nearest_beyond = np.minimum.accumulate(ranges[:, ::-1], axis=1)[:, ::-1]
    check_mask(
        "layover",
        fine["mask"] & LAYOVER > 0,
        (np.maximum.accumulate(ranges, axis=1) > ranges) | (nearest_beyond < ranges),
    )

    run(radiant, folder, "scene", "task.json")
    lit = np.load(folder / "targets.npy")
    has_scatterer = np.zeros((600, 600), bool)
    has_scatterer[np.floor(lit["y"]).astype(int), np.floor(lit["x"]).astype(int)] = True
    is_dark, is_land = (
        ~has_scatterer[np.floor(y).astype(int), np.floor(x).astype(int)],
        ndimage.binary_erosion(fine["class"] != 11, border_value=1),
    )
    check_mask("shadow", (fine["mask"] & SHADOW > 0) & is_land, is_dark & is_land)

    clear = ndimage.binary_erosion(fine["mask"] == 0, iterations=4)
    for number in (41, 82):
        own = clear & ndimage.binary_erosion(fine["class"] == number, iterations=3)
        off_db = 10 * np.log10(np.mean(fine["image"][own] / fine["sigma0"][own]))
        print(f"class {number}: the image is {off_db:.2f} dB off its sigma0, over {own.sum()} pixels")
        assert abs(off_db) < 0.2
    dark = ndimage.binary_erosion(fine["mask"] == SHADOW, iterations=4)
    dark_db = 10 * np.log10(fine["image"][dark].mean() / fine["image"][clear].mean())
    print(f"shadows are at {dark_db:.1f} dB, over {dark.sum()} pixels")
    assert dark_db < -25


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
