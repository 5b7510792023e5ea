"""Compares random heat scenes with finite elements: check_heat.py RADIANT FOLDER [COUNT].

Each estimated error must be at least half of the true one. Unless Radiant warns of its accuracy, which it may
do for a tenth of the scenes, flows must be within 0.5% and temperatures within 0.25% of their span.
If HEAT_FEM_CACHE names a folder, the reference's answers are kept there. Empty it when the reference changes.
"""

import hashlib
import json
import math
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2] / "benches/peers"))
from heat_fem import Answer, Figures, converge
from heat_mesh import Json
from heat_scenes import in_solid, random_scene

COUNT = 30
FLOW_LIMIT, TEMPERATURE_LIMIT = 0.005, 0.0025
# The reference's aim. It must come within a tenth of the limits, even if it runs out of unknowns.
AIM, MOST_UNKNOWNS = 2e-5, 300_000


def cells(scene: Json) -> tuple[np.ndarray, np.ndarray]:
    """Which cells of the .npy are solid, and the centres of those."""
    counts = [math.ceil(side / scene["cell_m"] - 1e-6) for side in scene["size_m"]]
    x, y = ((np.arange(n) + 0.5) * side / n for n, side in zip(counts, scene["size_m"], strict=True))
    centres = np.stack(np.meshgrid(x, y[::-1]), axis=-1)
    solid = in_solid(scene, centres.reshape(-1, 2)).reshape(counts[::-1])
    return solid, centres[solid]


def reference(scene: Json) -> Answer:
    name = hashlib.sha256(json.dumps([scene, AIM, MOST_UNKNOWNS]).encode()).hexdigest()[:16]
    kept = Path(folder, f"{name}.json") if (folder := os.environ.get("HEAT_FEM_CACHE")) else None
    if kept and kept.exists():
        fields = json.loads(kept.read_text())
        return Answer(Figures(**fields.pop("figures")), **fields)
    answer = converge(scene, AIM, cells(scene)[1], MOST_UNKNOWNS)
    if kept:
        kept.parent.mkdir(parents=True, exist_ok=True)
        partial = kept.with_suffix(f".{os.getpid()}")
        partial.write_text(json.dumps(asdict(answer)))
        partial.replace(kept)
    return answer


def posed(seed: int) -> tuple[Json, Answer]:
    scene = random_scene(seed)
    return scene, reference(scene)


def number(value: float | None) -> float:
    """JSON writes NaN as null. A figure that is missing counts as NaN too."""
    return math.nan if value is None else value


def worst(values: list[float]) -> float:
    """The largest, or NaN if there is one."""
    return float(np.max(values, initial=0))


def ratio(error: float, allowed: float) -> float:
    if allowed > 0:
        return float(np.maximum(error, 0)) / allowed
    return 0 if error <= 0 and allowed == 0 else math.nan


