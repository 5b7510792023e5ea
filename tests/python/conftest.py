"""The tests of the installed Python package. One that needs a card is skipped without one, unless
RADIANT_REQUIRE_GPU=1."""

import os
import signal

import pytest

import radiant

# A shell's background job ignores Ctrl-C, and so would the processes that the tests start and interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def card():
    try:
        return radiant.Simulator("gpu")
    except RuntimeError as why:
        if os.environ.get("RADIANT_REQUIRE_GPU", "0") not in ("", "0"):
            raise
        pytest.skip(str(why))


@pytest.fixture(scope="session")
def cpu():
    return radiant.Simulator("cpu")


@pytest.fixture(params=["cpu", "card"])
def simulator(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
