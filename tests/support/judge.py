"""An independent judge of motion, compiled so that it can keep up with a million moves.

Its kinematics multiplies 4x4 matrices, and its solver takes damped least-squares steps. Neither shares code with the
planner, which uses quaternions and closed forms. SI units.
"""

import numba
import numpy as np

OFF_PATH = 2e-5  # metres; a solver that strays further between two of its steps has not followed the path
OFF_ANGLE = np.radians(0.02)
_SHORTEST_STEP = 1e-7

compiled = numba.njit(cache=True)


def description(robot, tool):
    """What the compiled functions know of an arm with a tool."""
    chain = robot.chain
    terms, slides = np.array([link.terms() for link in chain.links]), np.array([link.slides for link in chain.links])
    return terms, slides, np.ascontiguousarray(chain.coupling), (chain.flange @ tool).to_matrix()


@compiled
def _product(a, b, out):
    for row in range(3):
        x, y, z = a[row, 0], a[row, 1], a[row, 2]
        for column in range(4):
            out[row, column] = x * b[0, column] + y * b[1, column] + z * b[2, column] + (column == 3) * a[row, 3]


@compiled
def _tool(arm, joints, frame, link):
    terms, slides, coupling, tool = arm
    for row in range(3):
        for column in range(4):
            frame[row, column] = row == column
    for index in range(len(terms)):
        value = 0.0
        for axis in range(len(joints)):
            value += coupling[index, axis] * joints[axis]
        sine, cosine = value if slides[index] else np.sin(value), np.cos(value)
        for row in range(3):
            for column in range(4):
                own = terms[index, 1, row, column] * sine + terms[index, 2, row, column] * cosine
                link[row, column] = terms[index, 0, row, column] + own
        _product(frame, link, frame)
    _product(frame, tool, frame)


@compiled
def _change(start, end, out):
    """The shift, and the small turn, from one pose to another."""
    for row in range(3):
        out[row], out[3 + row] = end[row, 3] - start[row, 3], 0.0
        for column in range(3):
            out[3 + row] += end[(row + 2) % 3, column] * start[(row + 1) % 3, column] / 2
            out[3 + row] -= end[(row + 1) % 3, column] * start[(row + 2) % 3, column] / 2


