"""`simulate`, `focus`, `interfere` and `design`, each beside its command."""

import inspect
import io
import pathlib
import re

import numpy as np
import PIL.Image
import pytest
from helpers import (
    GRID,
    GRID_FLAGS,
    POINTS,
    command,
    distance,
    hill,
    rows,
    run_command,
    saved,
    task,
    terrain_task,
    untimed,
)

import radiant

TWO_RECEIVERS = {
    "channels": [{"name": "fore"}, {"name": "aft", "receiver": {"offset_m": [0.5, 0, 0]}}],
    "pulses": task()["pulses"] | {"pointing": {"stripmap": {}}},
}
CHIRP = {
    "waveform": "up-chirp",
    "centre_freq_hz": 9.6e9,
    "bandwidth_hz": 1e8,
    "pulse_length_s": 1e-6,
    "sample_rate_hz": 1.2e8,
}
VARIANTS = {
    "plain": {},
    "noise": {"noise": {"power_w": 1e-21, "seed": 3}},
    "two receivers": TWO_RECEIVERS,
    "twin polarisations": {"channels": [{"name": name, "polarisation": name} for name in ("HV", "VV", "VH")]},
    "raw": {"radar": CHIRP, "range": {"reference_point": [0, 0, 0], "near_m": 4900, "far_m": 5100}},
}


def variant(name):
    own = task(rows(), **VARIANTS[name])
    if name == "twin polarisations":
        own["targets"][0]["scattering"] = {"matrix": {"HV": 1, "VV": 2}}
    return own


def same_files(*names):
    return len({pathlib.Path(name).read_bytes() for name in names}) == 1


@pytest.mark.parametrize("name", VARIANTS)
def test_the_echo_and_the_image_are_the_commands(simulator, name):
    where = ["--backend", simulator.backend]
    summary = command(
        "rfpc", saved(variant(name)), "-o", "echo.npy", "-o", "echo.png", "-o", "echo.cphd", *where
    )
    echo = simulator.simulate(variant(name))
    assert np.array_equal(echo, np.load("echo.npy")) and echo.shape == np.load("echo.npy").shape
    assert (
        untimed(echo.summary) == untimed(summary) | {"outputs": []} and echo.summary.keys() == summary.keys()
    )
    echo.save("own.npy", "own.png", "own.cphd")
    assert all(same_files(f"echo.{kind}", f"own.{kind}") for kind in ("npy", "png", "cphd"))

    outputs = ["-o", "image.npy", "-o", "image.png", "-o", "image.tif"]
    summary = command("focus", "task.json", *GRID_FLAGS, *outputs, "--window=hann", "--measure", *where)
    image = simulator.focus(echo, window="hann", measure=True, **GRID)
    assert np.array_equal(image, np.load("image.npy")) and image.shape == np.load("image.npy").shape
    assert untimed(image.summary, "outputs", "png_db") == untimed(summary, "outputs", "png_db")
    image.save("own.npy", "own.png", "own.tif")
    assert all(same_files(f"image.{kind}", f"own.{kind}") for kind in ("npy", "png", "tif"))


def test_calibrated_files_and_a_sicd_are_the_commands(simulator):
    echo = simulator.simulate(saved(task(rows())))
    echo.save("echo.npy")
    flags = ["--calibrate=sigma0", "--looks=2", "--db=-30,10", "--verify=20", "--backend", simulator.backend]
    summary = command(
        "focus", "task.json", *GRID_FLAGS, *(f"-oimage.{kind}" for kind in ("npy", "png", "tif")), *flags
    )
    command("focus", "task.json", *GRID_FLAGS, "-oimage.nitf", *flags)
    image = simulator.focus(echo, calibrate="sigma0", verify=20, **GRID)
    assert np.array_equal(image, np.load("image.npy")) and image.verify == pytest.approx(summary["verify"])
    image.save("own.png", "own.tif", "own.nitf", looks=2, db=(-30, 10))
    assert all(same_files(f"image.{kind}", f"own.{kind}") for kind in ("png", "tif", "nitf"))


def test_a_sicd_of_an_echo_that_has_changed_is_refused(cpu):
    samples = np.array(cpu.simulate(task()))
    image = cpu.focus(samples, task(), **GRID)
    samples[:64] = 0
    with pytest.raises(ValueError, match="has been changed since"):
        image.save("image.nitf")
    assert not pathlib.Path("image.nitf").exists()


