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


def systems(every):
    seen = Counter()
    found = query_crs_info("EPSG", ["PROJECTED_CRS", "GEOGRAPHIC_2D_CRS"], allow_deprecated=True)
    for i, info in enumerate(sorted(found, key=lambda info: int(info.code))):
        if info.area_of_use and int(info.code) < 32767:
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


def check(crs, place):
    """What became of one system, and what is wrong if anything is."""
    unit = crs.axis_info[0].unit_conversion_factor * (6.37e6 if crs.is_geographic else 1)
    centre = np.array(to_map(crs)(*place))
    across = (np.arange(PIXELS) - (PIXELS - 1) / 2) * PIXEL_M
    write_at(SCENES.folder / "dem.tif", np.outer(-across, across) / 10, crs.to_wkt(), centre, PIXEL_M / unit)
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


def main(every=40):
    outcomes, failures = Counter(), 0
    for info in systems(int(every)):
        crs, method = pyproj.CRS.from_epsg(info.code), info.projection_method_name or ""
        for way, system in [("code", crs), ("keys", method and without_codes(crs))]:
            if not system:
                continue
            try:
                outcome, fault = check(system, middle(info.area_of_use))
            except pyproj.exceptions.ProjError:
                outcome, fault = "beyond PROJ", None
            except AssertionError as error:
                outcome, fault = "failed", str(error)
            has_keys = way == "code" or not (
                "Krovak" in method or (SCENES.folder / "dem.tif.aux.xml").exists()
            )
            if (
                outcome == "refused"
                and has_keys
                and not info.deprecated
                and not MAY_BE_REFUSED.search(method)
            ):
                fault = "refused"
            outcomes[f"{outcome} by {way}"] += 1
            if fault:
                failures += 1
                print(
                    f"EPSG:{info.code} by {way}, {crs.name}, {method}, {crs.geodetic_crs.name}: {outcome}, {fault}"
                )
    print(dict(sorted(outcomes.items())))
    sys.exit(failures > 0 or outcomes["placed by code"] < 50)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    SCENES = Scenes(*(Path(argument).resolve() for argument in sys.argv[1:3]))
    main(*sys.argv[3:])
