"""Tasks as dicts, with arrays for their tables and rasters."""

import datetime
import pathlib
import re

import numpy as np
import pandas as pd
import pytest
import tifffile
from helpers import POINTS, distance, hill, reference_echo, rows, run_command, saved, task, terrain_task

import radiant

X, Y, Z = POINTS.T


def padded_records():
    kind = np.dtype([("name", "U3"), ("z", "i1"), ("X", ">f4"), ("y", "f8")], align=True)
    return np.array([("a", z, x, y) for x, y, z in POINTS], kind)


TABLES = {
    "array": POINTS,
    "in Fortran's order": np.asfortranarray(POINTS),
    "backwards in memory": POINTS[::-1].copy()[::-1],
    "some columns of a wider array": np.hstack([POINTS, POINTS])[:, :3],
    "float16": POINTS.astype("f2"),
    "big-endian integers": POINTS.astype(">i4"),
    "a grid of points": POINTS.reshape(1, 3, 3),
    "lists": POINTS.tolist(),
    "records": np.rec.fromarrays(POINTS.T, names="x,y,z"),
    "some fields of padded records": padded_records()[["X", "y", "z"]],
    "columns": {"x": X, "y": list(Y), "z": 0},
    "columns in other units": {"East (km)": X / 1000, "north": Y, "up": Z},
    "data frame": pd.DataFrame({"z": Z, "x": X, "y": Y}, index=[7, 3, 5]),
    "nullable data frame": pd.DataFrame({"x": X, "y": Y, "z": Z}).astype("Int64"),
}


@pytest.mark.parametrize("key", ["points", "file"])
@pytest.mark.parametrize("kind", TABLES)
def test_any_table_gives_the_bits_of_its_rows(cpu, kind, key):
    expected = cpu.simulate(saved(task(rows())))
    assert np.array_equal(cpu.simulate(task(targets=[{key: TABLES[kind]}])), expected)


def test_many_targets_follow_the_formula(simulator):
    rng = np.random.default_rng(1)
    points, rcs_m2 = rng.uniform(-20, 20, (2500, 3)), rng.uniform(0, 4, 2500)
    echo = simulator.simulate(task(dict(zip("xyz", points.T), rcs_m2=rcs_m2)))
    assert distance(echo, reference_echo(points, rcs_m2)) < echo.tolerance == 1e-5


def test_velocities_and_other_tables_are_those_of_files(cpu):
    time_s = (np.arange(64) - 32) / 200
    axes = dict(
        zip(["xx", "xy", "xz", "yx", "yy", "yz", "zx", "zy", "zz"], [0, 1, 0, 0.6, 0, 0.8, 0.8, 0, -0.6])
    )
    theta, phi = (grid.ravel() for grid in np.meshgrid(np.arange(0, 11.0), np.arange(0, 361.0, 30)))
    rng = np.random.default_rng(2)
    x, y, z, vx = rng.uniform(-10, 10, (4, 5000))
    tables = {
        "pulses": pd.DataFrame({"x": -4000, "y": 100 * time_s, "z": 3000, "time_s": time_s} | axes),
        "pattern": pd.DataFrame({"theta_deg": theta, "phi_deg": phi, "gain_db": 20 - theta}),
        "targets": pd.DataFrame({"x": x, "y": y, "z": z, "vx": vx * (x > 9), "vy": 0, "vz": 0}),
    }

    def with_tables(given):
        return task(
            pulses={"file": given("pulses")},
            antenna={"tx": given("pattern")},
            targets=[{"file": given("targets")}],
        )

    def as_file(name):
        np.save(name, tables[name].to_records(index=False))
        return pathlib.Path(f"{name}.npy")

    expected = np.asarray(cpu.simulate(with_tables(as_file)))
    assert expected.any() and np.array_equal(cpu.simulate(with_tables(tables.get)), expected)


def test_numpy_and_other_values_stand_for_json(cpu):
    plain = task(rows(), channels=[{"name": "VV", "polarisation": "VV"}])
    plain["targets"][0]["scattering"] = {"matrix": {"VV": [0, 1]}}
    plain["pulses"]["epoch"] = "2021-12-23T05:11:22"
    own = task(POINTS, channels=plain["channels"], range={"reference_point": np.zeros(3, "f4")})
    own["targets"][0]["scattering"] = {"matrix": {"VV": 1j}}
    own["pulses"] |= {"count": np.int16(128), "epoch": datetime.datetime.fromisoformat("2021-12-23T05:11:22")}
    own["pulses"]["line"] = {
        "middle": (-4000, np.float32(0), 3000),
        "velocity_m_per_s": np.array([0, 100, 0]),
    }
    cpu.simulate(plain).save("plain.cphd")
    cpu.simulate(own).save("own.cphd")
    assert pathlib.Path("own.cphd").read_bytes() == pathlib.Path("plain.cphd").read_bytes()