def test_the_axes_say_where_things_are(simulator):
    echo = simulator.simulate(task(POINTS[:1]))
    assert list(echo.axes) == ["time_s", "freq_hz"]
    assert np.allclose(echo.axes["freq_hz"][[0, -1]], [9.6e9, 9.6e9 + 95 * 1.5e6], rtol=1e-15)
    assert np.allclose(np.diff(echo.positions[:, 1]), 100 * np.diff(echo.axes["time_s"]))
    image = simulator.focus(echo, **GRID)
    row, column = np.unravel_index(np.abs(image).argmax(), image.shape)
    assert (image.axes["x_m"][column], image.axes["y_m"][row]) == (12, -7)

    raw = simulator.simulate(variant("raw") | {"targets": [{"points": [[0, 0, 0]]}]})
    lit_s = raw.axes["fast_time_s"][np.abs(raw)[64] > 0.5 * np.abs(raw).max()]
    assert lit_s.mean() == pytest.approx(2 * 5000 / 299_792_458, abs=1e-8)
    assert list(simulator.focus(simulator.simulate(variant("two receivers")), **GRID).axes["channel"]) == [
        "fore",
        "aft",
    ]


def test_any_form_of_an_echo_gives_its_image(simulator):
    echo = simulator.simulate(task())
    expected, samples = simulator.focus(echo, **GRID), np.asarray(echo)
    echo.save("echo.npy", "echo.cphd")
    for given in (samples, np.asfortranarray(samples), samples.astype(">c16"), "echo.npy", echo):
        assert np.array_equal(simulator.focus(given, task(), **GRID), expected)
    assert np.array_equal(simulator.focus(samples, task(targets=[]), height=0, **GRID), expected)
    assert (
        distance(simulator.focus(pathlib.Path("echo.cphd"), origin=(46, 7, 0), height=0, **GRID), expected)
        < 2e-3
    )


def test_outputs_take_the_place_of_memory(simulator):
    expected = simulator.simulate(task())
    echo = simulator.simulate(task(), output=["echo.cphd", "echo.npy"], verify=10)
    assert echo.outputs == ["echo.cphd", "echo.npy"] and echo.verify.samples == 10
    assert np.array_equal(echo, expected)
    image = simulator.focus(echo, output="image.npy", **GRID)
    assert np.array_equal(image, simulator.focus(expected, **GRID)) and np.array_equal(
        image, np.load("image.npy")
    )
    with pytest.raises(ValueError, match="has no .npy"):
        np.asarray(simulator.simulate(task(), output="only.cphd"))


@pytest.mark.parametrize("name", ["echo.npy", "echo.cphd"])
def test_a_result_does_not_become_what_replaces_its_file(cpu, name):
    first, second = (cpu.simulate(task(POINTS + x), output=name) for x in (0, 1))
    image = cpu.focus(second, output=["image.npy", "image.png"], **GRID)
    assert image._repr_png_()
    cpu.focus(second, output=["image.npy", "image.png"], window="hann", **GRID)
    assert image._repr_png_() is None
    for use in (lambda: cpu.focus(first, **GRID), lambda: np.asarray(image)):
        with pytest.raises(ValueError, match="has been replaced"):
            use()


def test_another_task_may_correct_the_track_but_not_the_band(cpu):
    echo, other = cpu.simulate(task()), task()
    other["pulses"]["line"]["middle"][0] += 1
    assert np.array_equal(cpu.focus(echo, other, **GRID), cpu.focus(np.asarray(echo), other, **GRID))
    assert not np.array_equal(cpu.focus(echo, other, **GRID), cpu.focus(echo, **GRID))
    other["radar"]["step_freq_hz"] = 1e6
    with pytest.raises(ValueError, match=r"steps of 1500000, .* steps of 1000000\. .*asarray"):
        cpu.focus(echo, other, **GRID)
    assert cpu.focus(np.asarray(echo), other, **GRID).shape == (65, 81)


def test_a_list_of_tasks_makes_one_array_a_batch(simulator):
    tasks = [task(POINTS + x) for x in (0, 1)]
    echoes = simulator.simulate(tasks)
    images = simulator.focus(2 * np.asarray(echoes), tasks, **GRID)
    assert len(images) == 2 and np.array_equal(images, 2 * np.asarray(simulator.focus(echoes, **GRID)))


def test_a_checkpoint_knows_the_arrays_that_it_was_made_from(cpu):
    heights = hill()[0]
    own, other = (terrain_task(dem, **{"class": 1}) for dem in (heights, heights + 0.01))
    assert not cpu.simulate(own, output="echo.npy", shard="0/2").complete
    with pytest.raises(ValueError, match=r"targets\[0\].terrain.dem has changed"):
        cpu.simulate(other, output="echo.npy", resume=True)
    resumed = cpu.simulate(own, output="echo.npy", resume=True)
    assert resumed.pulses_computed == 64 and np.array_equal(resumed, cpu.simulate(own))