def compare(
    scene: Json, answer: Answer, summary: Json, field: np.ndarray
) -> tuple[str, dict[str, float], list[str]]:
    """A line about the errors, the worst ratio of each kind, and what fails."""
    exact, estimate, solid = answer.figures, summary["estimated_error"], cells(scene)[0]
    assert field.shape == solid.shape, f"the field is {field.shape}, not {solid.shape}"
    flows, kelvin = summary["heat_flow_w_per_m"], number(estimate["temperature"])
    share, largest = number(estimate["heat_flow_share"]), max(map(abs, exact.heat_flow_w_per_m.values()))
    found = Figures(flows, summary["probes"], summary["surfaces"]).temperatures()
    misses = {name: abs(number(found.get(name)) - t) for name, t in exact.temperatures().items()}
    # The field is f32, whose rounding is no error of the solver.
    misses["field"] = worst(abs(field[solid] - np.array(answer.field)) - abs(np.spacing(field[solid])))

    # Each check is its kind, its figure, an error less the reference's own, and what that is measured by.
    checks, shares = [], []
    for name, miss in misses.items():
        error = miss - answer.temperature_change - 1e-7 * answer.span
        checks += [("temperature/estimate", name, error, kelvin)]
        checks += [("temperature/limit", name, error, TEMPERATURE_LIMIT * answer.span)]
    # The reference leaves out boundaries that no heat can cross.
    for name in exact.heat_flow_w_per_m | flows:
        miss, scale = (
            abs(number(flows.get(name)) - exact.heat_flow_w_per_m.get(name, 0)),
            exact.flow_scale(name),
        )
        error = miss - answer.flow_change.get(name, 0) - 1e-7 * largest
        stated = estimate["heat_flow"].get(name, None if name in exact.heat_flow_w_per_m else 0)
        checks += [
            ("flow/estimate", name, error, number(stated)),
            ("share/estimate", name, error / scale, share),
        ]
        checks += [("flow/limit", name, error, FLOW_LIMIT * scale)]
        shares.append(miss / scale)

    ratios: dict[str, float] = {}
    faults = [f"{name} touches no solid" for name in summary["surfaces"].keys() - exact.surfaces.keys()]
    for kind, name, error, measure in checks:
        if kind.endswith("limit") and warned(summary):
            continue
        value = ratio(error, measure)
        ratios[kind] = worst([ratios.get(kind, 0), value])
        if not value <= (1 if kind.endswith("limit") else 2):
            faults.append(f"{kind} of {name} is {value:.3g}: {error:.3g} against {measure:.3g}")
    line = (
        f"flows {worst(shares):.1e} (estimate {share:.1e}), "
        f"temperatures {worst([*misses.values()]):.1e} K (estimate {kelvin:.1e}) of {answer.span:.3g}"
    )
    return line, ratios, faults


def warned(summary: Json) -> bool:
    return any("accuracy" in warning for warning in summary["warnings"])


def trusted(answer: Answer) -> bool:
    return answer.temperature_change <= TEMPERATURE_LIMIT / 10 * answer.span and all(
        change <= FLOW_LIMIT / 10 * answer.figures.flow_scale(name)
        for name, change in answer.flow_change.items()
    )


def main(radiant: str, folder: Path, count: int) -> None:
    # All references come first, so that they do not slow Radiant.
    with ProcessPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        cases = list(pool.map(posed, range(count)))
    folder.mkdir(parents=True, exist_ok=True)
    ratios: dict[str, dict[int, float]] = {}
    failures, warnings, output = [], 0, folder / "t.npy"
    for seed, (scene, answer) in enumerate(cases):
        path = folder / f"heat-{seed}.json"
        path.write_text(json.dumps(scene))
        output.unlink(missing_ok=True)
        command = [radiant, "heat", "--scene", str(path), "--json", "--backend", "cpu", "-o", str(output)]
        clock = time.perf_counter()
        done = subprocess.run(command, check=False, capture_output=True, text=True)
        seconds = time.perf_counter() - clock
        line, faults = f"exit status {done.returncode}", [done.stderr.strip()]
        if done.returncode == 0:
            summary = json.loads(done.stdout)
            line, found, faults = compare(scene, answer, summary, np.load(output))
            line += ", warned" * warned(summary)
            warnings += warned(summary)
            for kind, value in found.items():
                ratios.setdefault(kind, {})[seed] = value
        if not trusted(answer):
            faults.append("the reference has not converged")
        print(f"seed {seed}: {line}, {seconds:.2f} s", *faults, sep="\n    ", flush=True)
        if faults:
            failures.append(f"failed: {path}")
        else:
            path.unlink()
    for kind, by_seed in ratios.items():
        seed = list(by_seed)[np.argmax([*by_seed.values()])]
        print(f"worst {kind}: {by_seed[seed]:.3g}, at seed {seed}")
    print(f"{warnings} of {count} scenes have a warning of accuracy")
    if warnings > count / 10:
        failures.append("failed: more than a tenth of the scenes have a warning of accuracy")
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]) if len(sys.argv) > 3 else COUNT)
