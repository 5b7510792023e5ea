"""Holds the terrain reader against GDAL and PROJ: check_gdal.py RADIANT FOLDER EGM96.gtx.

GDAL writes one hillside in every way that it can. `radiant scene` makes scatterers of each file,
PROJ takes them back to the file's own coordinates, and there each must have the height and the
class that GDAL reads.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyproj
import rasterio
from rasterio.transform import Affine
from scipy.ndimage import map_coordinates

ROWS, COLUMNS = 53, 71
PLACES = {"rome": (12.5, 41.9), "zion": (-113.0, 37.3), "andes": (-70.0, -32.7), "svalbard": (15.6, 78.2)}
TOLERANCE_M = 0.005
VOID = np.s_[16:32, 16:32]


def hillside():
    row, column = np.mgrid[:ROWS, :COLUMNS]
    return np.round(60 + 25 * np.sin(column / 6) * np.cos(row / 9) + 0.5 * column - 0.4 * row)


def write(
    path, values, crs="EPSG:4326", place="rome", pixel_m=30, turn_deg=0, flip=False, edit=None, **options
):
    """A GeoTIFF whose middle is at `place`."""
    crs = pyproj.CRS(crs)
    flat = crs.to_2d()
    x, y = pyproj.Transformer.from_crs(flat.geodetic_crs, flat, always_xy=True).transform(*PLACES[place])
    pixel = pixel_m / 111_000 if crs.is_geographic else pixel_m
    rows, columns = values.shape
    transform = (
        Affine.translation(x, y) * Affine.rotation(turn_deg) * Affine.scale(pixel, pixel if flip else -pixel)
    )
    options = {"driver": "GTiff", "dtype": "float32", "count": 1, **options}
    transform *= Affine.translation(-columns / 2, -rows / 2)
    with rasterio.open(
        path, "w", width=columns, height=rows, crs=crs.to_wkt(), transform=transform, **options
    ) as file:
        file.write(values.astype(options["dtype"]), 1)
        if edit:
            edit(file)


def scene(place="rome", **terrain):
    lon, lat = PLACES[place]
    task = {
        "origin": {"lat_deg": lat, "lon_deg": lon, "height_m": 100},
        "radar": {"start_freq_hz": 5.4e9, "step_freq_hz": 0, "freq_count": 1},
        "range": {"reference_m": 0},
        "pulses": {"points": [{"x": 0, "y": 0, "z": 7e5}]},
        "targets": [{"terrain": {"dem": "dem.tif", "class": 1, "spacing_m": 11, **terrain}}],
        "classes": {str(n): [-10, 0, 0, 0, 0, 0] for n in range(1, 8)},
    }
    (FOLDER / "task.json").write_text(json.dumps(task))
    return subprocess.run(
        [RADIANT, "scene", "task.json", "--json"], check=False, cwd=FOLDER, capture_output=True, text=True
    )


def scatterers(place="rome", **terrain):
    """The table, the longitude, latitude and ellipsoidal height of each row, and the summary."""
    done = scene(place, **terrain)
    assert done.returncode == 0, done.stderr
    table = np.load(FOLDER / "targets.npy")
    lon, lat = PLACES[place]
    to_earth = pyproj.Transformer.from_pipeline(
        f"+proj=pipeline +step +inv +proj=topocentric +ellps=WGS84 +lon_0={lon} +lat_0={lat} +h_0=100"
        " +step +inv +proj=cart +ellps=WGS84"
    )
    return table, to_earth.transform(table["x"], table["y"], table["z"]), json.loads(done.stdout)


def as_gdal_reads(name, lon, lat):
    """A file's values, with NaN for voids, and the rows and columns of some places."""
    with rasterio.open(FOLDER / name) as file:
        values = file.read(1, masked=True).astype(float).filled(np.nan) * file.scales[0] + file.offsets[0]
        crs = pyproj.CRS(file.crs.to_wkt()).to_2d()
        place = pyproj.Transformer.from_crs(crs.geodetic_crs, crs, always_xy=True).transform(lon, lat)
        column, row = ~file.transform * place
        pixel_m2 = abs(file.transform.determinant)
        if crs.is_geographic:
            pixel_m2 *= 111_250**2 * np.cos(np.radians(lat.mean()))
    return values, np.array([row, column]) - 0.5, pixel_m2