def test_a_dry_run_has_figures_and_no_samples(cpu):
    figures = cpu.simulate(task(), dry_run=True, output="echo.npy")
    assert untimed(figures.summary) == untimed(
        command("rfpc", saved(task(rows())), "--dry-run", "--backend=cpu")
    )
    assert figures.design.slant_resolution_m > 0 and not pathlib.Path("echo.npy").exists()
    with pytest.raises(ValueError, match="dry run"):
        np.asarray(figures)


def test_a_batch_gives_the_bits_of_each_alone(simulator):
    rng = np.random.default_rng(3)
    tasks = [task(rng.uniform(-10, 10, (rng.integers(1, 4000), 3))) for _ in range(40)]
    echoes = simulator.simulate(tasks)
    images = simulator.focus(echoes, **GRID)
    alone = [simulator.simulate(own) for own in tasks]
    assert np.array_equal(echoes, [np.asarray(echo) for echo in alone])
    assert np.array_equal(images, [np.asarray(simulator.focus(echo, **GRID)) for echo in alone])
    assert images.shape == (40, 65, 81) and np.array_equal(images[3:5][1], images[4])
    assert [echo.targets for echo in echoes] == [len(own["targets"][0]["points"]) for own in tasks]
    assert np.array_equal(simulator.focus(list(np.asarray(echoes[:3])), tasks[:3], **GRID), images[:3])
    assert len(simulator.focus(simulator.simulate([]))) == 0


def test_a_batch_names_what_is_wrong(cpu):
    with pytest.raises(ValueError, match=r"^batch\[2\]: targets\[0\]: points: row 0"):
        cpu.simulate([task(), task(), task(np.full((1, 3), np.inf)), task()])
    with pytest.raises(ValueError, match=r"^batch\[1\]: a task is a dict"):
        cpu.simulate([task(), 3])
    with pytest.raises(ValueError, match="not one array"):
        np.asarray(cpu.focus(cpu.simulate([task(), task(POINTS[:2] / 2)])))
    with pytest.raises(ValueError, match="cannot share an `output`"):
        cpu.simulate([task()], output="echo.npy")


def test_an_interferogram_is_the_commands(simulator):
    image = simulator.focus(simulator.simulate(variant("two receivers")), **GRID)
    image.save("image.tif")
    summary = command(
        "interfere", "image.tif", "--looks=2x4", *(f"-opair.{kind}" for kind in ("npy", "png", "tif"))
    )
    pair = radiant.interfere(image, looks=(2, 4), output=["own.png", "own.tif"])
    assert untimed(pair.summary, "outputs", "images") == untimed(summary, "outputs", "images")
    assert same_files("pair.png", "own.png") and same_files("pair.tif", "own.tif")
    for same in (
        pair,
        radiant.interfere(*np.asarray(image), looks=(2, 4)),
        radiant.interfere("image.tif", looks=(2, 4)),
    ):
        assert np.array_equal(same, np.load("pair.npy"))
    assert list(pair.axes["x_m"][[0, -1]]) == [-23.25, 16] and list(pair.axes["y_m"][[0, -1]]) == [19.75, -12]


def test_images_on_different_grids_do_not_interfere(cpu):
    echo = cpu.simulate(task(origin=None))
    with pytest.raises(ValueError, match="must lie on one grid"):
        radiant.interfere(cpu.focus(echo, **GRID), cpu.focus(echo, height=1, **GRID))


def test_a_design_is_the_commands():
    path = radiant.init("l-band")
    summary = command("design", str(path), "--window=taylor", "-o", "design.svg")
    figures = radiant.design(path, window="taylor", output="own.svg")
    assert figures.summary == summary | {"outputs": ["own.svg"]} and same_files("design.svg", "own.svg")
    assert figures.swath[0].nesz_db == summary["swath"][0]["nesz_db"] and "swath" in dir(figures)


def test_every_result_shows_as_a_picture(simulator):
    echo = simulator.simulate(variant("two receivers"))
    image = simulator.focus(echo, extent=(-24, 16, -12, 20), spacing=0.02)
    video = simulator.frames(np.random.default_rng(4).integers(0, 255, (2, 6, 8, 4), "u1"))
    for result in (
        echo,
        image,
        radiant.interfere(image),
        radiant.design(radiant.init("l-band")),
        simulator.heat(),
        video,
    ):
        picture = PIL.Image.open(io.BytesIO(result._repr_png_()))
        assert np.asarray(picture).std() > 0 and max(picture.size) < 2100
        assert repr(result).startswith(f"<radiant.{type(result).__name__} ")


