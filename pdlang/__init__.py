"""An open virtual controller for PDL2. The command line uses only what this module offers."""

from pdlang.drives.protocols import ArmBackend, ArmSetup, Block, Feedback, IoBackend, Load
from pdlang.errors import BlockedError, CheckError, Diagnostic, PdlError, Place, RunError, Source, UsageError, printable
from pdlang.geometry.pose import Pose
from pdlang.host.bench import Bench
from pdlang.host.checking import check, program_files
from pdlang.host.controller import Controller
from pdlang.host.examples import copy_examples
from pdlang.host.onlooker import Onlooker, Point
from pdlang.host.options import Options
from pdlang.host.python_routines import Out
from pdlang.host.recorders import Recorder, SummaryFile, TraceFile, open_output
from pdlang.host.results import Result
from pdlang.host.stream import ArmTicks, Ticks
from pdlang.robots.catalogue import load_robot, robot_names
from pdlang.robots.robot import Robot
from pdlang.runtime.clock import TICK_S
from pdlang.runtime.signals import CycleRecord, Event, MoveRecord

__all__ = [
    "TICK_S",
    "ArmBackend",
    "ArmSetup",
    "ArmTicks",
    "Bench",
    "Block",
    "BlockedError",
    "CheckError",
    "Controller",
    "CycleRecord",
    "Diagnostic",
    "Event",
    "Feedback",
    "IoBackend",
    "Load",
    "MoveRecord",
    "Onlooker",
    "Options",
    "Out",
    "PdlError",
    "Place",
    "Point",
    "Pose",
    "Recorder",
    "Result",
    "Robot",
    "RunError",
    "Source",
    "SummaryFile",
    "Ticks",
    "TraceFile",
    "UsageError",
    "check",
    "copy_examples",
    "load_robot",
    "open_output",
    "printable",
    "program_files",
    "robot_names",
]
