"""Give an arm the shapes of a URDF that describes the same arm, perhaps with other frames and zeros."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pdlang.errors import PdlError, Place
from pdlang.geometry.algebra import Z_AXIS, rotate
from pdlang.geometry.lines import Line
from pdlang.geometry.pose import DEGREE, MM, Pose
from pdlang.geometry.rotations import about
from pdlang.robots.chain import Link
from pdlang.robots.kinematics import Kinematics
from pdlang.robots.links import Linkage, Solid
from pdlang.robots.urdf_shapes import linkage_of_urdf
from pdlang.robots.urdf_tip import TipFinder
from pdlang.robots.urdf_tree import Tree
from pdlang.robots.xacro_names import refuse_xacro
from pdlang.text import read_source

# Published URDFs round their lengths and angles, and differ from a controller's by this much.
_OFF_AXIS = 5 * MM
_OUT_OF_PARALLEL = math.sin(1 * DEGREE)
_QUARTER_TURNS = (0.0, math.pi / 2, -math.pi / 2, math.pi)


def with_shapes_of_urdf(linkage: Linkage, kinematics: Kinematics, name: str, place: Place) -> Linkage:
    """Each numbered link takes the geometry of the URDF's link on the same axis, and of all that is fixed to that."""
    if kinematics.chain is None:
        raise PdlError("urdf: only a serial arm can take the shapes of a URDF", place)
    try:
        refuse_xacro(Path(name))
        source = read_source(Path(place.source.name).parent / name, place.source)
    except PdlError as error:
        raise PdlError(f"urdf: {name}: {error.message}", place, error.hint) from None
    tree = Tree(source)
    tip = TipFinder(tree).tip(tree.roots)
    donor = linkage_of_urdf(source, tree.path(tree.roots, tip)[0].parent, tip)
    if len(donor.numbered) != len(linkage.numbered):
        counts = len(donor.numbered) - 1, len(linkage.numbered) - 1
        raise PdlError("urdf: {} has {} joints, but the arm has {}".format(name, *counts), place)
    if donor.fault:
        raise donor.fault
    if not donor.source:
        raise PdlError(f"urdf: {name} has no collision or visual geometry", place)
    own_frames, donor_frames = (each.frames([0.0] * each.coupling.shape[1]) for each in (linkage, donor))
    match = _Match(_axes(linkage, own_frames), _axes(donor, donor_frames))
    shifts = next(filter(None, map(match.shifts, _bases(donor, donor_frames))), None)
    if shifts is None:
        hint = "it must describe the same model, to within 5 mm and 1 degree"
        raise PdlError(f"urdf: axis {match.matched + 1} of {name} is not where the arm has it", place, hint)
    links = list(linkage.links)
    for own, theirs, shift in zip(linkage.numbered, donor.numbered, shifts, strict=True):
        to_own = own_frames[own].inverse() @ shift
        carried = zip(donor.links, donor_frames, strict=True)
        members = [(link, to_own @ frame) for link, frame in carried if link.body == donor.links[theirs].body]
        links[own] = links[own]._replace(
            collision=tuple(_moved(solid, pose) for link, pose in members for solid in link.collision),
            visual=tuple(_moved(solid, pose) for link, pose in members for solid in link.visual),
        )
    rods = " The parallelogram is an estimate." if len(links) > len(linkage.numbered) else ""
    return replace(linkage, links=tuple(links), fault=None, source=f"The geometry of {Path(name).name}.{rods}")


def _moved(solid: Solid, pose: Pose) -> Solid:
    return solid._replace(pose=pose @ solid.pose)


def _axes(linkage: Linkage, frames: Sequence[Pose]) -> list[tuple[Line, bool]]:
    """The axis of each joint, and whether the joint slides."""
    axes = []
    for index in linkage.numbered[1:]:
        joint, frame = linkage.joints[linkage.links[index].joint].link, frames[index]
        axes.append((Line(frame.position, rotate(frame.rotation, joint.axis)), joint.slides))
    return axes


def _bases(donor: Linkage, frames: Sequence[Pose]) -> list[Pose]:
    """Where the URDF's root may be in the arm's base frame. ROS-Industrial calls the controller's frame `base`."""
    fixed = [(link.name, frame) for link, frame in zip(donor.links, frames, strict=True) if link.body == 0]
    likely_first = sorted(fixed, key=lambda pair: not pair[0].endswith("base"))
    return [Pose(rotation=about(Z_AXIS, turn)) @ frame.inverse() for turn in (0, math.pi) for _, frame in likely_first]


class _Match:
    """Turns the URDF's joints by quarter turns until each of its axes lies on the arm's. It prefers no turn."""

    def __init__(self, own: list[tuple[Line, bool]], theirs: list[tuple[Line, bool]]) -> None:
        self._own, self._theirs = own, theirs
        self.matched = 0  # the most axes that were brought together

    def shifts(self, shift: Pose, axis: int = 0) -> list[Pose] | None:
        """What takes each link, from the one before `axis` onwards, from the URDF's zero pose to the arm's."""
        self.matched = max(self.matched, axis)
        if axis == len(self._own):
            return [shift]
        (own, slides), (line, their_slides) = self._own[axis], self._theirs[axis]
        moved = Line(shift.transform(line.point), rotate(shift.rotation, line.direction))
        is_off = not slides and own.distance_to(moved.point) > _OFF_AXIS
        if slides != their_slides or own.sine_to(moved) > _OUT_OF_PARALLEL or is_off:
            return None
        for turn in (0.0,) if slides else _QUARTER_TURNS:
            turned = Link(Pose(line.point), line.direction).moved(turn) @ Pose(line.point).inverse()
            if rest := self.shifts(shift @ turned, axis + 1):
                return [shift, *rest]
        return None
