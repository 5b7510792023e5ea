"""Arrays on the card, beside PyTorch, CuPy and JAX."""

import gc
import os

import numpy as np
import pytest
from helpers import GRID, POINTS, hill, printed_by, task, terrain_task

import radiant

# JAX would take most of the card.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

# About a fifth of a second of a card's cycles.
DELAY = 400_000_000


@pytest.fixture
def torch(card):
    return pytest.importorskip("torch")


def test_numpy_shares_a_result_on_the_cpu(cpu):
    echo = cpu.simulate(task())
    assert echo.__dlpack_device__() == (1, 0) and np.shares_memory(np.from_dlpack(echo), np.asarray(echo))
    assert not np.shares_memory(np.from_dlpack(echo, copy=True), np.asarray(echo))
    with pytest.raises(BufferError):
        echo.__dlpack__(dl_device=(2, 0))
    shared, expected = np.from_dlpack(echo), np.array(echo)
    del echo
    cpu.simulate(task(POINTS[:1]))
    assert np.array_equal(shared, expected)


def test_a_result_goes_out_with_no_copy(card, torch):
    echo = card.simulate(task())
    for result in (
        echo,
        card.focus(echo, **GRID),
        card.focus(echo, calibrate="beta0", **GRID),
        card.focus([echo] * 3, **GRID),
    ):
        expected, first, second = np.array(result), torch.from_dlpack(result), torch.from_dlpack(result)
        assert first.is_cuda and first.dtype == torch.complex64 and first.data_ptr() == second.data_ptr()
        assert np.array_equal(first.cpu().numpy(), expected)
        first *= 2
        assert np.array_equal(result, 2 * expected)
        assert torch.from_dlpack(result.__dlpack__(copy=True)).data_ptr() != first.data_ptr()


def test_an_echo_comes_in_with_no_copy(card, torch):
    """An image keeps its echo, so a change to the tensor must reach the SICD's check."""
    echo = card.simulate(task())
    tensor = torch.tensor(np.asarray(echo), device="cuda")
    image = card.focus(tensor, task(), **GRID)
    assert np.array_equal(image, card.focus(echo, **GRID))
    image.save("image.nitf")
    tensor[:64] = 0
    torch.cuda.synchronize()
    with pytest.raises(ValueError, match="has been changed since"):
        image.save("image.nitf")


@pytest.mark.parametrize("has_own_stream", [False, True])
def test_an_input_is_read_after_the_work_that_makes_it(card, torch, has_own_stream):
    echo = card.simulate(task())
    expected, source = np.asarray(card.focus(echo, **GRID)), torch.from_dlpack(card.simulate(task()))
    with torch.cuda.stream(torch.cuda.Stream() if has_own_stream else torch.cuda.default_stream()):
        tensor = torch.zeros_like(source)
        tensor.copy_(source).zero_()
        torch.cuda._sleep(DELAY)
        tensor.copy_(source)
        assert not torch.cuda.current_stream().query()
        assert np.array_equal(card.focus(tensor, task(), **GRID), expected)


def test_a_shared_echo_is_read_after_the_work_that_changes_it(card, torch):
    echo = card.simulate(task())
    expected, tensor = np.asarray(card.focus(echo, **GRID)), torch.from_dlpack(echo)
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor *= 2
        torch.cuda._sleep(DELAY)
        tensor *= 2
        assert not torch.cuda.current_stream().query()
    assert np.array_equal(card.focus(echo, **GRID), 4 * expected)


def test_memory_is_not_used_again_under_work_that_reads_it(card, torch):
    expected = np.asarray(card.simulate(task()))
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = torch.from_dlpack(card.simulate(task()))
        copy = tensor.clone().zero_()
        torch.cuda._sleep(DELAY)
        copy.copy_(tensor)
        assert not torch.cuda.current_stream().query()
        del tensor
        others = [card.simulate(task(POINTS[:1])) for _ in range(8)]
        assert np.array_equal(copy.cpu().numpy(), expected) and not np.array_equal(others[0], expected)


