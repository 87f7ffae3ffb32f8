import re

import numpy as np
from support.motions import close
from support.running import ROOT, Recording

import pdlang


def example(name):
    controller = pdlang.Controller()
    controller.load(ROOT / "programs" / name)
    return Recording(controller).run()


def test_the_glue_flows_once_round_at_a_constant_speed():
    done = example("glue.pdl")
    [opened], [shut] = (done.times_of("$DOUT[1]", value) for value in (True, False))
    bead = (done.t > opened) & (done.t < shut)
    assert close(done.speed[bead], 150, 0.5)
    assert close((shut - opened) * 150, 2 * (120 + 220) + 2 * np.pi * 40, 0.5)


def test_the_bridge_is_quicker_flying():
    stopping, flying = map(int, re.findall(r"\d+", example("bridge.pdl").out))
    assert close(stopping, 2000 * (4 * np.sqrt(25 / 2500) + 2 * np.sqrt(305 / 2500)), 5)
    assert flying < stopping - 200
