"""Holds coordinate systems against PROJ: check_systems.py RADIANT FOLDER [EVERY].

It takes one in EVERY of the EPSG registry's systems, and some of each method and of each datum.
GDAL writes a saddle in each, once by its code and once as the keys of a user-defined system. The
heights of Radiant's scatterers then say how far Radiant has put the saddle from where PROJ does.

That must be within 0.3 m, unless a warning names the datum shift. It must then be within 0.3 m
of where PROJ puts it with that shift.
"""

import re
import sys
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pyproj
import rasterio
from pyproj.crs import BoundCRS
from pyproj.crs.coordinate_operation import ToWGS84Transformation
from pyproj.database import query_crs_info
from scenes import Scenes, write_at

TOLERANCE_M = 0.3
PIXEL_M, PIXELS = 10, 6
# One of these methods may be refused, since proj4rs lacks it. So may a withdrawn system.
MAY_BE_REFUSED = re.compile(
    "Colombia|West Orientated|Bonne|variant C|Krovak Modified|Laborde|Orthographic|Zoned|Hyperbolic|Spherical|Guam"
    "|Tunisia|Near-Conformal|New Zealand Map|Belgium|1SP variant B"
)
# Neither crate of definitions has these three of Chile's, and they are refused.
UNLISTED = [8949, 8950, 8951]
# Systems that the registry lacks, each at longitude 14 and latitude 47.
OWN = [
    "+proj=stere +lat_0=45 +lon_0=10 +k=0.999 +x_0=100 +datum=WGS84",
    "+proj=eqdc +lat_0=30 +lon_0=10 +lat_1=43 +lat_2=62 +ellps=GRS80",
    "+proj=eqc +lat_ts=30 +lon_0=10 +datum=WGS84",
    "+proj=sinu +lon_0=3 +R=6371007.181",
    "+proj=merc +lat_ts=40 +lon_0=10 +datum=WGS84 +units=ft",
    "+proj=aeqd +lat_0=45 +lon_0=10 +datum=WGS84",
    "+proj=tmerc +lon_0=31 +pm=ferro +ellps=bessel +towgs84=577,90,464,5.1,1.4,5.3,2.4 +units=km",
    "+proj=longlat +ellps=intl +towgs84=-87,-98,-121",
]


def systems(every):
    seen = Counter()
    found = query_crs_info("EPSG", ["PROJECTED_CRS", "GEOGRAPHIC_2D_CRS"], allow_deprecated=True)
    for i, info in enumerate(sorted(found, key=lambda info: int(info.code))):
        if info.area_of_use and int(info.code) < 32767 and int(info.code) not in UNLISTED:
            kind = info.projection_method_name
            seen[kind] += 1
            if i % every == 0 or seen[kind] <= 2 or (not kind and i % 4 == 0):
                yield info


def middle(area):
    """Well inside an area of use, which may lie across the antimeridian, and away from the poles."""
    lon = area.west + (area.east - area.west) % 360.001 * 0.47
    return (lon + 180) % 360 - 180, float(np.clip(area.south + (area.north - area.south) * 0.47, -85, 85))


def without_codes(crs):
    """The same projection on the same datum, as a user would define it."""
    made = crs.to_json_dict()
    for part in [made, made["conversion"]]:
        part.pop("id", None)
        part["name"] = "mine"
    return pyproj.CRS.from_json_dict(made)


def to_map(crs, warning=""):
    """PROJ's way from WGS 84, or the one that a warning names."""
    if shift := re.search(r"the datum shift (\S+)\. ", warning):
        crs = BoundCRS(crs, 4326, ToWGS84Transformation(crs.geodetic_crs, *map(float, shift[1].split(","))))
    elif "no datum shift" in warning:
        flat = crs.geodetic_crs
        meridian = flat.prime_meridian
        from_greenwich = np.degrees(meridian.longitude * meridian.unit_conversion_factor)
        unit = np.degrees(flat.axis_info[0].unit_conversion_factor)
        project = pyproj.Transformer.from_crs(flat, crs, always_xy=True).transform
        return lambda lon, lat: project((lon - from_greenwich) / unit, lat / unit)
    return pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform


