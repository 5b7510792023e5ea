"""Meshes as arrays: in `rcs`, and in a task."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import run_command, task

VERTICES = np.array([[0, -0.5, 0], [0, 0.5, 0], [0, 0.5, 1], [0, -0.5, 1]])
TRIANGLES = np.array([[0, 1, 2], [0, 2, 3]])
PLATE = VERTICES, TRIANGLES


def write_plate():
    with open("plate.obj", "w") as file:
        file.writelines(f"v {x} {y} {z}\n" for x, y, z in VERTICES)
        file.writelines(f"f {a} {b} {c}\n" for a, b, c in TRIANGLES + 1)


def test_a_plate_has_its_flash(simulator):
    found = simulator.rcs(PLATE, freq=[5e9, 10e9], phi="-1:1:0.5", permittivity=9)
    assert found.shape == (2, 1, 5, 2, 2) and found.peak.phi_deg == 0
    assert list(found.axes) == ["freq_hz", "theta_deg", "phi_deg", "sent", "received"]
    expected = 10 * np.log10(np.pi * (found.axes["freq_hz"] / 299_792_458) ** 2)
    np.testing.assert_allclose(found.dbsm[:, 0, 2, 1, 1], expected, atol=0.05)
    assert found.dbsm[:, 0, 2, 0, 1].max() < expected[0] - 60


def test_arrays_a_file_and_the_command_agree(cpu):
    write_plate()
    said = run_command("rcs", "plate.obj", "--freq", "3e9", "--backend", "cpu", "-o", "a.npy", "--json")
    strided = np.asfortranarray(VERTICES, np.float32), TRIANGLES.astype(np.int16)
    for mesh in "plate.obj", strided, (VERTICES.tolist(), TRIANGLES.tolist()):
        found = cpu.rcs(mesh, freq=3e9, output=["b.npy", "b.csv"])
        np.testing.assert_array_equal(found, np.load("a.npy"))
        np.testing.assert_array_equal(np.load("b.npy"), np.load("a.npy"))
        np.testing.assert_allclose(pd.read_csv("b.csv").vv_dbsm, found.dbsm[0, 0, :, 1, 1], atol=1e-4)
        assert found.summary.keys() == json.loads(said.stdout).keys()
    assert found._repr_png_().startswith(b"\x89PNG")


def test_a_task_takes_a_mesh_and_its_places_as_arrays(simulator):
    def echo(**mesh):
        return np.asarray(simulator.simulate(task(amplitude="field", targets=[{"mesh": mesh}])))

    write_plate()
    material = {"permittivity": [5, -1]}
    places = [{"x": 1, "y": 2, "heading_deg": 5}, {"x": -3, "y": 0}]
    expected = echo(file="plate.obj", places=places, material=material)
    table = pd.DataFrame({"x": [1, -3], "y": [2, 0], "heading_deg": [5, 0]})
    found = echo(vertices=VERTICES, triangles=TRIANGLES, places=table, material={"permittivity": 5 - 1j})
    assert np.abs(expected).max() > 0
    np.testing.assert_array_equal(found, expected)
    with pytest.raises(ValueError, match="triangles"):
        echo(vertices=VERTICES, triangles=[[0, 1, 2, 3]])


@pytest.mark.parametrize(
    ("mesh", "flags", "message"),
    [
        (VERTICES, {}, "the pair"),
        ((VERTICES, TRIANGLES + 1), {}, "from 0 to 3"),
        ((VERTICES, TRIANGLES - 1), {}, "from 0 to 3"),
        ((VERTICES, TRIANGLES / 2), {}, "from 0 to 3"),
        ((VERTICES.T, TRIANGLES), {}, "vertices: give N x 3"),
        ((VERTICES * np.nan, TRIANGLES), {}, "finite"),
        (PLATE, {"phi": "0:90:7"}, "phi: .*whole number of steps"),
        (PLATE, {"theta": [[1, 2]]}, "theta: give a number"),
        (PLATE, {"phi": []}, "combinations"),
        (PLATE, {"bounces": -1}, "bounces"),
    ],
)
def test_bad_input_is_refused(cpu, mesh, flags, message):
    with pytest.raises(ValueError, match=message):
        cpu.rcs(mesh, freq=1e10, **flags)
