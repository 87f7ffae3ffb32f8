"""An open virtual controller for PDL2. The command line uses only what this module offers."""

from pdlang.drives.protocols import ArmBackend, ArmSetup, Block, Feedback, IoBackend, Load
from pdlang.errors import BlockedError, CheckError, Diagnostic, PdlError, Place, RunError, UsageError, printable
from pdlang.host.bench import Bench
from pdlang.host.checking import check, program_files
from pdlang.host.controller import Controller
from pdlang.host.examples import copy_examples
from pdlang.host.options import Options
from pdlang.host.python_routines import Out
from pdlang.host.recorders import Recorder, SummaryFile, TraceFile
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
    "Options",
    "Out",
    "PdlError",
    "Place",
    "Recorder",
    "Result",
    "Robot",
    "RunError",
    "SummaryFile",
    "Ticks",
    "TraceFile",
    "UsageError",
    "check",
    "copy_examples",
    "load_robot",
    "printable",
    "program_files",
    "robot_names",
]