def check_dem(place="rome", unit_m=1, geoid_m=lambda lon, lat: 0, **terrain):
    table, (lon, lat, height), summary = scatterers(place, **terrain)
    values, pixels, pixel_m2 = as_gdal_reads("dem.tif", lon, lat)
    expected = map_coordinates(values, pixels, order=1, cval=np.nan) * unit_m + geoid_m(lon, lat)
    inner = np.isfinite(expected)
    assert inner.mean() > 0.9
    error_m = np.abs(height - expected)[inner].max()
    assert error_m < TOLERANCE_M, f"a height is off by {error_m} m"
    on_void = np.isnan(map_coordinates(values, pixels, order=0, mode="nearest"))
    assert on_void.sum() <= 1, f"{on_void.sum()} scatterers lie on voids"
    assert abs(len(table) * 11**2 / (np.isfinite(values).sum() * pixel_m2) - 1) < 0.012, "ground is missing"
    return summary


def with_void(value):
    values = hillside()
    values[VOID] = value
    return values


def encodings():
    tiles = {"tiled": True, "blockxsize": 16, "blockysize": 16}
    for dtype in ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "float32", "float64"]:
        yield {"dtype": dtype}
    for compress in ["deflate", "lzw", "zstd"]:
        for dtype, predictor in [
            ("int16", 1),
            ("int16", 2),
            ("int32", 2),
            ("float32", 2),
            ("float32", 3),
            ("float64", 3),
        ]:
            for layout in [{"blockysize": 7}, tiles]:
                for endianness, bigtiff in [
                    ("little", "no"),
                    ("big", "no"),
                    ("little", "yes"),
                    ("big", "yes"),
                ]:
                    coding = {"dtype": dtype, "compress": compress, "predictor": predictor}
                    yield {**coding, **layout, "endianness": endianness, "bigtiff": bigtiff}
    yield {"compress": "packbits", "dtype": "int16"}
    yield {"compress": "lerc"}
    yield {"compress": "lerc_zstd", "dtype": "int16"}
    yield {"dtype": "uint16", "nbits": 12}
    yield {"dtype": "uint8", "nbits": 7}
    yield {"driver": "COG", "blocksize": 16, "predictor": "yes"}
    yield {"profile": "GeoTIFF"}
    yield {"edit": lambda file: file.build_overviews([2, 4])}


def placements():
    yield {"edit": lambda file: file.update_tags(AREA_OR_POINT="Point")}
    yield {"crs": "EPSG:32633", "edit": lambda file: file.update_tags(AREA_OR_POINT="Point")}
    yield {"crs": "EPSG:32633", "turn_deg": 25}
    yield {"flip": True}
    yield {"crs": "+proj=utm +zone=33 +datum=WGS84"}
    yield {"crs": "EPSG:32633", "geotiff_keys_flavor": "ESRI_PE"}
    yield {"crs": "EPSG:4326", "geotiff_keys_flavor": "ESRI_PE"}
    yield {"crs": pyproj.CRS("EPSG:26912").to_wkt("WKT1_ESRI"), "place": "zion"}
    yield {"crs": pyproj.CRS("EPSG:4269").to_wkt("WKT1_ESRI"), "place": "zion"}
    for place, codes in {
        "rome": [4258, 4937, 4979, 32632, 32633, 25833, 3045, "4326+5773", "4326+3855", "25833+5730"],
        "zion": [4269, 6318, 26912, 6341, 3742, 3719, "26912+5703"],
        "andes": [4326, 32719],
        "svalbard": [4326, 25833],
    }.items():
        for code in codes:
            for version in ["1.0", "1.1"]:
                yield {"crs": f"EPSG:{code}", "place": place, "geotiff_version": version}


def voids():
    opaque = np.where(np.isnan(with_void(np.nan)), 0, 255).astype("uint8")
    tiles = {"tiled": True, "blockxsize": 16, "blockysize": 16}
    for dtype, nodata in [
        ("int16", -32768),
        ("uint8", 255),
        ("float32", -3.4028234663852886e38),
        ("float32", -9999.9),
    ]:
        yield with_void(nodata), {"dtype": dtype, "nodata": nodata}
    yield with_void(np.nan), {"nodata": np.nan}
    yield with_void(np.nan), {"nodata": np.nan, "compress": "lerc"}
    yield with_void(np.nan), {}
    yield hillside() - 60, {"nodata": -9999}
    yield with_void(-9999), {"nodata": -9999, "sparse_ok": True, "compress": "deflate", **tiles}
    yield with_void(0), {"edit": lambda file: file.write_mask(opaque)}
    for interleave in ["pixel", "band"]:
        alpha = {"count": 2, "alpha": "yes", "interleave": interleave}
        yield with_void(0), {**alpha, "dtype": "uint8", "edit": lambda file: file.write(opaque, 2)}


