"""Commands that teach a PATH node by node, and step through it."""

from pdlang.errors import PdlError
from pdlang.language.constants import CONSTANTS
from pdlang.teach.commands.moving import GoTo
from pdlang.teach.commands.points import tell_taught, waiting_to_teach
from pdlang.teach.point_editing import PathNode, node_of
from pdlang.teach.service import PendantCommand, TeachingService, Waits


class AppendNode(PendantCommand, frozen=True):
    """Teach a new last node."""

    path: str = ""  # by default that of the current node

    def carry_out(self, service: TeachingService) -> Waits:
        points = service.bench.points
        path = points.label_of(self.path) if self.path else _current(service, ":append seam").path
        yield from _inserting(service, PathNode(path, points.editor.length_of(path) + 1))


class InsertNode(PendantCommand, frozen=True):
    """Teach a new node. The one that had its number, and all after it, move up by one."""

    node: str = ""  # by default it follows the current node

    def carry_out(self, service: TeachingService) -> Waits:
        if not self.node:
            current = _current(service, ":insert seam.NODE[2]")
            yield from _inserting(service, PathNode(current.path, current.number + 1))
            return
        label = service.bench.points.label_of(self.node)
        if (node := node_of(label)) is None or node.label != label:
            raise PdlError(f"{label} is not a node of a path", hint="name the new node, as in :insert seam.NODE[2]")
        yield from _inserting(service, node)


class StepNode(PendantCommand, frozen=True):
    """Move to the node after the current one, or before it."""

    direction: int = 1  # or -1
    is_linear: bool | None = None  # by default it is, unless the nodes are joints or their segment is a joint move
    in_taught_frames: bool = False

    @property
    def is_move(self) -> bool:
        return True

    def carry_out(self, service: TeachingService) -> Waits:
        current = _current(service, ":goto seam.NODE[1]")
        length = service.bench.points.editor.length_of(current.path)
        number = current.number + self.direction
        if self.direction < 0 and service.is_past_node:
            number = current.number
        if not 1 <= number <= length:
            end = "first" if number < 1 else "last"
            raise PdlError(f"this is the {end} node of {current.path}, which has {length}")
        node = PathNode(current.path, number)
        is_linear = _is_linear(service, node, self.direction) if self.is_linear is None else self.is_linear
        yield from GoTo(node.label, is_linear, self.in_taught_frames).carry_out(service)
        service.remark(f"At node {number} of {length} of {node.path}.")


def _current(service: TeachingService, example: str) -> PathNode:
    if service.node is None:
        raise PdlError("no node has been visited or taught yet", hint=f"begin with one, as in {example}")
    return service.node


def _inserting(service: TeachingService, node: PathNode) -> Waits:
    yield from waiting_to_teach(service, f"{node.label} is not added")
    points = service.bench.points
    length = points.editor.length_of(node.path)
    tell_taught(service, points.editor.insert(node, points.teach))
    if node.number <= length:
        service.remark(f"The nodes after it have moved up by one; {node.path} has {length + 1} now.")


def _is_linear(service: TeachingService, node: PathNode, direction: int) -> bool:
    """A node's $MOVE_TYPE is that of the segment which ends in it."""
    points = service.bench.points
    segment = PathNode(node.path, node.number + 1) if direction < 0 else node
    move_type = points.field_of(segment.label, "$MOVE_TYPE")
    if move_type is None:
        return not points.target(node.label).endswith("$MAIN_JNTP")
    return bool(move_type != CONSTANTS["JOINT"])
