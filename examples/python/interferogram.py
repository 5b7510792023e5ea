"""Flies twice over a hill, beside which the ground sinks in between, and measures by how much."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import radiant

# A raster spans its terrain's extent, and its first row is the northern one.
x, y = np.meshgrid(np.linspace(-300, 300, 121), np.linspace(300, -300, 121))
hill_m = 60 * np.exp(-((x + 120) ** 2 + (y - 100) ** 2) / 110**2)
sinking_m = -0.05 * np.exp(-((x - 100) ** 2 + (y + 80) ** 2) / 90**2)


def image(**changes: Any) -> radiant.Image:
    terrain = {"dem": hill_m, "extent": {"x_m": [-300, 300], "y_m": [-300, 300]}, "spacing_m": 1.5}
    task = {
        "origin": {"lat_deg": 46, "lon_deg": 7},
        "amplitude": "field",
        "radar": {"start_freq_hz": 5.38e9, "step_freq_hz": 2e5, "freq_count": 256},
        "range": {"reference_point": [0, 0, 0]},
        "pulses": {
            "line": {"middle": [-45e4, 0, 6e5], "velocity_m_per_s": [0, 7000, 0]},
            "count": 192,
            "prf_hz": 250,
        },
        "targets": [{"terrain": terrain | changes}],
        "classes": {1: [-15, 10, 2, 0, 0, 0]},
    }
    return radiant.focus(radiant.simulate(task), extent=(-280, 280, -280, 280), spacing=2.5)


before = image(**{"pass": 1})
after = image(**{"pass": 2}, displacement={"up_m": sinking_m}, coherence=0.8)
pair = radiant.interfere(before, after, looks=6)

# The phase is 4 pi over the wavelength times the growth of the range, and the radar looks down at 4 in 5.
east_m, north_m = pair.axes["x_m"], pair.axes["y_m"]
phase = np.unwrap(np.angle(pair)[np.abs(north_m + 80).argmin()])
print(f"The ground sank by {1e3 * phase.max() * 0.0555 / (4 * np.pi) / 0.8:.0f} mm")

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
power_db = 20 * np.log10(np.abs(before) / np.median(np.abs(before)))
left.pcolormesh(before.axes["x_m"], before.axes["y_m"], power_db, cmap="gray", vmin=-12, vmax=12)
left.set(title="The first pass", xlabel="x (m)", ylabel="y (m)", aspect="equal")
shown = right.pcolormesh(east_m, north_m, np.angle(pair), cmap="twilight_shifted", vmin=-np.pi, vmax=np.pi)
right.set(title="The interferogram", xlabel="x (m)", aspect="equal")
figure.colorbar(shown, label="rad")
figure.savefig("interferogram.png", dpi=90)
