"""The steady plate by pyamg's algebraic multigrid, as the preconditioner of conjugate gradients.

    python steady_pyamg.py SIDE EXACT TOLERANCE

EXACT holds the solution as raw f32, top row first, and the iteration stops as soon as it is within
TOLERANCE of that. The time counts pyamg's set-up, but neither the assembly of the matrix nor the
comparisons. Prints one JSON line for each kind of multigrid.
"""

import json
import sys
import time

import numpy as np
import pyamg
from scipy import sparse

# A matrix, its right side, which cells are its unknowns, and a first guess.
Problem = tuple[sparse.csr_array, np.ndarray, np.ndarray, float]


def laplacian(conductivity: np.ndarray) -> sparse.csr_array:
    """Cells joined by harmonic means, with insulated edges."""
    index = np.arange(conductivity.size, dtype=np.int32).reshape(conductivity.shape)
    first = np.concatenate([index[:, :-1].ravel(), index[:-1].ravel()])
    second = np.concatenate([index[:, 1:].ravel(), index[1:].ravel()])
    flat = conductivity.ravel()
    links = sparse.coo_array(
        (2 / (1 / flat[first] + 1 / flat[second]), (first, second)), shape=(flat.size,) * 2
    )
    links = links + links.T
    return sparse.csr_array(sparse.diags_array(links.sum(axis=1)) - links)


def plate(side: float) -> Problem:
    n = int(side)
    y, x = np.ogrid[:n, :n]
    pipe = (x - n // 2) ** 2 + (y - n // 2) ** 2 < (n / 10) ** 2
    air = (x == 0) | (x == n - 1) | (y == 0) | (x + y < 150) | (x - y > n - 150)
    held = np.select([pipe, air, np.broadcast_to(y == n - 1, (n, n))], [212.0, 70.0, 0.0], np.nan).ravel()
    free = np.isnan(held)
    rows = laplacian(np.ones((n, n)))[free]
    return rows[:, free], -rows[:, ~free] @ held[~free], free, 106.0


def run(method: str, problem: Problem, exact: np.ndarray, tolerance: float) -> None:
    matrix, right, free, guess = problem
    expected, start = exact[free], np.full(right.size, guess)
    errors: list[float] = []
    watching: list[float] = []

    def watch(solution: np.ndarray) -> None:
        clock = time.perf_counter()
        errors.append(float(np.abs(solution - expected).max()))
        watching.append(time.perf_counter() - clock)
        if errors[-1] <= tolerance:
            raise StopIteration

    clock = time.perf_counter()
    try:
        solver = getattr(pyamg, method + "_solver")(matrix)
        solver.solve(right, start, tol=1e-30, maxiter=100, accel="cg", callback=watch)
    except StopIteration:
        seconds = time.perf_counter() - clock - sum(watching)
        name = f"pyamg {pyamg.__version__}, {method}"
        print(json.dumps({"peer": name, "seconds": seconds, "iterations": len(errors), "error": errors[-1]}))
    else:
        print(f"pyamg's {method} came no closer than {min(errors)}", file=sys.stderr)


if __name__ == "__main__":
    size, path, allowed = sys.argv[1:]
    posed = plate(float(size))
    for name in ["ruge_stuben", "smoothed_aggregation"]:
        run(name, posed, np.fromfile(path, np.float32), float(allowed))