def check(crs, place, **options):
    """What became of one system, and what is wrong if anything is."""
    unit = crs.axis_info[0].unit_conversion_factor * (6.37e6 if crs.is_geographic else 1)
    centre = np.array(to_map(crs)(*place))
    across = (np.arange(PIXELS) - (PIXELS - 1) / 2) * PIXEL_M
    write_at(
        SCENES.folder / "dem.tif",
        np.outer(-across, across) / 10,
        crs.to_wkt(),
        centre,
        PIXEL_M / unit,
        **options,
    )
    if "id" not in crs.to_json_dict():
        # The keys cannot hold every definition, so the one that counts is what GDAL reads back.
        with rasterio.open(SCENES.folder / "dem.tif") as file:
            crs = pyproj.CRS(file.crs.to_wkt())
    done = SCENES.run(place, spacing_m=2, height_unit_m=1, shadows=False)
    if "which Radiant does not read" in done.stderr:
        return "refused", None
    _, (lon, lat, height), summary = SCENES.result(done, place)
    warning = " ".join(summary["warnings"])
    u, v = (np.array(to_map(crs, warning)(lon, lat)) - centre[:, None]) * unit
    if crs.is_geographic:
        turn = 2 * np.pi * 6.37e6
        u = (u + turn / 2) % turn - turn / 2
    # The height is (u + du) (v + dv) / 10, but for the outer half pixel.
    inner = np.maximum(abs(u - u.mean()), abs(v - v.mean())) < 14
    terms = np.stack([v, u, np.ones_like(u)], axis=1)[inner]
    error_m = np.hypot(*np.linalg.lstsq(terms, (10 * height - u * v)[inner])[0][:2])
    assert inner.sum() > 10
    return (
        "warned" if "datum" in warning else "placed",
        None if error_m < TOLERANCE_M else f"{error_m:.2f} m off",
    )


def may_be_refused(info, way):
    """GeoTIFF's keys also cannot hold some methods, and do not say clearly whether an angle is in grads."""
    method, crs = info.projection_method_name or "", pyproj.CRS.from_epsg(info.code)
    lacks_keys = "Krovak" in method or (SCENES.folder / "dem.tif.aux.xml").exists()
    is_in_grads = crs.geodetic_crs.axis_info[0].unit_name == "grad"
    return info.deprecated or MAY_BE_REFUSED.search(method) or (way == "keys" and (lacks_keys or is_in_grads))


def main(every=40):
    outcomes, failures = Counter(), 0
    for info in systems(int(every)):
        crs, method = pyproj.CRS.from_epsg(info.code), info.projection_method_name or ""
        for way, system in [("code", crs), ("keys", method and not info.deprecated and without_codes(crs))]:
            if not system:
                continue
            try:
                outcome, fault = check(system, middle(info.area_of_use))
            except pyproj.exceptions.ProjError:
                outcome, fault = "beyond PROJ", None
            except AssertionError as error:
                outcome, fault = "failed", str(error)
            if outcome == "refused" and not may_be_refused(info, way):
                fault = "refused"
            outcomes[f"{outcome} by {way}"] += 1
            if fault:
                failures += 1
                print(
                    f"EPSG:{info.code} by {way}, {crs.name}, {method}, {crs.geodetic_crs.name}: {outcome}, {fault}"
                )
    web = pyproj.CRS(pyproj.CRS(3857).to_wkt("WKT1_ESRI"))
    for crs, flavour in [*((pyproj.CRS(text), "STANDARD") for text in OWN), (web, "ESRI_PE")]:
        outcome, fault = check(crs, (14, 47), geotiff_keys_flavor=flavour)
        if fault or outcome == "refused":
            failures += 1
            print(f"{crs.srs}: {outcome}, {fault}")
    print(dict(sorted(outcomes.items())))
    sys.exit(failures > 0 or outcomes["placed by code"] < 50)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    SCENES = Scenes(*(Path(argument).resolve() for argument in sys.argv[1:3]))
    main(*sys.argv[3:])