@compiled
def tool_rates(arm, joints, tick_s):
    """By tick: the tool's linear and angular speed on the way to it, and its two accelerations at it."""
    rates, link = np.zeros((len(joints), 4)), np.empty((3, 4))
    before, now, earlier, change = np.empty((3, 4)), np.empty((3, 4)), np.zeros(6), np.empty(6)
    _tool(arm, joints[0], before, link)
    for tick in range(1, len(joints)):
        _tool(arm, joints[tick], now, link)
        _change(before, now, change)
        for part in range(6):
            rates[tick, part // 3] += (change[part] / tick_s) ** 2
            rates[tick - 1, 2 + part // 3] += ((change[part] - earlier[part]) / tick_s**2) ** 2
        before, now, earlier, change = now, before, change, earlier
    return np.sqrt(rates)


@compiled
def axis_extremes(joints, tick_s):
    """Rows, by axis, of the least and greatest value and of the highest speed, acceleration and jerk."""
    count, found = len(joints), np.zeros((5, joints.shape[1]))
    for axis in range(joints.shape[1]):
        found[0, axis] = found[1, axis] = a = b = c = joints[0, axis]
        for tick in range(count + 2):
            d = joints[min(tick, count - 1), axis]
            found[0, axis], found[1, axis] = min(found[0, axis], d), max(found[1, axis], d)
            found[2, axis] = max(found[2, axis], abs(d - c) / tick_s)
            found[3, axis] = max(found[3, axis], abs(d - 2 * c + b) / tick_s**2)
            found[4, axis] = max(found[4, axis], abs(d - 3 * c + 3 * b - a) / tick_s**3)
            a, b, c = b, c, d
    return found


@compiled
def _rotation(axis, angle):
    matrix, (x, y, z) = np.zeros((3, 4)), axis
    skew = ((0.0, -z, y), (z, 0.0, -x), (-y, x, 0.0))
    for row in range(3):
        for column in range(3):
            along = axis[row] * axis[column]
            matrix[row, column] = along + ((row == column) - along) * np.cos(angle) + skew[row][column] * np.sin(angle)
    return matrix


def cartesian_path(start, end, via=None):
    """From 4x4 poses: a line or an arc, on which the tool's Z swings the shortest way while it spins about it."""
    normal = np.cross(start[:3, 2], end[:3, 2])
    swing = np.arctan2(np.linalg.norm(normal), start[:3, 2] @ end[:3, 2])
    axis = tuple(normal / (np.linalg.norm(normal) or 1.0))
    rest = (_rotation(axis, swing)[:, :3] @ start[:3, :3]).T @ end[:3, :3]
    a, centre, outward, onward, sweep = start[:3, 3], start[:3, 3], end[:3, 3] - start[:3, 3], np.zeros(3), 0.0
    if via is not None:
        b, c = np.array(via) - a, end[:3, 3] - a
        plane = np.cross(b, c) / np.linalg.norm(np.cross(b, c))
        centre = a + np.linalg.solve([b, c, plane], [b @ b / 2, c @ c / 2, 0.0])
        outward, onward = a - centre, np.cross(plane, a - centre)
        sweep = np.arctan2((end[:3, 3] - centre) @ onward, (end[:3, 3] - centre) @ outward) % (2 * np.pi)
    turning = axis, swing, np.arctan2(rest[1, 0], rest[0, 0])
    return np.ascontiguousarray(start[:3]), turning, np.array([centre, outward, onward]), sweep


@compiled
def _pose_on(path, share):
    start, (axis, swing, spin), (centre, outward, onward), sweep = path
    pose = _rotation(axis, swing * share)
    _product(pose, start, pose)
    _product(pose, _rotation((0.0, 0.0, 1.0), spin * share), pose)
    for row in range(3):
        round_arc = outward[row] * np.cos(sweep * share) + onward[row] * np.sin(sweep * share)
        pose[row, 3] = centre[row] + (round_arc if sweep else outward[row] * share)
    return pose


@compiled
def _miss(arm, joints, target, error):
    """As a share of what is allowed."""
    reached = np.empty((3, 4))
    _tool(arm, joints, reached, np.empty((3, 4)))
    _change(reached, target, error)
    is_flipped = (reached[:, :3] * target[:, :3]).sum() < 1  # where the small turn means nothing
    return max(
        np.sqrt((error[:3] ** 2).sum()) / OFF_PATH, np.sqrt((error[3:] ** 2).sum()) / OFF_ANGLE, is_flipped * 1e9
    )


@compiled
def _converge(arm, seed, target, free):
    joints, error, nudged, jacobian = seed.copy(), np.empty(6), np.empty(6), np.empty((len(free), 6))
    for _ in range(12):
        if _miss(arm, joints, target, error) < 1e-3:
            return joints, True
        for row, axis in enumerate(free):
            joints[axis] += 1e-7
            _miss(arm, joints, target, nudged)
            joints[axis] -= 1e-7
            jacobian[row] = (error - nudged) / 1e-7
        step = np.linalg.solve(jacobian @ jacobian.T + 1e-10 * np.eye(len(free)), jacobian @ error)
        for row, axis in enumerate(free):
            joints[axis] += step[row]
    return joints, False


@compiled
def can_follow(arm, path, start, free, weights, low, high):
    """Whether straight steps in joint space stay on a path, with the weighted sums of the joints in their ranges."""
    joints, share, step, error = start.copy(), 0.0, 0.01, np.empty(6)
    for _ in range(5000):
        step = min(step, 1 - share)
        onward, has_arrived = _converge(arm, joints, _pose_on(path, share + step), free)
        is_near = has_arrived and np.abs(onward - joints).max() < 0.2
        if is_near and _miss(arm, (joints + onward) / 2, _pose_on(path, share + step / 2), error) < 1:
            # With a margin, since the path may bulge by that much between two steps.
            if (weights @ onward < low + OFF_ANGLE).any() or (weights @ onward > high - OFF_ANGLE).any():
                return False
            joints, share, step = onward, share + step, min(1.5 * step, 0.05)
            if share >= 1:
                return True
        elif (step := step / 3) < _SHORTEST_STEP:
            break
    return False
