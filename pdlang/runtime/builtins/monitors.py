"""At-home signals, flow modulation, and the fast input."""

from pdlang.errors import RunError
from pdlang.runtime.builtins import machine_builtin
from pdlang.runtime.builtins.arms import extended_position, joint_position
from pdlang.runtime.machine import Machine
from pdlang.runtime.monitors.output import Output
from pdlang.runtime.vm.task import Task
from pdlang.runtime.vm.values import Reference


@machine_builtin("ON_POS_SET")
def name_bit_for_position(machine: Machine, _: Task, port: Reference, bit: int, entry: int) -> None:
    machine.monitors.home_signals.name_output(entry, Output.of(port, bit), joint_mask=0)


@machine_builtin("ON_POS_SET_DIG")
def name_port_for_position(machine: Machine, _: Task, port: Reference, entry: int) -> None:
    machine.monitors.home_signals.name_output(entry, Output.of(port), joint_mask=0)


@machine_builtin("ON_JNT_SET")
def name_bit_for_joints(machine: Machine, _: Task, port: Reference, bit: int, mask: int, entry: int) -> None:
    machine.monitors.home_signals.name_output(entry, Output.of(port, bit), _checked(mask))


@machine_builtin("ON_JNT_SET_DIG")
def name_port_for_joints(machine: Machine, _: Task, port: Reference, mask: int, entry: int) -> None:
    machine.monitors.home_signals.name_output(entry, Output.of(port), _checked(mask))


def _checked(mask: int) -> int:
    if mask <= 0:
        raise RunError(f"the joint mask {mask} names no axis", "bit 1 is axis 1, and $JNT_MASK has them all")
    return mask


@machine_builtin("ON_POS")
def switch_home_signal(machine: Machine, task: Task, is_on: bool, entry: int, number: int | None = None) -> None:
    if is_on:
        machine.monitors.home_signals.switch_on(entry, machine.arm_of(task, number))
    else:
        machine.monitors.home_signals.switch_off(entry)


@machine_builtin("FLOW_MOD_ON")
def start_flow(machine: Machine, task: Task, port: Reference, entry: int) -> None:
    flows = machine.monitors.flows
    flows.switch_on(entry, Output.of(port), machine.arm_of(task, flows.entry(entry).get("FW_ARM") or None))


@machine_builtin("FLOW_MOD_OFF")
def end_flow(machine: Machine, _: Task, entry: int) -> None:
    machine.monitors.flows.switch_off(entry)


@machine_builtin("HDIN_SET")
def prepare_latch(machine: Machine, task: Task, captures: bool, locks: bool, number: int | None = None) -> None:
    if captures or locks:
        machine.interpreter.host.check_port_use("HDIN", 0)  # a real search must not count on an input with no wire
    machine.monitors.latch.prepare(machine.arm_of(task, number), captures, locks)


@machine_builtin("HDIN_READ")
def read_latch(machine: Machine, task: Task, into: Reference, number: int | None = None) -> None:
    arm = machine.arm_of(task, getattr(into.peek(), "arm", 0) or None if number is None else number)
    joints, variables = machine.monitors.latch.read(arm)
    if into.type.kind == "JOINTPOS":
        into.set(joint_position(arm, joints))
    else:
        extended = extended_position(arm, joints, variables)
        into.set(extended if into.type.kind == "XTNDPOS" else extended[0])