def test_a_change_to_an_array_does_not_reach_an_earlier_echo(cpu):
    points = POINTS.copy()
    echo = cpu.simulate(task(points))
    points += 500
    assert cpu.focus(echo).x_m == cpu.focus(cpu.simulate(task())).x_m


@pytest.mark.parametrize(
    "change",
    [
        {"radar": {"start_frq_hz": 1e9}},
        {"radar": {"start_freq_hz": -1, "step_freq_hz": 1e6, "freq_count": 8}},
        {"amplitude": "feld"},
        {"targets": []},
        {"targets": [{"points": [{"x": 0, "y": 0, "z": 0, "rcs_m2": -1}]}]},
    ],
)
def test_messages_are_the_commands(cpu, change):
    bad = task(rows()) | change
    with pytest.raises(ValueError) as raised:
        cpu.simulate(bad)
    done = run_command("rfpc", saved(bad), "--backend", "cpu")
    assert done.returncode == 2
    assert re.sub(r" at line \d+ column \d+", "", done.stderr) == f"error: task.json: {raised.value}\n"


@pytest.mark.parametrize(
    ("points", "message"),
    [
        (np.zeros((3, 4)), r"targets\[0\]: points: a plain array must be N x 3, and this one is \[3, 4\]"),
        (np.zeros(3), r"targets\[0\].points: a plain array must be N x 3, and this one is \[3\]"),
        (np.zeros((0, 3)), "the array is empty"),
        (np.zeros((2, 0)), "must be N x 3"),
        (POINTS.astype(complex), "`x` is <c16, and must be float32, float64 or an integer"),
        (
            np.vstack([np.zeros((4999, 3)), [0, np.nan, 0]]),
            "points: row 4999: the position .* must be finite",
        ),
        (np.ma.masked_equal(POINTS, 15), "row 1: the position"),
        ({"x": X, "y": Y}, "missing columns: z"),
        ({}, "missing columns: x y z"),
        ({"x": X, "y": Y[:2], "z": 0}, r"one shape.*`x` \[3\], `y` \[2\]"),
        ({"x": X, "y": Y, "z": ["a", "b", "c"]}, "`z` is <U1"),
        ({"x": X, "y": Y, "z": [0, None, 0]}, "row 1: the position"),
        (pd.DataFrame([[0, 0, 0, 0]], columns=list("xyzz")), "two columns have one name"),
        ([[0, 0, 0], [0, 0]], r"targets\[0\].points: .*inhomogeneous"),
        (object(), "give an array or a table of numbers"),
    ],
)
def test_a_bad_table_is_refused(cpu, points, message):
    with pytest.raises(ValueError, match=message):
        cpu.simulate(task(points))


def test_other_bad_tasks_are_refused(cpu):
    looped = task()
    looped["origin"] = looped
    for bad, message in [
        (task(range={"reference_point": [0, np.nan, 0]}), r"range.reference_point\[1\]: nan is not a finite"),
        (task(amplitude={"field"}), "amplitude: a set cannot stand here"),
        (task(targets=[{"points": POINTS, "file": "a.csv"}]), "both give `file`"),
        (task(classes={1: [0] * 6, "1": [0] * 6}), "both give `1`"),
        (POINTS, "a task is a dict or the path"),
        (looped, "holds itself"),
    ]:
        with pytest.raises(ValueError, match=message):
            cpu.simulate(bad)


def test_a_column_that_is_not_read_earns_a_warning(cpu):
    with pytest.warns(
        radiant.RadiantWarning, match=r"targets\[0\].points: these columns are not used: name"
    ) as caught:
        echo = cpu.simulate(task(pd.DataFrame({"x": X, "y": Y, "z": Z, "name": ["a", "b", "c"]})))
    assert [str(warning.message) for warning in caught] == echo.warnings
    assert caught[0].filename == __file__


