"""A stand-in for ur_rtde 1.6.5 and the robot behind it. It opens no socket: the "host" is a folder.

Signatures, return values and ranges follow that release's headers, bindings and control script.
The folder's scene.json says what happens once axis 1 passes `at`; every call that acts goes to its calls.jsonl.
"""

import json
import time
from functools import cache
from pathlib import Path

PERIOD_S = 0.002


@cache
class Robot:
    def __init__(self, host):
        self.scene = json.loads(Path(host, "scene.json").read_text())
        self.log = Path(host, "calls.jsonl").open("a", buffering=1)  # noqa: SIM115
        state = Path(host, "outputs")
        self.outputs_file, self.outputs = state, int(state.read_text()) if state.exists() else 0
        self.q, self.periods, self.is_running, self.has_struck = self.scene["q"], 0, False, False
        self.command, self.has_watchdog = None, False
        self.pass_period()

    def pass_period(self):
        """All commands share one register, which the script reads once in a period and the watchdog watches."""
        command, self.command = self.command, None
        if self.has_watchdog and not command:
            self.is_running = False
        if command and command[0] == "servoJ" and self.obeys:
            self.q = command[1]
        self.periods += 1
        self.has_struck |= self.q[0] >= self.scene.get("at", 99)

    def now(self, key, normal):
        return self.scene.get(key, normal) if self.has_struck else normal

    @property
    def obeys(self):
        return self.is_running and self.now("running", True) and self.now("safety", 1) < 4

    def note(self, *call):
        assert self.now("connected", True), "ur_rtde would reconnect, and then carry out the call"
        print(json.dumps(call), file=self.log)


class Interface:
    def __init__(self, hostname, frequency=-1.0):
        self._robot = Robot(hostname)

    def isConnected(self):
        return self._robot.now("connected", True)

    def disconnect(self):
        pass


class Receive(Interface):
    def getTimestamp(self):
        return PERIOD_S * self._robot.periods

    def getActualQ(self):
        return list(self._robot.q)

    def getActualDigitalOutputBits(self):
        return self._robot.outputs

    getActualDigitalInputBits = getActualDigitalOutputBits  # looped back

    def getRobotMode(self):
        return self._robot.now("mode", 7)

    def getSafetyStatusBits(self):
        return self._robot.now("safety", 1)

    def getSpeedScalingCombined(self):
        return self._robot.now("scaling", 1.0)


class Control(Interface):
    def __init__(self, hostname, frequency=-1.0):
        assert frequency == 1 / PERIOD_S
        super().__init__(hostname)
        self._robot.is_running = True

    def initPeriod(self):
        return self._robot.periods

    def waitPeriod(self, start, /):
        assert start == self._robot.periods
        time.sleep(PERIOD_S / 2)
        self._robot.pass_period()

    def isProgramRunning(self):
        return self._robot.is_running and self._robot.now("running", True)

    def setWatchdog(self, min_frequency=10.0):
        self._robot.has_watchdog = self._robot.is_running
        return self._command("setWatchdog", min_frequency)

    def kickWatchdog(self):
        return self._command("kickWatchdog")

    def servoJ(self, q, speed, acceleration, time, lookahead_time, gain, /):
        if not (len(q) == 6 and time == PERIOD_S and 0.03 <= lookahead_time <= 0.2 and 100 <= gain <= 2000):
            raise ValueError("out of range")
        return self._command("servoJ", q)

    def servoStop(self, a=10.0):
        return self._command("servoStop")

    def stopScript(self):
        self._command("stopScript")
        self._robot.is_running = False

    def _command(self, *call):
        self._robot.note(*call)
        self._robot.command = call
        return self._robot.obeys


class Io(Interface):
    def __init__(self, hostname):
        super().__init__(hostname)

    def setStandardDigitalOut(self, output_id, signal_level, /):
        return self._set(range(8)[output_id], signal_level)

    def setConfigurableDigitalOut(self, output_id, signal_level, /):
        return self._set(range(8, 16)[output_id], signal_level)

    def setToolDigitalOut(self, output_id, signal_level, /):
        return self._set(range(16, 18)[output_id], signal_level)

    def _set(self, bit, level):
        self._robot.note("output", bit, level)
        self._robot.outputs = self._robot.outputs & ~(1 << bit) | level << bit
        self._robot.outputs_file.write_text(str(self._robot.outputs))
        return True
