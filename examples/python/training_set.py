"""Makes chips of three kinds of object on rough ground, each with its label."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import radiant

# Each object's bright points, as x + j y in metres.
along = np.linspace(-1, 1, 9)
KINDS = {
    "lorry": np.concatenate([4 * along + 1.2j, 4 * along - 1.2j]),
    "aircraft": np.concatenate([6 * along, 1 - 2 * abs(along) + 6j * along, -6 + 2j * along[::2]]),
    "silo": 4 * np.exp(2j * np.pi * np.arange(16) / 16),
}
NAMES = list(KINDS)
rng = np.random.default_rng(1)


def scene(label: int, heading_rad: float) -> dict[str, Any]:
    body = KINDS[NAMES[label]] * np.exp(1j * heading_rad)
    x, y, phase_rad = rng.uniform([-14, -14, 0], [14, 14, 2 * np.pi], (20_000, 3)).T
    return {
        "amplitude": "field",
        "radar": {"start_freq_hz": 9.3e9, "step_freq_hz": 2.3e6, "freq_count": 256},
        "range": {"reference_point": [0, 0, 0]},
        "pulses": {
            "line": {"middle": [-4000, 0, 1200], "velocity_m_per_s": [0, 100, 0]},
            "count": 256,
            "prf_hz": 115,
        },
        "targets": [
            {"points": {"x": body.real, "y": body.imag, "z": 0, "rcs_m2": rng.lognormal(0, 0.5, len(body))}},
            {"points": {"x": x, "y": y, "z": 0, "rcs_m2": 1e-3, "phase_rad": phase_rad}},
        ],
    }


simulator = radiant.Simulator()
labels, headings_rad = rng.integers(len(KINDS), size=96), rng.uniform(0, 2 * np.pi, 96)
chips = np.empty((96, 128, 128), np.complex64)
for first in range(0, 96, 32):
    batch = slice(first, first + 32)
    echoes = simulator.simulate(list(map(scene, labels[batch], headings_rad[batch])))
    chips[batch] = simulator.focus(
        echoes, extent=(-12.8, 12.6, -12.8, 12.6), spacing=0.2, height=0, window="taylor"
    )
np.savez("training_set.npz", chips=chips, labels=labels, headings_rad=headings_rad, names=NAMES)
print(f"{len(chips)} chips of {chips.shape[1]} x {chips.shape[2]} pixels")

figure, panels = plt.subplots(2, 5, figsize=(9, 4), layout="constrained")
for panel, chip, label, heading_rad in zip(panels.flat, chips, labels, headings_rad, strict=False):
    panel.imshow(20 * np.log10(np.abs(chip) / np.median(np.abs(chip))), cmap="gray", vmin=-8, vmax=28)
    panel.set(title=f"{NAMES[label]}, {np.degrees(heading_rad):.0f}°", xticks=[], yticks=[])
figure.savefig("training_set.png", dpi=90)
