"""Holds the terrain reader against GDAL and PROJ: check_gdal.py RADIANT FOLDER EGM96.gtx.

GDAL writes one hillside in every way that it can. `radiant scene` makes scatterers of each file,
PROJ takes them back to the file's own coordinates, and there each must have the height and the
class that GDAL reads.
"""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyproj
import rasterio
from scenes import Scenes, write_at
from scipy.ndimage import map_coordinates

ROWS, COLUMNS = 53, 71
PLACES = {"rome": (12.5, 41.9), "zion": (-113.0, 37.3), "andes": (-70.0, -32.7), "svalbard": (15.6, 78.2)}
PLACES["otago"] = (169.5, -45.0)
TOLERANCE_M = 0.005
VOID = np.s_[16:32, 16:32]


def hillside():
    row, column = np.mgrid[:ROWS, :COLUMNS]
    return np.round(60 + 25 * np.sin(column / 6) * np.cos(row / 9) + 0.5 * column - 0.4 * row)


def write(path, values, crs="EPSG:4326", place="rome", pixel_m=30, **options):
    """A GeoTIFF whose middle is at `place`."""
    crs = pyproj.CRS(crs)
    flat = crs.to_2d()
    middle = pyproj.Transformer.from_crs(flat.geodetic_crs, flat, always_xy=True).transform(*PLACES[place])
    pixel = pixel_m / (111_000 if crs.is_geographic else crs.axis_info[0].unit_conversion_factor)
    write_at(path, values, crs.to_wkt(), middle, pixel, **options)


def scatterers(place="rome", **terrain):
    return SCENES.result(SCENES.run(PLACES[place], **terrain), PLACES[place])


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
        else:
            pixel_m2 *= crs.axis_info[0].unit_conversion_factor ** 2
    return values, np.array([row, column]) - 0.5, pixel_m2


def check_dem(place="rome", unit_m=1, geoid_m=lambda lon, lat: 0, warning="", **terrain):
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
    assert warning in " ".join(summary["warnings"])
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
    for code, unit_m in [
        (5702, 1200 / 3937),
        (8050, 0.3048),
        (8052, 1200 / 3937),
        (5715, -1),
        (5754, 0.3048007),
    ]:
        for version in ["1.0", "1.1"]:
            yield hillside(), {"crs": f"EPSG:4326+{code}", "geotiff_version": version}, {"unit_m": unit_m}
    for name, unit_m in [
        ("ft", 0.3048),
        ("cm", 0.01),
        ("km", 1000),
        ("Metres", 1),
        ("US survey foot", 1200 / 3937),
    ]:
        for crs in ["EPSG:4326", "EPSG:4326+5773"]:
            options = {"crs": crs, "edit": lambda file, name=name: file.set_band_unit(1, name)}
            yield hillside() / unit_m, options, {"unit_m": unit_m}
    yield hillside(), {"crs": "EPSG:2224", "place": "zion"}, {"place": "zion", "unit_m": 0.3048}
    yield (
        hillside(),
        {"edit": lambda file: file.set_band_unit(1, "cubits")},
        {"warning": "`cubits`, is not known"},
    )


def check_geoid():
    grid = pyproj.Transformer.from_pipeline(f"+proj=vgridshift +grids={GEOID} +multiplier=1")
    as_proj_has_it = [
        "-mo",
        "AREA_OR_POINT=Point",
        "-co",
        "TILED=YES",
        "-co",
        "COMPRESS=DEFLATE",
        "-co",
        "PREDICTOR=3",
    ]
    subprocess.run(["gdal_translate", "-q", *as_proj_has_it, GEOID, FOLDER / "geoid.tif"], check=True)
    for place in PLACES:
        write(FOLDER / "dem.tif", hillside(), "EPSG:4326+5773", place)
        assert "EGM96" in check_dem(place)["warnings"][0]
        for geoid in [str(GEOID), "geoid.tif"]:
            summary = check_dem(
                place, geoid=geoid, geoid_m=lambda lon, lat: grid.transform(lon, lat, 0 * lon)[2]
            )
            assert "EGM96" in summary["notes"][0] and not summary["warnings"]


