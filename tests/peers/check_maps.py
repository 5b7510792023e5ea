"""Has GDAL and PROJ read the GeoTIFFs of `focus` and `interfere`: check_maps.py RADIANT FOLDER.

PROJ puts a reflector at a latitude, a longitude and a height. Its image must then lie within a tenth of a pixel
of where the file has that latitude and longitude, for rasterio with pyproj and for GDAL's own commands.
"""

import json
import os
import subprocess
import sys

import numpy as np
import pyproj
import rasterio
from rasterio.transform import from_origin

TOLERANCE_PIXELS = 0.1
LIGHT_M_PER_S = 299_792_458
GEOD = pyproj.Geod(ellps="WGS84")


def run(*command, text=None):
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "Warning" not in done.stderr, f"{command}: {done.stderr}"
    return done.stdout


def radiant(arguments):
    return run(RADIANT, *arguments.split())


def local(origin, lon, lat, height):
    """East, north and up of an origin, which is a longitude, a latitude and a height."""
    steps = "+step +proj=cart +ellps=WGS84 +step +proj=topocentric +ellps=WGS84 +lon_0={} +lat_0={} +h_0={}"
    return pyproj.Transformer.from_pipeline("+proj=pipeline " + steps.format(*origin)).transform(
        lon, lat, height
    )


def simulate(origin, place, cell_m, on_terrain, **more):
    """A reflector at a longitude, a latitude and a height, on level ground that has no echo."""
    x, y, z = local(origin, *place)
    targets = [{"points": [{"x": x, "y": y, "z": z}]}]
    if on_terrain:
        wide_deg = 1e-4 / np.cos(np.radians(place[1]))
        corner = from_origin(place[0] - 10 * wide_deg, place[1] + 0.001, wide_deg, 1e-4)
        with rasterio.open("dem.tif", "w", "GTiff", 20, 20, 1, "EPSG:4326", corner, "float32") as dem:
            dem.write(np.full((1, 20, 20), place[2], "float32"))
        targets.append({"terrain": {"dem": "dem.tif", "spacing_m": 20}})
    line = {"middle": [x - 4e5, y, z + 3e5], "velocity_m_per_s": [0, 5e5 * 0.03 / (2 * cell_m), 0]}
    step_hz = LIGHT_M_PER_S / (2 * 0.8 * cell_m * 32)
    task = {
        "origin": dict(zip(["lon_deg", "lat_deg", "height_m"], origin)),
        "radar": {"start_freq_hz": 1e10, "step_freq_hz": step_hz, "freq_count": 32},
        "range": {"reference_point": [x, y, z]},
        "amplitude": "field",
        "pulses": {"line": line, "count": 32, "prf_hz": 32, "pointing": {"spotlight": {}}},
        "targets": targets,
        "classes": {"1": [0] * 6},
    }
    with open("task.json", "w") as file:
        json.dump(task | more, file)
    radiant("rfpc task.json -o echo.npy -o echo.cphd")


def misplacement(name, lon, lat, reach):
    """From where each library has a place to the centroid of the power within `reach` pixels, in pixels."""
    with rasterio.open(name) as image:
        on_map = pyproj.Transformer.from_crs("EPSG:4326", image.crs, always_xy=True).transform(lon, lat)
        by_proj, pixels = ~image.transform * on_map, image.read(1)
    by_gdal = run("gdaltransform", "-i", "-t_srs", "EPSG:4326", name, text=f"{lon} {lat}").split()[:2]
    rows, columns = np.indices(pixels.shape) + 0.5
    power = np.abs(pixels.astype(complex)) ** (2 if np.iscomplexobj(pixels) else 1)
    power[np.hypot(columns - by_proj[0], rows - by_proj[1]) > reach] = 0
    found = np.array([np.sum(power * columns), np.sum(power * rows)]) / power.sum()
    return np.max([np.linalg.norm(found - np.array(expected, float)) for expected in (by_proj, by_gdal)])


