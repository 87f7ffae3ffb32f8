"""Routes in the machine-tending cell, beside OMPL over coal; and placements of that cell, on all cores.

OPENBLAS_NUM_THREADS=1 python benchmarks/layout.py [routes|placements]
"""

import itertools
import os
import sys
import time
from collections import Counter
from pathlib import Path

import coal
import numpy as np
import pinocchio
from collisions import coal_mesh, se3
from measure import report
from ompl import base, geometric, util

import pdlang
from pdlang.cell.cell_file import load_cell
from pdlang.geometry.pose import MM
from pdlang.layout.rehearsal import Rehearsal
from pdlang.layout.route_steps import End, StepPlanner, setpoints
from pdlang.layout.router import Router
from pdlang.layout.simulation import Scenario, Simulation
from pdlang.robots.ik.model import KERNELS as PLANNER_KERNELS
from pdlang.runtime.moves.programmed import values_in_force
from pdlang.scene.arm_shapes import self_pairs
from pdlang.scene.collision.tables import KERNELS
from pdlang.scene.things import SOLID_KINDS, ArmFrame
from pdlang.shapes.solids import Box, Cylinder

TENDING = Path(__file__).parents[1] / "programs/tending.pdl"
PROBLEMS = 100
SCATTER = np.radians(10)  # of each axis, around the poses of the program
JUDGED_STEP = np.radians(0.1)
TIME_LIMIT_S = 10


def with_the_door_open():
    """The cell as the arm enters the lathe with a blank, and the poses of the whole program."""
    simulation = Simulation(Scenario((TENDING,), load_cell(TENDING.with_suffix(".toml"))), "report").load()
    simulation.restart()
    rehearsal = Rehearsal(simulation).run()
    simulation.restart()
    Rehearsal(simulation).run(next(step.start_s for step in rehearsal.steps if "chuck" in step.visit.names))
    return simulation, np.array([visit.joints for visit in rehearsal.visits])


def problems(simulation, poses):
    """Pairs of poses that keep 25 mm from everything, between which the straight joint move collides."""
    robot, random, found = simulation.controller.robot, np.random.default_rng(0), []
    roomy, exact = (simulation.scene.survey(margin).for_travel(0) for margin in (25 * MM, 0))
    while len(found) < PROBLEMS:
        ends = random.choice(poses, 2) + random.uniform(-SCATTER, SCATTER, (2, len(robot.axes)))
        if not any(roomy.contacts(0, end) for end in ends) and not exact.is_clear(0, *ends):
            found.append(ends)
    return found


def coal_shape(shape):
    if isinstance(shape, Box):
        return coal.Box(*shape.size)
    return coal.Cylinder(shape.radius, shape.height) if isinstance(shape, Cylinder) else coal_mesh(shape.to_mesh())


def coal_check(simulation, margin):
    """Whether a pose is free, by the same shapes in Pinocchio and coal."""
    robot, space = simulation.controller.robot, simulation.scene.space
    model, shapes = pinocchio.Model(), pinocchio.GeometryModel()
    for parent, joint in robot.link_joints:
        model.addJoint(parent + 1, pinocchio.JointModelRevoluteUnaligned(*joint.axis), se3(joint.origin), f"j{parent}")
    joints = {space.mounts[ArmFrame(0, link.name)].frame: link.joint + 1 for link in robot.links if link.joint >= 0}
    numbers = {}
    for thing in (each for each in space.bodies if each.kind in (*SOLID_KINDS, "zone")):
        joint = joints.get(space.mounts[thing].frame, 0)
        pose = se3(space.mounts[thing].pose if joint else space.pose_of(thing))
        numbers[thing] = shapes.addGeometryObject(
            pinocchio.GeometryObject(thing.name, joint, pose, coal_shape(thing.shape))
        )
    link_pairs = {frozenset(robot.links[index].name for index in pair) for pair in self_pairs(robot)}
    margins = []
    for a, b in itertools.combinations(numbers, 2):
        first, second = space.mounts[a], space.mounts[b]
        if is_own := first.arm == second.arm == 0:
            are_links = a.kind == b.kind == "link"
            is_checked = frozenset((a.name, b.name)) in link_pairs if are_links else first.link_body != second.link_body
        else:
            is_checked = 0 in (first.moved_by, second.moved_by)
        if is_checked:
            shapes.addCollisionPair(pinocchio.CollisionPair(numbers[a], numbers[b]))
            margins.append(0 if is_own else margin)
    data, shape_data = model.createData(), shapes.createData()
    for request, own in zip(shape_data.collisionRequests, margins, strict=True):
        request.security_margin = own
    manager = pinocchio.BroadPhaseManager_DynamicAABBTreeCollisionManager(model, shapes, shape_data)
    kept = shapes, shape_data  # the manager holds only pointers to these
    return lambda joints: kept and not pinocchio.computeCollisions(model, data, manager, joints, True)


