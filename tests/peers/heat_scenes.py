"""Seeded random cross-sections, such as a building physicist might draw, for check_heat.py."""

import itertools
import math
import random
import sys
from pathlib import Path

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.csgraph import connected_components

sys.path.insert(0, str(Path(__file__).parents[2] / "benches/peers"))
from heat_mesh import EDGES, Json, corners, draw, first_mesh, origins, parts

INSULATION = {"aerogel": 0.02, "foam": 0.025, "wool": 0.035}
BUILDING = {"wood": 0.13, "gypsum": 0.25, "plastic": 0.35, "brick": 0.7, "soil": 1.5, "concrete": 2.3}
METALS = {"stainless": 17, "steel": 50, "aluminium": 200, "copper": 400}
CONDUCTIVITY = INSULATION | BUILDING | METALS


def owners(scene: Json, points: np.ndarray) -> np.ndarray:
    """The index in `parts(scene)` of what lies at each point."""
    found = np.full(len(points), len(parts(scene)) - 1)
    for n, shape in enumerate(scene["shapes"]):
        if "circle" in shape:
            found[np.hypot(*(points - shape["circle"][:2]).T) < shape["circle"][2]] = n
        else:
            found[shapely.contains_xy(shapely.Polygon(corners(shape)), points)] = n
    return found


def in_solid(scene: Json, points: np.ndarray) -> np.ndarray:
    """Whether each point is in the solid, and so clear of its surface that rounding cannot matter."""
    solid = np.array(["material" in part for part in parts(scene)])
    nudges = 1e-6 * max(scene["size_m"]) * np.array([[1, 0.3], [-0.3, 1], [-1, -0.3], [0.3, -1]])
    within = ((points > 0) & (points < scene["size_m"])).all(axis=1)
    return within & np.all([solid[owners(scene, points + nudge)] for nudge in nudges], axis=0)


