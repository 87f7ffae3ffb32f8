"""Fixtures that start a PLC or LinuxCNC's HAL on this computer."""

import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.hal import SHIPPED, running_hal
from support.plc import Plc, build_server


@pytest.fixture(scope="session")
def plc_server(tmp_path_factory):
    pytest.importorskip("pymodbus")
    if not (shutil.which("cc") and shutil.which("mbpoll") and Path("/usr/include/modbus/modbus.h").exists()):
        pytest.skip("needs Debian's gcc, libmodbus-dev and mbpoll")
    return build_server(tmp_path_factory.mktemp("plc"))


@pytest.fixture
def start_plc(plc_server):
    with ExitStack() as cleanup:

        def start(*arguments):
            cleanup.callback((plc := Plc(plc_server, *arguments)).end)
            return plc

        yield start


@pytest.fixture
def plc(start_plc):
    return start_plc()


@pytest.fixture(scope="session")
def linuxcnc():
    if not shutil.which("halrun"):
        pytest.skip("needs Debian's linuxcnc-uspace")


@pytest.fixture
def start_hal(linuxcnc):
    with ExitStack() as cleanup:
        yield lambda text=SHIPPED: cleanup.enter_context(running_hal(text))