def own_route(simulation, ends, margin_mm):
    """The CPU time, the number of via points, and the set-points with their blends."""
    arm = simulation.arm(1)
    values = values_in_force(simulation.controller.first, arm)
    start, goal = (
        End(name, list(arm.robot.to_display(end.tolist())), {}) for name, end in zip("ab", ends, strict=True)
    )
    start_s, joints = time.process_time(), tuple(ends[0].tolist())
    route = Router(arm, values, simulation.scene, margin_mm, 1).route(start, joints, goal, TIME_LIMIT_S)
    cpu_s = time.process_time() - start_s
    return cpu_s, len(route.vias), setpoints(StepPlanner(arm, values).planned(joints, route.steps))


def ompl_route(robot, is_free, ends):
    """RRTConnect and the simplifier, with their defaults. The corners are not blended."""
    count = len(robot.axes)
    space, bounds = base.RealVectorStateSpace(count), base.RealVectorBounds(count)
    for index, axis in enumerate(robot.axes):
        bounds.setLow(index, max(axis.low, -2 * np.pi))
        bounds.setHigh(index, min(axis.high, 2 * np.pi))
    space.setBounds(bounds)
    setup = geometric.SimpleSetup(space)
    setup.setStateValidityChecker(lambda state: is_free(np.array(state[:count])))
    states = [space.allocState() for _ in ends]
    for state, end in zip(states, ends, strict=True):
        state[:count] = end.tolist()
    setup.setStartAndGoalStates(*states)
    setup.setPlanner(geometric.RRTConnect(setup.getSpaceInformation()))
    start_s = time.process_time()
    setup.solve(TIME_LIMIT_S)
    assert setup.haveExactSolutionPath()
    setup.simplifySolution()
    cpu_s, path = time.process_time() - start_s, setup.getSolutionPath()
    corners = np.array([path.getState(index)[:count] for index in range(path.getStateCount())])
    return cpu_s, len(corners) - 2, corners


def touches(is_free, rows):
    steps = np.abs(np.diff(rows, axis=0)).max(axis=1)
    along = np.append(0, steps.cumsum())
    samples = np.arange(0, along[-1], JUDGED_STEP)
    return not all(map(is_free, np.column_stack([np.interp(samples, along, column) for column in rows.T])))


def routes():
    util.setLogLevel(util.LogLevel.LOG_ERROR)
    util.RNG.setSeed(1)
    simulation, poses = with_the_door_open()
    cases, judge, robot = problems(simulation, poses), coal_check(simulation, 0), simulation.controller.robot
    for margin_mm in 0, 20:
        is_free = coal_check(simulation, margin_mm * MM)
        own = [own_route(simulation, ends, margin_mm) for ends in cases]
        peer = [ompl_route(robot, is_free, ends) for ends in cases]
        for name, results in ("pdlang", own), ("OMPL over coal", peer):
            times_s, vias, paths = zip(*results, strict=True)
            report(f"{name}, margin {margin_mm} mm: the median route", np.median(times_s) * 1e3, "ms")
            report("  at the 95th percentile", np.percentile(times_s, 95) * 1e3, "ms")
            report("  via points, in the mean", np.mean(vias), "")
            report(f"  of {len(paths)} routes, these touch something", sum(touches(judge, each) for each in paths), "")


def placements():
    before, start_s = os.times(), time.perf_counter()
    search = pdlang.LayoutStudy(TENDING).place(x=(-400, 400), y=(-400, 400), trials=1040)  # repeats are left out
    wall_s, after = time.perf_counter() - start_s, os.times()
    report("Places tried", len(search.trials), "")
    for outcome, count in Counter(each.reason or "none" for each in search.trials).most_common():
        report(f"  with the failure: {outcome}", count, "")
    report("  refused without a run", sum(not each.is_simulated for each in search.trials), "")
    report("On the wall clock", wall_s, "s")
    report("CPU time, with that of the workers", sum(after[:4]) - sum(before[:4]), "s")


if __name__ == "__main__":
    KERNELS.compile()
    PLANNER_KERNELS.compile()
    for part in (each for each in (routes, placements) if each.__name__ in (sys.argv[1:] or each.__name__)):
        part()
