"""An arm's dynamics as a Pinocchio model, to compare with."""

import numpy as np
import pytest

from pdlang.robots.inertia import tensor_matrix

pinocchio = pytest.importorskip("pinocchio")  # it has no wheel for Windows


def pinocchio_model(dynamics):
    """The links alone, with one joint each: no rotors, friction or coupling."""
    model, parent = pinocchio.Model(), 0
    model.gravity.linear = np.array(dynamics.gravity_in_base)
    for link, axis in zip(dynamics.chain.links, dynamics.axes, strict=True):
        kind = pinocchio.JointModelPrismaticUnaligned if link.slides else pinocchio.JointModelRevoluteUnaligned
        origin = pinocchio.SE3(pinocchio.Quaternion(*link.origin.rotation).matrix(), np.array(link.origin.position))
        parent = model.addJoint(parent, kind(*link.axis), origin, f"joint{parent + 1}")
        body = pinocchio.Inertia(axis.body.mass, np.array(axis.body.centre), tensor_matrix(axis.body.inertia))
        model.appendBodyToJoint(parent, body, pinocchio.SE3.Identity())
    return model


def peer_joints(model, joints):
    """Pinocchio holds a continuous joint as a cosine and a sine."""
    pairs = zip(list(model.joints)[1:], [*joints, *[0.0] * model.nv], strict=False)
    return np.concatenate([[np.cos(value), np.sin(value)] if own.nq == 2 else [value] for own, value in pairs])