@pytest.mark.parametrize(
    ("function", "name", "left_out"),
    [
        (radiant.simulate, "rfpc", ""),
        (radiant.focus, "focus", ""),
        (radiant.interfere, "interfere", ""),
        (radiant.design, "design", ""),
        (radiant.rcs, "rcs", ""),
        (radiant.heat, "heat", "window no_scale colors"),
        (radiant.frames, "frames", "count pitch out_pitch out_container"),
    ],
)
def test_each_flag_is_a_keyword_with_its_default(function, name, left_out):
    text = run_command(name, "-h").stdout
    flags = {
        flag.replace("-", "_"): said
        for flag, said in re.findall(r"^ +(?:-\w, )?--([\w-]+)(.*(?:\n {10}.*)*)", text, re.MULTILINE)
    }
    parameters = {key.rstrip("_"): own for key, own in inspect.signature(function).parameters.items()}
    assert len(flags) > 3 and flags.keys() - {"json", "help", *left_out.split()} <= parameters.keys()
    for key, own in parameters.items():
        assert re.search(rf"^ +(\w+, )*{own.name}[:,]", function.__doc__, re.MULTILINE), key
        default = re.search(r"\[default: ([\w.-]+)\]", flags.get(key, ""))
        if default and own.default is not None:
            assert own.default == type(own.default)(default[1]), key
    if typed := getattr(inspect.getmodule(function), "_Flags", None):
        assert set(typed.__annotations__) == {
            key for key, own in parameters.items() if own.kind == own.KEYWORD_ONLY
        }


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda cpu, echo: cpu.simulate("none.json"), FileNotFoundError, "cannot read none.json"),
        (lambda cpu, echo: cpu.simulate(task(targets=[{"file": "none.csv"}])), FileNotFoundError, "none.csv"),
        (lambda cpu, echo: echo.save("no/folder.npy"), OSError, "cannot write no/folder.npy"),
        (lambda cpu, echo: echo.save("echo.tif"), ValueError, "must end in .npy"),
        (lambda cpu, echo: cpu.simulate(task(), tolerance=1), ValueError, "must be from 1e-6"),
        (lambda cpu, echo: cpu.simulate(task(), tolerance=np.nan), ValueError, "tolerance: nan"),
        (lambda cpu, echo: cpu.simulate(task(), verify=-1), ValueError, "verify: .*whole number"),
        (
            lambda cpu, echo: cpu.simulate(task(), method="quick"),
            ValueError,
            'method: "quick" must be one of "auto"',
        ),
        (lambda cpu, echo: cpu.simulate(task(), memory="much"), ValueError, "memory: "),
        (lambda cpu, echo: cpu.simulate(task(), memory=10), ValueError, "the limit is 10"),
        (lambda cpu, echo: cpu.simulate(task(), resume=True), ValueError, "and so an output"),
        (lambda cpu, echo: cpu.simulate(task(), threads=1), ValueError, "its own device and threads"),
        (lambda cpu, echo: radiant.simulate(task(), backend="cuda"), ValueError, "backend: unknown variant"),
        (lambda cpu, echo: radiant.Simulator("cpu", threads=0), ValueError, "threads: "),
        (lambda cpu, echo: cpu.focus(echo, extent=(0, 1)), ValueError, "extent: invalid length 2"),
        (lambda cpu, echo: cpu.focus(echo, extent=(0, 1e6, 0, 1e6), spacing=1), ValueError, "pixels"),
        (lambda cpu, echo: cpu.focus(echo, looks=2), ValueError, "Image.save"),
        (lambda cpu, echo: cpu.focus(echo, sign=1), ValueError, "only a .cphd"),
        (lambda cpu, echo: cpu.focus(task(), echo), ValueError, "the echo comes first"),
        (lambda cpu, echo: cpu.focus(np.asarray(echo)), ValueError, "give its task too"),
        (lambda cpu, echo: cpu.focus(np.asarray(echo).T, task()), ValueError, r"its shape is \[96, 128\]"),
        (lambda cpu, echo: cpu.focus(np.abs(echo), task()), ValueError, "must be a complex array"),
        (
            lambda cpu, echo: cpu.focus(np.asarray(echo) * np.nan, task()),
            ValueError,
            "pulse 0 .* not a finite",
        ),
        (lambda cpu, echo: radiant.interfere(echo), ValueError, "a second image is needed"),
        (lambda cpu, echo: radiant.init("island"), ValueError, 'must be one of "points"'),
    ],
)
def test_errors_are_of_their_kind(cpu, call, kind, message):
    with pytest.raises(kind, match=message):
        call(cpu, cpu.simulate(task()))


def test_numpy_cannot_change_a_result_but_a_copy_is_free_to(simulator):
    echo = simulator.simulate(task())
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(echo)[0] = 0
    copy = np.array(echo)
    copy[0] = 0
    assert np.asarray(echo)[0].all() and np.asarray(echo, complex).dtype == complex
    assert np.array_equal(np.from_dlpack(echo, device="cpu"), echo)