def check_negative_scale():
    """GDAL will not write one, so this changes the sign in a file's bytes."""
    write(FOLDER / "dem.tif", hillside(), "EPSG:32633")
    scale, flipped = (np.array([30.0, dy, 0.0]).tobytes() for dy in [30, -30])
    (FOLDER / "dem.tif").write_bytes((FOLDER / "dem.tif").read_bytes().replace(scale, flipped))
    check_dem(warning="ScaleY")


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


def check_repeat_pass() -> None:
    """A displacement has its band's scale and unit but never its map's, and a coherence has its band's scale."""

    def in_half_millimetres(file: rasterio.io.DatasetWriter) -> None:
        file.scales = [0.5]
        file.set_band_unit(1, "mm")

    def in_percent(file: rasterio.io.DatasetWriter) -> None:
        file.scales = [0.01]

    write(FOLDER / "dem.tif", hillside(), "EPSG:4269", "zion")
    still, (lon, lat, height), _ = scatterers("zion")
    for crs, options, unit_m in [
        ("EPSG:26912", {"dtype": "int16", "turn_deg": 10, "edit": in_half_millimetres}, 1e-3),
        ("EPSG:2224", {}, 1),
    ]:
        write(FOLDER / "up.tif", hillside().T, crs, "zion", pixel_m=50, **options)
        _, (_, _, moved), summary = scatterers("zion", displacement={"up_m": "up.tif"})
        values, pixels, _ = as_gdal_reads("up.tif", lon, lat)
        expected = map_coordinates(values, pixels, order=1, cval=np.nan) * unit_m
        inner = np.isfinite(expected)
        assert inner.mean() > 0.9 and not summary["warnings"]
        assert np.abs(moved - height - expected)[inner].max() < TOLERANCE_M * unit_m, crs

    write(FOLDER / "g.tif", np.full((9, 9), 64), "EPSG:26912", "zion", 400, dtype="uint8", edit=in_percent)
    second, _, _ = scatterers("zion", coherence="g.tif", **{"pass": 1})
    turn = np.exp(1j * (second["phase_rad"] - still["phase_rad"]))
    gain = second["area_m2"] / still["area_m2"]
    assert abs((np.sqrt(gain) * turn).mean() - 0.8) < 0.015

    # The advice for a system that is not read must keep the unit.
    write(FOLDER / "dem.tif", hillside(), "EPSG:4326", "otago")
    write(FOLDER / "up.tif", np.full((9, 9), 40), "EPSG:27200", "otago", 900, edit=in_half_millimetres)
    refusal = SCENES.run(PLACES["otago"], displacement={"up_m": "up.tif"}).stderr
    subprocess.run(
        re.search("gdalwarp .*", refusal)[0], shell=True, cwd=FOLDER, check=True, capture_output=True
    )
    still, moved = (scatterers("otago", displacement={"up_m": up})[0]["z"] for up in [0, "up.converted.tif"])
    assert np.abs(moved - still - 0.02).max() < 1e-6


def follow_advice(place, **terrain):
    """Runs the command in a refusal. Returns the refusal, and the settings that it asks for."""
    refusal = SCENES.run(PLACES[place], **terrain)
    assert refusal.returncode == 2, refusal.stderr
    result = Path(terrain["dem"]).with_suffix(".converted.tif")
    (FOLDER / result).unlink(missing_ok=True)
    command = re.search("gdal(warp|_translate) .*", refusal.stderr)[0]
    subprocess.run(command, shell=True, cwd=FOLDER, check=True, capture_output=True)
    unit = re.search(r'"height_unit_m": ([-.0-9]*[0-9])', refusal.stderr)
    return refusal.stderr, {
        **terrain,
        "dem": str(result),
        **({"height_unit_m": float(unit[1])} if unit else {}),
    }


