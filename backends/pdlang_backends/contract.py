"""What every backend must do, as tests. A package runs them on its own backend with pytest:

    class TestMyArm(ArmContract):
        def controller(self):
            return pdlang.Controller("comau-six", backend=MyArm)

They move the first axis by a few degrees or millimetres, and switch $DOUT[1]. Run them against a simulator.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

import pdlang

_STEP = 8  # degrees or mm
_MOVE = f"""
  origin := ARM_JNTP
  goal := origin
  IF 2 * goal[1] < $STRK_END_N[1] + $STRK_END_P[1] THEN
    goal[1] += {_STEP}
  ELSE
    goal[1] -= {_STEP}
  ENDIF
  MOVE JOINT TO goal"""


def _load(controller: pdlang.Controller, body: str) -> None:
    controller.load_source(
        f"PROGRAM contract\nVAR origin, goal : JOINTPOS\nBEGIN\n{body}\nEND contract", "contract.pdl"
    )


class ArmContract:
    tolerance = 0.1  # degrees or mm, at rest

    def controller(self) -> pdlang.Controller:
        """A new one with the backend, and with whatever it needs to move."""
        raise NotImplementedError

    def test_the_arm_stays_where_it_starts(self) -> None:
        with self._recorded() as (controller, ticks):
            _load(controller, "DELAY 100")
            controller.run()
            setpoints, measured = self._rows(ticks)
        assert not np.ptp(setpoints, axis=0).any(), "the set-points move"
        assert abs(measured - setpoints).max() < self.tolerance, "the arm is not where `start` said"

    def test_the_arm_reaches_its_goal(self) -> None:
        with self._recorded() as (controller, ticks):
            _load(controller, f"{_MOVE}\nDELAY 500")
            assert controller.run().status == "finished"
            setpoints, measured = self._rows(ticks)
            assert abs(abs(setpoints[-1, 0] - setpoints[0, 0]) - _STEP) < self.tolerance
            assert abs(measured[-1] - setpoints[-1]).max() < self.tolerance, "the arm is not at its goal"
            assert abs(controller.joints_deg - setpoints[-1]).max() < self.tolerance

    def test_hold_stops_the_arm_and_start_takes_it_on(self) -> None:
        with self._recorded() as (controller, _):
            _load(controller, f"$ARM_OVR := 5\n{_MOVE}\nDELAY 500")
            controller.step(0.1)
            controller.hold()
            controller.step(0.6)
            held = controller.joints_deg[0]
            controller.step(0.1)
            assert abs(controller.joints_deg[0] - held) < self.tolerance, "the arm moves under HOLD"
            goal = controller.variables["goal[1]"]
            assert abs(held - goal) > 1
            controller.variables["$ARM_OVR"] = 100
            controller.start()
            controller.run()
            assert abs(controller.joints_deg[0] - goal) < self.tolerance

    def test_an_error_in_mid_move_ends_at_rest(self) -> None:
        with self._recorded() as (controller, ticks):
            _load(controller, f"$ARM_OVR := 5\n{_MOVE} ADVANCE\nDELAY 100\nDELAY ROUND(-ABS(goal[1] - origin[1]))")
            message = ""
            try:
                controller.run()
            except pdlang.RunError as error:
                message = error.message
            assert "negative" in message, f"the program's own error was expected, not {message!r}"
            controller.step(0.5)
            setpoints, measured = self._rows(ticks)
        assert 0 < abs(setpoints[-1, 0] - setpoints[0, 0]) < _STEP - 1
        assert abs(measured[-1] - setpoints[-1]).max() < self.tolerance

    @contextmanager
    def _recorded(self) -> Iterator[tuple[pdlang.Controller, list[pdlang.Ticks]]]:
        ticks: list[pdlang.Ticks] = []
        with self.controller() as controller:
            controller.ticks.subscribe(ticks.append)
            yield controller, ticks
        controller.close()  # a second time does no harm

    @staticmethod
    def _rows(ticks: list[pdlang.Ticks]) -> tuple[np.ndarray, np.ndarray]:
        """The set-points and the measured joints, which must come once for each tick."""
        assert np.allclose(np.diff(np.concatenate([each.times for each in ticks])), pdlang.TICK_S)
        arms = [each.arms[0] for each in ticks]
        setpoints = np.vstack([arm.setpoints.positions for arm in arms])
        measured = np.vstack([(arm.feedback or arm.setpoints).positions for arm in arms])
        assert measured.shape == setpoints.shape
        assert np.isfinite(measured).all()
        return setpoints / arms[0].robot.units, measured / arms[0].robot.units


class IoContract:
    def controller(self) -> pdlang.Controller:
        """A new one, on a device that keeps its state and whose $DOUT[1] is looped back to $DIN[1]."""
        raise NotImplementedError

    def test_an_output_reaches_the_device_and_an_input_the_program(self) -> None:
        with self.controller() as controller:
            _load(controller, "$DOUT[1] := ON\nWAIT FOR $DIN[1]\n$DOUT[1] := OFF\nWAIT FOR NOT $DIN[1]")
            assert controller.run(duration=30).status == "finished"

    def test_the_last_output_of_one_run_is_there_for_the_first_statement_of_the_next(self) -> None:
        for level in (True, False):
            with self.controller() as controller:
                _load(controller, f"$DOUT[1] := {level}")
                controller.run()
            with self.controller() as controller:
                _load(controller, "$BIT[1] := $DIN[1]\n$BIT[2] := $DOUT[1]")
                controller.run()
                assert (controller.ports["BIT[1]"], controller.ports["BIT[2]"]) == (level, level)

    def test_a_pulse_of_no_length_is_not_lost(self) -> None:
        with self.controller() as controller:
            _load(
                controller, "$DOUT[1] := OFF\nWAIT FOR NOT $DIN[1]\n$DOUT[1] := ON\n$DOUT[1] := OFF\nWAIT FOR $DIN[1]+"
            )
            assert controller.run(duration=30).status == "finished"
