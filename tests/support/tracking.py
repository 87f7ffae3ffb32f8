"""What the tests of conveyors and sensor offsets share. Millimetres and degrees, on the default arm."""

import numpy as np

from support.checker import TICK_S
from support.running import load

OVER_THE_BELT = [0, -0.969, -101.888, 0, 79.081, 0]  # the flange is near [800, 0, 950], and points down
DATA = "VAR data : ARRAY[6] OF REAL\n  i : INTEGER"


def belt_cell(**keys):
    """The belt runs along Y. A key that is None is left out."""
    belt = {"name": "belt", "at": [800, -800, 200, 0, 0, 90], "size": [1600, 300], "speed": 100} | keys
    return {"start": OVER_THE_BELT, "conveyor": [{key: value for key, value in belt.items() if value is not None}]}


def on_belt(body, declarations="", fails=False, backend="sim", **keys):
    return load(body, declarations, cell=belt_cell(**keys), backend=backend).run(fails)


def sensor_on(kind):
    limits = "$SENSOR_OFST_LIM[1] := 2000; $SENSOR_OFST_LIM[2] := 90"
    return f"SENSOR_TRK(TRUE); {limits}; $SENSOR_TYPE := {kind}; $SENSOR_ENBL := TRUE"


def send(*values):
    assignments = (f"data[{number}] := {value}" for number, value in enumerate([*values, *[0] * 6][:6], 1))
    return f"{'; '.join(assignments)}; SENSOR_SET_DATA(data)"


def with_sensor(*statements, fails=False, **options):
    return load("\n".join(statements), DATA, **{"cell": {"start": OVER_THE_BELT}} | options).run(fails)


def between(done, port):
    """The rows while an output is on."""
    return (done.t >= done.times_of(port, True)[0]) & (done.t < done.times_of(port, False)[0] - 1.5 * TICK_S)


def moved(done):
    return done.xyz[-1] - done.xyz[0]


def from_the_belt(done, speed=100, since_s=0.0):
    """The flange as someone sees it who rides on the belt."""
    return done.xyz - np.outer(speed * (done.t - since_s), (0, 1, 0))