def scaled(file):
    file.scales, file.offsets = [0.25], [-40]


def dem_cases():
    for options in [*encodings(), *placements()]:
        yield hillside(), options, {"place": options.get("place", "rome")}
    for values, options in voids():
        yield values, options, {}
    for crs in ["EPSG:4326", "EPSG:4326+5773"]:
        yield hillside(), {"dtype": "int16", "crs": crs, "edit": scaled}, {}
    yield hillside(), {"crs": "EPSG:26912+6360", "place": "zion"}, {"place": "zion", "unit_m": 1200 / 3937}
    yield hillside(), {"edit": lambda file: file.set_band_unit(1, "ft")}, {"unit_m": 0.3048}


def check_geoid():
    grid = pyproj.Transformer.from_pipeline(f"+proj=vgridshift +grids={GEOID} +multiplier=1")
    for place in PLACES:
        write(FOLDER / "dem.tif", hillside(), "EPSG:4326+5773", place)
        assert "EGM96" in check_dem(place)["warnings"][0]
        summary = check_dem(
            place, geoid=str(GEOID), geoid_m=lambda lon, lat: grid.transform(lon, lat, 0 * lon)[2]
        )
        assert "EGM96" in summary["notes"][0] and not summary["warnings"]


def check_land_cover():
    write(FOLDER / "dem.tif", hillside(), "EPSG:4269", "zion")
    classes = np.random.default_rng(1).integers(1, 8, (120, 120))
    palette = {n: (30 * n, 0, 0, 255) for n in range(8)}
    cover = {
        "pixel_m": 17,
        "dtype": "uint8",
        "compress": "lzw",
        "edit": lambda file: file.write_colormap(1, palette),
    }
    for options in [{}, {"nbits": 4}, {"turn_deg": 10}]:
        write(FOLDER / "cover.tif", classes, "EPSG:26912", "zion", **cover, **options)
        table, (lon, lat, _), _ = scatterers("zion", land_cover="cover.tif")
        values, pixels, _ = as_gdal_reads("cover.tif", lon, lat)
        assert (map_coordinates(values, pixels, order=0, mode="nearest") != table["class"]).mean() < 1e-3


def check_refusals():
    """Another system is refused by name, and the command in the message mends it."""
    for crs, place, name in [
        ("EPSG:3857", "rome", "Pseudo-Mercator (EPSG:3857)"),
        ("EPSG:23033", "rome", "ED50 / UTM zone 33N"),
        ("EPSG:4267", "zion", "NAD27"),
        ("EPSG:5070", "zion", "Albers"),
        ("EPSG:3413", "svalbard", "Polar Stereographic"),
        ("+proj=utm +zone=12 +datum=NAD83 +units=us-ft", "zion", "user-defined"),
    ]:
        write(FOLDER / "Ann's $HOME.tif", hillside(), crs, place)
        refusal = scene(place, dem="Ann's $HOME.tif")
        assert refusal.returncode == 2 and name in refusal.stderr, refusal.stderr
        (FOLDER / "out.tif").unlink(missing_ok=True)
        command = refusal.stderr[refusal.stderr.index("gdalwarp") :]
        subprocess.run(command, shell=True, cwd=FOLDER, check=True, capture_output=True)
        _, (_, _, height), _ = scatterers(place, dem="out.tif")
        assert abs(np.percentile(height, 0.5) - np.percentile(hillside(), 0.5)) < 3, crs
        assert abs(height.mean() - hillside().mean()) < 1, crs


def main():
    failures, cases = 0, list(dem_cases())
    for values, options, expected in cases:
        write(FOLDER / "dem.tif", values, **options)
        try:
            check_dem(**expected)
        except AssertionError as error:
            failures += 1
            print(f"{options}: {error}")
    print(f"{len(cases) - failures} of {len(cases)} DEMs are read as GDAL reads them")
    check_geoid()
    check_land_cover()
    check_refusals()
    sys.exit(failures > 0)


if __name__ == "__main__":
    RADIANT, FOLDER, GEOID = (Path(argument).resolve() for argument in sys.argv[1:])
    main()
