"""The package in a process: its import, other threads, Ctrl-C, progress, forks and the command."""

import concurrent.futures
import importlib.metadata
import os
import pty
import signal
import time

import numpy as np
from helpers import GRID, printed_by, run_command, script, task

import radiant

# Hours of work on any backend.
ENDLESS = """
import numpy as np, radiant, helpers
task = helpers.task(np.random.default_rng(1).uniform(-9, 9, (2_000_000, 3)))
task["radar"] |= {"freq_count": 16384, "step_freq_hz": 1e4}
task["pulses"] |= {"count": 4096}
"""


def test_importing_starts_no_thread_and_loads_no_driver():
    code = """
        import os, numpy
        before = len(os.listdir("/proc/self/task"))
        from radiant import *
        maps = open("/proc/self/maps").read()
        print(len(os.listdir("/proc/self/task")) - before, "libcuda" in maps, "_native" in maps)
    """
    assert printed_by(code) == "0 False True"


def test_with_no_card_auto_warns_once_and_gpu_fails():
    code = """
        import os, warnings, helpers, radiant
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            print(radiant.focus(radiant.simulate(helpers.task())).backend)
        print(*(str(warning.message)[:28] for warning in caught))
        try:
            radiant.simulate(helpers.task(), backend="gpu")
        except RuntimeError as error:
            print(str(error)[:13])
    """
    assert printed_by(code).splitlines() == ["cpu", "using the CPU: no usable GPU", "no usable GPU"]


def test_another_thread_runs_and_ctrl_c_stops_the_work(simulator):
    """The other thread sends the signal only once the call is under way, which it could not if that held the GIL."""
    code = f"""{ENDLESS}
import os, signal, threading, time
simulator = radiant.Simulator("{simulator.backend}")
threading.Timer(1.5, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    simulator.simulate(task, method="direct")
except KeyboardInterrupt:
    print("interrupted")
print(simulator.simulate(helpers.task()).shape)
"""
    assert printed_by(code).splitlines() == ["interrupted", "(128, 96)"]


def test_ctrl_c_does_not_wait_for_work_that_cannot_stop():
    """Reading a task from a pipe that nobody writes to never ends."""
    os.mkfifo("task.json")
    code = """
        import os, radiant
        try:
            radiant.simulate("task.json", backend="cpu")
        except KeyboardInterrupt:
            print("interrupted")
    """
    with script(code) as process, open("task.json", "w"):
        process.send_signal(signal.SIGINT)
        assert process.stdout.readline() == "interrupted\n"
    assert process.returncode == 0


def test_the_next_call_waits_for_what_ctrl_c_left_running():
    """That work may still hold an output. Here it reads a pipe, and the pipe's end lets the next call start."""
    os.mkfifo("task.json")
    code = """
        import os, helpers, radiant
        try:
            radiant.simulate("task.json", backend="cpu")
        except KeyboardInterrupt:
            print("interrupted", flush=True)
        radiant.simulate(helpers.task(), backend="cpu", output="echo.npy")
        print(os.path.exists("closed"))
    """
    with script(code) as process:
        with open("task.json", "w"):
            process.send_signal(signal.SIGINT)
            assert process.stdout.readline() == "interrupted\n"
            time.sleep(1)
            open("closed", "w").close()
        assert process.stdout.readline() == "True\n"


def test_a_terminal_gets_a_bar():
    screen, terminal = pty.openpty()
    with script(
        f'{ENDLESS}\nradiant.simulate(task, method="direct", backend="cpu")', stderr=terminal
    ) as process:
        os.close(terminal)
        shown = b""
        while b"% of 4,096 pulses" not in shown:
            shown += os.read(screen, 1000)
        process.kill()
    assert shown.startswith(b"\r[")


def test_threads_share_a_simulator(simulator):
    tasks = [task(np.random.default_rng(seed).uniform(-10, 10, (300, 3))) for seed in range(12)]

    def image(own):
        return np.asarray(simulator.focus(simulator.simulate(own), **GRID))

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(image, tasks)), [image(own) for own in tasks])


def test_a_fork_gets_an_error_and_its_advice_works(simulator, tmp_path):
    (tmp_path / "worker.py").write_text(f"""
import helpers, numpy, radiant
def work():
    return numpy.asarray(radiant.simulate(helpers.task(), backend="{simulator.backend}")).shape
""")
    code = """
        import multiprocessing, worker
        def in_a_worker(method):
            with multiprocessing.get_context(method).Pool(1) as pool:
                return pool.apply(worker.work)
        print(in_a_worker("fork"), worker.work())
        try:
            in_a_worker("fork")
        except RuntimeError as error:
            print("was forked" in str(error) and 'get_context("spawn")' in str(error))
        print(in_a_worker("spawn"))
    """
    assert printed_by(code).splitlines() == ["(128, 96) (128, 96)", "True", "(128, 96)"]


def test_the_command_is_there():
    assert run_command("--version").stdout == f"radiant {radiant.__version__}\n"
    assert radiant.__version__ == importlib.metadata.version("radiant-sar")
    assert run_command("rfpc", "none.json").returncode == 2


def test_ctrl_c_ends_the_command_as_it_does_the_binary():
    os.mkfifo("task.json")
    code = "import sys, radiant.__main__ as own; sys.argv = ['', 'design', 'task.json']; own.main()"
    with script(code) as process, open("task.json", "w"):
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
