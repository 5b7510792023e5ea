"""Compares `radiant rcs` with the Austin RCS Benchmark Suite: check_austin.py RADIANT FOLDER DATA.

DATA has the suite's full-wave (`ref`) and measured (`meas`) cross-sections, and its two meshes as zip files. The error
is the mean absolute difference in dB from the full-wave curve, with ours floored 80 dB below its peak. FOLDER keeps
the meshes, the tables and `austin.png`.
"""

import subprocess
import sys
import zipfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

# Both meshes are turned by 180 degrees about z.
TURN = [-1, -1, 1]


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return archive.read(archive.namelist()[0])


def write_meshes(folder, data):
    def write(name, vertices, faces):
        lines = [f"v {x:.9g} {y:.9g} {z:.9g}" for x, y, z in vertices]
        (folder / name).write_text("\n".join(lines + ["f " + " ".join(map(str, face)) for face in faces]))

    corners = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
    sides = [[1, 2, 4, 3], [5, 7, 8, 6], [1, 5, 6, 2], [3, 4, 8, 7], [1, 3, 7, 5], [2, 6, 8, 4]]
    write("plate.obj", corners * [0.064, 10.5, 6] * 0.0254, sides)

    stl = unzipped(data / "Cobra-Duct_Camera_Box_s6_.stl_Model.zip")
    vertices = np.frombuffer(stl, "<3f4, <9f4, <u2", offset=84)["f1"].reshape(-1, 3).astype(float)
    write("duct.obj", vertices * TURN / 32, 1 + np.arange(len(vertices)).reshape(-1, 3))

    numbers = np.array(unzipped(data / "Closed-Duct_PRIME_model_meshAA.zip").split(), float)
    vertices, faces = np.split(numbers[2:].reshape(-1, 3), [int(numbers[0])])
    write("aircraft.obj", vertices * TURN * 9.1875 / 592.763, faces.astype(int))


def main(radiant, folder, data):
    write_meshes(folder, data)
    figure, panels = plt.subplots(3, 2, figsize=(12, 9), layout="constrained")
    failures = []
    cases = [
        ("plate", "II.B.sx1.f11", {0: 1.5}),
        ("duct", "IIIS.B.s1.f11", {0: 3.3, 90: 1.0}),
        ("aircraft", "IV.A.s1.fx3", {0: 5.2}),
    ]
    for (name, problem, limits_db), row in zip(cases, panels, strict=True):
        references = [np.loadtxt(data / f"ref_rcs.{problem}.{letter}.txt") for letter in "HV"]
        freq_hz, _, last_deg, _ = references[0][-1]
        flags = f"--freq {freq_hz} --phi 0:{last_deg}:0.5 -o {name}.csv"
        subprocess.run(
            [radiant, "rcs", f"{name}.obj", *flags.split()], cwd=folder, check=True, stdout=subprocess.PIPE
        )
        ours = np.genfromtxt(folder / f"{name}.csv", delimiter=",", names=True)
        for letter, reference, panel in zip("HV", references, row, strict=True):
            phi, found = ours["phi_deg"], ours[f"{letter.lower() * 2}_dbsm"]
            np.testing.assert_allclose(phi, reference[:, 2])
            found = np.maximum(found, found.max() - 80)
            measured = np.loadtxt(next(data.glob(f"meas*_rcs.{problem}.{letter}.txt")))
            for first_deg, limit_db in limits_db.items():
                errors = [
                    np.abs(curve - reference[:, 3])[phi >= first_deg].mean()
                    for curve in (found, np.interp(phi, measured[:, 2], measured[:, 3]))
                ]
                line = f"{name} {letter * 2} from {first_deg}: {errors[0]:.2f} dB, measured {errors[1]:.2f}, limit {limit_db}"
                print(line)
                failures += [] if errors[0] <= limit_db else [line]
            panel.plot(measured[:, 2], measured[:, 3], color="0.7", linewidth=3, label="Austin, measured")
            panel.plot(phi, reference[:, 3], color="black", linewidth=1, label="Austin, full wave")
            panel.plot(phi, found, color="#d55e00", linewidth=1, label="Radiant")
            panel.set(title=f"{name.capitalize()}, {letter * 2}", xlabel="phi (deg)", ylabel="RCS (dBsm)")
            panel.set(xlim=(0, last_deg), ylim=(-65, 30))
    panels[0, 0].legend()
    figure.savefig(folder / "austin.png", dpi=80)
    assert not failures, failures


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
