"""What the operator has allowed. No program and no cell file can add to it."""

from pdlang.errors import UsageError

DEFAULT_SPEED_CAP = 0.1


def check_dry_run(stub_missing: bool) -> None:
    if stub_missing:
        message = "--stub-missing is a dry run, and cannot be used with a physical backend or --io"
        raise UsageError(message, hint="a stub does nothing, and it may stand for an interlock")


def check_real_arm(enable: bool, robot_is_named: bool, arms: int) -> None:
    if not enable:
        hint = "clear the cell, keep the emergency stop in reach, and add --enable"
        raise UsageError("this backend moves a real arm, and --enable is not given", hint=hint)
    if not robot_is_named:
        raise UsageError("there is no default robot for a real arm", hint="name its model with --robot or in the cell")
    if arms > 1:
        raise UsageError("a physical backend drives one arm, and this cell has two")
