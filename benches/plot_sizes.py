"""Plots time against scene size.

cargo bench --bench echo -- sizes | python benches/plot_sizes.py sizes.png
"""

import re
import sys

import matplotlib.pyplot as plt

ROW = re.compile(r"S(\d+) +(.+?)( \*| \(auto\))? +([\d.]+) +[\d.]+ +\S+$")


def main() -> None:
    card, *lines = sys.stdin.read().splitlines()
    curves: dict[str, list[tuple[int, float]]] = {}
    for match in filter(None, map(ROW.match, lines)):
        side, way, mark, milliseconds = match.groups()
        name = "radiant, auto" if mark == " (auto)" else way
        curves.setdefault(name, []).append((int(side) ** 2, float(milliseconds)))

    figure, axes = plt.subplots(figsize=(7, 4.2), layout="constrained")
    for name, points in curves.items():
        axes.loglog(*zip(*points), "o-" if name.startswith("radiant") else "s--", label=name, markersize=4)
    axes.set(xlabel="targets", ylabel="ms", title=f"1,024 pulses x 4,096 frequencies\n{card}")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(sys.argv[1], dpi=100)


if __name__ == "__main__":
    main()