def test_a_tensor_outlives_its_result_and_its_simulator(card, torch):
    own = radiant.Simulator("gpu")
    tensor = torch.from_dlpack(own.simulate(task()))
    del own
    gc.collect()
    assert np.array_equal(tensor.cpu().numpy(), card.simulate(task()))


def test_both_sides_get_their_memory_back(card, torch):
    samples = np.asarray(card.simulate(task()))

    def round_trip():
        torch.from_dlpack(
            card.focus(torch.tensor(samples, device="cuda"), task(), extent=GRID["extent"], spacing=0.05)
        )
        return torch.cuda.memory_allocated(), torch.cuda.mem_get_info()[0]

    first = [round_trip() for _ in range(3)][-1]
    assert [round_trip() for _ in range(30)][-1] == first


def test_other_layouts_and_inputs_are_copied(card, cpu, torch):
    def on_card(array):
        return torch.tensor(np.asarray(array), device="cuda")

    echo = card.simulate(task())
    expected = card.focus(echo, **GRID)
    for given in (on_card(echo).T.contiguous().T, on_card(echo).to(torch.complex128), on_card(echo).cpu()):
        assert np.array_equal(card.focus(given, task(), **GRID), expected)
    assert np.array_equal(
        cpu.focus(on_card(echo), task(), **GRID), cpu.focus(np.asarray(echo), task(), **GRID)
    )
    assert np.array_equal(card.simulate(task(on_card(POINTS))), echo)
    assert np.array_equal(card.simulate(task(dict(zip("xyz", on_card(POINTS).T)))), echo)
    plain, own = (card.simulate(terrain_task(dem, **{"class": 1})) for dem in (hill()[0], on_card(hill()[0])))
    assert np.array_equal(own, plain)
    with pytest.raises(ValueError, match="pulse 5 of the echo"):
        card.focus(on_card(echo).index_fill(0, torch.tensor([5], device="cuda"), np.nan), task())
    with pytest.raises(ValueError, match="convert it to float32"):
        card.simulate(task(on_card(POINTS).bfloat16()))


def test_a_conjugate_that_is_only_noted_is_not_mistaken(card, torch):
    tensor = torch.from_dlpack(card.simulate(task())).conj()
    with pytest.raises((BufferError, RuntimeError), match="conjugate"):
        card.focus(tensor, task(), **GRID)


def test_cupy_and_jax_in_the_same_process(card, torch):
    cupy, jnp = pytest.importorskip("cupy"), pytest.importorskip("jax.numpy")
    echo = card.simulate(task())
    expected, address = card.focus(echo, **GRID), torch.from_dlpack(echo).data_ptr()
    of_cupy, of_jax = cupy.from_dlpack(echo), jnp.from_dlpack(echo)
    assert of_cupy.data.ptr == of_jax.unsafe_buffer_pointer() == address
    for given in (of_cupy + 0, of_cupy[::-1].copy()[::-1], of_jax + 0):
        assert np.array_equal(card.focus(given, task(), **GRID), expected)


@pytest.mark.parametrize("order", ["torch, radiant", "radiant, torch"])
def test_either_may_come_first(card, torch, order):
    code = f"""
        import importlib, helpers
        first_use = {{"torch": lambda own: own.ones(1, device="cuda"), "radiant": lambda own: own.simulate(helpers.task())}}
        for name in "{order}".split(", "):
            first_use[name](importlib.import_module(name))
        import radiant, torch
        tensor = torch.from_dlpack(radiant.simulate(helpers.task([[4, 3, 0]]))) * 2
        image = torch.from_dlpack(radiant.focus(tensor, helpers.task(), extent=(0, 9, 0, 9), spacing=1))
        print(image.device, image.abs().argmax().item())
    """
    assert printed_by(code) == "cuda:0 64"