def check_other_systems():
    """A system that proj4rs lacks is refused by name, and the advice keeps its heights and its pixels."""
    name = "Ann's $HOME.tif"
    bonne = "+proj=bonne +lat_1={1} +lon_0={0} +datum=WGS84"
    for flat, vertical, place, unit_m, nodata in [
        ("EPSG:27200", None, "otago", 1, None),
        ("EPSG:27200", "EPSG:5773", "otago", 1, None),
        ("EPSG:27200", "EPSG:8050", "otago", 0.3048, None),
        ("EPSG:27200", "EPSG:5715", "otago", -1, -5000),
        (bonne.format(*PLACES["zion"]) + " +units=us-ft", None, "zion", None, None),
        ("+proj=vandg +datum=WGS84", None, "svalbard", 1, None),
    ]:
        crs = pyproj.crs.CompoundCRS("both", [flat, vertical]) if vertical else flat
        write(FOLDER / name, with_void(nodata) if nodata else hillside(), crs, place, pixel_m=300)
        message, settings = follow_advice(place, dem=name, nodata=nodata, spacing_m=40)
        assert ("`geoid`" in message) == bool(vertical), message
        _, (_, _, height), _ = scatterers(place, **settings)
        expected = (with_void(np.nan) if nodata else hillside()) * (unit_m or 1200 / 3937)
        for share in [1, 50, 99]:
            assert abs(np.percentile(height, share) - np.nanpercentile(expected, share)) < 1.5, (crs, share)
        with rasterio.open(FOLDER / settings["dem"]) as file:
            assert min(file.shape) > 0.7 * ROWS and np.isclose(*file.res), file.shape


def check_other_formats():
    """Another format is refused by name, and the advice gives the ground of the GeoTIFF."""
    degree = np.tile(hillside(), (3, 2))[:121, :121]
    write_at(FOLDER / "dem.tif", degree, "EPSG:4326", (12.5, 41.5), 1 / 120, dtype="int16", nodata=-32767)
    settings = {"spacing_m": 300, "extent": {"x_m": [-5e3, 5e3], "y_m": [-5e3, 5e3]}}
    expected, _, _ = scatterers(**settings)
    for driver, name, words in [
        ("DTED", "a.dt0", "DTED"),
        ("VRT", "a.vrt", "virtual"),
        ("AAIGrid", "a.asc", "ASCII"),
        ("EHdr", "a.bil", "binary"),
        ("HFA", "a.img", "ERDAS"),
        ("netCDF", "a.nc", "netCDF"),
        ("GPKG", "a.gpkg", "GeoPackage"),
        ("ENVI", "a.dat", "not a GeoTIFF"),
    ]:
        subprocess.run(["gdal_translate", "-q", "-of", driver, "dem.tif", name], cwd=FOLDER, check=True)
        message, advised = follow_advice("rome", dem=name, **settings)
        assert (
            words in message and np.abs(scatterers(**advised)[0]["z"] - expected["z"]).max() < TOLERANCE_M
        ), name

    write_at(
        FOLDER / "dem.tif", np.tile(hillside(), (23, 17))[:1201, :1201], "EPSG:4326", (12.5, 41.5), 1 / 1200
    )
    command = ["gdal_translate", "-q", "-ot", "Int16", "-of", "SRTMHGT", "dem.tif", "N41E012.hgt"]
    subprocess.run(command, cwd=FOLDER, check=True)
    tile, whole = (scatterers(dem=name, **settings)[0]["z"] for name in ["N41E012.hgt", "dem.tif"])
    assert np.abs(tile - whole).max() < TOLERANCE_M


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
    check_negative_scale()
    check_land_cover()
    check_repeat_pass()
    check_other_systems()
    check_other_formats()
    sys.exit(failures > 0)


if __name__ == "__main__":
    RADIANT, FOLDER, GEOID = (Path(argument).resolve() for argument in sys.argv[1:])
    SCENES = Scenes(RADIANT, FOLDER)
    main()
