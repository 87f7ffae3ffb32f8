"""An open virtual controller for PDL2. The command line uses only what this module offers."""

from pdlang.drives.protocols import (
    ArmBackend,
    ArmSetup,
    Block,
    Channel,
    Command,
    Drive,
    Feedback,
    IoBackend,
    IoSetup,
    Load,
    Reading,
)
from pdlang.drives.settings import DeviceSettings, DriveSettings, read_settings
from pdlang.drives.tuning import LAWS
from pdlang.errors import (
    BlockedError,
    CheckError,
    Diagnostic,
    PdlError,
    Place,
    RunError,
    Source,
    UsageError,
    did_you_mean,
    printable,
)
from pdlang.geometry import rotations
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
from pdlang.host.teaching.entries import entry_length, is_unfinished, read_script
from pdlang.host.teaching.glossary import Term, glossary
from pdlang.host.teaching.jobs import Job
from pdlang.host.teaching.jogger import Jogger
from pdlang.host.teaching.workbench import ArmStatus, Workbench
from pdlang.robots.catalogue import load_robot, robot_names
from pdlang.robots.closed_loop import ClosedLoop
from pdlang.robots.dynamics import Dynamics
from pdlang.robots.inertia import Body
from pdlang.robots.robot import Robot
from pdlang.runtime.clock import TICK_S
from pdlang.runtime.signals import CycleRecord, Event, MoveRecord

__all__ = [
    "LAWS",
    "TICK_S",
    "ArmBackend",
    "ArmSetup",
    "ArmStatus",
    "ArmTicks",
    "Bench",
    "Block",
    "BlockedError",
    "Body",
    "Channel",
    "CheckError",
    "ClosedLoop",
    "Command",
    "Controller",
    "CycleRecord",
    "DeviceSettings",
    "Diagnostic",
    "Drive",
    "DriveSettings",
    "Dynamics",
    "Event",
    "Feedback",
    "IoBackend",
    "IoSetup",
    "Job",
    "Jogger",
    "Load",
    "MoveRecord",
    "Onlooker",
    "Options",
    "Out",
    "PdlError",
    "Place",
    "Point",
    "Pose",
    "Reading",
    "Recorder",
    "Result",
    "Robot",
    "RunError",
    "Source",
    "SummaryFile",
    "Term",
    "Ticks",
    "TraceFile",
    "UsageError",
    "Workbench",
    "check",
    "copy_examples",
    "did_you_mean",
    "entry_length",
    "glossary",
    "is_unfinished",
    "load_robot",
    "open_output",
    "printable",
    "program_files",
    "read_script",
    "read_settings",
    "robot_names",
    "rotations",
]
