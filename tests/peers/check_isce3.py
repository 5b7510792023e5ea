"""Has isce3 focus Radiant's raw chirps from orbit: check_isce3.py RADIANT FOLDER.

isce3 is NISAR's processor. It is given only the .npy and its .json, and makes its own chirp, orbit and delays.
Every target must be where it was put, and have the phase that it was given.
"""

import json
import sys
from pathlib import Path

import isce3
import numpy as np
from raw_tasks import CHIRP, LIGHT, PHASES, SATELLITE, TARGETS, simulate

AZIMUTH_CELL_M = 25.0
# A chip has so many pixels to a cell, and so many on each side of its target.
PIXELS_PER_CELL = 8
REACH = 12
MOST_CELLS = 0.05
MOST_RAD = 0.02

ZERO_DOPPLER = isce3.core.LUT2d()
SIDE = isce3.core.LookSide.Right


class Echo:
    """A .npy, compressed in range, with the geometry that its .json gives."""

    def __init__(self, stem: Path):
        self.about = about = json.loads(stem.with_suffix(".json").read_text())
        raw = np.load(stem.with_suffix(".npy"))
        assert list(raw.shape) == about["shape"] and about["phase_sign"] == -1
        rate = about["sample_rate_hz"]
        chirp = isce3.focus.form_linear_chirp(about["chirp_rate_hz_per_s"], about["pulse_length_s"], rate)
        matched = isce3.focus.RangeComp(chirp, raw.shape[1], len(raw), isce3.focus.RangeComp.Mode.Valid)
        self.lines = np.zeros((len(raw), matched.output_size), np.complex64)
        matched.rangecompress(self.lines, raw)

        self.epoch = isce3.core.DateTime(2000, 1, 1)
        antenna, every = about["transmitter"], slice(None, None, 41)
        positions = self.to_ecef(np.array(antenna["position_m"]))
        velocities = np.array(antenna["velocity_m_per_s"]) @ about["origin"]["axes_ecef"]
        states = zip(about["time_s"][every], positions[every], velocities[every])
        vectors = [isce3.core.StateVector(self.epoch + isce3.core.TimeDelta(t), p, v) for t, p, v in states]
        self.orbit = isce3.core.Orbit(vectors, self.epoch)
        # The first line of the output has the chirp's first sample on the window's.
        first_m = LIGHT / 2 * (about["window_start_s"] + (len(chirp) - 1) / 2 / rate)
        steps = (1 / about["prf_hz"], LIGHT / 2 / rate)
        self.geometry = self.grid((about["time_s"][0], first_m), steps, self.lines.shape)

    def to_ecef(self, local: np.ndarray) -> np.ndarray:
        return self.about["origin"]["ecef_m"] + local @ self.about["origin"]["axes_ecef"]

    def grid(self, first: tuple, steps: tuple, shape: tuple) -> isce3.container.RadarGeometry:
        """Each is given as a time and a range."""
        wavelength = LIGHT / self.about["centre_freq_hz"]
        grid = isce3.product.RadarGridParameters(
            first[0], wavelength, 1 / steps[0], first[1], steps[1], SIDE, *shape, self.epoch
        )
        return isce3.container.RadarGeometry(grid, self.orbit, ZERO_DOPPLER)

    def chip(self, target: np.ndarray) -> np.ndarray:
        """The image around a target, whose middle pixel is on it."""
        about, place = self.about, self.to_ecef(target)
        middle = np.array(isce3.geometry.geo2rdr_bracket(place, self.orbit, ZERO_DOPPLER, 1.0, SIDE))
        position, velocity = self.orbit.interpolate(middle[0])
        ground_speed = np.linalg.norm(velocity) * np.linalg.norm(place) / np.linalg.norm(position)
        steps = np.array([AZIMUTH_CELL_M / ground_speed, LIGHT / 2 / about["bandwidth_hz"]]) / PIXELS_PER_CELL
        chip = np.zeros((2 * REACH + 1,) * 2, np.complex64)
        knab = isce3.core.KnabKernel(16.0, about["bandwidth_hz"] / about["sample_rate_hz"])
        isce3.focus.backproject(
            chip,
            self.grid(middle - REACH * steps, steps, chip.shape),
            self.lines,
            self.geometry,
            isce3.geometry.DEMInterpolator(isce3.core.Ellipsoid().xyz_to_lon_lat(place)[2]),
            about["centre_freq_hz"],
            AZIMUTH_CELL_M,
            isce3.core.TabulatedKernelF32(knab, 4096),
            "nodelay",
        )
        return chip


def offset_cells(chip: np.ndarray) -> np.ndarray:
    """From the middle to the peak, which a parabola finds between the pixels."""
    level = np.abs(chip).astype(float)
    row, column = np.unravel_index(level[1:-1, 1:-1].argmax(), np.subtract(level.shape, 2))
    cuts = np.array([level[row : row + 3, column + 1], level[row + 1, column : column + 3]])
    between = (cuts[:, 0] - cuts[:, 2]) / (2 * (cuts[:, 0] - 2 * cuts[:, 1] + cuts[:, 2]))
    return (np.array([row, column]) + 1 + between - REACH) / PIXELS_PER_CELL


def is_in_focus(radiant: str, stem: Path, changes: dict) -> bool:
    simulate(radiant, stem, SATELLITE | changes, ".npy", ".json")
    echo = Echo(stem)
    chips = np.array([echo.chip(target) for target in TARGETS])
    assert np.isfinite(chips).all()
    along, across = np.abs([offset_cells(chip) for chip in chips]).max(axis=0)
    turned = np.abs(np.angle(chips[:, REACH, REACH] * np.exp(-1j * PHASES))).max()
    print(
        f"isce3, {stem.name}: off by {along:.4f} cells in azimuth, {across:.4f} in range, and {turned:.4f} rad"
    )
    return along <= MOST_CELLS and across <= MOST_CELLS and turned <= MOST_RAD


def main(radiant: str, folder: Path) -> None:
    for waveform in ("up-chirp", "down-chirp"):
        assert is_in_focus(radiant, folder / waveform, {"radar": CHIRP | {"waveform": waveform}})
    # The check must be able to fail. A satellite moves 40 m in an echo's flight.
    assert not is_in_focus(radiant, folder / "stop-and-go", {"timing": "stop-and-go"})


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
