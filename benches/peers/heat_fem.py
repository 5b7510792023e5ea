"""Steady heat scenes by scikit-fem: curved quadratic elements, refined where the residual is large.

    python heat_fem.py SCENE.json FIGURES

FIGURES is the JSON of another solver's. It finds the converged answer, and prints the time until its own first
mesh that is as near to that. A flow's error is a share of it, or of 1% of the largest. A temperature's is in
kelvin, at any probe or extreme of a surface. The time counts geometry, meshing, assembly, solves and error
indicators, but neither imports nor comparisons.
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
import skfem
from heat_mesh import Drawing, Json, Triangles, cross, draw, first_mesh, onto, origins, parts, refined
from scipy import sparse
from scipy.sparse.linalg import splu
from skfem.helpers import dot, grad

ELEMENT = skfem.ElementTriP2()
# The corners at the ends of a triangle's three sides, in scikit-fem's order.
SIDES = np.array([[0, 1], [1, 2], [0, 2]])
# Gauss's rule along a side, with the values and slopes there of the shapes of its start, end and middle.
ALONG, WEIGHTS = (1 + np.sqrt(0.6) * np.array([-1, 0, 1])) / 2, np.array([5, 8, 5]) / 18
VALUES = np.array([(1 - ALONG) * (1 - 2 * ALONG), ALONG * (2 * ALONG - 1), 4 * ALONG * (1 - ALONG)])
SLOPES = np.array([4 * ALONG - 3, 4 * ALONG - 1, 4 - 8 * ALONG])


@skfem.BilinearForm
def conduction(u: Any, v: Any, w: Any) -> Any:
    return w.k * dot(grad(u), grad(v))


@skfem.LinearForm
def heating(v: Any, w: Any) -> Any:
    return w.source * v


def at_start(value: float | Json) -> float:
    """A value that may vary, at time 0."""
    if not isinstance(value, dict):
        return value
    if "points" in value:
        return float(np.interp(0, *np.transpose(value["points"])))
    if "table" in value:
        raise ValueError("give a table's value at time 0 as a number")
    phase = -2 * np.pi * value.get("delay_s", 0) / value["period_s"]
    return value.get("mean", 0) + value["amplitude"] * np.sin(phase)


@dataclass
class Figures:
    heat_flow_w_per_m: dict[str, float]
    probes: dict[str, float]
    surfaces: dict[str, dict[str, float]]

    def temperatures(self) -> dict[str, float]:
        ends = {f"{end} of {name}": t for name, both in self.surfaces.items() for end, t in both.items()}
        return {f"probe {name}": t for name, t in self.probes.items()} | ends

    def flow_scale(self, name: str) -> float:
        """What the error of a flow is a share of."""
        flows = self.heat_flow_w_per_m
        return max(abs(flows.get(name, 0)), 0.01 * max(map(abs, flows.values())), 1e-9)

    def errors(self, other: "Figures") -> tuple[float, float]:
        """How far the other's flows are from these as a share, and its temperatures in kelvin."""
        flows, temperatures = other.heat_flow_w_per_m, other.temperatures()
        return (
            max(abs(flows[name] - q) / self.flow_scale(name) for name, q in self.heat_flow_w_per_m.items()),
            max(abs(temperatures[name] - t) for name, t in self.temperatures().items()),
        )


