"""Fixtures and options for every test."""
import gc
import os
import platform
import signal

import pytest

pytest.register_assert_rewrite("harness")

from harness.paths import CPU_FEATURES  # noqa: E402
from harness.tracer import Tracer  # noqa: E402 (its assertions are rewritten only from here on)

HARDWARE = {"x86_64", "aarch64", "sve"}


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true",
                     help="add the tests marked long, and run stress tests at full size")


def pytest_configure(config):
    config.addinivalue_line("markers", "long: runs only with --long")
    for name in HARDWARE:
        config.addinivalue_line("markers", f"{name}: runs only on such a processor")
    gc.set_threshold(200_000)  # a large dump otherwise spends a third of its time being collected
    # readline exports these to pytest's workers, and they would override a terminal's own size.
    for name in ("COLUMNS", "LINES"):
        os.environ.pop(name, None)
    # nohup and a shell's & ignore these. Programs would inherit that, but not a handler.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_collection_modifyitems(config, items):
    at_hand = {platform.machine(), *CPU_FEATURES}
    unwanted = HARDWARE - at_hand | (set() if config.getoption("--long") else {"long"})
    left_out = {item for item in items if any(map(item.get_closest_marker, unwanted))}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


@pytest.fixture
def tracer(tmp_path):
    """Runs tracer in an empty folder."""
    return Tracer(tmp_path)


@pytest.fixture(scope="session")
def size(request):
    """size(20, 1000) is 20 in the usual run and 1000 with --long."""
    return lambda usual, long: long if request.config.getoption("--long") else usual