class Sketch(random.Random):
    """Draws one scene, which may turn out not to be sound."""

    def between(self, low: float, high: float) -> float:
        """Evenly spread in the logarithm, to three digits."""
        return float(f"{math.exp(self.uniform(math.log(low), math.log(high))):.3g}")

    def place(self) -> np.ndarray:
        return np.round([self.uniform(0.1, 0.9) * side for side in self.size], 4)

    def material(self, *kinds: dict) -> Json:
        return {"material": self.choice(list(self.choice(kinds)))}

    def boundary(self, temperature: float) -> Json:
        films = [{"resistance": self.choice([0.04, 0.1, 0.13, 0.17, 0.25])}, {"h": self.between(3, 2000)}]
        if self.random() < 0.25:
            return {"temperature": temperature}
        return {"ambient": temperature} | (films[0] if self.random() < 0.7 else films[1])

    def outline(self) -> Json:
        centre, reach = self.place(), self.between(0.04, 0.4) * min(self.size)
        kind = self.choice(["rect", "rect", "circle", "polygon"])
        if kind == "rect":
            half = [self.between(0.02, 0.4) * side for side in self.size]
            return {"rect": np.round([*centre - half, *centre + half], 4).tolist()}
        if kind == "circle":
            return {"circle": [*centre.tolist(), round(reach, 4)]}
        count, start = self.randint(3, 7), self.uniform(0, math.tau)
        angles = [start + (n + self.uniform(0, 0.4)) * math.tau / count for n in range(count)]
        spokes = [self.uniform(0.5, 1.5) * np.array([math.cos(a), math.sin(a)]) for a in angles]
        return {"polygon": np.round(centre + reach * np.array(spokes), 4).tolist()}

    def layers(self) -> list[Json]:
        width, height = self.size
        levels = sorted(round(self.uniform(0, height), 3) for _ in range(self.randint(1, 4)))
        rects = [
            [0, low, width, high] for low, high in itertools.pairwise([0, *levels, height]) if high > low
        ]
        return [{"rect": rect} | self.material(INSULATION, BUILDING) for rect in rects]

    def sheet(self) -> list[Json]:
        """A metal sheet, slanted or else upright with a flange."""
        thickness, metal = self.choice([0.0002, self.between(0.0002, 0.005)]), self.material(METALS)
        length = min(self.uniform(0.3, 1.6) * self.size[1], 3000 * thickness)
        centre = self.place()
        if self.random() < 0.3:
            x, y = centre.tolist()
            low, flange = y - length / 2, self.uniform(0.1, 0.4) * length
            rects = [[x, low, x + thickness, low + length], [x, low, x + flange, low + thickness]]
            return [{"rect": np.round(rect, 7).tolist()} | metal for rect in rects]
        angle = self.uniform(0.15, math.pi - 0.15)
        along = np.array([math.cos(angle), math.sin(angle)])
        axes = np.array([length * along, thickness * along[::-1] * [-1, 1]])
        return [
            {"polygon": np.round(centre + corners({"rect": [-0.5, -0.5, 0.5, 0.5]}) @ axes, 7).tolist()}
            | metal
        ]

    def pipe(self) -> list[Json]:
        """Water in a thin wall, which may be lagged."""
        centre, bore = self.place().tolist(), min(self.between(0.02, 0.15) * min(self.size), 0.3)
        bore, wall = round(max(bore, 0.003), 4), self.between(max(0.0002, bore / 300), 0.004)
        rings = [
            (bore * self.between(1.3, 2.5) + wall, self.material(INSULATION, BUILDING)),
            (bore + wall, self.material(METALS, METALS, {"plastic": 0})),
            (bore, {"name": "water"} | self.boundary(self.choice([6, 35, 60]))),
        ]
        return [{"circle": [*centre, round(r, 7)]} | fill for r, fill in rings[self.randint(0, 1) :]]

    def air(self, name: str, level: float) -> Json:
        """Air along the bottom or the top: behind a slanting or a curved surface, or in a corner."""
        (width, height), kind = self.size, self.choice(["polygon", "circle", "rect"])
        a, b = (round(abs(level - self.uniform(0.05, 0.4) * height), 4) for _ in range(2))
        x = round(self.uniform(0.2, 0.8) * width, 4)
        if kind == "polygon":
            return {"name": name, "polygon": [[0, level], [width, level], [width, a], [0, b]]}
        if kind == "rect":
            return {"name": name, "rect": [x, min(a, level), width, max(a, level)]}
        radius = self.between(0.3, 1.5) * width
        return {
            "name": name,
            "circle": np.round([x, a + math.copysign(radius, level - a), radius], 4).tolist(),
        }

    def inclusion(self) -> list[Json]:
        return [self.outline() | self.material(INSULATION, BUILDING, BUILDING, METALS)]

    def source(self) -> list[Json]:
        power = self.between(0.5, 30)
        density = {"source_w_per_m3": round(10 * power / math.prod(self.size), 3)}
        heat = self.choice([{"power_w_per_m": power}, density])
        return [{"name": "heater"} | self.outline() | self.material(BUILDING, METALS) | heat]

    def flux(self) -> Json:
        return {"flux_w_per_m2": round(self.choice([1, 1, -1]) * self.between(0.3, 10) / max(self.size), 3)}

    def cavity(self) -> list[Json]:
        held, air = {"temperature": self.randint(0, 40)}, self.boundary(self.randint(0, 20))
        return [self.outline() | self.choice([held, air, self.flux(), {"insulated": True}])]

    def scene(self, width: float) -> Json:
        self.size = [width, max(0.1, round(width * self.between(0.2, 1.2), 2))]
        self.size[1] = min(self.size[1], 20)
        shapes, edges = self.layers() if self.random() < 0.75 else [], {}
        features = [self.sheet, self.pipe, self.inclusion, self.source, self.cavity]
        for feature in self.choices(features, [3, 2, 4, 1, 1.5], k=self.randint(1, 5)):
            shapes += feature()
        sides = [("bottom", "outside", 0, self.randint(-15, 5)), ("top", "inside", self.size[1], 20)]
        for edge, name, level, temperature in sides:
            edges[edge] = self.boundary(temperature)
            if self.random() < 0.4:
                shapes.append(self.air(name, level) | edges[edge])
                if self.random() < 0.7:
                    del edges[edge]
        for edge in EDGES[:2]:
            if self.random() < 0.2:
                edges[edge] = self.choice([self.flux(), self.boundary(self.randint(0, 20))])
        background = (
            {"background": self.material(INSULATION, BUILDING)["material"]} if self.random() < 0.8 else {}
        )
        used = {shape["material"] for shape in shapes if "material" in shape} | set(background.values())
        return {
            "size_m": self.size,
            "cell_m": self.between(width / 120, width / 30),
            "materials": {name: {"conductivity": CONDUCTIVITY[name]} for name in sorted(used)},
            **background,
            "shapes": shapes,
            "edges": edges,
        }

    def probes(self, scene: Json) -> Json:
        """Points anywhere in the solid, close to the corners of joints, and on them."""
        drawing, size = draw(scene), max(self.size)
        joints = self.choices(drawing.vertices.tolist(), k=40)
        near = [[x + self.gauss() * self.between(1e-4, 1e-2) * size for x in joint] for joint in joints]
        groups = [np.round(group, 7) for group in ([self.place() for _ in range(40)], near, joints)]
        chosen = [point for group in groups for point in group[in_solid(scene, group)][:3].tolist()]
        return {f"p{n}": point for n, point in enumerate(chosen)}


