"""The logs come from MuJoCo, with 1 % of noise, and the fit is given no dynamic data unless a test says so."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from support.simulated_logs import degrees_between, gravity_of, measure, noisy, recording, waves

import pdlang
from pdlang.identify import ExcitationError, Recording, identify_dynamics, robot_file_text
from pdlang.identify.base_parameters import base_parameters, working_states
from pdlang.identify.equations import Equations, Model, compressed
from pdlang.identify.priors import Priors
from pdlang.identify.projection import Problem

SIX = pdlang.load_robot("comau-six")
TRUTH = pdlang.Dynamics.of(SIX)
BLANK = replace(SIX, dynamics=())
TIMES = np.arange(0, 20, 0.01)
GAINS, BIAS = np.array([1.1, 0.9, 1.05, 0.95, 1.0, 1.02]), np.array([12, -7, 30, 1.5, -2, 4])


@cache
def logged(tilt, name="comau-six"):
    robot = pdlang.load_robot(name)
    return recording(robot, pdlang.Dynamics.of(robot), gravity_of(tilt))


@cache
def fitted(tilt, name="comau-six"):
    return identify_dynamics(logged(tilt, name)._replace(wrenches=None), replace(pdlang.load_robot(name), dynamics=()))


def estimates(fit):
    return {parameter.name: parameter.estimate for parameter in fit.parameters}


@pytest.mark.parametrize("tilt", [0, 5, 30, 90, 180])
def test_the_tilt_comes_back(tilt):
    fit = fitted(tilt)
    assert degrees_between(fit.gravity, gravity_of(tilt)) < min(0.1, 4 * np.degrees(fit.gravity_std))
    assert not fit.warnings
    mounted = pdlang.Dynamics.of(SIX, pdlang.Pose.from_mm_deg(*fit.base))
    assert degrees_between(mounted.gravity_in_base, gravity_of(tilt)) < 0.1


@pytest.mark.parametrize(("name", "tilt"), [("scara", 180), ("scara", 5), ("gantry", 0), ("iiwa7", 30)])
def test_other_arms(name, tilt):
    assert degrees_between(fitted(tilt, name).gravity, gravity_of(tilt)) < 0.1


def test_the_closed_form_alone_is_near():
    log, model = logged(30)._replace(wrenches=None), Model(TRUTH, 6, False)
    rows, priors = compressed(Equations.of(log, model, 3.0).trusted), Priors.of(log, model)
    gravity = Problem(model, rows, 500 / log.torques.std(axis=0), 0 * priors.nominal, priors.spread, []).closed_form()
    assert min(degrees_between(sign * gravity, gravity_of(30)) for sign in (1, -1)) < 0.5


def test_the_stated_doubts_are_the_size_of_the_errors():
    model, found = Model(TRUTH, 6, False), estimates(fitted(30))
    bases = base_parameters(model, model.rows(*working_states(SIX)))
    scores = [(found[base.name].value - base.weights @ TRUTH.parameters) / found[base.name].std for base in bases]
    assert 0.4 < np.sqrt(np.mean(np.square(scores))) < 1.6


def test_a_level_log_lacks_two_parameters():
    unseen = {tilt: [name for name, found in estimates(fitted(tilt)).items() if not found] for tilt in (0, 5)}
    assert unseen == {0: ["mx1", "my1"], 5: []}


def test_the_robot_file_is_possible_and_holds_on_another_mounting(tmp_path):
    (tmp_path / "mine.toml").write_text(robot_file_text(fitted(30), "comau-six", tmp_path))
    robot, ceiling = pdlang.load_robot(tmp_path / "mine.toml"), pdlang.Pose.from_mm_deg(0, 0, 0, 0, 150, 70)
    assert all(axis.body.mass > 0 and axis.body.is_possible for axis in robot.dynamics)
    mine, true = (pdlang.Dynamics.of(each, ceiling).inverse(*waves(SIX, TIMES, seed=9)) for each in (robot, SIX))
    assert (np.linalg.norm(mine - true, axis=0) < 0.01 * np.linalg.norm(true, axis=0)).all()


@pytest.mark.parametrize(("has_torques", "sign"), [(False, 1), (True, -1)])
def test_a_base_sensor_is_calibrated(has_torques, sign):
    log = logged(30)
    log = log._replace(torques=log.torques if has_torques else None, wrenches=log.wrenches * sign * GAINS + BIAS)
    fit = identify_dynamics(log, BLANK)
    sensor = fit.channels[-6:]
    assert degrees_between(fit.gravity, gravity_of(30)) < 0.1
    assert [channel.gain.value for channel in sensor] == pytest.approx(sign * GAINS, rel=0.01)
    assert sensor[2].offset is None  # it cannot be told from the arm's weight
    assert sensor[5].offset.value == pytest.approx(BIAS[5], abs=4 * sensor[5].offset.std)


def test_a_sensor_away_from_the_base_frame():
    forces, moments = np.hsplit(logged(30).wrenches, 2)
    turned = np.c_[forces, moments + np.cross([0, 0, 0.1], forces)][:, [1, 0, 2, 4, 3, 5]] * np.tile([1, -1, 1], 2)
    log, pose = logged(30)._replace(torques=None, wrenches=turned), pdlang.Pose.from_mm_deg(0, 0, -100, 90, 0, 0)
    assert degrees_between(identify_dynamics(log, BLANK, sensor_in_base=pose).gravity, gravity_of(30)) < 0.1


def test_uneven_times_noisy_positions_late_torques_and_no_drives():
    random = np.random.default_rng(0)
    times = np.cumsum(random.uniform(0.002, 0.018, 2000))
    bare = replace(TRUTH, axes=tuple(axis._replace(rotor_inertia=0, viscous=0, coulomb=0) for axis in TRUTH.axes))
    late = recording(SIX, bare, gravity_of(5), times - 0.004)
    fit = identify_dynamics(Recording(times, random.normal(waves(SIX, times)[0], 1e-5), late.torques), SIX)
    assert degrees_between(fit.gravity, gravity_of(5)) < 0.1
    assert fit.channels[0].lag_s.value == pytest.approx(0.004, abs=0.0005)
    assert 0 < fit.axes[1].coulomb < 0.5  # the robot file says 40


def test_a_geared_wrist_is_found():
    log, speeds = logged(30)._replace(wrenches=None), waves(SIX, TIMES)[1][:, 4:].sum(axis=1)
    fit = identify_dynamics(
        log._replace(torques=log.torques + np.outer(0.3 * speeds + np.sign(speeds), [0, 0, 0, 0, 1, 1])), BLANK
    )
    assert estimates(fit)["wrist_viscous"].value == pytest.approx(0.3, rel=0.05)
    assert estimates(fit)["wrist_coulomb_sum"].value == pytest.approx(1, rel=0.05)
    assert "wrist_viscous" not in estimates(fitted(30))


def test_held_out_data_is_not_fitted():
    log = logged(30)._replace(wrenches=None)
    summary = identify_dynamics(
        log._replace(torques=log.torques * (1 + 0.2 * (TIMES > 17.5))[:, None]), BLANK
    ).summary()
    assert summary["held_out_percent"] > 1.1 * summary["residual_percent"]


def test_a_planar_arm_cannot_tell_floor_from_ceiling():
    assert "gravity may as well be" in fitted(180, "planar2").warnings[0]
    known = identify_dynamics(logged(180, "planar2"), pdlang.load_robot("planar2"), gravity=[0, 0, 9.81])
    assert known.tilt_deg == 180


def moving_only(*axes):
    chosen = np.isin(np.arange(1, 7), axes)
    q, v, a = (values * chosen for values in waves(SIX, TIMES))
    q = q + SIX.home * ~chosen
    return Recording(TIMES, q, noisy(measure(TRUTH, gravity_of(30), q, v, a)[0]))


@pytest.mark.parametrize(("axes", "reason"), [((), "no axis travels"), ((6,), "axes 1, 2, 3, 4, 5 stood still")])
def test_too_little_motion_is_refused(axes, reason):
    with pytest.raises(ExcitationError, match=reason):
        identify_dynamics(moving_only(*axes), SIX)


def test_a_log_that_shows_only_the_tilt_gives_no_robot_file(tmp_path):
    fit = identify_dynamics(moving_only(1, 2, 3), SIX)
    assert degrees_between(fit.gravity, gravity_of(30)) < 0.15
    assert estimates(fit)["viscous6"] is None
    assert "excites too little" in fit.warnings[0]
    assert not any("check the robot" in warning for warning in fit.warnings)
    with pytest.raises(pdlang.PdlError, match="no robot file"):
        robot_file_text(fit, "comau-six", tmp_path)


def test_a_standstill_under_static_friction_is_told_apart():
    q, v, _ = waves(SIX, TIMES)
    slowing = np.clip((18 - TIMES) / 2, 0, 1)
    q = q[0] + np.cumsum(v * (slowing**2 * (3 - 2 * slowing))[:, None], axis=0) * 0.01
    v = np.gradient(q, TIMES, axis=0)
    torques = measure(TRUTH, gravity_of(30), q, v, np.gradient(v, TIMES, axis=0))[0]
    torques[TIMES > 18] += [0.8 * axis.coulomb for axis in TRUTH.axes]
    fit = identify_dynamics(Recording(TIMES, q, noisy(torques)), SIX)
    assert degrees_between(fit.gravity, gravity_of(30)) < 0.15
    assert fit.summary()["whole_log_percent"] > 3 * fit.summary()["residual_percent"]


def test_a_tilted_gantry_cannot_tell_weight_from_rotors():
    with pytest.raises(ExcitationError, match="direction of gravity"):
        fitted(30, "gantry")


@pytest.mark.parametrize(("signs", "message"), [(-1, "negative masses"), ([1, -1, 1, 1, 1, 1], "no dynamics")])
def test_wrong_signs_are_refused(signs, message):
    with pytest.raises(pdlang.PdlError, match=message):
        identify_dynamics(logged(30)._replace(torques=logged(30).torques * signs, wrenches=None), BLANK)
