"""Times the Python package on the task in a folder, from arrays to an array, and saves its echo.npy there."""

import json
import os
import statistics
import sys
import time

import numpy as np

import radiant

os.chdir(sys.argv[1])
with open("task.json") as file:
    task = json.load(file)
task["pulses"] = {"points": np.load("pulses.npy")}
task["targets"] = [{"points": np.load("targets.npy")}]

seconds = []
for _ in range(1 + 21):
    start = time.perf_counter()
    echo = radiant.simulate(task)
    samples, backend = np.asarray(echo), echo.backend
    del echo
    seconds.append(time.perf_counter() - start)
np.save("echo.npy", samples)
print(json.dumps({"backend": backend.upper(), "seconds": statistics.median(seconds[1:])}))