def sound(scene: Json) -> bool:
    """Whether a scene has one finite steady state, in which heat flows, and no accidents of drawing."""
    table = parts(scene)
    if not in_solid(scene, np.random.default_rng(0).random((200, 2)) * scene["size_m"]).mean() > 0.2:
        return False
    drawing = draw(scene)
    vertices, segments, beyond = drawing.vertices, drawing.segments, drawing.beyond
    held = np.array([table[part].get("temperature", np.nan) if part >= 0 else np.nan for part in beyond])
    for n, vertex in enumerate(vertices):
        meeting = (segments == n).any(axis=1)
        x, y = (vertices[segments[meeting].sum(axis=1) - n] - vertex).T
        angles, in_corner = np.sort(np.arctan2(y, x)), ((vertex == 0) | (vertex == scene["size_m"])).all()
        # Where more lines meet, two shapes touch only at that point.
        if len(angles) > 3 - in_corner or np.diff(angles, append=angles[0] + math.tau).min() < 0.05:
            return False
        if len(set(held[meeting & np.isfinite(held)])) > 1:
            return False
    # No gap is much thinner than the thinnest sheet.
    vertex, segment = shapely.STRtree(shapely.linestrings(vertices[segments])).query(
        shapely.points(vertices), "dwithin", 1e-4
    )
    if (segments[segment] != vertex[:, None]).all(axis=1).any():
        return False
    mesh = first_mesh(drawing)
    triangles, count = mesh["triangles"], len(mesh["vertices"])
    links = sparse.coo_array(
        (np.ones(triangles.size), (triangles.ravel(), triangles[:, [1, 2, 0]].ravel())), (count, count)
    )
    pieces, piece = connected_components(links, directed=False)
    # Every piece of solid needs a boundary with a temperature, and every shape needs to show.
    anchors = {
        (piece[start], table[part].get("temperature", table[part].get("ambient")))
        for start, part in zip(mesh["segments"][:, 0], beyond[origins(mesh)], strict=True)
        if part >= 0 and table[part].keys() & {"temperature", "ambient"}
    }
    shown = {*mesh["triangle_attributes"].ravel(), *beyond}
    hidden = any(n not in shown for n in range(len(scene["shapes"])))
    return len({p for p, _ in anchors}) == pieces < len(anchors) and not hidden and len(triangles) < 30_000


def random_scene(seed: int) -> Json:
    sketch = Sketch(seed)
    width = sketch.between(0.1, 20)
    while not sound(scene := sketch.scene(width)):
        pass
    return scene | {"probes": sketch.probes(scene)}
