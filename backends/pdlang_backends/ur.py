"""An e-Series arm of Universal Robots, streamed to with servoJ through ur_rtde."""

import importlib
import importlib.util
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Annotated, Any, Literal

from msgspec import Meta

from pdlang.drives.protocols import ArmSetup, Channel, Command, Kind, Levels, Reading
from pdlang.drives.settings import DriveSettings, SettingError, read_settings
from pdlang.errors import PdlError, RunError, UsageError

_BANKS = ((16, "setToolDigitalOut"), (8, "setConfigurableDigitalOut"), (0, "setStandardDigitalOut"))
_PORTS = 18
_RUNNING = 7  # the robot mode with the brakes released
_SAFETY_BITS = {  # of getSafetyStatusBits, in the order in which they explain a stop
    7: "the emergency stop is pressed",
    2: "the robot is in a protective stop",
    4: "the robot is in a safeguard stop",
    8: "the robot reports a safety violation",
    9: "the robot reports a safety fault",
    3: "the robot is in recovery mode",
    10: "the robot's safety system has stopped it",
}
_SCALING_SLEW = 2.0  # per second, so that a jump of the speed slider is no jump of the speed


class UrSettings(DriveSettings, kw_only=True):
    host: str = ""
    lookahead_s: Annotated[float, Meta(ge=0.03, le=0.2)] = 0.1
    gain: Annotated[float, Meta(ge=100, le=2000)] = 300
    watchdog_hz: Annotated[float, Meta(ge=1, le=100)] = 10
    following_error: Annotated[float, Meta(gt=0, le=90)] = 2.0
    lag_ms: Annotated[float, Meta(ge=0, le=500)] = 250  # servoJ smooths, and so trails its target


class UrDrive:
    """Each period takes one set-point, or the share of one that the robot's speed scaling allows."""

    is_physical: Literal[True] = True
    name = "the UR robot"
    default_ports = _PORTS
    buffer_ticks = 3

    def __init__(self, setup: ArmSetup) -> None:
        self.settings = read_settings(setup.options, UrSettings)
        self._tick_s, robot = setup.tick_s, setup.robot
        if not self.settings.host.strip():
            hint = 'write host = "..." under [backends.ur] in the cell file'
            raise SettingError("ur", "the robot's address is not given, and there is no default", hint)
        if len(robot.axes) != 6 or not robot.name.lower().startswith("ur"):
            raise UsageError(f"{robot.name} is no arm of Universal Robots", hint="name yours, as in --robot ur5e")
        if importlib.util.find_spec("rtde_control") is None:
            raise PdlError("the ur backend needs ur_rtde", hint="from a clone: pip install '.[ur]'")

    def open(self) -> Levels:
        self._cleanup = ExitStack()
        frequency = 1 / self._tick_s
        self._state = self._connect("rtde_receive", "RTDEReceiveInterface", frequency)
        if trouble := self._safety_trouble():
            raise RunError(trouble)
        self._io = self._connect("rtde_io", "RTDEIOInterface")
        self._control = self._connect("rtde_control", "RTDEControlInterface", frequency)
        self._is_servoing, self._is_released, self._trouble = False, False, ""
        self._cleanup.callback(self._release)
        if not self._control.setWatchdog(self.settings.watchdog_hz):
            raise RunError("its watchdog cannot be set")
        self._waiting: deque[Command] = deque()
        self._last = Command((), False, False, {})
        self._taken, self._share, self._scaling = 0, 0.0, 0.0
        self._stamp, self._bits = 0.0, -1
        self._inputs: Levels = {}
        self._period = self._control.initPeriod()
        return _levels("digital output", self._state.getActualDigitalOutputBits())

    def read(self) -> Sequence[Reading]:
        self._control.waitPeriod(self._period)
        self._period = self._control.initPeriod()
        # ur_rtde reconnects inside the next call, and then carries that call out.
        if not all(each.isConnected() for each in (self._state, self._control, self._io)):
            raise RunError("the connection is lost")
        self._trouble = self._trouble or self._safety_trouble() or self._program_trouble()
        self._take_setpoints()
        self._servo()
        if (stamp := self._state.getTimestamp()) == self._stamp:
            return []
        self._stamp = stamp
        if (bits := self._state.getActualDigitalInputBits()) != self._bits:
            self._bits, self._inputs = bits, _levels("digital input", bits)
        return [Reading(self._taken, tuple(self._state.getActualQ()), self._inputs, self._trouble)]

    def write(self, commands: Sequence[Command]) -> None:
        self._waiting.extend(commands)

    def close(self) -> None:
        self._cleanup.close()

    def _connect(self, module: str, interface: str, *arguments: float) -> Any:
        connection = getattr(importlib.import_module(module), interface)(self.settings.host.strip(), *arguments)
        self._cleanup.callback(connection.disconnect)
        return connection

    def _safety_trouble(self) -> str:
        bits = self._state.getSafetyStatusBits()
        unpowered = (
            "" if self._state.getRobotMode() == _RUNNING else "the robot is not powered with its brakes released"
        )
        return next((text for bit, text in _SAFETY_BITS.items() if bits >> bit & 1), unpowered)

    def _program_trouble(self) -> str:
        is_running = not self._last.enabled or self._control.isProgramRunning()
        return "" if is_running else "its program was stopped or paused, by its pendant or its watchdog"

    def _take_setpoints(self) -> None:
        wanted, step = min(self._state.getSpeedScalingCombined(), 1.0), _SCALING_SLEW * self._tick_s
        self._scaling = min(max(wanted, self._scaling - step), self._scaling + step) if self._last.moving else wanted
        is_scaled = self._last.moving and not self._trouble
        self._share = self._share + self._scaling if is_scaled else 1.0
        if self._waiting and self._share >= 1:
            self._last, self._share, self._taken = self._waiting.popleft(), self._share - 1, self._taken + 1
            for channel, value in self._last.outputs.items():
                first, method = next(bank for bank in _BANKS if channel.address >= bank[0])
                getattr(self._io, method)(channel.address - first, bool(value))
        self._share = self._share if self._waiting else 0.0

    def _servo(self) -> None:
        """After any trouble the script is ended, or the robot would take up the move when a safeguard is reset."""
        if self._trouble or (self._is_servoing and not self._last.enabled):
            self._release()
        elif self._last.enabled:
            ahead = self._waiting[0].joints if self._waiting else self._last.joints
            target = [a + self._share * (b - a) for a, b in zip(self._last.joints, ahead, strict=True)]
            self._is_servoing = True
            if not self._control.servoJ(target, 0.0, 0.0, self._tick_s, self.settings.lookahead_s, self.settings.gain):
                self._trouble = self._safety_trouble() or self._program_trouble() or "it refuses servoJ"
        elif not self._is_released:
            # The watchdog watches the command register. servoJ feeds it too, and a kick would erase that command.
            self._control.kickWatchdog()

    def _release(self) -> None:
        if not self._is_released and self._control.isConnected():
            self._is_released = True
            try:
                if self._is_servoing:
                    self._control.servoStop()
            finally:
                self._control.stopScript()


def _levels(kind: Kind, bits: int) -> Levels:
    return {Channel(kind, address): bits >> address & 1 for address in range(_PORTS)}
