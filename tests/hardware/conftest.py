from functools import partial

import numpy as np
import pytest
from support.checker import TICK_S, Limits, violations
from support.hardware_fixtures import plc, plc_server, start_plc  # noqa: F401
from support.running import load
from support.toy_drive import ToyDrive, log_of

import pdlang

SIX = pdlang.load_robot("comau-six")


@pytest.fixture
def toy(tmp_path):
    controllers = []

    def make(body, declarations="", options=(), **drive):
        backend = partial(ToyDrive, folder=tmp_path, **drive)
        options = {"speed_cap": 100, **dict(options)}
        recording = load(body, declarations, robot=SIX, backend=backend, enable=True, **options)
        recording.start = None
        controllers.append(recording.controller)
        return recording

    yield make
    for controller in controllers:
        controller.close()


@pytest.fixture
def given(tmp_path):
    def axis_1(ends_at_rest=True):
        """What the drives were given, once it has been judged."""
        joints = np.degrees([row["joints"] for row in log_of(tmp_path)])
        assert not (ends_at_rest and violations(np.arange(len(joints)) * TICK_S, joints, Limits.of(SIX)))
        return joints[:, 0]

    return axis_1
