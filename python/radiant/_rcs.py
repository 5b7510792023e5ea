"""`rcs`, and the cross-sections that it gives."""

import os
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import on_host
from ._json import Path, Paths, dumps
from ._place import Backend, Place, place_of
from ._results import ArrayResult, Axes

Mesh: TypeAlias = Path | tuple[ArrayLike, ArrayLike]

_FLOOR_DBSM = -300.0


class CrossSections(ArrayResult):
    """Complex64 scattering matrices in metres, with the shape (frequencies, thetas, phis, sent, received).

    H comes before V. The attributes are what `radiant rcs --json` prints, such as `peak` and `rays`.
    """

    def __init__(self, native: _native.CrossSections, looks: Axes, place: Place) -> None:
        super().__init__(native.summary, place)
        self._native = native
        self._looks = looks
        self._matrices = native.matrices().reshape(*map(len, looks.values()), 2, 2)

    @property
    def axes(self) -> Axes:
        """`freq_hz`, `theta_deg`, `phi_deg`, and the polarisations that are `sent` and `received`."""
        return {**self._looks, "sent": np.array(["H", "V"]), "received": np.array(["H", "V"])}

    @property
    def dbsm(self) -> NDArray[np.float64]:
        """The cross-sections in dB above 1 m2, with the same shape. -300 stands for none."""
        sizes = np.abs(self._matrices).astype(np.float64)
        return np.asarray(20 * np.log10(np.maximum(sizes, 10 ** (_FLOOR_DBSM / 20))))

    def _on_host(self) -> NDArray[Any]:
        return self._matrices

    def save(self, path: Path, *more: Path) -> None:
        """Writes a table in dBsm (.csv), the array (.npy), or a picture (.png or .svg)."""
        with self._place._watcher() as watcher:
            for own in (path, *more):
                self._native.save(self._place._session, watcher, own)

    def _repr_png_(self) -> bytes:
        return self._file("rcs.png", self.save)


def rcs(
    mesh: Mesh,
    *,
    freq: ArrayLike,
    theta: ArrayLike = 90.0,
    phi: ArrayLike = "0:360:1",
    scale: float = 1.0,
    permittivity: complex | None = None,
    roughness: float = 0.0,
    rays_per_wavelength: float | None = None,
    bounces: int = 40,
    no_edges: bool = False,
    output: Paths = None,
    backend: Backend = "auto",
    device: int | None = None,
    threads: int | None = None,
) -> CrossSections:
    """Computes the radar cross-section of a mesh, as `radiant rcs` does.

    Args:
        mesh: An OBJ, STL, PLY or glTF file, or (vertices, triangles): N x 3 coordinates, and M x 3 of their numbers.
        freq: The frequency in Hz: a number, a list of them, or "FIRST:LAST:STEP".
        theta, phi: The radar's angles in degrees from +z, and from +x towards +y, likewise.
        scale: The metres in a unit of the mesh.
        permittivity: Make it a dielectric with this relative permittivity. The default is metal.
        roughness: The r.m.s. height of its surface, in metres.
        rays_per_wavelength: Start at least so many rays along a wavelength. The default follows the mesh's detail.
        bounces: The most faces that a ray meets.
        no_edges: Leave out the diffraction at sharp edges.
        output: Files to save it to as well.
        backend, device, threads: As for `simulate`.
    """
    place = place_of(backend, device, threads)
    looks = {
        "freq_hz": _numbers(freq, "freq"),
        "theta_deg": _numbers(theta, "theta"),
        "phi_deg": _numbers(phi, "phi"),
    }
    flags = {
        "scale": scale,
        "permittivity": None if permittivity is None else complex(permittivity),
        "roughness": roughness,
        "rays_per_wavelength": rays_per_wavelength,
        "bounces": bounces,
        "no_edges": no_edges,
    }
    given = mesh if isinstance(mesh, str | os.PathLike) else _arrays(mesh, place)
    freqs, thetas, phis = (values.tolist() for values in looks.values())
    with place._watcher() as watcher:
        native = _native.rcs(place._session, watcher, given, (freqs, thetas, phis), dumps(flags))
    found = CrossSections(native, looks, place)
    found._write(found.save, output)
    return found


def _numbers(given: ArrayLike, name: str) -> NDArray[np.float64]:
    try:
        values = np.array(_native.steps(given) if isinstance(given, str) else given, np.float64, ndmin=1)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name}: {error}") from None
    if values.ndim > 1:
        raise ValueError(f"{name}: give a number or a list, and not the shape {list(values.shape)}")
    return values


def _arrays(mesh: Any, place: Place) -> tuple[NDArray[np.float64], NDArray[np.uint32]]:
    if not isinstance(mesh, list | tuple) or len(mesh) != 2:
        raise ValueError("mesh: give the name of a file, or the pair (vertices, triangles)")
    vertices, triangles = (on_host(own, place) for own in mesh)
    for name, own in ("vertices", vertices), ("triangles", triangles):
        if own.ndim != 2 or own.shape[1] != 3 or own.dtype.kind not in "iuf":
            raise ValueError(f"{name}: give N x 3 real numbers, and not {list(own.shape)} of {own.dtype}")
    if not np.all((triangles >= 0) & (triangles < len(vertices)) & (triangles == np.floor(triangles))):
        raise ValueError(f"triangles: each must be the number of a vertex, from 0 to {len(vertices) - 1}")
    return vertices.astype(np.float64).flatten(), triangles.astype(np.uint32).flatten()
