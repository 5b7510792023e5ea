"""Triangles that follow every joint and surface of a heat scene (docs/heat-scenes.md), for heat_fem.py."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
import triangle
from scipy.spatial import KDTree

Json = dict[str, Any]
# The arrays of a mesh, under the names that `triangle` gives them.
Triangles = dict[str, np.ndarray]

EDGES = ["left", "right", "bottom", "top"]
# Points closer than this share of the scene's size are one point.
SAME = 1e-8


def parts(scene: Json) -> list[Json]:
    """The shapes, then the four edges, then the background, each with the name of its flow."""
    shapes = [{"name": f"shapes[{n}]", **shape} for n, shape in enumerate(scene.get("shapes", []))]
    edges = [{"name": side, **scene.get("edges", {}).get(side, {})} for side in EDGES]
    return [*shapes, *edges, {"material": scene["background"]} if "background" in scene else {}]


def corners(shape: Json) -> np.ndarray:
    if "rect" in shape:
        x0, y0, x1, y1 = shape["rect"]
        return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], float)
    return np.array(shape["polygon"], float)


def sides(ring: np.ndarray) -> np.ndarray:
    return np.stack([ring, np.roll(ring, -1, axis=0)], axis=1)


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def onto(circles: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The nearest point of its circle to each point."""
    out = points - circles[:, :2]
    return circles[:, :2] + out * (circles[:, 2] / np.hypot(*out.T))[:, None]