def check_places():
    origins = [(12.5, 41.9, 0), (-70.2, -33.4, 2600), (179.9, 68, -30), (200, 0, 400), (30, -88, 2800)]
    for origin in origins:
        for distance_m, bearing_deg, above_m, spacing in [
            (300, 20, 0, 1),
            (4e4, 50, 900, 0.1),
            (4e4, 200, -40, 2),
        ]:
            lon, lat, _ = GEOD.fwd(*origin[:2], bearing_deg, distance_m)
            place = (lon, lat, origin[2] + above_m)
            for on_terrain in (False, True):
                simulate(origin, place, 3 * spacing, on_terrain)
                x, y, z = local(origin, lon, lat, origin[2] if on_terrain else place[2])
                extent = [x - 17.3 * spacing, x + 20 * spacing, y - 20 * spacing, y + 15.6 * spacing]
                flags = f"--window hann --spacing {spacing} --extent={','.join(map(str, extent))}"
                radiant(f"focus task.json -o a.tif {flags}" + ("" if on_terrain else f" --height={z}"))
                yield (
                    misplacement("a.tif", lon, lat, 14),
                    f"{origin}, {distance_m} m away, terrain {on_terrain}",
                )
    radiant(f"focus task.json -o a.tif {flags} --calibrate sigma0 --looks 2")
    yield misplacement("a.tif", lon, lat, 7), "calibrated, with two looks"
    radiant(f"focus echo.cphd -o a.tif --window hann --spacing {spacing} --extent=-40,40,-40,40")
    yield misplacement("a.tif", lon, lat, 14), "a CPHD alone"

    # No square pixels fit a plane that reaches 40 km to either side.
    origin = origins[0]
    lon, lat, _ = GEOD.fwd(*origin[:2], 88, 4e4)
    simulate(origin, (lon, lat, 0), 4.5, False)
    x, y, z = local(origin, lon, lat, 0)
    radiant(
        f"focus task.json -o a.tif --window hann --spacing 1.5 --extent=-40000,{x + 23},{y - 23},{y + 23}"
    )
    yield misplacement("a.tif", lon, lat, 14), "a wide plane"


def check_bands():
    """Names that XML would mangle, the array's own values, and nodata beyond the ground."""
    names, origin = ["HH", "<b>&amp; 'é\"", "up"], (12.5, 41.9, 50)
    channels = [{"name": name} for name in names]
    channels[2]["receiver"] = {"offset_m": [0, 100, 0]}
    simulate(origin, origin, 3, True, channels=channels)
    flags = "--spacing 1 --extent=-150,150,-140,140"
    radiant(f"focus task.json -o a.tif -o a.npy {flags}")
    radiant(f"focus task.json -o power.tif {flags} --calibrate gamma0 --looks 4")
    radiant("interfere a.tif --channels 0,2 --looks 4 -o i.tif -o i.npy")
    array, gamma = np.load("a.npy"), np.load("i.npy")
    assert 0.3 < np.mean(array == 0) < 0.7
    for name, kind, bands, voids in [
        ("a.tif", "CFloat32", names, array[0] == 0),
        ("power.tif", "Float32", names, gamma == 0),
        ("i.tif", "Float32", ["phase", "coherence"], gamma == 0),
    ]:
        info = json.loads(run("gdalinfo", "-json", name))
        found = [
            (band["description"], band["type"], band["noDataValue"], band["block"]) for band in info["bands"]
        ]
        assert [band[:3] for band in found] == [(band, kind, "NaN") for band in bands], found
        with rasterio.open(name) as image:
            assert list(image.descriptions) == bands and image.block_shapes[0][1] == 256
            assert np.allclose(image.bounds[::3], (-150.5, 140.5), atol=0.01)
            assert np.all((image.read_masks() == 0) == voids)
    with rasterio.open("a.tif") as image, rasterio.open("i.tif") as fringes:
        assert np.array_equal(np.nan_to_num(image.read()), array)
        phase, coherence = np.nan_to_num(fringes.read())
        assert np.allclose(coherence * np.exp(1j * phase), gamma, atol=1e-6)

    # GDAL's copies are read too: one that is cut and in strips, and a compressed one after the advice.
    run("sh", "-c", "gdal_translate -srcwin 40 20 200 240 -co INTERLEAVE=PIXEL a.tif cut.tif")
    radiant("interfere cut.tif --channels 0,2 --looks 4 -o j.npy")
    assert np.array_equal(np.load("j.npy"), gamma[5:65, 10:60])
    run("sh", "-c", "gdal_translate -co COMPRESS=DEFLATE a.tif small.tif")
    refused = subprocess.run([RADIANT, "interfere", "small.tif"], capture_output=True, text=True, check=False)
    assert refused.returncode == 2, refused.stderr
    run("sh", "-c", refused.stderr[refused.stderr.index("gdal_translate") :])
    radiant("interfere a.tif plain.tif --channels 0,2 --looks 4 -o j.npy")
    assert np.array_equal(np.load("j.npy"), gamma)


if __name__ == "__main__":
    RADIANT = sys.argv[1]
    os.chdir(sys.argv[2])
    errors = list(check_places())
    for error, case in errors:
        assert error <= TOLERANCE_PIXELS, f"{error:.3f} pixels off: {case}"
    print(f"{len(errors)} reflectors are within {max(errors)[0]:.4f} pixels of their places")
    check_bands()
    print("bands have their names, their values and their nodata")
