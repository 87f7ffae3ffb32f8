"""What checking a cycle for collisions adds to a run, beside Pinocchio and coal at every tick.

    OPENBLAS_NUM_THREADS=1 python benchmarks/collisions.py [URDF]

The URDF gives the NS 16 its real meshes: comau_ns16hand.urdf of CNR-STIIMA-IRAS/comau-experimental.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

import coal
import numpy as np
import pinocchio
from collision_cell import GRIPPER, OBSTACLES, SLIDING, write_cell
from measure import PDLANG, cpu_seconds, process_usage, report

import pdlang
from pdlang.geometry.pose import IDENTITY, MM, Pose
from pdlang.robots.ik.model import KERNELS as PLANNER_KERNELS
from pdlang.scene.arm_shapes import link_shapes, self_pairs
from pdlang.scene.collision.tables import KERNELS
from pdlang.shapes.mesh_files import read_mesh

RUNS = 60


class Cost(NamedTuple):
    cpu_s: float  # that the cell adds to one cycle
    cycle_s: float
    clearance_mm: float


def cost_of_checking(program):
    """Each `run` finds its least clearance anew, so no cycle gains from the one before."""
    checked, bare = pdlang.Controller(), pdlang.Controller("comau-ns16")
    checked.load(program)
    bare.load_source(program.read_text())
    turns = [[cpu_seconds(partial(each.run, cycles=1), 1) for each in (checked, bare)] for _ in range(RUNS)]
    both_s, bare_s = np.min(turns, axis=0)
    start_s, result = checked.time_s, checked.run(cycles=1)
    assert result.collisions == []
    return Cost(both_s - bare_s, checked.time_s - start_s, result.clearance.mm)


def se3(pose):
    return pinocchio.SE3(pose.to_matrix())


def coal_mesh(mesh):
    model = coal.BVHModelOBBRSS()
    model.beginModel(len(mesh.faces), len(mesh.vertices))
    model.addVertices(mesh.vertices)
    model.addTriangles(mesh.faces)
    model.endModel()
    return model


def coal_shape(body, folder):
    if "box" in body:
        return coal.Box(*np.multiply(body["box"], MM))
    if "cylinder" in body:
        return coal.Cylinder(*np.multiply(body["cylinder"], MM))
    return coal.Sphere(body["sphere"] * MM) if "sphere" in body else coal_mesh(read_mesh(folder / body["mesh"]))


def peer_models(robot, folder):
    """The same shapes and pairs as pdlang checks."""
    model, shapes = pinocchio.Model(), pinocchio.GeometryModel()
    for parent, joint in robot.link_joints:
        model.addJoint(parent + 1, pinocchio.JointModelRevoluteUnaligned(*joint.axis), se3(joint.origin), f"j{parent}")

    def add(name, joint, pose, shape):
        return shapes.addGeometryObject(pinocchio.GeometryObject(name, joint + 1, se3(pose), shape))

    def add_body(body, joint=-1, frame=IDENTITY):
        return add(body["name"], joint, frame @ Pose.from_mm_deg(*body["at"], 0, 0, 0), coal_shape(body, folder))

    shaped = zip(robot.links, link_shapes(robot), strict=True)
    links = [add(link.name, link.joint, link.pose, coal_mesh(shape.to_mesh())) for link, shape in shaped]
    last = robot.links[robot.flange_link]
    gripper, obstacles = add_body(GRIPPER, last.joint, last.pose @ robot.flange_pose), list(map(add_body, OBSTACLES))
    pairs = [(mover, obstacle) for mover in (*links[1:], gripper) for obstacle in obstacles]
    for pair in (*pairs, *self_pairs(robot), *((link, gripper) for link in links[:-1])):
        shapes.addCollisionPair(pinocchio.CollisionPair(*pair))
    return model, shapes


def peer_seconds(program):
    """Only the checks, on set-points that are ready. The quicker of two ways, with and without the broad phase."""
    controller, blocks = pdlang.Controller(), []
    controller.load(program)
    controller.run(cycles=1)
    controller.ticks.subscribe(lambda ticks: blocks.append(ticks.arms[0].setpoints.positions))
    controller.run(cycles=1)
    rows, (model, shapes) = (
        list(controller.robot.joint_values(np.vstack(blocks))),
        peer_models(controller.robot, program.parent),
    )
    data, shape_data = model.createData(), shapes.createData()
    manager = pinocchio.BroadPhaseManager_DynamicAABBTreeCollisionManager(model, shapes, shape_data)

    def check(*arguments):
        assert not any(pinocchio.computeCollisions(model, data, *arguments, row, True) for row in rows)

    report("Pairs", len(shapes.collisionPairs), "")
    return min(cpu_seconds(lambda: check(manager)), cpu_seconds(lambda: check(shapes, shape_data), 1))


def report_process(what, program, cycles):
    report(what, process_usage(*PDLANG, "run", program, "--cycles", cycles, runs=2).cpu_s, "s")


def main(urdf=None):
    KERNELS.compile()
    PLANNER_KERNELS.compile()
    with tempfile.TemporaryDirectory() as name:
        folder, urdf = Path(name), urdf and Path(urdf)
        program = write_cell(folder, urdf)
        cost, peer_s = cost_of_checking(program), peer_seconds(program)
        report("The cycle", cost.cycle_s, "s")
        report("Its least clearance", cost.clearance_mm, "mm")
        report("Checking it, with the clearance", cost.cpu_s * 1e3, "ms")
        report("  times real time", cost.cycle_s / cost.cpu_s, "x")
        report("Pinocchio and coal at every tick, without the clearance", peer_s * 1e3, "ms")
        report("  over pdlang", peer_s / cost.cpu_s, "x")
        report_process("The whole process for one cycle", program, 1)
        report_process("  and for 1,000", program, 1000)

        more = cost_of_checking(write_cell(folder, urdf, more_bodies=9 * len(OBSTACLES)))
        report("Ten times the obstacles cost", more.cpu_s / cost.cpu_s, "x")
        report_process("  the whole process for one cycle", program, 1)
        finer = cost_of_checking(write_cell(folder, urdf, bin_triangles=720_000))
        report("Ten times the triangles cost", finer.cpu_s / cost.cpu_s, "x")
        report_process("  the whole process for one cycle", program, 1)

        write_cell(folder, urdf).write_text(SLIDING)
        sliding = cost_of_checking(program)
        report(
            f"Sliding {sliding.clearance_mm:.2f} mm above a surface, times real time",
            sliding.cycle_s / sliding.cpu_s,
            "x",
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