class Solution:
    """The temperatures on one mesh."""

    def __init__(self, scene: Json, drawing: Drawing, triangles: Triangles) -> None:
        self.scene, self.parts = scene, parts(scene)
        self.owner = triangles["triangle_attributes"].ravel().astype(int)
        self.build(drawing, triangles)
        materials = [scene["materials"].get(part.get("material"), {}) for part in self.parts]
        self.k = np.array([material.get("conductivity", 0.0) for material in materials])[self.owner]
        self.area = self.basis.dx.sum(axis=1)
        whole = np.bincount(self.owner, self.area)[self.owner]
        self.source = (self.given("source_w_per_m3")[self.owner]) + (
            self.given("power_w_per_m")[self.owner] / whole
        )
        # A surface that is not held takes in `gain - h T`.
        h = np.array([1 / p["resistance"] if "resistance" in p else p.get("h", 0.0) for p in self.parts])
        self.h, self.gain = (
            h[self.beyond],
            (h * self.given("ambient") + self.given("flux_w_per_m2"))[self.beyond],
        )
        self.held = np.array(["temperature" in part for part in self.parts])[self.beyond]
        self.solve()

    def given(self, key: str) -> np.ndarray:
        return np.array([at_start(part.get(key, 0.0)) for part in self.parts], float)

    def build(self, drawing: Drawing, triangles: Triangles) -> None:
        """Makes the elements, and finds the sides that are surfaces."""
        p, t = (np.ascontiguousarray(triangles[key].T) for key in ("vertices", "triangles"))
        mesh, count = skfem.MeshTri1(p, t, sort_t=False), p.shape[1]
        # scikit-fem sorts sides by their ends, and numbers their middles after the vertices.
        key = np.array([count, 1], np.int64)
        facets = np.searchsorted(key @ mesh.facets, np.sort(triangles["segments"]) @ key)
        self.nodes = np.hstack([p, p[:, mesh.facets].mean(axis=1)]).T
        beyond, circles = drawing.beyond[origins(triangles)], drawing.circles[origins(triangles)]
        if (curved := np.isfinite(circles[:, 0])).any():
            # Bend each chord as far from its ends' line as an arc of that length would be.
            middles, (a, b) = count + facets[curved], self.nodes[mesh.facets[:, facets[curved]]]
            shifts = [onto(circles[curved], point) - point for point in (self.nodes[middles], a, b)]
            self.nodes[middles] += shifts[0] - (shifts[1] + shifts[2]) / 2
            mesh = skfem.MeshTri2(np.ascontiguousarray(self.nodes.T), t)
        self.mesh, self.basis = mesh, skfem.Basis(mesh, ELEMENT, intorder=2, disable_doflocs=True)
        self.facets, self.beyond = facets[beyond >= 0], beyond[beyond >= 0]
        self.surface = np.vstack([mesh.facets[:, self.facets], count + self.facets]).T
        # The length that each Gauss point of a surface stands for. FacetBasis fails on tiny curved elements.
        self.ds = WEIGHTS * np.linalg.norm(SLOPES.T @ self.nodes[self.surface], axis=2)

    def solve(self) -> None:
        size, surface = self.basis.N, self.surface
        films = np.einsum("sq,iq,jq->sij", self.h[:, None] * self.ds, VALUES, VALUES)
        places = surface.repeat(3, axis=1).ravel(), np.tile(surface, 3).ravel()
        matrix = conduction.assemble(self.basis, k=self.k[:, None])
        matrix += sparse.csr_matrix((films.ravel(), places), shape=(size, size))
        load = heating.assemble(self.basis, source=self.source[:, None])
        np.add.at(load, surface, self.gain[:, None] * self.ds @ VALUES.T)
        self.u = np.zeros(size)
        self.u[surface[self.held]] = self.given("temperature")[self.beyond[self.held], None]
        inner, right, _, free = skfem.condense(matrix, load, x=self.u, D=np.unique(surface[self.held]))
        factors = splu(inner.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        self.u[free] = factors.solve(right)
        self.reactions, self.unknowns = matrix @ self.u - load, len(free)

    def inflows(self) -> tuple[np.ndarray, np.ndarray]:
        """The flux into each triangle at both ends of its sides, times the side's length.

        Gives the sum over the triangles of each side, and each triangle's total.
        """
        basis, mesh = self.basis, self.mesh
        slopes = sum(
            self.u[dofs, None] * b[0].grad for dofs, b in zip(basis.element_dofs, basis.basis, strict=True)
        )
        # The gradient is linear, so its values at three points give those at the corners.
        at_corners = slopes @ np.linalg.inv(np.vstack([1 - basis.X.sum(axis=0), basis.X]))
        flux, nodes = self.k[:, None] * at_corners.T, self.nodes[basis.element_dofs]
        summed, total = np.zeros(2 * mesh.nfacets), np.zeros(mesh.nelements)
        for side, ((i, j), turn) in enumerate(zip(SIDES, [1, 1, -1], strict=True)):
            for near, far, sign in [(i, j, turn), (j, i, -turn)]:
                inflow = sign * cross(flux[near], 4 * nodes[3 + side] - 3 * nodes[near] - nodes[far])
                summed += np.bincount(2 * mesh.t2f[side] + (mesh.t[near] > mesh.t[far]), inflow, summed.size)
                total += inflow / 2
        return summed.reshape(-1, 2), total

    def indicators(self) -> np.ndarray:
        """Two squared residuals for each triangle: one weighted for flows, and one for temperatures."""
        (jumps, total), mesh = self.inflows(), self.mesh
        length = self.ds.sum(axis=1)
        due = length[:, None] * (self.gain[:, None] - self.h[:, None] * self.u[self.surface[:, :2]])
        jumps[self.facets] = np.where(self.held[:, None], 0, jumps[self.facets] - due)
        k = np.zeros(mesh.nfacets)
        np.maximum.at(k, mesh.t2f.ravel(), np.tile(self.k, 3))
        across, inside = (jumps**2).mean(axis=1), (total + self.source * self.area) ** 2
        return np.array([(across / k**n)[mesh.t2f].sum(axis=0) + inside / self.k**n for n in (1, 2)])

    def at(self, points: np.ndarray) -> np.ndarray:
        """The temperatures at points in the solid or on its surface."""
        if not len(points):
            return np.zeros(0)
        nodes = self.nodes[self.basis.element_dofs]
        low, high = nodes.min(axis=0), nodes.max(axis=0)
        boxes = shapely.box(*(low - (high - low) / 8).T, *(high + (high - low) / 8).T)
        point, element = shapely.STRtree(shapely.points(points)).query(boxes)[::-1]
        nodes, local = nodes[:, element] - points[point], np.full((2, len(point)), 1 / 3)
        # Newton's method finds the point's coordinates in each triangle that might hold it.
        for _ in range(6):
            values, slopes = map(np.array, zip(*(ELEMENT.lbasis(local, n) for n in range(6)), strict=True))
            miss, (a, b) = np.einsum("np,npx->px", values, nodes), np.einsum("ndp,npx->dpx", slopes, nodes)
            step = np.array([cross(miss, b), cross(a, miss)]) / cross(a, b)
            local = np.clip(local - step, -0.5, 1.5)
        outside = np.maximum(-local.min(axis=0), local.sum(axis=0) - 1) + abs(step).sum(axis=0)
        order = np.lexsort((outside, point))
        best = order[np.unique(point[order], return_index=True)[1]]
        if len(best) < len(points) or outside[best].max() > 0.05:
            raise ValueError("a point is outside the solid")
        return (values[:, best] * self.u[self.basis.element_dofs[:, element[best]]]).sum(axis=0)

    def figures(self) -> Figures:
        u = self.u[self.surface]
        taken = ((self.gain[:, None] - self.h[:, None] * (u @ VALUES)) * self.ds).sum(axis=1)
        # Two held sides may have different names, so their common reaction is shared by their own fluxes.
        held = self.surface[self.held]
        own = np.pad(self.inflows()[0][self.facets[self.held]] / 6, [(0, 0), (0, 1)])
        rest = self.reactions - np.bincount(held.ravel(), own.ravel(), self.u.size)
        taken[self.held] = (own + rest[held] / np.bincount(held.ravel(), minlength=1)[held]).sum(axis=1)
        # Along a side the temperature is a parabola, whose turning point may be an extreme.
        slope, bend = u @ [-3, -1, 4], u @ [2, 2, -4]
        turn = np.clip(-slope / np.where(bend == 0, 1, 2 * bend), 0, 1)
        extremes = np.column_stack([u, u[:, 0] + turn * (slope + turn * bend)])
        flows: dict[str, float] = {}
        surfaces: dict[str, list[float]] = {}
        for n, part in enumerate(self.parts):
            if part.keys() & {"source_w_per_m3", "power_w_per_m"}:
                flow = (self.source * self.area)[self.owner == n].sum()
            elif part.keys() & {"temperature", "ambient", "flux_w_per_m2"} and (on := self.beyond == n).any():
                flow = taken[on].sum()
                surfaces.setdefault(part["name"], []).extend([extremes[on].min(), extremes[on].max()])
            else:
                continue
            flows[part["name"]] = flows.get(part["name"], 0) + float(flow)
        probes = self.scene.get("probes", {})
        return Figures(
            flows,
            dict(zip(probes, self.at(np.array([*probes.values()], float)).tolist(), strict=True)),
            {name: {"lowest": float(min(t)), "highest": float(max(t))} for name, t in surfaces.items()},
        )


def solutions(scene: Json) -> Iterator[Solution]:
    """Solutions on ever finer meshes."""
    drawing = draw(scene)
    triangles = first_mesh(drawing)
    while True:
        yield (solution := Solution(scene, drawing, triangles))
        indicators = solution.indicators() + 1e-100
        shares = (indicators / indicators.sum(axis=1, keepdims=True)).mean(axis=0)
        # Cut the triangles that hold nine tenths of the error. It falls with the cube of their area.
        ranked = np.sort(shares)
        least = ranked[np.searchsorted(ranked.cumsum(), 0.1)]
        pieces = np.where(shares >= least, np.minimum(1.5 * np.cbrt(shares / least), 16), 1)
        triangles = refined(drawing, triangles, pieces)


@dataclass
class Answer:
    figures: Figures
    # The temperatures at the points asked for, and the span of those in the whole solid.
    field: list[float]
    span: float
    unknowns: int
    # How far flows (W/m) and temperatures (K) moved while the residuals fell by a factor of three.
    flow_change: dict[str, float]
    temperature_change: float
    converged: bool


def converge(scene: Json, aim: float = 1e-5, points: np.ndarray | None = None, most: int = 400_000) -> Answer:
    """Refines until flows, and temperatures over their span, move by under `aim`, or to `most` unknowns."""
    history: list[tuple[np.ndarray, Figures, np.ndarray]] = []
    for solution in solutions(scene):
        figures, span = solution.figures(), float(np.ptp(solution.u))
        field = solution.at(np.zeros((0, 2)) if points is None else points)
        residuals, flows = solution.indicators().sum(axis=1), figures.heat_flow_w_per_m
        history.append((residuals, figures, field))
        coarse = [n for n, (earlier, _, _) in enumerate(history) if (earlier > 9 * residuals).all()]
        since = history[max(coarse, default=0) :]
        moved = {n: max(abs(f.heat_flow_w_per_m[n] - q) for _, f, _ in since) for n, q in flows.items()}
        kelvin = max(float(abs(t - field).max(initial=figures.errors(f)[1])) for _, f, t in since)
        settled = kelvin <= aim * span and all(moved[n] <= aim * figures.flow_scale(n) for n in flows)
        # Plain layers are exact on any mesh, and leave only rounding in the residuals.
        exact = residuals[1] <= (1e-9 * abs(solution.u).max()) ** 2
        converged = bool(exact or (settled and coarse))
        if converged or solution.unknowns > most or len(history) == 40:
            break
    return Answer(figures, field.tolist(), span, solution.unknowns, moved, kelvin, converged)


def race(scene: Json, answer: Answer, flow_error: float, temperature_error: float) -> Json:
    """The time until the first mesh that is within those errors of the answer."""
    seconds, clock = 0.0, time.perf_counter()
    for meshes, solution in enumerate(solutions(scene), 1):
        seconds += time.perf_counter() - clock
        flow, kelvin = answer.figures.errors(solution.figures())
        if flow <= flow_error and kelvin <= temperature_error:
            reached = {"flow_error": flow, "temperature_error": kelvin}
            return {"seconds": seconds, "unknowns": solution.unknowns, "meshes": meshes} | reached
        clock = time.perf_counter()
    raise AssertionError("the answer's own mesh is among the solutions")


def import_seconds() -> float:
    """How long a fresh interpreter takes to import this file."""
    code = "import time; clock = time.perf_counter(); import heat_fem; print(time.perf_counter() - clock)"
    return float(subprocess.check_output([sys.executable, "-B", "-c", code], cwd=Path(__file__).parent))


if __name__ == "__main__":
    posed, theirs = json.loads(Path(sys.argv[1]).read_text()), json.loads(sys.argv[2])
    final = converge(posed)
    surfaces = {
        name: {end: own[end] for end in ("lowest", "highest")} for name, own in theirs["surfaces"].items()
    }
    errors = final.figures.errors(Figures(theirs["heat_flow_w_per_m"], theirs["probes"], surfaces))
    # No error is asked for that the answer itself may have.
    aims = {"flow_aim": max(errors[0], 1e-5), "temperature_aim": max(errors[1], 1e-5 * final.span)}
    timing = race(posed, final, *aims.values()) | aims | {"import_seconds": import_seconds()}
    print(json.dumps({"peer": f"scikit-fem {skfem.__version__}"} | timing))
