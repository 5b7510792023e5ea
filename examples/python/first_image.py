"""Simulates reflectors that lie on a spiral, focuses them, and measures one."""

import matplotlib.pyplot as plt
import numpy as np

import radiant

turns = np.linspace(0, 3, 40)
spiral = 8 * turns * np.exp(2j * np.pi * turns)
points = np.column_stack([spiral.real, spiral.imag, np.zeros(40)])

task = {
    "amplitude": "field",
    "radar": {"start_freq_hz": 9.5e9, "step_freq_hz": 1e6, "freq_count": 256},
    "range": {"reference_point": [0, 0, 0]},
    "pulses": {
        "line": {"middle": [-4000, 0, 3000], "velocity_m_per_s": [0, 100, 0]},
        "count": 256,
        "prf_hz": 200,
    },
    "targets": [{"points": points}],
}
echo = radiant.simulate(task)
image = radiant.focus(echo, extent=(-30, 30, -30, 30), spacing=0.15, window="taylor", measure_at=points[-1])

peak = image.points[0].peak
print(f"{peak.range.resolution_m:.2f} m in range, {peak.azimuth.resolution_m:.2f} m in azimuth")

power_db = 20 * np.log10(np.abs(image) / np.abs(image).max())
figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
left.pcolormesh(echo.axes["freq_hz"] / 1e9, echo.axes["time_s"], np.real(echo), cmap="gray")
left.set(title="The echo's real part", xlabel="Frequency (GHz)", ylabel="Time (s)")
shown = right.pcolormesh(image.axes["x_m"], image.axes["y_m"], power_db, cmap="gray", vmin=-40)
right.set(title="Its image", xlabel="x (m)", ylabel="y (m)", aspect="equal")
figure.colorbar(shown, label="dB")
figure.savefig("first_image.png", dpi=90)
