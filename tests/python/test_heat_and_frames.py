"""`heat` and `frames`, each beside its command."""

import pathlib

import numpy as np
import pytest
from helpers import command, run_command, saved, untimed

WALL = {
    "size_m": [0.2, 0.1],
    "cell_m": 0.01,
    "materials": {"brick": {"conductivity": 0.8, "density": 1800, "heat_capacity": 900}},
    "background": "brick",
    "edges": {"bottom": {"temperature": 20}, "top": {"temperature": 0}},
    "probes": {"middle": [0.1, 0.05]},
}


def read(name):
    return pathlib.Path(name).read_bytes()


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({}, ""),
        ({"steady": True, "tolerance": 0.01, "size": (200, 150)}, "--steady --tolerance=0.01 --size=200x150"),
        (
            {"iters": 7, "pipe": (90, 200, 30.5), "chamfer": 9, "t_source": 90, "t_air": -5, "t_ground": 4},
            "--iters=7 --pipe=90,200,30.5 --chamfer=9 --t-source=90 --t-air=-5 --t-ground=4",
        ),
        (
            {"colours": "turbo", "range": (0, 100), "isotherms": 20, "scale": False},
            "--colours=turbo --range=0,100 --isotherms=20 --no-scale",
        ),
    ],
)
def test_the_plate_is_the_commands(simulator, keywords, flags):
    summary = command("heat", "-oheat.npy", "-oheat.png", "--backend", simulator.backend, *flags.split())
    plate = simulator.heat(output="own.png", **keywords)
    assert np.array_equal(plate, np.load("heat.npy")) and read("own.png") == read("heat.png")
    assert untimed(plate.summary) == untimed(summary) | {"outputs": ["own.png"]}


def test_a_wall_has_a_straight_profile(simulator):
    wall = simulator.heat(WALL | {"size_m": np.array([0.2, 0.1])}, cell=0.005)
    assert wall.heat_flow_w_per_m.bottom == pytest.approx(0.8 * 20 / 0.1 * 0.2, rel=1e-5)
    assert np.allclose(np.asarray(wall).T, 20 - 200 * wall.axes["y_m"], atol=1e-4)
    assert wall.axes["x_m"][-1] == pytest.approx(0.1975) and wall.history is None


def test_three_dimensions_are_the_commands(simulator):
    scene = WALL | {"size_m": [0.2, 0.3, 0.1], "probes": {"middle": [0.1, 0.1, 0.05]}}
    flags = ["--accuracy=0.001", "--slice=x=0.05", "-oheat.png", "-oheat.vtk", "-oheat.html"]
    summary = command("heat", "--scene", saved(scene), "--backend", simulator.backend, *flags)
    wall = simulator.heat(scene, accuracy=0.001, slice="x=0.05", output=["own.png", "own.vtk", "own.html"])
    assert untimed(wall.summary, "outputs") == untimed(summary, "outputs")
    assert all(read(f"own.{kind}") == read(f"heat.{kind}") for kind in ("png", "vtk", "html"))
    assert wall.heat_flow_w.bottom == pytest.approx(0.8 * 20 / 0.1 * 0.06, rel=1e-5)
    assert list(wall.axes) == ["z_m", "y_m", "x_m"] and wall.shape == tuple(summary["cells"][::-1])
    assert np.allclose(np.asarray(wall).T, 20 - 200 * wall.axes["z_m"], atol=1e-4)
    wall.save("other.png", slice=["y=0.1", "z=0.1"])
    assert read("other.png") != read("own.png")
    with pytest.raises(ValueError, match="as y=0.1"):
        wall.save("other.png", slice="up")


def test_a_transient_run_is_the_commands(simulator):
    scene = WALL | {"transient": {"duration_s": 3600, "step_s": 300, "initial": 0}}
    summary = command("heat", "--scene", saved(scene), "--refine", "--backend", simulator.backend)
    for given in (scene, "task.json"):
        run = simulator.heat(given, refine=True, output=["own.csv", "own.png"])
        assert untimed(run.summary, "outputs") == untimed(summary, "outputs")
        assert read("own.csv") == read("heat.csv") and read("own.png") == read("heat.png")
    assert run.history["time_s"][-1] == 3600 and run.history["temperature middle"][-1] == run.probes.middle


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"scene": WALL | {"cel_m": 1}}, "^cel_m: unknown field.*did you mean `cell_m`"),
        ({"scene": WALL, "iters": 3}, "`iters` is for the plate"),
        ({"refine": True}, "need a scene"),
        ({"tolerance": 1}, "goes with `steady`"),
        ({"steady": True, "tolerance": -1}, "tolerance"),
        ({"size": (0, 5)}, "0"),
        ({"output": "heat.csv"}, "must end in .png or .npy"),
    ],
)
def test_bad_heat_is_refused(cpu, keywords, message):
    with pytest.raises(ValueError, match=message):
        cpu.heat(**keywords)


def test_frames_keep_their_leading_axes(simulator):
    video = np.random.default_rng(1).integers(0, 256, (2, 3, 10, 14, 4), "u1")
    turned = simulator.frames(video, op=["hflip", "rotate=90"], out_format="rgb24")
    assert np.array_equal(turned, np.rot90(video[..., ::-1, 2::-1], -1, (2, 3)))
    assert (turned.frames, turned.width, turned.height) == (6, 10, 14) and len(turned.axes) == 5
    assert np.array_equal(
        simulator.frames(video[0, 0, :, :, 0], op="negate", in_format="gray"), 255 - video[0, 0, :, :, 0]
    )


def test_yuv_is_the_commands(simulator):
    video = np.random.default_rng(2).integers(0, 256, (3, 15, 14), "u1")
    video.tofile("in.nv12")
    flags = ["--in-format=nv12", "--size=14x10", "--op=blur=3", "--out-format=yuv420p", "--rate=30000/1001"]
    assert run_command("frames", "in.nv12", "out.y4m", *flags).returncode == 0
    blurred = simulator.frames(
        video, in_format="nv12", size=(14, 10), op="blur=3", out_format="yuv420p", rate="30000/1001"
    )
    blurred.save("own.y4m")
    assert read("own.y4m") == read("out.y4m") and blurred.shape == (3, 210)


@pytest.mark.parametrize(
    ("shape", "keywords", "message"),
    [
        ((4, 6, 3), {}, "give `in_format`"),
        ((4, 6, 4), {"size": (4, 6)}, r"are \(6, 4\)"),
        ((6, 6), {"in_format": "nv12"}, "need their `size`"),
        ((7, 6), {"in_format": "nv12", "size": (6, 4)}, "not whole frames"),
        ((0, 4, 6, 4), {}, "not whole frames"),
        ((4, 6, 4), {"op": "spin"}, r"op\[0\]"),
    ],
)
def test_bad_frames_are_refused(cpu, shape, keywords, message):
    with pytest.raises(ValueError, match=message):
        cpu.frames(np.zeros(shape, "u1"), **keywords)


def test_frames_are_saved_as_an_array(cpu):
    video = np.arange(2 * 3 * 5 * 4, dtype="u1").reshape(2, 3, 5, 4)
    cpu.frames(video, op="hflip").save("video.NPY")
    assert np.array_equal(np.load("video.NPY"), video[:, :, ::-1])
