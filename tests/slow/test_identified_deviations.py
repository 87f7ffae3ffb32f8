"""The deviations that are stated for identified parameters cover the truth, on the example of the manual."""

import re

import numpy as np
import pytest
from support.running import ROOT

import pdlang
from pdlang.identify import Recording, excitation_program, identify_dynamics
from pdlang.robots.dynamics import PARAMETERS

SIX = pdlang.load_robot("comau-six")
NAMES = [f"{name}{axis}" for axis in range(1, 7) for name in PARAMETERS]
TRUTH = dict(zip(NAMES, pdlang.Dynamics.of(SIX).parameters, strict=True))


def true_value(formula):
    terms = re.findall(r"([+-]) (?:(\d\S*) )?(\w+)", f"+ {formula}")
    return sum(float(sign + (factor or "1")) * TRUTH[name] for sign, factor, name in terms)


def logged(cell):
    controller, blocks = pdlang.Controller(cell=cell, backend="dynamic"), []
    controller.load_source(excitation_program(SIX))
    controller.ticks.subscribe(blocks.append)
    controller.run()
    feedback = [block.arms[0].feedback for block in blocks]
    return Recording(
        np.concatenate([block.times for block in blocks]),
        np.vstack([each.positions for each in feedback]),
        np.vstack([each.torques for each in feedback]),
        np.vstack([np.column_stack(list(each.channels.values())) for each in feedback]),
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_truth_is_within_three_deviations(tmp_path, monkeypatch, seed):
    page = (ROOT / "docs" / "identify-dynamics.md").read_text()
    (tmp_path / "slope.toml").write_text(re.search(r"(?s)# slope\.toml.*?(?=```)", page)[0])
    with monkeypatch.context() as patch:  # the excitation and the sensor's noise always take the seed 0
        patch.setattr(np.random, "default_rng", lambda _: np.random.Generator(np.random.PCG64(seed)))
        recording = logged(tmp_path / "slope.toml")
    fit = identify_dynamics(recording, SIX)
    misses = np.array([(p.estimate.value - true_value(p.formula)) / p.estimate.std for p in fit.parameters])
    assert np.abs(misses).max() < 3
    assert np.sqrt(np.mean(misses**2)) > 0.4  # or the deviations are wider than they need be
    assert abs(fit.tilt_deg - 30) < 3 * np.degrees(fit.gravity_std)