def test_rasters_span_the_extent_with_north_first(simulator):
    heights, x, y = hill()
    cover = np.where((x > 0) & (y > 0), 2, 1).astype("u1")
    echo = simulator.simulate(terrain_task(heights, land_cover=cover))
    image = simulator.focus(echo, extent=(-38.4, 38.4, -28.5, 28.5), spacing=0.1, layers="truth")
    # The DEM's values lie 1.6 m and 1.5 m apart.
    assert np.abs(tifffile.imread("truth-height.tif")[::15, ::16] - heights[1:-1, 1:-1]).max() < 2e-3
    assert np.array_equal(tifffile.imread("truth-class.tif")[::15, ::16], cover[1:-1, 1:-1])
    power = np.abs(image) ** 2
    assert 10 * np.log10(power[:200, :300].mean() / power[:200, -300:].mean()) == pytest.approx(15, abs=2)


def test_a_raster_may_move_the_ground(cpu):
    flat = np.zeros((2, 2))
    as_number, as_array = (
        cpu.simulate(terrain_task(flat, displacement={"up_m": up_m}, **{"class": 1}))
        for up_m in (2**-8, flat + 2**-8)
    )
    assert distance(as_array, as_number) < 1e-4
    # The line of sight rises by 3 in 5, and the wavelength is 31 mm.
    turn = np.angle(np.vdot(cpu.simulate(terrain_task(flat, **{"class": 1})), as_array))
    assert turn == pytest.approx(4 * np.pi * 0.6 * 2**-8 / 0.031, rel=0.01)


def test_voids_of_a_raster_are_nan_or_masked_or_marked(cpu):
    heights = hill()[0].astype("f4")
    heights[:4, :4] = -3.4e38
    forms = [
        (heights, {"nodata": -3.4e38}),
        (np.ma.masked_less(heights, -1e3), {}),
        (np.where(heights < -1e3, np.nan, heights), {}),
    ]
    first, *others = (cpu.simulate(terrain_task(dem, **{"class": 1}, **settings)) for dem, settings in forms)
    assert all(np.array_equal(other, first) for other in others)
    with pytest.raises(ValueError, match="nodata"):
        cpu.simulate(terrain_task(heights, **{"class": 1}))


@pytest.mark.parametrize(
    ("dem", "settings", "message"),
    [
        (np.zeros((3, 3)), {"extent": None}, "spans its terrain's `extent`"),
        (np.zeros((1, 3)), {}, "at least 2 x 2"),
        (np.zeros((1, 3, 3)), {}, r"dem: a raster has rows and columns.*\[1, 3, 3\]"),
        (np.zeros((3, 3), complex), {}, "must be float32, float64 or an integer"),
        (np.full((3, 3), np.nan), {}, "dem"),
    ],
)
def test_a_bad_raster_is_refused(cpu, dem, settings, message):
    with pytest.raises(ValueError, match=message):
        cpu.simulate(terrain_task(dem, **{"class": 1}, **settings))


def test_the_keys_that_take_arrays_are_the_schemas():
    schema = radiant.schema()
    keys = {key for kind in schema["definitions"].values() for key in kind.get("properties", ())}
    assert keys >= {"points", *radiant._native.TABLE_KEYS, *radiant._native.RASTER_KEYS}


def test_labels_that_contradict_the_layout_are_refused(cpu):
    xr = pytest.importorskip("xarray")
    heights, x, y = hill()
    dem = xr.DataArray(heights, coords={"y": y[:, 0], "X": x[0]})
    echo = cpu.simulate(terrain_task(heights, **{"class": 1}))
    for right in (dem, dem.to_pandas(), xr.DataArray(heights, dims=("y", "x"))):
        assert np.array_equal(cpu.simulate(terrain_task(right, **{"class": 1})), echo)
    for wrong, advice in [(dem.T, "transpose"), (dem[::-1], "`y` descends"), (dem[:, ::-1], "`x` ascends")]:
        for form in (wrong, wrong.to_pandas()):
            with pytest.raises(ValueError, match=advice):
                cpu.simulate(terrain_task(form, **{"class": 1}))
    with pytest.raises(ValueError, match="transpose"):
        cpu.focus(xr.DataArray(np.asarray(echo), coords=echo.axes).T, task())
    with pytest.raises(ValueError, match="same order"):
        cpu.simulate(task({"x": dem[:4, :4], "y": dem[:4, :4].T, "z": 0}))


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (task(targets=POINTS), '"points": array'),
        (task(targets=[POINTS]), '"points": array'),
        (task(POINTS > 0), "not an array of booleans"),
        (task(point for point in POINTS), "not a generator"),
        (terrain_task(hill()[0], displacement=hill()[0]), '"up_m": array'),
        (terrain_task(hill()[0], pass_=2), "did you mean `pass`"),
    ],
)
def test_an_array_in_the_wrong_place_is_told_where_it_goes(cpu, wrong, message):
    with pytest.raises(ValueError, match=message):
        cpu.simulate(wrong)