def crossings(circle: np.ndarray, lines: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The angles at which a circle meets lines and other circles, or passes close to a corner."""
    radius, start, along = circle[2], lines[:, 0] - circle[:2], lines[:, 1] - lines[:, 0]
    length2, apart = (along**2).sum(axis=1), others[:, :2] - circle[:2]
    foot, distance = -(start * along).sum(axis=1) / length2, np.hypot(*apart.T)
    with np.errstate(invalid="ignore", divide="ignore"):
        half = np.sqrt(foot**2 - ((start**2).sum(axis=1) - radius**2) / length2)
        spread = np.arccos((distance**2 + radius**2 - others[:, 2] ** 2) / (2 * distance * radius))
    points = [(start + t[:, None] * along)[(t >= 0) & (t <= 1)] for t in (foot - half, foot + half)]
    x, y = np.concatenate([*points, start[abs(np.hypot(*start.T) - radius) < 0.02 * radius]]).T
    towards = np.arctan2(apart[:, 1], apart[:, 0])
    angles = np.concatenate([np.arctan2(y, x), towards - spread, towards + spread])
    return angles[np.isfinite(angles)] % (2 * np.pi)


def chords(circle: np.ndarray, lines: np.ndarray, others: np.ndarray) -> np.ndarray:
    """A polygon in a circle, fine enough that its sides can be bent into arcs without meeting anything."""

    def at(angle: np.ndarray) -> np.ndarray:
        return circle[:2] + circle[2] * np.stack([np.cos(angle), np.sin(angle)], axis=-1)

    cuts, even = crossings(circle, lines, others), np.arange(24) * np.pi / 12
    angles = np.unique([*cuts, *even[(np.cos(even[:, None] - cuts) < np.cos(0.08)).all(axis=1)]])
    straight, t = shapely.multilinestrings(lines), np.array([0.1, 0.3, 0.5, 0.7, 0.9])
    for _ in range(7):
        step = np.diff(angles, append=angles[0] + 2 * np.pi)
        samples = at(angles[:, None] + step[:, None] * t)
        room = shapely.distance(shapely.points(samples), straight)
        for other in others:
            room = np.minimum(room, abs(np.linalg.norm(samples - other[:2], axis=-1) - other[2]))
        tight = (circle[2] * step[:, None] ** 2 * t * (1 - t) / 2 > room / 10).any(axis=1) & (step > 1e-4)
        if not tight.any():
            break
        angles = np.sort([*angles, *(angles + step / 2)[tight]])
    return at(angles)


def network(lines: np.ndarray, same: float) -> tuple[np.ndarray, dict[tuple[int, int], int]]:
    """Cuts lines where they meet. Gives the nodes, and for each pair of joined nodes the line's index."""
    strings = shapely.linestrings(lines)
    nodes = np.unique(shapely.get_coordinates(shapely.union_all(strings)), axis=0)
    nodes = np.delete(nodes, KDTree(nodes).query_pairs(same, output_type="ndarray")[:, 1], axis=0)
    line, node = shapely.STRtree(shapely.points(nodes)).query(strings, "dwithin", 2 * same)
    order = np.lexsort((((nodes[node] - lines[line, 0]) * (lines[line, 1] - lines[line, 0])).sum(1), line))
    along = pairwise(zip(line[order].tolist(), node[order].tolist(), strict=True))
    return nodes, {(min(a, b), max(a, b)): first for (first, a), (second, b) in along if first == second}


@dataclass
class Drawing:
    """The visible outlines of a scene's solids. Parts are indices into `parts(scene)`."""

    size: float
    vertices: np.ndarray
    segments: np.ndarray
    # For each segment, the part beyond it (-1 at a joint of solids), and its circle (NaN if it is straight).
    beyond: np.ndarray
    circles: np.ndarray
    # A point in each solid face with that face's part, and a point in each other face.
    seeds: list[list[float]]
    holes: list[list[float]]


def draw(scene: Json) -> Drawing:
    shapes, (width, height) = scene.get("shapes", []), scene["size_m"]
    solid, same = ["material" in part for part in parts(scene)], SAME * max(width, height)
    frame = corners({"rect": [0, 0, width, height]})
    straight = np.concatenate([sides(frame), *(sides(corners(s)) for s in shapes if "circle" not in s)])
    straight = straight[(straight[:, 0] != straight[:, 1]).any(axis=1)]
    circles = np.unique(np.reshape([s["circle"] for s in shapes if "circle" in s], (-1, 3)), axis=0)
    rings = {tuple(c): chords(c, straight, np.delete(circles, n, axis=0)) for n, c in enumerate(circles)}
    curves = [(np.nan,) * 3] * len(straight) + [circle for circle, ring in rings.items() for _ in ring]
    nodes, links = network(np.concatenate([straight, *map(sides, rings.values())]), same)

    # Each face of the network belongs to the last shape that covers it.
    faces = shapely.get_parts(shapely.polygonize(shapely.linestrings(nodes[np.array(list(links))])))
    inner = shapely.get_coordinates(shapely.point_on_surface(faces))
    owners = np.full(len(faces), len(solid) - 1)
    for n, shape in enumerate(shapes):
        outline = rings[tuple(shape["circle"])] if "circle" in shape else corners(shape)
        owners[shapely.contains_xy(shapely.Polygon(outline), inner)] = n
    within = ((inner > 0) & (inner < [width, height])).all(axis=1)
    index = {tuple(node): n for n, node in enumerate(nodes.tolist())}
    flanks: dict[tuple[int, int], list[int]] = {}
    seeds, holes = [], []
    for face, point, owner in zip(faces[within], inner[within].tolist(), owners[within], strict=True):
        if solid[owner]:
            seeds.append([*point, owner, 0])
        else:
            holes.append(point)
        for ring in shapely.get_rings(face):
            for a, b in pairwise(index[point] for point in ring.coords):
                flanks.setdefault((min(a, b), max(a, b)), []).append(owner)

    beyond = {}
    for link, pair in flanks.items():
        if len(pair) == 1:
            x, y = nodes[list(link)].mean(axis=0)
            pair.append(len(shapes) + int(np.argmin(np.abs([x, width - x, y, height - y]))))
        if pair[0] != pair[1] and any(solid[part] for part in pair):
            beyond[link] = next((part for part in pair if not solid[part]), -1)
    used, segments = np.unique(list(beyond), return_inverse=True)
    bends = np.array([curves[links[link]] for link in beyond])
    others = np.array([*beyond.values()])
    return Drawing(max(width, height), nodes[used], segments.reshape(-1, 2), others, bends, seeds, holes)


def areas(mesh: Triangles) -> np.ndarray:
    a, b, c = mesh["vertices"][mesh["triangles"].T]
    return cross(b - a, c - a) / 2


def origins(mesh: Triangles) -> np.ndarray:
    """For each of the mesh's segments, the drawing's segment that it is a piece of."""
    return mesh["segment_markers"].ravel() - 2


def rounded(drawing: Drawing, mesh: Triangles) -> Triangles:
    """Moves new vertices from chords onto their circles, unless that would crush a triangle."""
    circles = drawing.circles[origins(mesh)]
    curved = np.isfinite(circles[:, 0])
    if curved.any():
        before, least, ends = mesh["vertices"].copy(), areas(mesh) / 4, mesh["segments"][curved].ravel()
        assert least.min() > 0, "a triangle is flat"
        mesh["vertices"][ends] = onto(circles[curved].repeat(2, axis=0), before[ends])
        while (crushed := mesh["triangles"][areas(mesh) < least]).size:
            mesh["vertices"][crushed] = before[crushed]
    return mesh


def first_mesh(drawing: Drawing) -> Triangles:
    # `triangle` may crash on a hole at the hull, so four far vertices widen the hull.
    reach = 10 * drawing.size
    plan = {
        "vertices": np.vstack([drawing.vertices, corners({"rect": [-reach, -reach, reach, reach]})]),
        "segments": drawing.segments,
        # It keeps the markers 0 and 1 for itself.
        "segment_markers": np.arange(len(drawing.segments)) + 2,
        "regions": drawing.seeds,
        "holes": [*drawing.holes, [-drawing.size, 0]],
    }
    return rounded(drawing, triangle.triangulate(plan, "pcjq20A"))


def refined(drawing: Drawing, mesh: Triangles, pieces: np.ndarray) -> Triangles:
    """Cuts each triangle into at least that many pieces."""
    kept = ["vertices", "triangles", "triangle_attributes", "segments", "segment_markers"]
    limits = {"triangle_max_area": np.where(pieces > 1, areas(mesh) / pieces, -1.0)}
    return rounded(drawing, triangle.triangulate({key: mesh[key] for key in kept} | limits, "rpq20a"))
