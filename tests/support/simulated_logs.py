"""Logs of a moving arm from MuJoCo's inverse dynamics and its own force and torque sensors."""

import mujoco
import numpy as np

from pdlang.identify import Recording


def gravity_of(tilt_deg, downhill_deg=40.0):
    tilt, downhill = np.radians([tilt_deg, downhill_deg])
    return np.array([np.sin(tilt) * np.cos(downhill), np.sin(tilt) * np.sin(downhill), -np.cos(tilt)])


def degrees_between(one, other):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(one, other)), np.dot(one, other)))


def waves(robot, times, seed=0, reach=1.0):
    """Positions, speeds and accelerations: a few sines on each axis, around the middle of its range."""
    random, count = np.random.default_rng(seed), robot.arm_axes
    low, high = np.clip([axis[:2] for axis in robot.axes[:count]], -3, 3).T
    rates = np.linspace(0.6, 3.6, 5)[:, None] * random.uniform(0.8, 1.2, (5, count))
    sizes = reach * (high - low) / 8 / np.sqrt(rates)
    angles = times[:, None, None] * rates + random.uniform(0, 7, rates.shape)
    sines, cosines = sizes * np.sin(angles), sizes * np.cos(angles)
    return (low + high) / 2 + sines.sum(1), (rates * cosines).sum(1), -(rates**2 * sines).sum(1)


def measure(dynamics, gravity, q, v, a):
    """The torques, with Coulomb friction as a plain sign, and the wrench that holds the base."""
    spec = mujoco.MjSpec()
    spec.option.gravity = 9.81 * gravity
    spec.compiler.boundmass = spec.compiler.boundinertia = 1e-10
    spec.compiler.balanceinertia = True
    body = spec.worldbody.add_body(explicitinertial=True, mass=1e-9, inertia=[1e-9] * 3, ipos=[0, 0, 0])
    body.add_joint()  # it never moves, but a body that is welded to the world has no force to sense
    body.add_site(name="foot")
    for kind in (mujoco.mjtSensor.mjSENS_FORCE, mujoco.mjtSensor.mjSENS_TORQUE):
        spec.add_sensor(type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname="foot")
    for link, axis in zip(dynamics.chain.links, dynamics.axes, strict=True):
        body = body.add_body(pos=link.origin.position, quat=link.origin.rotation, explicitinertial=True)
        body.mass, body.ipos = axis.body.mass, axis.body.centre
        body.fullinertia = np.add(axis.body.inertia, [1e-9] * 3 + [0] * 3)
        body.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE if link.slides else mujoco.mjtJoint.mjJNT_HINGE, axis=link.axis)
    model, coupling = spec.compile(), dynamics.chain.coupling
    data, torques, wrenches = mujoco.MjData(model), [], []
    for state in zip(q @ coupling.T, v @ coupling.T, a @ coupling.T, strict=True):
        data.qpos[1:], data.qvel[1:], data.qacc[1:] = state
        mujoco.mj_inverse(model, data)
        torques.append(data.qfrc_inverse[1:] @ coupling)
        wrenches.append(data.sensordata.copy())
    rotor, viscous, coulomb = np.array([(axis.armature, axis.viscous, axis.coulomb) for axis in dynamics.axes]).T
    return torques + rotor * a + viscous * v + coulomb * np.sign(v), np.array(wrenches)


def noisy(values, seed=0, share=0.01):
    """With white noise of this share of each column's RMS."""
    return np.random.default_rng(seed).normal(values, share * np.sqrt(np.mean(values**2, axis=0)))


def recording(robot, dynamics, gravity, times=None, seed=0, reach=1.0):
    times = np.arange(0, 20, 0.01) if times is None else times
    states = waves(robot, times, seed, reach)
    torques, wrenches = measure(dynamics, gravity, *states)
    return Recording(times, states[0], noisy(torques, seed), noisy(wrenches, seed + 1))


def save(path, robot, recording):
    names = ["t_s", *(f"q{number + 1}" for number in range(robot.arm_axes)), *recording.channels]
    rows = np.c_[recording.times, recording.joints / robot.units[: robot.arm_axes], recording.measured]
    np.savetxt(path, rows, "%.7f", ",", header=",".join(names), comments="")
